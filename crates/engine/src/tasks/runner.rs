//! Makes calls for one caller. A call here waits for the owner for as long as its card is up.

use super::check::Patience;
use super::traffic::Traffic;
use super::{Batch, journal};
use crate::approvals::Waiting;
use crate::pipeline::{self, Request};
use crate::refs::Ref;
use crate::tool::Tool;
use crate::{Caller, Engine, Failure, Reply, Result, arguments, catalog};
use marlin_browser::{Tab, TabId};
use marlin_snapshot::Meaning;
use parking_lot::Mutex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::watch;

/// A failure's code, and its scrubbed sentence.
pub(super) type Failed = (&'static str, String);

/// A parsed call.
pub(crate) enum Work {
    /// With its arguments, for the journal.
    Single(Request, Value),
    Batch(Batch),
}

impl Work {
    pub fn parse(tool: &str, arguments: Value) -> Result<Self> {
        if tool == Batch::NAME {
            return arguments::parse(arguments).map(|(batch, _)| Self::Batch(batch));
        }
        catalog::parse_call(tool, arguments.clone()).map(|request| Self::Single(request, arguments))
    }
}

pub(crate) struct Runner {
    pub engine: Arc<Engine>,
    pub caller: Caller,
    /// The card that the present call has put up.
    pub approval: watch::Sender<Option<Waiting>>,
    /// What a batch has done so far.
    pub progress: watch::Sender<String>,
    pub(super) patience: Patience,
    pub(super) is_recorded: bool,
    /// The "Browser events" of replies that the caller did not get.
    pub(super) events: Mutex<Vec<String>>,
    /// What refs meant when the caller last saw them. It does not see the replies between steps.
    pub(super) pinned: Mutex<HashMap<Ref, Meaning>>,
}

pub(super) fn failure_in(reply: &Reply) -> Option<Failed> {
    Some((reply.code?, reply.text.lines().next().unwrap_or_default().to_owned()))
}

impl Runner {
    pub fn new(engine: Arc<Engine>, caller: Caller) -> Self {
        Self {
            engine,
            caller,
            approval: watch::Sender::default(),
            progress: watch::Sender::default(),
            patience: Patience::default(),
            is_recorded: true,
            events: Mutex::default(),
            pinned: Mutex::default(),
        }
    }

    /// One whose calls `marlin record` does not see.
    pub fn off_the_record(self) -> Self {
        Self { is_recorded: false, ..self }
    }

    pub async fn work(&self, work: Work) -> Reply {
        let mut reply = match work {
            Work::Single(request, arguments) => self.perform(&request, arguments).await,
            Work::Batch(batch) => self.batch(batch).await,
        };
        if let Some(note) = self.take_unheard() {
            reply.text.push_str(&format!("\n... {note}"));
        }
        reply
    }

    pub async fn call(&self, request: &Request) -> Reply {
        // Unboxed, this future would be part of every future above it, and overflow the stack of a debug build.
        let reply = Box::pin(pipeline::run(&self.engine, &self.caller, request, self.approval.clone())).await;
        self.approval.send_if_modified(|card| card.take().is_some());
        self.engine.activity.notify_one();
        reply
    }

    /// Calls a tool of the catalog with no step around it.
    pub(super) async fn tool(&self, name: &str, arguments: Value) -> Reply {
        match catalog::parse_call(name, arguments) {
            Ok(request) => self.set_events_aside(self.call(&request).await),
            Err(failure) => failure.into(),
        }
    }

    pub(super) async fn perform(&self, request: &Request, arguments: Value) -> Reply {
        let before = if self.is_recorded { journal::Before::of(self, request, arguments) } else { None };
        let reply = self.call(request).await;
        if let Some(before) = before.filter(|_| reply.code.is_none()) {
            before.record(self, &reply.effects);
        }
        reply
    }

    /// No text from a page can pass for the heading.
    pub(super) fn set_events_aside(&self, mut reply: Reply) -> Reply {
        if let Some((text, events)) = format!("\n{}", reply.text).split_once("\nBrowser events\n") {
            self.events.lock().extend(events.lines().map(str::to_owned));
            reply.text = text.trim().to_owned();
        }
        reply
    }

    pub(super) fn current_tab(&self) -> Option<TabId> {
        self.engine.agents.lock().all.get(&self.caller.agent)?.current
    }

    pub(super) fn open_tab(&self, tab: Option<TabId>) -> Option<Arc<Tab>> {
        self.engine.running_browser()?.tab(tab?)
    }

    /// A popup's work is often sent by its opener.
    pub(super) fn traffic_from_now(&self, tab: Option<TabId>) -> Traffic {
        let tab = self.open_tab(tab);
        let opener = tab.as_ref().and_then(|tab| self.open_tab(tab.opener));
        let own_opener = opener.filter(|opener| {
            let agents = self.engine.agents.lock();
            agents.tabs.get(&opener.id).is_some_and(|used| used.actor.as_ref() == Some(&self.caller.agent))
        });
        Traffic::from_now(tab.into_iter().chain(own_opener))
    }

    /// The tab that a call names, by itself or through a ref.
    pub(super) fn tab_of(&self, request: &Request) -> Option<TabId> {
        request.tab.or_else(|| Some(self.engine.agents.lock().refs.place_of(*request.refs.first()?).ok()?.0))
    }

    pub fn scrub(&self, text: &str) -> String {
        let tab = self.current_tab();
        self.engine.secrets.lock().scrubber(tab).scrub(text).into_owned()
    }

    pub(super) fn failure(&self, failure: impl Into<Failure>) -> Failed {
        let failure = failure.into();
        (failure.code(), self.scrub(&failure.sentence()))
    }
}
