//! A reply while it grows. It becomes a [`Reply`] only through a scrubber.

use super::failure::Failure;
use super::outcome::{
    EVENTS_HEADING, Effects, Event, EventKind, Failed, Part, PartKind, Reply, scrub_json,
};
use marlin_browser::TabId;
use marlin_snapshot::text::length;
use marlin_vault::Scrubber;
use serde_json::Value;
use std::path::PathBuf;

/// In characters.
pub const DEFAULT_BUDGET: usize = 8000;
const IN_DOUBT: &str =
    "... it had started, and may have taken effect; check before you repeat it\n";

pub struct Draft {
    budget: usize,
    failure: Option<Failed>,
    is_in_doubt: bool,
    progress: Option<String>,
    parts: Vec<Part>,
    events: Vec<Event>,
    /// The tab that the reply is about, whose tokens it is scrubbed of.
    pub(crate) tab: Option<TabId>,
    /// It has a script's result, which on an agent's own site or with the owner's leave may hold
    /// tokens.
    pub(crate) may_show_tokens: bool,
    pub(crate) effects: Effects,
    pub data: Option<Value>,
    pub picture: Option<PathBuf>,
}

impl Draft {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            failure: None,
            is_in_doubt: false,
            progress: None,
            parts: Vec::new(),
            events: Vec::new(),
            tab: None,
            may_show_tokens: false,
            effects: Effects::default(),
            data: None,
            picture: None,
        }
    }

    /// Adds a line of the tool's own.
    pub fn say(&mut self, line: impl AsRef<str>) {
        self.add_line(PartKind::Said, line);
    }

    pub(crate) fn add_line(&mut self, kind: PartKind, line: impl AsRef<str>) {
        self.add(kind, format!("{}\n", line.as_ref()));
    }

    /// `text` is whole lines, each with its line end.
    pub(crate) fn add(&mut self, kind: PartKind, text: String) {
        if !text.is_empty() {
            self.parts.push(Part { kind, text });
        }
    }

    pub fn add_event(&mut self, kind: EventKind, text: String) {
        self.events.push(Event { kind, text });
    }

    pub(crate) fn retract_events(&mut self, kind: EventKind) {
        self.events.retain(|event| event.kind != kind);
    }

    /// How far the tool has come. The line is in the reply if the call ends before it is taken
    /// away.
    pub(crate) fn set_progress(&mut self, line: Option<String>) {
        self.progress = line.map(|line| format!("{line}\n"));
    }

    pub fn fail(&mut self, failed: Failed) {
        self.failure = Some(failed);
    }

    /// Says that the failure came when the action may have been carried out.
    pub(crate) fn mark_in_doubt(&mut self) {
        self.is_in_doubt = true;
    }

    pub(crate) fn failure(&self) -> Option<&Failed> {
        self.failure.as_ref()
    }

    /// For a call that starts over. Its events stay, since they are told only once.
    pub(crate) fn clear_text(&mut self) {
        self.failure = None;
        self.progress = None;
        self.parts.clear();
    }

    pub(crate) fn events_length(&self) -> usize {
        self.events
            .iter()
            .map(|event| length(&event.to_string()) + "\n".len())
            .sum()
    }

    /// The characters that the reply can still take.
    pub fn room(&self) -> usize {
        let failure = self
            .failure
            .as_ref()
            .map_or(0, |failed| length(&failed.to_string()) + 1);
        let lines = self
            .parts
            .iter()
            .map(|part| &part.text)
            .chain(&self.progress);
        let used = failure + lines.map(|text| length(text)).sum::<usize>() + self.events_length();
        self.budget.saturating_sub(used + EVENTS_HEADING.len())
    }

    pub(crate) fn is_half_full(&self) -> bool {
        self.room() <= self.budget / 2
    }

    pub fn finish(self, scrubber: &Scrubber) -> Reply {
        let scrub = |text: &str| scrubber.scrub(text).into_owned();
        let doubt = self.is_in_doubt.then(|| IN_DOUBT.to_owned());
        let opening = doubt.into_iter().chain(self.progress).map(|text| Part {
            kind: PartKind::Said,
            text,
        });
        let mut data = self.data;
        if let Some(data) = &mut data {
            scrub_json(scrubber, data);
        }
        Reply {
            failure: self.failure.map(|failed| Failed {
                message: scrub(&failed.message),
                ..failed
            }),
            parts: opening
                .chain(self.parts)
                .map(|part| Part {
                    text: scrub(&part.text),
                    ..part
                })
                .collect(),
            events: self
                .events
                .into_iter()
                .map(|event| Event {
                    text: scrub(&event.text),
                    ..event
                })
                .collect(),
            postscript: None,
            budget: self.budget,
            effects: self.effects,
            data,
            picture: self.picture,
        }
    }

    /// A reply that is a failure and some lines about it.
    pub fn failed(failure: Failure, lines: &str, scrubber: &Scrubber) -> Reply {
        let mut draft = Self::new(usize::MAX);
        draft.fail(Failed::new(failure, scrubber));
        draft.say(lines);
        draft.finish(scrubber)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reply::Code;

    #[test]
    fn a_failure_comes_first_and_events_last_whatever_the_order_of_writing() {
        let mut draft = Draft::new(DEFAULT_BUDGET);
        draft.add_event(EventKind::Signed, "Signed".into());
        draft.add_event(EventKind::Other, "t2 closed".into());
        draft.say("Scrolled");
        draft.set_progress(Some("Stopped at e2".into()));
        draft.fail(Failed {
            code: Code::Crashed,
            message: "it crashed".into(),
        });
        draft.retract_events(EventKind::Signed);
        let text = draft.finish(&Scrubber::default()).render();
        assert_eq!(
            text,
            "crashed: it crashed\nStopped at e2\nScrolled\n\nBrowser events\n- t2 closed"
        );
    }

    #[test]
    fn every_part_is_scrubbed() {
        let mut draft = Draft::new(DEFAULT_BUDGET);
        draft.fail(Failed {
            code: Code::Rejected,
            message: "a hunter22".into(),
        });
        draft.set_progress(Some("b hunter22".into()));
        draft.add_line(PartKind::Page, "c hunter22");
        draft.add_event(EventKind::Other, "d hunter22".into());
        draft.data = Some(serde_json::json!({ "hunter22": ["hunter22"] }));
        let reply = draft.finish(&Scrubber::new(["hunter22"], 6));
        assert!(!format!("{reply:?}").contains("hunter22"));
        assert_eq!(reply.render().matches("[hidden]").count(), 4);
    }

    #[test]
    fn text_past_the_budget_is_cut_and_counted_and_the_events_stay() {
        let mut draft = Draft::new(500);
        for number in 0..100 {
            draft.say(format!("line {number}"));
        }
        draft.add_event(EventKind::Other, "t2 closed".into());
        assert_eq!(draft.room(), 0);
        let text = draft.finish(&Scrubber::default()).render();
        assert!(
            text.len() <= 500 && text.contains("did not fit") && text.ends_with("- t2 closed"),
            "{text}"
        );
    }
}
