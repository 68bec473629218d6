//! Asks the browser what the page's own script listens for.
//!
//! Chromium can report the listeners of all worlds and shadow roots at once (`pierce`), but then
//! makes objects in the wrong world and may crash. So each document or shadow root is asked alone.

use crate::error::{Error, Result};
use crate::page::world::World;
use foldhash::HashMap;
use futures_util::future::{OptionFuture, try_join_all};
use marlin_cdp::commands::{GetEventListeners, ReleaseObject, ResolveNode};
use marlin_cdp::types::{BackendNodeId, EventListener};
use marlin_snapshot::Listeners;
use std::sync::Arc;

/// Asks at once for the listeners outside shadow roots. Then it brings the cache up to date, and
/// tells whether it was so already.
pub(super) async fn ask_for_listeners(world: Arc<World>) -> impl Future<Output = bool> + use<> {
    let asking = world.document_object().await.map(|object_id| {
        world.session.send(GetEventListeners {
            object_id,
            depth: -1,
            pierce: false,
        })
    });
    async move {
        let reply = OptionFuture::from(asking.ok())
            .await
            .and_then(|reply| reply.ok());
        let found = reply
            .map(|reply| by_node(reply.listeners))
            .unwrap_or_default();
        let mut cache = world.capture_cache.lock();
        let is_same = *cache.listeners == found;
        cache.listeners = Arc::new(found);
        is_same
    }
}

pub(super) async fn refresh_listeners(world: &Arc<World>) {
    ask_for_listeners(world.clone()).await.await;
}

/// The listeners of the nodes in these shadow roots.
pub(super) async fn shadow_listeners(
    world: &World,
    roots: &[BackendNodeId],
) -> Result<HashMap<BackendNodeId, Listeners>> {
    let answers = try_join_all(roots.iter().map(|&root| listeners_under(world, root))).await?;
    Ok(by_node(answers.into_iter().flatten()))
}

async fn listeners_under(world: &World, root: BackendNodeId) -> Result<Vec<EventListener>> {
    // With no object group, the listeners come without their source.
    let resolve = ResolveNode {
        backend_node_id: root,
        ..ResolveNode::default()
    };
    let object_id = world
        .session
        .send(resolve)
        .await?
        .object
        .object_id
        .ok_or(Error::DocumentReplaced)?;
    let reply = world.session.send(GetEventListeners {
        object_id: object_id.clone(),
        depth: -1,
        pierce: false,
    });
    world.session.send_no_reply(ReleaseObject { object_id });
    Ok(reply.await?.listeners)
}

fn by_node(
    listeners: impl IntoIterator<Item = EventListener>,
) -> HashMap<BackendNodeId, Listeners> {
    let mut nodes = HashMap::<_, Listeners>::default();
    for listener in listeners {
        nodes
            .entry(listener.backend_node_id)
            .or_default()
            .add(&listener.r#type);
    }
    nodes
}
