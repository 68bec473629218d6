//! Navigation that a reader knows from the last page, and need not read again.

use crate::page::lines::Page;
use foldhash::HashSet;

/// A shorter run takes less room than the note that would stand for it.
const SHORTEST_RUN: usize = 4;

impl Page {
    /// For each line, whether it is in a run of navigation that reads as it did on `last`.
    /// `printed` says which lines of that were shown.
    pub fn familiar_from(&self, last: &Page, printed: &[bool]) -> Vec<bool> {
        let shown = (0..last.lines.len()).filter(|&index| printed.get(index) == Some(&true));
        let known: HashSet<_> = shown.filter_map(|index| last.reading_of(index)).collect();
        let each: Vec<_> = (0..self.lines.len())
            .map(|index| {
                self.reading_of(index)
                    .is_some_and(|reading| known.contains(&reading))
            })
            .collect();
        each.chunk_by(|one, next| one == next)
            .flat_map(|run| std::iter::repeat_n(run[0] && run.len() >= SHORTEST_RUN, run.len()))
            .collect()
    }

    /// A line of navigation with what gives it its meaning. A link stands alone, but "0" or "Off"
    /// needs the lines beside it.
    fn reading_of(&self, index: usize) -> Option<[Option<String>; 3]> {
        let in_navigation = |index: usize| {
            self.lines
                .get(index)
                .filter(|line| line.in_navigation && !line.in_overlay)
        };
        let line = in_navigation(index)?;
        // What has no name can only be reached by its ref.
        if line.is_control() && line.meaning.name.is_empty() {
            return None;
        }
        let stands_alone =
            line.meaning.role == "link" && line.meaning.name.contains(char::is_alphabetic);
        let beside = |index: Option<usize>| index.filter(|_| !stands_alone).and_then(in_navigation);
        let lines = [
            beside(index.checked_sub(1)),
            Some(line),
            beside(Some(index + 1)),
        ];
        Some(lines.map(|line| line.map(|line| line.body(false))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::lines::{Line, Meaning};

    fn header(texts: &str) -> Page {
        let line = |text: &str| Line {
            meaning: Meaning {
                name: text.into(),
                ..Meaning::default()
            },
            in_navigation: true,
            ..Line::default()
        };
        texts.split(' ').map(line).collect()
    }

    #[test]
    fn a_value_that_stood_elsewhere_in_the_header_is_news_and_keeps_its_label() {
        let last = header("Host a Status up Failures 0 Users 5");
        let next = header("Host a Status up Failures 0 Users 0");
        let familiar = next.familiar_from(&last, &[true; 8]);
        assert_eq!(familiar, [true, true, true, true, true, true, false, false]);
    }
}
