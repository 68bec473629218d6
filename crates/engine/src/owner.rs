//! What the owner sees of a desk and does in it. No tool can read or call any of it.

use crate::activity::Deed;
use crate::{Card, Engine, Failure, Result};
use marlin_browser::{Dialog, Error as BrowserError, Tab, TabId};
use marlin_snapshot::text::{clean, cut};
use serde::Serialize;
use std::sync::Arc;

#[derive(Serialize)]
pub struct Overview {
    pub desk: String,
    pub tabs: Vec<TabSummary>,
    pub cards: Vec<Card>,
    pub deeds: Vec<Deed>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TabSummary {
    id: TabId,
    title: String,
    url: String,
    agent: Option<String>,
    taken_over: bool,
    /// An agent's script may live in the page.
    scripted: bool,
    dialog: Option<Dialog>,
}

impl Engine {
    pub(crate) fn tell_owner(&self) {
        self.news.send_replace(());
    }

    /// Ends at the next change to what the owner sees, other than a title.
    pub fn next_news(&self) -> impl Future<Output = ()> + use<> {
        let mut news = self.news.subscribe();
        async move { news.changed().await.unwrap_or_default() }
    }

    pub async fn overview(&self) -> Overview {
        let mut tabs = Vec::new();
        if let Some(browser) = self.running_browser() {
            self.briefly(&browser, browser.refresh_titles()).await;
            tabs = browser.tabs();
            tabs.retain(|tab| !self.is_own_page(tab));
        }
        let scrubber = self.secrets.lock().scrubber(None);
        let shown = |text: &str| cut(&scrubber.scrub(text), 2000).to_owned();
        // Each lock is let go before the next is taken.
        let agent_of = |tab: &Tab| self.agents.lock().tabs.get(&tab.id).and_then(|used| used.owner.clone());
        let summarize = |tab: &Arc<Tab>| TabSummary {
            id: tab.id,
            title: clean(&shown(&tab.title())),
            url: shown(&tab.url()),
            agent: agent_of(tab),
            scripted: self.may_hold_script(tab),
            taken_over: self.is_taken_over(tab.id),
            dialog: tab.dialog().map(|dialog| Dialog { message: shown(&dialog.message), ..dialog }),
        };
        let (tabs, cards) = (tabs.iter().map(summarize).collect(), self.cards());
        Overview { desk: self.desk.name.clone(), tabs, cards, deeds: self.deeds.lock().iter().cloned().collect() }
    }

    /// A tab with a page in it, for the owner to look at.
    pub async fn tab_for_owner(self: Arc<Self>, id: TabId) -> Result<Arc<Tab>> {
        let tab = self.browser().await?.tab(id).ok_or(Failure::UnknownTab(id))?;
        // A console that is slow to read must not keep the tab's turn.
        self.to_the_end(async move |engine| {
            if let Some(_turn) = tab.try_turn() {
                if tab.health().has_crashed() {
                    engine.agents.lock().tabs.entry(id).and_modify(|used| used.is_reloaded = true);
                }
                tab.power().wake();
                match tab.navigator().revive().await {
                    // The owner can still close it, leave it or reload it.
                    Err(BrowserError::FormResultLost) => {}
                    revived => revived?,
                }
            }
            Ok(tab)
        })
        .await
    }

    pub async fn open_tab_for_owner(&self) -> Result<TabId> {
        let tab = self.browser().await?.new_tab().await?;
        self.note_owner_used(tab.id, &tab.url());
        Ok(tab.id)
    }

    /// From now on the desk may be signed in there as the owner.
    pub(crate) fn note_owner_used(&self, tab: TabId, address: &str) {
        self.site_book.lock().sites.note_signed_in(address);
        self.agents.lock().tabs.entry(tab).and_modify(|used| used.is_owners |= used.owner.is_none());
        self.activity.notify_one();
    }

    pub async fn close_tab_for_owner(&self, tab: &Tab) -> Result<()> {
        Ok(self.browser().await?.close_tab(tab).await?)
    }

    /// The owner may go anywhere. Tools still refuse what they may not read.
    pub async fn navigate_for_owner(&self, tab: &Tab, address: &str) -> Result<()> {
        let url = marlin_policy::parse_address(address).map_err(|error| Failure::argument(error.to_string()))?;
        self.note_owner_used(tab.id, url.as_str());
        tab.navigator().prepare_to_leave().await;
        Ok(tab.navigator().navigate(url.as_str()).await?)
    }
}
