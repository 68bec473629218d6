//! Which agents there are, which tabs each has, and what each has yet to be told.

use super::notice::Notice;
use marlin_browser::{Copied, TabId};
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// Past this, the agent that has been silent longest is forgotten, but first those that have no
/// page. More agents than tabs fit.
const MOST_AGENTS: usize = 256;
const MOST_NOTICES: usize = 40;
const FORM_RESULT: &str = "form:";

/// An MCP client or a run that gave no name has one that lasts only as long as its connection.
pub(crate) fn is_nameless(agent: &str) -> bool {
    let is_process = |rest: &str| rest.parse::<u32>().is_ok();
    agent.starts_with("mcp-") || agent.strip_prefix("run-").is_some_and(is_process)
}

/// Where an agent is, in a form that outlasts the browser.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Place {
    Address(String),
    /// On the answer to a form of this origin, which must not be loaded again.
    FormResult(String),
}

impl Place {
    fn from_stored(text: &str) -> Self {
        match text.strip_prefix(FORM_RESULT) {
            Some(origin) => Self::FormResult(origin.to_owned()),
            None => Self::Address(text.to_owned()),
        }
    }

    fn to_stored(&self) -> String {
        match self {
            Self::Address(address) => address.clone(),
            Self::FormResult(origin) => format!("{FORM_RESULT}{origin}"),
        }
    }
}

struct Agent {
    current: Option<TabId>,
    /// That of the current tab, or of the one that it had before the browser last ended.
    place: Option<Place>,
    notices: VecDeque<Notice>,
    notices_dropped: usize,
    clipboard: Option<Arc<Copied>>,
    /// It is more than a place from an earlier run.
    has_called: bool,
    last_seen: Instant,
}

impl Agent {
    fn new(place: Option<Place>) -> Self {
        Self {
            current: None,
            place,
            notices: VecDeque::new(),
            notices_dropped: 0,
            clipboard: None,
            has_called: false,
            last_seen: Instant::now(),
        }
    }

    fn notify(&mut self, notice: Notice) {
        if self.notices.len() == MOST_NOTICES {
            self.notices.pop_front();
            self.notices_dropped += 1;
        }
        self.notices.push_back(notice);
    }
}

/// Who uses a tab.
#[derive(Clone)]
pub(crate) struct TabUse {
    /// The agent that opened the tab, or first took it up.
    pub holder: Option<String>,
    /// The agent that last acted in it. What the page does next is that agent's news.
    pub actor: Option<String>,
    /// Where a secret was last filled in, until an agent runs script in the tab.
    pub signing_in_at: Option<String>,
    pub last_used: Instant,
    /// Its page was lost, and no call has been told so yet.
    is_reloaded: bool,
    /// An agent had it, and has gone.
    pub was_left: bool,
    /// The owner opened it or has used it.
    pub is_owners: bool,
}

impl TabUse {
    fn audience(&self) -> Option<String> {
        self.actor.clone().or(self.holder.clone())
    }
}

/// An agent's current tab is always one that is open.
pub(crate) struct Agents(Mutex<State>);

struct State {
    agents: HashMap<String, Agent>,
    tabs: BTreeMap<TabId, TabUse>,
    next_tab: u64,
}

impl State {
    /// Counts as a sign of life.
    fn agent(&mut self, name: &str) -> &mut Agent {
        if !self.agents.contains_key(name)
            && self.agents.len() >= MOST_AGENTS
            && let Some(silent) = self.least_missed()
        {
            self.release(&silent);
        }
        let agent = self
            .agents
            .entry(name.to_owned())
            .or_insert_with(|| Agent::new(None));
        agent.last_seen = Instant::now();
        agent.has_called = true;
        agent
    }

    fn least_missed(&self) -> Option<String> {
        let rank = |agent: &Agent| {
            let has_something_to_lose = agent.place.is_some() || !agent.notices.is_empty();
            (
                agent.current.is_some(),
                has_something_to_lose,
                agent.last_seen,
            )
        };
        self.agents
            .iter()
            .min_by_key(|(_, agent)| rank(agent))
            .map(|(name, _)| name.clone())
    }

    fn release(&mut self, name: &str) {
        self.agents.remove(name);
        for tab in self.tabs.values_mut() {
            tab.was_left |= tab.holder.take_if(|holder| holder == name).is_some();
            tab.actor.take_if(|actor| actor == name);
        }
    }

    fn move_to(&mut self, name: &str, id: TabId) {
        if let Some(tab) = self.tabs.get_mut(&id) {
            tab.holder.get_or_insert_with(|| name.to_owned());
            self.agent(name).current = Some(id);
        }
    }

