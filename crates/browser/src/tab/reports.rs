//! What documents report unasked, through Marlin's world in each.

use crate::network::Phase;
use crate::page::world::World;
use crate::{Copied, Event, Tab};
use serde::Deserialize;
use std::time::Duration;
use tokio::time::Instant;

/// A key that comes this soon after a person's input may be that person's.
const PERSONS_TURN: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Report {
    /// The content of a password field after a keystroke. A public one is a word that the page showed anyway.
    Password {
        value: String,
        is_public: bool,
    },
    /// A key or a press, outside any action that the document knows of.
    Input,
    Edited,
    Submitted,
    GetForm {
        action: String,
    },
    Message {
        origin: String,
    },
    Arrived {
        items: Vec<String>,
    },
    StorageChanged,
    /// The window had a name as this document arrived.
    Named,
    Copied(Copied),
}

impl Tab {
    /// Takes a report in, and gives what the engine must know of it.
    pub(crate) fn receive_report(&self, world: &World, report: Report) -> Option<Event> {
        let origin = self.origin_of(&world.frame_id)?;
        let phase = self.state.borrow().network.phase;
        match report {
            Report::Password { value, is_public } => {
                let person_is_here = self.state.borrow().remote_input.is_some_and(|at| at.elapsed() < PERSONS_TURN);
                let by_agent = phase == Phase::Input && !person_is_here;
                self.note_typed_password(world, &value, by_agent);
                (!is_public).then_some(Event::PasswordTyped { content: value, by_agent })
            }
            Report::Input => (phase == Phase::Idle).then_some(Event::UsedByPerson { tab: self.id, origin }),
            Report::Edited | Report::Submitted => {
                world.facts.lock().is_edited = matches!(report, Report::Edited);
                None
            }
            Report::GetForm { action } => {
                self.state.send_modify(|state| state.resend.leaving = Some((action, Instant::now())));
                None
            }
            Report::Message { origin: from } => Some(Event::Passed { from, to: origin }),
            Report::Arrived { items } => {
                let document = self.documents().into_iter().find(|document| document.id == world.document)?;
                let mut is_served = false;
                self.state.send_modify(|state| is_served = state.frames.take_navigation(&world.frame_id));
                Some(Event::Arrived { is_served: is_served && document.has_own_address(), document, items })
            }
            Report::Named => Some(Event::Passed { from: self.state.borrow().earlier_url.clone(), to: origin }),
            Report::StorageChanged => Some(Event::StorageChanged { origin }),
            Report::Copied(content) => {
                self.state.send_modify(|state| state.last_copy = Some(Instant::now()));
                Some(Event::Copied { tab: self.id, content })
            }
        }
    }

    /// Whether somebody has typed into one of its documents, and submitted no form there since.
    pub fn has_unsaved_input(&self) -> bool {
        self.worlds().iter().any(|world| world.facts.lock().is_edited)
    }
}
