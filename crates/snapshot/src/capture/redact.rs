//! Takes secrets out of a capture, before any text is cut, searched or quoted as context.

use crate::capture::facts::FrameFacts;
use crate::capture::rows::{Capture, Document, StringIndex, Strings};
use crate::capture::style::Cursor;
use crate::geometry::Rect;
use crate::node::NodeKey;
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub struct Redaction<'r> {
    /// Where the secrets are in a text, in order and apart.
    pub find: &'r dyn Fn(&str) -> Vec<Range<usize>>,
    pub mask: &'r str,
    /// Whether to look in neighbouring pieces of text as one, too.
    pub across_pieces: bool,
}

/// A place on the page where a secret is drawn. The outline may have no line for it, as under
/// `aria-hidden`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DrawnSecret {
    pub node: NodeKey,
    /// In the coordinates of its own document.
    pub bounds: Rect,
    pub is_password: bool,
}

impl Redaction<'_> {
    /// `None` if the text holds no secret.
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        self.apply_to_part(text, 0..text.len(), &(self.find)(text))
    }

    /// A secret that runs over several parts is masked in each, so that a picture can be painted
    /// over in each.
    fn apply_to_part(
        &self,
        whole: &str,
        part: Range<usize>,
        spans: &[Range<usize>],
    ) -> Option<String> {
        let first = spans.partition_point(|span| span.end <= part.start);
        let mut redacted = String::new();
        let mut copied = part.start;
        for span in spans[first..]
            .iter()
            .take_while(|span| span.start < part.end)
        {
            redacted.extend([&whole[copied..span.start.max(copied)], self.mask]);
            copied = span.end.min(part.end);
        }
        (copied > part.start).then(|| redacted + &whole[copied..part.end])
    }
}

impl Capture {
    /// Rewrites text and values. Tags and roles may share their strings, and stay as they are. A
    /// capture that is shared is copied, but only if it holds a secret. Returns whether it did.
    pub(crate) fn redact(self: &mut Arc<Self>, redaction: &Redaction) -> bool {
        let size = self.strings.0.len();
        let found = (0..)
            .zip(&self.strings.0)
            .filter_map(|(index, string)| Some((index, redaction.apply(string)?)));
        let found: Vec<(StringIndex, _)> = found.collect();
        if !found.is_empty() {
            let Self { documents, strings } = Arc::make_mut(self);
            let redacted = found
                .into_iter()
                .map(|(index, string)| (index, strings.add(string)))
                .collect();
            for document in documents {
                document.replace_texts(&redacted, strings);
            }
        }
        if redaction.across_pieces {
            self.mask_split_secrets(redaction, |text| text);
            // An editor indents the rest of a line that it wraps.
            if self.documents.iter().any(Document::has_text_cursor) {
                self.mask_split_secrets(redaction, str::trim_start);
            }
        }
        self.strings.0.len() > size
    }

    fn mask_split_secrets(self: &mut Arc<Self>, redaction: &Redaction, trim: fn(&str) -> &str) {
        for document in 0..self.documents.len() {
            for (row, masked) in self.split_secrets(&self.documents[document], redaction, trim) {
                let Self { documents, strings } = Arc::make_mut(self);
                if let Some(layout) = &mut documents[document].rows[row].layout {
                    layout.text = strings.add(masked);
                }
            }
        }
    }

    /// The rows of a frame that draw `mask`, once the capture has been redacted.
    pub(crate) fn drawn_secrets(&self, frame: &FrameFacts, mask: &str) -> Vec<DrawnSecret> {
        let secrets = self.rows(&frame.frame_id).filter_map(|row| {
            let layout = row.layout?;
            let texts = [layout.text]
                .into_iter()
                .chain(row.field)
                .map(|text| self.string(text));
            let attributes = ["alt", "placeholder"]
                .into_iter()
                .filter_map(|name| self.attribute(row, name));
            texts
                .chain(attributes)
                .any(|text| text.contains(mask))
                .then(|| DrawnSecret {
                    node: NodeKey {
                        document: frame.document,
                        node: row.id,
                    },
                    bounds: layout.bounds,
                    is_password: frame.passwords.contains(&row.id),
                })
        });
        secrets.collect()
    }

    /// Markup can split a secret over several pieces of text. Gives the rows of those, each with
    /// its masked text.
    fn split_secrets(
        &self,
        document: &Document,
        redaction: &Redaction,
        trim: fn(&str) -> &str,
    ) -> Vec<(usize, String)> {
        let mut whole = String::new();
        let mut parts = Vec::with_capacity(document.rows.len());
        for row in &document.rows {
            let start = whole.len();
            whole.extend(row.layout.map(|layout| trim(self.string(layout.text))));
            parts.push(start..whole.len());
        }
        let spans = (redaction.find)(&whole);
        let masked = |(row, part)| Some((row, redaction.apply_to_part(&whole, part, &spans)?));
        parts.into_iter().enumerate().filter_map(masked).collect()
    }
}

impl Document {
    fn has_text_cursor(&self) -> bool {
        let mut layouts = self.rows.iter().filter_map(|row| row.layout);
        layouts.any(|layout| layout.style.cursor == Cursor::Text && layout.text >= 0)
    }

    fn replace_texts(
        &mut self,
        replacements: &HashMap<StringIndex, StringIndex>,
        strings: &Strings,
    ) {
        let texts = self.rows.iter_mut().flat_map(|row| {
            let pairs = row
                .attributes
                .chunks_exact_mut(2)
                .filter(|pair| !matches!(strings.get(pair[0]), "type" | "role"));
            let drawn = row.layout.as_mut().map(|layout| &mut layout.text);
            pairs
                .map(|pair| &mut pair[1])
                .chain([&mut row.value])
                .chain(&mut row.field)
                .chain(drawn)
        });
        for text in texts.chain([&mut self.title, &mut self.base_url]) {
            *text = replacements.get(text).copied().unwrap_or(*text);
        }
    }
}
