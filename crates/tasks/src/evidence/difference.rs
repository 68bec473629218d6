//! How a page differs after a step, and how much of that the page does by itself.

use marlin_snapshot::text::comparable;
use marlin_snapshot::{Line, NodeKey, Page, differing_parts};
use regex_lite::Regex;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// Lines are compared by what they say, so a page that is drawn again or scrolled does not differ.
#[derive(Default)]
pub(crate) struct Difference {
    added: Vec<String>,
    removed: Vec<String>,
    is_reordered: bool,
    /// Texts that showed for a moment between the two pages.
    passing: Vec<String>,
}

/// What a page was seen to change with no input.
#[derive(Default)]
pub(crate) struct Drift {
    shapes: HashSet<String>,
    /// It puts other words in a line's place, as a news ticker does.
    swaps_words: bool,
    reorders: bool,
}

/// A text with `#` for each word that has a digit: "Ping 17" and "Ping 18" have one shape.
pub(crate) fn shape(text: &str) -> String {
    let mut shape = String::new();
    for piece in text.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        shape.push_str(if word.contains(char::is_numeric) {
            "#"
        } else {
            word
        });
        shape.push_str(&piece[word.len()..]);
    }
    shape
}

pub(crate) fn has_time_of_day(text: &str) -> bool {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d:\d\d").expect("a fixed pattern"));
    TIME.is_match(text)
}

fn shapes(texts: &[String]) -> HashSet<String> {
    texts.iter().map(|text| shape(text)).collect()
}

/// What each line says, in parts, and then the title.
fn texts<'p>(page: &'p Page, ignored: &[NodeKey]) -> Vec<[Option<&'p str>; 4]> {
    let parts = |line: &'p Line| match line.meaning.role {
        // Its details are its scroll position, which aiming at an element changes.
        "scrollable" => [None; 4],
        _ => [&line.meaning.name, &line.shows, &line.details, &line.value]
            .map(|part| comparable(part)),
    };
    // A tooltip follows the pointer and the focus, which any click moves.
    let is_hint = |line: &Line| line.in_tooltip && !line.is_control();
    let lines = page
        .lines
        .iter()
        .filter(|line| !is_hint(line) && !ignored.contains(&line.node));
    lines
        .map(parts)
        .chain([[comparable(&page.title), None, None, None]])
        .collect()
}

/// Splits texts into those that the others have too, each as often, and the rest.
fn split<'t>(texts: &'t [String], others: &[String]) -> (Vec<&'t String>, Vec<&'t String>) {
    let mut left = HashMap::<&String, usize>::new();
    for other in others {
        *left.entry(other).or_default() += 1;
    }
    texts.iter().partition(|text| match left.get_mut(text) {
        Some(count @ 1..) => {
            *count -= 1;
            true
        }
        _ => false,
    })
}

/// Whether two pages have the same controls, in the same states.
pub(crate) fn have_same_controls(one: &Page, other: &Page) -> bool {
    fn controls(page: &Page) -> impl Iterator<Item = [&String; 3]> {
        let lines = page.lines.iter().filter(|line| line.is_control());
        lines.map(|line| [&line.meaning.name, &line.details, &line.value])
    }
    controls(one).eq(controls(other))
}

impl Difference {
    pub fn between(before: &Page, after: &Page, ignored: &[NodeKey]) -> Self {
        let old = texts(before, ignored);
        let new = texts(after, ignored);
        let (old_part, new_part) = differing_parts(&old, &new, PartialEq::eq);
        let [old, new] = [&old[old_part], &new[new_part]].map(|lines| {
            let whole = |parts: &[Option<&str>; 4]| parts.iter().flatten().copied().collect();
            lines.iter().map(whole).collect::<Vec<String>>()
        });
        let (kept_before, removed) = split(&old, &new);
        let (kept_after, added) = split(&new, &old);
        Self {
            added: added.into_iter().cloned().collect(),
            removed: removed.into_iter().cloned().collect(),
            is_reordered: kept_before != kept_after,
            passing: Vec::new(),
        }
    }

