//! Does calls and steps for one caller. A call here waits for the owner for as long as its card is up.

use super::action::Action;
use super::check::{Check, Patience, Subject, Verdict};
use super::format::{Expectation, Step};
use super::probe::{Locate, Probe};
use super::{Batch, Problem, journal};
use crate::approvals::Waiting;
use crate::pipeline::{self, Request};
use crate::refs::Ref;
use crate::tool::Tool;
use crate::{Caller, Effect, Engine, Failure, Reply, Result, arguments, catalog};
use marlin_browser::TabId;
use marlin_snapshot::{Line, Meaning};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// A search holds the tab's turn, so it lets go this often.
const SEARCH_SLICE: Duration = Duration::from_secs(2);
/// Well within the deadline of one call.
const PROBE_SLICE: Duration = Duration::from_secs(10);
/// Each run of a script is a line in the audit log, so the gaps between them grow from the first to the second.
const SCRIPT_GAPS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
/// An action that fails at once is not tried more often than this.
const ATTEMPT_GAP: Duration = Duration::from_millis(250);
/// Failures that another attempt cannot mend, or must not try to.
const FINAL: [&str; 7] = ["refused", "declined", "expired", "rejected", "bad_argument", "ambiguous", "cancelled"];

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

pub(super) struct Outcome {
    /// The action's reply, without its events.
    pub reply: Reply,
    pub verdicts: Vec<Verdict>,
    pub failure: Option<(&'static str, String)>,
    /// Why each earlier attempt failed.
    pub retried: Vec<String>,
    /// The tab that it ended in, unless that is the caller's current one.
    pub tab: Option<TabId>,
}

fn failure_in(reply: &Reply) -> Option<(&'static str, String)> {
    Some((reply.code?, reply.text.lines().next().unwrap_or_default().to_owned()))
}

impl Runner {
    pub fn new(engine: Arc<Engine>, caller: Caller) -> Self {
        let (approval, progress, patience, events, pinned) = Default::default();
        Self { engine, caller, approval, progress, patience, is_recorded: true, events, pinned }
    }

    /// One whose calls `marlin record` does not see.
    pub fn off_the_record(self) -> Self {
        Self { is_recorded: false, ..self }
    }

    pub async fn work(&self, work: Work) -> Reply {
        match work {
            Work::Single(request, arguments) => self.perform(&request, arguments).await,
            Work::Batch(batch) => self.batch(batch).await,
        }
    }

