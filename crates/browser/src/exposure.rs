//! Which documents have had a password in them, and which an agent's script. The two must never meet.

use crate::capture::FRAME_LIMIT;
use crate::world::World;
use crate::{Error, Tab};
use futures_util::future::join_all;
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::Capture;
use std::collections::HashSet;
use std::sync::Arc;
use tokio::time::timeout;

impl World {
    /// Gives all the password fields that this document has ever had. The page's guard learns of the new ones.
    pub async fn learn_passwords(
        self: &Arc<Self>,
        known_to_page: Vec<BackendNodeId>,
        capture: &Capture,
    ) -> HashSet<BackendNodeId> {
        let mut new = capture.password_fields(&self.frame_id);
        let all = {
            let mut memory = self.memory.lock();
            memory.passwords.extend(known_to_page);
            new.retain(|&field| memory.passwords.insert(field));
            let is_filled = capture.values_of(&self.frame_id, &memory.passwords).next().is_some();
            memory.had_password |= is_filled;
            memory.passwords.clone()
        };
        join_all(new.into_iter().map(async |field| self.resolve(field).await?.call::<()>("adoptPassword", []).await))
            .await;
        all
    }
}

impl Tab {
    /// The origins of the tab's frames. Those that have none share the text `://`.
    pub fn origins(&self) -> Vec<String> {
        self.state.borrow().frames.iter().map(|frame| frame.origin.clone()).collect()
    }

    pub(crate) fn origin_of(&self, frame_id: &str) -> Option<String> {
        Some(self.state.borrow().frames.get(frame_id)?.origin.clone())
    }

    fn worlds_of(&self, origins: &[String]) -> Vec<Arc<World>> {
        let frames = &self.state.borrow().frames;
        frames.iter().filter(|frame| origins.contains(&frame.origin)).filter_map(|frame| frame.world.clone()).collect()
    }

    pub fn had_password(&self, origins: &[String]) -> bool {
        self.worlds_of(origins).iter().any(|world| world.memory.lock().had_password)
    }

    /// Also asks each document for a password that no capture has seen yet. One that does not answer counts as having it.
    pub async fn holds_password(&self, origins: &[String]) -> bool {
        if self.had_password(origins) {
            return true;
        }
        let asking = join_all(self.worlds_of(origins).iter().map(|world| world.call("holdsPassword", Vec::new())));
        let is_clear = |answer| matches!(answer, Ok(false) | Err(Error::DocumentReplaced));
        !timeout(FRAME_LIMIT, asking).await.is_ok_and(|answers| answers.into_iter().all(is_clear))
    }

    pub fn mark_scripted(&self, origins: &[String]) {
        self.worlds_of(origins).iter().for_each(|world| world.memory.lock().had_script = true);
    }

    pub fn is_scripted(&self, origins: &[String]) -> bool {
        self.worlds_of(origins).iter().any(|world| world.memory.lock().had_script)
    }
}
