//! Finds the message in which a page says that something went wrong.

use crate::document::dom::Dom;
use crate::{Kind, Line, Page};
use aho_corasick::AhoCorasick;
use std::sync::LazyLock;

/// Unless it is marked as a message, a shorter text is a badge or a mark, such as "failed" or "*".
const SHORTEST_MESSAGE: usize = 10;
/// A larger part has a class for what it holds, as a form with one wrong field does.
const MOST_NODES: usize = 16;
const CLASS_WORDS: [&str; 5] = ["error", "danger", "invalid", "negative", "failure"];
const MESSAGE_CLASSES: [&str; 6] = [
    "alert",
    "flash",
    "toast",
    "message",
    "feedback",
    "errorlist",
];
const ALERT_CLASSES: [&str; 5] = ["text-red", "alert", "flash", "notice", "toast"];
/// A shorter text in the colours of a warning is a status, such as "Awaiting review".
const SHORTEST_WARNING: usize = 25;
const OPENINGS: [&str; 6] = [
    "error:",
    "error!",
    "failed to ",
    "could not ",
    "unable to ",
    "an error ",
];
/// An alert may as well bring good news.
const ALERT_WORDS: [&str; 20] = [
    "error",
    "failed",
    "invalid",
    "already",
    "required",
    "cannot",
    "could not",
    "denied",
    "went wrong",
    "can't",
    "couldn't",
    "must ",
    "not allowed",
    "not valid",
    "not saved",
    "too many",
    "try again",
    "choose another",
    "错误",
    "失败",
];

/// How the markup marks a part of a page.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Alert,
    Warning,
    /// It has the colours of an error, as a badge or a button may.
    Error,
    /// It has those, and is marked as a message.
    ErrorMessage,
}

impl Tone {
    pub(crate) fn of(dom: &Dom, node: usize) -> Self {
        if dom.size(node) > MOST_NODES {
            return Self::Plain;
        }
        let classes = dom.attribute(node, "class").unwrap_or_default();
        let is_alert = || dom.attribute(node, "role") == Some("alert");
        let is_message = || {
            MESSAGE_CLASSES
                .iter()
                .any(|word| classes.to_ascii_lowercase().contains(word))
        };
        match Self::of_classes(classes) {
            Self::Plain if is_alert() => Self::Alert,
            Self::Error if is_alert() || is_message() => Self::ErrorMessage,
            tone => tone,
        }
    }

    fn of_classes(classes: &str) -> Self {
        // The quick test spares nearly every element the slow ones.
        static TELLING: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let words = CLASS_WORDS.iter().chain(&ALERT_CLASSES).chain(&["warning"]);
            let mut builder = AhoCorasick::builder();
            builder
                .ascii_case_insensitive(true)
                .build(words)
                .expect("fixed words")
        });
        if !TELLING.is_match(classes) {
            return Self::Plain;
        }
        let classes = classes.to_ascii_lowercase();
        if names_an_error(&classes) {
            Self::Error
        } else if classes.contains("warning") {
            Self::Warning
        } else if ALERT_CLASSES.iter().any(|word| classes.contains(word)) {
            Self::Alert
        } else {
            Self::Plain
        }
    }
}

fn names_an_error(classes: &str) -> bool {
    classes
        .split_ascii_whitespace()
        .filter(|class| !class.contains(':') && !class.starts_with("no-"))
        .map(str::to_ascii_lowercase)
        .any(|class| CLASS_WORDS.iter().any(|word| class.contains(word)))
}

fn is_error(line: &Line) -> bool {
    let name = &line.meaning.name;
    let is_marked = match line.tone {
        Tone::ErrorMessage => true,
        tone => tone == Tone::Alert && line.place.is_none(),
    };
    let is_message = name.len() >= SHORTEST_MESSAGE
        || is_marked
            && name.chars().filter(|sign| sign.is_alphabetic()).count() > 1
            && !name.starts_with("[icon");
    if line.kind == Kind::Control || !is_message {
        return false;
    }
    let text = line.meaning.name.to_lowercase();
    match line.tone {
        Tone::Error | Tone::ErrorMessage => true,
        Tone::Alert | Tone::Warning if ALERT_WORDS.iter().any(|word| text.contains(word)) => true,
        _ => line.place.is_none() && opens_as_error(&text),
    }
}

pub fn opens_as_error(text: &str) -> bool {
    let opens_with =
        |start: &&str| (text.get(..start.len())).is_some_and(|own| own.eq_ignore_ascii_case(start));
    OPENINGS.iter().any(opens_with)
}

impl Page {
    /// Messages, and then fields whose values the page has marked as wrong. An empty form may mark
    /// all that it requires.
    pub fn errors(&self) -> impl Iterator<Item = &Line> {
        let is_turned_down =
            |line: &&Line| line.takes_text && !line.value.is_empty() && line.is("invalid");
        let messages = self.lines.iter().filter(|line| is_error(line));
        messages.chain(self.lines.iter().filter(is_turned_down))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| {
            line.tone == Tone::Warning
                && line.kind == Kind::Text
                && line.meaning.name.len() >= SHORTEST_WARNING
        })
    }

    /// Without the plain lines that open with one of these texts, as the title of a bug report does.
    pub fn errors_beside<'p>(&'p self, typed: &[String]) -> impl Iterator<Item = &'p Line> {
        self.errors().filter(|line| {
            let is_echo = |text: &String| line.meaning.name.starts_with(text);
            line.tone != Tone::Plain || !typed.iter().any(is_echo)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Meaning;

    #[test]
    fn a_message_is_an_error_by_its_markup_or_its_opening() {
        for (tone, text, expected) in [
            (Tone::Error, "Value is in the database", true),
            (Tone::Error, "failed", false),
            (Tone::ErrorMessage, "in use", true),
            (Tone::ErrorMessage, "*", false),
            (Tone::Alert, "Failed", true),
            (Tone::Alert, "That name is already taken", true),
            (
                Tone::Alert,
                "That name is in use. Choose another one.",
                true,
            ),
            (Tone::Alert, "Your changes were saved", false),
            (Tone::Plain, "Error: the name is taken", true),
            (Tone::Plain, "Sign-in failed on Safari", false),
        ] {
            let meaning = Meaning {
                name: text.into(),
                ..Meaning::default()
            };
            let line = Line {
                tone,
                meaning,
                ..Line::default()
            };
            assert_eq!(is_error(&line), expected, "{text}");
        }
    }

    #[test]
    fn a_class_for_another_state_names_no_error() {
        assert!(names_an_error("alert alert-danger") && names_an_error("MuiAlert-filledError"));
        assert!(!names_an_error("invalid:border-red no-errors stranger-x:y"));
    }
}
