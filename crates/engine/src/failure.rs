//! Every way in which a call can fail: a stable code, the cause, and the next move.

use crate::refs::Ref;
use marlin_browser::{Dialog, Error as BrowserError, Obstacle, TabId};
use marlin_policy::{Question, Refusal};
use marlin_snapshot::Meaning;
use marlin_snapshot::text::{clean, counted, cut, quote, quote_up_to};
use std::io;
use std::path::{Path, PathBuf};

const LONGEST_SENTENCE: usize = 2500;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("there is no tool {}; the tools are {}", quote_up_to(.0, 40), crate::catalog::names())]
    UnknownTool(String),
    #[error("{0}")]
    BadArgument(String),
    #[error("in {place}: {problem}")]
    BadSetting { place: String, problem: String },
    #[error("{path:?} cannot be read ({problem}) and was left as it is; restore it, update Marlin, or move it away")]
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
    Pending(crate::approvals::Waiting),
    #[error("the owner said no, and will not be asked this again today; go on without it")]
    Declined,
    #[error("the owner did not answer in {0} s, so nothing was done; tell them what you need, then ask again")]
    Expired(u64),
    #[error("{0} requests are waiting for the owner already; wait for their answers")]
    TooManyApprovals(usize),
    #[error("the owner has taken over {0}, so nothing was done; try again, or work in another tab")]
    OwnerHasTab(TabId),
    #[error("the owner is using this desk's profile with `marlin browse`; try again when they have closed that window")]
    OwnerIsBrowsing,

    #[error(transparent)]
    Vault(#[from] marlin_vault::Error),
    #[error("{0}")]
    NoSecret(&'static str),
    #[error("the field did not keep the secret, so it was cleared and nothing was submitted; use ask_human")]
    SecretNotTaken,
    #[error(
        "no sign-in form was found; open one, or type the username, go on to the password and call login again, or use fill_secret"
    )]
    NoSignInForm,
    #[error("{0}; the fields have been cleared, so do not try again before the owner has helped")]
    Rejected(String),
    #[error("{0}")]
    SignInUnknown(&'static str),

    #[error("the extension cannot be installed: {0}")]
    Package(#[from] marlin_package::Error),
    #[error("no installed extension matches {0}; extensions lists them")]
    NoExtension(String),
    #[error("{0} is switched off; use enable_extension")]
    ExtensionOff(String),
    #[error("the wallet's request is no longer the one that was judged, so nothing was signed; look at it again")]
    RequestChanged,
    #[error("the wallet did not enable its confirming button, so nothing was signed; read its page for the reason")]
    WalletNotReady,
    #[error("Marlin began to confirm, but cannot tell that the wallet has signed; read its page before you try again")]
    WalletUnfinished,

    #[error("you have no tab yet; navigate to open one, or see tabs and use switch_tab")]
    NoTab,
    #[error("{0} is not open; tabs lists those that are")]
    UnknownTab(TabId),
    #[error("{0} tabs are open, which is the limit; close some with close_tab")]
    TooManyTabs(usize),
    #[error("the page was lost and has been loaded again, so nothing was done; check it and repeat the call")]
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
    #[error("there is no page to go {0} to; use navigate")]
    NoHistory(&'static str),

    #[error("{0} was never given out; use a ref from a reply, or find the element")]
    UnknownRef(Ref),
    #[error("{reference}{} is gone from the page; use a ref from a newer reply", .was.as_ref().map(|was| format!(" ({was})")).unwrap_or_default())]
    Gone { reference: Ref, was: Option<Box<Meaning>> },
    #[error(
        "{reference} was {was} and is now {now}; nothing was done, so repeat the call only if that is what you want"
    )]
    Changed { reference: Ref, was: Box<Meaning>, now: Box<Meaning> },
    #[error("{reference} {}", obstacle_advice(.obstacle))]
    Obstructed { reference: String, obstacle: Obstacle },
    #[error("{reference} has no choice {}{}", quote_up_to(.wanted, 80), choices_advice(.choices))]
    NoOption { reference: Ref, wanted: String, choices: Vec<String> },
    #[error("{reference} did not take the input and {state}; read the page for the reason")]
    NotAccepted { reference: Ref, state: String },
    #[error("the page holds a password or a token, which would show in the PDF; clear that field, or use screenshot")]
    PasswordInPdf,
    #[error("a password or a token shows {0}, so it could not be painted over; use snapshot")]
    SecretInPicture(&'static str),

    #[error(transparent)]
    Task(#[from] crate::tasks::Problem),
    #[error("{0}; look at the page, or wait again")]
    WaitedInVain(String),
    #[error("the call did not finish in 45 s, and may have taken effect; see with snapshot how far it came")]
    Deadline,
    #[error(
        "the browser or the vault's key store was not ready in 45 s, so nothing was done; try again, or see `marlin doctor`"
    )]
    NotReady,
    #[error("Marlin met a fault of its own, which `marlin logs` shows; the desk is still running")]
    Fault,
    #[error("the call was cancelled; if it had started, it may have taken effect")]
    Cancelled,
    #[error("{}", browser_advice(.0))]
    Browser(#[from] BrowserError),
}

impl Failure {
    pub(crate) fn argument(problem: impl Into<String>) -> Self {
        Self::BadArgument(problem.into())
    }

    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    pub(crate) fn damaged(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |problem| Self::Damaged { path: path.to_owned(), problem: problem.to_string() }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownTool(_) => "unknown_tool",
            Self::BadArgument(_) => "bad_argument",
            Self::BadSetting { .. } => "bad_setting",
            Self::Damaged { .. } => "damaged",
            Self::File { .. } | Self::Audit(_) => "file",
            Self::NoBrowser => "no_browser",
            Self::Refused(Refusal::ScriptDeclined(_)) => "declined",
            Self::Refused(_) | Self::PasswordInPdf | Self::SecretInPicture(_) => "refused",
            Self::NeedsOwner(_) => "needs_owner",
            Self::Vault(marlin_vault::Error::Damaged { .. }) => "damaged",
            Self::Vault(marlin_vault::Error::Key { .. }) => "vault_locked",
            Self::Vault(marlin_vault::Error::Io(_)) => "file",
            Self::Vault(_) => "bad_argument",
            Self::Package(marlin_package::Error::Web(_) | marlin_package::Error::StoreAnswer) => "no_store",
            Self::Package(_) | Self::Browser(BrowserError::Extension(_)) => "bad_extension",
            Self::NoExtension(_) | Self::ExtensionOff(_) => "no_extension",
            Self::RequestChanged | Self::FileChanged(_) => "stale",
            Self::WalletNotReady => "disabled",
            Self::WalletUnfinished => "unknown",
            Self::NoSecret(_) => "no_secret",
            Self::SecretNotTaken => "not_accepted",
            Self::NoSignInForm => "no_form",
            Self::Rejected(_) => "rejected",
            Self::SignInUnknown(_) => "unknown",
            Self::Pending(_) => "pending",
            Self::Declined => "declined",
            Self::Expired(_) => "expired",
            Self::TooManyApprovals(_) | Self::OwnerHasTab(_) | Self::OwnerIsBrowsing => "owner_busy",
            Self::NoTab | Self::UnknownTab(_) | Self::FormResultGone(_) => "no_tab",
            Self::TooManyTabs(_) => "too_many_tabs",
            Self::Recovered | Self::SiteCleared(_) => "recovered",
            Self::NoHistory(_) => "no_history",
            Self::UnknownRef(_) => "unknown_ref",
            Self::Gone { .. } | Self::Changed { .. } => "stale",
            Self::Obstructed { obstacle, .. } | Self::Browser(BrowserError::Obstructed(_, obstacle)) => {
                match obstacle {
                    Obstacle::Gone => "stale",
                    Obstacle::Hidden => "hidden",
                    Obstacle::Disabled => "disabled",
                    Obstacle::Readonly | Obstacle::NotField | Obstacle::Unfocusable => "not_editable",
                    Obstacle::Moving => "moving",
                    Obstacle::Covered { .. } => "covered",
                }
            }
            Self::NoOption { .. } => "no_option",
            Self::NotAccepted { .. } | Self::Browser(BrowserError::TakesNoFiles) => "not_accepted",
            Self::WaitedInVain(_) | Self::Deadline | Self::NotReady => "timeout",
            Self::Task(problem) => problem.code(),
            Self::Fault => "fault",
            Self::Cancelled => "cancelled",
            Self::Browser(error) => match error {
                BrowserError::Spawn { .. } | BrowserError::NotStarted { .. } => "no_browser",
                BrowserError::BrowserClosed
                | BrowserError::BrowserHung
                | BrowserError::Crashed
                | BrowserError::FormResultLost => "crashed",
                BrowserError::TabClosed => "no_tab",
                BrowserError::Dialog(_) => "dialog",
                BrowserError::NoDialog => "no_dialog",
                BrowserError::Unresponsive => "unresponsive",
                BrowserError::DocumentReplaced => "stale",
                BrowserError::NavigationFailed { .. } => "navigation_failed",
                BrowserError::NavigationTimeout | BrowserError::ScriptTimeout => "timeout",
                BrowserError::Script(_) => "script_error",
                BrowserError::UnknownKey(_)
                | BrowserError::Format(_)
                | BrowserError::SingleFile
                | BrowserError::OutsideViewport { .. } => "bad_argument",
                _ => "browser_error",
            },
        }
    }

    /// Whether the page's changes belong in the reply, so that the agent can choose its next move without a snapshot.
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
                | Self::Browser(BrowserError::Obstructed(..) | BrowserError::TakesNoFiles | BrowserError::Format(_))
        )
    }

    /// Whether it can cut an action short at any point, so that nobody knows how far that came.
    pub(crate) fn is_interruption(&self) -> bool {
        use BrowserError::*;
        let was_never_sent =
            matches!(self, Self::Browser(NavigationFailed { reason, .. }) if reason.ends_with("BLOCKED_BY_CLIENT"));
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

    pub fn sentence(&self) -> String {
        format!("{}: {}", self.code(), cut(&self.to_string(), LONGEST_SENTENCE))
    }

    /// Rewrites the text from the page that the failure carries, before any of it is cut to size.
    pub(crate) fn redact(&mut self, redact: impl Fn(&str) -> String) {
        match self {
            Self::Obstructed { obstacle: Obstacle::Covered { name: text, .. }, .. }
            | Self::Browser(BrowserError::Script(text) | BrowserError::NavigationFailed { url: text, .. })
            | Self::Browser(BrowserError::Dialog(Dialog { message: text, .. })) => *text = redact(text),
            Self::NoOption { choices, .. } => choices.iter_mut().for_each(|choice| *choice = redact(choice)),
            _ => {}
        }
    }
}

