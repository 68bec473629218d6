//! Counts the elements that match a selector, in every frame and shadow root of a scene.

use crate::error::{Error, Result};
use crate::page::api::CountMatches;
use crate::page::types::Counted;
use crate::page::world::Handle;
use crate::tab::frames::Frames;
use futures_util::future::join_all;
use marlin_snapshot::{FrameFacts, Scene};

pub(super) async fn count_in_frame(
    frames: &Frames,
    scene: &Scene,
    frame: &FrameFacts,
    selector: &str,
    with_attributes: bool,
) -> Result<Counted> {
    let world = frames
        .world_of(frame.document)
        .ok_or(Error::DocumentReplaced)?;
    let mut resolving = Vec::new();
    for capture in &scene.captures {
        for node in capture.in_closed_roots(&frame.frame_id) {
            resolving.push(world.resolve(node));
        }
    }
    let enclosed = join_all(resolving)
        .await
        .iter()
        .flatten()
        .map(Handle::node)
        .collect();
    world
        .call(CountMatches {
            selector: selector.to_owned(),
            with_attributes,
            enclosed,
        })
        .await
}
