//! Brings a captured document up to date from the page's own account of what differs.

use crate::capture::rows::{Capture, Document, Layout, Row, StringIndex, Strings};
use crate::capture::style::{STYLES, Style};
use crate::geometry::Rect;
use foldhash::HashSet;
use serde::Deserialize;
use std::ops::Range;

/// The rounding error of a box far down a page, in CSS pixels.
const SLACK: f32 = 0.2;

/// The nodes under a document in order, without generated content. Lengths are CSS pixels from the
/// document's corner.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    title: String,
    base_url: String,
    viewport_width: f32,
    density: f32,
    scrolled: [f32; 2],
    content_size: [f32; 2],
    /// How many nodes there were before.
    count: usize,
    /// The values of [`STYLES`] for each style that occurs, joined by `|`.
    styles: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    /// An earlier subtree that has at most moved: its root, how many nodes it has, and the box of
    /// its root.
    Kept(usize, usize, Option<[f32; 4]>),
    Read(Box<Read>),
}

/// A node that has been read again.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Read {
    /// Its place among the earlier nodes, unless it is new.
    was: Option<usize>,
    /// A place among the new nodes.
    parent: i32,
    /// Its place among the nodes that the browser was asked about.
    revealed: Option<usize>,
    #[serde(default)]
    may_host_shadow: bool,
    /// It or something in it may have changed. Otherwise it is read only because it is on screen or
    /// beside a change.
    #[serde(default)]
    holds_change: bool,
    /// Only where it may have changed.
    markup: Option<Markup>,
    field: Option<String>,
    #[serde(default)]
    is_checked: bool,
    drawn: Option<Drawn>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Markup {
    name: String,
    value: String,
    attributes: Vec<String>,
    in_shadow: bool,
}

#[derive(Deserialize)]
struct Drawn {
    bounds: [f32; 4],
    style: usize,
    /// The text as it is drawn, if `text-transform` changes it.
    text: Option<String>,
    #[serde(default)]
    generated: Vec<Generated>,
}

/// A `::before`, an `::after`, or a `::marker` whose content is stated.
#[derive(Deserialize)]
struct Generated {
    name: String,
    text: String,
    style: usize,
    /// Unknown for inline content.
    size: Option<[f32; 2]>,
}

impl Patch {
    pub fn adds_elements(&self) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Read(read) => {
                let is_text = read
                    .markup
                    .as_ref()
                    .is_some_and(|markup| markup.name == "#text");
                read.was.is_none() && !is_text
            }
            Step::Kept(..) => false,
        })
    }
}

/// What the browser knows of a node and the page's script cannot.
pub struct Revealed {
    pub id: i32,
    pub has_closed_root: bool,
}

impl Capture {
    /// Whether patches can keep it right. Script cannot see into closed roots, first letters or
    /// content that is laid out on demand. Each patch also leaves unused strings behind, so after
    /// many a new capture is due.
    pub fn takes_patches(&self) -> bool {
        let is_opaque = |row: &Row| {
            row.in_closed_root
                || row.layout.is_some_and(|layout| layout.style.lazy)
                || self.string(row.name) == "::first-letter"
        };
        self.strings.0.len() < 8 * self.size()
            && !self
                .documents
                .iter()
                .flat_map(|document| &document.rows)
                .any(is_opaque)
    }

    /// Drops the documents that no patch keeps up. Their frames may have moved to another process
    /// since.
    pub fn keep_frames(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.documents
            .retain(|document| is_kept(self.strings.get(document.frame_id)));
    }

    /// `None` if the patch does not fit, or only a new capture can tell the result.
    pub fn patched(mut self, frame_id: &str, patch: Patch, revealed: &[Revealed]) -> Option<Self> {
        let strings = &mut self.strings;
        let document = self
            .documents
            .iter_mut()
            .find(|document| strings.get(document.frame_id) == frame_id)?;
        let numbering = document.numbering(strings);
        let mut patcher = Patcher::new(document, strings, &patch)?;
        patcher.keep_moved(0..1, [0.0; 2])?;
        for step in patch.steps {
            match step {
                Step::Kept(first, count, bounds) => patcher.keep(first..first + count, bounds)?,
                Step::Read(read) => patcher.renew(*read, revealed)?,
            }
        }
        let scale = patcher.scale;
        let (rows, starts) = patcher.finish()?;
        document.rows = rows;
        document.starts = starts;
        document.sum_up();
        if document.numbering(strings) != numbering {
            return None;
        }
        document.scrolled = patch.scrolled.map(|length| length * scale);
        document.content_size = patch.content_size.map(|length| length * scale);
        document.title = strings.reuse(document.title, patch.title);
        document.base_url = strings.reuse(document.base_url, patch.base_url);
        Some(self)
    }
}

