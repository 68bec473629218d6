//! Closes the tabs that agents have left behind, so that they neither pile up nor crowd out new
//! ones.

use crate::agents::{Notice, TabUse};
use crate::reply::Result;
use crate::services::Services;
use futures_util::future::try_join_all;
use marlin_browser::{Browser, Tab};
use std::sync::Arc;
use std::time::Duration;

/// So many stay open for the next agent.
const MOST_LEFT: usize = 8;
/// An agent that has been silent for this long has left its tabs.
const GONE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// On a full desk, one that has been silent for this long gives up a tab that has no unsaved input.
const IDLE_AFTER: Duration = Duration::from_secs(10 * 60);

pub(crate) struct LeftTabs<'l> {
    services: &'l Services,
    browser: &'l Browser,
}

impl<'l> LeftTabs<'l> {
    pub fn new(services: &'l Services, browser: &'l Browser) -> Self {
        Self { services, browser }
    }

    pub async fn close_surplus(self) -> Result<()> {
        let left = self.closable(|_, used, silence| {
            silence.map_or(used.was_left, |silence| silence > GONE_AFTER)
        });
        let surplus = &left[..left.len().saturating_sub(MOST_LEFT)];
        try_join_all(surplus.iter().map(|tab| self.reclaim(tab)))
            .await
            .map(drop)
    }

    /// Closes one tab of a full desk, and tells whether it could.
    pub async fn make_room(self) -> Result<bool> {
        let spare = self.closable(|tab, _, silence| {
            silence.is_none_or(|silence| silence > IDLE_AFTER && !tab.frames().has_unsaved_input())
        });
        let Some(tab) = spare.first() else {
            return Ok(false);
        };
        self.reclaim(tab).await.map(|()| true)
    }

    /// Those that fit, first to go first. The owner's are never among them, and nor is one that is
    /// at work. `fits` also gets how long the tab's agents have been silent, if it has any.
    fn closable(&self, fits: impl Fn(&Tab, &TabUse, Option<Duration>) -> bool) -> Vec<Arc<Tab>> {
        let Services {
            agents,
            extensions,
            takeovers,
            ..
        } = self.services;
        let mut ranked = Vec::new();
        for tab in self.browser.tabs() {
            let Some(used) = agents.tab(tab.id) else {
                continue;
            };
            let is_owners =
                used.is_owners || extensions.is_own_page(&tab) || takeovers.owner_has(tab.id);
            let is_at_work = tab.effects().is_downloading() || tab.try_turn().is_none();
            if !is_owners && !is_at_work && fits(&tab, &used, agents.silence_in(tab.id)) {
                ranked.push((
                    (
                        tab.frames().has_unsaved_input(),
                        !used.was_left,
                        used.last_used,
                    ),
                    tab,
                ));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, tab)| tab).collect()
    }

    async fn reclaim(&self, tab: &Tab) -> Result<()> {
        let notice = Notice::Reclaimed {
            tab: tab.id,
            address: self.services.secrets.address_of(tab),
        };
        self.services.agents.notify_about(tab.id, notice);
        Ok(self.browser.close_tab(tab).await?)
    }
}
