//! Who is acting on a tab right now. Whatever the page does is credited to an agent, a person or
//! the page by this.

use crate::tab::state_lock::{Observed, StateLock};
use std::time::Duration;
use tokio::time::Instant;

/// A key that comes this soon after a person's input may be that person's.
const PERSONS_TURN: Duration = Duration::from_secs(1);

/// A handler that first renders or validates sends its request within this time.
const HANDLER_TIME: Duration = Duration::from_millis(200);

#[derive(Default, Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// No action is under way.
    #[default]
    Idle,
    /// Input is being sent. Whatever starts now is its doing.
    Input,
    /// The input has been handled, and its effects are being waited for.
    Following,
}

#[derive(Default)]
struct State {
    phase: Phase,
    input_ended: Option<Instant>,
    is_aiming: bool,
    agent_acted_last: bool,
    /// When a person last sent input from a console.
    remote_input: Option<Instant>,
}

pub struct Activity {
    state: Observed<State>,
}

impl Activity {
    pub(crate) fn new(lock: &StateLock) -> Self {
        Self {
            state: Observed::new(lock, State::default()),
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        self.state.read(|state| state.phase)
    }

    pub(super) fn set_phase(&self, phase: Phase) {
        self.state.lock().atomically(|| {
            if self.phase() != phase {
                self.state.update(|state| {
                    if std::mem::replace(&mut state.phase, phase) == Phase::Input {
                        state.input_ended = Some(Instant::now());
                    }
                });
            }
        });
    }

    /// Whether input is being sent, or was a moment ago.
    pub(crate) fn is_at_input(&self) -> bool {
        self.state.read(|state| {
            state.phase == Phase::Input
                || state
                    .input_ended
                    .is_some_and(|at| at.elapsed() < HANDLER_TIME)
        })
    }

    pub(super) fn begin_action(&self) {
        self.state.update(|state| {
            state.phase = Phase::Input;
            state.agent_acted_last = true;
            state.is_aiming = false;
        });
    }

    /// Ends when an agent begins its next input, after any that is being sent now.
    pub(crate) async fn next_input(&self) {
        self.state.until(|state| state.phase != Phase::Input).await;
        self.state.until(|state| state.phase == Phase::Input).await;
    }

    /// Marks work that sends no input, so that a dialog which breaks into it is not taken for that
    /// input's effect.
    pub(crate) async fn while_aiming<T>(&self, work: impl Future<Output = T>) -> T {
        self.state.update(|state| state.is_aiming = true);
        let found = work.await;
        self.state.update(|state| state.is_aiming = false);
        found
    }

    /// Whether the action was cut short while it looked for its element, before it had sent the
    /// input.
    pub fn was_aiming(&self) -> bool {
        self.state.read(|state| state.is_aiming)
    }

    pub(crate) fn note_persons_input(&self) {
        self.state.update(|state| state.agent_acted_last = false);
    }

    /// Whether the tab's last user, if it has had any, is a person at the browser's own window.
    pub(crate) fn is_used_at_window(&self) -> bool {
        self.state.read(|state| {
            let is_remote = state
                .remote_input
                .is_some_and(|at| at.elapsed() < PERSONS_TURN);
            state.phase == Phase::Idle && !state.agent_acted_last && !is_remote
        })
    }

    pub(crate) fn note_remote_input(&self) {
        self.state
            .update(|state| state.remote_input = Some(Instant::now()));
    }

    /// Whether a key that arrives now is surely an agent's.
    pub(crate) fn is_agent_typing(&self) -> bool {
        self.state.read(|state| {
            let person_is_here = state
                .remote_input
                .is_some_and(|at| at.elapsed() < PERSONS_TURN);
            state.phase == Phase::Input && !person_is_here
        })
    }
}
