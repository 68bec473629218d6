//! Makes text from a page safe to print, so that it can pass neither for Marlin's words nor for a terminal's controls.

/// One line with single spaces, and without characters that are invisible or that reorder text.
pub fn clean(text: &str) -> String {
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

/// Leaves out what cannot be seen, and icon glyphs. Joiners stay only where emoji and some scripts need them.
fn visible(text: &str) -> impl Iterator<Item = char> {
    let mut last = ' ';
    text.chars().filter(move |&character| {
        let is_kept = match character {
            ' '..='~' => true,
            '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => !last.is_ascii() && !last.is_whitespace(),
            '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'
            | '\u{1160}'
            | '\u{17b4}'
            | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' => false,
            '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' => {
                false
            }
            '\u{e000}'..='\u{f8ff}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{e0000}'.. => false,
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
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// A text in a form that is quick to compare. An empty one points nowhere, and `memcmp` with AVX-512 stalls on that.
pub(crate) fn comparable(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// The start of a text, up to a [`length`].
pub fn cut(text: &str, most: usize) -> &str {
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
    lines.into_iter().map_while(|line| room.checked_sub(length(line.as_ref()) + 1).map(|left| room = left)).count()
}

/// "Row 1" is not in "Row 12". Scripts that put no spaces between words match anywhere.
pub fn has_words(text: &str, words: &str) -> bool {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric();
    let stands_alone = |at: usize| !text[..at].ends_with(is_letter) && !text[at + words.len()..].starts_with(is_letter);
    text.match_indices(words).any(|(at, _)| stands_alone(at))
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

/// A cleaned line as it is, or in quotes if it starts as Marlin's own lines do.
pub fn plain_line(line: &str) -> String {
    if line.starts_with(['#', '"', '-', '+', '~']) || imitates_marlin(line) {
        quote(line)
    } else {
        defuse_refs(line.to_owned())
    }
}

/// Several lines that keep their shape, such as Markdown or a script's result. Imitations get a backslash.
pub fn block(text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        let line: String = visible(line).filter(|&character| !breaks_lines(character)).collect();
        let suspect = imitates_marlin(line.trim_start().trim_start_matches("- "));
        defuse_refs(if suspect { format!("\\{line}") } else { line })
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Notes start with dots, headers with a tab's id, and failures with a code.
fn imitates_marlin(line: &str) -> bool {
    let line = line.trim_start_matches(|character: char| !character.is_ascii_graphic() && !character.is_alphanumeric());
    let is_code = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    line.starts_with("...")
        || starts_with_id(line)
        || line.split_once(": ").is_some_and(|(word, _)| is_code(word))
        || clean(cut(line, 40)).get(..14).is_some_and(|start| start.eq_ignore_ascii_case("browser events"))
}

fn starts_with_id(line: &str) -> bool {
    let word = line.split([' ', ':']).next().unwrap_or_default();
    word.strip_prefix(['t', 'e']).is_some_and(is_number)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Writes `[e12]` as `[e12\]`, wherever it stands.
fn defuse_refs(text: String) -> String {
    if !text.contains("[e") {
        return text;
    }
    let defuse = |piece: &str| match piece.strip_suffix(']').and_then(|piece| piece.rsplit_once("[e")) {
        Some((before, number)) if is_number(number) => format!("{before}[e{number}\\]"),
        _ => piece.to_owned(),
    };
    text.split_inclusive(']').map(defuse).collect()
}

/// A number with commas between thousands.
pub fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// A number and its noun.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const FORGERY: &str = "(\\[e1\\]|\\[|e|1|\\]|Browser events|\\.\\.\\.|t2 |stale: |- |# |\n|\r|\u{2028}|\u{200b}|\u{200d}|\u{fe0f}|\u{1b}|\"| |😀){0,8}";

    fn passes_for_marlin(line: &str) -> bool {
        let line = line.replace(['\u{200d}', '\u{fe0f}'], "");
        line.contains("[e1]")
            || line.contains(['\r', '\u{2028}', '\u{1b}'])
            || ["Browser events", "...", "t2 ", "- t2 ", "stale: "].iter().any(|start| line.starts_with(start))
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        assert_eq!(plain_line(&clean(" Total:\u{a0} 41 EUR [1]\n")), "Total: 41 EUR [1]");
        assert_eq!(block("# Title\n\n- item\n\tcode"), "# Title\n\n- item\n\tcode");
        assert_eq!(quote_up_to("a😀bc", 2), "\"a\"+4 characters");
    }

    proptest! {
        #[test]
        fn page_text_never_passes_for_marlins(text in FORGERY) {
            for line in [plain_line(&clean(&text)), quote(&text)] {
                prop_assert!(!passes_for_marlin(&line) && !line.contains('\n') && !line.starts_with('#'), "{line:?}");
            }
            prop_assert!(!block(&text).split('\n').any(passes_for_marlin), "{:?}", block(&text));
        }

        #[test]
        fn a_cut_is_a_start_that_fits(text in "\\PC{0,20}", most in 0..24usize) {
            prop_assert!(text.starts_with(cut(&text, most)) && length(cut(&text, most)) <= most);
            prop_assert!(length(cut(&text, most)) + 1 >= most.min(length(&text)));
        }
    }
}
