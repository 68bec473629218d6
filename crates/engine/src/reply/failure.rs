//! Every way in which a call can fail: a stable code, the cause, and the next move.

use super::advice::{browser_advice, choices_advice, obstacle_advice};
use super::code::Code;
use super::reference::Ref;
use marlin_browser::{Dialog, Error as BrowserError, Obstacle, TabId};
use marlin_policy::{Question, Refusal};
use marlin_snapshot::Meaning;
use marlin_snapshot::text::{cut, quote_up_to};
use std::io;
use std::path::{Path, PathBuf};

const LONGEST_SENTENCE: usize = 2500;

pub type Result<T> = std::result::Result<T, Failure>;

/// What an agent is told of a card that the owner has yet to answer.
#[derive(Debug, Clone)]
pub struct Waiting {
    pub id: String,
    /// Why the owner is asked, where the call alone does not show that.
    pub reason: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("there is no tool {}; the tools are {}", quote_up_to(.name, 40), .known.join(", "))]
    UnknownTool {
        name: String,
        known: Vec<&'static str>,
    },
    #[error("{0}")]
    BadArgument(String),
    #[error("in {place}: {problem}")]
    BadSetting { place: String, problem: String },
    #[error(
        "{path:?} cannot be read ({problem}) and was left as it is; restore it, update Marlin, or move it away"
    )]
    Damaged { path: PathBuf, problem: String },
    #[error("{path:?}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("nothing was done, because audit.jsonl cannot be written: {0}")]
    Audit(io::Error),
    #[error(
        "no Chrome, Edge, Chromium or Brave was found; install one with {}, or set MARLIN_BROWSER to its path",
        marlin_os::INSTALL_ADVICE
    )]
    NoBrowser,
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The pipeline turns this into a card, so no reply has it.
    #[error("only the owner may allow this")]
    NeedsOwner(Box<Question>),
    #[error("{}the owner has been asked and has not answered yet; go on with wait {{\"approval\": \"{}\"}}", .0.reason, .0.id)]
    Pending(Waiting),
    #[error("the owner said no, and will not be asked this again today; go on without it")]
    Declined,
    #[error(
        "the owner did not answer in {0} s, so nothing was done; tell them what you need, then ask again"
    )]
    Expired(u64),
    #[error("{0} requests are waiting for the owner already; wait for their answers")]
    TooManyApprovals(usize),
    #[error("the owner has taken over {0}, so nothing was done; try again, or work in another tab")]
    OwnerHasTab(TabId),
    #[error(
        "the owner is using this desk's profile with `marlin browse`; try again when they have closed that window"
    )]
    OwnerIsBrowsing,

    #[error(transparent)]
    Vault(#[from] marlin_vault::Error),
    #[error("{0}")]
    NoSecret(&'static str),
    #[error(
        "the field did not keep the secret, so it was cleared and nothing was submitted; use ask_human"
    )]
    SecretNotTaken,
    #[error(
        "no sign-in form was found; open one, or type the username, go on to the password and call login again, or use fill_secret"
    )]
    NoSignInForm,
    #[error("{0}; the fields have been cleared, so do not try again before the owner has helped")]
    Rejected(String),
    #[error("{0} did not accept the password; login again asks the owner for another")]
    RejectedByServer(String),
    #[error("{0}")]
    SignInUnknown(&'static str),

    #[error("the extension cannot be installed: {0}")]
    Package(#[from] marlin_package::Error),
    #[error("no installed extension matches {0}; extensions lists them")]
    NoExtension(String),
    #[error("{0} is switched off; use enable_extension")]
    ExtensionOff(String),
    #[error(
        "the wallet's request changed after Marlin checked it, so nothing was signed; look at it again"
    )]
    RequestChanged,
    #[error(
        "the wallet did not enable its confirming button, so nothing was signed; read its page for the reason"
    )]
    WalletNotReady,
    #[error(
        "Marlin began to confirm, but cannot tell that the wallet has signed; read its page before you try again"
    )]
    WalletUnfinished,

    #[error("you have no tab yet; navigate to open one, or see tabs and use switch_tab")]
    NoTab,
    #[error("{0} is not open; tabs lists those that are")]
    UnknownTab(TabId),
    #[error("{0} tabs are open, which is the limit; close some with close_tab")]
    TooManyTabs(usize),
    #[error(
        "the page was lost and has been loaded again, so nothing was done; check it and repeat the call"
    )]
    Recovered,
    #[error(
        "your page at {0} was the answer to a form, so it was not loaded again after the restart; that form has been sent, so navigate there and check"
    )]
    FormResultGone(String),
    #[error(
        "the owner has had the cookies and storage of {0} erased and its tabs closed, so nothing was filled; navigate to the sign-in page again"
    )]
    SiteCleared(String),
    #[error("{0:?} changed after the owner allowed it, so nothing was given; repeat the call")]
    FileChanged(PathBuf),
    #[error(
        "the browser offers no way past this certificate, not even to the owner; the site must mend it"
    )]
    NoWayPastWarning,
    #[error("there is no page to go {0} to; use navigate")]
    NoHistory(&'static str),

    #[error("{0} was never given out; use a ref from a reply, or find the element")]
    UnknownRef(Ref),
    #[error("{reference}{} is gone from the page; use a ref from a newer reply", .was.as_ref().map(|was| format!(" ({was})")).unwrap_or_default())]
    Gone {
        reference: Ref,
        was: Option<Box<Meaning>>,
    },
    #[error(
        "{reference} was {was} and is now {now}; nothing was done, so repeat the call only if that is what you want"
    )]
    Changed {
        reference: Ref,
        was: Box<Meaning>,
        now: Box<Meaning>,
    },
    #[error("{reference} {}", obstacle_advice(.obstacle))]
    Obstructed {
        reference: String,
        obstacle: Obstacle,
    },
    #[error("{reference} has no choice {}{}", quote_up_to(.wanted, 80), choices_advice(.choices))]
    NoOption {
        reference: Ref,
        wanted: String,
        choices: Vec<String>,
    },
    #[error("{reference} did not take the input and {state}; read the page for the reason")]
    NotAccepted { reference: Ref, state: String },
    /// Text from the page in it has been scrubbed and quoted.
    #[error("{0}")]
    NotAsTyped(String),
    #[error(
        "the page holds a password or a token, which would show in the PDF; clear that field, or use screenshot"
    )]
    PasswordInPdf,
    #[error(
        "a password or a token shows {0}, so it could not be masked in the screenshot; use snapshot"
    )]
    SecretInPicture(&'static str),

    /// One of a crate that builds on the engine, such as a task's.
    #[error("{message}")]
    Other { code: Code, message: String },
    #[error("{0}; look at the page, or wait again")]
    WaitedInVain(String),
    #[error(
        "the call did not finish in 45 s, and may have taken effect; use snapshot to see how far it got"
    )]
    Deadline,
    #[error(
        "the browser or the vault's key store was not ready in 45 s, so nothing was done; try again, or see `marlin doctor`"
    )]
    NotReady,
    #[error("Marlin hit an internal error, which `marlin logs` shows; the desk is still running")]
    Fault,
    #[error("the call was cancelled; if it had started, it may have taken effect")]
    Cancelled,
    #[error("{}", browser_advice(.0))]
    Browser(#[from] BrowserError),
}

