//! Notices a wallet's requests, and brings each to the agent whose page made it.

use super::Wallet;
use crate::Engine;
use crate::events::Notice;
use marlin_browser::{Browser, Tab, TabId};
use marlin_policy::wallet::Meaning;
use marlin_snapshot::text::quote_up_to;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// A window that opens later than this after an agent's last call is not that agent's doing.
const RECENT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Requests(HashMap<TabId, View>);

/// A wallet's page that has had something to tell.
#[derive(Default)]
struct View {
    /// The request that it showed first since it was loaded, and the last that was announced.
    first: Option<String>,
    announced: Option<String>,
    /// The site's tab, while the page waits for an answer.
    waiting_for: Option<TabId>,
}

impl Requests {
    pub fn forget_tab(&mut self, tab: TabId) {
        self.0.remove(&tab);
    }

    pub fn is_waiting(&self, tab: TabId) -> bool {
        self.requester(tab).is_some()
    }

    pub fn requester(&self, tab: TabId) -> Option<TabId> {
        self.0.get(&tab)?.waiting_for
    }

    /// Whether the page was loaded for another request than this one. The caller then loads it again.
    pub(super) fn is_stale(&mut self, tab: TabId, id: &str) -> bool {
        self.0.entry(tab).or_default().first.replace(id.to_owned()).is_none_or(|first| first != id)
    }
}

pub(super) fn summary(wallet: &str, meaning: &Meaning) -> String {
    let rows = meaning
        .rows
        .iter()
        .take(8)
        .map(|(label, value)| format!(" {}={}", label.to_lowercase().replace(' ', "-"), quote_up_to(value, 120)));
    let warnings = meaning.warnings.iter().map(|warning| format!(". {warning}"));
    format!("{wallet}: {},{}", meaning.action, rows.chain(warnings).collect::<String>())
}

impl Engine {
    /// An extension's page has opened, or has gone to another route.
    pub(crate) async fn look_for_request(self: Arc<Self>, id: TabId) {
        let Some(browser) = self.running_browser() else { return };
        let Some((wallet, tab)) = browser.tab(id).and_then(|tab| Some((self.wallet_in(&tab)?, tab))) else { return };
        self.announce(&browser, &wallet, &tab).await;
    }

    pub(crate) async fn announce(&self, browser: &Browser, wallet: &Wallet, tab: &Tab) {
        let state = wallet.state(tab).await;
        let is_locked = state.as_ref().is_some_and(|state| state.is_locked);
        let is_unclaimed = self.agents.lock().tabs.get(&tab.id).is_some_and(|used| used.owner.is_none());
        let request = state.and_then(|state| state.request).filter(|_| !is_locked);
        let (subject, news) = match &request {
            Some(request) => {
                (request.id.clone(), format!("is a request in {}", summary(&wallet.name, &request.meaning())))
            }
            None if is_locked && is_unclaimed => {
                ("locked".into(), format!("is {}, which is locked; use unlock_extension", wallet.name))
            }
            None if is_unclaimed && wallet.profile.reader().is_none() => {
                ("opened".into(), format!("was opened by {}", wallet.name))
            }
            None => {
                // A page that stays open, as a tab or a side panel does, no longer waits.
                let has_left = !wallet.profile.pages.is_empty() && wallet.profile.is_browsing(&tab.url());
                self.requests
                    .lock()
                    .0
                    .entry(tab.id)
                    .and_modify(|view| view.waiting_for = view.waiting_for.filter(|_| !has_left));
                return;
            }
        };
        let is_site = |other: &Arc<Tab>| match &request {
            Some(request) => other.frames().origins().contains(&request.origin),
            None => other.extension().is_none(),
        };
        let sites: Vec<_> = browser.tabs().into_iter().filter(is_site).collect();
        let (mut requests, mut agents) = (self.requests.lock(), self.agents.lock());
        if !agents.tabs.contains_key(&tab.id) {
            return;
        }
        let view = requests.0.entry(tab.id).or_default();
        view.first = view.first.take().or(request.as_ref().map(|request| request.id.clone()));
        if view.announced.replace(subject.clone()) == Some(subject) {
            return;
        }
        let uses = sites.iter().filter_map(|site| Some((site.id, agents.tabs.get(&site.id)?)));
        let uses = uses.filter(|(_, used)| used.actor.is_some() && (request.is_some() || used.used.elapsed() < RECENT));
        if let Some((site, Some(agent))) =
            uses.max_by_key(|(_, used)| used.used).map(|(site, used)| (site, used.actor.clone()))
        {
            view.waiting_for = Some(site);
            agents.tabs.entry(tab.id).and_modify(|used| used.owner = Some(agent.clone()));
            agents.move_to(&agent, tab.id);
            agents.agent(&agent).tell(Notice::Wallet { tab: tab.id, news });
        }
    }
}
