//! One run of a task for a caller who wants to hear only how it ended.

use crate::evidence::traffic::Traffic;
use crate::format::Task;
use crate::runner::{IN_DOUBT, Runner, Steps, verify};
use marlin_engine::{Effect, Failed, PartKind};
use marlin_snapshot::text::cut;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Copy)]
pub(crate) struct Job<'j> {
    pub runner: &'j Runner,
    /// For a reply that cannot wait for the end.
    pub progress: &'j watch::Sender<String>,
    pub stopping: &'j CancellationToken,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub failure: Option<Failed>,
    /// Running it again could do its work twice.
    pub may_have_gone_through: bool,
    pub is_unproved: bool,
    /// What its reading steps said.
    pub output: String,
}

impl Job<'_> {
    pub(super) async fn run(self, task: &Task, heading: &str) -> Outcome {
        let runner = self.runner;
        let patience = task.timeout_ms.unwrap_or_default();
        let steps = Steps::new(runner, patience, &[]);
        steps.leave_page_before(task).await;
        let opening = task.opening().expect("it was checked when it was read");
        let all = task.steps.len();
        // A page may keep its data itself, so its last press counts although it sent nothing.
        let last_press = task
            .steps
            .iter()
            .rposition(|step| step.action.needs_proof())
            .map(|index| index + 1);
        let mut outcome = Outcome::default();
        for (number, step) in opening
            .iter()
            .map(|step| (0, step))
            .chain((1..).zip(&task.steps))
        {
            let action = step.action.describe(&|text| runner.scrub(text));
            self.progress.send_replace(format!(
                "{heading}Step {number} of {all} is under way: {action}. {IN_DOUBT}"
            ));
            let result = steps.run(step).await;
            let has_pressed = Some(number) == last_press
                && result.reply.effects().has_begun
                && result.reply.failure().is_none();
            let has_pressed = has_pressed || step.action.needs_proof() && result.has_sent;
            outcome.may_have_gone_through |=
                number > 0 && (result.has_written || result.is_in_doubt || has_pressed);
            outcome.is_unproved |= result.is_unproved;
            if let Some(failed) = result.failure {
                let message = format!(
                    "step {number} of {all}, {action}: {}",
                    cut(&failed.message, 1000)
                );
                outcome.failure = Some(Failed { message, ..failed });
                return outcome;
            }
            if step.action.effect == Effect::Reads && step.action.tool != "wait"
                || step.action.tool == "extract"
            {
                let said = result
                    .reply
                    .parts()
                    .iter()
                    .filter(|part| part.kind != PartKind::LooseEnd);
                outcome.output.extend(said.map(|part| part.text.as_str()));
            } else {
                let findings = result
                    .reply
                    .parts()
                    .iter()
                    .filter(|part| part.kind == PartKind::Finding);
                outcome
                    .output
                    .extend(findings.map(|part| part.text.as_str()));
            }
        }
        outcome.failure = steps.finish_writes().await;
        if outcome.failure.is_some() {
            return outcome;
        }
        let (_, failure) = verify(
            runner,
            &task.done_when,
            None,
            patience,
            &Traffic::default(),
            None,
        )
        .await;
        outcome.failure = failure.map(|failed| Failed {
            message: format!("done_when: {}", failed.message),
            ..failed
        });
        outcome
    }
}
