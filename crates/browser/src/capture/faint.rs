//! Has the page confirm which text cannot be seen for its colour. Most pages have none, and are not
//! asked.

use crate::page::api::MayShowText;
use crate::page::world::World;
use foldhash::HashSet;
use futures_util::future::join_all;
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::Capture;
use std::sync::Arc;

/// Each takes a command of its own. The text of further elements counts as seen.
const MOST_ELEMENTS: usize = 200;

pub(super) async fn faint_texts(world: &Arc<World>, capture: &Capture) -> HashSet<BackendNodeId> {
    let texts = capture.faint_texts(&world.frame_id);
    if texts.is_empty() {
        return HashSet::default();
    }
    let mut met = HashSet::default();
    let elements = texts
        .iter()
        .map(|text| text.element)
        .filter(|&element| met.insert(element));
    let resolving = elements
        .take(MOST_ELEMENTS)
        .map(async |element| Some((element, world.resolve(element).await.ok()?)));
    let (elements, handles): (Vec<_>, Vec<_>) = join_all(resolving.collect::<Vec<_>>())
        .await
        .into_iter()
        .flatten()
        .unzip();
    let asking = world.call(MayShowText {
        elements: handles.iter().map(|handle| handle.node()).collect(),
    });
    let answers = elements.into_iter().zip(asking.await.unwrap_or_default());
    let unseen: HashSet<_> = answers
        .filter(|(_, may_show)| !may_show)
        .map(|(element, _)| element)
        .collect();
    let faint = texts.iter().filter(|text| unseen.contains(&text.element));
    faint.map(|text| text.text).collect()
}
