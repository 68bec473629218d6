//! Looks for a text in a page's lines, in any letter case.

use crate::text::clean;
use crate::{Line, Page};
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// A page made ready for any number of searches.
pub struct Texts {
    lines: Vec<String>,
    /// All lines in one, and where each ends. Spaces are left out, because a page does not keep those around a link or
    /// between cells.
    squeezed: OnceCell<(String, Vec<usize>)>,
}

impl Page {
    pub fn texts(&self) -> Texts {
        Texts::of(self, |_| true)
    }

    /// Without what is in text fields, or text that was typed and never taken would pass for shown.
    pub fn prose(&self) -> Texts {
        Texts::of(self, |line| !line.takes_text)
    }
}

impl Texts {
    fn of(page: &Page, has_value: impl Fn(&Line) -> bool) -> Self {
        let text_of = |line: &Line| match &line.meaning.name {
            name if line.value.is_empty() || !has_value(line) => name.to_lowercase(),
            name => clean(&format!("{name} {}", line.value)).to_lowercase(),
        };
        Self { lines: page.lines.iter().map(text_of).collect(), squeezed: OnceCell::new() }
    }

    pub fn has(&self, text: &str) -> bool {
        !self.search(text).is_empty()
    }

    /// The lines that hold a text. It may run over several, as a sentence with a link does.
    pub(crate) fn search(&self, text: &str) -> BTreeSet<usize> {
        let wanted = clean(text).to_lowercase();
        let found: BTreeSet<_> = (0..self.lines.len()).filter(|&index| self.lines[index].contains(&wanted)).collect();
        if !found.is_empty() || !wanted.contains(' ') {
            return found;
        }
        let ((all, ends), wanted) = (self.squeezed.get_or_init(|| self.squeeze()), wanted.replace(' ', ""));
        let line_at = |offset: usize| ends.partition_point(|&end| end <= offset);
        all.match_indices(&wanted).flat_map(|(at, _)| line_at(at)..=line_at(at + wanted.len() - 1)).collect()
    }

    fn squeeze(&self) -> (String, Vec<usize>) {
        let mut all = String::new();
        let add = |line: &String| {
            all.extend(line.split(" | ").flat_map(str::split_ascii_whitespace));
            all.len()
        };
        let ends = self.lines.iter().map(add).collect();
        (all, ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Meaning;
    use crate::budget::tests::any_page;
    use proptest::prelude::*;

    fn line(name: &str) -> Line {
        Line { meaning: Meaning { name: name.into(), ..Meaning::default() }, ..Line::default() }
    }

    #[test]
    fn a_text_runs_over_lines_and_cells_in_any_case() {
        let texts = ["Home", "|", "About", "Οδος", "Α | 12"].map(line).into_iter().collect::<Page>().texts();
        assert_eq!(texts.search("home | ABOUT"), [0, 1, 2].into());
        assert_eq!(texts.search("ΟΔΟΣ Α 12"), [3, 4].into());
        assert!(!texts.has("home about"));
    }

    #[test]
    fn what_was_typed_is_no_prose() {
        let page: Page = [Line { value: "Lisbon".into(), takes_text: true, ..line("City") }].into_iter().collect();
        assert!(page.texts().has("city lisbon") && page.prose().has("city") && !page.prose().has("lisbon"));
    }

    proptest! {
        #[test]
        fn every_line_is_found_by_its_own_text(page in any_page()) {
            let texts = page.texts();
            for (index, line) in page.lines.iter().enumerate() {
                prop_assert!(texts.search(&line.meaning.name).contains(&index));
            }
        }
    }
}
