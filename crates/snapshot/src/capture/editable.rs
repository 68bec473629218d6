//! The text of a page that input can change.

use crate::capture::rows::{Capture, Document, Row};
use crate::capture::style::{Cursor, Display};
use crate::scene::Scene;
use foldhash::HashSet;

#[derive(Default)]
pub struct Editable {
    /// What the fields hold, but for password fields, and what the editors draw.
    pub texts: Vec<String>,
    /// An editor that is made by script may hold more than it draws.
    pub has_editor: bool,
}

impl Scene {
    /// It is for finding secrets, so it errs towards taking too much.
    pub fn editable(&self) -> Editable {
        let mut editable = Editable::default();
        for frame in &self.frames {
            for capture in &self.captures {
                if let Some(document) = capture.document(&frame.frame_id) {
                    capture.add_editable(document, &frame.passwords, &mut editable);
                }
            }
        }
        editable
    }
}

impl Capture {
    fn add_editable(&self, document: &Document, passwords: &HashSet<i32>, editable: &mut Editable) {
        let rows = &document.rows;
        let mut in_editor = vec![false; rows.len()];
        for (index, row) in rows.iter().enumerate() {
            if let Some(value) = row.field
                && self.takes_edits(row)
                && !passwords.contains(&row.id)
            {
                editable.texts.push(self.string(value).to_owned());
            }
            let editor = if self.is_editor(row) {
                Some(index)
            } else {
                self.editor_of_relay(rows, row)
            };
            if let Some(editor) = editor.filter(|&editor| !in_editor[editor]) {
                in_editor[editor..editor + rows[editor].size as usize].fill(true);
            }
        }
        let drawn = || {
            let layouts = rows.iter().zip(&in_editor).filter_map(|(row, &is_inside)| {
                row.layout.filter(|layout| {
                    row.field.is_none() && (is_inside || layout.style.cursor == Cursor::Text)
                })
            });
            layouts.map(|layout| self.string(layout.text))
        };
        if in_editor.contains(&true) || drawn().any(|text| !text.is_empty()) {
            editable.has_editor = true;
            editable.texts.push(drawn().collect());
            // An editor indents the rest of a line that it wraps.
            editable.texts.push(drawn().map(str::trim_start).collect());
        }
    }

    fn takes_edits(&self, row: &Row) -> bool {
        let has = |name| self.attribute(row, name).is_some();
        self.string(row.name) == "textarea"
            || row.layout.is_some() && !has("readonly") && !has("disabled")
    }

    fn is_editor(&self, row: &Row) -> bool {
        row.attributes
            .chunks_exact(2)
            .any(|pair| match self.string(pair[0]) {
                "contenteditable" => self.string(pair[1]) != "false",
                "role" => self.string(pair[1]) == "textbox" && row.field.is_none(),
                _ => false,
            })
    }

    /// A relay is a text area that cannot be seen, and takes the keys for the editor around it.
    fn editor_of_relay(&self, rows: &[Row], row: &Row) -> Option<usize> {
        let layout = row
            .layout
            .filter(|_| row.is_special && self.string(row.name) == "textarea")?;
        let parent_of = |row: &Row| usize::try_from(row.parent).ok();
        let is_cut_off = rows[parent_of(row)?].layout.is_some_and(|parent| {
            parent.bounds.height() < 1.0 && parent.style.display != Display::Inline
        });
        let is_tiny = layout.bounds.width().min(layout.bounds.height()) <= 4.0;
        if !is_cut_off && !is_tiny && !layout.style.is_faded {
            return None;
        }
        std::iter::successors(parent_of(row), |&above| parent_of(&rows[above])).find(|&above| {
            rows[above]
                .layout
                .is_some_and(|layout| layout.bounds.height() > 20.0)
        })
    }
}