fn obstacle_advice(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Gone => "is gone from the page; use a ref from a newer reply".into(),
        Obstacle::Hidden => "cannot be brought on screen; open or hover over what holds it first".into(),
        Obstacle::Disabled => "is disabled; do what enables it first".into(),
        Obstacle::Readonly => "is read-only; if it opens a picker, choose there".into(),
        Obstacle::NotField => "takes no text; use click, select_option or upload".into(),
        Obstacle::Unfocusable => "does not take the focus; close what holds the focus first".into(),
        Obstacle::Moving => "moved away from every press, and nothing else was pressed; try again".into(),
        Obstacle::Covered { role, name, .. } => {
            let name =
                Some(clean(name)).filter(|name| !name.is_empty()).map(|name| format!(" {}", quote(cut(&name, 80))));
            let role: String = role
                .chars()
                .filter(|&letter| letter.is_ascii_alphanumeric() || "#-_".contains(letter))
                .take(40)
                .collect();
            format!("is under {role}{}; close it first", name.unwrap_or_default())
        }
    }
}

fn choices_advice(choices: &[String]) -> String {
    let listed: Vec<_> = choices.iter().take(40).map(|choice| quote_up_to(choice, 50)).collect();
    match choices.len() - listed.len() {
        _ if choices.is_empty() => ", and opening it showed none; use click or type".into(),
        0 => format!("; the choices are {}", listed.join(", ")),
        more => format!("; the choices are {} and {}", listed.join(", "), counted(more, "other")),
    }
}

