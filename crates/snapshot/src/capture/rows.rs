//! The documents of one process, each as a list of rows over a table of strings.

use crate::capture::style::Style;
use crate::geometry::Rect;
use foldhash::HashSet;

/// A place in the string table, or -1.
pub(crate) type StringIndex = i32;

#[derive(Clone)]
pub struct Capture {
    pub(crate) documents: Vec<Document>,
    pub(crate) strings: Strings,
}

#[derive(Clone)]
pub(crate) struct Strings(pub Vec<String>);

#[derive(Clone)]
pub(crate) struct Document {
    pub frame_id: StringIndex,
    pub title: StringIndex,
    pub base_url: StringIndex,
    /// The flat tree, in document order: shadow content and slotted nodes stand where they are
    /// drawn. What a style sheet generates for an element comes straight after that element.
    pub rows: Vec<Row>,
    /// The row of each DOM node. The page's script counts only those, and not generated content.
    pub starts: Vec<i32>,
    pub scrolled: [f32; 2],
    pub content_size: [f32; 2],
}

#[derive(Clone, Default)]
pub(crate) struct Row {
    /// A row, or -1.
    pub parent: i32,
    /// Chromium's backend node id.
    pub id: i32,
    /// How many rows its subtree has, with itself.
    pub size: u32,
    /// In lower case.
    pub name: StringIndex,
    /// The content of a text node.
    pub value: StringIndex,
    /// Names and values in turn.
    pub attributes: Box<[StringIndex]>,
    /// What an `input` or a `textarea` holds.
    pub field: Option<StringIndex>,
    /// The id of the frame inside, where that shares this process.
    pub inner_frame: Option<StringIndex>,
    pub layout: Option<Layout>,
    pub in_shadow: bool,
    pub in_closed_root: bool,
    /// A checkbox or radio button is checked, or an `option` is selected.
    pub is_checked: bool,
    /// Chromium's own mark: it is a native control, or has a listener for a click or a mouse
    /// button.
    pub is_clickable: bool,
    /// It is a field, a custom element or part of a shadow root.
    pub is_special: bool,
    /// It or a row under it is special, so that a search for such rows can skip the other subtrees.
    pub holds_special: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub bounds: Rect,
    pub style: Style,
    /// The text as it is drawn, after `text-transform`.
    pub text: StringIndex,
}

impl Strings {
    pub fn get(&self, index: StringIndex) -> &str {
        self.0.get(index as usize).map_or("", String::as_str)
    }

    /// Whether a row is a DOM node, and not generated content such as `::before`.
    pub fn is_node(&self, row: &Row) -> bool {
        !self.get(row.name).starts_with("::")
    }

    pub fn is_special(&self, row: &Row) -> bool {
        let name = self.get(row.name);
        row.in_shadow
            || matches!(name, "input" | "textarea" | "select")
            || name.contains('-') && self.is_node(row)
    }

    pub fn add(&mut self, string: String) -> StringIndex {
        self.0.push(string);
        self.0.len() as StringIndex - 1
    }
}

impl Document {
    /// The part that is scrolled into view.
    pub fn viewport(&self) -> Rect {
        let size = self
            .rows
            .first()
            .and_then(|root| root.layout)
            .map(|layout| layout.bounds)
            .unwrap_or_default();
        Rect::new(
            self.scrolled[0],
            self.scrolled[1],
            size.width(),
            size.height(),
        )
    }

    /// Fills in `size` and `holds_special`, which must be 0 and false in each row.
    pub fn sum_up(&mut self) {
        for index in (0..self.rows.len()).rev() {
            let row = &mut self.rows[index];
            row.size += 1;
            row.holds_special |= row.is_special;
            let Row {
                parent,
                size,
                holds_special,
                ..
            } = *row;
            if let Some(parent) = self.rows.get_mut(parent as usize) {
                parent.size += size;
                parent.holds_special |= holds_special;
            }
        }
    }

