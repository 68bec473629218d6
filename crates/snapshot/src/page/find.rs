//! Prints what a search of the whole page has found, whatever a budget left out.

use crate::page::budget::{Printed, REF_ROOM, Refs};
use crate::page::lines::{Kind, Line, Page};
use crate::page::search::Texts;
use crate::text::{clean, counted, length, quote, quote_up_to};
use std::collections::BTreeSet;

/// Lines on each side of a match that come with it, if they lie beside it on the screen.
const NEIGHBOURS: usize = 4;
const OPTIONS_LISTED: usize = 8;
/// So many of the cells that match get a ref of their own.
const CELLS_LISTED: usize = 5;

impl Page {
    /// Prints the matches with their rows. If no text matches, roles and states are tried.
    pub fn find(&self, text: &str, budget: usize, refs: Refs) -> (usize, Printed) {
        let mut found = self.texts().search(text);
        let wanted = clean(text).to_lowercase();
        if found.is_empty() {
            let matches = |line: &Line| {
                line.is_control() && line.body(false).to_lowercase().contains(&wanted)
            };
            found.extend((0..self.lines.len()).filter(|&index| matches(&self.lines[index])));
        }
        let options = |index: usize| {
            let labels = self.lines[index].options.lines();
            labels.filter(|label| label.to_lowercase().contains(&wanted))
        };
        found.extend((0..self.lines.len()).filter(|&index| options(index).next().is_some()));
        let body = |index: usize, with_context: bool| {
            self.lines[index].body(with_context) + &matching(options(index).collect(), &wanted)
        };
        // Whole matches go first, so that "Row 5" is not crowded out by "Row 50" to "Row 5999".
        let mut ranked: Vec<usize> = found.iter().copied().collect();
        ranked.sort_by_cached_key(|&index| {
            !Texts::has_words(&self.lines[index].meaning.name.to_lowercase(), &wanted)
        });

        let mut chosen = BTreeSet::new();
        let cells = self.matching_cells(&found, &wanted);
        let cells_room: usize = cells
            .iter()
            .map(|(_, cell)| length(&cell_body(cell)) + REF_ROOM)
            .sum();
        let mut room = budget.saturating_sub(100 + cells_room);
        let mut shown = 0;
        for index in ranked {
            let fresh: Vec<_> = self
                .row_of(index)
                .filter(|other| !chosen.contains(other))
                .collect();
            let size = |lines: &[usize]| {
                lines
                    .iter()
                    .map(|&other| length(&body(other, true)) + 2 * REF_ROOM)
                    .sum()
            };
            let Some(lines) = [fresh, vec![index]]
                .into_iter()
                .find(|lines| room >= size(lines))
            else {
                break;
            };
            room -= size(&lines);
            chosen.extend(lines);
            shown += 1;
        }

        let mut printed = Printed::default();
        for &index in &chosen {
            let line = &self.lines[index];
            if printed.lines.last().is_some_and(|&last| last + 1 < index) {
                printed.note("...");
            }
            match line.kind {
                Kind::Control => {
                    let alone = self
                        .row_of(index)
                        .all(|other| self.lines[other].is_control() || !chosen.contains(&other));
                    printed.line("", index, Some(refs(line)), &body(index, alone));
                }
                _ if found.contains(&index) => printed.line(
                    "",
                    index,
                    Some(refs(line)),
                    &format!("{} {}", line.meaning.role, quote(line.text())),
                ),
                _ => printed.line("", index, None, &line.body(false)),
            }
            for (_, cell) in cells.iter().filter(|(row, _)| *row == index) {
                printed.note(&format!("[e{}] {}", refs(cell), cell_body(cell)));
            }
        }
        if shown < found.len() {
            printed.note(&format!(
                "... {}: search for a longer text",
                counted(found.len() - shown, "more line")
            ));
        }
        (found.len(), printed)
    }

    /// Each with the line of its row. A search that fits many is not for one cell.
    fn matching_cells(&self, found: &BTreeSet<usize>, wanted: &str) -> Vec<(usize, Line)> {
        let rows = found
            .iter()
            .filter(|&&line| self.cells_of(line).count() > 1);
        let mut cells: Vec<_> = rows.flat_map(|&line| self.cells_of(line)).collect();
        cells.retain(|cell| Texts::has_words(&cell.text.to_lowercase(), wanted));
        if cells.is_empty() || cells.len() > CELLS_LISTED {
            return Vec::new();
        }
        let lines = self.cell_lines(|cell| cells.iter().any(|found| found.node == cell.node));
        cells.iter().map(|cell| cell.line).zip(lines).collect()
    }

    /// A line and those beside it.
    fn row_of(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = self.lines[index].bounds;
        let beside = move |&other: &usize| {
            let line = &self.lines[other];
            let middle = own.top.midpoint(own.bottom);
            line.holds == 0 && line.bounds.top < middle && middle < line.bounds.bottom
        };
        let first = (index.saturating_sub(NEIGHBOURS)..index)
            .rev()
            .take_while(beside)
            .last()
            .unwrap_or(index);
        let last = (index + 1..self.lines.len())
            .take(NEIGHBOURS)
            .take_while(beside)
            .last()
            .unwrap_or(index);
        first..=last
    }
}

fn cell_body(cell: &Line) -> String {
    format!("cell {}", quote_up_to(&cell.meaning.name, 100))
}

/// Lists the options of a `select` that a search has found, whole matches first.
fn matching(mut labels: Vec<&str>, wanted: &str) -> String {
    if labels.is_empty() {
        return String::new();
    }
    labels.sort_by_cached_key(|label| !Texts::has_words(&label.to_lowercase(), wanted));
    let mut listed: Vec<_> = labels
        .iter()
        .take(OPTIONS_LISTED)
        .map(|label| quote_up_to(label, 200))
        .collect();
    if labels.len() > listed.len() {
        listed.push(format!("{} more", labels.len() - listed.len()));
    }
    format!(" matching=[{}]", listed.join(","))
}