pub(crate) fn describe_dialog(dialog: &Dialog) -> String {
    match dialog.kind.as_str() {
        "beforeunload" => "a dialog that asks whether to leave the page".into(),
        marlin_browser::RESEND => "a dialog that asks whether to send the form again, which repeats what it did".into(),
        kind => {
            format!("{} {kind} dialog {}", if kind == "alert" { "an" } else { "a" }, quote_up_to(&dialog.message, 400))
        }
    }
}

fn browser_advice(error: &BrowserError) -> String {
    let advice = match error {
        BrowserError::Spawn { .. } => {
            return format!(
                "{error}; correct the browser setting or MARLIN_BROWSER, or install one with {}",
                marlin_os::INSTALL_ADVICE
            );
        }
        BrowserError::NotStarted { .. } => "check the browser and display settings",
        BrowserError::BrowserClosed | BrowserError::BrowserHung => "the next call starts it again",
        BrowserError::FormResultLost => "navigate elsewhere to check what it did",
        BrowserError::Crashed => "the next call on it loads its page again, unless a form led there",
        BrowserError::TabClosed => "tabs lists those that are open",
        BrowserError::NoDialog => "a dialog that the page draws itself has refs to click",
        BrowserError::Unresponsive => "try again, or leave it with navigate, history reload or close_tab",
        BrowserError::NavigationTimeout => "loading was stopped, so try again or use another address",
        BrowserError::ScriptTimeout => "a script has 9 s",
        BrowserError::UnknownKey(_) => {
            "use a character or a name such as Enter, ArrowDown or Control+a, and type for text"
        }
        BrowserError::Format(kind) => match kind.as_str() {
            "date" => "write it as 2027-01-31",
            "time" => "write it as 14:30",
            "datetime-local" => "write it as 2027-01-31T14:30",
            "month" => "write it as 2027-01",
            "week" => "write it as 2027-W05",
            "color" => "write it as #336699",
            _ => "give a number",
        },
        BrowserError::SingleFile => "give one path",
        BrowserError::TakesNoFiles => {
            "it was clicked, so check the page and use the ref of a file field, its button or a drop zone"
        }
        BrowserError::OutsideViewport { .. } => "scroll first, or click a ref",
        BrowserError::Dialog(dialog) => {
            return format!("the page is waiting on {}; answer it with handle_dialog", describe_dialog(dialog));
        }
        BrowserError::Extension(message) => {
            return format!("the browser refused the extension: {}", quote_up_to(message, 400));
        }
        BrowserError::Script(message) => return format!("the script threw {}", quote_up_to(message, 1000)),
        BrowserError::NavigationFailed { url, reason } => {
            return format!("{} did not load ({reason}); {}", quote_up_to(url, 200), network_advice(reason));
        }
        _ => "try again",
    };
    format!("{error}; {advice}")
}

/// Chromium's network errors have stable names.
fn network_advice(reason: &str) -> &'static str {
    match reason.trim_start_matches("net::ERR_") {
        "NAME_NOT_RESOLVED" => "no such host was found, so check the address",
        "CONNECTION_REFUSED" => "nothing listens there, so check the host and port",
        "INVALID_AUTH_CREDENTIALS" => "the site asks for HTTP authentication, which the owner must give",
        "SSL_PROTOCOL_ERROR" => "the server may not speak https, so try http://",
        "BLOCKED_BY_CLIENT" => {
            "an extension blocked it, it is a file outside fileFolders, it posts to an account that may only read, or \
            an event below says why"
        }
        "CACHE_MISS" => "it was the answer to a form, and history reload asks whether to send that again",
        "EMPTY_RESPONSE" | "CONNECTION_RESET" | "CONNECTION_CLOSED" => {
            "the server hung up, and the browser may have sent the request more than once before it gave up"
        }
        "UNSAFE_PORT" => "browsers refuse that port",
        "ABORTED" => "the server sent no page, or the page was not left",
        name if name.starts_with("CERT_") => "the site's certificate is not trusted",
        _ => "check the address, or go back with history",
    }
}