    pub async fn call(&self, request: &Request) -> Reply {
        let reply = pipeline::run(&self.engine, &self.caller, request, self.approval.clone()).await;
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

    async fn perform(&self, request: &Request, arguments: Value) -> Reply {
        let before = if self.is_recorded { journal::Before::of(self, request, arguments).await } else { None };
        let reply = self.call(request).await;
        if let Some(before) = before.filter(|_| reply.code.is_none()) {
            before.record(self).await;
        }
        reply
    }

    /// No text from a page can pass for the heading.
    fn set_events_aside(&self, mut reply: Reply) -> Reply {
        if let Some((text, events)) = format!("\n{}", reply.text).split_once("\nBrowser events\n") {
            self.events.lock().extend(events.lines().map(str::to_owned));
            reply.text = text.trim().to_owned();
        }
        reply
    }

    pub(super) fn current_tab(&self) -> Option<TabId> {
        self.engine.agents.lock().all.get(&self.caller.agent)?.current
    }

    /// The tab that a call names, by itself or through a ref.
    pub(super) fn tab_of(&self, request: &Request) -> Option<TabId> {
        request.tab.or_else(|| Some(self.engine.agents.lock().refs.place_of(*request.refs.first()?).ok()?.0))
    }

    pub fn scrub(&self, text: &str) -> String {
        let tab = self.current_tab();
        self.engine.secrets.lock().scrubber(tab).scrub(text).into_owned()
    }

    pub(super) fn failure(&self, failure: impl Into<Failure>) -> (&'static str, String) {
        let failure = failure.into();
        (failure.code(), self.scrub(&failure.sentence()))
    }

    pub(super) async fn step(&self, step: &Step) -> Outcome {
        let (patience, mut retried) = (step.timeout_ms.unwrap_or(self.patience), Vec::new());
        let mut outcome = loop {
            let (reply, tab) = self.act(&step.action, Instant::now() + patience.0).await;
            let (verdicts, failure) = match failure_in(&reply) {
                None => self.verify(&step.check, tab, patience).await,
                failure => (Vec::new(), failure),
            };
            match failure {
                Some((code, text)) if retried.len() < step.retries.into() && !FINAL.contains(&code) => {
                    retried.push(text)
                }
                failure => break Outcome { reply, verdicts, failure, retried, tab },
            }
        };
        let expected = match &step.expect_fail {
            Expectation::Fails(false) => return outcome,
            Expectation::Fails(true) => None,
            Expectation::FailsAs(code) => Some(marlin_snapshot::text::clean(code)),
        };
        outcome.failure = match outcome.failure {
            Some((code, _)) if expected.as_ref().is_none_or(|expected| expected == code) => None,
            failure => {
                let outcome = failure.map_or("it worked".into(), |(_, text)| format!("it failed as {text}"));
                Some(self.failure(Problem::NotAsExpected { expected, outcome }))
            }
        };
        outcome
    }

    /// Tries until the time is up, but only while it is certain that nothing has reached the page.
    async fn act(&self, action: &Action, until: Instant) -> (Reply, Option<TabId>) {
        loop {
            let has_time = || Instant::now() < until;
            let refs = match self.locate(action, until).await {
                Ok(refs) => refs,
                Err(reply) if matches!(reply.code, Some("no_match" | "stale")) && has_time() => continue,
                Err(reply) => return (*reply, None),
            };
            let arguments = action.arguments(&refs);
            let request = catalog::parse_call(action.tool, arguments.clone()).expect("it was checked when it was read");
            self.restore_meanings(&action.refs);
            let (tab, current, began) = (self.tab_of(&request), self.current_tab(), Instant::now());
            let reply = self.set_events_aside(self.perform(&request, arguments).await);
            let is_untouched = match reply.code {
                // A ref that has come to mean something else is for the caller to judge.
                Some("stale") => reply.did_nothing && action.refs.is_empty() && !refs.is_empty(),
                // These two find their obstacle while they aim. Other tools may be halfway.
                Some("covered" | "hidden" | "disabled" | "moving") => matches!(action.tool, "click" | "hover"),
                _ => false,
            };
            if !(is_untouched && has_time()) {
                let is_open = |tab: &TabId| self.engine.agents.lock().tabs.contains_key(tab);
                return (reply, tab.filter(is_open).filter(|_| self.current_tab() == current));
            }
            sleep_until(until.min(began + ATTEMPT_GAP)).await;
        }
    }

    async fn locate(&self, action: &Action, until: Instant) -> std::result::Result<Vec<Ref>, Box<Reply>> {
        if action.targets.is_empty() {
            return Ok(Vec::new());
        }
        let locate = Locate {
            targets: action.targets.iter().map(|(_, target)| target.clone()).collect(),
            // A click on a heading must not stand in for one on the button that has not come yet.
            may_be_text: action.effect != Effect::Acts,
            until: Some(until.min(Instant::now() + SEARCH_SLICE)),
            ..Locate::default()
        };
        let found = locate.found.clone();
        let reply = self.set_events_aside(self.call(&Request::new((locate, action.tab))).await);
        if reply.code.is_none() { Ok(found.lock().clone()) } else { Err(reply.into()) }
    }

    fn restore_meanings(&self, refs: &[Ref]) {
        let (pinned, book) = (self.pinned.lock(), &mut self.engine.agents.lock().refs);
        for (reference, meaning) in refs.iter().filter_map(|reference| pinned.get_key_value(reference)) {
            if let Ok((tab, node)) = book.place_of(*reference) {
                book.show(&self.caller.agent, tab, &Line { node, meaning: meaning.clone(), ..Line::default() });
            }
        }
    }

    /// Polls until all the checks hold together, or the longest of their timeouts is over.
    pub(super) async fn verify(
        &self,
        checks: &[Check],
        tab: Option<TabId>,
        usual: Patience,
    ) -> (Vec<Verdict>, Option<(&'static str, String)>) {
        let patience = checks.iter().map(|check| check.patience.unwrap_or(usual).0).max();
        let (until, mut gap) = (Instant::now() + patience.unwrap_or_default(), SCRIPT_GAPS.0);
        loop {
            let began = Instant::now();
            let verdicts = match self.judge(checks, tab, until.min(began + PROBE_SLICE)).await {
                Ok(verdicts) => verdicts,
                Err(failure) => return (Vec::new(), Some(failure)),
            };
            let complaints = Verdict::complaints(&verdicts);
            if complaints.is_empty() || Instant::now() >= until {
                return (verdicts, (!complaints.is_empty()).then(|| self.failure(Problem::Unmet(complaints))));
            }
            sleep_until(until.min(began + gap)).await;
            gap = SCRIPT_GAPS.1.min(2 * gap);
        }
    }

    async fn judge(
        &self,
        checks: &[Check],
        tab: Option<TabId>,
        until: Instant,
    ) -> std::result::Result<Vec<Verdict>, (&'static str, String)> {
        let plain: Vec<_> = checks.iter().filter(|check| !matches!(check.subject, Subject::Eval(_))).cloned().collect();
        let probe = Probe { checks: plain, until: Some(until), ..Probe::default() };
        let probed = probe.verdicts.clone();
        if !probe.checks.is_empty() {
            failure_in(&self.set_events_aside(self.call(&Request::new((probe, tab))).await)).map_or(Ok(()), Err)?;
        }
        let (mut probed, mut verdicts) = (probed.lock().clone().into_iter(), Vec::new());
        for check in checks {
            let Subject::Eval(script) = &check.subject else {
                verdicts.extend(probed.next());
                continue;
            };
            let reply = self.tool("evaluate", json!({ "expression": script, "tab": tab.map(|tab| tab.0) })).await;
            let found = match failure_in(&reply) {
                None => Ok(reply.data.unwrap_or_default()),
                // What the script looks for may not be there yet.
                Some(("script_error" | "stale", text)) => Err(text),
                Some(failure) => return Err(failure),
            };
            verdicts.push(check.judge(found, &|text| self.scrub(text)));
        }
        Ok(verdicts)
    }
}
