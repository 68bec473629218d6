//! Whether a tab's page is alive and answers. A crash stands until the tab is about to get a new
//! page.

use crate::error::Result;
use crate::tab::frames::Frames;
use crate::tab::state_lock::{Observed, StateLock};
use marlin_cdp::Session;
use marlin_cdp::commands::Reload;
use marlin_cdp::events::Event;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// A page whose main thread answers nothing for this long is stuck. Capturing 100,000 elements
/// takes less.
const STUCK_AFTER: Duration = Duration::from_secs(10);
const PING_AFTER: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Lifecycle {
    #[default]
    Open,
    Crashed,
    Closed,
    BrowserClosed,
}

#[derive(Default)]
struct State {
    lifecycle: Lifecycle,
    is_stuck: bool,
}

pub struct Health {
    frames: Arc<Frames>,
    state: Observed<State>,
}

impl Health {
    pub(crate) fn new(lock: &StateLock, frames: Arc<Frames>) -> Self {
        Self {
            frames,
            state: Observed::new(lock, State::default()),
        }
    }

    pub(crate) fn handle_event(&self, session: &Session, event: &Event) {
        match event {
            Event::Crashed(_) if session == self.frames.session() => {
                self.set_lifecycle(Lifecycle::Crashed)
            }
            Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                self.set_lifecycle(Lifecycle::Open)
            }
            _ => {}
        }
    }

    pub(crate) fn lifecycle(&self) -> Lifecycle {
        self.state.read(|state| state.lifecycle)
    }

    pub(crate) fn set_lifecycle(&self, lifecycle: Lifecycle) {
        self.state.update(|state| state.lifecycle = lifecycle);
    }

    pub fn has_crashed(&self) -> bool {
        self.lifecycle() == Lifecycle::Crashed
    }

    /// Lets calls through to a crashed tab that is about to get a new page.
    pub fn forgive_crash(&self) {
        if self.has_crashed() {
            self.state.update(|state| *state = State::default());
        }
    }

    /// Gives the tab a new page, even after a crash. It asks nobody about a form that this would
    /// send again.
    pub(crate) async fn restart_page(&self, ignore_cache: bool) -> Result<()> {
        self.forgive_crash();
        self.frames.expect_navigation();
        self.frames
            .send_when_active(Reload { ignore_cache })
            .await?;
        Ok(())
    }

    /// Whether the page failed to answer the last ping.
    pub fn is_stuck(&self) -> bool {
        self.state.read(|state| state.is_stuck)
    }

    /// For after the script that held the page has been ended.
    pub(crate) fn mark_responsive(&self) {
        self.state.update(|state| state.is_stuck = false);
    }

    /// Pings the page until it fails to answer. A page that is known to be stuck gets little time.
    pub(crate) async fn gets_stuck(&self) {
        loop {
            if !self.is_stuck() {
                sleep(PING_AFTER).await;
            }
            let limit = if self.is_stuck() {
                PING_AFTER
            } else {
                STUCK_AFTER
            };
            if !self.answers_within(limit).await {
                return;
            }
        }
    }

    /// Chromium holds commands back while a navigation waits for its server, so that counts as an
    /// answer.
    pub(crate) async fn answers_within(&self, limit: Duration) -> bool {
        self.frames.until(|tree| !tree.top_is_leaving()).await;
        let ping = self.frames.ping();
        let answers = timeout(limit, self.frames.unless_leaving(ping))
            .await
            .is_ok();
        self.state.update(|state| state.is_stuck = !answers);
        answers
    }
}
