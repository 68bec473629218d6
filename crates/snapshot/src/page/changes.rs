//! What differs between two views of one page.

use crate::page::budget::{Printed, Refs, amount, cost};
use crate::page::lines::{Line, Page};
use crate::text::{changed_line, comparable, counted, cut, length, quote};
use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use std::ops::Range;

/// Of a long run of lines that went away, only so many are named.
const REMOVALS_NAMED: usize = 4;
const LONGEST_REMOVAL: usize = 80;
/// Room for the `+`, `-` or `~` and its space.
const SIGN_ROOM: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Change {
    /// A line of the earlier page.
    Removed(usize),
    /// How many more lines went, after those that are named.
    MoreRemoved(usize),
    /// A line of the later page. So are the three that follow.
    Added(usize),
    /// A control that was there before, with another name, state or row.
    Altered(usize),
    /// A control that is the same but for its place.
    Moved(usize),
    /// An unchanged line that has scrolled into view.
    Revealed(usize),
}

pub struct Changes<'p> {
    before: &'p Page,
    after: &'p Page,
    changes: Vec<Change>,
    /// For each line of the later page, the same line in the earlier one.
    kept: Vec<Option<usize>>,
}

impl<'p> Changes<'p> {
    /// `was_printed` tells which earlier lines the reader has seen. Others are added once they come
    /// on screen.
    pub fn between(before: &'p Page, after: &'p Page, was_printed: &[bool]) -> Self {
        let diff = LineDiff::between(&before.lines, &after.lines);
        let controls = |part: &'p [Line]| {
            part.iter()
                .filter(|line| line.is_control())
                .map(|line| (line.node, line))
        };
        let earlier_controls: HashMap<_, _> = controls(&before.lines[diff.old.clone()]).collect();
        let later_controls: HashSet<_> = controls(&after.lines[diff.new.clone()])
            .map(|(node, _)| node)
            .collect();
        // A control that has only changed or moved is reported where it is now.
        let is_gone = |&index: &usize| {
            let line = &before.lines[index];
            !(line.is_control() && later_controls.contains(&line.node))
        };

