//! Puts a mark in the place of each secret.

use std::borrow::Cow;
use std::ops::Range;

/// What stands in place of a secret.
pub const MASK: &str = "[hidden]";

/// The spans are in order and apart.
pub(crate) fn mask(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    let mut masked = String::new();
    let mut copied = 0;
    for span in spans {
        masked.extend([&text[copied..span.start], MASK]);
        copied = span.end;
    }
    if copied == 0 {
        text.into()
    } else {
        (masked + &text[copied..]).into()
    }
}
