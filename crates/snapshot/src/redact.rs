//! Takes secrets out of a capture, before any text is cut, searched or quoted as context.

use crate::capture::{Capture, Document, StringIndex};
use std::collections::HashMap;
use std::ops::Range;

pub struct Redaction<'r> {
    /// Where the secrets are in a text, in order and apart.
    pub find: &'r dyn Fn(&str) -> Vec<Range<usize>>,
    pub mask: &'r str,
    /// Whether to look in neighbouring pieces of text as one, too.
    pub across_pieces: bool,
}

impl Redaction<'_> {
    /// `None` if the text holds no secret.
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        self.apply_to_part(text, 0..text.len(), &(self.find)(text))
    }

    /// A secret that runs over several parts is masked in each, so that a picture can be painted over in each.
    fn apply_to_part(&self, whole: &str, part: Range<usize>, spans: &[Range<usize>]) -> Option<String> {
        let first = spans.partition_point(|span| span.end <= part.start);
        let (mut redacted, mut copied) = (String::new(), part.start);
        for span in spans[first..].iter().take_while(|span| span.start < part.end) {
            redacted.extend([&whole[copied..span.start.max(copied)], self.mask]);
            copied = span.end.min(part.end);
        }
        (copied > part.start).then(|| redacted + &whole[copied..part.end])
    }
}

impl Capture {
    /// Rewrites text and values. Tags, styles and roles may share their strings, and stay as they are.
    pub(crate) fn redact(&mut self, redaction: &Redaction) {
        let mut redacted = HashMap::new();
        for index in 0..self.strings.len() {
            if let Some(string) = redaction.apply(&self.strings[index]) {
                redacted.insert(index as StringIndex, self.strings.len() as StringIndex);
                self.strings.push(string);
            }
        }
        for Document { nodes, layout, title, base_url, .. } in &mut self.documents {
            let is_structure = |name: StringIndex| {
                self.strings.get(name as usize).is_some_and(|name| matches!(&**name, "type" | "role"))
            };
            let pairs = nodes.attributes.iter_mut().flat_map(|attributes| attributes.chunks_exact_mut(2));
            let attributes = pairs.filter(|pair| !is_structure(pair[0])).map(|pair| &mut pair[1]);
            let columns =
                [&mut nodes.node_value, &mut nodes.input_value.value, &mut nodes.text_value.value, &mut layout.text];
            for text in columns
                .into_iter()
                .flatten()
                .chain(attributes)
                .chain([title, base_url])
                .take_while(|_| !redacted.is_empty())
            {
                *text = redacted.get(text).copied().unwrap_or(*text);
            }
            if redaction.across_pieces {
                redact_across(&mut layout.text, &mut self.strings, redaction);
            }
        }
    }
}

/// Markup can split a secret over several pieces of text.
fn redact_across(pieces: &mut [StringIndex], strings: &mut Vec<String>, redaction: &Redaction) {
    let (mut whole, mut parts) = (String::new(), Vec::with_capacity(pieces.len()));
    for piece in pieces.iter() {
        let start = whole.len();
        whole.push_str(strings.get(*piece as usize).map_or("", String::as_str));
        parts.push(start..whole.len());
    }
    let spans = (redaction.find)(&whole);
    for (piece, part) in pieces.iter_mut().zip(parts) {
        if let Some(string) = redaction.apply_to_part(&whole, part, &spans) {
            *piece = strings.len() as StringIndex;
            strings.push(string);
        }
    }
}
