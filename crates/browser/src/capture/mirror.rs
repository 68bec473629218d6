//! Gets the capture of one process: by patching the last one where that is quicker, and otherwise anew.

use crate::page::world::{World, value};
use crate::{Look, Result, Tab};
use futures_util::future::try_join_all;
use marlin_cdp::{Command, Session};
use marlin_snapshot::{Capture, DocumentId, Revealed, STYLES};
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// With fewer nodes, most of a page is on screen and would be read again anyway.
const SMALLEST: usize = 1000;
/// With fewer, a whole look takes only a few milliseconds more.
const SMALLEST_FOR_A_GLANCE: usize = 4000;
/// A page on which patches keep failing is only tried now and then.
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

/// The last capture of a process, kept with its first document.
#[derive(Default)]
pub(crate) struct Mirror {
    held: Option<Held>,
    /// Patches that have failed in a row.
    misses: u8,
    /// How many captures to let pass before the next is held.
    pause: u8,
}

struct Held {
    capture: Arc<Capture>,
    version: u64,
    documents: Vec<DocumentId>,
}

impl Mirror {
    pub fn serves_a_glance(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.capture.size() >= SMALLEST_FOR_A_GLANCE)
    }
}

fn documents_of(worlds: &[&Arc<World>]) -> Vec<DocumentId> {
    worlds.iter().map(|world| world.document).collect()
}

impl Tab {
    /// A wallet's guards rest on nothing but the browser's own word.
    fn keeper<'w>(&self, worlds: &[&'w Arc<World>]) -> Option<&'w Arc<World>> {
        worlds.first().copied().filter(|_| self.extension().is_none())
    }

    pub(crate) fn take_mirror(&self, worlds: &[&Arc<World>]) -> Mirror {
        let taken = self.keeper(worlds).map(|keeper| std::mem::take(&mut keeper.facts.lock().mirror));
        let mirror = taken.unwrap_or_default();
        Mirror { held: mirror.held.filter(|held| held.documents == documents_of(worlds)), ..mirror }
    }

    /// `None` when a patch was tried and failed. The next call then captures anew.
    pub(crate) async fn capture_documents(
        &self,
        session: &Session,
        worlds: &[&Arc<World>],
        mut mirror: Mirror,
        look: Look,
    ) -> Result<Option<Arc<Capture>>> {
        static VERSIONS: AtomicU64 = AtomicU64::new(1);
        let version = VERSIONS.fetch_add(1, Ordering::Relaxed);
        let (keeper, documents) = (self.keeper(worlds), documents_of(worlds));
        let store = |mirror| keeper.map(|keeper| keeper.facts.lock().mirror = mirror);
        let is_wanted = keeper.is_some() && mirror.pause == 0;
        let (capture, is_fit) = match mirror.held.take() {
            Some(last) => {
                let Some(patched) = patch(last, version, worlds, look).await else {
                    let pause = if mirror.misses < 2 { 0 } else { PAUSE_AFTER_MISSES };
                    store(Mirror { held: None, misses: mirror.misses.saturating_add(1), pause });
                    return Ok(None);
                };
                mirror.misses = 0;
                tracing::debug!("patched the capture of {}", self.id);
                let is_fit = patched.size() >= SMALLEST;
                (patched, is_fit)
            }
            None => {
                let capture = session.send(CaptureSnapshot { computed_styles: &STYLES });
                // The page measures itself while its capture is on the way.
                for world in worlds.iter().filter(|_| is_wanted) {
                    world.call_no_reply_with("makeMirror", vec![value(version)]);
                }
                let mut capture = capture.await?;
                let is_fit = capture.size() >= SMALLEST && capture.takes_patches();
                if is_wanted && is_fit {
                    capture.stamp(version);
                }
                (capture, is_fit)
            }
        };
        let capture = Arc::new(capture);
        mirror.held = (is_wanted && is_fit).then(|| Held { capture: capture.clone(), version, documents });
        mirror.pause = mirror.pause.saturating_sub(1).max(u8::from(!is_fit));
        store(mirror);
        Ok(Some(capture))
    }

    /// Frees the last captures, here and in the page, so that the next is taken anew.
    pub fn drop_mirrors(&self) {
        for world in self.worlds() {
            world.facts.lock().mirror = Mirror::default();
            world.call_no_reply("dropMirror");
        }
    }
}

async fn patch(last: Held, version: u64, worlds: &[&Arc<World>], look: Look) -> Option<Capture> {
    let asking = worlds.iter().map(|world| {
        let (loose, most_work) = (last.capture.loose_nodes(&world.frame_id), last.capture.size() / 2);
        let request = json!({
            "from": last.version, "to": version, "styles": STYLES, "loose": loose, "mostWork": most_work,
            "isGlance": look == Look::Glance,
        });
        let (patch, nodes) =
            (world.call::<String>("patchSince", vec![value(request)]), world.call_for_details("revealedNodes"));
        async move { Ok::<_, crate::Error>((patch.await?, nodes.await?)) }
    });
    let answers = try_join_all(asking).await.inspect_err(|error| tracing::debug!("no patch: {error}")).ok()?;
    let mut capture = Arc::unwrap_or_clone(last.capture);
    capture.keep_frames(|frame| worlds.iter().any(|world| world.frame_id == frame));
    for (world, (patch, nodes)) in worlds.iter().zip(answers) {
        let reveal = |node: &Value| {
            let has_closed_root = node["shadowRoot"]["value"]["mode"] == "closed";
            Some(Revealed { id: node["backendNodeId"].as_i64()? as i32, has_closed_root })
        };
        let revealed = nodes.first()?.iter().map(reveal).collect::<Option<Vec<_>>>()?;
        capture.forget_listeners(&world.frame_id, &world.facts.lock().listeners);
        let patched = capture.patched(&world.frame_id, serde_json::from_str(&patch).ok()?, &revealed);
        capture = patched.or_else(|| {
            tracing::debug!("no patch: it does not fit");
            None
        })?;
    }
    Some(capture).filter(Capture::takes_patches)
}
