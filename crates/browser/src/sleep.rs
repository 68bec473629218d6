//! Keeps the tabs that agents use at full speed, and freezes idle ones. A frozen page loses nothing.

use crate::Tab;
use marlin_cdp::commands::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Rest {
    /// An ordinary background tab.
    #[default]
    Dozing,
    Awake,
    Frozen,
}

impl Tab {
    /// A background tab draws no frames and is slow to take input, unless it believes it has the focus and is being
    /// filmed.
    pub fn wake(&self) {
        match self.set_rest(Rest::Awake) {
            Rest::Awake => return,
            Rest::Frozen => self.session.tell(SetLifecycleState { state: "active" }),
            Rest::Dozing => {}
        }
        self.session.tell(EmulateFocus { enabled: true });
        self.restart_film();
    }

    pub fn is_asleep(&self) -> bool {
        self.state.borrow().rest == Rest::Frozen
    }

    /// Makes it an ordinary background tab again: its script runs on, but it draws nothing.
    pub fn doze(&self) {
        if self.state.borrow().rest == Rest::Awake && !self.is_watched() {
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
