//! Keeps the tabs that agents use at full speed, and freezes idle ones. A frozen page loses nothing.

use crate::Tab;
use marlin_cdp::commands::*;
use tokio::time::Instant;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum PowerState {
    /// An ordinary background tab.
    #[default]
    Background,
    /// It is filmed, so it draws wherever it is.
    Awake,
    /// The active tab of its window, as of its last call.
    InFront(Instant),
    Frozen,
}

impl Tab {
    /// A background tab draws no frames and is slow to take input, unless it believes it has the focus and is being
    /// filmed.
    pub fn wake(&self) {
        self.rouse(PowerState::Awake);
    }

    pub fn wake_if_asleep(&self) {
        if self.is_asleep() {
            self.wake();
        }
    }

    pub(crate) fn rouse(&self, rest: PowerState) {
        match (self.set_rest(rest), rest) {
            (PowerState::Awake, PowerState::Awake) | (PowerState::InFront(_), PowerState::InFront(_)) => return,
            (PowerState::Frozen, _) => self.session.send_no_reply(SetLifecycleState { state: "active" }),
            _ => {}
        }
        self.session.send_no_reply(EmulateFocus { enabled: true });
        self.restart_screencast();
    }

    pub(crate) fn rest(&self) -> PowerState {
        self.state.borrow().rest
    }

    pub fn is_asleep(&self) -> bool {
        self.rest() == PowerState::Frozen
    }

    /// Makes it an ordinary background tab again: its script runs on, but it draws nothing.
    pub fn doze(&self) {
        if matches!(self.rest(), PowerState::Awake | PowerState::InFront(_)) && !self.is_watched() {
            self.set_rest(PowerState::Background);
            self.drop_mirrors();
            self.session.send_no_reply(StopScreencast {});
            self.session.send_no_reply(EmulateFocus { enabled: false });
        }
    }

    /// Freezes a dozing page and frees its garbage, unless it is at work or a person may be looking at it.
    pub async fn sleep(&self, may_be_watched: bool) {
        let world = {
            let state = self.state.borrow();
            let is_idle = state.network.is_quiet() && state.dialog.is_none() && state.expected.downloads.is_empty();
            state.frames.top().world.clone().filter(|_| is_idle && state.rest == PowerState::Background && !state.stuck)
        };
        let Some(world) = world else { return };
        if may_be_watched && !world.call("() => document.hidden", Vec::new()).await.unwrap_or(false) {
            return;
        }
        self.set_rest(PowerState::Frozen);
        self.session.send_no_reply(CollectGarbage {});
        self.session.send_no_reply(SetLifecycleState { state: "frozen" });
    }

    fn set_rest(&self, rest: PowerState) -> PowerState {
        let mut before = rest;
        self.state.send_if_modified(|state| {
            before = std::mem::replace(&mut state.rest, rest);
            false
        });
        before
    }
}
