//! Looks for a text in a page's lines, in any letter case.

use crate::page::lines::{Line, Page};
use crate::text::clean;
use crate::words::is_boundary;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// A page made ready for any number of searches.
pub struct Texts {
    lines: Vec<String>,
    squeezed: OnceCell<Squeezed>,
}

/// All lines in one. Spaces are left out, because a page does not keep those around a link or
/// between cells.
#[derive(Default)]
struct Squeezed {
    text: String,
    line_ends: Vec<usize>,
    /// Where a space was, or a line or a cell ended.
    gaps: Vec<usize>,
}

impl Page {
    pub fn texts(&self) -> Texts {
        Texts::of(self, |_| true)
    }

    /// As [`Self::texts`], but without the values of text fields. Otherwise a search for what the
    /// page shows would find what was only typed into it.
    pub fn prose(&self) -> Texts {
        Texts::of(self, |line| !line.takes_text)
    }
}

impl Texts {
    fn of(page: &Page, has_value: impl Fn(&Line) -> bool) -> Self {
        let text_of = |line: &Line| match &line.meaning.name {
            // What an agent copies from a reply has the marks in it.
            name if !line.written.is_empty() => {
                format!("{name}\n{}", clean(line.text())).to_lowercase()
            }
            name if !line.shows.is_empty() => format!("{name}\n{}", line.shows).to_lowercase(),
            name if line.value.is_empty() || !has_value(line) => name.to_lowercase(),
            name => clean(&format!("{name} {}", line.value)).to_lowercase(),
        };
        Self {
            lines: page.lines.iter().map(text_of).collect(),
            squeezed: OnceCell::new(),
        }
    }

    /// Whether the page has a text as whole words: "Saved" is not in "Unsaved changes".
    pub fn has(&self, text: &str) -> bool {
        let wanted = clean(text).to_lowercase();
        if self.lines.iter().any(|line| Self::has_words(line, &wanted)) {
            return true;
        }
        if !wanted.contains(' ') {
            return false;
        }
        let Squeezed { text, gaps, .. } = self.squeezed();
        let is_break = |at: usize| gaps.binary_search(&at).is_ok() || is_boundary(text, at);
        let parts_as_wanted = |mut at: usize| {
            is_break(at)
                && wanted.split(' ').all(|word| {
                    at += word.len();
                    is_break(at)
                })
        };
        occurrences(text, &wanted.replace(' ', "")).any(parts_as_wanted)
    }

    /// The lines that have a text as whole words, each up to that text.
    pub fn before<'t>(&'t self, text: &str) -> Vec<&'t str> {
        let wanted = clean(text).to_lowercase();
        let starts = |line: &'t String| Self::places_of_words(line, &wanted).map(|at| &line[..at]);
        self.lines.iter().flat_map(starts).collect()
    }

    /// As [`Self::has`], but the last word may go on, as in "Order #" or "Result: 0x".
    pub fn has_start(&self, text: &str) -> bool {
        let wanted = clean(text).to_lowercase();
        self.lines
            .iter()
            .any(|line| occurrences(line, &wanted).any(|at| is_boundary(line, at)))
            || self.has(text)
    }

    /// As [`Self::has`], but inside a word too.
    pub fn has_part(&self, text: &str) -> bool {
        !self.search(text).is_empty()
    }

    /// Whether `words` stand in `text`, with neither end inside a word.
    pub fn has_words(text: &str, words: &str) -> bool {
        Self::place_of_words(text, words).is_some()
    }

    pub fn place_of_words(text: &str, words: &str) -> Option<usize> {
        Self::places_of_words(text, words).next()
    }

    pub(crate) fn places_of_words(text: &str, words: &str) -> impl Iterator<Item = usize> {
        occurrences(text, words)
            .filter(|&at| is_boundary(text, at) && is_boundary(text, at + words.len()))
    }

    /// The lines that hold a text. It may run over several, as a sentence with a link does.
    pub(crate) fn search(&self, text: &str) -> BTreeSet<usize> {
        let wanted = clean(text).to_lowercase();
        let found: BTreeSet<_> = (0..self.lines.len())
            .filter(|&index| self.lines[index].contains(&wanted))
            .collect();
        if !found.is_empty() || !wanted.contains(' ') {
            return found;
        }
        let Squeezed {
            text, line_ends, ..
        } = self.squeezed();
        let wanted = wanted.replace(' ', "");
        let line_at = |offset: usize| line_ends.partition_point(|&end| end <= offset);
        text.match_indices(&wanted)
            .flat_map(|(at, _)| line_at(at)..=line_at(at + wanted.len() - 1))
            .collect()
    }

    fn squeezed(&self) -> &Squeezed {
        self.squeezed.get_or_init(|| {
            let mut all = Squeezed::default();
            for line in &self.lines {
                let plain = line.lines().next().unwrap_or_default();
                for word in plain.split(" | ").flat_map(str::split_ascii_whitespace) {
                    all.text.push_str(word);
                    all.gaps.push(all.text.len());
                }
                all.line_ends.push(all.text.len());
            }
            all
        })
    }
}

