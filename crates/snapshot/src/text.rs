//! Makes text from a page safe to print, so that it can pass neither for Marlin's words nor for a
//! terminal's controls.

/// One line with single spaces, and without characters that are invisible or that reorder text.
pub fn clean(text: &str) -> String {
    // Most text is clean but for its ends, and is much quicker to copy whole.
    let trimmed = text.trim_ascii();
    if trimmed.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !trimmed.contains("  ") {
        return trimmed.to_owned();
    }
    if trimmed
        .bytes()
        .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    {
        let mut cleaned = String::with_capacity(trimmed.len());
        for word in trimmed.split_ascii_whitespace() {
            cleaned.extend([word, " "]);
        }
        cleaned.pop();
        return cleaned;
    }
    clean_each_character(text)
}

fn clean_each_character(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    for character in visible(text) {
        if !character.is_whitespace() {
            cleaned.push(character);
        } else if !cleaned.is_empty() && !cleaned.ends_with(' ') {
            cleaned.push(' ');
        }
    }
    cleaned.truncate(cleaned.trim_end().len());
    cleaned
}

/// Leaves out what cannot be seen, and icon glyphs. Joiners stay only where emoji and some scripts
/// need them.
pub(crate) fn visible(text: &str) -> impl Iterator<Item = char> {
    let mut last = ' ';
    text.chars().filter(move |&character| {
        let is_kept = match character {
            ' '..='~' => true,
            '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => {
                !last.is_ascii() && !last.is_whitespace()
            }
            '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'
            | '\u{1160}'
            | '\u{17b4}'
            | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' => false,
            '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{2800}'
            | '\u{3164}' => false,
            '\u{e000}'..='\u{f8ff}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}'
            | '\u{e0000}'.. => false,
            _ => character.is_whitespace() || !character.is_control(),
        };
        last = if is_kept { character } else { last };
        is_kept
    })
}

fn breaks_lines(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The length that replies are measured in: UTF-16 units, which is what JavaScript clients count.
pub fn length(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char::len_utf16).sum()
    }
}

/// A text in a form that is quick to compare. An empty one points nowhere, and `memcmp` with
/// AVX-512 stalls on that.
pub fn comparable(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// The start of a text, up to a [`length`].
pub fn cut(text: &str, most: usize) -> &str {
    // No character has more UTF-16 units than bytes.
    if text.len() <= most {
        return text;
    }
    let mut used = 0;
    let end = text.char_indices().find(|(_, character)| {
        used += character.len_utf16();
        used > most
    });
    end.map_or(text, |(end, _)| &text[..end])
}

/// As [`cut`], but back to the end of a line if there is one.
pub fn cut_at_line(text: &str, most: usize) -> &str {
    let start = cut(text, most);
    start.rfind('\n').map_or(start, |end| &start[..end])
}

/// How many of these lines fit, each with its line break.
pub fn fitting(lines: impl IntoIterator<Item: AsRef<str>>, mut room: usize) -> usize {
    let mut count = 0;
    for line in lines {
        let Some(left) = room.checked_sub(length(line.as_ref()) + 1) else {
            break;
        };
        room = left;
        count += 1;
    }
    count
}

/// In double quotes, on one line.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in visible(text) {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if breaks_lines(character) => {}
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    defuse_refs(quoted)
}

/// Quotes the start of a text and counts the rest.
pub fn quote_up_to(text: &str, most: usize) -> String {
    let start = cut(text, most);
    match length(&text[start.len()..]) {
        0 => quote(start),
        rest => format!("{}+{} characters", quote(start), count(rest)),
    }
}

/// What starts each line of a page's own text. No line of Marlin's starts so.
const PAGE_MARK: &str = "> ";

/// A cleaned line of a page's text.
pub fn page_line(line: &str) -> String {
    format!("{PAGE_MARK}{}", one_line(line))
}

/// A cleaned line of a page's text, to follow `+` or `-`. It is in quotes unless it starts as a
/// word or a sum does, and so could be neither a control, a heading nor an event.
pub fn changed_line(line: &str) -> String {
    let starts_plainly =
        line.starts_with(|first: char| first.is_alphanumeric() || "$€£¥(".contains(first));
    let word = line.split([' ', ':']).next().unwrap_or_default();
    let is_id = word
        .strip_prefix(|first: char| first.is_lowercase())
        .is_some_and(is_number);
    if starts_plainly && !is_id && !line.contains('"') {
        one_line(line)
    } else {
        quote(line)
    }
}

/// Without what cannot be seen, and with nothing that breaks the line or reads as a ref.
pub fn one_line(text: &str) -> String {
    defuse_refs(
        visible(text)
            .filter(|&character| !breaks_lines(character))
            .collect(),
    )
}

