//! A text that is to be entered, and the verdict on what a field holds afterwards.

use crate::page::types::{Field, FieldKind};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    /// In place of all that is there.
    Whole,
    End,
    /// At the caret, in place of what is selected.
    Caret,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry<'e> {
    pub text: &'e str,
    /// What a rich-text editor gets in place of the text: markup, and the words in it.
    pub rich: Option<(&'e str, &'e str)>,
    pub place: Place,
    /// The caller goes on in the field, as when it searches a list.
    pub keeps_focus: bool,
}

impl Entry<'_> {
    /// Whether the field is to lose the focus before it is read back. Only then does a picker or a
    /// number field read its text, and drop or correct it.
    pub(super) fn commits(&self, field: &Field) -> bool {
        let is_whole_date = field.kind == FieldKind::Line
            && self.place == Place::Whole
            && !field.is_password
            && is_date(self.text);
        field.outlasts_focus && !self.keeps_focus && (field.commits_on_leaving || is_whole_date)
    }
}

/// Nothing in it is scrubbed.
#[derive(Debug, PartialEq)]
pub enum Typed {
    AsGiven,
    /// These two are as given too, in places that an outline may not show.
    InCell,
    InOpenedField,
    /// A line or a cell holds something else, as masks and formats bring about. A password's
    /// content is not given.
    Differs(Option<String>),
    /// A line is as it was. It may have passed the text on, as a field for tags does.
    Ignored,
    /// A document or a control ended up otherwise than it was to.
    Wrong(Mismatch),
    /// An editor has the words, but not these kinds of formatting.
    Unformatted(Vec<String>),
    /// A slider does not go that far, and was left alone.
    OutOfRange {
        least: f64,
        most: f64,
    },
    /// The field went away, as when the last digit of a code submits it.
    FieldGone,
    /// It draws its text itself, and only the page can show the result.
    Unreadable,
    /// The keys went to the page, where nothing said that it takes text.
    Unclaimed,
}

#[derive(Debug, PartialEq)]
pub struct Mismatch {
    held: String,
    wanted: String,
    strictness: Strictness,
}

impl Mismatch {
    pub(super) fn new(held: String, wanted: String, strictness: Strictness) -> Self {
        Self {
            held,
            wanted,
            strictness,
        }
    }

    /// What is held and what was wanted, as they were compared. Tidying them could hide a secret
    /// from the scrubber or bring one together, so they are scrubbed before and after.
    pub fn texts(&self, scrub: impl Fn(&str) -> String) -> [String; 2] {
        [&self.held, &self.wanted].map(|text| scrub(&self.strictness.tidy(&scrub(text))))
    }
}

pub struct Entered {
    pub typed: Typed,
    /// Enter has been pressed, to close a cell's editor.
    pub is_submitted: bool,
}

impl From<Typed> for Entered {
    fn from(typed: Typed) -> Self {
        Self {
            typed,
            is_submitted: false,
        }
    }
}

/// Judges what a field holds after a text was typed into it. `field` is from before that.
pub(super) fn judge(field: &Field, text: &str, place: Place, held: String) -> Typed {
    let wanted = match place {
        Place::End => format!("{}{text}", field.content),
        Place::Whole | Place::Caret => text.to_owned(),
    };
    let strictness = Strictness::of(field);
    let plain = |text: &str| strictness.tidy(text);
    // An empty editor may call its one line a line break.
    let was_blank = field.is_code && field.content.trim().is_empty();
    let is_right = match place {
        Place::Whole if field.is_code && text.is_empty() => held.trim().is_empty(),
        Place::Whole => plain(&held) == plain(&wanted),
        Place::End => plain(&held) == plain(&wanted) || was_blank && plain(&held) == plain(text),
        Place::Caret if strictness == Strictness::Prose => {
            let [before, selected, text, held] =
                [&field.content, &field.selected, text, &held].map(squeeze);
            is_inserted(&before, &selected, &text, &held)
        }
        Place::Caret => {
            let [before, selected, text, held] =
                [&field.content, &field.selected, text, &held].map(plain);
            is_inserted(&before, &selected, &text, &held)
        }
    };
    match field.kind {
        _ if is_right => Typed::AsGiven,
        FieldKind::Line if held == field.content && (place != Place::Whole || held.is_empty()) => {
            Typed::Ignored
        }
        FieldKind::Line => Typed::Differs((!field.is_password).then_some(held)),
        _ => Typed::Wrong(Mismatch::new(held, wanted, strictness)),
    }
}

