//! What can go wrong, as facts. The advice that goes with them is the engine's.

use crate::prompts::dialog::Dialog;
use marlin_snapshot::NodeKey;
use serde::Deserialize;
use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

/// Why input cannot reach an element.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Obstacle {
    Gone,
    Hidden,
    /// It has no area for a pointer to reach.
    ForScreenReaders,
    Disabled,
    Readonly,
    NotField,
    Unfocusable,
    /// It left the pointer every time.
    Moving,
    Covered {
        role: String,
        name: String,
        /// The cover will not go away by itself.
        lasting: bool,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {program:?}: {source}")]
    Spawn { program: PathBuf, source: io::Error },
    #[error("{program:?} did not start as a browser; its last output was {output:?}")]
    NotStarted { program: PathBuf, output: String },
    #[error("the browser has closed")]
    BrowserClosed,
    #[error("the tab has closed")]
    TabClosed,
    #[error("the tab crashed")]
    Crashed,
    #[error(
        "the tab has lost its page, which was the answer to a form, and loading it would send that form again"
    )]
    FormResultLost,
    #[error("the browser stopped answering, and has been ended")]
    BrowserHung,
    #[error("a dialog is open")]
    Dialog(Dialog),
    #[error("no dialog is open")]
    NoDialog,
    #[error("the page's script does not yield")]
    Unresponsive,
    #[error("the page changed while it was being read")]
    DocumentReplaced,
    #[error("input cannot reach the element")]
    Obstructed(NodeKey, Obstacle),
    #[error("the page did not load: {reason}")]
    NavigationFailed { url: String, reason: String },
    #[error(
        "no page came in time: the server sent nothing or only the start of a stream, or the old page did not let go"
    )]
    NavigationTimeout,
    #[error("{0}")]
    Script(String),
    #[error("the script did not finish in time")]
    ScriptTimeout,
    #[error("{0:?} is not a key")]
    UnknownKey(String),
    #[error("the text is not in the format of a {0} field")]
    Format(String),
    #[error("the field takes one file")]
    SingleFile,
    #[error("the element neither opened a file chooser nor took a drop")]
    TakesNoFiles,
    #[error("the point is outside the viewport of {width}x{height}")]
    OutsideViewport { width: f64, height: f64 },
    #[error("the browser refused the {setting}: {reason}")]
    NotEmulated {
        setting: &'static str,
        reason: String,
    },
    #[error("the browser refused the extension: {0}")]
    Extension(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Protocol(marlin_cdp::Error),
}

impl From<marlin_cdp::Error> for Error {
    fn from(error: marlin_cdp::Error) -> Self {
        match error {
            marlin_cdp::Error::Closed => Self::BrowserClosed,
            marlin_cdp::Error::Detached => Self::DocumentReplaced,
            marlin_cdp::Error::Timeout(_) => Self::Unresponsive,
            other => Self::Protocol(other),
        }
    }
}
