//! The text of a page that input can change.

use crate::capture::redact::DrawnSecret;
use crate::capture::rows::{Capture, Document, Row};
use crate::capture::style::{Cursor, Display};
use crate::node::NodeKey;
use crate::scene::Scene;
use std::sync::Arc;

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
                let Some(document) = capture.document(&frame.frame_id) else {
                    continue;
                };
                let fields = document.rows.iter().filter(|row| {
                    row.field.is_some()
                        && capture.takes_edits(row)
                        && !frame.passwords.contains(&row.id)
                });
                editable
                    .texts
                    .extend(fields.filter_map(|row| Some(capture.string(row.field?).to_owned())));

                let rows = capture.rows_in_editors(document);
                let drawn = || {
                    rows.iter()
                        .filter_map(|&row| Some(capture.string(document.rows[row].layout?.text)))
                };
                editable.has_editor |= !rows.is_empty();
                editable.texts.push(drawn().collect());
                // An editor indents the rest of a line that it wraps.
                editable.texts.push(drawn().map(str::trim_start).collect());
            }
        }
        editable
    }

    /// Takes out all the text of the editors, and puts a notice in the place of each one's first visible piece.
    pub fn hide_editors(&mut self, notice: &str) {
        for frame in &self.frames {
            for capture in &mut self.captures {
                let Some(document) = capture.document(&frame.frame_id) else {
                    continue;
                };
                let hidden = capture.rows_in_editors(document);
                if hidden.is_empty() {
                    continue;
                }
                let begins_editor = |index: usize| {
                    let row = &document.rows[index];
                    capture.is_editor(row) || capture.editor_of_relay(&document.rows, row).is_some()
                };
                let hidden: Vec<_> = hidden
                    .into_iter()
                    .map(|index| (index, begins_editor(index)))
                    .collect();
                let Capture { documents, strings } = Arc::make_mut(capture);
                let blank = strings.add(String::new());
                let notice = strings.add(notice.to_owned());
                let mut is_told = false;
                let is_of_frame =
                    |document: &&mut Document| strings.get(document.frame_id) == frame.frame_id;
                let Some(document) = documents.iter_mut().find(is_of_frame) else {
                    continue;
                };
                for (index, begins_editor) in hidden {
                    is_told &= !begins_editor;
                    let row = &mut document.rows[index];
                    row.field = row.field.map(|_| blank);
                    row.value = blank;
                    let Some(layout) = row.layout.as_mut().filter(|layout| layout.text >= 0) else {
                        continue;
                    };
                    // An editor measures its font on a text that nobody sees.
                    let tells = !is_told && !layout.style.invisible && !layout.bounds.is_empty();
                    layout.text = if tells { notice } else { blank };
                    is_told |= tells;
                    self.drawn_secrets.push(DrawnSecret {
                        node: NodeKey {
                            document: frame.document,
                            node: row.id,
                        },
                        bounds: layout.bounds,
                        is_password: false,
                    });
                }
            }
        }
    }
}

impl Capture {
    fn rows_in_editors(&self, document: &Document) -> Vec<usize> {
        let rows = &document.rows;
        let mut in_editor = vec![false; rows.len()];
        for (index, row) in rows.iter().enumerate() {
            let editor = if self.is_editor(row) {
                Some(index)
            } else {
                self.editor_of_relay(rows, row)
            };
            if let Some(editor) = editor.filter(|&editor| !in_editor[editor]) {
                in_editor[editor..editor + rows[editor].size as usize].fill(true);
            }
        }
        // The label of a field may have this cursor too.
        let is_code = |row: &Row| {
            row.layout.is_some_and(|layout| {
                layout.style.cursor == Cursor::Text
                    && layout.text >= 0
                    && self.string(rows[row.parent as usize].name) != "label"
            })
        };
        let found: Vec<_> = (0..rows.len())
            .filter(|&index| in_editor[index] || is_code(&rows[index]))
            .collect();
        let is_blank = |row: &Row| self.string(row.value).trim().is_empty();
        if found
            .iter()
            .all(|&index| !in_editor[index] && is_blank(&rows[index]))
        {
            return Vec::new();
        }
        found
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