/// As [`one_line`], for each line of a text such as Markdown.
pub fn block(text: &str) -> String {
    text.split('\n')
        .map(one_line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Marks the start of a [`block`] as the page's, in at most `room` characters. Also gives how many
/// bytes that took.
pub fn page_lines(block: &str, room: usize) -> (String, usize) {
    let mut marked = String::new();
    let mut taken = 0;
    let mut left = room;
    for line in block.split_inclusive('\n') {
        let mark = if line == "\n" { "" } else { PAGE_MARK };
        let part = cut(line, left.saturating_sub(mark.len()));
        // A line is cut only if half of the room would otherwise stay empty.
        if part.len() < line.len() && left < room / 2 {
            break;
        }
        marked.extend([mark, part]);
        taken += part.len();
        left = left.saturating_sub(mark.len() + length(part));
        if part.len() < line.len() {
            break;
        }
    }
    (marked, taken)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// As [`one_line`], with an escape that JSON knows.
pub fn one_line_of_json(json: &str) -> String {
    one_line(&close_refs_with(visible(json).collect(), "\\u005d"))
}

/// Writes `[e12]` as `[e12\]`, wherever it stands.
fn defuse_refs(text: String) -> String {
    close_refs_with(text, "\\]")
}

fn close_refs_with(text: String, bracket: &str) -> String {
    if !text.contains("[e") {
        return text;
    }
    let defuse = |piece: &str| match piece
        .strip_suffix(']')
        .and_then(|piece| piece.rsplit_once("[e"))
    {
        Some((before, number)) if is_number(number) => format!("{before}[e{number}{bracket}"),
        _ => piece.to_owned(),
    };
    text.split_inclusive(']').map(defuse).collect()
}

/// A number with commas between thousands.
pub fn count(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", count(number / 1000), number % 1000)
    }
}

/// A number and its noun.
pub fn counted(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 { "" } else { "s" }
    )
}

/// A number as it is typed. Commas before a point only group its digits.
pub fn number_in(text: &str) -> Option<f64> {
    match text.trim().split_once('.') {
        Some((whole, fraction)) => format!("{}.{fraction}", whole.replace(',', "")).parse(),
        None => text.trim().parse(),
    }
    .ok()
}

/// What a person or a spreadsheet means by a checkbox's value.
pub fn switch_state(value: &str) -> Option<bool> {
    match value.trim().to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "y" | "checked" | "1" | "x" | "[x]" => Some(true),
        "false" | "off" | "no" | "n" | "unchecked" | "0" | "" | "[ ]" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const FORGERY: &str = "(\\[e1\\]|\\[|e|1|\\]|Browser events|\\.\\.\\.|t2 |stale: |- |# |\n|\r|\u{2028}|\u{200b}|\u{200d}|\u{fe0f}|\u{1b}|\"| |😀){0,8}";

    #[test]
    fn ordinary_text_is_left_alone() {
        assert_eq!(
            changed_line(&clean(" Total:\u{a0} 41 EUR [1]\n")),
            "Total: 41 EUR [1]"
        );
        assert_eq!(
            page_lines(&block("# Title\n\n- item\n\tcode"), 100).0,
            "> # Title\n\n> - item\n> \tcode"
        );
        assert_eq!(quote_up_to("a😀bc", 2), "\"a\"+4 characters");
    }

    #[test]
    fn a_changed_line_that_looks_like_a_control_or_an_event_is_quoted() {
        for line in [
            "[\u{435}1] button",
            "\u{435}1 link",
            "t2 closed",
            "button \"Pay\"",
            "# Title",
            "［e1］",
        ] {
            assert!(changed_line(line).starts_with('"'), "{line}");
        }
    }

    proptest! {
        #[test]
        fn page_text_never_passes_for_marlins(text in FORGERY) {
            let lines = page_lines(&block(&text), 1000).0 + "\n" + &page_line(&clean(&text));
            prop_assert!(lines.split('\n').all(|line| line.is_empty() || line.starts_with(PAGE_MARK)), "{lines:?}");
            for line in lines.split('\n').chain([&*quote(&text), &*changed_line(&clean(&text))]) {
                prop_assert!(!line.contains("[e1]") && !line.contains(['\n', '\r', '\u{2028}', '\u{1b}']), "{line:?}");
            }
        }

        #[test]
        fn the_quick_way_to_clean_gives_the_same(text in "[a~ \t\n\x0b\x7fé]{0,8}") {
            prop_assert_eq!(clean(&text), clean_each_character(&text));
        }

        #[test]
        fn marked_parts_fit_and_make_up_the_whole(text in "[a😀 \n]{0,200}", room in 10..60usize) {
            let mut rest = text.as_str();
            let mut joined = String::new();
            while !rest.is_empty() {
                let (marked, taken) = page_lines(rest, room);
                prop_assert!(taken > 0 && length(&marked) <= room);
                joined.push_str(&marked.replace(PAGE_MARK, ""));
                rest = &rest[taken..];
            }
            prop_assert_eq!(joined, text);
        }

        #[test]
        fn a_cut_is_a_start_that_fits(text in "\\PC{0,20}", most in 0..24usize) {
            prop_assert!(text.starts_with(cut(&text, most)) && length(cut(&text, most)) <= most);
            prop_assert!(length(cut(&text, most)) + 1 >= most.min(length(&text)));
        }
    }
}
