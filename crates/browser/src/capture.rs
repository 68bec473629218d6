//! Captures every frame of a tab, with what a capture of its process does not tell.

pub(crate) mod count;
pub(crate) mod listeners;
pub(crate) mod mirror;

use crate::page::world::{World, value};
use crate::{Error, Result, Tab};
use futures_util::future::join_all;
use marlin_cdp::Session;
use marlin_cdp::commands::GetAxNode;
use marlin_snapshot::{Capture, Declared, FrameFacts, NodeKey, Scene};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

/// A frame in another process that takes longer is left out and marked unreadable, so that it cannot stop the page.
pub(crate) const FRAME_LIMIT: Duration = Duration::from_secs(3);
/// Each look-up in the accessibility tree is slow, so only so many are made for one document.
const MOST_DECLARED: usize = 24;

impl Tab {
    /// Frames whose address is not `readable` are left out.
    pub async fn capture(&self, readable: impl Fn(&str) -> bool) -> Result<Scene> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.capture_once(&readable).await {
                Err(Error::DocumentReplaced) if attempts < 4 => self.committed().await?,
                other => return other,
            }
        }
    }

    async fn capture_once(&self, readable: impl Fn(&str) -> bool) -> Result<Scene> {
        let top = self.top_world().await;
        let worlds: Vec<_> = {
            let frames = &self.state.borrow().frames;
            let shown =
                frames.iter().filter(|frame| frame.parent.is_none() || frame.url.is_empty() || readable(&frame.url));
            shown.filter_map(|frame| frame.world.clone()).collect()
        };
        let processes = self.sessions().into_iter().map(async |session| {
            let worlds: Vec<_> = worlds.iter().filter(|world| world.session == session).collect();
            let capturing = self.capture_process(&session, &worlds);
            if session == self.session {
                return self.unless_leaving(capturing).await.unwrap_or(Err(Error::DocumentReplaced)).map(Some);
            }
            Ok(timeout(FRAME_LIMIT, capturing).await.ok().and_then(Result::ok))
        });
        let mut scene = Scene::default();
        for process in join_all(processes).await {
            if let Some((capture, frames)) = process? {
                scene.captures.push(capture);
                // Node ids from a document that has since gone would be mistaken for its successor's.
                scene.frames.extend(frames.into_iter().filter(|facts| self.has_document(facts.document)));
            }
        }
        if scene.frames.first().is_none_or(|facts| facts.document != top.document) {
            return Err(Error::DocumentReplaced);
        }
        Ok(scene)
    }

    async fn capture_process(
        &self,
        session: &Session,
        worlds: &[&Arc<World>],
    ) -> Result<(Arc<Capture>, Vec<FrameFacts>)> {
        // All is asked for before the capture, since the page is busy for a while after one.
        join_all(worlds.iter().map(|world| world.document_object())).await;
        let (probes, capture) = loop {
            let listeners = join_all(worlds.iter().map(|world| world.document_listeners()));
            // `beforeCapture` starts the watch for later changes, so it goes straight before the capture.
            let capturing = async {
                let probes: Vec<_> = worlds.iter().map(|world| world.call_for_nodes("beforeCapture")).collect();
                (probes, self.capture_documents(session, worlds).await)
            };
            let (listeners, (probes, capture)) = tokio::join!(biased; listeners, capturing);
            let Some(capture) = capture? else { continue };
            for (world, found) in worlds.iter().zip(listeners) {
                world.facts.lock().listeners = Arc::new(found.unwrap_or_default());
            }
            break (probes, capture);
        };

        let mut frames = Vec::new();
        for (world, probe) in worlds.iter().zip(probes) {
            let Ok(Ok([mixed, unfolded, once_passwords])) = probe.await.map(<[Vec<i32>; 3]>::try_from) else {
                continue;
            };
            world.facts.lock().has_shadow = capture.has_shadow(&world.frame_id);
            let listeners = world.facts.lock().listeners.clone();
            let passwords = self.learn_passwords(world, once_passwords, &capture).await;
            frames.push(FrameFacts {
                frame_id: world.frame_id.clone(),
                document: world.document,
                owner: self.foreign_owner(world).await,
                passwords,
                mixed: mixed.into_iter().collect(),
                unfolded: unfolded.into_iter().collect(),
                listeners,
                declared: declared_roles(world, &capture).await.into_iter().collect(),
            });
        }
        Ok((capture, frames))
    }

    async fn foreign_owner(&self, world: &World) -> Option<NodeKey> {
        let parent = self.state.borrow().frames.parent_world(world).filter(|parent| parent.session != world.session)?;
        Some(NodeKey { document: parent.document, node: world.owner_in(&parent).await.ok()? })
    }

    /// The element that keys go to.
    pub async fn focus(&self) -> Option<NodeKey> {
        let script = "() => [document.hasFocus() && !focused()?.matches('body,iframe') ? [focused()] : []]";
        let answers = self.unless_leaving(self.ask_all(|world| world.call_for_nodes(script))).await?;
        answers
            .into_iter()
            .find_map(|(world, lists)| Some(NodeKey { document: world.document, node: *lists?.first()?.first()? }))
    }

    /// Ends when the top document changes, or after `most` for the changes that cannot be observed.
    pub async fn next_change(&self, most: Duration) {
        let changed =
            async { self.top_world().await.call::<()>("nextChange", vec![value(most.as_millis() as u64)]).await };
        drop(timeout(most * 2, changed).await);
    }

    /// The addresses of the frames that show something other than an error page.
    pub fn frame_urls(&self) -> Vec<String> {
        let urls = self.state.borrow().frames.iter().map(|frame| frame.url.clone()).collect::<Vec<_>>();
        urls.into_iter().filter(|url| !url.is_empty() && !url.starts_with("chrome-error:")).collect()
    }

    /// The address of the frame that holds a node.
    pub fn url_of(&self, node: NodeKey) -> Option<String> {
        let frames = &self.state.borrow().frames;
        let frame = frames.get(&frames.world_of(node.document)?.frame_id)?;
        // A blank frame belongs to whoever made it.
        Some(if frame.url.starts_with("about:") && frame.origin != "://" {
            frame.origin.clone()
        } else {
            frame.url.clone()
        })
    }

    /// Asks every frame at once. The answer is `None` for a frame that has gone or does not answer.
    pub(crate) async fn ask_all<T, F>(&self, ask: impl Fn(&World) -> F) -> Vec<(Arc<World>, Option<T>)>
    where
        F: Future<Output = Result<T>>,
    {
        let asking: Vec<_> = self.worlds().into_iter().map(|world| (ask(&world), world)).collect();
        join_all(asking.into_iter().map(async |(answer, world)| {
            let is_top = world.frame_id == self.target_id;
            let answer = if is_top { Some(answer.await) } else { timeout(FRAME_LIMIT / 4, answer).await.ok() };
            (world, answer.and_then(Result::ok))
        }))
        .await
    }
}

/// Roles that custom elements declare through `ElementInternals` show only in the accessibility tree.
async fn declared_roles(world: &World, capture: &Capture) -> Vec<(i32, Declared)> {
    let mut candidates = capture.custom_controls(&world.frame_id);
    candidates.retain(|node| !world.facts.lock().plain_elements.contains(node));
    candidates.truncate(MOST_DECLARED);
    let lookups = candidates
        .iter()
        .map(|&backend_node_id| world.session.send(GetAxNode { backend_node_id, fetch_relatives: false }));
    let text = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let found = candidates.iter().zip(join_all(lookups).await).filter_map(|(&id, reply)| {
        let node = reply.ok()?.nodes.into_iter().next()?;
        let role = text(&node.role.value);
        if matches!(role.as_str(), "generic" | "none") {
            world.facts.lock().plain_elements.insert(id);
            return None;
        }
        let states =
            node.properties.iter().map(|state| (format!("aria-{}", state.name), text(&state.value.value))).collect();
        Some((id, Declared { role, name: text(&node.name.value), states }))
    });
    found.collect()
}
