//! Fits a page into a number of characters, and counts what is left out.

use crate::page::lines::{Line, Page};
use crate::page::rows;
use crate::text::{count, counted, length};
use std::ops::Range;

/// Room for a ref with its brackets, the space after it and the line break.
pub(crate) const REF_ROOM: usize = 12;
/// Room for the bars and quotes of a line that is printed as a part of its row.
const CELL_ROOM: usize = 6;
/// Room for the note that stands for lines that are left out.
const GAP_ROOM: usize = 64;
/// Of a longer run of controls that all print alike, the first few stand for the rest.
const LONGEST_RUN: usize = 12;
const RUN_SAMPLE: usize = 3;
const ADVICE: &str = ": scroll, find, or snapshot with maxChars";

/// Gives the number of a line's ref. It is asked only for lines that are printed.
pub type Refs<'a> = &'a mut dyn FnMut(&Line) -> u64;

#[derive(Debug, Default)]
pub struct Printed {
    /// Each line ends with a line break.
    pub text: String,
    /// Which lines of the page are in the text.
    pub lines: Vec<usize>,
}

impl Printed {
    pub(crate) fn note(&mut self, note: &str) {
        self.text.extend([note, "\n"]);
    }

    pub(crate) fn line(&mut self, prefix: &str, index: usize, number: Option<u64>, body: &str) {
        self.text.push_str(prefix);
        if let Some(number) = number {
            self.text.push_str(&format!("[e{number}] "));
        }
        self.note(body);
        self.lines.push(index);
    }
}

/// The room that a line takes.
pub(crate) fn cost(line: &Line, body: &str) -> usize {
    let in_row = if line.place.is_some() { CELL_ROOM } else { 0 };
    length(body) + in_row + if line.is_control() { REF_ROOM } else { 1 }
}

/// Counts lines that are left out, as in "3 more controls and 120 characters".
pub(crate) fn amount<'l>(lines: impl Iterator<Item = &'l Line>) -> String {
    let mut controls = 0;
    let mut characters = 0;
    for line in lines {
        if line.is_control() {
            controls += 1;
        } else {
            characters += length(&line.meaning.name);
        }
    }
    format!(
        "{} and {}",
        counted(controls, "more control"),
        count(characters) + " characters"
    )
}

impl Page {
    /// Prints a range of lines. Overlays come first and are kept first, then what is on screen,
    /// then what follows it.
    pub fn print(&self, range: Range<usize>, budget: usize, refs: Refs) -> Printed {
        self.print_some(range, budget, refs)
    }

    /// Prints all but the `familiar` lines, which are counted, and go on record as printed.
    pub fn print_unfamiliar(&self, familiar: &[bool], budget: usize, refs: Refs) -> Printed {
        let (known, others): (Vec<_>, Vec<_>) =
            (0..self.lines.len()).partition(|&index| familiar[index]);
        if known.is_empty() {
            return self.print_some(others.into_iter(), budget, refs);
        }
        let note = format!(
            "... {} of navigation as before: act by name, or see snapshot\n",
            counted(known.len(), "line")
        );
        let mut printed =
            self.print_some(others.into_iter(), budget.saturating_sub(note.len()), refs);
        printed.text.insert_str(0, &note);
        printed.lines.extend(known);
        printed
    }

    fn print_some(&self, some: impl Iterator<Item = usize>, budget: usize, refs: Refs) -> Printed {
        let lines = &self.lines;
        let (mut order, rest): (Vec<_>, Vec<_>) = some.partition(|&index| lines[index].in_overlay);
        let overlay_lines = order.len();
        order.extend(rest);
        let bodies = self.choose(&order, budget);

        let mut printed = Printed::default();
        let mut place = 0;
        let mut advised = false;
        let last_gap = bodies.iter().rposition(Option::is_none);
        while place < order.len() {
            if place == overlay_lines && place > 0 {
                printed.note("... the page behind it:");
            }
            let index = order[place];
            let line = &lines[order[place]];
            if let Some((cells, row)) = self.whole_row(&order[place..], &bodies[place..], refs) {
                printed.note(&row);
                printed.lines.extend(index..index + cells);
                place += cells;
                continue;
            }
            if let Some(body) = &bodies[place] {
                let is_next_printed = bodies.get(place + 1).is_some_and(Option::is_some);
                if is_next_printed && lines[order[place + 1]].repeats(line) {
                    printed.lines.push(index);
                } else {
                    printed.line("", index, line.is_control().then(|| refs(line)), body);
                }
                place += 1;
                continue;
            }
            let stop = if place < overlay_lines {
                overlay_lines
            } else {
                order.len()
            };
            let end = (place..stop)
                .find(|&next| bodies[next].is_some())
                .unwrap_or(stop);
            let side = if end == order.len() {
                "below"
            } else if place == 0 {
                "above"
            } else {
                "here"
            };
            advised |= last_gap < Some(end);
            let left_out = amount(order[place..end].iter().map(|&index| &lines[index]));
            printed.note(&format!(
                "... {left_out} {side}{}",
                if advised { ADVICE } else { "" }
            ));
            place = end;
        }
        printed
    }

