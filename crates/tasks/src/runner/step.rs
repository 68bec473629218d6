//! One step: its action, its checks and its proof, and when it may be tried again.

use super::calls::Runner;
use super::late_write::LateWrite;
use super::loading::FinishLoading;
use super::probe::{Locate, Located};
use super::proof::{Baseline, Proof, baseline, proof};
use super::verify::verify;
use crate::evidence::traffic::{Traffic, is_message};
use crate::format::action::Action;
use crate::format::{Expectation, Patience, Step, Task, Verdict};
use crate::problem::Problem;
use marlin_browser::TabId;
use marlin_engine::{Code, Effect, Failed, Ref, Reply, Request, catalog};
use marlin_snapshot::{Line, NodeKey};
use parking_lot::Mutex;
use serde_json::json;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// What is said of work that was cut short.
pub const IN_DOUBT: &str = "Started, and may have taken effect";

/// A search holds the tab's turn, so it lets go this often.
const SEARCH_SLICE: Duration = Duration::from_secs(2);
/// An action that fails at once is not tried more often than this.
const ATTEMPT_GAP: Duration = Duration::from_millis(250);
/// Failures that another attempt cannot mend, or must not try to.
const FINAL: [Code; 7] = [
    Code::Refused,
    Code::Declined,
    Code::Expired,
    Code::Rejected,
    Code::BadArgument,
    Code::Ambiguous,
    Code::Cancelled,
];
/// Failures of the browser, the desk or the file. They say nothing of the site, so `"expect_fail":
/// true` is not met.
const MISHAPS: [Code; 7] = [
    Code::Cancelled,
    Code::Crashed,
    Code::Recovered,
    Code::Unresponsive,
    Code::Fault,
    Code::BrowserError,
    Code::BadArgument,
];
/// With the mishaps, the failures that leave open what became of input that was sent.
const UNFINISHED: [Code; 4] = [
    Code::Timeout,
    Code::Unknown,
    Code::NavigationFailed,
    Code::NoTab,
];

pub(crate) struct StepResult {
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
    /// It sent something that a server may have acted on.
    pub has_written: bool,
    /// It sent a server anything at all. Some sites write on a GET.
    pub has_sent: bool,
    /// It passed, though nothing shows for certain that it worked.
    pub is_unproved: bool,
    /// What the page or its server has said against it.
    pub doubt: Option<String>,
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
        Self {
            reply,
            tab: None,
            baseline: Baseline::NotNeeded,
            traffic: None,
        }
    }

    fn is_in_doubt(&self, action: &Action, code: Code) -> bool {
        let Some(traffic) = &self.traffic else {
            return false;
        };
        // An address can be opened again.
        if !self.reply.effects().has_begun
            || action.effect != Effect::Acts
            || action.tool == "navigate"
        {
            return false;
        }
        let is_cut_short =
            code != Code::BadArgument && MISHAPS.contains(&code) || UNFINISHED.contains(&code);
        is_cut_short
            || traffic.is_unanswered()
            || self.reply.effects().last_timer > Some(Instant::now())
    }
}

/// Runs the steps of one task or batch.
pub(crate) struct Steps<'r> {
    runner: &'r Runner,
    /// For a step that gives no timeout of its own.
    patience: Patience,
    /// What refs meant when the caller last saw them. It does not see the replies between steps.
    pinned: HashMap<Ref, Line>,
    /// The load that an earlier step has left unfinished.
    loading: Mutex<Option<(TabId, Instant)>>,
    late_write: Mutex<Option<LateWrite>>,
}

impl<'r> Steps<'r> {
    pub fn new(runner: &'r Runner, patience: Patience, steps: &[Step]) -> Self {
        let refs = steps.iter().flat_map(|step| &step.action.refs);
        let pinned = refs
            .filter_map(|&reference| Some((reference, runner.session().seen_element(reference)?)));
        Self {
            runner,
            patience,
            pinned: pinned.collect(),
            loading: Mutex::default(),
            late_write: Mutex::default(),
        }
    }

