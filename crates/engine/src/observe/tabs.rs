//! An agent's tabs: which one a call works in, and taking its turn there.

use crate::agents::{Notice, Place};
use crate::process::LeftTabs;
use crate::reply::{Draft, Failure, Ref, Result};
use crate::services::Services;
use marlin_browser::{Browser, Tab, TabId};
use std::sync::Arc;
use tokio::sync::MutexGuard;

const MOST_TABS: usize = 200;

pub struct AgentTabs {
    services: Arc<Services>,
    browser: Arc<Browser>,
    agent: String,
}

/// What a call wants a tab for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Reading,
    /// Any other use of the page that it has.
    Working,
    /// To leave its page, as by going back.
    Leaving,
    /// To leave its page for an address.
    Visiting,
    /// The same, in a new tab.
    Opening,
    OpeningPrivately,
}

pub(crate) struct Chosen {
    pub tab: Arc<Tab>,
    /// The agent's page was lost with the last browser, and is to be opened again here.
    pub reopen: Option<String>,
    /// The page is not the one that the agent last saw, though its address is.
    pub is_reloaded: bool,
}

impl From<Arc<Tab>> for Chosen {
    fn from(tab: Arc<Tab>) -> Self {
        Self {
            tab,
            reopen: None,
            is_reloaded: false,
        }
    }
}

/// Choosing.
impl AgentTabs {
    pub(crate) fn new(services: Arc<Services>, browser: Arc<Browser>, agent: &str) -> Self {
        Self {
            services,
            browser,
            agent: agent.to_owned(),
        }
    }

    pub fn get(&self, id: TabId) -> Result<Arc<Tab>> {
        self.browser
            .tab(id)
            .filter(|tab| !self.services.extensions.is_own_page(tab))
            .ok_or(Failure::UnknownTab(id))
    }

    pub fn current(&self) -> Option<Arc<Tab>> {
        self.browser
            .tab(self.services.agents.current_tab(&self.agent)?)
    }

    pub fn move_to(&self, tab: &Tab) {
        self.services.agents.move_to(&self.agent, tab.id);
    }

    /// The agent whose tab it is.
    pub fn holder_of(&self, tab: &Tab) -> Option<String> {
        self.services.agents.holder_of(tab.id)
    }

    /// The caller's own, or nobody's.
    pub fn is_free(&self, tab: &Tab) -> bool {
        self.services
            .agents
            .tab(tab.id)
            .is_some_and(|tab| tab.holder.is_none_or(|holder| holder == self.agent))
    }

    pub fn is_with_owner(&self, tab: &Tab) -> bool {
        self.services.takeovers.owner_has(tab.id)
    }

    /// The agent is not told of it as an event.
    pub async fn close(&self, tab: &Tab) -> Result<()> {
        self.browser.close_tab(tab).await?;
        self.services
            .agents
            .forget_notice_of_closing(&self.agent, tab.id);
        Ok(())
    }

    /// For a dialog that Marlin has put up itself, of which the browser says nothing.
    pub fn announce_dialog(&self, tab: &Tab, dialog: marlin_browser::Dialog) {
        self.services
            .agents
            .notify_about(tab.id, Notice::Dialog(tab.id, dialog));
    }

    /// The tab that the call names by its id or its refs, or else the agent's current one.
    pub(crate) async fn choose(
        &self,
        purpose: Purpose,
        mut named: Option<TabId>,
        refs: &[Ref],
    ) -> Result<Chosen> {
        for &reference in refs {
            let (home, _) = self.services.refs.place_of(reference)?;
            if *named.get_or_insert(home) != home {
                return Err(Failure::argument(format!(
                    "{reference} is in {home}, and a call works in one tab"
                )));
            }
        }
        let (mut current, place) = self.services.agents.position(&self.agent);
        match purpose {
            Purpose::Opening => return Ok(self.blank_tab().await?.into()),
            Purpose::OpeningPrivately => return Ok(self.private_tab().await?.into()),
            Purpose::Visiting => current = current.filter(|&tab| self.is_for_sites(tab)),
            _ => {}
        }
        let Some(id) = named.or(current) else {
            return self.choose_for_agent_without_tab(purpose, place).await;
        };
        let tab = self.get(id)?;
        if current.is_none() && self.holder_of(&tab).is_none() {
            self.move_to(&tab);
        }
        Ok(tab.into())
    }

    /// An extension's popup or a request's window is no place for a site.
    fn is_for_sites(&self, id: TabId) -> bool {
        self.browser.tab(id).is_none_or(|tab| !tab.is_embedded())
            && !self.services.wallet_requests.is_waiting(id)
    }

