//! What each agent has done of late, as steps. It holds typed text, so it is on disk only while the
//! desk is stopped.

use super::inputs::Inputs;
use super::moves::allow_moves;
use super::proposal::{
    Place, Proposal, check_typed_texts, forbid_errors, is_confirmation, relax_writes,
};
use super::propose::{LARGEST_STEP, propose, scrub_texts};
use super::shared_values;
use crate::evidence::traffic::{Traffic, WATCH, is_write};
use crate::format::action::{saves, tool_named};
use crate::format::{Check, FORMAT, LARGEST_FILE, Subject, Target, Values};
use crate::problem::Problem;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use marlin_engine::{CallRecord, Code, Desk, Effect, Failure, Result, Session};
use marlin_snapshot::text::counted;
use marlin_vault::Scrubber;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{HashSet, VecDeque};
use tokio_util::sync::CancellationToken;

const STEPS_KEPT: usize = 200;
const AGENTS_KEPT: usize = 32;
pub const STORED_STEPS: &str = "steps.json";
const FILE_FORMAT: u32 = 1;

/// Comparing two pages takes time, which no reply should wait for.
type Promised = Shared<BoxFuture<'static, Option<Proposal>>>;

/// The agent that acted last comes last.
#[derive(Default)]
pub(crate) struct Journal {
    agents: Mutex<VecDeque<History>>,
    /// Ends the watch for polls, so that a stop need not wait for it.
    stopping: CancellationToken,
}

#[derive(Clone, Default)]
struct History {
    agent: String,
    /// Each with the bytes of its arguments and addresses.
    steps: VecDeque<(Promised, usize)>,
    dropped: usize,
    /// An action has failed since the last of the steps.
    has_failed: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    agents: Vec<(String, Vec<Proposal>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub agent: String,
    pub task: Value,
    /// What its author should look at before trusting it.
    pub warnings: Vec<String>,
}

impl Journal {
    /// Takes up the steps from before the last stop.
    pub fn open(desk: &Desk) -> Self {
        let journal = Self::default();
        let path = desk.file(STORED_STEPS);
        match marlin_os::read_versioned::<Stored>(&path, FILE_FORMAT) {
            Ok(stored) => {
                for (agent, proposals) in stored.into_iter().flat_map(|stored| stored.agents) {
                    for proposal in proposals {
                        let size = proposal.action.to_string().len();
                        journal.push(
                            &agent,
                            std::future::ready(Some(proposal)).boxed().shared(),
                            size,
                        );
                    }
                }
                drop(std::fs::remove_file(path));
            }
            Err(error) => tracing::warn!("cannot read {STORED_STEPS}: {error}"),
        }
        journal
    }

    pub async fn store(&self, desk: &Desk, scrubber: &Scrubber) -> Result<()> {
        self.stopping.cancel();
        let histories = self.agents.lock().clone();
        let mut agents = Vec::new();
        for History { agent, steps, .. } in histories {
            let made = join_all(steps.into_iter().map(|(step, _)| step)).await;
            agents.push((agent, made.into_iter().flatten().collect()));
        }
        if agents.is_empty() {
            return Ok(());
        }
        let mut stored = json!(Stored {
            format: FILE_FORMAT,
            agents
        });
        scrub_texts(scrubber, &mut stored["agents"]);
        let path = desk.file(STORED_STEPS);
        tokio::task::block_in_place(|| marlin_os::write_json(&path, &stored))
            .map_err(Failure::file(&path))
    }

    /// How many steps the agent's last job has: those since it last opened an address, before it
    /// first gave one of these values.
    pub async fn last_job(&self, agent: &str, values: &Values) -> Option<usize> {
        let steps = self
            .agents
            .lock()
            .iter()
            .find(|history| history.agent == agent)?
            .steps
            .clone();
        let made = join_all(steps.into_iter().map(|(step, _)| step)).await;
        let proposals: Vec<_> = made.into_iter().flatten().collect();
        let inputs = Inputs::new(values).ok()?;
        let mut missing: HashSet<_> = values.keys().collect();
        let start = proposals.iter().rposition(|proposal| {
            for name in inputs.given_in(&proposal.action) {
                missing.remove(name);
            }
            missing.is_empty()
                && matches!(
                    proposal.action["action"].as_str(),
                    Some("navigate" | "new_tab")
                )
        })?;
        Some(proposals.len() - start)
    }

