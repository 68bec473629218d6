//! Who is calling, which tabs each caller has, and what it has yet to be told.

use crate::events::Notice;
use crate::observe::View;
use crate::refs::RefBook;
use marlin_browser::{Copied, Event, TabId};
use marlin_snapshot::Page;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::time::Instant;

/// Past this, the agent that has been silent longest is forgotten, but first those that have no page. More agents
/// than tabs fit.
const MOST_AGENTS: usize = 256;
const MOST_NOTICES: usize = 40;

#[derive(Debug, Clone)]
pub struct Caller {
    pub agent: String,
    /// Files below this may be uploaded without asking.
    pub working_folder: Option<PathBuf>,
}

pub(crate) struct Agent {
    pub current: Option<TabId>,
    /// The address of the current tab, or of the one that it had before the browser last ended.
    pub place: Option<String>,
    pub notices: VecDeque<Notice>,
    pub notices_dropped: usize,
    /// What it has copied.
    pub clipboard: Option<Arc<Copied>>,
    /// It is more than a place from an earlier run.
    pub has_called: bool,
    pub heard: Instant,
}

impl Agent {
    fn new(place: Option<String>) -> Self {
        Self {
            current: None,
            place,
            notices: VecDeque::new(),
            notices_dropped: 0,
            clipboard: None,
            has_called: false,
            heard: Instant::now(),
        }
    }

    pub fn tell(&mut self, notice: Notice) {
        if self.notices.len() == MOST_NOTICES {
            self.notices.pop_front();
            self.notices_dropped += 1;
        }
        self.notices.push_back(notice);
    }
}

pub(crate) struct TabUse {
    /// The agent that opened the tab, or first took it up.
    pub owner: Option<String>,
    /// The agent that last acted in it. What the page does next is that agent's news.
    pub actor: Option<String>,
    /// Where a secret was last filled in, until an agent runs script in the tab.
    pub signing_in_at: Option<String>,
    pub used: Instant,
    /// Its page was lost, and no call has been told so yet.
    pub is_reloaded: bool,
    /// An agent had it, and has gone.
    pub was_left: bool,
    /// The owner opened it or has used it.
    pub is_owners: bool,
    /// Copies of the files that its pages have been given.
    pub uploads: Vec<tempfile::TempDir>,
    pub latest: Option<Arc<Page>>,
    pub views: HashMap<String, Arc<View>>,
}

pub(crate) struct Agents {
    pub all: HashMap<String, Agent>,
    pub tabs: BTreeMap<TabId, TabUse>,
    pub refs: RefBook,
    pub next_tab: u64,
}

impl Agents {
    pub fn new(next_ref: u64, next_tab: u64, places: &BTreeMap<String, String>) -> Self {
        let all = places.iter().map(|(name, place)| (name.clone(), Agent::new(Some(place.clone())))).collect();
        Self { all, tabs: BTreeMap::new(), refs: RefBook::new(next_ref), next_tab }
    }

    pub fn agent(&mut self, name: &str) -> &mut Agent {
        if !self.all.contains_key(name)
            && self.all.len() >= MOST_AGENTS
            && let Some(silent) = self.least_missed()
        {
            self.release(&silent);
        }
        let agent = self.all.entry(name.to_owned()).or_insert_with(|| Agent::new(None));
        agent.heard = Instant::now();
        agent.has_called = true;
        agent
    }

    fn least_missed(&self) -> Option<String> {
        let rank =
            |agent: &Agent| (agent.current.is_some(), agent.place.is_some() || !agent.notices.is_empty(), agent.heard);
        self.all.iter().min_by_key(|(_, agent)| rank(agent)).map(|(name, _)| name.clone())
    }

    /// A nameless MCP client that has not called in this run has most likely gone while the desk was stopped.
    pub fn places(&self) -> BTreeMap<String, String> {
        let staying = self.all.iter().filter(|(name, agent)| agent.has_called || !name.starts_with("mcp-"));
        staying.filter_map(|(name, agent)| Some((name.clone(), agent.place.clone()?))).collect()
    }