    /// Going to an address with a fragment may keep the page, with all that an earlier run left in it.
    pub async fn leave_page_before(&self, task: &Task) {
        let session = self.runner.session();
        let tab = session.current_tab().and_then(|tab| session.tab(tab));
        if task.start.as_ref().is_some_and(|start| start.contains('#'))
            && tab.is_some_and(|tab| !tab.is_blank())
        {
            // What stands in the way, the opening step will find.
            self.runner
                .call_tool("navigate", json!({ "url": "about:blank" }))
                .await;
        }
    }

    /// Lets the page send what the steps so far have left for later.
    pub async fn finish_writes(&self) -> Option<Failed> {
        let late_write = self.late_write.lock().take()?;
        late_write.wait(self.runner).await
    }

    pub(crate) async fn run(&self, step: &Step) -> StepResult {
        let patience = step.timeout_ms.unwrap_or(self.patience);
        let has_element = !step.action.targets.is_empty() || !step.action.refs.is_empty();
        let loading = self
            .loading
            .lock()
            .take_if(|_| step.action.effect == Effect::Acts && has_element);
        if let Some((tab, began)) = loading {
            // What has gone wrong with the tab, the step itself will find.
            self.runner
                .call_aside(Request::reading(FinishLoading { began }, Some(tab)))
                .await;
        }
        let mut retried = Vec::new();
        let mut unmet = None;
        let mut has_broken_server = false;
        loop {
            let mut attempt = self.act(step, Instant::now() + patience.0).await;
            if let Some(loading) = attempt.reply.effects().unfinished_load {
                *self.loading.lock() = Some(loading);
            }
            // An earlier attempt's result may have come late.
            if let Some(before) = unmet.take() {
                attempt.baseline = Baseline::Unmet(before);
            }
            let (verdicts, judged) = self.judge_attempt(step, &attempt, patience).await;
            let is_in_doubt = judged
                .as_ref()
                .is_err_and(|failed| attempt.is_in_doubt(&step.action, failed.code));
            has_broken_server |= attempt
                .traffic
                .as_ref()
                .is_some_and(Traffic::has_broken_server);
            if let Err(failed) = &judged
                && retried.len() < step.retries.into()
                && !FINAL.contains(&failed.code)
                && !is_in_doubt
                && !self.may_have_written(&attempt).await
            {
                retried.push(failed.to_string());
                if let Baseline::Unmet(before) = attempt.baseline {
                    unmet = Some(before);
                }
                continue;
            }
            if judged.is_ok() && step.action.needs_proof() {
                self.runner.note_checks(&step.check);
            }
            let is_unproved = matches!(judged, Ok(Proof::Doubtful | Proof::Disputed(_)))
                || step.unproved && judged == Ok(Proof::None);
            let doubt = match &judged {
                Ok(Proof::Disputed(message)) => Some(self.runner.scrub(message)),
                _ => None,
            };
            (attempt.reply).put_findings(doubt.iter().map(|doubt| format!("... {doubt}")));
            let failure = self.against_expectation(&step.expect_fail, judged.err(), is_in_doubt);
            if let Some(failed) = &failure {
                self.report_unlisted(step, &attempt, failed.code);
            }
            let is_in_doubt =
                (is_in_doubt || has_broken_server && !retried.is_empty()) && failure.is_some();
            if let Some(traffic) = attempt
                .traffic
                .as_ref()
                .filter(|_| step.action.effect == Effect::Acts)
            {
                let mut late_write = self.late_write.lock();
                let tab = attempt.tab.or(self.runner.session().current_tab());
                *late_write =
                    LateWrite::after(late_write.take(), tab, attempt.reply.effects(), traffic);
            }
            let has_written = attempt
                .traffic
                .as_ref()
                .is_some_and(Traffic::may_have_written)
                || attempt.reply.effects().sent_message;
            let sent = attempt
                .traffic
                .as_ref()
                .map(Traffic::sent)
                .unwrap_or_default();
            return StepResult {
                has_written,
                has_sent: sent.iter().any(is_message),
                reply: attempt.reply,
                verdicts,
                failure,
                retried,
                tab: attempt.tab,
                is_in_doubt,
                is_unproved,
                doubt,
            };
        }
    }