    /// Takes any call, and keeps those that worked and that a replay needs. `traffic` was marked
    /// before the call.
    pub fn add(
        &self,
        record: CallRecord,
        named: Vec<(String, Target)>,
        traffic: Traffic,
        session: &Session,
    ) {
        let only_reads = tool_named(record.tool).is_ok_and(|spec| spec.effect == Effect::Reads)
            && record.tool != "wait"
            && !saves(&record.arguments);
        // A tab's id means nothing in a replay, so a change of tab is worked out from the steps
        // around it.
        let may_have_worked = record.failure.is_none()
            || record.tool == "login" && record.failure == Some(Code::Unknown);
        if !may_have_worked && !only_reads {
            self.note_failure(&record.agent);
        }
        if !may_have_worked || only_reads || record.tool == "switch_tab" {
            return;
        }
        let addresses: usize = [&record.before.url, &record.after.url]
            .into_iter()
            .flatten()
            .map(String::len)
            .sum();
        let size = record.arguments.to_string().len().min(LARGEST_STEP) + addresses;
        let tab = record.before.tab;
        let sent = traffic.sent();
        let agent = record.agent.clone();
        let session = session.clone();
        let stopping = self.stopping.clone();
        let promised = tokio::spawn(async move {
            let mut proposal = tokio::task::spawn_blocking(move || propose(record, &named))
                .await
                .ok()??;
            if proposal.is_unseen && !sent.is_empty() || sent.iter().any(is_write) {
                // A poll is known for one only when it comes again. A form's post is none.
                if !sent
                    .iter()
                    .any(|sent| sent.kind == "Document" && is_write(sent) && sent.status.is_some())
                {
                    stopping
                        .run_until_cancelled(tokio::time::sleep(WATCH))
                        .await;
                }
                let mut sent = traffic.revise(&sent);
                sent.retain(|request| session.may_read(&request.url));
                proposal.check_requests(&sent, &session.scrubber(tab));
            }
            Some(proposal)
        });
        self.push(
            &agent,
            promised.map(|made| made.ok().flatten()).boxed().shared(),
            size,
        );
    }

    /// Takes the checks that have held after the agent's last step.
    pub fn note_checks(&self, agent: &str, checks: &[Check]) {
        let as_asked = |check: &Check| match &check.subject {
            Subject::Text(text) if check.rests_on_absence() => {
                Some(json!({ "type": "text", "value": text, "state": "absent" }))
            }
            Subject::Text(text) => Some(json!({ "type": "text", "value": text })),
            _ => None,
        };
        let texts: Vec<_> = checks.iter().filter_map(as_asked).collect();
        let mut agents = self.agents.lock();
        let history = agents.iter_mut().find(|history| history.agent == agent);
        if let Some((step, size)) = history.and_then(|history| history.steps.back_mut()) {
            *size += texts
                .iter()
                .map(|text| text.to_string().len())
                .sum::<usize>();
            let with_texts = |mut proposal: Proposal| {
                proposal.asked_texts = texts;
                proposal
            };
            *step = step
                .clone()
                .map(|made| made.map(with_texts))
                .boxed()
                .shared();
        }
    }

    pub fn note_failure(&self, agent: &str) {
        let mut agents = self.agents.lock();
        if let Some(history) = agents.iter_mut().find(|history| history.agent == agent) {
            history.has_failed = true;
        }
    }

    fn push(&self, agent: &str, step: Promised, size: usize) {
        let mut agents = self.agents.lock();
        let own = agents
            .iter()
            .position(|history| history.agent == agent)
            .and_then(|at| agents.remove(at));
        let mut history = own.unwrap_or_else(|| History {
            agent: agent.to_owned(),
            ..History::default()
        });
        history.steps.push_back((step, size));
        history.has_failed = false;

        while history.steps.len() > STEPS_KEPT
            || history.steps.iter().map(|(_, size)| size).sum::<usize>() > LARGEST_FILE
        {
            history.steps.pop_front();
            history.dropped += 1;
        }
        if agents.len() == AGENTS_KEPT {
            agents.pop_front();
        }
        agents.push_back(history);
    }

