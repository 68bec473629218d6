//! Captures every frame of a tab, with what a capture of its process does not tell.

pub(crate) mod cache;
mod count;
mod faint;
mod listeners;
pub(crate) mod mirror;

use crate::error::{Error, Result};
use crate::page::api::BeforeCapture;
use crate::page::types::{Counted, PageNode};
use crate::page::world::World;
use crate::tab::frames::{FRAME_LIMIT, Frames};
use crate::tab::location::Location;
use crate::tab::passwords::Passwords;
use count::count_in_frame;
use futures_util::future::{join_all, try_join_all};
use listeners::refresh_listeners;
use marlin_cdp::Session;
use marlin_cdp::commands::GetAxNode;
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::{Capture, Declared, FrameFacts, NodeKey, Scene};
use std::sync::Arc;
use tokio::time::timeout;

/// Each look-up in the accessibility tree is slow, so only so many are made for one document.
const MOST_DECLARED: usize = 24;

#[derive(Clone, Copy)]
pub struct Capturer<'t> {
    frames: &'t Frames,
    passwords: &'t Passwords,
    may_patch: bool,
}

impl<'t> Capturer<'t> {
    pub(crate) fn new(frames: &'t Frames, location: &Location, passwords: &'t Passwords) -> Self {
        Self {
            frames,
            passwords,
            // A wallet's guards rest on nothing but the browser's own word.
            may_patch: location.extension().is_none(),
        }
    }

    /// Has every capture taken anew, if the page may change in ways that its scripts cannot see.
    pub fn anew_if(mut self, is_hidden_from_script: bool) -> Self {
        self.may_patch &= !is_hidden_from_script;
        self
    }

    /// Has the page confirm the capture that has just been taken. What is made of that capture
    /// counts only if this gives true, and otherwise the next capture is right.
    pub async fn confirm(self) -> bool {
        let confirming = timeout(FRAME_LIMIT, mirror::confirm_patches(self.frames));
        self.frames.unless_leaving(confirming).await == Some(Ok(true))
    }

