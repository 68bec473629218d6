//! Picks the texts of a page that show that a step worked, and that will be there in the next run.

use crate::evidence::difference::has_time_of_day;
use crate::evidence::wording::confirms;
use marlin_snapshot::{Kind, Line, Page};
use marlin_vault::MASK;

pub(super) const LONGEST_TEXT: usize = 60;
/// Each candidate for a text check costs a search of both pages.
const MOST_CANDIDATES: usize = 6;

/// The longest run of words in one cell without a number or a secret in it.
pub(super) fn steady_part(text: &str) -> Option<String> {
    let words: Vec<_> = text.split(' ').collect();
    let runs = words
        .split(|word| word.contains(char::is_numeric) || word.contains(MASK) || *word == "|")
        .map(|run| run.join(" "));
    let longest = runs.max_by_key(String::len)?;
    Some(
        marlin_snapshot::first_words(&longest, LONGEST_TEXT)
            .trim()
            .to_owned(),
    )
    // A single letter is a unit, as in "5 m".
    .filter(|part| part.len() > 1 && part.chars().any(char::is_alphabetic))
}

pub(super) fn is_dated(text: &str) -> bool {
    has_time_of_day(text) || tells_an_age(text)
}

/// Such as "4 of 10", which a pager shows beside its buttons.
pub(super) fn is_counter(text: &str) -> bool {
    let words = || {
        text.split(|sign: char| !sign.is_alphanumeric())
            .filter(|word| !word.is_empty())
    };
    let is_number = |word: &&str| word.chars().all(char::is_numeric);
    let is_joined = text.contains('/') && words().count() == 2 || words().any(|word| word == "of");
    is_joined
        && words().filter(is_number).count() >= 2
        && words().filter(|word| !is_number(word)).count() <= 2
}

/// "2 seconds ago" changes its words along with its number.
fn tells_an_age(text: &str) -> bool {
    let text = text.to_lowercase();
    text.split(|letter: char| !letter.is_alphabetic())
        .any(|word| word == "ago")
        || ["just now", "秒前", "分钟前", "刚刚"]
            .iter()
            .any(|words| text.contains(words))
}

/// The part of a new message such as "Item 7 was added" that says that something worked.
pub(super) fn confirming_text(page: &Page, earlier: &Page) -> Option<String> {
    let is_message =
        |line: &&Line| line.kind == Kind::Text && line.on_screen && line.meaning.name.len() < 200;
    let mut messages = page
        .lines
        .iter()
        .filter(is_message)
        .map(|line| &line.meaning.name);
    let message = messages.find(|text| confirms(text) && !tells_an_age(text))?;
    steady_part(message).filter(|part| confirms(part) && !earlier.prose().has(part))
}

/// A text that one page shows and the other does not. Headings are best, and order numbers or times
/// worst.
pub(super) fn telling_text(page: &Page, other: &Page) -> Option<String> {
    let is_news = |line: &&Line| {
        !line.meaning.name.ends_with(['…'])
            && !line.meaning.name.ends_with("...")
            && !tells_an_age(&line.meaning.name)
            && !line.meaning.name.eq_ignore_ascii_case("loading")
            && line.meaning.role != "progressbar"
            && !line.in_tooltip
    };
    let mut lines: Vec<_> = page
        .lines_unknown_to(other)
        .filter(is_news)
        .filter(|line| !line.meaning.name.is_empty())
        .collect();
    lines.sort_by_key(|line| {
        (
            !line.on_screen,
            !matches!(line.kind, Kind::Heading(_)),
            line.is_control(),
        )
    });
    lines.truncate(MOST_CANDIDATES);
    let steady = lines
        .iter()
        .filter_map(|line| steady_part(&line.meaning.name));
    let whole = lines
        .iter()
        .map(|line| marlin_snapshot::first_words(&line.meaning.name, LONGEST_TEXT).to_owned());
    let is_usable =
        |text: &String| !text.is_empty() && !text.contains(MASK) && !has_time_of_day(text);
    let other = (!lines.is_empty()).then(|| other.prose())?;
    steady
        .chain(whole.filter(is_usable))
        .find(|text| !other.has(text))
}
