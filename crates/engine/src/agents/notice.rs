//! Something that an agent is to be told in its next reply.

use marlin_browser::{Dialog, Download, Prompt, TabId};

pub(crate) enum Notice {
    Opened {
        tab: TabId,
        opener: TabId,
    },
    Closed {
        tab: TabId,
        back_to: Option<TabId>,
    },
    Discarded {
        tab: TabId,
        by: TabId,
    },
    Crashed(TabId),
    Dialog(TabId, Dialog),
    Prompt(TabId, Prompt),
    Downloaded(Download),
    Wallet {
        tab: TabId,
        news: String,
    },
    /// Marlin closed it, since its agent had been silent for long.
    Reclaimed {
        tab: TabId,
        address: String,
    },
    /// The agent had no tab, and reads one that it did not open.
    TookUp(TabId),
    NotCopied {
        tab: TabId,
        reason: &'static str,
    },
    SignInStopped {
        tab: TabId,
        site: String,
        scripted: TabId,
    },
    /// A request would have taken a password to this site.
    PasswordStopped {
        tab: TabId,
        site: String,
    },
    /// A message showed between two calls, and has gone.
    Showed {
        tab: TabId,
        text: String,
    },
    /// The page has copied something between two calls.
    Copied(TabId),
    BrowserRestarted,
    DeskRestarted,
}