    fn notify_about(&mut self, tab: TabId, notice: Notice) {
        let audience = self.tabs.get(&tab).and_then(TabUse::audience);
        if let Some(agent) = audience.and_then(|name| self.agents.get_mut(&name)) {
            agent.notify(notice);
        }
    }
}

/// Agents.
impl Agents {
    /// `places` are those that [`Agents::places`] gave in the last run.
    pub fn new(next_tab: u64, places: &BTreeMap<String, String>) -> Self {
        let agents = places
            .iter()
            .map(|(name, place)| (name.clone(), Agent::new(Some(Place::from_stored(place)))));
        Self(Mutex::new(State {
            agents: agents.collect(),
            tabs: BTreeMap::new(),
            next_tab,
        }))
    }

    /// How many have called in this run.
    pub fn count(&self) -> usize {
        self.0
            .lock()
            .agents
            .values()
            .filter(|agent| agent.has_called)
            .count()
    }

    pub fn release(&self, name: &str) {
        self.0.lock().release(name);
    }

    pub fn current_tab(&self, name: &str) -> Option<TabId> {
        self.0.lock().agents.get(name)?.current
    }

    pub fn current_tabs(&self) -> Vec<TabId> {
        self.0
            .lock()
            .agents
            .values()
            .filter_map(|agent| agent.current)
            .collect()
    }

    /// For the start of a call, which is a sign of life.
    pub fn position(&self, name: &str) -> (Option<TabId>, Option<Place>) {
        let mut state = self.0.lock();
        let agent = state.agent(name);
        (agent.current, agent.place.clone())
    }

    /// Makes a tab the agent's current one, and its own if it is nobody's.
    pub fn move_to(&self, name: &str, tab: TabId) {
        self.0.lock().move_to(name, tab);
    }

    /// Makes a tab the agent's own and its current one, whoever had it.
    pub fn give(&self, name: &str, tab: TabId) {
        self.edit_tab(tab, |tab| tab.holder = Some(name.to_owned()));
        self.move_to(name, tab);
    }

    /// Moves the agent to the last used of these tabs that is nobody's.
    pub fn claim(&self, name: &str, candidates: impl Iterator<Item = TabId>) -> Option<TabId> {
        let mut state = self.0.lock();
        let free = candidates
            .filter_map(|id| Some((id, state.tabs.get(&id).filter(|tab| tab.holder.is_none())?)));
        let (id, _) = free.max_by_key(|(_, tab)| tab.last_used)?;
        state.move_to(name, id);
        Some(id)
    }

    /// Keeps a restored tab for a named agent that was at its address, and has none yet. Returns
    /// whether there was one.
    pub fn return_to_named_agent(&self, id: TabId, address: &str) -> bool {
        let State { agents, tabs, .. } = &mut *self.0.lock();
        let place = Place::Address(address.to_owned());
        let has_tab = |name: &String| tabs.values().any(|tab| tab.holder.as_ref() == Some(name));
        let mut waiting = agents
            .iter()
            .filter(|(name, _)| !is_nameless(name) && !has_tab(name));
        let Some((name, _)) = waiting.find(|(_, agent)| agent.place.as_ref() == Some(&place))
        else {
            return false;
        };
        if let Some(tab) = tabs.get_mut(&id) {
            tab.holder = Some(name.clone());
        }
        true
    }

    /// Sets the place of every agent in a tab, and returns whether that of any has changed.
    pub fn set_place(&self, tab: TabId, place: Option<Place>) -> bool {
        let mut has_changed = false;
        for agent in self
            .0
            .lock()
            .agents
            .values_mut()
            .filter(|agent| agent.current == Some(tab))
        {
            has_changed |= agent.place != place;
            agent.place.clone_from(&place);
        }
        has_changed
    }

    /// As they are stored. A nameless client that has not called in this run went while the desk
    /// was stopped.
    pub fn places(&self) -> BTreeMap<String, String> {
        let state = self.0.lock();
        let staying = state
            .agents
            .iter()
            .filter(|(name, agent)| agent.has_called || !is_nameless(name));
        staying
            .filter_map(|(name, agent)| Some((name.clone(), agent.place.as_ref()?.to_stored())))
            .collect()
    }

    pub fn clipboard(&self, name: &str) -> Option<Arc<Copied>> {
        self.0.lock().agents.get(name)?.clipboard.clone()
    }

    pub fn set_clipboard(&self, name: &str, content: Option<Copied>) {
        self.0.lock().agent(name).clipboard = content.map(Arc::new);
    }
}

/// Notices.
impl Agents {
    pub fn notify(&self, name: &str, notice: Notice) {
        self.0.lock().agent(name).notify(notice);
    }

    /// It goes to the agent that last acted in the tab, or else to the one that has it.
    pub fn notify_about(&self, tab: TabId, notice: Notice) {
        self.0.lock().notify_about(tab, notice);
    }