impl Document {
    /// What decides the numbers of list items: each item of a list that has a numbered one, with
    /// its list and its stated value. An item without a marker of its own counts too.
    fn numbering(&self, strings: &Strings) -> Vec<(i32, i32, Option<StringIndex>)> {
        let parent = |row: &Row| self.rows.get(row.parent as usize);
        let mut items = Vec::new();
        let mut numbered = HashSet::default();
        for (index, row) in self.rows.iter().enumerate() {
            // Text reports the style of its element.
            if !row
                .layout
                .is_some_and(|layout| layout.style.is_list_item && layout.text < 0)
            {
                continue;
            }
            let mut above = std::iter::successors(parent(row), |row| parent(row));
            let list = above.find(|row| matches!(strings.get(row.name), "ol" | "ul" | "menu"));
            let list = list.or(parent(row)).map_or(0, |list| list.id);
            let is_number =
                |row: &Row| strings.get(row.name) == "::marker" && strings.has_words(row);
            let mut generated = self.rows[index + 1..]
                .iter()
                .take_while(|row| !strings.is_node(row));
            if generated.any(is_number) {
                numbered.insert(list);
            }
            let mut attributes = row.attributes.chunks_exact(2);
            let value = attributes.find(|pair| strings.get(pair[0]) == "value");
            items.push((list, row.id, value.map(|pair| pair[1])));
        }
        items.retain(|(list, ..)| numbered.contains(list));
        items
    }
}

impl Strings {
    fn reuse(&mut self, earlier: StringIndex, string: String) -> StringIndex {
        if self.get(earlier) == string {
            earlier
        } else {
            self.add(string)
        }
    }

    fn has_words(&self, row: &Row) -> bool {
        row.layout
            .is_some_and(|layout| self.get(layout.text).contains(char::is_alphanumeric))
    }
}

/// An element that has been read again, as its generated content needs to know it.
#[derive(Clone, Copy)]
struct Host {
    row: usize,
    /// How far its corner has moved.
    shift: [f32; 2],
    is_edited: bool,
    has_only_moved: bool,
}

struct Patcher<'p> {
    strings: &'p mut Strings,
    /// Each is taken as it is carried over.
    old_rows: Vec<Option<Row>>,
    /// The row of each earlier node, and then the end.
    old_starts: Vec<usize>,
    /// The new place of each earlier row.
    moved_to: Vec<i32>,
    rows: Vec<Row>,
    /// The row of each node so far.
    starts: Vec<i32>,
    /// The rows whose cursor has changed, which is inherited.
    new_cursors: HashSet<i32>,
    styles: Vec<Style>,
    /// How many of the capture's pixels make one CSS pixel.
    scale: f32,
}

impl<'p> Patcher<'p> {
    fn new(document: &mut Document, strings: &'p mut Strings, patch: &Patch) -> Option<Self> {
        let rows = std::mem::take(&mut document.rows);
        let old_starts: Vec<_> = document
            .starts
            .iter()
            .map(|&start| start as usize)
            .chain([rows.len()])
            .collect();
        // An emulated density does not reach the capture, and the width is too rough to serve by
        // itself.
        let rough = rows.first()?.layout?.bounds.width() / patch.viewport_width;
        let scale = [patch.density, 1.0]
            .into_iter()
            .find(|scale| (rough / scale - 1.0).abs() < 0.01)
            .unwrap_or(rough);
        let parse = |values: &String| {
            <[&str; STYLES.len()]>::try_from(values.split('|').collect::<Vec<_>>())
                .ok()
                .map(Style::parse)
        };
        let styles = patch.styles.iter().map(parse).collect::<Option<_>>()?;
        (old_starts.len() == patch.count + 1 && scale.is_normal()).then(|| Self {
            strings,
            old_starts,
            moved_to: vec![-1; rows.len()],
            starts: Vec::with_capacity(rows.len()),
            rows: Vec::with_capacity(rows.len()),
            old_rows: rows.into_iter().map(Some).collect(),
            new_cursors: HashSet::default(),
            styles,
            scale,
        })
    }

