//! The one cache of captures. It gives the capture of a process as it is now, by a patch to the
//! last one or else anew.
//!
//! Callers cannot tell which: a patched capture gives the same outline as a new one. Whenever the
//! page's script (`mirror.js`) or `Capture::patched` cannot be sure of that, the patch fails and
//! the page is captured anew. The slowest checks, `confirm_patches`, run in the page while the
//! caller works on the patched capture.

use crate::capture::cache::{Cached, Mirror};
use crate::capture::listeners::{ask_for_listeners, shadow_listeners};
use crate::error::{Error, Result};
use crate::page::api::{DropMirror, MakeMirror, PatchSince, PrepareMirror, RevealedNodes, Sweep};
use crate::page::types::PageNode;
use crate::page::world::World;
use crate::tab::frames::Frames;
use futures_util::future::{OptionFuture, join_all, try_join_all};
use marlin_cdp::types::BackendNodeId;
use marlin_cdp::{Command, Session};
use marlin_snapshot::{Capture, Patch, Revealed, STYLES};
use serde::Serialize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tokio::task::JoinHandle;

/// With fewer nodes, most of a page is on screen and would be read again anyway.
const FEWEST_NODES: usize = 1000;
/// After this many failed patches in a row, a page is only tried now and then.
const MOST_MISSES: u8 = 3;
/// How many captures then pass without a try.
const PAUSE_AFTER_MISSES: u8 = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CaptureSnapshot {
    computed_styles: &'static [&'static str],
}

impl Command for CaptureSnapshot {
    const METHOD: &'static str = "DOMSnapshot.captureSnapshot";
    type Reply = Capture;
}

pub(super) async fn capture_anew(session: &Session) -> Result<Capture> {
    Ok(session
        .send(CaptureSnapshot {
            computed_styles: &STYLES,
        })
        .await?)
}

/// The capture of the process that `worlds` are in, of which there must be one at least. `None`
/// means that a patch was tried and failed: call again, which captures anew.
pub(super) async fn capture_with_cache(
    session: &Session,
    worlds: &[&Arc<World>],
) -> Result<Option<Arc<Capture>>> {
    // If the call is cancelled, an empty cache stays behind.
    let mut mirror = std::mem::take(&mut worlds[0].capture_cache.lock().mirror);
    let capture = mirror.refresh(session, worlds).await;
    worlds[0].capture_cache.lock().mirror = mirror;
    capture
}

/// Whether [`capture_with_cache`] will try a patch.
pub(super) fn can_patch(worlds: &[&Arc<World>]) -> bool {
    worlds.first().is_some_and(|first| {
        let cache = first.capture_cache.lock();
        cache
            .mirror
            .last
            .as_ref()
            .is_some_and(|last| last.is_of(worlds))
    })
}

/// Frees the last captures, here and in the page, so that the next is taken anew.
pub(crate) fn drop_mirrors(frames: &Frames) {
    for world in frames.worlds() {
        world.capture_cache.lock().mirror = Mirror::default();
        world.call_no_reply(DropMirror {});
    }
}

/// Whether the documents' last patches hold.
pub(super) async fn confirm_patches(frames: &Frames) -> bool {
    let worlds = frames.worlds();
    let confirmations = worlds
        .iter()
        .filter_map(|world| world.capture_cache.lock().confirmation.take());
    let answers = join_all(confirmations).await;
    answers.into_iter().all(|holds| matches!(holds, Ok(true)))
}

/// Starts the slow checks of a document's patch. Without new elements its listeners are seldom
/// others, so the capture goes on with the old ones.
async fn begin_confirmation(world: &Arc<World>, adds_elements: bool) {
    let listeners = ask_for_listeners(world.clone()).await;
    let sweep = world.call(Sweep {});
    let listeners = if adds_elements {
        listeners.await;
        None
    } else {
        Some(listeners)
    };
    let confirmation = tokio::spawn(async move {
        let listens_alike = OptionFuture::from(listeners).await != Some(false);
        matches!(sweep.await, Ok(false)) && listens_alike
    });
    world.capture_cache.lock().confirmation = Some(confirmation);
}

impl Cached {
    fn is_of(&self, worlds: &[&Arc<World>]) -> bool {
        worlds
            .iter()
            .map(|world| &world.document)
            .eq(&self.documents)
    }
}

