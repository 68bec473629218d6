//! Asks the browser what the page's own script listens for, outside shadow roots.
//!
//! Chromium can report the listeners of all worlds (`pierce`), but then makes objects in the wrong world and may crash.

use crate::Result;
use crate::page::world::World;
use futures_util::future::join_all;
use marlin_cdp::commands::{GetEventListeners, ReleaseObject, ResolveNode};
use marlin_cdp::types::EventListener;
use marlin_snapshot::{Capture, Subtree};
use std::sync::Arc;

impl World {
    pub async fn all_listeners(&self) -> Result<Vec<EventListener>> {
        let object_id = self.document_object().await?;
        Ok(self.session.send(GetEventListeners { object_id, depth: -1, pierce: false }).await?.listeners)
    }

    /// Replaces what is known of the listeners.
    pub fn note_all_listeners(&self, found: Vec<EventListener>) {
        self.facts.lock().listeners = Arc::default();
        self.note_listeners([], found);
    }

    /// Asks again about the elements that a patch has just read.
    pub async fn renew_listeners(&self, capture: &Capture) {
        let cover = capture.cover_of_patch(&self.frame_id);
        let answers = join_all(cover.iter().map(|subtree| self.listeners_in(subtree))).await;
        let answered = cover.into_iter().zip(answers).filter_map(|(subtree, found)| Some((subtree.nodes, found?)));
        answered.for_each(|(nodes, found)| self.note_listeners(nodes, found));
    }

    async fn listeners_in(&self, subtree: &Subtree) -> Option<Vec<EventListener>> {
        // With no object group, the listeners come without their source.
        let resolve = ResolveNode { backend_node_id: subtree.root, ..ResolveNode::default() };
        let object_id = self.session.send(resolve).await.ok()?.object.object_id?;
        let depth = if subtree.is_deep { -1 } else { 1 };
        let asked = self.session.send(GetEventListeners { object_id: object_id.clone(), depth, pierce: false });
        self.session.send_no_reply(ReleaseObject { object_id });
        Some(asked.await.ok()?.listeners)
    }

    fn note_listeners(&self, asked: impl IntoIterator<Item = i32>, found: Vec<EventListener>) {
        let mut facts = self.facts.lock();
        let known = Arc::make_mut(&mut facts.listeners);
        // An answer also has the nodes that no slot takes, which a capture lacks.
        for node in asked.into_iter().chain(found.iter().map(|listener| listener.backend_node_id)) {
            known.remove(&node);
        }
        found.iter().for_each(|listener| known.entry(listener.backend_node_id).or_default().add(&listener.r#type));
    }
}
