//! Tells which rows of a page are new. Real rows may be equal and elements may be reused, so
//! neither a row's text nor its element decides that alone.

use marlin_snapshot::{NodeKey, Row};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// In pixels. Positions are rounded.
const SLACK: f32 = 2.0;

#[derive(Clone, Copy)]
struct Mark {
    node: NodeKey,
    content: u64,
    number: Option<usize>,
    /// From the top of what scrolls.
    place: f32,
    height: f32,
}

impl Mark {
    fn is(&self, other: &Mark) -> bool {
        self.node == other.node && self.content == other.content && self.number == other.number
    }
}

/// What a click on the control for more rows has led to.
#[derive(Debug, PartialEq)]
pub(crate) enum Turn {
    Nothing,
    /// The same texts in new elements.
    Repeated,
    /// These rows have joined the others.
    Added(Vec<usize>),
    NewPage,
    FirstPage,
}

/// Remembers only the rows that the page held last.
#[derive(Default)]
pub(crate) struct Trail {
    marks: Vec<Mark>,
    /// How far the pane was scrolled when it held them.
    place: i64,
    /// Of the rows at the top of the first page, and of this one.
    tops: Option<[u64; 2]>,
    /// How far the pane is scrolled.
    pub scrolled: i64,
    /// How often rows may have been passed over.
    pub gaps: usize,
}

impl Trail {
    fn marks_of(&self, rows: &[Row]) -> Vec<Mark> {
        let mark = |row: &Row| Mark {
            node: row.node,
            // Which columns a list of cards has depends on the cards that are drawn.
            content: (row.fields.iter())
                .filter(|field| !field.text.is_empty())
                .fold(0, |sum: u64, field| sum.wrapping_add(hash(&field.text))),
            number: row.number,
            place: row.top + self.scrolled as f32,
            height: row.height,
        };
        rows.iter().map(mark).collect()
    }

    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn place(&self) -> i64 {
        self.place
    }

    /// Takes the rows at a page's top, and tells whether that page has been seen.
    pub fn begin_page(&mut self, rows: &[Row]) -> Turn {
        let top = page_hash(&self.marks_of(rows));
        match self.tops {
            Some([_, last]) if last == top => return Turn::Repeated,
            Some([first, _]) if first == top => return Turn::FirstPage,
            tops => self.tops = Some([tops.map_or(top, |[first, _]| first), top]),
        }
        Turn::NewPage
    }

    /// Takes all rows as seen.
    pub fn restart(&mut self, rows: &[Row]) {
        self.marks = self.marks_of(rows);
        self.place = self.scrolled;
    }

    /// Whether the last row that was seen is still there.
    pub fn is_in(&self, rows: &[Row]) -> bool {
        let marks = self.marks_of(rows);
        let is_there = |last: &Mark| marks.iter().any(|mark| mark.content == last.content);
        self.marks.last().is_none_or(is_there)
    }

    /// After scrolling down: the first of the rows that are new, and whether they are known to
    /// follow on from the old ones.
    pub fn first_new(&self, rows: &[Row]) -> (usize, bool) {
        let marks = self.marks_of(rows);
        let (Some(first), Some(last)) = (self.marks.first(), self.marks.last()) else {
            return (0, true);
        };
        let from =
            |is_new: &dyn Fn(&Mark) -> bool| marks.iter().position(is_new).unwrap_or(marks.len());
        if let Some(number) = last.number.filter(|_| are_numbered(&marks)) {
            let start = from(&|mark| mark.number > Some(number));
            let follows = marks
                .get(start)
                .is_none_or(|next| next.number == Some(number + 1));
            return (start, start > 0 || follows);
        }
        let pairs = || marks.iter().zip(&self.marks);
        // What lies above the rows may have grown.
        let has_shifted = || pairs().all(|(new, old)| new.is(old)) && !is_periodic(&self.marks);
        let has_stayed = marks.len() >= self.marks.len()
            && pairs().all(|(new, old)| new.node == old.node)
            && ((marks[0].place - first.place).abs() <= SLACK || has_shifted());
        if has_stayed {
            return (self.marks.len(), true);
        }
        // A list moves its rows a little as it learns their heights.
        let distance = |index: &usize| (marks[*index].place - last.place).abs();
        let equal = (0..marks.len())
            .rev()
            .filter(|&index| marks[index].content == last.content);
        let nearest = equal.min_by(|one, other| distance(one).total_cmp(&distance(other)));
        let has_twin = self
            .marks
            .iter()
            .filter(|mark| mark.content == last.content)
            .count()
            > 1;
        let is_last = |index: &usize| {
            distance(index) < last.height / 2.0 || !has_twin && marks[0].place <= last.place
        };
        if let Some(index) = nearest.filter(is_last) {
            return (index + 1, true);
        }
        let start = from(&|mark| mark.place > last.place + last.height / 2.0);
        let follows = |next: &Mark| next.place < last.place + last.height * 1.5;
        (start, start > 0 || marks.first().is_some_and(follows))
    }

