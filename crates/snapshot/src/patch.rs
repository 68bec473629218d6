//! Brings a captured document up to date from the page's own account of what differs.

use crate::capture::{Capture, Document, Layout, Row, StringIndex, Strings};
use crate::style::{Display, Position, Style};
use crate::{Listeners, Rect, STYLES};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Boxes far down a page are only this exact.
const SLACK: f32 = 0.2;
/// Margins and tall letters stick out of their box by less.
const OVERHANG: f32 = 32.0;

/// The nodes under a document in order, without generated content. Lengths are CSS pixels from the document's corner.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    version: u64,
    title: String,
    base_url: String,
    viewport_width: f32,
    density: f32,
    scrolled: [f32; 2],
    content_size: [f32; 2],
    /// How many nodes there were before.
    count: usize,
    /// The values of [`STYLES`] for each look that occurs, joined by bars.
    styles: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    /// Earlier nodes that have at most moved, and all alike: the first, how many, and the box of the first.
    Kept(usize, usize, Option<[f32; 4]>),
    Read(Box<Read>),
}

/// A node that has been read again.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Read {
    was: Option<usize>,
    parent: i32,
    /// Its place among the nodes that the browser was asked about.
    revealed: Option<usize>,
    #[serde(default)]
    may_host_shadow: bool,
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
    /// Where that is not the node's own.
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
    /// Inline content does not state one.
    size: Option<[f32; 2]>,
}

/// What the browser knows of a node and the page's script cannot.
pub struct Revealed {
    pub id: i32,
    pub has_closed_root: bool,
}

impl Capture {
    /// Script cannot see into closed roots, first letters or content that is laid out on demand. And since each patch
    /// leaves strings behind, a capture that has had many starts afresh.
    pub fn takes_patches(&self) -> bool {
        let is_opaque = |row: &Row| {
            row.in_closed_root
                || row.layout.is_some_and(|layout| layout.style.lazy)
                || self.string(row.name) == "::first-letter"
        };
        self.strings.0.len() < 8 * self.size()
            && !self.documents.iter().flat_map(Document::front).any(|(_, row)| is_opaque(row))
    }

    /// The nodes of a frame whose own box does not tell where their content is: it is fixed, scrolls or sticks out.
    /// They are read by every patch, so none lies under a node that has been kept.
    pub fn loose_nodes(&self, frame_id: &str) -> Vec<usize> {
        let Some(document) = self.document(frame_id) else { return Vec::new() };
        // The open nodes that have a box: the row of each, its end and the box.
        let (mut holders, mut loose) = (Vec::<(usize, usize, Rect)>::new(), Vec::new());
        for (index, row) in document.front() {
            let Some(Layout { bounds, style, .. }) = row.layout.filter(|_| self.strings.is_node(row)) else { continue };
            holders.truncate(holders.partition_point(|&(_, end, _)| end > index));
            if let Some(&(holder, _, around)) = holders.last() {
                let overhang = (around.left - bounds.left)
                    .max(around.top - bounds.top)
                    .max(bounds.right - around.right)
                    .max(bounds.bottom - around.bottom);
                let is_placed = bounds.is_noticeable() || style.position == Position::Absolute && bounds.left >= 0.0;
                let is_stuck_row = style.position == Position::Sticky && self.string(row.name) == "tr";
                let is_loose = style.position == Position::Fixed || is_stuck_row || overhang > OVERHANG && is_placed;
                loose.extend(Some(holder).filter(|holder| is_loose && loose.last() != Some(holder)));
            }
            loose.extend(self.string(row.name).eq("tr").then_some(index).filter(|_| document.has_sticky_cells(index)));
            holders.push((index, index + row.size as usize, bounds));
        }
        loose.into_iter().map(|row| document.starts.partition_point(|&start| (start as usize) < row)).collect()
    }

    /// Drops the documents that no patch keeps up. Their frames may have moved to another process since.
    pub fn keep_frames(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.documents.retain(|document| is_kept(self.strings.get(document.frame_id)));
    }

    /// Listeners are asked for each time, so a mark that they explain would only outlast them.
    pub fn forget_listeners(&mut self, frame_id: &str, listeners: &HashMap<i32, Listeners>) {
        let is_explained = |row: &Row| row.is_clickable && listeners.get(&row.id).is_some_and(|heard| heard.press);
        for document in self.documents.iter_mut().filter(|document| self.strings.get(document.frame_id) == frame_id) {
            let explained: Vec<_> = document.front().filter(|(_, row)| is_explained(row)).map(|(at, _)| at).collect();
            explained.into_iter().for_each(|at| document.rows[at].is_clickable = false);
        }
    }

