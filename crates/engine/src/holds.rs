//! The owner's hold on a tab, and how agents' calls wait for it to end.

use crate::call::Call;
use crate::{Engine, Failure, Result};
use marlin_browser::{Tab, TabId};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// An owner who types or clicks without taking the tab over has it for this long after each input.
const HANDS_ON: Duration = Duration::from_secs(2);
/// How long an agent's call waits for the owner to hand a tab back.
const TURN_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hold {
    /// Until it is handed back, or this console closes.
    By(u64),
    Until(Instant),
}

impl Engine {
    /// Agents' calls on the tab wait until it is handed back. `console` is any number that tells this console from others.
    pub fn take_over(&self, tab: TabId, console: u64) {
        self.holds.lock().insert(tab, Hold::By(console));
        self.tell_owner();
    }

    pub fn hand_back(&self, tab: TabId) {
        self.holds.lock().remove(&tab);
        self.tell_owner();
    }

    pub fn console_closed(&self, console: u64) {
        self.holds.lock().retain(|_, hold| *hold != Hold::By(console));
        self.tell_owner();
        self.activity.notify_one();
    }

    /// Keeps agents from typing into the middle of the owner's input.
    pub fn note_owner_input(&self, tab: &Tab) {
        self.note_owner_used(tab.id, &tab.url());
        let tab = tab.id;
        let holds = &mut self.holds.lock();
        holds.retain(|&other, hold| !matches!(hold, Hold::Until(end) if other == tab || *end < Instant::now()));
        holds.entry(tab).or_insert(Hold::Until(Instant::now() + HANDS_ON));
    }

    /// When to look again, if the owner has the tab.
    pub(crate) fn owner_has(&self, tab: TabId) -> Option<Instant> {
        match *self.holds.lock().get(&tab)? {
            Hold::By(_) => Some(Instant::now() + TURN_PATIENCE),
            Hold::Until(end) => Some(end).filter(|&end| end > Instant::now()),
        }
    }

    pub(crate) fn is_taken_over(&self, tab: TabId) -> bool {
        matches!(self.holds.lock().get(&tab), Some(Hold::By(_)))
    }
}

impl Call<'_> {
    /// Waits while the owner has the tab, and says so. Reading waits too, since the owner may be typing a password.
    pub async fn wait_for_owner(&mut self, tab: &Tab) -> Result<()> {
        let (began, mut waited) = (Instant::now(), false);
        loop {
            let news = self.engine.next_news();
            let Some(until) = self.engine.owner_has(tab.id).filter(|_| self.browser.tab(tab.id).is_some()) else {
                break;
            };
            if began.elapsed() >= TURN_PATIENCE {
                return Err(Failure::OwnerHasTab(tab.id));
            }
            waited = true;
            drop(timeout_at(until.min(began + TURN_PATIENCE), news).await);
        }
        if waited {
            self.say(format!(
                "owner: this call waited {:.1} s while the owner had {}",
                began.elapsed().as_secs_f64(),
                tab.id
            ));
        }
        Ok(())
    }

    pub async fn take_turn<'t>(&mut self, tab: &'t Tab) -> Result<tokio::sync::MutexGuard<'t, ()>> {
        loop {
            self.wait_for_owner(tab).await?;
            let turn = tab.take_turn().await;
            if self.engine.owner_has(tab.id).is_none() || self.browser.tab(tab.id).is_none() {
                return Ok(turn);
            }
        }
    }
}