    /// If `order` starts with a row that has been chosen whole, its number of lines and its text.
    fn whole_row(
        &self,
        order: &[usize],
        bodies: &[Option<String>],
        refs: Refs,
    ) -> Option<(usize, String)> {
        let start = order[0];
        if self.lines[..start]
            .last()
            .is_some_and(|before| before.is_in_row_of(&self.lines[start]))
        {
            return None;
        }
        let row = self.lines[start..].chunk_by(Line::is_in_row_of).next()?;
        if row.len() == 1 || order.get(row.len() - 1) != Some(&(start + row.len() - 1)) {
            return None;
        }
        let costs = row
            .iter()
            .zip(bodies)
            .map(|(line, body)| Some(cost(line, body.as_ref()?)));
        let room = costs.sum::<Option<usize>>()?;
        let text = rows::join(row, |line| {
            format!("[e{}] {}", refs(line), line.body(false))
        });
        (length(&text) < room).then_some((row.len(), text))
    }

    /// For each line of `order`, whether it only repeats a long run, as the days of a heat map do.
    fn repeats_in(&self, order: &[usize]) -> Vec<bool> {
        let are_alike = |&one: &usize, &other: &usize| {
            let [one, other] = [one, other].map(|index| &self.lines[index]);
            one.is_control()
                && one.meaning.name.is_empty()
                && !one.is_field()
                && one.meaning.same_as(&other.meaning)
                && one.details == other.details
        };
        order
            .chunk_by(are_alike)
            .flat_map(|run| {
                (0..run.len()).map(|place| run.len() > LONGEST_RUN && place >= RUN_SAMPLE)
            })
            .collect()
    }

    /// For each line of `order`, its text if it fits.
    fn choose(&self, order: &[usize], budget: usize) -> Vec<Option<String>> {
        let line = |place: usize| &self.lines[order[place]];
        let reading_from = (0..order.len())
            .rfind(|&place| line(place).on_screen && !line(place).in_overlay)
            .unwrap_or(0);
        let is_repeat = self.repeats_in(order);
        let mut ranked: Vec<usize> = (0..order.len()).collect();
        ranked.sort_by_key(|&place| {
            (
                is_repeat[place],
                !line(place).in_overlay,
                !line(place).on_screen,
                !line(place).on_screen && place < reading_from,
            )
        });

        let mut bodies = vec![None; order.len()];
        // One gap is paid for in advance, and one more with each line that starts a new run.
        let mut room = budget.saturating_sub(2 * GAP_ROOM + ADVICE.len());
        let first_repeat = ranked.partition_point(|&place| !is_repeat[place]);
        for (rank, &place) in ranked.iter().enumerate() {
            let size = |&place: &usize| cost(line(place), &line(place).body(false));
            if rank == first_repeat && ranked[rank..].iter().map(size).sum::<usize>() > room {
                break;
            }
            let body = line(place).body(false);
            let starts_run = place > 0 && bodies[place - 1].is_none();
            let Some(left) =
                room.checked_sub(cost(line(place), &body) + if starts_run { GAP_ROOM } else { 0 })
            else {
                break;
            };
            let closes_gap = bodies.get(place + 1).is_some_and(Option::is_some);
            room = left + if closes_gap { GAP_ROOM } else { 0 };
            bodies[place] = Some(body);
        }
        bodies
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::node::NodeKey;
    use crate::page::lines::{Kind, Meaning};
    use proptest::prelude::*;

    pub fn any_page() -> impl Strategy<Value = Page> {
        let line = (
            "[a-c😀]{1,40}",
            any::<[bool; 2]>(),
            prop::bool::weighted(0.1),
        );
        prop::collection::vec(line, 0..80).prop_map(|lines| {
            let line = |(node, (name, [is_control, on_screen], in_overlay)): (
                i32,
                (String, [bool; 2], bool),
            )| Line {
                node: NodeKey { document: 1, node },
                kind: if is_control {
                    Kind::Control
                } else {
                    Kind::Text
                },
                meaning: Meaning {
                    role: "button",
                    name,
                    ..Meaning::default()
                },
                on_screen,
                in_overlay,
                ..Line::default()
            };
            Page {
                lines: (0..).zip(lines).map(line).collect(),
                ..Page::default()
            }
        })
    }

    proptest! {
        #[test]
        fn fits_and_counts_every_control_left_out(page in any_page(), budget in 200..4000usize) {
            let printed = page.print(0..page.lines.len(), budget, &mut |_| 1_000_000);
            prop_assert!(length(&printed.text) <= budget, "{}", printed.text);
            let counted = |line: &str| match line.strip_prefix("... ") {
                Some(note) => note.split(' ').next().unwrap().parse().unwrap_or(0),
                None => usize::from(line.starts_with("[e")),
            };
            let controls = page.lines.iter().filter(|line| line.is_control()).count();
            prop_assert_eq!(printed.text.lines().map(counted).sum::<usize>(), controls);
        }

        #[test]
        fn an_ample_budget_keeps_every_line(page in any_page()) {
            prop_assert_eq!(page.print(0..page.lines.len(), 100_000, &mut |_| 1).lines.len(), page.lines.len());
        }
    }
}
