//! Closes the tabs that agents have left behind, so that they neither pile up nor crowd out new ones.

use crate::agents::{Agents, TabUse};
use crate::events::Notice;
use crate::{Engine, Result};
use marlin_browser::{Browser, Tab};
use std::sync::Arc;
use std::time::Duration;

/// So many stay open for the next agent.
const MOST_LEFT: usize = 8;
/// An agent that has been silent for this long has left its tabs.
const GONE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// On a full desk, one that has been silent for this long gives up a tab that has no unsaved input.
const IDLE_AFTER: Duration = Duration::from_secs(10 * 60);

impl Agents {
    /// How long all the agents that have this tab have been silent. `None` if none has it.
    fn silence_in(&self, tab: &Tab, used: &TabUse) -> Option<Duration> {
        let has_it =
            self.all.iter().filter(|(name, agent)| agent.current == Some(tab.id) || used.owner.as_ref() == Some(name));
        has_it.map(|(_, agent)| agent.heard.elapsed()).min()
    }
}

impl Engine {
    /// Those that fit, first to go first. The owner's are never among them, and nor is one that is at work.
    fn closable(&self, browser: &Browser, fits: impl Fn(&Tab, &TabUse, Option<Duration>) -> bool) -> Vec<Arc<Tab>> {
        let mut tabs = browser.tabs();
        tabs.retain(|tab| {
            !self.is_own_page(tab)
                && self.owner_has(tab.id).is_none()
                && !tab.effects().is_downloading()
                && tab.try_turn().is_some()
        });
        let agents = self.agents.lock();
        let rank = |tab: Arc<Tab>| {
            let used = agents.tabs.get(&tab.id).filter(|used| !used.is_owners)?;
            let silence = agents.silence_in(&tab, used);
            fits(&tab, used, silence).then(|| ((tab.frames().has_unsaved_input(), !used.was_left, used.used), tab))
        };
        let mut ranked: Vec<_> = tabs.into_iter().filter_map(rank).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, tab)| tab).collect()
    }

    pub(crate) fn addresses_left(&self, browser: &Browser) -> Vec<String> {
        let is_left = |used: &TabUse| {
            !used.is_owners && used.owner.as_ref().map_or(used.was_left, |owner| owner.starts_with("mcp-"))
        };
        let mut tabs = browser.tabs();
        tabs.retain(|tab| self.agents.lock().tabs.get(&tab.id).is_some_and(is_left));
        tabs.iter().map(|tab| self.address_of(tab)).filter(|address| address.len() <= 4000).collect()
    }

    /// A restored tab has a new id, so only its address tells that it was left.
    pub(crate) fn recognise_left(&self, restored: &[Arc<Tab>]) {
        let mut left = self.memory.lock().record.left.clone();
        for tab in restored {
            let address = self.address_of(tab);
            if let Some(index) = left.iter().position(|other| *other == address) {
                left.swap_remove(index);
                self.agents.lock().tabs.entry(tab.id).and_modify(|used| used.was_left = true);
            }
        }
    }

    pub(crate) async fn close_left_tabs(&self, browser: &Browser) -> Result<()> {
        let left =
            self.closable(browser, |_, used, silence| silence.map_or(used.was_left, |silence| silence > GONE_AFTER));
        let surplus = &left[..left.len().saturating_sub(MOST_LEFT)];
        futures_util::future::try_join_all(surplus.iter().map(|tab| self.reclaim(browser, tab))).await.map(drop)
    }

    /// Closes one tab of a full desk, and tells whether it could.
    pub(crate) async fn make_room(&self, browser: &Browser) -> Result<bool> {
        let is_spare = |tab: &Tab, _: &TabUse, silence: Option<Duration>| {
            silence.is_none_or(|silence| silence > IDLE_AFTER && !tab.frames().has_unsaved_input())
        };
        let Some(tab) = self.closable(browser, is_spare).into_iter().next() else { return Ok(false) };
        self.reclaim(browser, &tab).await.map(|()| true)
    }

    async fn reclaim(&self, browser: &Browser, tab: &Tab) -> Result<()> {
        let notice = Notice::Reclaimed { tab: tab.id, address: self.address_of(tab) };
        self.agents.lock().tell_about(tab.id, notice);
        Ok(browser.close_tab(tab).await?)
    }
}
