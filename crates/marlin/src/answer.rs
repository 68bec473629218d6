//! The result of a command or a call, in the form in which every door gives it.

use marlin_engine::{Code, Failure, Reply};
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
    pub code: Option<AnswerCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
    /// A PNG file. It is apart from `data`, in which a script can put any path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<PathBuf>,
}

/// A daemon may be newer than its client, and give a code that this program does not know.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum AnswerCode {
    Known(Code),
    Newer(String),
}

impl From<Code> for AnswerCode {
    fn from(code: Code) -> Self {
        Self::Known(code)
    }
}

impl From<String> for AnswerCode {
    fn from(name: String) -> Self {
        Code::from_name(&name).map_or(Self::Newer(name), Self::Known)
    }
}

impl std::fmt::Display for AnswerCode {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Known(code) => code.fmt(out),
            Self::Newer(name) => out.write_str(name),
        }
    }
}

/// What can go wrong at a server, before a call reaches the engine.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error(
        "the arguments are not valid JSON ({0}); give one object, such as {{\"url\": \"example.org\"}}"
    )]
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
        now = crate::version::VERSION
    )]
    OldDaemon(semver::Version),
    #[error("no browser could be opened; `marlin open --print` gives the console's address")]
    NoOpener,
    #[error("{0}; see `marlin logs`")]
    Daemon(&'static str),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

impl From<ServerError> for Answer {
    fn from(error: ServerError) -> Self {
        let code = match error {
            ServerError::BadJson(_) => Code::BadJson,
            ServerError::TooLarge => Code::TooLarge,
            ServerError::Unauthorized => Code::Unauthorized,
            ServerError::Forbidden(_) => Code::Forbidden,
            ServerError::NoRoute => Code::NotFound,
            ServerError::NeedsTerminal(_) => Code::NeedsOwner,
            ServerError::DaemonLost | ServerError::Daemon(_) => Code::Daemon,
            ServerError::OldDaemon(_) => Code::Outdated,
            ServerError::System(_) | ServerError::NoOpener => Code::System,
        };
        Self::failure(code, error)
    }
}

impl From<std::io::Error> for Answer {
    fn from(error: std::io::Error) -> Self {
        ServerError::System(error).into()
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self {
            ok: reply.failure().is_none(),
            text: reply.render(),
            code: reply.code().map(AnswerCode::Known),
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
        Self {
            ok: true,
            text: text.into(),
            code: None,
            data: None,
            picture: None,
        }
    }

    pub fn failure(code: Code, cause: impl std::fmt::Display) -> Self {
        Self {
            ok: false,
            code: Some(AnswerCode::Known(code)),
            ..Self::success(format!("{code}: {cause}"))
        }
    }

    pub fn with_data(self, data: impl Serialize) -> Self {
        Self {
            data: serde_json::to_value(data).ok().map(Box::new),
            ..self
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer is plain data")
    }

    pub fn known_code(&self) -> Option<Code> {
        match self.code {
            Some(AnswerCode::Known(code)) => Some(code),
            _ => None,
        }
    }

    /// The caller's mistake, as opposed to work that failed.
    pub fn is_wrong_call(&self) -> bool {
        matches!(
            self.known_code(),
            Some(
                Code::UnknownTool
                    | Code::BadArgument
                    | Code::BadJson
                    | Code::BadSetting
                    | Code::TooLarge
            )
        )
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
pub fn parse_arguments(json: &[u8]) -> Result<Value, ServerError> {
    match trim(json) {
        [] => Ok(Value::Null),
        json if json.len() > REQUEST_LIMIT => Err(ServerError::TooLarge),
        json => serde_json::from_slice(json).map_err(ServerError::BadJson),
    }
}

/// Without the space and the byte order mark that editors and shells put around JSON.
pub fn trim(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(json)
        .trim_ascii()
}