    /// `place` is where the agent was before the browser last ended.
    async fn choose_for_agent_without_tab(
        &self,
        purpose: Purpose,
        place: Option<Place>,
    ) -> Result<Chosen> {
        let address = match place {
            Some(Place::FormResult(origin)) if purpose != Purpose::Visiting => {
                return Err(Failure::FormResultGone(origin));
            }
            Some(Place::Address(address)) if self.services.policy.may_read(&address) => {
                Some(address)
            }
            _ => None,
        };
        let is_at_place = |tab: &Tab| Some(tab.url()) == address;
        let is_kept = |tab: &Arc<Tab>| {
            is_at_place(tab)
                && self.is_for_sites(tab.id)
                && self.holder_of(tab).as_ref() == Some(&self.agent)
        };
        let kept = self.browser.tabs().into_iter().find(is_kept);
        if let Some(restored) = kept.or_else(|| self.claim(is_at_place)) {
            self.move_to(&restored);
            return Ok(Chosen {
                is_reloaded: true,
                ..restored.into()
            });
        }
        if matches!(purpose, Purpose::Leaving | Purpose::Visiting) {
            return Ok(self.blank_tab().await?.into());
        }
        if address.is_some() {
            return Ok(Chosen {
                tab: self.blank_tab().await?,
                reopen: address,
                is_reloaded: true,
            });
        }
        // Only reading may take up a page that another agent left, since input would be blind.
        if purpose == Purpose::Reading
            && let Some(left) = self.claim(|tab| !tab.is_blank())
        {
            self.services
                .agents
                .notify(&self.agent, Notice::TookUp(left.id));
            return Ok(left.into());
        }
        self.claim(Tab::is_blank)
            .map(Chosen::from)
            .ok_or(Failure::NoTab)
    }

    /// Takes the last used of the fitting tabs that belong to nobody. Nobody gets a private one
    /// unasked.
    fn claim(&self, fits: impl Fn(&Tab) -> bool) -> Option<Arc<Tab>> {
        let mut tabs = self.browser.ordinary_tabs();
        tabs.retain(|tab| fits(tab) && !self.services.extensions.is_own_page(tab));
        let claimed = self
            .services
            .agents
            .claim(&self.agent, tabs.iter().map(|tab| tab.id))?;
        tabs.into_iter().find(|tab| tab.id == claimed)
    }

    pub async fn blank_tab(&self) -> Result<Arc<Tab>> {
        loop {
            // Another agent may take the new tab first, and will then leave its own for us.
            if let Some(tab) = self.claim(|tab| tab.is_blank() && tab.opener.is_none()) {
                return Ok(tab);
            }
            self.make_room().await?;
            self.browser.new_tab().await?;
        }
    }

    async fn private_tab(&self) -> Result<Arc<Tab>> {
        self.make_room().await?;
        let tab = self.browser.new_private_tab().await?;
        self.move_to(&tab);
        Ok(tab)
    }

    async fn make_room(&self) -> Result<()> {
        let is_full = self.browser.tabs().len() >= MOST_TABS;
        if is_full
            && !LeftTabs::new(&self.services, &self.browser)
                .make_room()
                .await?
        {
            return Err(Failure::TooManyTabs(MOST_TABS));
        }
        Ok(())
    }
}

/// Turns.
impl AgentTabs {
    /// Waits while the owner has the tab, and says so. Reading waits too, since the owner may be
    /// typing a password.
    pub(crate) async fn wait_for_owner(&self, tab: &Tab, reply: &mut Draft) -> Result<()> {
        if let Some(waited) = self
            .services
            .takeovers
            .wait_for(&self.browser, tab.id)
            .await?
        {
            reply.say(format!(
                "owner: this call waited {:.1} s while the owner had {}",
                waited.as_secs_f64(),
                tab.id
            ));
        }
        Ok(())
    }

    pub async fn take_turn<'t>(
        &self,
        tab: &'t Tab,
        reply: &mut Draft,
    ) -> Result<MutexGuard<'t, ()>> {
        loop {
            self.wait_for_owner(tab, reply).await?;
            let turn = tab.take_turn().await;
            if !self.is_with_owner(tab) || self.browser.tab(tab.id).is_none() {
                return Ok(turn);
            }
        }
    }

    /// Wakes a tab whose turn the call holds, and loads its page again if it has lost that. Returns
    /// whether it had.
    pub async fn revive(&self, tab: &Arc<Tab>) -> Result<bool> {
        let is_lost = self.services.agents.take_reloaded(tab.id) || tab.health().has_crashed();
        self.wake(tab);
        tab.navigator().revive().await?;
        Ok(is_lost)
    }

    pub fn wake(&self, tab: &Tab) {
        // A raw client puts tabs in front as it pleases.
        if self.services.raw_clients.any() {
            tab.power().wake();
        } else {
            self.browser.attend(tab);
        }
        self.services.agents.mark_used(tab.id);
    }
}