    /// The agent that hears of what happens in a tab.
    pub fn audience_of(&self, tab: TabId) -> Option<String> {
        self.0.lock().tabs.get(&tab).and_then(TabUse::audience)
    }

    pub fn notify_all(&self, notice: impl Fn() -> Notice) {
        for agent in self.0.lock().agents.values_mut() {
            agent.notify(notice());
        }
    }

    pub fn has_notice_of_new_tab(&self, name: &str) -> bool {
        self.0
            .lock()
            .agent(name)
            .notices
            .iter()
            .any(|notice| matches!(notice, Notice::Opened { .. }))
    }

    /// How many notices did not fit since this was last asked.
    pub fn take_dropped_count(&self, name: &str) -> usize {
        std::mem::take(&mut self.0.lock().agent(name).notices_dropped)
    }

    pub fn next_notice(&self, name: &str) -> Option<Notice> {
        self.0.lock().agent(name).notices.pop_front()
    }

    /// For a tab that the agent has closed itself.
    pub fn forget_notice_of_closing(&self, name: &str, closed: TabId) {
        let is_about_it =
            |notice: &Notice| matches!(notice, Notice::Closed { tab, .. } if *tab == closed);
        self.0
            .lock()
            .agent(name)
            .notices
            .retain(|notice| !is_about_it(notice));
    }

    /// Moves an agent whose tab has closed to another than the one that it was sent back to.
    pub fn send_back_to(&self, name: &str, tab: TabId) {
        let mut state = self.0.lock();
        state.move_to(name, tab);
        for notice in &mut state.agent(name).notices {
            if let Notice::Closed {
                back_to: Some(current),
                ..
            } = notice
            {
                *current = tab;
            }
        }
    }
}

/// Tabs.
impl Agents {
    pub fn tab(&self, id: TabId) -> Option<TabUse> {
        self.0.lock().tabs.get(&id).cloned()
    }

    pub fn tabs(&self) -> BTreeMap<TabId, TabUse> {
        self.0.lock().tabs.clone()
    }

    pub fn holder_of(&self, tab: TabId) -> Option<String> {
        self.tab(tab)?.holder
    }

    /// No tab has had this id yet.
    pub fn next_tab(&self) -> u64 {
        self.0.lock().next_tab
    }

    /// How long all the agents that have this tab have been silent. `None` if none has it.
    pub fn silence_in(&self, id: TabId) -> Option<Duration> {
        let state = self.0.lock();
        let holder = state.tabs.get(&id)?.holder.as_ref();
        let users = state
            .agents
            .iter()
            .filter(|(name, agent)| agent.current == Some(id) || holder == Some(name));
        users.map(|(_, agent)| agent.last_seen.elapsed()).min()
    }

    fn edit_tab(&self, id: TabId, change: impl FnOnce(&mut TabUse)) {
        if let Some(tab) = self.0.lock().tabs.get_mut(&id) {
            change(tab);
        }
    }

    pub fn mark_used(&self, tab: TabId) {
        self.edit_tab(tab, |tab| tab.last_used = Instant::now());
    }

    pub fn mark_acted(&self, name: &str, tab: TabId) {
        self.edit_tab(tab, |tab| tab.actor = Some(name.to_owned()));
    }

    pub fn mark_signing_in(&self, tab: TabId, origin: Option<String>) {
        self.edit_tab(tab, |tab| tab.signing_in_at = origin);
    }

    pub fn mark_left(&self, tab: TabId) {
        self.edit_tab(tab, |tab| tab.was_left = true);
    }

    /// An agent's tab stays that agent's.
    pub fn mark_used_by_owner(&self, tab: TabId) {
        self.edit_tab(tab, |tab| tab.is_owners |= tab.holder.is_none());
    }

    pub fn mark_reloaded(&self, tab: TabId) {
        self.edit_tab(tab, |tab| tab.is_reloaded = true);
    }

    /// True once for each time that the tab has lost its page.
    pub fn take_reloaded(&self, id: TabId) -> bool {
        self.0
            .lock()
            .tabs
            .get_mut(&id)
            .is_some_and(|tab| std::mem::take(&mut tab.is_reloaded))
    }

    /// A popup is the agent's whose action opened it.
    pub fn tab_opened(&self, id: TabId, opener: Option<TabId>) {
        let mut state = self.0.lock();
        let parent = opener.and_then(|opener| state.tabs.get(&opener));
        let tab = TabUse {
            holder: parent.and_then(TabUse::audience),
            actor: None,
            signing_in_at: None,
            last_used: Instant::now(),
            is_reloaded: false,
            was_left: parent.is_some_and(|parent| parent.was_left),
            is_owners: false,
        };
        state.tabs.insert(id, tab);
        state.next_tab = id.0 + 1;
        if let Some(opener) = opener {
            state.notify_about(id, Notice::Opened { tab: id, opener });
        }
    }