    /// Makes a tab the agent's current one, and its own if it is nobody's.
    pub fn move_to(&mut self, name: &str, tab: TabId) {
        if let Some(used) = self.tabs.get_mut(&tab) {
            used.owner.get_or_insert_with(|| name.to_owned());
            self.agent(name).current = Some(tab);
        }
    }

    pub fn release(&mut self, name: &str) {
        self.all.remove(name);
        for used in self.tabs.values_mut() {
            used.was_left |= used.owner.take_if(|owner| owner == name).is_some();
            used.actor.take_if(|actor| actor == name);
            used.views.remove(name);
        }
    }

    pub fn is_current_for_any(&self, tab: TabId) -> bool {
        self.all.values().any(|agent| agent.current == Some(tab))
    }

    fn audience(&self, tab: TabId) -> Option<String> {
        self.tabs.get(&tab).and_then(|used| used.actor.clone().or(used.owner.clone()))
    }

    pub fn tell_about(&mut self, tab: TabId, notice: Notice) {
        if let Some(agent) = self.audience(tab).and_then(|name| self.all.get_mut(&name)) {
            agent.tell(notice);
        }
    }

    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Opened { tab, opener } => {
                let owner = opener.and_then(|opener| self.audience(opener));
                let parent = opener.and_then(|opener| self.tabs.get(&opener));
                let was_left = parent.is_some_and(|parent| parent.was_left);
                self.tabs.insert(
                    tab,
                    TabUse {
                        owner,
                        actor: None,
                        signing_in_at: None,
                        used: Instant::now(),
                        is_reloaded: false,
                        was_left,
                        is_owners: false,
                        uploads: Vec::new(),
                        latest: None,
                        views: HashMap::new(),
                    },
                );
                self.next_tab = tab.0 + 1;
                opener.into_iter().for_each(|opener| self.tell_about(tab, Notice::Opened { tab, opener }));
            }
            Event::Closed { tab, opener } => self.close(tab, opener),
            Event::Replaced { tab, by } => {
                self.tell_about(tab, Notice::Discarded { tab, by });
                let owner = self.tabs.remove(&tab).and_then(|used| used.owner);
                self.tabs.entry(by).and_modify(|used| (used.owner, used.is_reloaded) = (owner, true));
                self.all
                    .values_mut()
                    .filter(|agent| agent.current == Some(tab))
                    .for_each(|agent| agent.current = Some(by));
            }
            Event::Crashed(tab) => self.tell_about(tab, Notice::Crashed(tab)),
            Event::Dialog(tab, dialog) => self.tell_about(tab, Notice::Dialog(tab, dialog)),
            Event::Downloaded(download) => self.tell_about(download.tab, Notice::Downloaded(download)),
            Event::Exited => {
                std::mem::take(&mut self.tabs).into_keys().for_each(|tab| self.refs.forget_tab(tab));
                for agent in self.all.values_mut() {
                    agent.current = None;
                    agent.notices.retain(|notice| matches!(notice, Notice::Downloaded(_)));
                    agent.tell(Notice::BrowserRestarted);
                }
            }
            _ => {}
        }
    }

    /// Agents that were in the tab go back to its opener, or else to the last of their own that they used.
    fn close(&mut self, tab: TabId, opener: Option<TabId>) {
        let audience = self.audience(tab);
        self.tabs.remove(&tab);
        self.refs.forget_tab(tab);
        for (name, agent) in &mut self.all {
            let was_current = agent.current == Some(tab);
            if was_current {
                let own = self
                    .tabs
                    .iter()
                    .filter(|(_, used)| used.owner.as_ref() == Some(name) || used.actor.as_ref() == Some(name));
                agent.current = own.max_by_key(|(id, used)| (Some(**id) == opener, used.used)).map(|(id, _)| *id);
                agent.place = None;
            }
            if was_current || audience.as_ref() == Some(name) {
                agent.tell(Notice::Closed { tab, back_to: agent.current.filter(|_| was_current) });
            }
        }
    }
}
