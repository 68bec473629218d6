//! Whether a desk is in the middle of something that a restart would break.

use crate::Engine;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::time::Instant;

/// An agent thinks between its calls, so it counts as at work for this long after one.
const THINKING_TIME: Duration = Duration::from_secs(15);

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    #[error("a request is waiting for your answer")]
    Approval,
    #[error("an agent's call is running")]
    Call,
    #[error("you have taken over a tab")]
    TakenOver,
    #[error("a raw DevTools client is attached")]
    RawClient,
    /// With the time until it counts as finished.
    #[error("an agent is between two calls")]
    Thinking(Duration),
}

#[derive(Default)]
pub(crate) struct Calls {
    running: usize,
    last_ended: Option<Instant>,
}

/// Counts a call for as long as it lives.
pub(crate) struct Counted<'e>(&'e Mutex<Calls>);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let mut calls = self.0.lock();
        *calls = Calls { running: calls.running - 1, last_ended: Some(Instant::now()) };
    }
}

impl Engine {
    pub(crate) fn count_call(&self) -> Counted<'_> {
        self.calls.lock().running += 1;
        Counted(&self.calls)
    }

    pub async fn work(&self) -> Option<Work> {
        let tabs = self.running_browser().map(|browser| browser.tabs()).unwrap_or_default();
        let Calls { running, last_ended } = *self.calls.lock();
        if !self.cards().is_empty() {
            Some(Work::Approval)
        } else if running > 0 {
            Some(Work::Call)
        } else if tabs.iter().any(|tab| self.owner_has(tab.id).is_some()) {
            Some(Work::TakenOver)
        } else if self.has_raw_client() {
            Some(Work::RawClient)
        } else {
            THINKING_TIME.checked_sub(last_ended?.elapsed()).map(Work::Thinking)
        }
    }
}