    /// A task that repeats the `last` steps of an agent, or of the one that acted last. `scrubber`
    /// may know secrets that were not known when a step was made. `now` is where the agent is.
    pub async fn recording(
        &self,
        agent: Option<&str>,
        last: Option<usize>,
        values: &Values,
        scrubber: &Scrubber,
        now: Place,
    ) -> Result<Recording> {
        let nothing = || {
            Problem::NothingRecorded(
                agent.map_or("any agent".into(), |name| format!("agent {name}")),
            )
        };
        let is_wanted = |history: &&History| agent.is_none_or(|agent| agent == history.agent);
        let history = self
            .agents
            .lock()
            .iter()
            .rfind(is_wanted)
            .cloned()
            .ok_or_else(nothing)?;
        let History {
            agent,
            steps: promised,
            dropped,
            has_failed,
        } = history;
        let made = join_all(promised.into_iter().map(|(step, _)| step)).await;
        let mut proposals: Vec<_> = made.into_iter().flatten().collect();
        let mut warnings = Vec::new();
        if dropped > 0 && last.is_none_or(|last| last > proposals.len()) {
            warnings.push(format!(
                "the start: it lacks {} that the desk no longer keeps",
                counted(dropped, "earlier step")
            ));
        }
        if has_failed {
            warnings.push("the end: it lacks the last action, which failed".into());
        }
        proposals.drain(..proposals.len().saturating_sub(last.unwrap_or(usize::MAX)));
        // A replay closes its own tabs, and needs a page for `done_when`.
        while proposals
            .pop_if(|last| last.action["action"] == "close_tab")
            .is_some()
        {}
        relax_writes(&mut proposals);
        check_typed_texts(&mut proposals);
        forbid_errors(&mut proposals);
        let mut unbound = values.clone();
        let bindings = shared_values::bind(&mut unbound, &mut proposals)?;
        let inputs = Inputs::new(&unbound)?;
        if !values.is_empty() && !proposals.is_empty() {
            inputs.open(&mut proposals)?;
        }
        for binding in &bindings {
            proposals
                .iter_mut()
                .for_each(|proposal| binding.open(proposal));
        }
        for proposal in &mut proposals {
            inputs.add_asked_texts(proposal);
        }
        allow_moves(&mut proposals, &inputs, now);
        // Many sites lead back to wherever their user was before the form.
        if let Some(end) = proposals.last_mut().filter(|end| end.is_confirmed_form()) {
            end.checks.retain(|check| check["type"] != "url");
        }
        let (Some(first), Some(end)) = (proposals.first(), proposals.last()) else {
            return Err(nothing().into());
        };

        let is_opening = matches!(
            first.action["action"].as_str(),
            Some("navigate" | "new_tab")
        );
        let start = if is_opening {
            first.action.get("url").cloned()
        } else {
            first
                .from
                .1
                .as_ref()
                .map(|address| inputs.opened_address(address).0.into())
        };
        let mut done_when = end.checks.clone();
        // The step has checked those, and a confirmation may be a toast that has gone since.
        done_when.retain(|check| check["type"] != "request" && !is_confirmation(check));
        if end.is_confirmed_form() {
            let origin = end.to.1.as_deref().and_then(marlin_policy::parse_origin);
            done_when.push(json!({ "type": "url", "value": origin.unwrap_or("http".into()) }));
        }
        if !done_when.iter().any(|check| check["type"] == "url") {
            done_when.extend(
                end.to
                    .1
                    .as_deref()
                    .map(|address| inputs.address_check(address)),
            );
        }
        let mut steps = Vec::new();
        let mut tab = None;
        for (
            index,
            Proposal {
                action,
                checks,
                warning,
                is_unproved,
                from,
                to,
                ..
            },
        ) in proposals.iter().enumerate()
        {
            let opens_a_tab = matches!(action["action"].as_str(), Some("new_tab" | "wait_for_tab"));
            if let (true, Some(url)) = (tab.is_some() && from.0 != tab && !opens_a_tab, &from.1) {
                let address = url.split(['?', '#']).next();
                steps.push(json!({ "do": { "action": "wait_for_tab", "match": address }, "check": [inputs.address_check(url)] }));
            }
            tab = to.0;
            if index > 0 || !is_opening || proposals.len() == 1 {
                let mut step = json!({ "do": action, "check": checks });
                if *is_unproved {
                    step["unproved"] = true.into();
                }
                steps.push(step);
                warnings.extend(
                    warning
                        .as_ref()
                        .map(|warning| format!("step {}: {warning}", steps.len())),
                );
            }
        }
        let mut task = json!({ "format": FORMAT, "id": "recorded", "goal": format!("Repeat the steps of {agent}") });
        if !values.is_empty() {
            task["inputs"] = values
                .keys()
                .map(|name| (name.clone(), json!({})))
                .collect();
        }
        if let Some(start) = start {
            task["start"] = start;
        }
        task["steps"] = steps.into();
        task["done_when"] = done_when.into();
        scrub_texts(scrubber, &mut task);
        Ok(Recording {
            agent,
            task,
            warnings,
        })
    }
}
