//! What a run or a chat tells of itself as it goes on.

use crate::format::Verdict;
use marlin_engine::{Code, Failed};
use marlin_snapshot::text::counted;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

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
    /// One more row of a file has been run, or none yet.
    Rows(Tally),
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
    /// What the page or its server has said against it, if it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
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

/// How the rows of a file stand.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub passed: usize,
    /// Of those, in an earlier run.
    pub earlier: usize,
    /// And those with a step that nothing proved.
    pub unproved: usize,
    /// These changed nothing, and can be run again.
    pub failed: usize,
    /// These may have gone through, and are never run again.
    pub unsure: usize,
    pub left: usize,
}

impl Tally {
    /// A run whose every row has been dealt with is still no success while one of them is in doubt.
    pub(crate) fn shortfall(&self) -> Option<Failed> {
        (self.unsure > 0).then(|| Failed {
            code: Code::Unknown,
            message: format!(
                "look at the site for {} that may have gone through",
                counted(self.unsure, "row")
            ),
        })
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let all = self.passed + self.failed + self.unsure + self.left;
        write!(out, "{} of {} passed", self.passed, counted(all, "row"))?;
        let others = [
            (self.earlier, "of them in an earlier run"),
            (self.unproved, "of them with an unproved step"),
            (self.failed, "failed"),
            (
                self.unsure,
                "may have gone through and will not be repeated",
            ),
            (self.left, "not run"),
        ];
        let mut others = others.into_iter().filter(|(count, _)| *count > 0);
        others.try_for_each(|(count, words)| write!(out, ", {count} {words}"))
    }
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
    pub fn failed(code: impl ToString, sentence: impl ToString) -> Self {
        Self {
            code: Some(code.to_string()),
            failure: Some(sentence.to_string()),
            ..Self::default()
        }
    }
}

pub(crate) type Listener<'l> = &'l (dyn Fn(Event) + Sync);

/// One thing that was said or done. It is scrubbed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Remark {
    Owner {
        text: String,
    },
    /// The next piece of what the model writes.
    Text {
        text: String,
    },
    Call {
        text: String,
    },
    /// The start of the reply to the last call.
    Result {
        text: String,
        ok: bool,
    },
    Notice {
        text: String,
    },
    Failure {
        text: String,
    },
}

impl Remark {
    pub(crate) fn text_mut(&mut self) -> &mut String {
        let (Self::Owner { text }
        | Self::Text { text }
        | Self::Call { text }
        | Self::Result { text, .. }
        | Self::Notice { text }
        | Self::Failure { text }) = self;
        text
    }

    /// Pieces of one text are joined.
    pub fn add_to(self, remarks: &mut Vec<Self>) {
        match (remarks.last_mut(), self) {
            (Some(Self::Text { text }), Self::Text { text: more }) => text.push_str(&more),
            (_, remark) => remarks.push(remark),
        }
    }
}