    /// The rows of an earlier node: its own, and those of its generated content.
    fn rows_of(&self, node: usize) -> Option<Range<usize>> {
        Some(*self.old_starts.get(node)?..*self.old_starts.get(node + 1)?)
    }

    fn scaled(&self, bounds: [f32; 4]) -> Rect {
        let [left, top, width, height] = bounds.map(|length| length * self.scale);
        Rect::new(left, top, width, height)
    }

    fn is_same_size(&self, one: Rect, other: Rect) -> bool {
        let slack = SLACK * self.scale;
        (one.width() - other.width()).abs() <= slack
            && (one.height() - other.height()).abs() <= slack
    }

    /// Carries earlier nodes over. A box of another size means that something in it has changed
    /// unseen.
    fn keep(&mut self, nodes: Range<usize>, bounds: Option<[f32; 4]>) -> Option<()> {
        let bounds = bounds.map(|bounds| self.scaled(bounds));
        let root_row = *self.old_starts.get(nodes.start)?;
        let root = self.old_rows.get(root_row)?.as_ref()?;
        if bounds.is_some()
            && self
                .new_cursors
                .contains(self.moved_to.get(root.parent as usize)?)
        {
            return None;
        }
        let shift = match (root.layout.map(|layout| layout.bounds), bounds) {
            (Some(was), Some(now)) if self.is_same_size(was, now) => {
                [now.left - was.left, now.top - was.top]
            }
            // Blank text is not measured, and content that is folded away keeps its layout.
            (_, None) => {
                if let Some(layout) = &mut self.old_rows[root_row].as_mut()?.layout {
                    layout.bounds = Rect::default();
                }
                [0.0; 2]
            }
            _ => return None,
        };
        self.keep_moved(nodes, shift)
    }

    fn keep_moved(&mut self, nodes: Range<usize>, shift: [f32; 2]) -> Option<()> {
        for node in nodes {
            self.starts.push(self.rows.len() as i32);
            for old in self.rows_of(node)? {
                self.carry(old, shift)?;
            }
        }
        Some(())
    }

    /// Appends an earlier row, moved by `shift`.
    fn carry(&mut self, old: usize, shift: [f32; 2]) -> Option<()> {
        let [across, down] = shift;
        let mut row = self.take(old)?;
        row.parent = self
            .moved_to
            .get(row.parent as usize)
            .copied()
            .unwrap_or(-1);
        if let Some(Layout { bounds, .. }) = &mut row.layout {
            *bounds = Rect::new(
                bounds.left + across,
                bounds.top + down,
                bounds.width(),
                bounds.height(),
            );
        }
        self.rows.push(row);
        Some(())
    }

    /// Takes out the earlier row that is appended next. `sum_up` works out its size again.
    fn take(&mut self, old: usize) -> Option<Row> {
        self.moved_to[old] = self.rows.len() as i32;
        Some(Row {
            size: 0,
            holds_special: false,
            ..self.old_rows[old].take()?
        })
    }