    /// A popup, a WebSocket or a worker that outlives its page can write with no request in the
    /// step's logs.
    async fn may_have_written(&self, Attempt { reply, traffic, .. }: &Attempt) -> bool {
        let Some(traffic) = traffic else { return false };
        if traffic.may_have_written()
            || reply.effects().reached_browser
            || reply.effects().sent_message
        {
            return true;
        }
        let session = self.runner.session();
        let origins: Vec<_> = traffic
            .tabs()
            .filter_map(|tab| session.tab(tab))
            .flat_map(|tab| tab.frames().origins())
            .collect();
        reply.effects().has_begun && session.has_lasting_worker(&origins).await
    }

    /// The verdicts of the checks, and then the failure or the step's proof.
    async fn judge_attempt(
        &self,
        step: &Step,
        attempt: &Attempt,
        patience: Patience,
    ) -> (Vec<Verdict>, Result<Proof, Failed>) {
        // Where `login` cannot tell whether it worked, the step's checks can.
        let is_left_to_checks = |failed: &&Failed| {
            step.action.tool == "login" && failed.code == Code::Unknown && !step.check.is_empty()
        };
        if let Some(failure) = attempt
            .reply
            .failure()
            .filter(|failed| !is_left_to_checks(failed))
            .cloned()
        {
            return (Vec::new(), Err(failure));
        }
        if step.check.is_empty() {
            return (Vec::new(), Ok(Proof::None));
        }
        let traffic = attempt.traffic.clone().unwrap_or_default();
        let effects = attempt.reply.effects();
        let (probed, failure) = verify(
            self.runner,
            &step.check,
            attempt.tab,
            patience,
            &traffic,
            effects.parting.as_ref(),
        )
        .await;
        if let Some(failure) = failure {
            return (probed.verdicts, Err(failure));
        }
        let mut judged = proof(
            self.runner,
            &step.check,
            &attempt.baseline,
            &probed,
            effects,
            &traffic,
        )
        .await;
        if judged == Ok(Proof::None)
            && matches!(attempt.baseline, Baseline::Held { .. })
            && !step.unproved
        {
            let has_timer = effects.last_timer > Some(Instant::now());
            judged = Err(self.runner.failure(if effects.stopped_form {
                Problem::FormStopped
            } else if has_timer {
                Problem::NoEffectYet
            } else {
                Problem::NoEffect
            }));
        }
        (probed.verdicts, judged)
    }

    fn against_expectation(
        &self,
        expectation: &Expectation,
        failure: Option<Failed>,
        is_in_doubt: bool,
    ) -> Option<Failed> {
        let code = failure.as_ref().map(|failed| failed.code);
        let expected = match expectation {
            Expectation::Fails(false) => return failure,
            Expectation::Fails(true)
                if is_in_doubt || code.is_some_and(|code| MISHAPS.contains(&code)) =>
            {
                return failure;
            }
            Expectation::Fails(true) => None,
            Expectation::FailsAs(code) => Some(marlin_snapshot::text::clean(code)),
        };
        if code.is_some_and(|code| {
            expected
                .as_ref()
                .is_none_or(|expected| Code::from_name(expected) == Some(code))
        }) {
            return None;
        }
        let outcome = failure.map_or("it worked".into(), |failed| {
            format!("it failed as {failed}")
        });
        Some(
            self.runner
                .failure(Problem::NotAsExpected { expected, outcome }),
        )
    }

    /// The owner's list has the action's own failure already, but not that of a search or a check.
    fn report_unlisted(&self, step: &Step, attempt: &Attempt, code: Code) {
        let tool = match (&attempt.traffic, attempt.reply.code()) {
            (None, _) => {
                if step.action.effect == Effect::Acts {
                    self.runner.note_failure();
                }
                step.action.tool
            }
            (Some(_), None) => "check",
            (Some(_), Some(_)) => return,
        };
        let target = step
            .action
            .targets
            .first()
            .map(|(_, target)| target.describe(&|text| self.runner.scrub(text)));
        let tab = attempt.tab.or(self.runner.session().current_tab());
        self.runner
            .session()
            .report_failure(tool, tab, &target.unwrap_or_default(), code);
    }

