//! Keeps the tabs that agents use at full speed, and freezes idle ones. A frozen page loses
//! nothing.

use crate::capture::mirror::drop_mirrors;
use crate::network::Network;
use crate::page::api::IsHidden;
use crate::prompts::Prompts;
use crate::settle::effects::Effects;
use crate::tab::frames::Frames;
use crate::tab::health::Health;
use crate::tab::state_lock::StateLock;
use crate::video::screencaster::Screencaster;
use marlin_cdp::commands::{BringToFront, CollectGarbage, EmulateFocus, SetLifecycleState};
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::time::Instant;

#[derive(Clone, Copy, Default, PartialEq)]
enum PowerState {
    /// An ordinary background tab: its script runs, but it draws nothing.
    #[default]
    Background,
    /// A screencast runs, so it draws wherever it is.
    Awake,
    /// The active tab of its window, as of its last call.
    InFront(Instant),
    Frozen,
}

/// The services that know whether a page is at work.
pub(super) struct IdleCheck {
    pub lock: StateLock,
    pub health: Arc<Health>,
    pub prompts: Arc<Prompts>,
    pub network: Arc<Network>,
    pub effects: Arc<Effects>,
}

impl IdleCheck {
    fn is_idle(&self) -> bool {
        self.lock.atomically(|| {
            let is_blocked = self.prompts.dialog().is_some() || self.health.is_stuck();
            !is_blocked && self.network.is_quiet() && !self.effects.is_downloading()
        })
    }
}

pub struct Power {
    frames: Arc<Frames>,
    screencaster: Arc<Screencaster>,
    idle_check: IdleCheck,
    state: Mutex<PowerState>,
}

impl Power {
    pub(super) fn new(
        frames: Arc<Frames>,
        screencaster: Arc<Screencaster>,
        idle_check: IdleCheck,
    ) -> Self {
        Self {
            frames,
            screencaster,
            idle_check,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> PowerState {
        *self.state.lock()
    }

    pub fn is_asleep(&self) -> bool {
        self.state() == PowerState::Frozen
    }

    /// When it was last brought to the front, if it is still there.
    pub(crate) fn in_front_since(&self) -> Option<Instant> {
        match self.state() {
            PowerState::InFront(since) => Some(since),
            _ => None,
        }
    }

    /// A background tab draws no frames and is slow to take input, unless it believes it has the
    /// focus and a screencast runs.
    pub fn wake(&self) {
        self.activate(PowerState::Awake);
    }

    pub fn wake_if_asleep(&self) {
        if self.is_asleep() {
            self.wake();
        }
    }

    /// In front it draws with no screencast, which spares a copy of each frame.
    pub(crate) fn bring_to_front(&self) {
        // Each time, since a page can give the front to another tab and no event tells of it.
        self.frames.session().send_no_reply(BringToFront {});
        self.activate(PowerState::InFront(Instant::now()));
    }

    /// For when another tab may come to the front.
    pub(crate) fn leave_front(&self) {
        if self.in_front_since().is_some() {
            self.wake();
        }
    }

    fn activate(&self, state: PowerState) {
        let session = self.frames.session();
        let before = std::mem::replace(&mut *self.state.lock(), state);
        match (before, state) {
            (PowerState::Awake, PowerState::Awake)
            | (PowerState::InFront(_), PowerState::InFront(_)) => return,
            (PowerState::Frozen, _) => session.send_no_reply(SetLifecycleState { state: "active" }),
            _ => {}
        }
        session.send_no_reply(EmulateFocus { enabled: true });
        self.restart_screencast();
    }

    /// Starts the screencast that the tab needs now, given its viewers and its place.
    pub(crate) fn restart_screencast(&self) {
        self.screencaster.stop();
        if self.screencaster.is_watched() {
            self.screencaster.start_for_viewers();
        } else if self.in_front_since().is_none() {
            self.screencaster.start_to_keep_drawing();
        }
    }

    /// Makes it an ordinary background tab again, unless somebody is watching it.
    pub fn doze(&self) {
        let is_active = matches!(self.state(), PowerState::Awake | PowerState::InFront(_));
        if is_active && !self.screencaster.is_watched() {
            *self.state.lock() = PowerState::Background;
            drop_mirrors(&self.frames);
            self.screencaster.stop();
            self.frames
                .session()
                .send_no_reply(EmulateFocus { enabled: false });
        }
    }

    /// Freezes a background page and frees its garbage, unless it is at work or a person may be
    /// looking at it.
    pub async fn sleep(&self, may_be_watched: bool) {
        if self.state() != PowerState::Background || !self.idle_check.is_idle() {
            return;
        }
        let Some(world) = self.frames.current_top_world() else {
            return;
        };
        if may_be_watched && !world.call(IsHidden {}).await.unwrap_or(false) {
            return;
        }
        *self.state.lock() = PowerState::Frozen;
        self.frames.session().send_no_reply(CollectGarbage {});
        self.frames
            .session()
            .send_no_reply(SetLifecycleState { state: "frozen" });
    }
}
