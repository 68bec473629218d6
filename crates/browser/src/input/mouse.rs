//! Clicks and hovers.

use crate::error::{Error, Obstacle, Result};
use crate::input::dispatch::dispatch;
use crate::input::keys::Modifier;
use crate::input::mouse_events::{Button, moved, pressed, released};
use crate::input::pointer::{OBSTACLE_LIMIT, Pointer, Purpose};
use crate::input::touch::Finger;
use crate::page::api::{Activate, NextFrames};
use crate::page::types::Point;
use crate::page::world::Handle;
use crate::tab::frames::Frames;
use marlin_cdp::commands::MouseEvent;
use marlin_snapshot::NodeKey;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Debug, Clone, Default)]
pub struct Click {
    pub button: Button,
    pub double: bool,
    pub modifiers: Vec<Modifier>,
    /// How long the button stays down.
    pub hold: Duration,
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
        if !click.hold.is_zero() && self.finger_for(click).is_none() {
            return self.grip(target, click).await?.hold(click.hold).await;
        }
        let limit = Instant::now() + OBSTACLE_LIMIT;
        loop {
            let located = match self.pointer.aim(target, Purpose::Press).await {
                Err(Error::Obstructed(_, Obstacle::ForScreenReaders)) => {
                    return target
                        .call(Activate {
                            target: target.node(),
                        })
                        .await;
                }
                located => located?,
            };
            self.send_click(located.point, click).await?;
            if !self.pointer.press_missed(&located).await {
                return Ok(());
            }
            if Instant::now() >= limit {
                return Err(target.obstructed(Obstacle::Moving));
            }
            target.call(NextFrames { count: 1 }).await?;
        }
    }

    /// Presses on the element, and keeps the button down.
    pub(super) async fn grip(self, target: &Handle, click: &Click) -> Result<Grip<'t>> {
        let located = self.pointer.aim(target, Purpose::Press).await?;
        let grip = self.grip_at(located.point, click).await?;
        if self.pointer.press_was_stopped(&located).await {
            grip.release().await?;
            self.pointer.press_missed(&located).await;
            return Err(target.obstructed(Obstacle::Moving));
        }
        self.pointer.press_missed(&located).await;
        Ok(grip)
    }

    async fn grip_at(self, at: Point, click: &Click) -> Result<Grip<'t>> {
        self.pointer.set_position(at);
        let modifiers = Modifier::mask(&click.modifiers);
        let grip = Grip {
            frames: self.frames,
            at,
            button: click.button,
            modifiers,
            is_down: true,
        };
        let events = [moved(at), pressed(at, click.button)];
        dispatch(
            self.frames,
            events.map(|event| MouseEvent { modifiers, ..event }),
        )
        .await?;
        Ok(grip)
    }

    pub async fn click_at(self, point: Point, click: &Click) -> Result<()> {
        self.pointer.check_in_viewport(&[point]).await?;
        if !click.hold.is_zero() && self.finger_for(click).is_none() {
            return self.grip_at(point, click).await?.hold(click.hold).await;
        }
        self.send_click(point, click).await
    }

    /// A finger has no other buttons and no modifiers.
    fn finger_for(self, click: &Click) -> Option<&'t Finger> {
        let is_plain = click.button == Button::Left && click.modifiers.is_empty();
        self.pointer.finger().filter(|_| is_plain)
    }

    /// The events go out together, because waiting for the move alone would cost a frame.
    async fn send_click(self, point: Point, click: &Click) -> Result<()> {
        match self.finger_for(click) {
            Some(finger) if click.hold.is_zero() => {
                return finger
                    .tap(self.frames, point, 1 + usize::from(click.double))
                    .await;
            }
            Some(finger) => return finger.hold(self.frames, point, click.hold).await,
            None => self.pointer.set_position(point),
        }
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
        self.move_to(point).await
    }

    /// Moves the pointer to an element, if it can get there at once.
    pub(super) async fn rest_on(self, target: &Handle) -> Result<()> {
        match self.pointer.aim_once(target, None, Purpose::Point).await {
            Ok(aim) => self.move_to(aim.point).await,
            Err(_) => Ok(()),
        }
    }

    pub async fn hover_at(self, point: Point) -> Result<()> {
        self.pointer.check_in_viewport(&[point]).await?;
        self.move_to(point).await
    }

    async fn move_to(self, point: Point) -> Result<()> {
        self.pointer.set_position(point);
        dispatch(self.frames, [moved(point)]).await
    }
}

/// A button that is down. Dropping this lets it go.
pub(super) struct Grip<'t> {
    frames: &'t Frames,
    at: Point,
    button: Button,
    modifiers: u8,
    is_down: bool,
}

impl Grip<'_> {
    pub fn at(&self) -> Point {
        self.at
    }

    pub async fn move_to(&mut self, point: Point) -> Result<()> {
        self.at = point;
        let event = MouseEvent {
            r#type: "mouseMoved",
            click_count: 0,
            ..pressed(point, self.button)
        };
        dispatch(self.frames, [event]).await
    }

    async fn hold(self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        self.release().await
    }

    pub async fn release(mut self) -> Result<()> {
        self.is_down = false;
        dispatch(self.frames, [self.release_event()]).await
    }

    fn release_event(&self) -> MouseEvent {
        MouseEvent {
            modifiers: self.modifiers,
            ..released(self.at, self.button)
        }
    }
}

impl Drop for Grip<'_> {
    fn drop(&mut self) {
        if self.is_down {
            self.frames.session().send_no_reply(self.release_event());
        }
    }
}