/// Unlike `match_indices`, it finds those that overlap.
fn occurrences(text: &str, part: &str) -> impl Iterator<Item = usize> {
    std::iter::successors(text.find(part), move |&last| {
        let from = last + text[last..].chars().next()?.len_utf8();
        Some(from + text[from..].find(part)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::budget::tests::any_page;
    use crate::page::lines::Meaning;
    use proptest::prelude::*;

    fn line(name: &str) -> Line {
        Line {
            meaning: Meaning {
                name: name.into(),
                ..Meaning::default()
            },
            ..Line::default()
        }
    }

    #[test]
    fn a_text_runs_over_lines_and_cells_in_any_case() {
        let texts = ["Home", "|", "About", "Οδος", "Α | 12"]
            .map(line)
            .into_iter()
            .collect::<Page>()
            .texts();
        assert_eq!(texts.search("home | ABOUT"), [0, 1, 2].into());
        assert_eq!(texts.search("ΟΔΟΣ Α 12"), [3, 4].into());
        assert!(!texts.has("home about"));
    }

    #[test]
    fn what_was_typed_is_no_prose() {
        let page: Page = [Line {
            value: "Lisbon".into(),
            takes_text: true,
            ..line("City")
        }]
        .into_iter()
        .collect();
        assert!(
            page.texts().has("city lisbon")
                && page.prose().has("city")
                && !page.prose().has("lisbon")
        );
    }

    #[test]
    fn a_text_is_not_found_inside_a_word() {
        let has = |lines: &str, text: &str| {
            lines
                .split('\n')
                .map(line)
                .collect::<Page>()
                .texts()
                .has(text)
        };
        for (lines, text) in [
            ("Unsaved changes", "Saved"),
            ("Unsaved\nchanges", "saved changes"),
            ("Notice", "not ice"),
            ("Row 12", "Row 1"),
            ("Total 1,250.99", "250"),
            ("Total 24.99", "Total 24"),
            ("Несохранено", "сохранено"),
            ("Größe", "Grö"),
            ("Cafe\u{301}", "Cafe"),
            ("नमस्ते", "नमस"),
        ] {
            assert!(!has(lines, text), "{text} in {lines}");
        }
        for (lines, text) in [
            ("Unsaved, then saved.", "Saved"),
            ("Read the\nterms\n.", "the terms."),
            ("Total 24.", "24"),
            ("ba a a", "a a"),
            ("设置已保存成功", "已保存"),
            ("注文ID42を保存しました", "ID42"),
            ("บันทึกแล้ว", "บันทึก"),
            ("저장되었습니다", "저장"),
        ] {
            assert!(has(lines, text), "{text} in {lines}");
        }
    }

    proptest! {
        #[test]
        fn the_first_words_of_a_text_are_found_in_it(text in "[aé1.,保 ]{0,20}", most in 0..24usize) {
            prop_assert!(Texts::has_words(&text, crate::first_words(&text, most)));
        }

        #[test]
        fn every_line_is_found_by_its_own_text(page in any_page()) {
            let texts = page.texts();
            for (index, line) in page.lines.iter().enumerate() {
                prop_assert!(texts.search(&line.meaning.name).contains(&index));
            }
        }
    }
}
