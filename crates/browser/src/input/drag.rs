//! Drags with the mouse, both where the page follows the pointer and where it uses native drag and
//! drop. A drag that fails or is cancelled leaves no button down.

use crate::error::{Obstacle, Result};
use crate::input::dispatch::{await_answers, dispatch};
use crate::input::mouse_events::{Button, moved, pressed, released};
use crate::input::pointer::{Pointer, Purpose};
use crate::page::api::{
    AnimationsEnd, AwaitBriefTimers, CorrectSelection, DragResult, FindWords, WatchDrag,
};
use crate::page::call::NodeRef;
use crate::page::types::{Dragged, Point};
use crate::page::world::World;
use crate::tab::frames::Frames;
use futures_util::future::{BoxFuture, FutureExt};
use marlin_cdp::Session;
use marlin_cdp::commands::{DragEvent, InterceptDrags, MouseEvent};
use marlin_cdp::events::Event;
use marlin_snapshot::NodeKey;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::Arc;

/// Libraries begin a drag only after the pointer has moved some way, and follow it step by step.
const STEPS: u8 = 8;
const FIRST_NUDGE: f64 = 12.0;
/// Sortable lists swap only once the pointer is past the middle of an item.
const OVERSHOOT: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub enum Destination {
    Node(NodeKey),
    Offset(Point),
}

/// Words to select.
pub struct Words<'w> {
    pub text: &'w str,
    /// An element of their document.
    pub node: NodeKey,
    /// They must be inside that element.
    pub is_within: bool,
    /// Which of several matches, from 1.
    pub occurrence: Option<usize>,
}

pub enum Selected {
    Words,
    /// The page does not let them be selected.
    Nothing,
    /// They are drawn so many times, and that does not single one out.
    Unclear(usize),
}

pub struct Drags {
    frames: Arc<Frames>,
    pointer: Arc<Pointer>,
    /// The data of a native drag that has begun.
    native_data: Mutex<Option<Value>>,
    /// The document in which the last drag began.
    watched: Mutex<Option<Arc<World>>>,
}

impl Drags {
    pub(crate) fn new(frames: Arc<Frames>, pointer: Arc<Pointer>) -> Self {
        Self {
            frames,
            pointer,
            native_data: Mutex::default(),
            watched: Mutex::default(),
        }
    }

    pub(crate) fn handle_event(&self, event: &Event) {
        if let Event::DragIntercepted(intercepted) = event {
            *self.native_data.lock() = Some(intercepted.data.clone());
        }
    }

