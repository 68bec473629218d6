//! One step: its action, its checks and its proof, and when it may be tried again.

use super::action::Action;
use super::check::{Patience, Verdict};
use super::format::{Expectation, Step};
use super::probe::Locate;
use super::proof::Baseline;
use super::runner::{Failed, failure_in};
use super::traffic::Traffic;
use super::{Problem, Runner};
use crate::pipeline::Request;
use crate::refs::Ref;
use crate::{Effect, Reply, catalog};
use marlin_browser::TabId;
use marlin_snapshot::{Line, NodeKey};
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// What is said of work that was cut short.
pub const IN_DOUBT: &str = "Started, and may have taken effect";

/// A search holds the tab's turn, so it lets go this often.
const SEARCH_SLICE: Duration = Duration::from_secs(2);
/// An action that fails at once is not tried more often than this.
const ATTEMPT_GAP: Duration = Duration::from_millis(250);
/// Failures that another attempt cannot mend, or must not try to.
const FINAL: [&str; 7] = ["refused", "declined", "expired", "rejected", "bad_argument", "ambiguous", "cancelled"];
/// Failures of the browser, the desk or the file. They say nothing of the site, so `"expect_fail": true` is not met.
const MISHAPS: [&str; 7] =
    ["cancelled", "crashed", "recovered", "unresponsive", "fault", "browser_error", "bad_argument"];
/// With the mishaps, the failures that leave open what became of input that was sent.
const UNFINISHED: [&str; 4] = ["timeout", "unknown", "navigation_failed", "no_tab"];

pub(super) struct Outcome {
    /// The action's reply, without its events.
    pub reply: Reply,
    pub verdicts: Vec<Verdict>,
    pub failure: Option<Failed>,
    /// Why each earlier attempt failed.
    pub retried: Vec<String>,
    /// The tab that it ended in, unless that is the caller's current one.
    pub tab: Option<TabId>,
    /// It failed, but may have taken effect.
    pub is_in_doubt: bool,
    /// It passed only because the file marks it as unproved.
    pub is_unproved: bool,
}

/// One try at a step's action.
struct Attempt {
    reply: Reply,
    tab: Option<TabId>,
    baseline: Baseline,
    /// `None` if the action's own call was never made.
    traffic: Option<Traffic>,
}

impl Attempt {
    fn not_made(reply: Reply) -> Self {
        Self { reply, tab: None, baseline: Baseline::NotNeeded, traffic: None }
    }

    fn is_in_doubt(&self, action: &Action, code: &str) -> bool {
        let Some(traffic) = &self.traffic else { return false };
        // An address can be opened again.
        if self.reply.did_nothing || action.effect != Effect::Acts || action.tool == "navigate" {
            return false;
        }
        let is_cut_short = code != "bad_argument" && MISHAPS.contains(&code) || UNFINISHED.contains(&code);
        is_cut_short || traffic.is_unanswered() || self.reply.effects.last_timer > Some(Instant::now())
    }
}

impl Runner {
    pub(super) async fn step(&self, step: &Step) -> Outcome {
        let patience = step.timeout_ms.unwrap_or(self.patience);
        let mut retried = Vec::new();
        let mut was_unmet = false;
        let mut has_broken_server = false;
        loop {
            let mut attempt = self.act(step, Instant::now() + patience.0).await;
            // An earlier attempt's result may have come late.
            if was_unmet {
                attempt.baseline = Baseline::Unmet;
            }
            was_unmet = matches!(attempt.baseline, Baseline::Unmet);
            let (verdicts, judged) = self.judge_attempt(step, &attempt, patience).await;
            let is_in_doubt = judged.as_ref().is_err_and(|(code, _)| attempt.is_in_doubt(&step.action, code));
            has_broken_server |= attempt.traffic.as_ref().is_some_and(Traffic::has_broken_server);
            if let Err((code, text)) = &judged
                && retried.len() < step.retries.into()
                && !FINAL.contains(code)
                && !is_in_doubt
                && !self.may_have_written(&attempt).await
            {
                retried.push(text.clone());
                continue;
            }
            let is_unproved = step.unproved && judged == Ok(false);
            let failure = self.against_expectation(&step.expect_fail, judged.err(), is_in_doubt);
            if let Some((code, _)) = failure {
                self.report_unlisted(step, &attempt, code);
            }
            let is_in_doubt = (is_in_doubt || has_broken_server && !retried.is_empty()) && failure.is_some();
            return Outcome {
                reply: attempt.reply,
                verdicts,
                failure,
                retried,
                tab: attempt.tab,
                is_in_doubt,
                is_unproved,
            };
        }
    }

    /// A popup, a WebSocket or a worker that outlives its page can write with no request in the step's logs.
    async fn may_have_written(&self, Attempt { reply, traffic, .. }: &Attempt) -> bool {
        let Some(traffic) = traffic else { return false };
        if traffic.may_have_written() || reply.effects.reached_browser || reply.effects.sent_message {
            return true;
        }
        let Some(browser) = self.engine.running_browser().filter(|_| !reply.did_nothing) else { return false };
        let origins: Vec<_> =
            traffic.tabs().filter_map(|tab| browser.tab(tab)).flat_map(|tab| tab.frames().origins()).collect();
        let is_near = |worker: &String| marlin_policy::parse_origin(worker).is_some_and(|at| origins.contains(&at));
        browser.lasting_workers().await.map_or(true, |workers| workers.iter().any(is_near))
    }

