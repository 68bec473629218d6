//! Chooses the tab that a call works in, and makes sure that it has a page.

use crate::call::Call;
use crate::events::Notice;
use crate::places::FORM_RESULT;
use crate::refs::Ref;
use crate::tool::Scope;
use crate::{Failure, Result};
use marlin_browser::{Tab, TabId};
use std::sync::Arc;
use tokio::time::Instant;

const MOST_TABS: usize = 200;

pub(crate) struct Placed {
    pub tab: Arc<Tab>,
    /// The agent's page was lost with the last browser, and is to be opened again here.
    pub reopen: Option<String>,
    /// The page is not the one that the agent last saw, though its address is.
    pub is_reloaded: bool,
}

impl Call<'_> {
    pub fn tab(&self, id: TabId) -> Result<Arc<Tab>> {
        self.browser.tab(id).filter(|tab| !self.engine.is_own_page(tab)).ok_or(Failure::UnknownTab(id))
    }

    pub async fn place(&self, scope: Scope, named: Option<TabId>, refs: &[Ref], is_visit: bool) -> Result<Placed> {
        let mut chosen = named;
        for &reference in refs {
            let (home, _) = self.agents().refs.place_of(reference)?;
            if *chosen.get_or_insert(home) != home {
                return Err(Failure::argument(format!("{reference} is in {home}, and a call works in one tab")));
            }
        }
        let (current, place) = {
            let mut agents = self.agents();
            let agent = agents.agent(self.agent());
            (agent.current, agent.place.clone())
        };
        let placed = |tab| Placed { tab, reopen: None, is_reloaded: false };
        // A popup or a request's window is no place for a site.
        let is_for_sites = |id: &TabId| {
            self.browser.tab(*id).is_none_or(|tab| !tab.is_embedded()) && !self.engine.requests.lock().is_waiting(*id)
        };
        let current = current.filter(|id| !is_visit || is_for_sites(id));
        if let Some(id) = chosen.or(current).filter(|_| scope != Scope::Open) {
            let tab = self.tab(id)?;
            if current.is_none() && self.agents().tabs.get(&id).is_some_and(|used| used.owner.is_none()) {
                self.agents().move_to(self.agent(), id);
            }
            return Ok(placed(tab));
        }
        let is_leaving = matches!(scope, Scope::Leave | Scope::Open);
        if !is_visit && let Some(origin) = place.as_deref().and_then(|place| place.strip_prefix(FORM_RESULT)) {
            return Err(Failure::FormResultGone(origin.to_owned()));
        }
        let place = place.filter(|place| scope != Scope::Open && self.engine.may_read(place));
        if let Some(tab) = self.claim(|tab| Some(tab.url()) == place) {
            return Ok(Placed { is_reloaded: true, ..placed(tab) });
        } else if is_leaving || place.is_some() {
            let reopen = place.filter(|_| !is_leaving);
            return Ok(Placed { is_reloaded: reopen.is_some(), reopen, tab: self.blank_tab().await? });
        }
        // Only reading may take up a page that another agent left, since input would be blind.
        let left = self.claim(|tab| !tab.is_blank() && scope == Scope::Look);
        left.iter().for_each(|tab| self.agents().agent(self.agent()).tell(Notice::TookUp(tab.id)));
        left.or_else(|| self.claim(Tab::is_blank)).map(placed).ok_or(Failure::NoTab)
    }

    /// Takes the last used of the fitting tabs that belong to nobody.
    fn claim(&self, fits: impl Fn(&Tab) -> bool) -> Option<Arc<Tab>> {
        let fitting: Vec<_> =
            self.browser.tabs().into_iter().filter(|tab| fits(tab) && !self.engine.is_own_page(tab)).collect();
        let mut agents = self.agents();
        let free = |tab: Arc<Tab>| Some((agents.tabs.get(&tab.id).filter(|used| used.owner.is_none())?.used, tab));
        let (_, tab) = fitting.into_iter().filter_map(free).max_by_key(|(used, _)| *used)?;
        agents.move_to(self.agent(), tab.id);
        Some(tab)
    }

    /// The caller's own, or nobody's.
    pub fn is_free(&self, tab: TabId) -> bool {
        self.agents().tabs.get(&tab).is_some_and(|used| used.owner.as_deref().is_none_or(|owner| owner == self.agent()))
    }

    pub async fn blank_tab(&self) -> Result<Arc<Tab>> {
        loop {
            // Another agent may take the new tab first, and will then leave its own for us.
            if let Some(tab) = self.claim(|tab| tab.is_blank() && tab.opener.is_none()) {
                return Ok(tab);
            } else if self.browser.tabs().len() >= MOST_TABS && !self.engine.make_room(&self.browser).await? {
                return Err(Failure::TooManyTabs(MOST_TABS));
            }
            self.browser.new_tab().await?;
        }
    }

    /// Wakes a tab whose turn the call holds. Returns whether it had lost its page.
    pub async fn ready(&self, tab: &Arc<Tab>) -> Result<bool> {
        let is_reloaded = self.agents().tabs.get_mut(&tab.id).is_some_and(|used| std::mem::take(&mut used.is_reloaded));
        let is_lost = is_reloaded || tab.health().has_crashed();
        self.touch(tab);
        tab.navigator().revive().await?;
        Ok(is_lost)
    }

    pub fn touch(&self, tab: &Tab) {
        // A raw client puts tabs in front as it pleases.
        if self.engine.has_raw_client() {
            tab.power().wake()
        } else {
            self.browser.attend(tab)
        }
        self.agents().tabs.entry(tab.id).and_modify(|used| used.used = Instant::now());
    }
}
