//! Drags with the mouse, both where the page follows the pointer and where it uses native drag and drop.

use crate::page::world::World;
use crate::{Button, Obstacle, Point, Result, Tab};
use futures_util::future::{BoxFuture, FutureExt, OptionFuture};
use marlin_cdp::commands::{DragEvent, InterceptDrags, MouseEvent};
use marlin_snapshot::NodeKey;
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

/// A button that is down. Dropping this lets it go, so that a failed or cancelled drag leaves nothing held.
pub(crate) struct HeldButton {
    tab: Arc<Tab>,
    at: Point,
    is_native: bool,
    release: Option<MouseEvent>,
    /// Whether a text must stay out of what is dropped.
    is_secret: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Tab {
    pub async fn drag(
        self: &Arc<Self>,
        from: NodeKey,
        to: Destination,
        is_secret: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        let source = self.resolve(from).await?;
        let target = match to {
            Destination::Node(node) => Some(self.resolve(node).await?),
            Destination::Offset(_) => None,
        };
        // The target is measured before the press, because what is dragged will cover it. If both do not fit on the
        // screen, it is scrolled to later.
        if let Some(target) = &target {
            self.aim(target, false).await?;
        }
        let (start, world) = (self.aim(&source, true).await?, &source.world);
        let end = match &target {
            Some(target) => self.aim_once(target, None, false).await.ok().map(|aim| aim.point),
            None => None,
        };
        let mut hold = HeldButton::begin(self, start.point);
        hold.is_secret = Box::new(is_secret);
        self.session.send_no_reply(start.point.moved());
        self.send_input([start.point.pressed(Button::Left)]).await?;
        if self.press_missed(&start).await {
            return Err(source.obstructed(Obstacle::Moving));
        }
        world.call::<bool>("breathe", Vec::new()).await?;

        let end = match (to, end, &target) {
            (Destination::Offset(by), ..) => Point { x: start.point.x + by.x, y: start.point.y + by.y },
            (_, Some(end), _) => toward(start.point, end, distance(start.point, end) + OVERSHOOT),
            (_, None, target) => {
                hold.move_to(world, Point { y: start.point.y + FIRST_NUDGE, ..start.point }).await?;
                self.aim(target.as_ref().unwrap_or(&source), false).await?.point
            }
        };
        let (begin, length) = (hold.at, distance(hold.at, end));
        hold.move_to(world, toward(begin, end, length.min(FIRST_NUDGE))).await?;
        for step in 1..=STEPS {
            hold.move_to(
                world,
                toward(begin, end, (length * f64::from(step) / f64::from(STEPS)).max(length.min(FIRST_NUDGE))),
            )
            .await?;
        }
        // Lists that animate a swap ignore the pointer until that is over.
        world.call::<()>("animationsEnd", Vec::new()).await?;
        hold.move_to(world, end).await?;
        self.input_answered([hold.let_go(end.released(Button::Left)).map(Ok)]).await
    }
}

impl HeldButton {
    /// The press itself is the caller's to send.
    pub fn begin(tab: &Arc<Tab>, at: Point) -> Self {
        tab.state.send_modify(|state| state.dragged = None);
        tab.session.send_no_reply(InterceptDrags { enabled: true });
        Self {
            tab: tab.clone(),
            at,
            is_native: false,
            release: Some(at.released(Button::Left)),
            is_secret: Box::new(|_| false),
        }
    }

    /// Sends the move at once. The future ends when the page has had it.
    pub fn drag_to(&mut self, point: Point, modifiers: u8) -> BoxFuture<'static, ()> {
        let session = &self.tab.session;
        self.at = point;
        if self.tab.state.borrow().dragged.is_none() {
            return session
                .send(MouseEvent { r#type: "mouseMoved", click_count: 0, modifiers, ..point.pressed(Button::Left) })
                .map(drop)
                .boxed();
        }
        if !std::mem::replace(&mut self.is_native, true) {
            session.send_no_reply(self.native("dragEnter"));
        }
        session.send(self.native("dragOver")).map(drop).boxed()
    }

    async fn move_to(&mut self, world: &World, point: Point) -> Result<()> {
        let moved = self.drag_to(point, 0).map(Ok);
        self.tab.input_answered([moved]).await?;
        world.call::<bool>("breathe", Vec::new()).await.map(drop)
    }

    fn native(&self, r#type: &'static str) -> DragEvent {
        let mut data = self.tab.state.borrow().dragged.clone().unwrap_or_default();
        if let Some(items) = data.get_mut("items").and_then(|items| items.as_array_mut()) {
            let is_secret = |part: &serde_json::Value| part.as_str().is_some_and(&self.is_secret);
            items.retain(|item| !["data", "title"].iter().any(|part| is_secret(&item[part])));
        }
        DragEvent { r#type, x: self.at.x, y: self.at.y, data }
    }

    /// Drops what is being dragged, and lets the button go with this event.
    pub fn let_go(mut self, release: MouseEvent) -> BoxFuture<'static, ()> {
        let dropped = std::mem::take(&mut self.is_native).then(|| self.tab.session.send(self.native("drop")));
        let released = self.tab.session.send(release);
        self.release = None;
        async move { drop((OptionFuture::from(dropped).await, released.await)) }.boxed()
    }
}

impl Drop for HeldButton {
    fn drop(&mut self) {
        if self.is_native {
            self.tab.session.send_no_reply(self.native("dragCancel"));
        }
        if let Some(release) = self.release.take() {
            self.tab.session.send_no_reply(MouseEvent { x: self.at.x, y: self.at.y, ..release });
        }
        self.tab.session.send_no_reply(InterceptDrags { enabled: false });
    }
}

fn distance(from: Point, to: Point) -> f64 {
    (to.x - from.x).hypot(to.y - from.y)
}

/// The point at a distance along the line from one point through another.
fn toward(from: Point, to: Point, length: f64) -> Point {
    let share = length / distance(from, to).max(1.0);
    Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }
}
