//! Which of a tab's documents have had a password in a field, and whose it was. A password counts
//! as a secret unless an agent typed it in this tab.

use crate::error::Result;
use crate::page::api::{AdoptPassword, HeldPasswords, MarkScripted, RevealsPassword};
use crate::page::world::World;
use crate::tab::frames::Frames;
use foldhash::HashSet;
use futures_util::future::join_all;
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::{Capture, DocumentId, NodeKey};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

const MOST_AGENT_PASSWORDS: usize = 200;

pub struct Passwords {
    frames: Arc<Frames>,
    typed_by_agents: Mutex<VecDeque<String>>,
}

impl Passwords {
    pub(crate) fn new(frames: Arc<Frames>) -> Self {
        Self {
            frames,
            typed_by_agents: Mutex::default(),
        }
    }

    /// Gives all the password fields that a document has ever had. The page's guard learns of the
    /// new ones.
    pub(crate) async fn learn_fields(
        &self,
        world: &Arc<World>,
        known_to_page: impl IntoIterator<Item = BackendNodeId>,
        capture: &Capture,
    ) -> HashSet<BackendNodeId> {
        let mut new = capture.password_fields(&world.frame_id);
        let all = {
            let known = &mut world.capture_cache.lock().password_fields;
            known.extend(known_to_page);
            new.retain(|&field| known.insert(field));
            known.clone()
        };
        for value in capture.values_of(&world.frame_id, &all) {
            self.note_found(world, value);
        }
        let adopting = new.into_iter().map(async |field| {
            let field = world.resolve(field).await?;
            field
                .call(AdoptPassword {
                    field: field.node(),
                })
                .await
        });
        join_all(adopting).await;
        all
    }

    pub(crate) fn note_typed(&self, world: &World, value: &str, by_agent: bool) {
        if by_agent {
            let mut typed = self.typed_by_agents.lock();
            if typed.len() == MOST_AGENT_PASSWORDS {
                typed.pop_front();
            }
            typed.push_back(value.to_owned());
        }
        world.note_password(!by_agent);
    }

    fn note_found(&self, world: &World, value: &str) {
        let is_agents = self
            .typed_by_agents
            .lock()
            .iter()
            .any(|typed| typed == value);
        world.note_password(!is_agents);
    }

    /// Notes that a node's document gets a secret.
    pub fn mark_password_in(&self, node: NodeKey) {
        if let Some(world) = self.frames.world_of(node.document) {
            world.note_password(true);
        }
    }

    /// Whether any of the present documents is known to have had a password.
    pub(crate) fn any_seen(&self) -> bool {
        self.frames
            .read(|tree| tree.worlds().any(|world| world.had_password()))
    }

    /// Looks for a password that no capture has seen yet, and tells whether the document has one of
    /// anybody's.
    pub async fn check_passwords(&self, document: DocumentId) -> Result<bool> {
        let held = self
            .frames
            .ask_document(document, HeldPasswords {})
            .await?
            .unwrap_or_default();
        let Some(world) = self.frames.world_of(document) else {
            return Ok(false);
        };
        for value in held {
            self.note_found(&world, &value);
        }
        Ok(world.had_password())
    }

    /// A document that does not answer counts as having one.
    pub async fn holds_password(&self) -> bool {
        let checks = self
            .frames
            .documents()
            .into_iter()
            .map(|document| self.check_passwords(document.id));
        join_all(checks)
            .await
            .into_iter()
            .any(|answer| answer.unwrap_or(true))
    }

    /// Whether "show password" has made a password field's content readable.
    pub async fn reveals_password(&self, document: DocumentId) -> Result<bool> {
        Ok(self
            .frames
            .ask_document(document, RevealsPassword {})
            .await?
            .unwrap_or(true))
    }

    /// From now on the document takes no keys from a person in its password fields.
    pub fn mark_scripted(&self, document: DocumentId) {
        if let Some(world) = self.frames.world_of(document) {
            world.call_no_reply(MarkScripted {});
        }
    }
}