    /// Appends a node that the page has read again.
    fn renew(&mut self, read: Read, revealed: &[Revealed]) -> Option<()> {
        let revealed = read.revealed.and_then(|place| revealed.get(place));
        if read.may_host_shadow && revealed?.has_closed_root {
            return None;
        }
        let mut old = read.was.map_or(Some(0..0), |node| self.rows_of(node))?;
        let mut row = match old.next() {
            Some(own) => self.take(own)?,
            None => Row {
                id: revealed?.id,
                name: -1,
                value: -1,
                ..Row::default()
            },
        };
        let is_edited = read.markup.is_some();
        let earlier = row.layout.take();
        if let Some(markup) = read.markup {
            row.name = self
                .strings
                .reuse(row.name, markup.name.to_ascii_lowercase());
            row.value = self.strings.reuse(row.value, markup.value);
            let earlier = row.attributes.iter().copied().chain(std::iter::repeat(-1));
            let attributes = earlier
                .zip(markup.attributes)
                .map(|(earlier, new)| self.strings.reuse(earlier, new))
                .collect();
            // It may have been a link.
            row.is_clickable &= row.attributes == attributes;
            row.attributes = attributes;
            row.in_shadow = markup.in_shadow;
            row.is_special = self.strings.is_special(&row);
        }
        row.parent = *self.starts.get(read.parent as usize)?;
        row.field = read
            .field
            .map(|content| self.strings.reuse(row.field.unwrap_or(-1), content));
        row.is_checked = read.is_checked;
        self.starts.push(self.rows.len() as i32);
        let Some(drawn) = read.drawn else {
            self.rows.push(row);
            return Some(());
        };

        let earlier_text = earlier.map_or(-1, |layout| layout.text);
        let own = if self.strings.get(row.name) == "#text" {
            row.value
        } else {
            earlier_text
        };
        let text = drawn
            .text
            .map_or(own, |text| self.strings.reuse(earlier_text, text));
        let bounds = self.scaled(drawn.bounds);
        let style = *self.styles.get(drawn.style)?;
        if earlier.is_some_and(|earlier| earlier.style.cursor != style.cursor) {
            self.new_cursors.insert(self.rows.len() as i32);
        }
        self.rows.push(Row {
            layout: Some(Layout {
                bounds,
                style,
                text,
            }),
            ..row
        });
        let was = earlier.map_or(bounds, |earlier| earlier.bounds);
        let host = Host {
            row: self.rows.len() - 1,
            shift: [bounds.left - was.left, bounds.top - was.top],
            is_edited,
            has_only_moved: !read.holds_change && self.is_same_size(was, bounds),
        };
        self.renew_generated(host, drawn.generated, old)
    }

    /// Brings the generated content of the row that was just added up to date. `old` are its
    /// earlier rows.
    fn renew_generated(
        &mut self,
        host: Host,
        mut generated: Vec<Generated>,
        old: Range<usize>,
    ) -> Option<()> {
        for old in old {
            let row = self.old_rows[old].as_ref()?;
            let name = self.strings.get(row.name);
            let now = generated.extract_if(.., |now| now.name == name).next();
            // The page does not report a list item's own marker, so that stays unless it may be
            // another number now.
            let has_gone = matches!(name, "::before" | "::after")
                || host.is_edited && self.strings.has_words(row);
            if now.is_some() || !has_gone {
                self.carry(old, host.shift)?;
            }
            if let Some(now) = now {
                self.place_generated(host, now)?;
            }
        }
        for now in generated {
            let name = self.strings.add(now.name.clone());
            self.rows.push(Row {
                parent: host.row as i32,
                name,
                value: -1,
                ..Row::default()
            });
            self.place_generated(host, now)?;
        }
        Some(())
    }

    /// Gives the last row the layout of generated content. Script cannot measure that, so its box
    /// is a guess. A guess serves for an ornament, but words must be those of before, and either
    /// where they were or still out of sight.
    fn place_generated(&mut self, host: Host, now: Generated) -> Option<()> {
        let row = self.rows.len() - 1;
        let earlier = self.rows[row].layout;
        let on_page =
            earlier.filter(|earlier| earlier.bounds.right > 0.0 && earlier.bounds.bottom > 0.0);
        let near = on_page.or(self.rows[host.row].layout)?.bounds;
        let [width, height] = match now.size {
            Some(size) => size.map(|side| side * self.scale),
            None => [near.width(), near.height()],
        };
        let bounds = Rect::new(near.left, near.top, width, height);
        let text = self
            .strings
            .reuse(earlier.map_or(-1, |earlier| earlier.text), now.text);
        self.rows[row].layout = Some(Layout {
            bounds,
            style: *self.styles.get(now.style)?,
            text,
        });
        if !self.strings.has_words(&self.rows[row]) {
            return Some(());
        }
        let earlier = earlier?;
        let stays_unseen =
            now.size.is_some() && !bounds.is_noticeable() && !earlier.bounds.is_noticeable();
        (earlier.text == text && (host.has_only_moved || stays_unseen)).then_some(())
    }

    /// The rows, and the row of each node. If a numbered list item has gone, those after it have
    /// other numbers.
    fn finish(self) -> Option<(Vec<Row>, Vec<i32>)> {
        let is_numbering =
            |row: &Row| self.strings.get(row.name) == "::marker" && self.strings.has_words(row);
        (!self.old_rows.iter().flatten().any(is_numbering)).then_some((self.rows, self.starts))
    }
}
