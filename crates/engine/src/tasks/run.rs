//! A whole task, from its start to the verdict of `done_when`.

use super::chat::{Agent, Conversation};
use super::check::Verdict;
use super::format::Step;
use super::probe::Probe;
use super::runner::Failed;
use super::traffic::Traffic;
use super::verify::without_scripts;
use super::{Problem, Remark, Runner, Task};
use crate::{Caller, Engine, Failure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// How often an agent that says it is done is sent back to work.
const MOST_REMINDERS: usize = 2;

/// Every text in an event is scrubbed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started {
        goal: String,
        steps: usize,
    },
    /// Step 0 goes to `start`.
    StepStarted {
        step: usize,
        action: String,
    },
    StepEnded(StepReport),
    /// The owner has been asked.
    Waiting {
        approval: String,
    },
    Agent(Remark),
    Ended(Ending),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepReport {
    pub step: usize,
    pub action: String,
    pub ok: bool,
    pub failure: Option<String>,
    /// It failed or was cut short, and what became of its input is not known.
    pub may_have_taken_effect: bool,
    /// It passed with nothing to show that it worked.
    pub unproved: bool,
    /// Its reply says that nothing changed.
    pub unchanged: bool,
    /// Why each earlier attempt failed.
    pub retried: Vec<String>,
    pub checks: Vec<Verdict>,
    pub reply: String,
    pub events: Vec<String>,
    pub screenshot: Option<PathBuf>,
    pub ms: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ending {
    pub ok: bool,
    pub code: Option<String>,
    pub failure: Option<String>,
    pub failed_step: Option<usize>,
    pub done_when: Vec<Verdict>,
    /// `done_when` held before the built-in agent began, so it says nothing of the agent's work.
    #[serde(default)]
    pub held_from_start: bool,
    /// Of the page on which the task failed.
    pub screenshot: Option<PathBuf>,
    pub page: Option<String>,
}

impl Ending {
    pub fn failed((code, text): (&str, String)) -> Self {
        Self { code: Some(code.into()), failure: Some(text), ..Self::default() }
    }
}

pub(super) type Listener<'l> = &'l (dyn Fn(Event) + Sync);

impl Engine {
    /// With `is_guest`, the caller exists for this run only, and its tabs are closed afterwards.
    pub async fn run_task(
        self: Arc<Self>,
        task: Task,
        caller: Caller,
        is_guest: bool,
        cancel: CancellationToken,
        hear: impl Fn(Event) + Sync,
    ) {
        let patience = task.timeout_ms.unwrap_or_default();
        // What the built-in agent works out is worth recording. Written steps are on file already.
        let runner = Runner { patience, is_recorded: task.steps.is_empty(), ..Runner::new(self.clone(), caller) };
        drop(self.stored(false).await);
        hear(Event::Started { goal: runner.scrub(&task.goal), steps: task.steps.len() });
        let ending = runner.attended(&cancel, &hear, runner.run(&task, &hear)).await;
        if is_guest {
            runner.leave().await;
        }
        hear(Event::Ended(ending.unwrap_or_else(|| Ending::failed(runner.failure(Failure::Cancelled)))));
    }
}

impl Runner {
    /// Tells of each card that the work puts up. `None` if it is cancelled, or the desk stops.
    pub(super) async fn attended<T>(
        &self,
        cancel: &CancellationToken,
        hear: Listener<'_>,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut cards = self.approval.subscribe();
        let telling = async {
            while cards.changed().await.is_ok() {
                let card = cards.borrow_and_update().clone();
                card.into_iter().for_each(|card| hear(Event::Waiting { approval: card.id }));
            }
        };
        tokio::select! {
            biased;
            () = cancel.cancelled() => None,
            () = self.engine.stopping.cancelled() => None,
            done = work => Some(done),
            () = telling => None,
        }
    }

    async fn run(&self, task: &Task, hear: Listener<'_>) -> Ending {
        let opening = task.opening().expect("it was checked when it was read");
        for (number, step) in opening.iter().map(|step| (0, step)).chain((1..).zip(&task.steps)) {
            if let Some(ending) = self.reported_step(number, step, hear).await {
                return ending;
            }
        }
        if task.steps.is_empty() {
            return self.planned(task, hear).await;
        }
        let (done_when, failure) = self.is_done(task).await;
        self.ending(done_when, failure).await
    }

    async fn is_done(&self, task: &Task) -> (Vec<Verdict>, Option<Failed>) {
        let (probed, failure) = self.verify(&task.done_when, None, self.patience, &Traffic::default()).await;
        (probed.verdicts, failure)
    }

    async fn ending(&self, done_when: Vec<Verdict>, failure: Option<Failed>) -> Ending {
        match failure {
            None => Ending { ok: true, done_when, ..Ending::default() },
            Some(failure) => Ending { done_when, ..self.post_mortem(failure, None).await },
        }
    }

    /// Gives an ending if the step failed.
    async fn reported_step(&self, number: usize, step: &Step, hear: Listener<'_>) -> Option<Ending> {
        let (action, began) = (step.action.describe(&|text| self.scrub(text)), Instant::now());
        hear(Event::StepStarted { step: number, action: action.clone() });
        let outcome = self.step(step).await;
        let events = std::mem::take(&mut *self.events.lock());
        hear(Event::StepEnded(StepReport {
            step: number,
            action,
            ok: outcome.failure.is_none(),
            failure: outcome.failure.clone().map(|(_, text)| text),
            may_have_taken_effect: outcome.is_in_doubt,
            unproved: outcome.is_unproved,
            unchanged: outcome.reply.effects.is_unchanged,
            retried: outcome.retried,
            checks: outcome.verdicts,
            reply: outcome.reply.text,
            events,
            screenshot: outcome.reply.picture,
            ms: began.elapsed().as_millis() as u64,
        }));
        let ending = self.post_mortem(outcome.failure?, outcome.tab.map(|tab| tab.0)).await;
        Some(Ending { failed_step: Some(number), ..ending })
    }

    async fn post_mortem(&self, failure: (&str, String), tab: Option<u64>) -> Ending {
        if self.current_tab().is_none() {
            return Ending::failed(failure);
        }
        let screenshot = self.tool("screenshot", json!({ "tab": tab })).await.picture;
        let page = Some(self.tool("snapshot", json!({ "tab": tab })).await.text);
        Ending { screenshot, page, ..Ending::failed(failure) }
    }

    async fn planned(&self, task: &Task, hear: Listener<'_>) -> Ending {
        // Script is not tried beforehand, since it would keep the agent from signing in.
        let checks = without_scripts(&task.done_when);
        let has_script = checks.len() < task.done_when.len();
        let was_unmet = match self.probe(Probe { checks, is_baseline: true, ..Probe::default() }, None).await {
            Ok(probed) => probed.verdicts.iter().any(|verdict| !verdict.holds),
            // There is no page yet.
            Err(_) => true,
        };
        let (done_when, failure) = self.delegate(task, was_unmet, hear).await;
        Ending { held_from_start: !was_unmet && !has_script, ..self.ending(done_when, failure).await }
    }

    /// The built-in agent finds the steps. What it says of its own success counts for nothing.
    async fn delegate(&self, task: &Task, was_unmet: bool, hear: Listener<'_>) -> (Vec<Verdict>, Option<Failed>) {
        let mut agent = match Agent::new(self, Some(task), hear).await {
            Ok(agent) => agent,
            Err(failure) => return (Vec::new(), Some(self.failure(failure))),
        };
        let checks: Vec<_> = task.done_when.iter().map(|check| check.describe(&|text| self.scrub(text))).collect();
        let page = self.tool("snapshot", Value::Null).await.text;
        let mut message = format!("{}\n\nYou are done when all of this holds:\n{}", task.goal, checks.join("\n"));
        let (mut conversation, mut page) = (Conversation::default(), Some(page));
        for reminders in 0.. {
            let worked = agent.answer(&mut conversation, &message, page.take()).await;
            let (verdicts, failure) = self.is_done(task).await;
            match (worked, failure) {
                (Err(failure), None) if was_unmet => {
                    let text =
                        format!("The goal was reached, and then the agent failed as {}", self.failure(failure).1);
                    hear(Event::Agent(Remark::Notice { text }));
                    return (verdicts, None);
                }
                (Ok(()), Some(_)) if reminders < MOST_REMINDERS && !verdicts.is_empty() => {
                    message = format!("You are not done: {}", Problem::Unmet(Verdict::complaints(&verdicts)));
                    hear(Event::Agent(Remark::Notice { text: message.clone() }));
                }
                (Ok(()), failure) => return (verdicts, failure),
                (Err(failure), _) => return (verdicts, Some(self.failure(failure))),
            }
        }
        unreachable!("the reminders end")
    }

    async fn leave(&self) {
        let owned = |(tab, used): (&crate::TabId, &crate::agents::TabUse)| {
            (used.owner.as_ref() == Some(&self.caller.agent) && self.engine.owner_has(*tab).is_none()).then_some(tab.0)
        };
        let tabs: Vec<_> = self.engine.agents.lock().tabs.iter().filter_map(owned).collect();
        for tab in tabs {
            self.tool("close_tab", json!({ "tab": tab })).await;
        }
        self.engine.release(&self.caller.agent);
    }
}
