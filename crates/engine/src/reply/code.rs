//! The stable names of failures, which programs may rely on.

use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use std::fmt;

/// It is written in snake case, as `bad_argument`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    // Of a call.
    UnknownTool,
    BadArgument,
    BadSetting,
    Damaged,
    File,
    NoBrowser,
    Declined,
    Refused,
    NeedsOwner,
    VaultLocked,
    NoStore,
    BadExtension,
    NoExtension,
    Stale,
    Disabled,
    Unknown,
    NoSecret,
    NotAccepted,
    NoForm,
    Rejected,
    Pending,
    Expired,
    OwnerBusy,
    NoTab,
    TooManyTabs,
    Recovered,
    NoHistory,
    UnknownRef,
    Hidden,
    NotEditable,
    Moving,
    Covered,
    NoOption,
    Timeout,
    Fault,
    Cancelled,
    Crashed,
    Dialog,
    NoDialog,
    Unresponsive,
    NavigationFailed,
    ScriptError,
    BrowserError,

    // Of a step, a task or a chat.
    NoMatch,
    Ambiguous,
    CheckFailed,
    NoEffect,
    NoSteps,
    NoKey,
    Model,
    StepLimit,
    Busy,

    // Of a request that did not reach the engine.
    BadJson,
    TooLarge,
    Unauthorized,
    Forbidden,
    NotFound,
    Daemon,
    Outdated,
    System,

    // Of one of the owner's commands.
    Doctor,
    NoClient,
    Setup,
    Demo,
    Unchecked,
    TaskFailed,
    Download,
    NoUpdates,
    BadSignature,
    BadRelease,
    Downgrade,
}

impl Code {
    pub fn from_name(name: &str) -> Option<Self> {
        let name: StrDeserializer<Error> = name.into_deserializer();
        Self::deserialize(name).ok()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn a_code_is_read_as_it_is_written() {
        assert_eq!(Code::TooManyTabs.to_string(), "too_many_tabs");
        assert_eq!(Code::from_name("too_many_tabs"), Some(Code::TooManyTabs));
        assert_eq!(Code::from_name("TooManyTabs"), None);
    }
}