        let mut changes = Vec::new();
        let mut kept = Vec::with_capacity(after.lines.len());
        let mut old = 0;
        for new in 0..=after.lines.len() {
            let removed = (old..before.lines.len())
                .take_while(|&index| diff.is_removed(index))
                .count();
            let gone: Vec<_> = (old..old + removed).filter(is_gone).collect();
            push_removals(&mut changes, &gone);
            old += removed;

            let Some(line) = after.lines.get(new) else {
                break;
            };
            if diff.is_added(new) {
                changes.push(match earlier_controls.get(&line.node) {
                    Some(earlier) if identity(earlier) == identity(line) => Change::Moved(new),
                    Some(_) if line.is_control() => Change::Altered(new),
                    _ => Change::Added(new),
                });
                kept.push(None);
                continue;
            }
            if !line.meaning.same_as(&before.lines[old].meaning) {
                changes.push(Change::Altered(new));
            } else if line.on_screen && !before.lines[old].on_screen && !was_printed[old] {
                changes.push(Change::Revealed(new));
            }
            kept.push(Some(old));
            old += 1;
        }
        Self {
            before,
            after,
            changes,
            kept,
        }
    }

    /// For a reader that has seen all of the earlier page.
    pub fn in_content(before: &'p Page, after: &'p Page) -> Self {
        Self::between(before, after, &vec![true; before.lines.len()])
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Carries the record of printed lines over to the later page.
    pub fn still_printed(&self, was_printed: &[bool]) -> Vec<bool> {
        self.kept
            .iter()
            .map(|old| old.is_some_and(|old| was_printed[old]))
            .collect()
    }

    /// The lines that are new in the later page.
    pub fn added(&self) -> impl Iterator<Item = &'p Line> {
        self.changes.iter().filter_map(|change| match change {
            Change::Added(index) | Change::Altered(index) => Some(&self.after.lines[*index]),
            _ => None,
        })
    }

    /// Whether the whole later page would be the shorter thing to print.
    pub fn outweigh_the_page(&self) -> bool {
        let weight = |line: &Line| {
            line.meaning.name.len() + line.details.len() + if line.is_control() { 12 } else { 1 }
        };
        let changed = self.changes.iter().map(|&change| match change {
            Change::Removed(index) => 2 + weight(&self.before.lines[index]).min(LONGEST_REMOVAL),
            _ => self
                .later_line(change)
                .map_or(20, |(_, line)| 2 + weight(line)),
        });
        // The page would come with its title and address.
        changed.sum::<usize>() > self.after.lines.iter().map(weight).sum::<usize>() + 40
    }

    fn later_line(&self, change: Change) -> Option<(usize, &'p Line)> {
        match change {
            Change::Added(index)
            | Change::Altered(index)
            | Change::Moved(index)
            | Change::Revealed(index) => Some((index, &self.after.lines[index])),
            Change::Removed(_) | Change::MoreRemoved(_) => None,
        }
    }

    /// `+` marks a new line, `-` one that went, and `~` a control that changed. `known` gives refs
    /// that exist already.
    pub fn print(
        &self,
        budget: usize,
        refs: Refs,
        known: &dyn Fn(&Line) -> Option<u64>,
    ) -> Printed {
        // What is kept when the budget is short: overlays, then the screen, then removals, then the
        // rest.
        let rank = |&place: &usize| match self.later_line(self.changes[place]) {
            Some((_, line)) if line.in_overlay => 0,
            Some((_, line)) if line.on_screen => 1,
            Some(_) => 3,
            None => 2,
        };
        let mut ranked: Vec<usize> = (0..self.changes.len()).collect();
        ranked.sort_by_key(rank);
        let mut room = budget.saturating_sub(200);
        let mut chosen = Vec::new();
        for &place in &ranked {
            let change = self.changes[place];
            let body = self.body(change, known);
            let size = self
                .later_line(change)
                .map_or(length(&body) + 1, |(_, line)| cost(line, &body));
            let Some(left) = room.checked_sub(SIGN_ROOM + size) else {
                break;
            };
            room = left;
            chosen.push((place, body));
        }
        let left_out: Vec<_> = ranked[chosen.len()..]
            .iter()
            .map(|&place| self.later_line(self.changes[place]))
            .collect();
        chosen.sort_by_key(|(place, _)| (rank(place) > 0, *place));

        let mut printed = Printed::default();
        for (place, body) in chosen {
            let prefix = match self.changes[place] {
                Change::Added(_) => "+ ",
                Change::Altered(_) | Change::Moved(_) => "~ ",
                Change::Revealed(_) => "",
                Change::Removed(_) => "- ",
                Change::MoreRemoved(_) => "... ",
            };
            match self.later_line(self.changes[place]) {
                Some((index, line)) => {
                    printed.line(prefix, index, line.is_control().then(|| refs(line)), &body)
                }
                None => printed.note(&format!("{prefix}{body}")),
            }
        }
        if !left_out.is_empty() {
            let new = amount(left_out.iter().flatten().map(|(_, line)| *line));
            let gone = if left_out.iter().any(Option::is_none) {
                ", and more lines went"
            } else {
                ""
            };
            printed.note(&format!(
                "... {new} changed{gone}: scroll, find, or snapshot with maxChars"
            ));
        }
        printed
    }

    fn body(&self, change: Change, known: &dyn Fn(&Line) -> Option<u64>) -> String {
        match change {
            Change::MoreRemoved(lines) => format!("and {} gone", counted(lines, "more line")),
            Change::Moved(index) => {
                let previous = self.after.lines[..index]
                    .iter()
                    .rev()
                    .take(8)
                    .find(|line| !line.meaning.name.is_empty());
                let place = previous.map_or("to the top".into(), |line| {
                    format!("after {}", quote(cut(&line.meaning.name, 40)))
                });
                format!(
                    "{} moved {place}",
                    self.after.lines[index].changed_body(true)
                )
            }
            Change::Removed(index) => {
                let line = &self.before.lines[index];
                let mut meaning = line.meaning.clone();
                line.text().clone_into(&mut meaning.name);
                if length(&meaning.name) > LONGEST_REMOVAL {
                    meaning.name = format!("{}…", cut(&meaning.name, LONGEST_REMOVAL));
                }
                // Without brackets, so that it is not taken for a ref that still works.
                let number = known(line)
                    .map(|number| format!("e{number} "))
                    .unwrap_or_default();
                if line.is_control() {
                    number + &meaning.label(false)
                } else {
                    changed_line(&meaning.name)
                }
            }
            Change::Added(index) | Change::Altered(index) => {
                self.after.lines[index].changed_body(!self.shows_context_of(index))
            }
            Change::Revealed(index) => self.after.lines[index].body(!self.shows_context_of(index)),
        }
    }

    /// Whether a control's row is among the new lines, so that it need not be repeated on the
    /// control's own line.
    fn shows_context_of(&self, index: usize) -> bool {
        let context = &self.after.lines[index].meaning.context;
        let near = index.saturating_sub(4)..self.kept.len().min(index + 5);
        near.filter(|&other| other != index && self.kept[other].is_none())
            .any(|other| {
                self.after.lines[other].meaning.name.split(' ').next() == context.split(' ').next()
            })
    }
}

