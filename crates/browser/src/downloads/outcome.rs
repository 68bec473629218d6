//! How a download ended.

use crate::downloads::limits::DownloadLimit;
use crate::tab::id::TabId;
use std::path::PathBuf;

/// News of a download.
pub struct Download {
    pub tab: TabId,
    /// As the page gave it.
    pub name: String,
    /// How many more of the tab's downloads the same befell.
    pub others: usize,
    pub outcome: DownloadOutcome,
}

#[derive(Clone)]
pub enum DownloadOutcome {
    Saved(PathBuf),
    /// The transfer broke off.
    Failed,
    /// At its start. The tab's further refusals for this limit are not reported before its next
    /// input.
    Refused(DownloadLimit),
    Stopped(DownloadLimit),
    TabClosed,
    /// Its popup has closed, and it goes on as a download of this opener.
    HandedOver(TabId),
    BrowserEnded,
    /// The daemon's last run ended with it. Neither its tab nor its name is known.
    DeskEnded,
    /// These two are of a download that the browser never announced. Its name is not known, and its
    /// tab is a guess.
    StraySaved(PathBuf),
    StrayStopped(DownloadLimit),
}
