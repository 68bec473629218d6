//! What leaves the engine. The only way to make a reply is through the scrubber.

use crate::Failure;
use marlin_vault::Scrubber;
use serde_json::Value;
use std::path::PathBuf;

#[derive(Debug)]
#[non_exhaustive]
pub struct Reply {
    pub text: String,
    /// A stable name for the failure, if the call failed.
    pub code: Option<&'static str>,
    /// For programs.
    pub data: Option<Value>,
    /// A screenshot's file.
    pub picture: Option<PathBuf>,
    /// The call is known to have ended before its tool began.
    pub(crate) did_nothing: bool,
    pub(crate) effects: Effects,
}

/// What was seen to follow from a call's input.
#[derive(Debug, Clone, Default)]
pub(crate) struct Effects {
    /// The reply says that nothing changed.
    pub is_unchanged: bool,
    /// The page asked for a tab, a download, a file or a printout.
    pub reached_browser: bool,
    /// The page sent a WebSocket message.
    pub sent_message: bool,
    /// Until then, a timer that the input set may still send something.
    pub last_timer: Option<tokio::time::Instant>,
    /// Texts that showed while the action settled, and may be gone.
    pub passing: Vec<String>,
    /// The code of the step at which a batch stopped.
    pub failed_step: Option<&'static str>,
}

impl Reply {
    pub(crate) fn scrubbed(
        scrubber: &Scrubber,
        text: &str,
        code: Option<&'static str>,
        mut data: Option<Value>,
    ) -> Self {
        data.iter_mut().for_each(|data| scrub_json(scrubber, data));
        Self {
            text: scrubber.scrub(text.trim_end()).into_owned(),
            code,
            data,
            picture: None,
            did_nothing: false,
            effects: Effects::default(),
        }
    }
}

/// For failures from before a desk runs, when there is no secret to know of.
impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self::scrubbed(&Scrubber::default(), &failure.sentence(), Some(failure.code()), None)
    }
}

pub(crate) fn scrub_json(scrubber: &Scrubber, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_json(scrubber, item)),
        Value::Object(members) => {
            *members = std::mem::take(members)
                .into_iter()
                .map(|(key, member)| (scrubber.scrub(&key).into_owned(), member))
                .collect();
            members.values_mut().for_each(|member| scrub_json(scrubber, member));
        }
        Value::String(text) => *text = scrubber.scrub(text).into_owned(),
        Value::Number(number) => {
            if let std::borrow::Cow::Owned(scrubbed) = scrubber.scrub(&number.to_string()) {
                *value = scrubbed.into();
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
