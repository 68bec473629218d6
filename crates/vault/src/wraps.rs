//! Finds secrets that a page has broken over lines, with whatever signs it puts at each break, as a
//! debugger's quotes or a mail's `>`.

use crate::escapes::{GAP, Skeleton, near_anchors};
use aho_corasick::AhoCorasick;
use std::ops::Range;

/// Fewer letters and digits than this could stand around a line's end by chance.
const FEWEST_LETTERS: usize = 10;
/// So many are the secret even on one line, as when a page has joined the lines again.
const UNMISTAKABLE: usize = 20;
/// A break cuts one piece of this many bytes, and leaves the next whole.
const ANCHOR: usize = 5;
/// How far from a whole piece the rest is looked for, in bytes.
const REACH: usize = 160;

#[derive(Clone)]
pub(crate) struct WrappedSecrets {
    letters: AhoCorasick,
    anchors: AhoCorasick,
}

impl WrappedSecrets {
    pub fn new<'s>(secrets: impl Iterator<Item = &'s str>) -> Option<Self> {
        let mut letters = Vec::new();
        let mut anchors = Vec::new();
        for secret in secrets {
            let own = Skeleton::of(secret).text.replace(GAP, "");
            if own.len() >= FEWEST_LETTERS {
                letters.push(own);
                anchors.extend(secret.as_bytes().chunks_exact(ANCHOR));
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true);
        (!letters.is_empty()).then(|| Self {
            letters: builder.build(&letters).expect("secrets are small"),
            anchors: builder.build(&anchors).expect("secrets are small"),
        })
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for part in near_anchors(&self.anchors, text, REACH) {
            let skeleton = Skeleton::of(&text[part.clone()]);
            let (letters, places): (Vec<u8>, Vec<usize>) = skeleton
                .text
                .bytes()
                .zip(skeleton.places)
                .filter(|&(letter, _)| char::from(letter) != GAP)
                .unzip();
            for found in self.letters.find_overlapping_iter(&letters) {
                let span =
                    part.start + places[found.start()]..part.start + places[found.end() - 1] + 1;
                if found.len() >= UNMISTAKABLE || text[span.clone()].contains('\n') {
                    spans.push(span);
                }
            }
        }
        spans
    }
}

#[cfg(test)]
mod tests {
    use crate::Scrubber;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_secret_is_hidden_wherever_its_line_breaks(
            secret in "[G-K]([ !-]?[G-K7]){9,60}",
            place: prop::sample::Index,
            joint in prop::sample::select(vec!["\n", "'\n '", "&#x27;\n &#x27;", "=\r\n", "\n> ", " |\n| "]),
        ) {
            let (start, end) = secret.split_at(1 + place.index(secret.len() - 1));
            let text = format!("p {start}{joint}{end} q");
            prop_assert_eq!(Scrubber::new([&secret], 6).scrub(&text), "p [hidden] q");
        }
    }
}
