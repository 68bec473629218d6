//! The result of a command or a call, in the form in which every door gives it.

use marlin_engine::{Failure, Reply};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// The largest request that any door takes.
pub const REQUEST_LIMIT: usize = 8 << 20;

/// Either way there is an answer to give. The split lets `?` cut a command short.
pub type Outcome<T = Answer> = Result<T, Answer>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub ok: bool,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
    /// A PNG file. It is apart from `data`, in which a script can put any path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<PathBuf>,
}

/// What can go wrong at a door, before a call reaches the engine.
#[derive(Debug, thiserror::Error)]
pub enum DoorError {
    #[error("the arguments are not valid JSON ({0}); give one object, such as {{\"url\": \"example.org\"}}")]
    BadJson(serde_json::Error),
    #[error("the request is larger than {} MB; send less at a time", REQUEST_LIMIT >> 20)]
    TooLarge,
    #[error("send the token from the desk's state.json as \"Authorization: Bearer TOKEN\"")]
    Unauthorized,
    #[error("this {0} is not the desk's own; call it at 127.0.0.1, and not from a web page")]
    Forbidden(&'static str),
    #[error("there is no such route; use GET /health, GET /tools, POST /tools/NAME or /mcp")]
    NoRoute,
    #[error("{0} needs an interactive terminal; if you are an agent, ask your human to run it")]
    NeedsTerminal(&'static str),
    #[error(
        "the desk's daemon ended during the call, which may or may not have taken effect; the next call starts it again"
    )]
    DaemonLost,
    #[error(
        "the desk still runs Marlin {0}, and this is {now}; run `marlin stop` on it, and the next call starts it again \
        with its sign-ins and tabs",
        now = crate::VERSION
    )]
    OldDaemon(semver::Version),
    #[error("no browser could be opened; `marlin open --print` gives the console's address")]
    NoOpener,
    #[error("{0}; see `marlin logs`")]
    Daemon(&'static str),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

impl From<DoorError> for Answer {
    fn from(error: DoorError) -> Self {
        let code = match error {
            DoorError::BadJson(_) => "bad_json",
            DoorError::TooLarge => "too_large",
            DoorError::Unauthorized => "unauthorized",
            DoorError::Forbidden(_) => "forbidden",
            DoorError::NoRoute => "not_found",
            DoorError::NeedsTerminal(_) => "needs_owner",
            DoorError::DaemonLost | DoorError::Daemon(_) => "daemon",
            DoorError::OldDaemon(_) => "outdated",
            DoorError::System(_) | DoorError::NoOpener => "system",
        };
        Self::failure(code, error)
    }
}

impl From<std::io::Error> for Answer {
    fn from(error: std::io::Error) -> Self {
        DoorError::System(error).into()
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self {
            ok: reply.code.is_none(),
            text: reply.text,
            code: reply.code.map(Into::into),
            data: reply.data.map(Box::new),
            picture: reply.picture,
        }
    }
}

impl From<Failure> for Answer {
    fn from(failure: Failure) -> Self {
        Reply::from(failure).into()
    }
}

impl Answer {
    pub fn success(text: impl Into<String>) -> Self {
        Self { ok: true, text: text.into(), code: None, data: None, picture: None }
    }

    pub fn failure(code: &str, cause: impl std::fmt::Display) -> Self {
        Self { ok: false, code: Some(code.into()), ..Self::success(format!("{code}: {cause}")) }
    }

    pub fn with_data(self, data: impl Serialize) -> Self {
        Self { data: serde_json::to_value(data).ok().map(Box::new), ..self }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer is plain data")
    }

    /// The caller's mistake, as opposed to work that failed.
    pub fn is_wrong_call(&self) -> bool {
        matches!(self.code.as_deref(), Some("unknown_tool" | "bad_argument" | "bad_json" | "bad_setting" | "too_large"))
    }

    /// A reader that has gone, such as `head`, is no error.
    pub fn print(&self, json: bool) -> ExitCode {
        let _ = match (json, self.ok) {
            (_, true) if self.text.is_empty() && self.data.is_none() => Ok(()),
            (true, _) => writeln!(std::io::stdout(), "{}", self.to_json()),
            (false, true) => writeln!(std::io::stdout(), "{}", self.text),
            (false, false) => writeln!(std::io::stderr(), "{}", self.text),
        };
        ExitCode::from(u8::from(!self.ok) + u8::from(self.is_wrong_call()))
    }
}

/// Reads a call's arguments. None at all are the same as `{}`.
pub fn parse_arguments(json: &[u8]) -> Result<Value, DoorError> {
    match trim(json) {
        [] => Ok(Value::Null),
        json if json.len() > REQUEST_LIMIT => Err(DoorError::TooLarge),
        json => serde_json::from_slice(json).map_err(DoorError::BadJson),
    }
}

/// Without the space and the byte order mark that editors and shells put around JSON.
pub fn trim(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).trim_ascii()
}
