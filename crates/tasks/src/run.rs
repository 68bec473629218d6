//! A whole task, from its start to the verdict of `done_when`.

use crate::chat::{Agent, Conversation};
use crate::events::{Ending, Event, Listener, Remark, StepReport};
use crate::evidence::traffic::Traffic;
use crate::format::{Step, Task, Verdict};
use crate::problem::Problem;
use crate::runner::{Probe, Runner, Steps, probe, verify, without_scripts};
use crate::worker::Worker;
use marlin_engine::{Engine, Failed, Failure};
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// How often an agent that says it is done is sent back to work.
const MOST_REMINDERS: usize = 2;

pub(crate) struct Run<'r> {
    engine: &'r Engine,
    worker: &'r Worker,
    runner: &'r Runner,
    task: &'r Task,
    on_event: Listener<'r>,
}

impl<'r> Run<'r> {
    pub fn new(
        engine: &'r Engine,
        worker: &'r Worker,
        task: &'r Task,
        on_event: Listener<'r>,
    ) -> Self {
        Self {
            engine,
            worker,
            runner: worker.runner(),
            task,
            on_event,
        }
    }

    /// Reports all but the ending, which it gives.
    pub async fn carry_out(&self, cancel: &CancellationToken) -> Ending {
        self.engine.vault().refresh().await;
        self.report(Event::Started {
            goal: self.runner.scrub(&self.task.goal),
            steps: self.task.steps.len(),
        });
        let ending = self
            .worker
            .attend(cancel, self.on_event, self.run_steps())
            .await;
        ending.unwrap_or_else(|| failed_ending(self.runner.failure(Failure::Cancelled)))
    }

    fn report(&self, event: Event) {
        (self.on_event)(event);
    }

    async fn run_steps(&self) -> Ending {
        let task = self.task;
        let steps = Steps::new(self.runner, task.timeout_ms.unwrap_or_default(), &[]);
        steps.leave_page_before(task).await;
        let opening = task.opening().expect("it was checked when it was read");
        for (number, step) in opening
            .iter()
            .map(|step| (0, step))
            .chain((1..).zip(&task.steps))
        {
            if let Some(ending) = self.run_step(&steps, number, step).await {
                return ending;
            }
        }
        if task.steps.is_empty() {
            return self.leave_to_agent().await;
        }
        if let Some(failure) = steps.finish_writes().await {
            return self.post_mortem(failure, None).await;
        }
        let (done_when, failure) = self.is_done().await;
        self.ending(done_when, failure).await
    }

    async fn is_done(&self) -> (Vec<Verdict>, Option<Failed>) {
        let patience = self.task.timeout_ms.unwrap_or_default();
        let (probed, failure) = verify(
            self.runner,
            &self.task.done_when,
            None,
            patience,
            &Traffic::default(),
            None,
        )
        .await;
        (probed.verdicts, failure)
    }

    async fn ending(&self, done_when: Vec<Verdict>, failure: Option<Failed>) -> Ending {
        match failure {
            None => Ending {
                ok: true,
                done_when,
                ..Ending::default()
            },
            Some(failure) => Ending {
                done_when,
                ..self.post_mortem(failure, None).await
            },
        }
    }

    /// Gives an ending if the step failed.
    async fn run_step(&self, steps: &Steps<'_>, number: usize, step: &Step) -> Option<Ending> {
        let action = step.action.describe(&|text| self.runner.scrub(text));
        let began = Instant::now();
        self.report(Event::StepStarted {
            step: number,
            action: action.clone(),
        });
        let result = steps.run(step).await;
        self.report(Event::StepEnded(StepReport {
            step: number,
            action,
            ok: result.failure.is_none(),
            failure: result.failure.as_ref().map(Failed::to_string),
            may_have_taken_effect: result.is_in_doubt,
            unproved: result.is_unproved,
            doubt: result.doubt,
            unchanged: result.reply.effects().is_unchanged,
            retried: result.retried,
            checks: result.verdicts,
            reply: result.reply.render(),
            events: self
                .runner
                .take_events()
                .iter()
                .map(ToString::to_string)
                .collect(),
            screenshot: result.reply.picture,
            ms: began.elapsed().as_millis() as u64,
        }));
        let ending = self
            .post_mortem(result.failure?, result.tab.map(|tab| tab.0))
            .await;
        Some(Ending {
            failed_step: Some(number),
            ..ending
        })
    }

    async fn post_mortem(&self, failure: Failed, tab: Option<u64>) -> Ending {
        if self.runner.session().current_tab().is_none() {
            return failed_ending(failure);
        }
        let screenshot = self
            .runner
            .call_tool("screenshot", json!({ "tab": tab }))
            .await
            .picture;
        let page = Some(
            self.runner
                .call_tool("snapshot", json!({ "tab": tab }))
                .await
                .render(),
        );
        Ending {
            screenshot,
            page,
            ..failed_ending(failure)
        }
    }

    async fn leave_to_agent(&self) -> Ending {
        let task = self.task;
        // Script is not tried beforehand, since it would keep the agent from signing in.
        let checks = without_scripts(&task.done_when);
        let has_script = checks.len() < task.done_when.len();
        let was_unmet = match probe(
            self.runner,
            Probe {
                checks,
                is_baseline: true,
                ..Probe::default()
            },
            None,
        )
        .await
        {
            Ok(probed) => probed.verdicts.iter().any(|verdict| !verdict.holds),
            // There is no page yet.
            Err(_) => true,
        };
        let (done_when, failure) = self.delegate(was_unmet).await;
        Ending {
            held_from_start: !was_unmet && !has_script,
            ..self.ending(done_when, failure).await
        }
    }

    /// The built-in agent finds the steps. What it says of its own success counts for nothing.
    async fn delegate(&self, was_unmet: bool) -> (Vec<Verdict>, Option<Failed>) {
        let task = self.task;
        let mut agent = match Agent::new(self.engine, self.worker, Some(task), self.on_event).await
        {
            Ok(agent) => agent,
            Err(failure) => return (Vec::new(), Some(self.runner.failure(failure))),
        };
        let checks: Vec<_> = task
            .done_when
            .iter()
            .map(|check| check.describe(&|text| self.runner.scrub(text)))
            .collect();
        let page = self
            .runner
            .call_tool("snapshot", Value::Null)
            .await
            .render();
        let mut message = format!(
            "{}\n\nYou are done when all of this holds:\n{}",
            task.goal,
            checks.join("\n")
        );
        let mut conversation = Conversation::default();
        let mut page = Some(page);
        for reminders in 0.. {
            let worked = agent.answer(&mut conversation, &message, page.take()).await;
            let (verdicts, failure) = self.is_done().await;
            match (worked, failure) {
                (Err(failure), None) if was_unmet => {
                    let text = format!(
                        "The goal was reached, and then the agent failed as {}",
                        self.runner.failure(failure)
                    );
                    self.report(Event::Agent(Remark::Notice { text }));
                    return (verdicts, None);
                }
                (Ok(()), Some(_)) if reminders < MOST_REMINDERS && !verdicts.is_empty() => {
                    message = format!(
                        "You are not done: {}",
                        Problem::Unmet(Verdict::complaints(&verdicts))
                    );
                    self.report(Event::Agent(Remark::Notice {
                        text: message.clone(),
                    }));
                }
                (Ok(()), failure) => return (verdicts, failure),
                (Err(failure), _) => return (verdicts, Some(self.runner.failure(failure))),
            }
        }
        unreachable!("the reminders end")
    }
}

fn failed_ending(failed: Failed) -> Ending {
    Ending::failed(failed.code, &failed)
}