    /// The verdicts of the checks, and then the failure or whether the step is proved.
    async fn judge_attempt(
        &self,
        step: &Step,
        attempt: &Attempt,
        patience: Patience,
    ) -> (Vec<Verdict>, Result<bool, Failed>) {
        if let Some(failure) = failure_in(&attempt.reply) {
            return (Vec::new(), Err(failure));
        }
        if step.check.is_empty() {
            return (Vec::new(), Ok(false));
        }
        let traffic = attempt.traffic.clone().unwrap_or_default();
        let (probed, failure) = self.verify(&step.check, attempt.tab, patience, &traffic).await;
        if let Some(failure) = failure {
            return (probed.verdicts, Err(failure));
        }
        let effects = &attempt.reply.effects;
        let mut judged = self.is_proved(&attempt.baseline, &probed, effects, &traffic).await;
        if judged == Ok(false) && matches!(attempt.baseline, Baseline::Held { .. }) && !step.unproved {
            let has_timer = effects.last_timer > Some(Instant::now());
            judged = Err(self.failure(if has_timer { Problem::NoEffectYet } else { Problem::NoEffect }));
        }
        (probed.verdicts, judged)
    }

    fn against_expectation(
        &self,
        expectation: &Expectation,
        failure: Option<Failed>,
        is_in_doubt: bool,
    ) -> Option<Failed> {
        let code = failure.as_ref().map(|(code, _)| *code);
        let expected = match expectation {
            Expectation::Fails(false) => return failure,
            Expectation::Fails(true) if is_in_doubt || code.is_some_and(|code| MISHAPS.contains(&code)) => {
                return failure;
            }
            Expectation::Fails(true) => None,
            Expectation::FailsAs(code) => Some(marlin_snapshot::text::clean(code)),
        };
        if code.is_some_and(|code| expected.as_ref().is_none_or(|expected| expected == code)) {
            return None;
        }
        let outcome = failure.map_or("it worked".into(), |(_, text)| format!("it failed as {text}"));
        Some(self.failure(Problem::NotAsExpected { expected, outcome }))
    }

    /// The owner's list has the action's own failure already, but not that of a search or a check.
    fn report_unlisted(&self, step: &Step, attempt: &Attempt, code: &'static str) {
        let tool = match (&attempt.traffic, attempt.reply.code) {
            (None, _) => step.action.tool,
            (Some(_), None) => "check",
            (Some(_), Some(_)) => return,
        };
        let target = step.action.targets.first().map(|(_, target)| target.describe(&|text| self.scrub(text)));
        let tab = attempt.tab.or(self.current_tab());
        self.engine.report_failure(&self.caller.agent, tool, tab, &target.unwrap_or_default(), code);
    }

    /// Tries until the time is up, but only while it is certain that nothing has reached the page.
    async fn act(&self, step: &Step, until: Instant) -> Attempt {
        let action = &step.action;
        // A step that must fail does so by its action or its checks, and not for want of proof.
        let needs_proof =
            action.needs_proof() && !step.check.is_empty() && !matches!(step.expect_fail, Expectation::Fails(true));
        let has_time = || Instant::now() < until;
        loop {
            let refs = match self.locate(action, until).await {
                Ok(refs) => refs,
                Err(reply) if matches!(reply.code, Some("no_match" | "stale")) && has_time() => continue,
                Err(reply) => return Attempt::not_made(*reply),
            };
            let arguments = action.arguments(&refs);
            let request = catalog::parse_call(action.tool, arguments.clone()).expect("it was checked when it was read");
            let tab = self.tab_of(&request);
            let mut baseline = Baseline::NotNeeded;
            if needs_proof {
                baseline = match self.baseline(step, tab, self.nodes_of(&request)).await {
                    Ok(baseline) => baseline,
                    Err(reply) => return Attempt::not_made(*reply),
                };
            }
            self.restore_meanings(&action.refs);
            let current = self.current_tab();
            let (_, first_new_tab) = self.engine.next_ids();
            let mut traffic = self.traffic_from_now(tab.or(current));
            let began = Instant::now();
            let reply = self.set_events_aside(self.perform(&request, arguments).await);
            let is_untouched = match reply.code {
                // A ref that has come to mean something else is for the caller to judge.
                Some("stale") => reply.did_nothing && action.refs.is_empty() && !refs.is_empty(),
                // These two find their obstacle while they aim. Other tools may be halfway.
                Some("covered" | "hidden" | "disabled" | "moving") => matches!(action.tool, "click" | "hover"),
                _ => false,
            };
            if is_untouched && has_time() {
                sleep_until(until.min(began + ATTEMPT_GAP)).await;
                continue;
            }
            if let Some(opened) = self.open_tab(self.current_tab().filter(|tab| tab.0 >= first_new_tab)) {
                traffic.add_opened(opened);
            }
            let stayed = self.current_tab() == current;
            let tab = tab.filter(|tab| stayed && self.engine.agents.lock().tabs.contains_key(tab));
            return Attempt { reply, tab, baseline, traffic: Some(traffic) };
        }
    }

    async fn locate(&self, action: &Action, until: Instant) -> Result<Vec<Ref>, Box<Reply>> {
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

    fn nodes_of(&self, request: &Request) -> Vec<NodeKey> {
        let book = &self.engine.agents.lock().refs;
        request.refs.iter().filter_map(|&reference| Some(book.place_of(reference).ok()?.1)).collect()
    }

    fn restore_meanings(&self, refs: &[Ref]) {
        let pinned = self.pinned.lock();
        let book = &mut self.engine.agents.lock().refs;
        for (reference, meaning) in refs.iter().filter_map(|reference| pinned.get_key_value(reference)) {
            if let Ok((tab, node)) = book.place_of(*reference) {
                book.show(&self.caller.agent, tab, &Line { node, meaning: meaning.clone(), ..Line::default() });
            }
        }
    }
}