    /// Brings an element to its destination, and holds it there. A text for which `is_secret` holds
    /// stays out of what is dropped.
    pub async fn carry(
        self: &Arc<Self>,
        from: NodeKey,
        to: Destination,
        is_secret: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<HeldButton> {
        let source = self.frames.resolve(from).await?;
        let world = &source.world;
        let target = match to {
            Destination::Node(node) => Some(self.frames.resolve(node).await?),
            Destination::Offset(_) => None,
        };
        // The target is measured before the press, because what is dragged will cover it. If both
        // do not fit on the screen, it is scrolled to later.
        if let Some(target) = &target {
            self.pointer.aim(target, Purpose::Point).await?;
        }
        let located = self.pointer.aim(&source, Purpose::Press).await?;
        let start = located.point;
        let target_in_view = match &target {
            Some(target) => self
                .pointer
                .aim_once(target, None, Purpose::Point)
                .await
                .ok(),
            None => None,
        };

        self.watch(world, Some(source.node()), start);
        let mut button = HeldButton::begin(self, start);
        button.is_secret = Box::new(is_secret);
        self.frames.session().send_no_reply(moved(start));
        dispatch(&self.frames, [pressed(start, Button::Left)]).await?;
        if self.pointer.press_missed(&located).await {
            return Err(source.obstructed(Obstacle::Moving));
        }
        world.call(AwaitBriefTimers {}).await?;

        let end = if let Destination::Offset(by) = to {
            Point {
                x: start.x + by.x,
                y: start.y + by.y,
            }
        } else if let Some(target) = target_in_view {
            toward(
                start,
                target.point,
                distance(start, target.point) + OVERSHOOT,
            )
        } else {
            button
                .move_to(
                    world,
                    Point {
                        y: start.y + FIRST_NUDGE,
                        ..start
                    },
                )
                .await?;
            self.pointer
                .aim(target.as_ref().unwrap_or(&source), Purpose::Point)
                .await?
                .point
        };
        button.glide_to(world, end).await?;
        Ok(button)
    }

    /// Presses at the first point, moves through each of the others, and lets go at the last.
    pub async fn stroke(
        self: &Arc<Self>,
        path: &[Point],
        is_secret: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        let [start, .., end] = *path else {
            return Ok(());
        };
        self.pointer.check_in_viewport(path).await?;
        let world = self.frames.top_world().await;
        self.watch(&world, None, start);
        let mut button = HeldButton::begin(self, start);
        button.is_secret = Box::new(is_secret);
        self.frames.session().send_no_reply(moved(start));
        dispatch(&self.frames, [pressed(start, Button::Left)]).await?;
        world.call(AwaitBriefTimers {}).await?;
        // A path of few points gets more between them, as a hand's would have.
        let steps = usize::from(STEPS).div_ceil(path.len() - 1);
        for (from, to) in path.iter().zip(&path[1..]) {
            for step in 1..steps {
                let covered = distance(*from, *to) * step as f64 / steps as f64;
                button.move_to(&world, toward(*from, *to, covered)).await?;
            }
            button.move_to(&world, *to).await?;
        }
        self.pointer.set_position(end);
        button.release().await
    }

    /// Drags across words, since pages that offer something for a selection do so at the release.
    pub async fn select(self: &Arc<Self>, words: Words<'_>) -> Result<Selected> {
        let holder = self.frames.resolve(words.node).await?;
        let search = FindWords {
            node: holder.node(),
            words: words.text.to_owned(),
            is_within: words.is_within,
            occurrence: words.occurrence,
        };
        let found = holder.call(search).await?;
        let found = found.map_err(|obstacle| holder.obstructed(obstacle))?;
        let Some([start, end]) = found.ends else {
            return Ok(Selected::Unclear(found.count));
        };
        let start = self.pointer.locate(&holder, start, false).await?.point;
        let end = self.pointer.locate(&holder, end, false).await?.point;
        let mut button = HeldButton::begin(self, start);
        // A link that begins to move must take nothing along.
        button.is_secret = Box::new(|_| true);
        self.frames.session().send_no_reply(moved(start));
        dispatch(&self.frames, [pressed(start, Button::Left)]).await?;
        button.glide_to(&holder.world, end).await?;
        let is_selected = holder.call(CorrectSelection {}).await?;
        self.pointer.set_position(end);
        button.release().await?;
        Ok(if is_selected {
            Selected::Words
        } else {
            Selected::Nothing
        })
    }

    /// What the last drag did, or `None` if its document has gone.
    pub async fn result(&self) -> Option<Dragged> {
        let asking = self.watched.lock().take()?.call(DragResult {});
        self.frames.unless_leaving(asking).await?.ok()?
    }

    fn watch(&self, world: &Arc<World>, node: Option<NodeRef>, point: Point) {
        world.call_no_reply(WatchDrag { node, point });
        *self.watched.lock() = Some(world.clone());
    }
}

/// The left button, while it is down. Dropping this lets it go.
pub struct HeldButton {
    drags: Arc<Drags>,
    at: Point,
    is_down: bool,
    /// The page has been sent `dragEnter`, and no drop yet.
    is_native: bool,
    is_secret: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl HeldButton {
    /// The press itself is the caller's to send.
    pub(super) fn begin(drags: &Arc<Drags>, at: Point) -> Self {
        *drags.native_data.lock() = None;
        drags
            .frames
            .session()
            .send_no_reply(InterceptDrags { enabled: true });
        Self {
            drags: drags.clone(),
            at,
            is_down: true,
            is_native: false,
            is_secret: Box::new(|_| false),
        }
    }

    fn session(&self) -> &Session {
        self.drags.frames.session()
    }

    /// Sends the move at once. The future ends when the page has had it.
    pub(super) fn drag_to(&mut self, point: Point, modifiers: u8) -> BoxFuture<'static, ()> {
        self.at = point;
        if self.drags.native_data.lock().is_none() {
            let event = MouseEvent {
                r#type: "mouseMoved",
                click_count: 0,
                modifiers,
                ..pressed(point, Button::Left)
            };
            return self.session().send(event).map(drop).boxed();
        }
        if !self.is_native {
            self.is_native = true;
            self.session().send_no_reply(self.native_event("dragEnter"));
        }
        self.session()
            .send(self.native_event("dragOver"))
            .map(drop)
            .boxed()
    }