impl Mirror {
    async fn refresh(
        &mut self,
        session: &Session,
        worlds: &[&Arc<World>],
    ) -> Result<Option<Arc<Capture>>> {
        static VERSIONS: AtomicU64 = AtomicU64::new(1);
        let version = VERSIONS.fetch_add(1, Ordering::Relaxed);
        let documents: Vec<_> = worlds.iter().map(|world| world.document).collect();
        let is_paused = self.pause > 0;
        let capture = match self.last.take().filter(|last| last.is_of(worlds)) {
            Some(last) => match patch(last, version, worlds).await {
                Ok(patched) => {
                    tracing::debug!("patched the capture");
                    self.misses = 0;
                    patched
                }
                Err(reason) => {
                    tracing::debug!("no patch: {reason}");
                    self.note_miss();
                    for world in worlds {
                        let confirmation = world.capture_cache.lock().confirmation.take();
                        confirmation.inspect(JoinHandle::abort);
                    }
                    return Ok(None);
                }
            },
            None if is_paused => capture_anew(session).await?,
            None => capture_and_mirror(session, version, worlds).await?,
        };
        let capture = Arc::new(capture);
        self.pause = self.pause.saturating_sub(1);
        if capture.size() < FEWEST_NODES || !capture.takes_patches() {
            self.pause = self.pause.max(1);
        } else if !is_paused {
            self.last = Some(Cached {
                capture: capture.clone(),
                version,
                documents,
            });
        }
        Ok(Some(capture))
    }

    fn note_miss(&mut self) {
        self.misses = self.misses.saturating_add(1);
        if self.misses >= MOST_MISSES {
            self.pause = PAUSE_AFTER_MISSES;
        }
    }
}

/// Takes a new capture, and has each document note what it must know to patch that later.
async fn capture_and_mirror(
    session: &Session,
    version: u64,
    worlds: &[&Arc<World>],
) -> Result<Capture> {
    for world in worlds {
        world.call_no_reply(PrepareMirror {});
    }
    let capture = session.send(CaptureSnapshot {
        computed_styles: &STYLES,
    });
    // The page does this while its capture is on the way.
    for world in worlds {
        world.call_no_reply(MakeMirror { version });
    }
    Ok(capture.await?)
}

/// Why a page must be captured anew.
#[derive(Debug, thiserror::Error)]
enum Miss {
    #[error(transparent)]
    Page(#[from] Error),
    #[error("the page's answer cannot be read")]
    Unreadable,
    #[error("it does not fit the last capture")]
    Misfit,
    #[error("a listener in a shadow root has come or gone")]
    ShadowListener,
    #[error("the result takes no patches")]
    Opaque,
}

/// What one document says has changed.
struct Report {
    patch: Patch,
    revealed: Vec<Revealed>,
    shadow_roots: Vec<BackendNodeId>,
}

async fn patch(
    last: Cached,
    version: u64,
    worlds: &[&Arc<World>],
) -> std::result::Result<Capture, Miss> {
    let reports = try_join_all(
        worlds
            .iter()
            .map(|world| ask_for_report(world, &last, version)),
    )
    .await?;
    let mut capture = Arc::unwrap_or_clone(last.capture);
    capture.keep_frames(|frame| worlds.iter().any(|world| world.frame_id == frame));
    for (world, report) in worlds.iter().zip(reports) {
        let listeners = shadow_listeners(world, &report.shadow_roots).await?;
        let old_listeners = world.capture_cache.lock().listeners.clone();
        begin_confirmation(world, report.patch.adds_elements()).await;
        capture.forget_listeners(&world.frame_id, &old_listeners);
        capture = capture
            .patched(&world.frame_id, report.patch, &report.revealed)
            .ok_or(Miss::Misfit)?;
        if !capture.agrees_with_shadow_listeners(&world.frame_id, &listeners) {
            return Err(Miss::ShadowListener);
        }
    }
    if capture.takes_patches() {
        Ok(capture)
    } else {
        Err(Miss::Opaque)
    }
}

async fn ask_for_report(
    world: &World,
    last: &Cached,
    version: u64,
) -> std::result::Result<Report, Miss> {
    let patch = world.call(PatchSince {
        from: last.version,
        to: version,
        styles: &STYLES,
        loose: last.capture.loose_nodes(&world.frame_id),
        most_work: last.capture.size() / 2,
    });
    let nodes = world.call(RevealedNodes {});
    let patch = serde_json::from_str(&patch.await?).or(Err(Miss::Unreadable))?;
    let nodes = nodes.await?;
    Ok(Report {
        patch,
        revealed: nodes.revealed.iter().map(reveal).collect(),
        shadow_roots: nodes
            .shadow_roots
            .iter()
            .map(|root| root.backend_node_id)
            .collect(),
    })
}

fn reveal(node: &PageNode) -> Revealed {
    Revealed {
        id: node.backend_node_id,
        has_closed_root: node.has_closed_root(),
    }
}
