//! The ways in which a step, a task or a chat can fail, beside those of a single call.

use marlin_engine::{Code, Failure};

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{place}: {problem}")]
    Invalid { place: String, problem: String },
    #[error("the task does not allow {0}; do without it")]
    Forbidden(&'static str),
    #[error("the page has no {target}{}", listed("; it has", .near))]
    NoMatch { target: String, near: Vec<String> },
    #[error("{target} is plain text and no control; to act on it, add the role {role:?}")]
    OnlyText { target: String, role: &'static str },
    #[error("{target} fits {count} elements, so add role, in or nth{}", listed(":", .candidates))]
    Ambiguous {
        target: String,
        count: usize,
        candidates: Vec<String>,
    },
    #[error("{}", .0.join("; "))]
    Unmet(Vec<String>),
    #[error(
        "its checks already passed before the step, which changed nothing and sent nothing; if it has no visible effect, add a request check or mark it \"unproved\": true"
    )]
    NoEffect,
    #[error(
        "its checks already passed before the step, which has had no effect so far; a timer that it set has not fired yet, so add a check for that timer's result"
    )]
    NoEffectYet,
    #[error(
        "its checks already passed before the step, and the browser found the form invalid and did not send it"
    )]
    FormStopped,
    #[error("its checks passed, but {0}")]
    TurnedDown(String),
    #[error("a moment after its step, the page sent {0}")]
    LateRefusal(String),
    #[error("the step was expected to fail{}, and {outcome}", .expected.as_ref().map(|code| format!(" as {code}")).unwrap_or_default())]
    NotAsExpected {
        expected: Option<String>,
        outcome: String,
    },
    #[error("the page was lost and has been loaded again, without what earlier steps put into it")]
    PageLost,
    #[error(
        "a selector may not test attribute values on a page that may hold a secret; use a value or text check"
    )]
    PryingSelector,
    #[error(
        "the steps are still running, and nothing is asked of the owner; go on with wait {{\"approval\": \"{0}\"}}"
    )]
    StillRunning(String),
    #[error("there is no step of {0} to record")]
    NothingRecorded(String),
    #[error(
        "the built-in agent has no key for {0}; store one with: marlin secret set chat --origin {0}"
    )]
    NoKey(String),
    #[error("the model's server {0}")]
    Model(String),
    #[error("the built-in agent stopped at its limit of {0} steps")]
    StepLimit(u32),
    #[error("the built-in agent is still at work; wait for it, or stop it")]
    Busy,
}

fn listed(opening: &str, items: &[String]) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!("{opening} {}", items.join(", "))
    }
}

impl Problem {
    fn code(&self) -> Code {
        match self {
            Self::Invalid { .. } => Code::BadArgument,
            Self::Forbidden(_) | Self::PryingSelector => Code::Refused,
            Self::NoMatch { .. } | Self::OnlyText { .. } => Code::NoMatch,
            Self::Ambiguous { .. } => Code::Ambiguous,
            Self::Unmet(_)
            | Self::TurnedDown(_)
            | Self::LateRefusal(_)
            | Self::NotAsExpected { .. } => Code::CheckFailed,
            Self::NoEffect | Self::NoEffectYet | Self::FormStopped => Code::NoEffect,
            Self::PageLost => Code::Recovered,
            Self::StillRunning(_) => Code::Pending,
            Self::NothingRecorded(_) => Code::NoSteps,
            Self::NoKey(_) => Code::NoKey,
            Self::Model(_) => Code::Model,
            Self::StepLimit(_) => Code::StepLimit,
            Self::Busy => Code::Busy,
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Other {
            code: problem.code(),
            message: problem.to_string(),
        }
    }
}
