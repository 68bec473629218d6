//! Makes the calls of one piece of work. A call here waits for the owner for as long as its card is
//! up.

use crate::evidence::traffic::Traffic;
use crate::format::action::{needs_proof, sets_a_field};
use crate::format::{Check, Target};
use crate::recorder::Journal;
use marlin_engine::{
    Completed, Event, Failed, Failure, Reply, Request, Session, Tab, TabId, Waiting, catalog,
};
use marlin_snapshot::opens_as_error;
use marlin_snapshot::text::clean;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::Arc;
use tokio::sync::watch;

/// No event is lost with a reply that the caller does not get.
pub(crate) struct Runner {
    session: Session,
    /// `None` for work that `marlin record` is not to see.
    journal: Option<Arc<Journal>>,
    /// The card that the present call has put up.
    card: watch::Sender<Option<Waiting>>,
    events: Mutex<Vec<Event>>,
    /// The lines that its calls have entered, and that read like error messages.
    typed_errors: Mutex<Vec<String>>,
}

impl Runner {
    pub fn new(session: Session, journal: Option<Arc<Journal>>) -> Self {
        Self {
            session,
            journal,
            card: watch::Sender::default(),
            events: Mutex::default(),
            typed_errors: Mutex::default(),
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn watch_card(&self) -> watch::Receiver<Option<Waiting>> {
        self.card.subscribe()
    }

    async fn complete(&self, request: Request) -> Completed {
        let completed = self
            .session
            .call(request, &|waiting| {
                drop(self.card.send_replace(Some(waiting)))
            })
            .await;
        self.card.send_if_modified(|card| card.take().is_some());
        completed
    }

    /// For a call whose reply the caller gets, and that is no step of its own.
    pub async fn call(&self, request: Request) -> Reply {
        self.complete(request).await.reply
    }

    /// For a call that a recording may repeat. `named` are the caller's own words for its elements.
    pub async fn perform(&self, request: Request, named: &[(String, Target)]) -> Reply {
        if let Some(arguments) = request.arguments() {
            self.note_typed(arguments);
        }
        let Some(journal) = &self.journal else {
            return self.call(request).await;
        };
        let traffic = if request.arguments().is_some_and(|arguments| {
            needs_proof(request.name, arguments) || sets_a_field(request.name)
        }) {
            self.traffic_from_now(self.tab_of(&request).or(self.session.current_tab()))
        } else {
            Traffic::default()
        };
        let Completed { reply, record } = self.complete(request).await;
        journal.add(record, named.to_vec(), traffic, &self.session);
        reply
    }

    fn note_typed(&self, arguments: &Value) {
        let fields = arguments["fields"].as_array().into_iter().flatten();
        let texts = fields
            .map(|field| &field["value"])
            .chain([&arguments["text"]]);
        let lines = texts.filter_map(Value::as_str).flat_map(str::lines);
        let errors = lines.map(clean).filter(|line| opens_as_error(line));
        self.typed_errors.lock().extend(errors);
    }

    pub fn typed_errors(&self) -> Vec<String> {
        self.typed_errors.lock().clone()
    }

    /// For a step that acted, and whose checks held.
    pub fn note_checks(&self, checks: &[Check]) {
        if let Some(journal) = &self.journal {
            journal.note_checks(self.session.agent(), checks);
        }
    }

    /// For a step that failed before its call was made.
    pub fn note_failure(&self) {
        if let Some(journal) = &self.journal {
            journal.note_failure(self.session.agent());
        }
    }

    /// For a call whose reply the caller does not get.
    pub async fn call_aside(&self, request: Request) -> Reply {
        self.set_events_aside(self.call(request).await)
    }

    /// As [`Runner::call_aside`], for one that gives its result in another way than its reply.
    pub async fn try_aside(&self, request: Request) -> Result<(), Box<Reply>> {
        let reply = self.call_aside(request).await;
        if reply.failure().is_none() {
            Ok(())
        } else {
            Err(reply.into())
        }
    }

    /// Calls a tool of the catalog with no step around it.
    pub async fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        match catalog::parse(name, arguments) {
            Ok(request) => self.call_aside(request).await,
            Err(failure) => failure.into(),
        }
    }

    pub fn set_events_aside(&self, mut reply: Reply) -> Reply {
        self.events.lock().extend(reply.take_events());
        reply
    }

    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.events.lock())
    }

    pub fn open_tab(&self, tab: Option<TabId>) -> Option<Arc<Tab>> {
        self.session.tab(tab?)
    }

    /// A popup's work is often sent by its opener.
    pub fn traffic_from_now(&self, tab: Option<TabId>) -> Traffic {
        let tab = self.open_tab(tab);
        let opener = tab.as_ref().and_then(|tab| self.open_tab(tab.opener));
        let own_opener = opener.filter(|opener| self.session.acted_last_in(opener.id));
        Traffic::from_now(tab.into_iter().chain(own_opener))
    }

    /// The tab that a call names, by itself or through a ref.
    pub fn tab_of(&self, request: &Request) -> Option<TabId> {
        request
            .tab
            .or_else(|| Some(self.session.place_of(*request.refs.first()?)?.0))
    }

    pub fn scrub(&self, text: &str) -> String {
        self.session
            .scrubber(self.session.current_tab())
            .scrub(text)
            .into_owned()
    }

    pub fn failure(&self, failure: impl Into<Failure>) -> Failed {
        Failed::new(
            failure.into(),
            &self.session.scrubber(self.session.current_tab()),
        )
    }
}
