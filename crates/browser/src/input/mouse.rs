//! Clicks and hovers.

use crate::error::{Error, Obstacle, Result};
use crate::input::dispatch::dispatch;
use crate::input::keys::Modifier;
use crate::input::mouse_events::{Button, moved, pressed, released};
use crate::input::pointer::{OBSTACLE_LIMIT, Pointer, Purpose};
use crate::page::api::{GetViewport, NextFrames};
use crate::page::types::Point;
use crate::page::world::Handle;
use crate::tab::frames::Frames;
use marlin_cdp::commands::MouseEvent;
use marlin_snapshot::NodeKey;
use tokio::time::Instant;

#[derive(Debug, Clone, Default)]
pub struct Click {
    pub button: Button,
    pub double: bool,
    pub modifiers: Vec<Modifier>,
}

#[derive(Clone, Copy)]
pub struct Mouse<'t> {
    frames: &'t Frames,
    pointer: &'t Pointer,
}

impl<'t> Mouse<'t> {
    pub(crate) fn new(frames: &'t Frames, pointer: &'t Pointer) -> Self {
        Self { frames, pointer }
    }

    pub async fn click(self, node: NodeKey, click: &Click) -> Result<()> {
        self.click_handle(&self.frames.resolve(node).await?, click)
            .await
    }

    /// Tries again for as long as the element moves away before the press.
    pub(super) async fn click_handle(self, target: &Handle, click: &Click) -> Result<()> {
        let limit = Instant::now() + OBSTACLE_LIMIT;
        loop {
            let located = self.pointer.aim(target, Purpose::Press).await?;
            self.send_click(located.point, click).await?;
            if !self.pointer.press_missed(&located).await {
                return Ok(());
            }
            if Instant::now() >= limit {
                return Err(target.obstructed(Obstacle::Moving));
            }
            target.world.call(NextFrames { count: 1 }).await?;
        }
    }

    pub async fn click_at(self, point: Point, click: &Click) -> Result<()> {
        let viewport = self.frames.top_world().await.call(GetViewport {}).await?;
        if !(0.0..viewport.width).contains(&point.x) || !(0.0..viewport.height).contains(&point.y) {
            return Err(Error::OutsideViewport {
                width: viewport.width,
                height: viewport.height,
            });
        }
        self.send_click(point, click).await
    }

    /// The events go out together, because waiting for the move alone would cost a frame.
    async fn send_click(self, point: Point, click: &Click) -> Result<()> {
        self.pointer.set_position(point);
        let modifiers = Modifier::mask(&click.modifiers);
        let clicks = if click.double { 2 } else { 1 };
        let mut events = vec![MouseEvent {
            modifiers,
            ..moved(point)
        }];
        for click_count in 1..=clicks {
            events.push(MouseEvent {
                click_count,
                modifiers,
                ..pressed(point, click.button)
            });
            events.push(MouseEvent {
                click_count,
                modifiers,
                ..released(point, click.button)
            });
        }
        dispatch(self.frames, events).await
    }

    pub async fn hover(self, node: NodeKey) -> Result<()> {
        let target = self.frames.resolve(node).await?;
        let point = self.pointer.aim(&target, Purpose::Point).await?.point;
        self.pointer.set_position(point);
        dispatch(self.frames, [moved(point)]).await
    }
}
