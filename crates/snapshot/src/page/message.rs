//! Tells whether a page has a message that was read from the DOM, with other spacing and digits.

use crate::Page;

/// A text of fewer letters, such as "Saved", may be part of any line by chance.
const DISTINCTIVE: usize = 20;

fn letters(text: &str) -> String {
    text.chars()
        .filter(|letter| letter.is_alphabetic())
        .flat_map(char::to_lowercase)
        .collect()
}

impl Page {
    pub fn has_message(&self, message: &str) -> bool {
        is_among(
            message,
            self.lines.iter().map(|line| line.meaning.name.as_str()),
        )
    }
}

fn is_among<'l>(message: &str, lines: impl Iterator<Item = &'l str>) -> bool {
    let wanted = letters(message);
    let mut all = String::new();
    let mut bounds = vec![0];
    for line in lines {
        all += &letters(line);
        bounds.push(all.len());
    }
    let is_bound = |place| bounds.binary_search(&place).is_ok();
    all.match_indices(&wanted).any(|(start, _)| {
        wanted.len() >= DISTINCTIVE || is_bound(start) && is_bound(start + wanted.len())
    })
}

#[cfg(test)]
mod tests {
    use super::is_among;

    #[test]
    fn a_short_message_must_fill_its_lines() {
        let lines = ["Saved searches", "3 files moved", "Undo"];
        assert!(is_among("4 files moved.  Undo", lines.into_iter()));
        assert!(!is_among("Saved", lines.into_iter()));
    }
}