/// Names the first lines of a run that has gone, and counts the rest.
fn push_removals(changes: &mut Vec<Change>, gone: &[usize]) {
    let named = if gone.len() > REMOVALS_NAMED + 1 {
        REMOVALS_NAMED
    } else {
        gone.len()
    };
    changes.extend(gone[..named].iter().map(|&index| Change::Removed(index)));
    if named < gone.len() {
        changes.push(Change::MoreRemoved(gone.len() - named));
    }
}

/// The part of each list between their common start and their common end. Most changes lie close
/// together, and comparing lines is much quicker than hashing them.
pub fn differing_parts<T>(
    before: &[T],
    after: &[T],
    is_same: impl Fn(&T, &T) -> bool,
) -> (Range<usize>, Range<usize>) {
    let is_same = |(old, new): &(&T, &T)| is_same(old, new);
    let head = before.iter().zip(after).take_while(is_same).count();
    let ends = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = ends.take_while(is_same).count();
    (head..before.len() - tail, head..after.len() - tail)
}

impl Page {
    /// The lines with a name that no line of the other page has.
    pub fn lines_unknown_to(&self, other: &Self) -> impl Iterator<Item = &Line> {
        let (own, _) = differing_parts(&self.lines, &other.lines, |own, other| {
            comparable(&own.meaning.name) == comparable(&other.meaning.name)
        });
        let lines = &self.lines[own];
        let mut unknown: HashSet<_> = lines.iter().map(|line| &line.meaning.name).collect();
        for line in &other.lines {
            unknown.remove(&line.meaning.name);
        }
        lines
            .iter()
            .filter(move |line| unknown.contains(&line.meaning.name))
    }
}

/// Which lines of one list are missing from another, and which are new.
struct LineDiff {
    /// The part of each list between their common start and their common end.
    old: Range<usize>,
    new: Range<usize>,
    diff: Diff,
}

impl LineDiff {
    fn between(before: &[Line], after: &[Line]) -> Self {
        let (old, new) = differing_parts(before, after, |old, new| identity(old) == identity(new));
        let mut input = InternedInput {
            before: Vec::new(),
            after: Vec::new(),
            interner: Interner::new(new.len()),
        };
        input.update_before(before[old.clone()].iter().map(identity));
        input.update_after(after[new.clone()].iter().map(identity));
        Self {
            old,
            new,
            diff: Diff::compute(Algorithm::Myers, &input),
        }
    }

    fn is_removed(&self, index: usize) -> bool {
        self.old.contains(&index) && self.diff.is_removed((index - self.old.start) as u32)
    }

    fn is_added(&self, index: usize) -> bool {
        self.new.contains(&index) && self.diff.is_added((index - self.new.start) as u32)
    }
}

/// Text is the same wherever it comes from. A control is the same only if it is the same element.
fn identity(line: &Line) -> impl Eq + std::hash::Hash {
    let texts = [
        line.text(),
        &line.details,
        &line.value,
        &line.shows,
        line.looks,
    ]
    .map(comparable);
    (line.kind, line.is_control().then_some(line.node), texts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::budget::tests::any_page;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn every_line_is_kept_or_reported(before in any_page(), after in any_page(), budget in 200..3000usize) {
            let changes = Changes::in_content(&before, &after);
            let whole = changes.print(100_000, &mut |_| 1, &|_| None);
            for (index, line) in after.lines.iter().enumerate() {
                let is_kept = changes.kept[index].is_some_and(|old| before.lines[old].meaning.name == line.meaning.name);
                prop_assert!(is_kept || whole.lines.contains(&index));
            }
            prop_assert!(length(&changes.print(budget, &mut |_| 1_000_000, &|_| Some(1)).text) <= budget);
        }

        #[test]
        fn a_page_does_not_differ_from_itself(page in any_page()) {
            prop_assert!(Changes::between(&page, &page, &vec![false; page.lines.len()]).is_empty());
        }
    }
}