impl Failure {
    pub fn argument(problem: impl Into<String>) -> Self {
        Self::BadArgument(problem.into())
    }

    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File {
            path: path.to_owned(),
            source,
        }
    }

    pub(crate) fn damaged(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |problem| Self::Damaged {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }

    pub fn code(&self) -> Code {
        match self {
            Self::UnknownTool { .. } => Code::UnknownTool,
            Self::BadArgument(_) | Self::Browser(BrowserError::NotEmulated { .. }) => {
                Code::BadArgument
            }
            Self::BadSetting { .. } => Code::BadSetting,
            Self::Damaged { .. } => Code::Damaged,
            Self::File { .. } | Self::Audit(_) => Code::File,
            Self::NoBrowser => Code::NoBrowser,
            Self::Refused(Refusal::ScriptDeclined(_)) => Code::Declined,
            Self::Refused(_) | Self::PasswordInPdf | Self::SecretInPicture(_) => Code::Refused,
            Self::NeedsOwner(_) => Code::NeedsOwner,
            Self::Vault(marlin_vault::Error::Damaged { .. }) => Code::Damaged,
            Self::Vault(marlin_vault::Error::Key { .. }) => Code::VaultLocked,
            Self::Vault(marlin_vault::Error::Io(_)) => Code::File,
            Self::Vault(_) => Code::BadArgument,
            Self::Package(marlin_package::Error::Web(_) | marlin_package::Error::StoreAnswer) => {
                Code::NoStore
            }
            Self::Package(_) | Self::Browser(BrowserError::Extension(_)) => Code::BadExtension,
            Self::NoExtension(_) | Self::ExtensionOff(_) => Code::NoExtension,
            Self::RequestChanged | Self::FileChanged(_) => Code::Stale,
            Self::WalletNotReady => Code::Disabled,
            Self::WalletUnfinished => Code::Unknown,
            Self::NoSecret(_) => Code::NoSecret,
            Self::SecretNotTaken => Code::NotAccepted,
            Self::NoSignInForm => Code::NoForm,
            Self::Rejected(_) | Self::RejectedByServer(_) => Code::Rejected,
            Self::SignInUnknown(_) => Code::Unknown,
            Self::Pending(_) => Code::Pending,
            Self::Declined => Code::Declined,
            Self::Expired(_) => Code::Expired,
            Self::TooManyApprovals(_) | Self::OwnerHasTab(_) | Self::OwnerIsBrowsing => {
                Code::OwnerBusy
            }
            Self::NoTab | Self::UnknownTab(_) | Self::FormResultGone(_) => Code::NoTab,
            Self::TooManyTabs(_) => Code::TooManyTabs,
            Self::Recovered | Self::SiteCleared(_) => Code::Recovered,
            Self::NoWayPastWarning => Code::NavigationFailed,
            Self::NoHistory(_) => Code::NoHistory,
            Self::UnknownRef(_) => Code::UnknownRef,
            Self::Gone { .. } | Self::Changed { .. } => Code::Stale,
            Self::Obstructed { obstacle, .. }
            | Self::Browser(BrowserError::Obstructed(_, obstacle)) => match obstacle {
                Obstacle::Gone => Code::Stale,
                Obstacle::Hidden | Obstacle::ForScreenReaders => Code::Hidden,
                Obstacle::Disabled => Code::Disabled,
                Obstacle::Readonly | Obstacle::NotField | Obstacle::Unfocusable => {
                    Code::NotEditable
                }
                Obstacle::Moving => Code::Moving,
                Obstacle::Covered { .. } => Code::Covered,
            },
            Self::NoOption { .. } => Code::NoOption,
            Self::NotAccepted { .. }
            | Self::NotAsTyped(_)
            | Self::Browser(BrowserError::TakesNoFiles) => Code::NotAccepted,
            Self::WaitedInVain(_) | Self::Deadline | Self::NotReady => Code::Timeout,
            Self::Other { code, .. } => *code,
            Self::Fault => Code::Fault,
            Self::Cancelled => Code::Cancelled,
            Self::Browser(error) => match error {
                BrowserError::Spawn { .. } | BrowserError::NotStarted { .. } => Code::NoBrowser,
                BrowserError::BrowserClosed
                | BrowserError::BrowserHung
                | BrowserError::Crashed
                | BrowserError::FormResultLost => Code::Crashed,
                BrowserError::TabClosed => Code::NoTab,
                BrowserError::Dialog(_) => Code::Dialog,
                BrowserError::NoDialog => Code::NoDialog,
                BrowserError::Unresponsive => Code::Unresponsive,
                BrowserError::DocumentReplaced => Code::Stale,
                BrowserError::NavigationFailed { .. } => Code::NavigationFailed,
                BrowserError::NavigationTimeout | BrowserError::ScriptTimeout => Code::Timeout,
                BrowserError::Script(_) => Code::ScriptError,
                BrowserError::UnknownKey(_)
                | BrowserError::Format(_)
                | BrowserError::SingleFile
                | BrowserError::OutsideViewport { .. } => Code::BadArgument,
                _ => Code::BrowserError,
            },
        }
    }

    /// Whether the page's changes belong in the reply, so that the agent can choose its next move
    /// without a snapshot.
    pub(crate) fn is_explained_by_the_page(&self) -> bool {
        matches!(
            self,
            Self::Gone { .. }
                | Self::Changed { .. }
                | Self::Obstructed { .. }
                | Self::NoOption { .. }
                | Self::Rejected(_)
                | Self::RequestChanged
                | Self::WalletNotReady
                | Self::WalletUnfinished
                | Self::SignInUnknown(_)
                | Self::NotAccepted { .. }
                | Self::NotAsTyped(_)
                | Self::Browser(
                    BrowserError::Obstructed(..)
                        | BrowserError::TakesNoFiles
                        | BrowserError::Format(_)
                )
        )
    }

    /// Whether it can cut an action short at any point, so that nobody knows how far that came.
    pub(crate) fn is_interruption(&self) -> bool {
        use BrowserError::*;
        let was_never_sent = matches!(self, Self::Browser(NavigationFailed { reason, .. }) if reason.ends_with("BLOCKED_BY_CLIENT"));
        !was_never_sent
            && matches!(
                self,
                Self::Browser(
                    BrowserClosed
                        | BrowserHung
                        | Crashed
                        | Unresponsive
                        | NavigationTimeout
                        | NavigationFailed { .. }
                        | ScriptTimeout
                )
            )
    }

    /// The cause and the next move, without the code.
    pub(crate) fn message(&self) -> String {
        cut(&self.to_string(), LONGEST_SENTENCE).to_owned()
    }

    /// Rewrites the text from the page that the failure carries, before any of it is cut to size.
    pub(crate) fn redact(&mut self, redact: impl Fn(&str) -> String) {
        match self {
            Self::Obstructed {
                obstacle: Obstacle::Covered { name: text, .. },
                ..
            }
            | Self::Browser(
                BrowserError::Script(text) | BrowserError::NavigationFailed { url: text, .. },
            )
            | Self::Browser(BrowserError::Dialog(Dialog { message: text, .. })) => {
                *text = redact(text)
            }
            Self::NoOption { choices, .. } => {
                for choice in choices.iter_mut() {
                    *choice = redact(choice);
                }
            }
            _ => {}
        }
    }
}
