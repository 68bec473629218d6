//! The "Browser events" part of a reply.

use crate::call::Call;
use crate::failure::describe_dialog;
use marlin_browser::{Dialog, Download, TabId};
use marlin_snapshot::text::{counted, length};

/// What does not fit waits for the next reply.
const ROOM: usize = 2000;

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
    BrowserRestarted,
    DeskRestarted,
}

impl Call<'_> {
    /// Moves the agent's news into the reply. It is worded only now, when a new tab has its title.
    pub async fn collect_events(&mut self) {
        let has_new_tab =
            self.agents().agent(self.agent()).notices.iter().any(|notice| matches!(notice, Notice::Opened { .. }));
        if has_new_tab {
            drop(self.browser.refresh_titles().await);
        }
        let dropped = std::mem::take(&mut self.agents().agent(self.agent()).notices_dropped);
        if dropped > 0 {
            self.events.push_str(&format!("- {} not kept; see tabs\n", counted(dropped, "earlier event")));
        }
        while length(&self.events) < ROOM {
            let Some(notice) = self.agents().agent(self.agent()).notices.pop_front() else { break };
            let line = self.word(notice);
            self.events.extend(line.map(|line| format!("- {line}\n")));
        }
    }

    fn word(&self, notice: Notice) -> Option<String> {
        Some(match notice {
            Notice::Opened { tab, opener } => {
                let by = if self.tab_id == Some(opener) { "this page".into() } else { opener.to_string() };
                let title = self
                    .browser
                    .tab(tab)
                    .filter(|tab| self.engine.may_read(&tab.url()))
                    .map(|tab| format!(": {}", self.quote(&self.engine.title_of(&tab), 100)));
                let is_current = self.agents().agent(self.agent()).current == Some(tab);
                format!(
                    "{tab} opened by {by}{}{}",
                    title.unwrap_or_default(),
                    if is_current { "; it is your tab now" } else { "" }
                )
            }
            Notice::Closed { tab, back_to: Some(current) } => format!("{tab} closed; your tab is {current} now"),
            Notice::Closed { tab, back_to: None } => format!("{tab} closed"),
            Notice::Discarded { tab, by } => {
                format!("{tab} was discarded by the browser; its page is in {by} now, loaded anew")
            }
            Notice::Crashed(tab) => {
                format!(
                    "{tab} crashed and lost its unsaved input; a call on it loads its page again, unless a form led there"
                )
            }
            Notice::Dialog(tab, mut dialog) => {
                self.browser.tab(tab)?.dialog().filter(|open| *open == dialog)?;
                dialog.message = self.scrub_from(tab, &dialog.message);
                format!("{tab} shows {}; answer it with handle_dialog", describe_dialog(&dialog))
            }
            Notice::Downloaded(download) => self.describe_download(download),
            Notice::Wallet { tab, news } => {
                let is_current = self.agents().agent(self.agent()).current == Some(tab);
                format!("{tab} {news}{}", if is_current { "; it is your tab now" } else { "" })
            }
            Notice::Reclaimed { tab, address } => {
                format!(
                    "{tab} was unused for long, and made room for other tabs; it was at {}",
                    self.quote(&address, 200)
                )
            }
            Notice::TookUp(tab) => format!("{tab} is a page that you did not open; you had no tab, so it is yours now"),
            Notice::NotCopied { tab, reason } => format!("{tab}: nothing was copied, because {reason}"),
            Notice::SignInStopped { tab, site, scripted } => format!(
                "{tab} was kept from loading {site}, which could hand the owner's sign-in to script from evaluate; reload {scripted} first"
            ),
            Notice::BrowserRestarted => {
                "desk: the browser ended and was restarted; refs and unsaved input are lost".into()
            }
            Notice::DeskRestarted => {
                "desk: Marlin ended unexpectedly and was restarted; refs and unsaved input are lost".into()
            }
        })
    }
}