    /// `None` if the patch does not fit, or only a new capture can tell the result.
    pub fn patched(mut self, frame_id: &str, patch: Patch, revealed: &[Revealed]) -> Option<Self> {
        let strings = &mut self.strings;
        let document = self.documents.iter_mut().find(|document| strings.get(document.frame_id) == frame_id)?;
        let mut patcher = Patcher::new(document, strings, &patch)?;
        patcher.keep_moved(0..1, [0.0; 2])?;
        patcher.rows[0].stamp = patch.version;
        for step in patch.steps {
            match step {
                Step::Kept(first, count, bounds) => patcher.keep(first..first + count, bounds)?,
                Step::Read(read) => patcher.renew(*read, revealed)?,
            }
        }
        let scale = patcher.scale;
        (document.rows, document.starts) = patcher.finish()?;
        document.sum_up();
        document.scrolled = patch.scrolled.map(|length| length * scale);
        document.content_size = patch.content_size.map(|length| length * scale);
        document.title = strings.reuse(document.title, patch.title);
        document.base_url = strings.reuse(document.base_url, patch.base_url);
        Some(self)
    }
}

impl Document {
    /// Cells stick within their table, so they leave their row. A few that stick in each row only do so sideways.
    fn has_sticky_cells(&self, row: usize) -> bool {
        let end = row + self.rows[row].size as usize;
        let next = |&child: &usize| Some(child + self.rows.get(child)?.size as usize);
        let children = std::iter::successors(Some(row + 1), next).take_while(|&child| child < end);
        let styles = children.filter_map(|child| Some(self.rows[child].layout?.style));
        let votes = styles.filter(|style| style.display == Display::Cell);
        votes.map(|cell| if cell.position == Position::Sticky { 1 } else { -1 }).sum::<i32>() > 0
    }
}

impl Strings {
    fn reuse(&mut self, earlier: StringIndex, string: String) -> StringIndex {
        if self.get(earlier) == string { earlier } else { self.add(string) }
    }

    fn has_words(&self, row: &Row) -> bool {
        row.layout.is_some_and(|layout| self.get(layout.text).contains(char::is_alphanumeric))
    }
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
    /// A capture's pixels for each CSS pixel.
    scale: f32,
    version: u64,
}

