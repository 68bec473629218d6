//! Scrolls the page or a pane in it.

use crate::error::Result;
use crate::input::mouse_events::wheel;
use crate::input::pointer::{Pointer, Purpose};
use crate::page::api::{BringIntoView, GetViewport, NextFrames, ScrollPane};
use crate::page::types::{Motion, Point, Scrolled};
use crate::page::world::Handle;
use crate::tab::frames::Frames;
use marlin_snapshot::NodeKey;

#[derive(Clone, Copy)]
pub struct Scroller<'t> {
    frames: &'t Frames,
    pointer: &'t Pointer,
}

impl<'t> Scroller<'t> {
    pub(crate) fn new(frames: &'t Frames, pointer: &'t Pointer) -> Self {
        Self { frames, pointer }
    }

    /// Scrolls the pane around a node, or the main one. Where nothing scrolls natively it turns the
    /// wheel, for maps and scripted panes, and gives `None`.
    pub async fn scroll(self, node: Option<NodeKey>, motion: Motion) -> Result<Option<Scrolled>> {
        let target = match node {
            Some(node) => Some(self.frames.resolve(node).await?),
            None => None,
        };
        let top = self.frames.top_world().await;
        let world = target.as_ref().map_or(&top, |target| &target.world);
        if let Some(scrolled) = world
            .call(ScrollPane {
                node: target.as_ref().map(Handle::node),
                motion,
            })
            .await?
        {
            return Ok(Some(scrolled));
        }
        let viewport = top.call(GetViewport {}).await?;
        let point = match &target {
            Some(target) => self.pointer.aim(target, Purpose::Point).await?.point,
            None => Point {
                x: viewport.width / 2.0,
                y: viewport.height / 2.0,
            },
        };
        let distance = motion.sign * motion.amount.unwrap_or(viewport.height * 0.85).min(1e6);
        let by = if motion.across {
            Point {
                x: distance,
                y: 0.0,
            }
        } else {
            Point {
                x: 0.0,
                y: distance,
            }
        };
        self.frames.session().send(wheel(point, by)).await?;
        top.call(NextFrames { count: 3 }).await?;
        Ok(None)
    }

    /// As [`Self::scroll`], but it never turns the wheel.
    pub async fn scroll_pane(self, node: NodeKey, motion: Motion) -> Result<Option<Scrolled>> {
        let target = self.frames.resolve(node).await?;
        let node = Some(target.node());
        target.call(ScrollPane { node, motion }).await
    }

    pub async fn bring_into_view(self, node: NodeKey) -> Result<()> {
        let target = self.frames.resolve(node).await?;
        target
            .call(BringIntoView {
                node: target.node(),
            })
            .await
    }
}
