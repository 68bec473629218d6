//! Keeps the tabs that agents use at full speed, and freezes idle ones. A frozen page loses nothing.

use crate::Tab;
use marlin_cdp::commands::*;
use tokio::time::Instant;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Rest {
    /// An ordinary background tab.
    #[default]
    Dozing,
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
        self.rouse(Rest::Awake);
    }

    pub fn wake_if_asleep(&self) {
        if self.is_asleep() {
            self.wake();
        }
    }

    pub(crate) fn rouse(&self, rest: Rest) {
        match (self.set_rest(rest), rest) {
            (Rest::Awake, Rest::Awake) | (Rest::InFront(_), Rest::InFront(_)) => return,
            (Rest::Frozen, _) => self.session.tell(SetLifecycleState { state: "active" }),
            _ => {}
        }
        self.session.tell(EmulateFocus { enabled: true });
        self.restart_film();
    }

    pub(crate) fn rest(&self) -> Rest {
        self.state.borrow().rest
    }

    pub fn is_asleep(&self) -> bool {
        self.rest() == Rest::Frozen
    }

    /// Makes it an ordinary background tab again: its script runs on, but it draws nothing.
    pub fn doze(&self) {
        if matches!(self.rest(), Rest::Awake | Rest::InFront(_)) && !self.is_watched() {
            self.set_rest(Rest::Dozing);
            self.drop_mirrors();
            self.session.tell(StopScreencast {});
            self.session.tell(EmulateFocus { enabled: false });
        }
    }

    /// Freezes a dozing page and frees its garbage, unless it is at work or a person may be looking at it.
    pub async fn sleep(&self, may_be_watched: bool) {
        let world = {
            let state = self.state.borrow();
            let is_idle = state.network.is_quiet() && state.dialog.is_none() && state.expected.downloads.is_empty();
            state.frames.top().world.clone().filter(|_| is_idle && state.rest == Rest::Dozing && !state.stuck)
        };
        let Some(world) = world else { return };
        if may_be_watched && !world.call("() => document.hidden", Vec::new()).await.unwrap_or(false) {
            return;
        }
        self.set_rest(Rest::Frozen);
        self.session.tell(CollectGarbage {});
        self.session.tell(SetLifecycleState { state: "frozen" });
    }

    fn set_rest(&self, rest: Rest) -> Rest {
        let mut before = rest;
        self.state.send_if_modified(|state| {
            before = std::mem::replace(&mut state.rest, rest);
            false
        });
        before
    }
}