impl<'p> Patcher<'p> {
    fn new(document: &mut Document, strings: &'p mut Strings, patch: &Patch) -> Option<Self> {
        let rows = std::mem::take(&mut document.rows);
        let old_starts: Vec<_> = document.starts.iter().map(|&start| start as usize).chain([rows.len()]).collect();
        // An emulated density does not reach the capture, and the width is too rough to serve by itself.
        let rough = rows.first()?.layout?.bounds.width() / patch.viewport_width;
        let scale = [patch.density, 1.0].into_iter().find(|scale| (rough / scale - 1.0).abs() < 0.01).unwrap_or(rough);
        let parse = |values: &String| {
            <[&str; STYLES.len()]>::try_from(values.split('|').collect::<Vec<_>>()).ok().map(Style::parse)
        };
        let styles = patch.styles.iter().map(parse).collect::<Option<_>>()?;
        (old_starts.len() == patch.count + 1 && scale.is_normal()).then(|| Self {
            strings,
            old_starts,
            moved_to: vec![-1; rows.len()],
            starts: Vec::with_capacity(rows.len()),
            rows: Vec::with_capacity(rows.len()),
            old_rows: rows.into_iter().map(Some).collect(),
            new_cursors: HashSet::new(),
            styles,
            scale,
            version: patch.version,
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

    /// A box of another size means that something in it has changed unseen.
    fn keep(&mut self, nodes: Range<usize>, bounds: Option<[f32; 4]>) -> Option<()> {
        let bounds = bounds.map(|bounds| self.scaled(bounds));
        let root = self.old_rows.get_mut(*self.old_starts.get(nodes.start)?)?.as_mut()?;
        if bounds.is_some() && self.new_cursors.contains(self.moved_to.get(root.parent as usize)?) {
            return None;
        }
        let is_near = |one: f32, other: f32| (one - other).abs() <= SLACK * self.scale;
        let shift = match (root.layout.map(|layout| layout.bounds), bounds) {
            (Some(was), Some(now)) if is_near(was.width(), now.width()) && is_near(was.height(), now.height()) => {
                [now.left - was.left, now.top - was.top]
            }
            // Blank text is not measured, and content that is folded away keeps its layout.
            (_, None) => {
                root.layout.iter_mut().for_each(|layout| layout.bounds = Rect::default());
                [0.0; 2]
            }
            _ => return None,
        };
        self.keep_moved(nodes, shift)
    }

    fn keep_moved(&mut self, mut nodes: Range<usize>, shift: [f32; 2]) -> Option<()> {
        nodes.try_for_each(|node| {
            self.starts.push(self.rows.len() as i32);
            self.rows_of(node)?.try_for_each(|old| self.carry(old, shift).map(drop))
        })
    }

    fn carry(&mut self, old: usize, [across, down]: [f32; 2]) -> Option<&mut Row> {
        let mut row = self.take(old)?;
        row.parent = self.moved_to.get(row.parent as usize).copied().unwrap_or(-1);
        if let Some(Layout { bounds, .. }) = &mut row.layout {
            *bounds = Rect::new(bounds.left + across, bounds.top + down, bounds.width(), bounds.height());
        }
        Some(self.rows.push_mut(row))
    }

    /// An earlier row that is to be the next, without its sums.
    fn take(&mut self, old: usize) -> Option<Row> {
        self.moved_to[old] = self.rows.len() as i32;
        Some(Row { size: 0, holds_special: false, ..self.old_rows[old].take()? })
    }

    fn renew(&mut self, read: Read, revealed: &[Revealed]) -> Option<()> {
        let revealed = read.revealed.and_then(|place| revealed.get(place));
        if read.may_host_shadow && revealed?.has_closed_root {
            return None;
        }
        let mut old = read.was.map_or(Some(0..0), |node| self.rows_of(node))?;
        let mut row = match old.next() {
            Some(own) => self.take(own)?,
            None => Row { id: revealed?.id, name: -1, value: -1, ..Row::default() },
        };
        let (is_edited, earlier) = (read.markup.is_some(), row.layout.take());
        if let Some(markup) = read.markup {
            row.name = self.strings.reuse(row.name, markup.name.to_ascii_lowercase());
            row.value = self.strings.reuse(row.value, markup.value);
            let earlier = row.attributes.iter().copied().chain(std::iter::repeat(-1));
            let attributes =
                earlier.zip(markup.attributes).map(|(earlier, new)| self.strings.reuse(earlier, new)).collect();
            // It may have been a link.
            row.is_clickable &= row.attributes == attributes;
            row.attributes = attributes;
            row.in_shadow = markup.in_shadow;
            row.is_special = self.strings.is_special(&row);
        }
        row.parent = *self.starts.get(read.parent as usize)?;
        row.field = read.field.map(|content| self.strings.reuse(row.field.unwrap_or(-1), content));
        (row.is_checked, row.stamp) = (read.is_checked, self.version);
        self.starts.push(self.rows.len() as i32);
        let Some(drawn) = read.drawn else {
            self.rows.push(row);
            return Some(());
        };

        let earlier_text = earlier.map_or(-1, |layout| layout.text);
        let own = if self.strings.get(row.name) == "#text" { row.value } else { earlier_text };
        let text = drawn.text.map_or(own, |text| self.strings.reuse(earlier_text, text));
        let (bounds, style) = (self.scaled(drawn.bounds), *self.styles.get(drawn.style)?);
        if earlier.is_some_and(|earlier| earlier.style.cursor != style.cursor) {
            self.new_cursors.insert(self.rows.len() as i32);
        }
        self.rows.push(Row { layout: Some(Layout { bounds, style, text }), ..row });
        let shift = earlier.map(|earlier| [bounds.left - earlier.bounds.left, bounds.top - earlier.bounds.top]);
        self.renew_generated(drawn.generated, old, shift.unwrap_or_default(), is_edited)
    }

    /// Script cannot tell where generated content is drawn. That is good enough for ornaments, but not for new words.
    fn renew_generated(
        &mut self,
        mut generated: Vec<Generated>,
        old: Range<usize>,
        shift: [f32; 2],
        is_edited: bool,
    ) -> Option<()> {
        let host = self.rows.len() - 1;
        let place = |patcher: &mut Self, row: usize, now: Generated| {
            let had = patcher.rows[row].layout;
            let near = had
                .filter(|had| had.bounds.right > 0.0 && had.bounds.bottom > 0.0)
                .or(patcher.rows[host].layout)?
                .bounds;
            let text = patcher.strings.reuse(had.map_or(-1, |had| had.text), now.text);
            let [width, height] =
                now.size.map_or([near.width(), near.height()], |size| size.map(|side| side * patcher.scale));
            let (bounds, style) = (Rect::new(near.left, near.top, width, height), *patcher.styles.get(now.style)?);
            patcher.rows[row].layout = Some(Layout { bounds, style, text });
            (had.is_some_and(|had| had.text == text) || !patcher.strings.has_words(&patcher.rows[row])).then_some(())
        };
        for old in old {
            let row = self.old_rows[old].as_ref()?;
            let name = self.strings.get(row.name);
            let now = generated.extract_if(.., |now| now.name == name).next();
            let has_gone = matches!(name, "::before" | "::after") || is_edited && self.strings.has_words(row);
            if now.is_some() || !has_gone {
                self.carry(old, shift)?;
            }
            now.map_or(Some(()), |now| place(self, self.rows.len() - 1, now))?;
        }
        for mut now in generated {
            let name = self.strings.add(std::mem::take(&mut now.name));
            self.rows.push(Row { parent: host as i32, name, value: -1, ..Row::default() });
            place(self, self.rows.len() - 1, now)?;
        }
        Some(())
    }

    /// Generated words that have gone may be numbers, and then those after them have changed.
    fn finish(self) -> Option<(Vec<Row>, Vec<i32>)> {
        let is_numbering = |row: &Row| !self.strings.is_node(row) && self.strings.has_words(row);
        (!self.old_rows.iter().flatten().any(is_numbering)).then_some((self.rows, self.starts))
    }
}
