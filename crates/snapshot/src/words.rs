//! Where words begin and end, in any script.

use crate::text::cut;

/// The start of a text, up to `most` characters, that does not end inside a word.
pub fn first_words(text: &str, most: usize) -> &str {
    let end =
        (1..=cut(text, most).len()).rfind(|&at| text.is_char_boundary(at) && is_boundary(text, at));
    text[..end.unwrap_or_default()].trim_end()
}

/// Whether a word may begin or end at this offset. A number such as 1,250.99 is one word.
pub(crate) fn is_boundary(text: &str, at: usize) -> bool {
    let mut before = text[..at].chars().rev();
    let mut after = text[at..].chars();
    let is_digit = |letter: Option<char>| letter.is_some_and(|letter| letter.is_ascii_digit());
    match (before.next(), after.next()) {
        (Some('0'..='9'), Some('.' | ',')) => !is_digit(after.next()),
        (Some('.' | ','), Some('0'..='9')) => !is_digit(before.next()),
        (Some(left), Some(right)) => !(joins(left) && joins(right)),
        _ => true,
    }
}

/// Whether a character makes one word with its neighbours.
fn joins(letter: char) -> bool {
    match letter {
        // Thai, Lao, Tibetan, Myanmar and Khmer put no spaces between words.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => false,
        // Nor do Chinese and Japanese, and Korean puts none before its particles.
        '\u{1100}'..='\u{11ff}'
        | '\u{2e80}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7ff}'
        | '\u{f900}'..='\u{faff}' => false,
        '\u{ff66}'..='\u{ffdc}' | '\u{20000}'..='\u{3ffff}' => false,
        // Combining accents, joiners, and the marks of Indic scripts, which are not all alphabetic.
        '\u{300}'..='\u{36f}'
        | '\u{200c}'
        | '\u{200d}'
        | '\u{900}'..='\u{963}'
        | '\u{966}'..='\u{dff}' => true,
        _ => letter.is_alphanumeric(),
    }
}
