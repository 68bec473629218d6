//! Which tabs the owner has taken over, and how agents' calls wait for that to end.

use crate::reply::{Failure, Result};
use crate::wakeups::Wakeups;
use marlin_browser::{Browser, TabId};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// An owner who types or clicks without taking the tab over has it for this long after each input.
const HANDS_ON: Duration = Duration::from_secs(2);
/// How long an agent's call waits for the owner to hand a tab back.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
enum Takeover {
    /// Until it is handed back, or this console closes.
    ByConsole(u64),
    Until(Instant),
}

/// No takeover outlasts the console that made it.
pub struct Takeovers {
    wakeups: Arc<Wakeups>,
    tabs: Mutex<HashMap<TabId, Takeover>>,
}

impl Takeovers {
    pub(crate) fn new(wakeups: Arc<Wakeups>) -> Self {
        Self {
            wakeups,
            tabs: Mutex::default(),
        }
    }

    /// Agents' calls on the tab wait until it is handed back. `console` is any number that tells
    /// this console from others.
    pub fn take_over(&self, tab: TabId, console: u64) {
        self.tabs.lock().insert(tab, Takeover::ByConsole(console));
        self.wakeups.notify_owner();
    }

    pub fn hand_back(&self, tab: TabId) {
        self.tabs.lock().remove(&tab);
        self.wakeups.notify_owner();
    }

    pub fn console_closed(&self, console: u64) {
        self.tabs
            .lock()
            .retain(|_, takeover| *takeover != Takeover::ByConsole(console));
        self.wakeups.notify_owner();
        self.wakeups.request_housekeeping();
    }

    /// Keeps agents from typing into the middle of the owner's input.
    pub(crate) fn note_input(&self, tab: TabId) {
        let now = Instant::now();
        let mut tabs = self.tabs.lock();
        tabs.retain(|&other, takeover| !matches!(takeover, Takeover::Until(end) if other == tab || *end < now));
        tabs.entry(tab).or_insert(Takeover::Until(now + HANDS_ON));
    }

    /// When to look again, if the owner has the tab.
    fn next_look(&self, tab: TabId) -> Option<Instant> {
        match *self.tabs.lock().get(&tab)? {
            Takeover::ByConsole(_) => Some(Instant::now() + PATIENCE),
            Takeover::Until(end) => (end > Instant::now()).then_some(end),
        }
    }

    /// The owner has taken it over, or has just typed or clicked in it.
    pub(crate) fn owner_has(&self, tab: TabId) -> bool {
        self.next_look(tab).is_some()
    }

    pub(crate) fn is_taken_over(&self, tab: TabId) -> bool {
        matches!(self.tabs.lock().get(&tab), Some(Takeover::ByConsole(_)))
    }

    /// Waits until the owner is done with the tab, or it has closed. Gives the time that this took,
    /// if it took any.
    pub(crate) async fn wait_for(&self, browser: &Browser, tab: TabId) -> Result<Option<Duration>> {
        let began = Instant::now();
        let mut has_waited = false;
        loop {
            let change = self.wakeups.next_change();
            let next_look = browser.tab(tab).and_then(|_open| self.next_look(tab));
            let Some(next_look) = next_look else {
                return Ok(has_waited.then(|| began.elapsed()));
            };
            if began.elapsed() >= PATIENCE {
                return Err(Failure::OwnerHasTab(tab));
            }
            has_waited = true;
            drop(timeout_at(next_look.min(began + PATIENCE), change).await);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_takeover_outlasts_input_and_ends_with_its_own_console() {
        let takeovers = Takeovers::new(Arc::default());
        takeovers.take_over(TabId(1), 7);
        takeovers.note_input(TabId(1));
        takeovers.note_input(TabId(2));
        assert!(takeovers.owner_has(TabId(2)) && !takeovers.is_taken_over(TabId(2)));
        takeovers.console_closed(8);
        assert!(takeovers.is_taken_over(TabId(1)));
        takeovers.console_closed(7);
        assert!(!takeovers.owner_has(TabId(1)));
    }
}
