//! The separate texts of a control's row, such as its cells. They tell "Alice" from "Alice Smith".

use crate::page::search::Texts;
use crate::text::clean;

/// No text of a page has it, and one string is cheaper than a list for each control.
const GAP: &str = "\0";
/// Between letters or digits, these make one name of them, as in an address or a file's name.
const JOINERS: [char; 5] = ['.', '-', '_', '@', '+'];

#[derive(Debug, Clone, Default)]
pub struct RowTexts(String);

impl RowTexts {
    pub(crate) fn of(texts: &[&str]) -> Self {
        Self(texts.join(GAP))
    }

    pub(crate) fn begin_text(&mut self) {
        self.0.push_str(GAP);
    }

    /// Gives the length so far.
    pub(crate) fn push(&mut self, text: &str) -> usize {
        self.0.push_str(text);
        self.0.len()
    }

    pub fn has_several(&self) -> bool {
        self.0.contains(GAP)
    }

    pub fn joined(&self) -> String {
        self.0.replace(GAP, " ")
    }

    /// Whether one text, or several in a row, are `wanted` once `normal` has been applied.
    pub fn has_whole(&self, wanted: &str, normal: impl Fn(&str) -> String) -> bool {
        let texts: Vec<_> = self.0.split(GAP).map(clean).collect();
        let most = wanted.split(' ').count();
        (1..=most.min(texts.len()))
            .flat_map(|count| texts.windows(count))
            .any(|run| normal(&run.join(" ")) == wanted)
    }

    /// Whether `words` stand in `row`, and are no piece of a longer name, as "a.txt" is of
    /// "a.txt.bak" and "5" of "-5".
    pub fn mentions(row: &str, words: &str) -> bool {
        Texts::places_of_words(row, words).any(|at| {
            let (before, after) = (&row[..at], &row[at + words.len()..]);
            let has_minus = before.ends_with(['-', '−']) && words.starts_with(char::is_numeric);
            !has_minus && !goes_on(before.chars().rev()) && !goes_on(after.chars())
        })
    }
}

fn goes_on(mut beyond: impl Iterator<Item = char>) -> bool {
    beyond.next().is_some_and(|sign| JOINERS.contains(&sign))
        && beyond.next().is_some_and(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_of_a_name_is_not_mentioned() {
        for (row, words) in [
            ("jo.kit@x.org", "kit@x.org"),
            ("kit@x.org.uk", "kit@x.org"),
            ("a.txt.bak 2 kb", "a.txt"),
            ("inv-12-b", "inv-12"),
            ("prod_db_old", "prod_db"),
            ("balance -5", "5"),
        ] {
            assert!(!RowTexts::mentions(row, words), "{row}");
            assert!(RowTexts::mentions(&format!("{row} ({words})."), words));
        }
    }

    #[test]
    fn whole_texts_are_told_from_parts() {
        let row = RowTexts("Alice  Smith\0Deck\x003".into());
        let has = |wanted| row.has_whole(wanted, str::to_lowercase);
        assert!(has("alice smith") && has("deck 3"));
        assert!(!has("alice") && !has("smith deck"));
    }
}