/// What a kind of field may change without changing the text for a reader.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    Exact,
    AnyCase,
    /// Line ends and spaces may be spelt otherwise.
    Code,
    /// As code, and paragraphs may be parted by a margin in place of a blank line.
    Prose,
}

impl Strictness {
    fn of(field: &Field) -> Self {
        match field.kind {
            _ if field.is_code => Self::Code,
            FieldKind::Editor => Self::Prose,
            FieldKind::Picked => Self::AnyCase,
            _ => Self::Exact,
        }
    }

    fn tidy(self, text: &str) -> String {
        match self {
            Self::Exact => text.to_owned(),
            Self::AnyCase => text.trim().to_ascii_uppercase(),
            Self::Code => text
                .replace("\r\n", "\n")
                .replace('\u{a0}', " ")
                .replace(['\u{feff}', '\u{200b}'], ""),
            Self::Prose => (Self::Code.tidy(text).lines())
                .map(str::trim_end)
                .filter(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }
}

/// Three parts or a few more, of which one is a year and another a day.
pub fn is_date(text: &str) -> bool {
    let parts: Vec<_> = text
        .split(|sign: char| !sign.is_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect();
    let has = |range: std::ops::RangeInclusive<u32>| {
        parts
            .iter()
            .take(3)
            .any(|part| part.parse().is_ok_and(|number| range.contains(&number)))
    };
    (3..=7).contains(&parts.len()) && has(1900..=2200) && has(1..=31)
}

/// Whether a field has more letters and digits beside a text than a mask would add.
pub fn has_grown(text: &str, held: &str) -> bool {
    const MOST_ADDED: usize = 8;
    let count = |text: &str| text.matches(char::is_alphanumeric).count();
    count(held) > count(text) + MOST_ADDED
}

pub(super) fn squeeze(text: &str) -> String {
    text.replace(
        |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}'),
        "",
    )
}

/// Whether `held` is `before` with `text` in place of `selected`, at any one place.
fn is_inserted(before: &str, selected: &str, text: &str, held: &str) -> bool {
    let [before, selected, text, held] = [before, selected, text, held].map(str::as_bytes);
    if held.len() + selected.len() != before.len() + text.len() || selected.len() > before.len() {
        return false;
    }
    let kept = before.len() - selected.len();
    let is_same = |(one, other): &(&u8, &u8)| one == other;
    let start = before.iter().zip(held).take_while(is_same).count();
    let ends = before.iter().rev().zip(held.iter().rev());
    let end = ends.take_while(is_same).count();
    (kept.saturating_sub(end)..=start.min(kept))
        .any(|at| held[at..].starts_with(text) && before[at..].starts_with(selected))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_as_given(field: &Field, text: &str, place: Place, held: &str) -> bool {
        judge(field, text, place, held.into()) == Typed::AsGiven
    }

    fn editor(is_code: bool) -> Field {
        Field {
            kind: FieldKind::Editor,
            is_code,
            ..Field::default()
        }
    }

    #[test]
    fn indents_count_in_every_editor_and_blank_lines_only_in_code() {
        for is_code in [true, false] {
            let holds = |held| is_as_given(&editor(is_code), "a\n\n  b", Place::Whole, held);
            assert!(holds("a\r\n\r\n\u{a0} b"));
            assert!(!holds("a\n\n    b"));
            assert_eq!(holds("a\n  b"), !is_code);
        }
    }

    #[test]
    fn text_at_the_caret_takes_the_place_of_the_selection_and_of_nothing_else() {
        assert!(is_inserted("one two", "", "é ", "one é two"));
        assert!(is_inserted("one two", "two", "2", "one 2"));
        assert!(is_inserted("aa", "", "a", "aaa"));
        assert!(!is_inserted("a", "", "a", "a"));
        assert!(!is_inserted("one two", "", "(", "one ()two"));
        assert!(!is_inserted("one two", "", "x", "One xtwo"));
    }

    #[test]
    fn a_password_that_differs_is_not_given() {
        let field = Field {
            is_password: true,
            ..Field::default()
        };
        assert_eq!(
            judge(&field, "abcd", Place::Whole, "abc".into()),
            Typed::Differs(None)
        );
    }
}
