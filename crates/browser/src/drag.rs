//! Drags with the mouse, both where the page follows the pointer and where it uses native drag and drop.

use crate::world::World;
use crate::{Button, Obstacle, Point, Result, Tab};
use marlin_cdp::commands::{DragEvent, InterceptDrags, MouseEvent};
use marlin_snapshot::NodeKey;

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
struct Hold<'t> {
    tab: &'t Tab,
    at: Point,
    is_native: bool,
}

impl Tab {
    pub async fn drag(&self, from: NodeKey, to: Destination) -> Result<()> {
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
        self.state.send_modify(|state| state.dragged = None);
        self.session.send(InterceptDrags { enabled: true }).await?;
        self.session.tell(start.point.moved());
        let mut hold = Hold { tab: self, at: start.point, is_native: false };
        self.session.send(start.point.pressed(Button::Left)).await?;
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
        hold.release().await
    }
}

impl Hold<'_> {
    async fn move_to(&mut self, world: &World, point: Point) -> Result<()> {
        self.at = point;
        if self.tab.state.borrow().dragged.is_none() {
            self.tab
                .session
                .send(MouseEvent { r#type: "mouseMoved", click_count: 0, ..point.pressed(Button::Left) })
                .await?;
        } else {
            if !std::mem::replace(&mut self.is_native, true) {
                self.tab.session.send(self.native("dragEnter")).await?;
            }
            self.tab.session.send(self.native("dragOver")).await?;
        }
        world.call::<bool>("breathe", Vec::new()).await.map(drop)
    }

    fn native(&self, r#type: &'static str) -> DragEvent {
        DragEvent {
            r#type,
            x: self.at.x,
            y: self.at.y,
            data: self.tab.state.borrow().dragged.clone().unwrap_or_default(),
        }
    }

    async fn release(mut self) -> Result<()> {
        if std::mem::take(&mut self.is_native) {
            self.tab.session.send(self.native("drop")).await?;
        }
        let tab = self.tab;
        drop(self);
        tab.top_world().await.next_frames(1).await
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        if self.is_native {
            self.tab.session.tell(self.native("dragCancel"));
        }
        self.tab.session.tell(self.at.released(Button::Left));
        self.tab.session.tell(InterceptDrags { enabled: false });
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
