//! The whole of a run, as `result.json` and the report give it.

use jiff::Timestamp;
use marlin_tasks::{Ending, IN_DOUBT, Remark, StepReport};
use serde::Serialize;

/// The content of `result.json`. Pictures are named relative to it.
#[derive(Serialize)]
pub struct RunResult {
    pub format: u32,
    pub id: String,
    pub goal: String,
    pub started: Timestamp,
    pub ms: i64,
    #[serde(flatten)]
    pub ending: Ending,
    pub steps_in_task: usize,
    pub steps: Vec<StepReport>,
    /// What the built-in agent said and did.
    pub agent: Vec<Remark>,
}

impl RunResult {
    /// What a pass does not show, if anything.
    pub fn unproved(&self) -> Option<String> {
        let steps: Vec<_> = self
            .steps
            .iter()
            .filter(|step| step.unproved)
            .map(|step| step.step.to_string())
            .collect();
        match &steps[..] {
            _ if self.ending.held_from_start => {
                Some("it is unproved: done_when held before the agent began".into())
            }
            [] => None,
            [step] => Some(format!("step {step} is unproved")),
            _ => Some(format!("steps {} are unproved", steps.join(", "))),
        }
    }

    pub fn doubt(&self) -> Option<String> {
        let step = self
            .steps
            .last()
            .filter(|step| step.may_have_taken_effect)?;
        Some(format!("Step {}, {}: {IN_DOUBT}", step.step, step.action))
    }
}