    async fn move_to(&mut self, world: &World, point: Point) -> Result<()> {
        let answer = self.drag_to(point, 0).map(Ok);
        await_answers(&self.drags.frames, [answer]).await?;
        world.call(AwaitBriefTimers {}).await?;
        Ok(())
    }

    async fn glide_to(&mut self, world: &World, end: Point) -> Result<()> {
        let begin = self.at;
        let length = distance(begin, end);
        let nudge = length.min(FIRST_NUDGE);
        for step in 0..=STEPS {
            let covered = length * f64::from(step) / f64::from(STEPS);
            self.move_to(world, toward(begin, end, covered.max(nudge)))
                .await?;
        }
        // Lists that animate a swap ignore the pointer until that is over.
        world.call(AnimationsEnd {}).await?;
        self.move_to(world, end).await
    }

    fn native_event(&self, r#type: &'static str) -> DragEvent {
        let mut data = self.drags.native_data.lock().clone().unwrap_or_default();
        if let Some(items) = data.get_mut("items").and_then(Value::as_array_mut) {
            let is_secret = |part: &Value| part.as_str().is_some_and(&self.is_secret);
            items.retain(|item| !is_secret(&item["data"]) && !is_secret(&item["title"]));
        }
        DragEvent {
            r#type,
            x: self.at.x,
            y: self.at.y,
            data,
        }
    }

    /// Lets go where the pointer is.
    pub async fn release(self) -> Result<()> {
        let frames = self.drags.frames.clone();
        let event = released(self.at, Button::Left);
        await_answers(&frames, [self.let_go(event).map(Ok)]).await
    }

    /// Drops what is being dragged, and lets the button go with this event.
    pub(super) fn let_go(mut self, release: MouseEvent) -> BoxFuture<'static, ()> {
        let dropped = self
            .is_native
            .then(|| self.session().send(self.native_event("drop")));
        let released = self.session().send(release);
        self.is_native = false;
        self.is_down = false;
        Box::pin(async move {
            if let Some(dropped) = dropped {
                drop(dropped.await);
            }
            drop(released.await);
        })
    }
}

impl Drop for HeldButton {
    fn drop(&mut self) {
        if self.is_native {
            self.session()
                .send_no_reply(self.native_event("dragCancel"));
        }
        if self.is_down {
            self.session()
                .send_no_reply(released(self.at, Button::Left));
        }
        self.session()
            .send_no_reply(InterceptDrags { enabled: false });
    }
}

fn distance(from: Point, to: Point) -> f64 {
    (to.x - from.x).hypot(to.y - from.y)
}

/// The point at a distance along the line from one point through another.
fn toward(from: Point, to: Point, length: f64) -> Point {
    let share = length / distance(from, to).max(1.0);
    Point {
        x: from.x + (to.x - from.x) * share,
        y: from.y + (to.y - from.y) * share,
    }
}
