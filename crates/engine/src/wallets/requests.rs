//! Notices a wallet's requests, and brings each to the agent whose page made it.

use super::wallet::Wallet;
use crate::agents::{Agents, Notice};
use marlin_browser::{Browser, Tab, TabId};
use marlin_policy::wallet::Meaning;
use marlin_snapshot::text::quote_up_to;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// A window that opens later than this after an agent's last call is not that agent's doing.
const RECENT: Duration = Duration::from_secs(30);

/// Each request is announced once.
pub(crate) struct WalletRequests {
    agents: Arc<Agents>,
    views: Mutex<HashMap<TabId, View>>,
}

/// A wallet's page that has had something to tell.
#[derive(Default)]
struct View {
    /// The request that it showed first since it was loaded, and the last that was announced.
    first: Option<String>,
    announced: Option<String>,
    /// The site's tab, while the page waits for an answer.
    waiting_for: Option<TabId>,
}

pub(super) fn summary(wallet: &str, meaning: &Meaning) -> String {
    let rows = meaning.rows.iter().take(8).map(|(label, value)| {
        format!(
            " {}={}",
            label.to_lowercase().replace(' ', "-"),
            quote_up_to(value, 120)
        )
    });
    let warnings = meaning
        .warnings
        .iter()
        .map(|warning| format!(". {warning}"));
    format!(
        "{wallet}: {},{}",
        meaning.action,
        rows.chain(warnings).collect::<String>()
    )
}

impl WalletRequests {
    pub fn new(agents: Arc<Agents>) -> Self {
        Self {
            agents,
            views: Mutex::default(),
        }
    }

    pub fn forget_tab(&self, tab: TabId) {
        self.views.lock().remove(&tab);
    }

    pub fn is_waiting(&self, tab: TabId) -> bool {
        self.requester(tab).is_some()
    }

    /// The site's tab that a wallet's page is waiting to answer.
    pub fn requester(&self, tab: TabId) -> Option<TabId> {
        self.views.lock().get(&tab)?.waiting_for
    }

    /// Whether the page was loaded for another request than this one. The caller then loads it
    /// again.
    pub(super) fn is_stale(&self, tab: TabId, id: &str) -> bool {
        self.views
            .lock()
            .entry(tab)
            .or_default()
            .first
            .replace(id.to_owned())
            .is_none_or(|first| first != id)
    }

    /// Reads a wallet's page, and gives it to the agent whose site it has something to say to.
    pub async fn announce(&self, browser: &Browser, wallet: &Wallet, tab: &Tab) {
        let state = wallet.state(tab).await;
        let is_locked = state.as_ref().is_some_and(|state| state.is_locked);
        let is_unclaimed = self
            .agents
            .tab(tab.id)
            .is_some_and(|tab| tab.holder.is_none());
        let request = if is_locked {
            None
        } else {
            state.and_then(|state| state.request)
        };
        let (subject, news) = match &request {
            Some(request) => (
                request.id.clone(),
                format!(
                    "is a request in {}",
                    summary(&wallet.name, &request.meaning())
                ),
            ),
            None if is_locked && is_unclaimed => (
                "locked".into(),
                format!("is {}, which is locked; use unlock_extension", wallet.name),
            ),
            None if is_unclaimed && !wallet.profile.has_reader() => {
                ("opened".into(), format!("was opened by {}", wallet.name))
            }
            None => {
                // A page that stays open, as a tab or a side panel does, no longer waits.
                let has_left =
                    !wallet.profile.pages.is_empty() && wallet.profile.is_browsing(&tab.url());
                if has_left && let Some(view) = self.views.lock().get_mut(&tab.id) {
                    view.waiting_for = None;
                }
                return;
            }
        };
        let requester =
            self.find_requester(browser, request.as_ref().map(|request| &request.origin));

        let mut views = self.views.lock();
        if self.agents.tab(tab.id).is_none() {
            return;
        }
        let view = views.entry(tab.id).or_default();
        if view.first.is_none() {
            view.first = request.map(|request| request.id);
        }
        let is_new = view.announced.replace(subject.clone()) != Some(subject);
        if is_new && let Some((site, agent)) = requester {
            view.waiting_for = Some(site);
            self.agents.give(&agent, tab.id);
            self.agents
                .notify(&agent, Notice::Wallet { tab: tab.id, news });
        }
    }

    /// The last used tab that has this origin in it, and the agent that acted there. With no
    /// origin, any site will do if it was used just now.
    fn find_requester(
        &self,
        browser: &Browser,
        origin: Option<&String>,
    ) -> Option<(TabId, String)> {
        let candidates = browser.tabs().into_iter().filter_map(|tab| {
            let used = self.agents.tab(tab.id)?;
            let fits = match origin {
                Some(origin) => tab.frames().origins().contains(origin),
                None => tab.extension().is_none() && used.last_used.elapsed() < RECENT,
            };
            fits.then_some((used.last_used, tab.id, used.actor?))
        });
        candidates.max().map(|(_, tab, agent)| (tab, agent))
    }
}