    pub fn with_passing(self, texts: &[String], before: &Page) -> Self {
        let is_new = |text: &&String| before.lines.iter().all(|line| line.meaning.name != **text);
        Self {
            passing: texts.iter().filter(is_new).cloned().collect(),
            ..self
        }
    }

    /// Whether lines came or went, and not only their numbers changed.
    pub fn is_in_words(&self) -> bool {
        self.is_reordered || shapes(&self.added) != shapes(&self.removed)
    }

    /// Whether anything is left once the page's own changes are taken away.
    pub fn exceeds(&self, drift: &Drift) -> bool {
        let added = shapes(&self.added);
        let removed = shapes(&self.removed);
        // A clock that shows minutes would not be seen to tick again.
        let is_clock = |text: &str| {
            has_time_of_day(text) && added.contains(&shape(text)) && removed.contains(&shape(text))
        };
        let is_news = |text: &&String| !drift.shapes.contains(&shape(text)) && !is_clock(text);
        // The words that a ticker showed before the step are not seen again, but other words stand
        // in their place.
        let swapped = if drift.swaps_words {
            added.difference(&removed).count()
        } else {
            0
        };
        self.added.iter().any(|text| is_news(&text))
            || self.removed.iter().filter(is_news).count() > swapped
            || self.is_reordered && !drift.reorders
            || !drift.swaps_words && self.passing.iter().any(|text| is_news(&text))
    }
}

impl Drift {
    /// A line that only goes is not noted: that is how the step's own "Saved" ends.
    pub fn note(&mut self, difference: &Difference) {
        let added = shapes(&difference.added);
        let removed = shapes(&difference.removed);
        if !added.is_subset(&removed) && !removed.is_subset(&added) {
            self.swaps_words = true;
            self.shapes.extend(removed);
        }
        self.shapes.extend(added);
        self.reorders |= difference.is_reordered;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use marlin_snapshot::Meaning;
    use proptest::prelude::*;

    fn page(text: &str) -> Page {
        let line = |name: &str| Line {
            meaning: Meaning {
                name: name.into(),
                ..Meaning::default()
            },
            ..Line::default()
        };
        text.split('|').map(line).collect()
    }

    /// Takes the page before the step, after it, and later.
    fn is_proof([before, after, later]: [&str; 3]) -> bool {
        let mut drift = Drift::default();
        drift.note(&Difference::between(&page(after), &page(later), &[]));
        Difference::between(&page(before), &page(after), &[]).exceeds(&drift)
    }

    #[test]
    fn what_goes_on_without_input_is_no_proof() {
        assert!(!is_proof(["Save|Tick 1", "Save|Tick 2", "Save|Tick 3"]));
        assert!(!is_proof(["Save|Rain", "Save|Sun", "Save|Fog"]));
        assert!(!is_proof([
            "Ping 1",
            "Ping 1|Ping 2",
            "Ping 1|Ping 2|Ping 3"
        ]));
        assert!(!is_proof(["It is 9:59", "It is 10:00", "It is 10:00"]));
        assert!(!is_proof(["A|B|C", "B|C|A", "C|A|B"]));
    }

    #[test]
    fn a_change_beside_a_clock_is_proof() {
        assert!(is_proof([
            "Items 1|Tick 1",
            "Items 2|Tick 2",
            "Items 2|Tick 3"
        ]));
        assert!(is_proof(["Tick 1", "Saved|Tick 2", "Tick 3"]));
        assert!(is_proof(["Milk|Rain", "Sun", "Fog"]));
        assert!(is_proof(["A|B|Tick 1", "B|A|Tick 2", "B|A|Tick 3"]));
    }

    proptest! {
        #[test]
        fn a_page_at_rest_proves_a_step_exactly_if_it_differs(before in "[ab1|]{0,8}", after in "[ab1|]{0,8}") {
            prop_assert_eq!(is_proof([&before, &after, &after]), before != after);
        }

        #[test]
        fn numbers_do_not_change_a_shape(words in "[a-zé /?=]{0,12}", one: u32, other: u64) {
            prop_assert_eq!(shape(&format!("{words}{one}.")), shape(&format!("{words}{other:x}0.")));
        }
    }
}