    /// The rows in order with their places, without those under a row that `enters` turns down.
    pub fn walk(&self, enters: impl Fn(&Row) -> bool) -> impl Iterator<Item = (usize, &Row)> {
        let at = |index: usize| Some((index, self.rows.get(index)?));
        std::iter::successors(at(0), move |&(index, row)| {
            at(index + if enters(row) { 1 } else { row.size as usize })
        })
    }

    pub fn drawn_texts(&self) -> impl Iterator<Item = StringIndex> {
        self.rows.iter().filter_map(|row| Some(row.layout?.text))
    }
}

impl Capture {
    pub(crate) fn string(&self, index: StringIndex) -> &str {
        self.strings.get(index)
    }

    pub(crate) fn attribute(&self, row: &Row, name: &str) -> Option<&str> {
        row.attributes
            .chunks_exact(2)
            .find(|pair| self.string(pair[0]) == name)
            .map(|pair| self.string(pair[1]))
    }

    pub(crate) fn document(&self, frame_id: &str) -> Option<&Document> {
        self.documents
            .iter()
            .find(|document| self.string(document.frame_id) == frame_id)
    }

    pub(crate) fn rows(&self, frame_id: &str) -> impl Iterator<Item = &Row> + use<'_> {
        self.document(frame_id)
            .into_iter()
            .flat_map(|document| &document.rows)
    }

    fn special_rows(&self, frame_id: &str) -> impl Iterator<Item = &Row> + use<'_> {
        let rows = self
            .document(frame_id)
            .into_iter()
            .flat_map(|document| document.walk(|row| row.holds_special));
        rows.map(|(_, row)| row).filter(|row| row.is_special)
    }

    /// How many nodes its documents have.
    pub fn size(&self) -> usize {
        self.documents
            .iter()
            .map(|document| document.rows.len())
            .sum()
    }

    pub fn has_shadow(&self, frame_id: &str) -> bool {
        self.special_rows(frame_id).any(|row| row.in_shadow)
    }

    /// Some elements of a frame, among which is at least one of each closed shadow root.
    pub fn in_closed_roots(&self, frame_id: &str) -> Vec<i32> {
        let mut parents = HashSet::default();
        self.select(frame_id, |row| {
            row.in_closed_root
                && !self.string(row.name).starts_with(['#', ':'])
                && parents.insert(row.parent)
        })
    }

    /// The fields of a frame that take a password at this moment.
    pub fn password_fields(&self, frame_id: &str) -> Vec<i32> {
        self.select(frame_id, |row| {
            let value = |name| {
                self.attribute(row, name)
                    .unwrap_or_default()
                    .to_ascii_lowercase()
            };
            // The page's script judges `new-password` more fully, but sees into no shadow root.
            let is_new = || {
                let mut names = ["name", "id", "placeholder", "aria-label"].into_iter();
                value("autocomplete").ends_with("new-password")
                    && names.any(|name| value(name).contains("pass"))
            };
            self.string(row.name) == "input"
                && (value("type") == "password"
                    || value("autocomplete").ends_with("current-password")
                    || is_new())
        })
    }

    /// What these fields hold, where that is anything.
    pub fn values_of(&self, frame_id: &str, fields: &HashSet<i32>) -> impl Iterator<Item = &str> {
        let rows = self
            .special_rows(frame_id)
            .filter(move |row| fields.contains(&row.id));
        rows.filter_map(|row| Some(self.string(row.field?)))
            .filter(|value| !value.is_empty())
    }

    /// Custom elements that take input but state no role in their markup. They may have one in
    /// `ElementInternals`.
    pub fn custom_controls(&self, frame_id: &str) -> Vec<i32> {
        self.select(frame_id, |row| {
            let tag = self.string(row.name);
            let has = |name| self.attribute(row, name).is_some();
            !tag.starts_with(['#', ':'])
                && tag.contains('-')
                && !has("role")
                && (has("tabindex") || row.is_clickable)
        })
    }

    fn select(&self, frame_id: &str, mut wanted: impl FnMut(&Row) -> bool) -> Vec<i32> {
        self.special_rows(frame_id)
            .filter(|row| wanted(row))
            .map(|row| row.id)
            .collect()
    }
}
