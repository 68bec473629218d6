//! Counts the elements that match a selector, in every frame and shadow root of a scene.

use crate::page::world::value;
use crate::{Error, Result, Tab};
use futures_util::future::{join_all, try_join_all};
use marlin_snapshot::{FrameFacts, Scene};
use serde::Deserialize;

/// Of one frame.
#[derive(Deserialize)]
pub struct Counted {
    pub matches: usize,
    /// The value of every attribute, if asked for. It is not scrubbed.
    pub attributes: String,
}

impl Tab {
    pub async fn count(&self, scene: &Scene, selector: &str, with_attributes: bool) -> Result<Vec<Counted>> {
        let in_frame = async |frame: &FrameFacts| {
            let world = self.state.borrow().frames.world_of(frame.document).ok_or(Error::DocumentReplaced)?;
            let enclosed = scene.captures.iter().flat_map(|capture| capture.in_closed_roots(&frame.frame_id));
            let enclosed = join_all(enclosed.map(|node| world.resolve(node)).collect::<Vec<_>>()).await;
            let mut arguments = vec![value(selector), value(with_attributes)];
            arguments.extend(enclosed.iter().flatten().map(|node| node.argument()));
            world.call(include_str!("../../page/count.js"), arguments).await
        };
        try_join_all(scene.frames.iter().map(in_frame).collect::<Vec<_>>()).await
    }
}
