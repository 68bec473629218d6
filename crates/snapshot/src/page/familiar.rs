//! Navigation that a reader knows from the last page, and need not read again.

use crate::page::lines::{Line, Page};
use foldhash::HashSet;

/// A shorter run takes less room than the note that would stand for it.
const SHORTEST_RUN: usize = 4;

impl Page {
    /// For each line, whether it is in a run of navigation that reads as it did on `last`.
    /// `printed` says which lines of that were shown.
    pub fn familiar_from(&self, last: &Page, printed: &[bool]) -> Vec<bool> {
        let counts = |line: &Line| line.in_navigation && !line.in_overlay;
        let shown = last.lines.iter().zip(printed);
        let known: HashSet<_> = shown
            .filter(|(line, is_printed)| **is_printed && counts(line))
            .map(|(line, _)| line.body(false))
            .collect();
        // What has no name can only be reached by its ref.
        let is_known = |line: &Line| {
            counts(line)
                && (!line.is_control() || !line.meaning.name.is_empty())
                && known.contains(&line.body(false))
        };
        let each: Vec<_> = self.lines.iter().map(is_known).collect();
        each.chunk_by(|one, next| one == next)
            .flat_map(|run| std::iter::repeat_n(run[0] && run.len() >= SHORTEST_RUN, run.len()))
            .collect()
    }
}