    /// Frames whose address is not `readable` are left out.
    pub async fn capture(self, readable: impl Fn(&str) -> bool) -> Result<Scene> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.capture_once(&readable).await {
                Err(Error::DocumentReplaced) if attempts < 4 => self.frames.committed().await?,
                other => return other,
            }
        }
    }

    async fn capture_once(self, readable: impl Fn(&str) -> bool) -> Result<Scene> {
        let top = self.frames.top_world().await;
        let shown: Vec<_> = self.frames.read(|tree| {
            let with_world = tree
                .iter()
                .filter_map(|frame| Some((frame, frame.world.clone()?)));
            with_world
                .map(|(frame, world)| (frame.parent.is_none(), frame.url.clone(), world))
                .collect()
        });
        // `readable` is the engine's, so it must not run under the tab's lock.
        let mut worlds = Vec::new();
        for (is_top, url, world) in shown {
            if is_top || url.is_empty() || readable(&url) {
                worlds.push(world);
            }
        }
        let processes = self.frames.sessions().into_iter().map(async |session| {
            let worlds: Vec<_> = worlds
                .iter()
                .filter(|world| world.session == session)
                .collect();
            let capturing = self.capture_process(&session, &worlds);
            if session == *self.frames.session() {
                return self
                    .frames
                    .unless_leaving(capturing)
                    .await
                    .unwrap_or(Err(Error::DocumentReplaced))
                    .map(Some);
            }
            // A frame that takes longer is left out and marked unreadable.
            Ok(timeout(FRAME_LIMIT, capturing)
                .await
                .ok()
                .and_then(Result::ok))
        });
        let mut scene = Scene::default();
        for process in join_all(processes).await {
            if let Some((capture, frames)) = process? {
                scene.captures.push(capture);
                // Node ids from a document that has since gone would be mistaken for its
                // successor's.
                scene.frames.extend(
                    frames
                        .into_iter()
                        .filter(|facts| self.frames.has_document(facts.document)),
                );
            }
        }
        if scene
            .frames
            .first()
            .is_none_or(|facts| facts.document != top.document)
        {
            return Err(Error::DocumentReplaced);
        }
        Ok(scene)
    }

    async fn capture_process(
        self,
        session: &Session,
        worlds: &[&Arc<World>],
    ) -> Result<(Arc<Capture>, Vec<FrameFacts>)> {
        // All is asked for before the capture, since the page is busy for a while after one.
        join_all(worlds.iter().map(|world| world.document_object())).await;
        let (probes, capture) = loop {
            // A patch sees to the listeners itself.
            let unlisted = if self.may_patch && mirror::can_patch(worlds) {
                &[]
            } else {
                worlds
            };
            let listeners = join_all(unlisted.iter().map(|world| refresh_listeners(world)));
            // `beforeCapture` starts the watch for later changes, so it goes straight before the
            // capture.
            let capturing = async {
                let probes: Vec<_> = worlds
                    .iter()
                    .map(|world| world.call(BeforeCapture {}))
                    .collect();
                (probes, self.capture_documents(session, worlds).await)
            };
            let (_, (probes, capture)) = tokio::join!(biased; listeners, capturing);
            if let Some(capture) = capture? {
                break (probes, capture);
            }
        };

        let mut frames = Vec::new();
        for (world, probe) in worlds.iter().zip(probes) {
            let Ok(hints) = probe.await else { continue };
            world.capture_cache.lock().has_shadow = capture.has_shadow(&world.frame_id);
            let listeners = world.capture_cache.lock().listeners.clone();
            let passwords = self
                .passwords
                .learn_fields(world, ids(hints.passwords), &capture)
                .await;
            frames.push(FrameFacts {
                frame_id: world.frame_id.clone(),
                document: world.document,
                owner: self.foreign_owner(world).await,
                passwords,
                mixed: ids(hints.mixed).collect(),
                unfolded: ids(hints.unfolded).collect(),
                scroll_ranges: std::iter::zip(hints.grids, hints.grid_ranges)
                    .filter_map(|(grid, range)| Some((ids(vec![grid]).next()?, range)))
                    .collect(),
                faint: faint::faint_texts(world, &capture).await,
                origin: hints.origin,
                listeners,
                declared: declared_roles(world, &capture).await.into_iter().collect(),
            });
        }
        Ok((capture, frames))
    }

    async fn foreign_owner(self, world: &World) -> Option<NodeKey> {
        let parent = self
            .frames
            .parent_world(world)
            .filter(|parent| parent.session != world.session)?;
        Some(NodeKey {
            document: parent.document,
            node: world.owner_in(&parent).await.ok()?,
        })
    }

    /// `None` means that a patch was tried and failed. The next call captures anew.
    async fn capture_documents(
        self,
        session: &Session,
        worlds: &[&Arc<World>],
    ) -> Result<Option<Arc<Capture>>> {
        if worlds.is_empty() || !self.may_patch {
            return Ok(Some(Arc::new(mirror::capture_anew(session).await?)));
        }
        mirror::capture_with_cache(session, worlds).await
    }

    /// Has the next capture taken anew.
    pub fn drop_mirrors(self) {
        mirror::drop_mirrors(self.frames);
    }

    /// The matches of a selector, for each frame of a scene.
    pub async fn count(
        self,
        scene: &Scene,
        selector: &str,
        with_attributes: bool,
    ) -> Result<Vec<Counted>> {
        let mut counting = Vec::new();
        for frame in &scene.frames {
            counting.push(count_in_frame(
                self.frames,
                scene,
                frame,
                selector,
                with_attributes,
            ));
        }
        try_join_all(counting).await
    }
}

fn ids(nodes: Vec<Option<PageNode>>) -> impl Iterator<Item = BackendNodeId> {
    nodes.into_iter().flatten().map(|node| node.backend_node_id)
}

/// Roles that custom elements declare through `ElementInternals` show only in the accessibility
/// tree.
async fn declared_roles(world: &World, capture: &Capture) -> Vec<(i32, Declared)> {
    let mut candidates = capture.custom_controls(&world.frame_id);
    candidates.retain(|node| !world.capture_cache.lock().plain_elements.contains(node));
    candidates.truncate(MOST_DECLARED);
    let lookups = candidates.iter().map(|&backend_node_id| {
        world.session.send(GetAxNode {
            backend_node_id,
            fetch_relatives: false,
        })
    });
    let text = |value: &serde_json::Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut declared = Vec::new();
    for (&id, reply) in candidates.iter().zip(join_all(lookups).await) {
        let Some(node) = reply.ok().and_then(|reply| reply.nodes.into_iter().next()) else {
            continue;
        };
        let role = text(&node.role.value);
        if matches!(role.as_str(), "generic" | "none") {
            world.capture_cache.lock().plain_elements.insert(id);
            continue;
        }
        let states = node
            .properties
            .iter()
            .map(|state| (format!("aria-{}", state.name), text(&state.value.value)))
            .collect();
        declared.push((
            id,
            Declared {
                role,
                name: text(&node.name.value),
                states,
            },
        ));
    }
    declared
}