    /// Agents that were in the tab go back to its opener, or else to the last of their own that
    /// they used.
    pub fn tab_closed(&self, id: TabId, opener: Option<TabId>) {
        let State { agents, tabs, .. } = &mut *self.0.lock();
        let audience = tabs.remove(&id).and_then(|tab| tab.audience());
        for (name, agent) in agents {
            if agent.current == Some(id) {
                let is_own = |tab: &TabUse| {
                    tab.holder.as_ref() == Some(name) || tab.actor.as_ref() == Some(name)
                };
                let own = tabs.iter().filter(|(_, tab)| is_own(tab));
                agent.current = own
                    .max_by_key(|(id, tab)| (Some(**id) == opener, tab.last_used))
                    .map(|(id, _)| *id);
                agent.place = None;
                agent.notify(Notice::Closed {
                    tab: id,
                    back_to: agent.current,
                });
            } else if audience.as_ref() == Some(name) {
                agent.notify(Notice::Closed {
                    tab: id,
                    back_to: None,
                });
            }
        }
    }

    /// The browser has discarded a tab, and put another with the same address in its place.
    pub fn tab_replaced(&self, id: TabId, by: TabId) {
        let mut state = self.0.lock();
        state.notify_about(id, Notice::Discarded { tab: id, by });
        let holder = state.tabs.remove(&id).and_then(|tab| tab.holder);
        if let Some(tab) = state.tabs.get_mut(&by) {
            tab.holder = holder;
            tab.is_reloaded = true;
        }
        for agent in state
            .agents
            .values_mut()
            .filter(|agent| agent.current == Some(id))
        {
            agent.current = Some(by);
        }
    }

    /// Agents keep their places, and their news of downloads.
    pub fn browser_ended(&self) {
        let mut state = self.0.lock();
        state.tabs.clear();
        for agent in state.agents.values_mut() {
            agent.current = None;
            agent
                .notices
                .retain(|notice| matches!(notice, Notice::Downloaded(_)));
            agent.notify(Notice::BrowserRestarted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kit_in_a_tab() -> Agents {
        let agents = Agents::new(1, &BTreeMap::new());
        agents.tab_opened(TabId(1), None);
        agents.move_to("kit", TabId(1));
        agents
    }

    #[test]
    fn a_popup_is_its_openers_and_closing_it_leads_back() {
        let agents = kit_in_a_tab();
        agents.tab_opened(TabId(2), Some(TabId(1)));
        assert_eq!(agents.holder_of(TabId(2)).as_deref(), Some("kit"));
        assert!(matches!(
            agents.next_notice("kit"),
            Some(Notice::Opened { tab: TabId(2), .. })
        ));

        agents.move_to("kit", TabId(2));
        agents.tab_closed(TabId(2), Some(TabId(1)));
        assert_eq!(agents.current_tab("kit"), Some(TabId(1)));
        assert!(matches!(
            agents.next_notice("kit"),
            Some(Notice::Closed {
                back_to: Some(TabId(1)),
                ..
            })
        ));
    }

    #[test]
    fn only_a_tab_that_nobody_has_can_be_claimed() {
        let agents = kit_in_a_tab();
        assert_eq!(agents.claim("ash", [TabId(1)].into_iter()), None);
        agents.release("kit");
        assert!(agents.tab(TabId(1)).unwrap().was_left);
        assert_eq!(agents.claim("ash", [TabId(1)].into_iter()), Some(TabId(1)));
    }

    #[test]
    fn a_flood_of_agents_does_not_push_out_one_with_a_tab() {
        let agents = kit_in_a_tab();
        for number in 0..2 * MOST_AGENTS {
            agents.position(&number.to_string());
        }
        assert_eq!(agents.count(), MOST_AGENTS);
        assert_eq!(agents.current_tab("kit"), Some(TabId(1)));
    }

    #[test]
    fn a_place_outlasts_the_browser_and_the_daemon() {
        let agents = kit_in_a_tab();
        let place = Place::FormResult("https://shop.example".into());
        assert!(agents.set_place(TabId(1), Some(place.clone())));
        agents.browser_ended();
        assert_eq!(
            Agents::new(2, &agents.places()).position("kit"),
            (None, Some(place))
        );
    }

    #[test]
    fn notices_that_do_not_fit_are_counted() {
        let agents = kit_in_a_tab();
        for _ in 0..MOST_NOTICES + 3 {
            agents.notify_about(TabId(1), Notice::Crashed(TabId(1)));
        }
        assert_eq!(
            [
                agents.take_dropped_count("kit"),
                agents.take_dropped_count("kit")
            ],
            [3, 0]
        );
    }
}