    pub fn after_click(&self, rows: &[Row]) -> Turn {
        let (old, new) = (&self.marks, self.marks_of(rows));
        let begins_alike = old.len() <= new.len()
            && (old.iter().zip(&new))
                .all(|(old, new)| old.content == new.content && old.number == new.number);
        if begins_alike && old.len() == new.len() {
            let is_kept = old.iter().zip(&new).all(|(old, new)| old.node == new.node);
            return if is_kept {
                Turn::Nothing
            } else {
                Turn::Repeated
            };
        }
        if begins_alike {
            return Turn::Added((old.len()..new.len()).collect());
        }
        // Rows may also join at the top, and some of the old ones may have changed.
        let known: HashMap<_, _> = old.iter().map(|mark| (mark.node, mark.content)).collect();
        let kept = new
            .iter()
            .filter(|mark| known.contains_key(&mark.node))
            .count();
        let unchanged = new
            .iter()
            .filter(|mark| known.get(&mark.node) == Some(&mark.content))
            .count();
        if kept == old.len() && new.len() > kept && unchanged * 2 > kept {
            let is_new = |index: &usize| !known.contains_key(&new[*index].node);
            return Turn::Added((0..new.len()).filter(is_new).collect());
        }
        // A value that ticks does not make a page new.
        if kept == old.len() && new.len() == kept && unchanged * 10 >= kept * 9 {
            return Turn::Nothing;
        }
        // The oldest rows may have made room.
        let start = new
            .first()
            .and_then(|first| old.iter().position(|mark| mark.is(first)));
        if let Some(start @ 1..) = start
            && old.len() - start <= new.len()
            && old[start..].iter().zip(&new).all(|(old, new)| old.is(new))
        {
            return Turn::Added((old.len() - start..new.len()).collect());
        }
        Turn::NewPage
    }
}

/// Whether the texts could have moved by some rows and look the same.
fn is_periodic(marks: &[Mark]) -> bool {
    let repeats = |period: usize| {
        (marks.iter().zip(&marks[period..])).all(|(one, other)| one.content == other.content)
    };
    (1..marks.len()).any(repeats)
}

fn are_numbered(marks: &[Mark]) -> bool {
    marks.iter().all(|mark| mark.number.is_some())
        && marks.is_sorted_by(|one, other| one.number < other.number)
}

fn page_hash(marks: &[Mark]) -> u64 {
    hash(
        &marks
            .iter()
            .map(|mark| (mark.content, mark.number))
            .collect::<Vec<_>>(),
    )
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use marlin_snapshot::Field;
    use proptest::prelude::*;

    fn row(node: usize, text: &str, top: f32) -> Row {
        Row {
            node: NodeKey {
                document: 1,
                node: node as i32,
            },
            top,
            height: 20.0,
            fields: vec![Field {
                text: text.into(),
                link: String::new(),
            }],
            ..Row::default()
        }
    }

    fn page(first_node: usize, texts: &str) -> Vec<Row> {
        let texts = texts.split(' ').enumerate();
        texts
            .map(|(index, text)| row(first_node + index, text, 0.0))
            .collect()
    }

    #[test]
    fn a_click_adds_rows_or_turns_the_page() {
        let mut trail = Trail::default();
        trail.restart(&page(0, "a b b"));
        assert_eq!(trail.after_click(&page(0, "a b b")), Turn::Nothing);
        assert_eq!(trail.after_click(&page(9, "a b b")), Turn::Repeated);
        assert_eq!(trail.after_click(&page(9, "a b b b")), Turn::Added(vec![3]));
        assert_eq!(trail.after_click(&page(1, "b b b")), Turn::Added(vec![2]));
        assert_eq!(trail.after_click(&page(0, "b b c")), Turn::NewPage);
        let turns = ["a", "b", "b", "a"].map(|top| trail.begin_page(&page(0, top)));
        assert_eq!(
            turns,
            [
                Turn::NewPage,
                Turn::NewPage,
                Turn::Repeated,
                Turn::FirstPage
            ]
        );
    }

    proptest! {
        #[test]
        fn recycled_rows_are_each_taken_once(texts in prop::collection::vec("[ab]", 10..80), step in 1..=10usize) {
            let mut trail = Trail::default();
            let mut taken = Vec::new();
            let last = texts.len() - 10;
            for first in (0..last).step_by(step).chain([last]) {
                trail.scrolled = first as i64 * 20;
                let rows: Vec<_> = (0..10).map(|slot| row(slot, &texts[first + slot], slot as f32 * 20.0)).collect();
                let (start, follows) = trail.first_new(&rows);
                prop_assert!(follows);
                taken.extend(rows[start..].iter().map(|row| row.fields[0].text.clone()));
                trail.restart(&rows);
            }
            prop_assert_eq!(taken, texts);
        }
    }
}
