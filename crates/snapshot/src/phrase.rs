//! One line of text as it is gathered from its pieces. It reads in two ways: plain, for names and
//! searches, and as written, with its marks and the spaces that the page keeps.

use crate::document::marks::Marks;
use crate::text::{clean, cut, visible};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Phrase {
    text: String,
    /// The pieces that are not plain, in order. Most phrases have none.
    spans: Vec<Span>,
}

struct Span {
    range: Range<usize>,
    marks: Marks,
    keeps_spaces: bool,
}

/// A part of a phrase that fits on a line.
pub(crate) struct Part {
    pub plain: String,
    /// Empty if it is the same.
    pub written: String,
}

impl Phrase {
    pub fn push(&mut self, text: &str, marks: Marks, keeps_spaces: bool) {
        let start = self.text.len();
        self.text.push_str(text);
        if keeps_spaces || !marks.is_empty() {
            self.spans.push(Span {
                range: start..self.text.len(),
                marks,
                keeps_spaces,
            });
        }
    }

    pub fn push_plain(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// What has been added since it had this length.
    pub fn plain_from(&self, length: usize) -> String {
        clean(self.text.get(length..).unwrap_or_default())
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }

    pub fn plain(&self) -> String {
        clean(&self.text)
    }

    pub fn written(&self) -> String {
        self.write(0..self.text.len())
    }

    /// Splits it between words, into parts of at most `longest` characters. Bars at its end are
    /// those of empty cells, and are left out.
    pub fn parts(&self, longest: usize) -> Vec<Part> {
        let cleaned = self.spans.is_empty().then(|| self.plain());
        let mut text = cleaned.as_deref().unwrap_or(&self.text).trim_end();
        let written_until = self.spans.last().map_or(0, |span| span.range.end);
        while let Some(shorter) = text
            .strip_suffix(" |")
            .filter(|_| text.len() > written_until)
        {
            text = shorter.trim_end();
        }
        let mut parts = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let mut part = cut(rest, longest);
            if part.len() < rest.len() {
                let words = part.rsplit_once(' ').map(|(words, _)| words);
                part = words.filter(|words| !words.is_empty()).unwrap_or(part);
            }
            let start = text.len() - rest.len();
            let plain = clean(part);
            let written = cleaned
                .is_none()
                .then(|| self.write(start..start + part.len()));
            let written = written
                .filter(|written| *written != plain)
                .unwrap_or_default();
            if !plain.is_empty() {
                parts.push(Part { plain, written });
            }
            rest = rest[part.len()..].trim_start();
        }
        parts
    }

    fn write(&self, range: Range<usize>) -> String {
        let mut writer = Writer {
            text: String::with_capacity(range.len()),
            ..Writer::default()
        };
        let mut done = range.start;
        let first = self
            .spans
            .partition_point(|span| span.range.end <= range.start);
        for span in self.spans[first..]
            .iter()
            .take_while(|span| span.range.start < range.end)
        {
            let start = span.range.start.max(done);
            writer.add(&self.text[done..start], Marks::NONE, false);
            done = span.range.end.min(range.end);
            writer.add(&self.text[start..done], span.marks, span.keeps_spaces);
        }
        writer.add(&self.text[done..range.end], Marks::NONE, false);
        writer.open.close(&mut writer.text);
        writer.text
    }
}

/// Spaces wait for the next letter, so that they stay outside marks and none ends the line.
#[derive(Default)]
struct Writer {
    text: String,
    open: Marks,
    kept_spaces: String,
    space: bool,
}

impl Writer {
    fn add(&mut self, text: &str, marks: Marks, keeps_spaces: bool) {
        for letter in visible(text) {
            let goes_on = self.open == marks && !self.space && self.kept_spaces.is_empty();
            match letter {
                '!'..='~' if goes_on => self.text.push(letter),
                _ if !letter.is_whitespace() => self.letter(letter, marks),
                _ if !keeps_spaces => self.space = !self.text.is_empty(),
                '\t' => self.kept_spaces.push('\t'),
                _ => self.kept_spaces.push(' '),
            }
        }
    }

    fn letter(&mut self, letter: char, marks: Marks) {
        let shared = self.open.shared_with(marks);
        (self.open - shared).close(&mut self.text);
        if std::mem::take(&mut self.space)
            && (self.kept_spaces.is_empty() || self.text.ends_with('|'))
        {
            self.text.push(' ');
        }
        self.text.extend(self.kept_spaces.drain(..));
        (marks - shared).open(&mut self.text);
        self.open = marks;
        self.text.push(letter);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn marks_hug_their_words_and_close_on_each_line() {
        let mut phrase = Phrase::default();
        phrase.push_plain("Was");
        phrase.push(" 40 or 41", Marks::STRUCK, false);
        phrase.push("99 ", Marks::STRUCK | Marks::RAISED, false);
        phrase.push_plain("now |  | ");
        assert_eq!(phrase.written(), "Was ~~40 or 41<sup>99</sup>~~ now | |");
        let written: Vec<_> = phrase
            .parts(10)
            .into_iter()
            .map(|part| part.written)
            .collect();
        assert_eq!(written, ["Was ~~40 or~~", "~~41<sup>99</sup>~~ now"]);
    }

    proptest! {
        #[test]
        fn parts_fit_and_hold_every_letter(pieces in prop::collection::vec(("[aé😀 \t]{0,9}", any::<[bool; 2]>()), 0..9)) {
            let mut phrase = Phrase::default();
            for (text, [is_struck, keeps_spaces]) in &pieces {
                phrase.push(text, if *is_struck { Marks::STRUCK } else { Marks::NONE }, *keeps_spaces);
            }
            let letters = |text: &str| text.replace([' ', '\t', '~'], "");
            let mut all = String::new();
            for Part { plain, written } in phrase.parts(6) {
                prop_assert!(crate::text::length(&plain) <= 6);
                prop_assert!(written.is_empty() || letters(&written) == letters(&plain));
                all.push_str(&plain);
            }
            prop_assert_eq!(letters(&all), letters(&phrase.plain()));
        }
    }
}
