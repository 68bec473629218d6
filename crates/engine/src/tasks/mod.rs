//! Checked tasks, batches, recordings and the built-in agent. All of them act through one [`runner::Runner`].

mod action;
mod batch;
mod chat;
mod check;
mod difference;
mod format;
mod journal;
mod probe;
mod proof;
mod propose;
mod request;
mod run;
mod runner;
mod schema;
mod step;
mod target;
mod traffic;
mod unheard;
mod verify;

pub(crate) use batch::Batch;
pub(crate) use chat::Chats;
pub use chat::{Message, Remark, Transcript};
pub use check::Verdict;
pub use format::{LARGEST_FILE, Task};
pub(crate) use journal::Journal;
pub use journal::Recording;
pub use run::{Ending, Event, StepReport};
pub(crate) use runner::{Runner, Work};
pub use schema::schema;
pub use step::IN_DOUBT;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{place}: {problem}")]
    Invalid { place: String, problem: String },
    #[error("the task does not allow {0}; do without it")]
    Forbidden(&'static str),
    #[error("the page has no {target}{}", listed("; it has", .near))]
    NoMatch { target: String, near: Vec<String> },
    #[error("{target} fits {count} elements, so add role, in or nth{}", listed(":", .candidates))]
    Ambiguous { target: String, count: usize, candidates: Vec<String> },
    #[error("{}", .0.join("; "))]
    Unmet(Vec<String>),
    #[error(
        "its checks held before the step, which changed nothing and sent nothing; if it works unseen, check for its request or mark it \"unproved\": true"
    )]
    NoEffect,
    #[error(
        "its checks held before the step, which has shown no effect so far, though a timer that it set is still to come; check for what that does"
    )]
    NoEffectYet,
    #[error("the step was expected to fail{}, and {outcome}", .expected.as_ref().map(|code| format!(" as {code}")).unwrap_or_default())]
    NotAsExpected { expected: Option<String>, outcome: String },
    #[error("the page was lost and has been loaded again, without what earlier steps put into it")]
    PageLost,
    #[error("a selector may not test attribute values on a page that may hold a secret; use a value or text check")]
    PryingSelector,
    #[error("the batch is still running; go on with wait {{\"approval\": \"{0}\"}}")]
    StillRunning(String),
    #[error("there is no step of {0} to record; steps are kept until the desk stops")]
    NothingRecorded(String),
    #[error("the built-in agent has no key for {0}; store one with: marlin secret set chat --origin {0}")]
    NoKey(String),
    #[error("the model's server {0}")]
    Model(String),
    #[error("the built-in agent stopped at its limit of {0} steps")]
    StepLimit(u32),
    #[error("the built-in agent is still at work; wait for it, or stop it")]
    Busy,
}

fn listed(opening: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{opening} {}", items.join(", ")) }
}

impl Problem {
    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::Invalid { .. } => "bad_argument",
            Self::Forbidden(_) | Self::PryingSelector => "refused",
            Self::NoMatch { .. } => "no_match",
            Self::Ambiguous { .. } => "ambiguous",
            Self::Unmet(_) | Self::NotAsExpected { .. } => "check_failed",
            Self::NoEffect | Self::NoEffectYet => "no_effect",
            Self::PageLost => "recovered",
            Self::StillRunning(_) => "pending",
            Self::NothingRecorded(_) => "no_steps",
            Self::NoKey(_) => "no_key",
            Self::Model(_) => "model",
            Self::StepLimit(_) => "step_limit",
            Self::Busy => "busy",
        }
    }
}