    /// Tries until the time is up, but only while it is certain that nothing has reached the page.
    async fn act(&self, step: &Step, until: Instant) -> Attempt {
        let action = &step.action;
        // A step that must fail does so by its action or its checks, and not for want of proof.
        let needs_proof = action.needs_proof()
            && !step.check.is_empty()
            && !matches!(step.expect_fail, Expectation::Fails(true));
        if matches!(action.tool, "navigate" | "history" | "close_tab")
            && let Some(failed) = self.finish_writes().await
        {
            return Attempt::not_made(failed.into());
        }
        let has_time = || Instant::now() < until;
        loop {
            let Located { refs, remarks } = match self.locate(action, until).await {
                Ok(located) => located,
                Err(reply)
                    if matches!(reply.code(), Some(Code::NoMatch | Code::Stale)) && has_time() =>
                {
                    continue;
                }
                Err(reply) => return Attempt::not_made(*reply),
            };
            let request = catalog::parse(action.tool, action.arguments(&refs))
                .expect("it was checked when it was read");
            let tab = self.runner.tab_of(&request);
            let mut before = Baseline::NotNeeded;
            if needs_proof {
                before = match baseline(self.runner, step, tab, self.nodes_of(&request)).await {
                    Ok(baseline) => baseline,
                    Err(reply) => return Attempt::not_made(*reply),
                };
            }
            self.restore_meanings(&action.refs);
            let current = self.runner.session().current_tab();
            let first_new_tab = self.runner.session().next_tab();
            let mut traffic = self.runner.traffic_from_now(tab.or(current));
            let began = Instant::now();
            let mut reply = self
                .runner
                .set_events_aside(self.runner.perform(request, &action.targets).await);
            reply.put_findings(remarks.iter().map(|remark| self.runner.scrub(remark)));
            let is_untouched = match reply.code() {
                // A ref that has come to mean something else is for the caller to judge.
                Some(Code::Stale) => {
                    !reply.effects().has_begun && action.refs.is_empty() && !refs.is_empty()
                }
                // These two find their obstacle while they aim. Other tools may be halfway.
                Some(Code::Covered | Code::Hidden | Code::Disabled | Code::Moving) => {
                    matches!(action.tool, "click" | "hover")
                }
                _ => false,
            };
            if is_untouched && has_time() {
                sleep_until(until.min(began + ATTEMPT_GAP)).await;
                continue;
            }
            if let Some(opened) = self.runner.open_tab(
                self.runner
                    .session()
                    .current_tab()
                    .filter(|tab| *tab >= first_new_tab),
            ) {
                traffic.add_opened(opened);
            }
            let stayed = self.runner.session().current_tab() == current;
            let tab = tab.filter(|tab| stayed && self.runner.session().tab(*tab).is_some());
            return Attempt {
                reply,
                tab,
                baseline: before,
                traffic: Some(traffic),
            };
        }
    }

    async fn locate(&self, action: &Action, until: Instant) -> Result<Located, Box<Reply>> {
        if action.targets.is_empty() {
            return Ok(Located::default());
        }
        let locate = Locate {
            targets: action
                .targets
                .iter()
                .map(|(_, target)| target.clone())
                .collect(),
            // A click on a heading must not stand in for one on the button that has not come yet.
            may_be_text: action.effect != Effect::Acts || action.tool == "extract",
            until: Some(until.min(Instant::now() + SEARCH_SLICE)),
            ..Locate::default()
        };
        let found = locate.found.clone();
        self.runner
            .try_aside(Request::reading(locate, action.tab))
            .await?;
        Ok(std::mem::take(&mut found.lock()))
    }

    fn nodes_of(&self, request: &Request) -> Vec<NodeKey> {
        request
            .refs
            .iter()
            .filter_map(|&reference| Some(self.runner.session().place_of(reference)?.1))
            .collect()
    }

    fn restore_meanings(&self, refs: &[Ref]) {
        for (reference, element) in refs
            .iter()
            .filter_map(|reference| self.pinned.get_key_value(reference))
        {
            self.runner.session().restore_element(*reference, element);
        }
    }
}
