//! The outcome of a call. All of its text has been scrubbed, and nothing needs to read that text to
//! know what happened.

use super::code::Code;
use super::failure::Failure;
use marlin_browser::TabId;
use marlin_snapshot::Page;
use marlin_snapshot::text::{counted, cut_at_line, length};
use marlin_vault::Scrubber;
use serde_json::Value;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::time::Instant;

pub(super) const EVENTS_HEADING: &str = "\nBrowser events\n";
/// What is kept free for the line that says how much was cut.
const CUT_NOTE_ROOM: usize = 80;

#[derive(Debug)]
pub struct Reply {
    pub(super) failure: Option<Failed>,
    pub(super) parts: Vec<Part>,
    pub(super) events: Vec<Event>,
    pub(super) postscript: Option<String>,
    pub(super) budget: usize,
    pub(super) effects: Effects,
    /// For programs.
    pub data: Option<Value>,
    /// A screenshot's file.
    pub picture: Option<PathBuf>,
}

/// A failure as the caller may see it. It prints as `code: message`.
#[derive(Debug, Clone, PartialEq)]
pub struct Failed {
    pub code: Code,
    pub message: String,
}

#[derive(Debug, Clone)]
pub struct Part {
    pub kind: PartKind,
    /// Whole lines, each with its line end.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PartKind {
    /// The tool's own words and output.
    Said,
    /// A page, or how it has changed.
    Page,
    /// Something that happened and that the page does not show, such as an HTTP error.
    Finding,
    /// Something that is still going on, or that the page asked the browser for.
    LooseEnd,
}

/// One line under "Browser events".
#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EventKind {
    /// A dialog is waiting for its answer.
    Dialog,
    Signed,
    /// The tab that it tells of has become the agent's.
    Entered(TabId),
    /// It has left the agent in this other tab.
    Returned(TabId),
    Other,
}

/// What was seen to follow from a call.
#[derive(Debug, Clone, Default)]
pub struct Effects {
    /// Its tool was allowed to act. Otherwise nothing can have reached the page.
    pub has_begun: bool,
    /// The reply says that nothing changed.
    pub is_unchanged: bool,
    /// The page asked for a tab, a download, a file or a printout, or one of its tools answered.
    pub reached_browser: bool,
    /// A drag moved or resized its element, or changed a drawing, which no outline shows.
    pub changed_layout: bool,
    /// The page sent a WebSocket message.
    pub sent_message: bool,
    /// The browser found a form invalid, and did not send it.
    pub stopped_form: bool,
    /// The action began then, and led to a page in this tab that has not finished loading.
    pub unfinished_load: Option<(TabId, Instant)>,
    /// Until then, a timer that the input set may still send something.
    pub last_timer: Option<Instant>,
    /// The same, of the timers that it set for a few seconds at most.
    pub last_near_timer: Option<Instant>,
    /// Texts that showed while the action settled, and may be gone.
    pub passing: Vec<String>,
    /// A dialog broke into the action, whose rest follows its answer.
    pub waits_on_dialog: bool,
    /// The messages that the action brought up in a document which has gone since.
    pub parting: Option<Arc<Page>>,
    /// The page after the action, if nothing in its DOM was edited.
    pub unedited_page: Option<Arc<Page>>,
}

impl Failed {
    pub fn new(mut failure: Failure, scrubber: &Scrubber) -> Self {
        failure.redact(|text| scrubber.scrub(text).into_owned());
        Self {
            code: failure.code(),
            message: scrubber.scrub(&failure.message()).into_owned(),
        }
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.code, self.message)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "- {}", self.text)?;
        match self.kind {
            EventKind::Entered(_) => out.write_str("; it is your tab now"),
            EventKind::Returned(tab) => write!(out, "; your tab is {tab} now"),
            _ => Ok(()),
        }
    }
}

impl Reply {
    pub fn failure(&self) -> Option<&Failed> {
        self.failure.as_ref()
    }

    pub fn code(&self) -> Option<Code> {
        self.failure.as_ref().map(|failed| failed.code)
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn effects(&self) -> &Effects {
        &self.effects
    }

    /// For a caller that passes them on later, as a batch does.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Puts events that were taken from this and earlier replies before its own.
    pub fn put_events(&mut self, earlier: Vec<Event>) {
        self.events.splice(..0, earlier);
    }

    /// Puts lines that have been scrubbed before its own.
    pub fn put_findings(&mut self, lines: impl IntoIterator<Item = String>) {
        let parts = lines.into_iter().map(|line| Part {
            kind: PartKind::Finding,
            text: line + "\n",
        });
        self.parts.splice(..0, parts);
    }

    /// Adds a last line, about something other than this call.
    pub fn set_postscript(&mut self, text: &str, scrubber: &Scrubber) {
        self.postscript = Some(scrubber.scrub(text).into_owned());
    }

    /// The reply as an agent reads it.
    pub fn render(&self) -> String {
        let mut text: String = self
            .failure
            .iter()
            .map(|failed| format!("{failed}\n"))
            .collect();
        text.extend(self.parts.iter().map(|part| part.text.as_str()));
        let events: String = self
            .events
            .iter()
            .map(|event| format!("{event}\n"))
            .collect();

        // Tools fit their own output. This holds the limit against their remarks as well.
        let excess = (length(text.trim_end()) + length(&events) + EVENTS_HEADING.len())
            .saturating_sub(self.budget);
        if excess > 0 {
            let kept = cut_at_line(&text, length(&text).saturating_sub(excess + CUT_NOTE_ROOM));
            let left_out = counted(length(&text[kept.len()..]), "more character");
            text = format!("{kept}\n... {left_out} did not fit: see snapshot\n");
        }
        if !events.is_empty() {
            text.extend([EVENTS_HEADING, &events]);
        }
        let text = text.trim_start_matches('\n').trim_end();
        match &self.postscript {
            Some(postscript) => format!("{text}\n... {postscript}"),
            None => text.to_owned(),
        }
    }
}

impl From<Failed> for Reply {
    fn from(failed: Failed) -> Self {
        Self {
            failure: Some(failed),
            parts: Vec::new(),
            events: Vec::new(),
            postscript: None,
            budget: usize::MAX,
            effects: Effects::default(),
            data: None,
            picture: None,
        }
    }
}

/// For failures that carry no text from a page.
impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Failed::new(failure, &Scrubber::default()).into()
    }
}

pub fn scrub_json(scrubber: &Scrubber, value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items.iter_mut() {
                scrub_json(scrubber, item);
            }
        }
        Value::Object(members) => {
            *members = std::mem::take(members)
                .into_iter()
                .map(|(key, member)| (scrubber.scrub(&key).into_owned(), member))
                .collect();
            for member in members.values_mut() {
                scrub_json(scrubber, member);
            }
        }
        Value::String(text) => *text = scrubber.scrub(text).into_owned(),
        Value::Number(number) => {
            if let std::borrow::Cow::Owned(scrubbed) = scrubber.scrub(&number.to_string()) {
                *value = scrubbed.into();
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
