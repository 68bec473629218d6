//! Finds the point on the screen at which the pointer reaches an element, through any frames around
//! it.

use crate::error::{Error, Obstacle, Result};
use crate::input::mouse_events::moved;
use crate::input::projection::Projection;
use crate::input::touch::Finger;
use crate::page::api::{Aim, AimThrough, GetViewport, NextFrames, PressMissed, PressWasStopped};
use crate::page::call::PageCall;
use crate::page::types::{Point, ScrollPosition};
use crate::page::world::{Handle, World};
use crate::settle::activity::Activity;
use crate::tab::emulate::Emulator;
use crate::tab::frames::Frames;
use futures_util::future::join_all;
use marlin_cdp::commands::GetBoxModel;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// How long an element may stay disabled, covered or out of sight before that is reported.
pub(super) const OBSTACLE_LIMIT: Duration = Duration::from_secs(2);

/// What the pointer will do at the element.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Point,
    /// Each document on the way is told to stop a press that lands elsewhere.
    Press,
}

/// A point in the top frame's viewport, and the documents that a press there passes through.
pub(super) struct Located {
    pub point: Point,
    worlds: Vec<Arc<World>>,
}

pub(crate) struct Pointer {
    frames: Arc<Frames>,
    activity: Arc<Activity>,
    emulator: Arc<Emulator>,
    finger: Finger,
    /// Where an agent left it.
    position: Mutex<Option<Point>>,
}

impl Pointer {
    pub fn new(frames: Arc<Frames>, activity: Arc<Activity>, emulator: Arc<Emulator>) -> Self {
        Self {
            frames,
            activity,
            emulator,
            finger: Finger::default(),
            position: Mutex::default(),
        }
    }

    /// `None` unless the tab emulates a touch screen.
    pub(super) fn finger(&self) -> Option<&Finger> {
        self.emulator.has_touch().then_some(&self.finger)
    }

    pub(super) fn set_position(&self, point: Point) {
        *self.position.lock() = Some(point);
    }

    pub(super) async fn check_in_viewport(&self, points: &[Point]) -> Result<()> {
        self.emulator.zoom_out().await?;
        let viewport = self.frames.top_world().await.call(GetViewport {}).await?;
        let (width, height) = (viewport.width, viewport.height);
        let is_inside =
            |point: &Point| (0.0..width).contains(&point.x) && (0.0..height).contains(&point.y);
        match points.iter().all(is_inside) {
            true => Ok(()),
            false => Err(Error::OutsideViewport { width, height }),
        }
    }

    /// Scrolls and waits as needed.
    pub(super) async fn aim(&self, target: &Handle, purpose: Purpose) -> Result<Located> {
        self.activity
            .while_aiming(self.aim_until_clear(target, purpose))
            .await
    }

    async fn aim_until_clear(&self, target: &Handle, purpose: Purpose) -> Result<Located> {
        use ScrollPosition::*;
        self.emulator.zoom_out().await?;
        let limit = Instant::now() + OBSTACLE_LIMIT;
        // Fixed bars cover the top or the bottom, so each position is tried.
        let mut positions = [Center, End, Start, Center].into_iter();
        let mut scroll = None;
        loop {
            let obstacle = match self.aim_once(target, scroll, purpose).await {
                Err(Error::Obstructed(_, obstacle)) => obstacle,
                other => return other,
            };
            let is_final = matches!(
                obstacle,
                Obstacle::Gone
                    | Obstacle::ForScreenReaders
                    | Obstacle::Covered { lasting: true, .. }
            );
            scroll = if obstacle == Obstacle::Disabled {
                None
            } else {
                positions.next()
            };
            if is_final || scroll.is_none() && Instant::now() >= limit {
                return Err(target.obstructed(obstacle));
            }
            if scroll.is_none() {
                target.world.call(NextFrames { count: 2 }).await?;
            }
        }
    }

    pub(super) async fn aim_once(
        &self,
        target: &Handle,
        scroll: Option<ScrollPosition>,
        purpose: Purpose,
    ) -> Result<Located> {
        let press = purpose == Purpose::Press;
        let spot = target
            .call(Aim {
                target: target.node(),
                scroll,
                press,
            })
            .await?;
        let spot = spot.map_err(|obstacle| target.obstructed(obstacle))?;
        // A menu that opened under the pointer takes the first movement to be about the item there.
        let position = *self.position.lock();
        if spot.opened_under_pointer
            && let Some(position) = position
        {
            self.frames.session().send(moved(position)).await?;
        }

        self.locate(target, spot.point, press).await
    }

    /// Takes a point in the viewport of the target's own document.
    pub(super) async fn locate(
        &self,
        target: &Handle,
        point: Point,
        press: bool,
    ) -> Result<Located> {
        let worlds = self.worlds_down_to(&target.world);
        let mut to_top = Projection::IDENTITY;
        // Chromium gives a frame's box in the coordinates of the outermost frame of its process.
        let mut process_to_top = Projection::IDENTITY;
        let mut owners = Vec::new();
        for (parent, child) in worlds.iter().zip(&worlds[1..]) {
            let owner = parent.resolve(child.owner_in(parent).await?).await?;
            let model = parent
                .session
                .send(GetBoxModel {
                    backend_node_id: owner.key.node,
                })
                .await;
            let quad = model
                .map_err(|_| target.obstructed(Obstacle::Hidden))?
                .model
                .content;
            let corners = [0, 2, 6].map(|at| {
                process_to_top.apply(Point {
                    x: quad[at],
                    y: quad[at + 1],
                })
            });
            owners.push((owner, to_top));
            let size = child.call(GetViewport {}).await?;
            to_top = Projection::of_frame(corners, size.width, size.height);
            if child.session != parent.session {
                process_to_top = to_top;
            }
        }
        let point = to_top.apply(point);
        for (owner, projection) in owners {
            let through = AimThrough {
                owner: owner.node(),
                point: projection.undo(point),
                press,
            };
            if let Some(obstacle) = owner.call(through).await? {
                // No press will come, so the documents must stop watching for one.
                for world in &worlds {
                    world.call_no_reply(PressMissed {});
                }
                return Err(target.obstructed(obstacle));
            }
        }
        Ok(Located { point, worlds })
    }

    /// The top one comes first.
    fn worlds_down_to(&self, world: &Arc<World>) -> Vec<Arc<World>> {
        let upwards =
            std::iter::successors(Some(world.clone()), |world| self.frames.parent_world(world));
        let mut worlds: Vec<_> = upwards.collect();
        worlds.reverse();
        worlds
    }

    /// Whether a document stopped the press because it landed on something else.
    pub(super) async fn press_missed(&self, located: &Located) -> bool {
        self.any_says(located, || PressMissed {}).await
    }

    /// The same for a button that is still down, whose release the documents go on watching for.
    pub(super) async fn press_was_stopped(&self, located: &Located) -> bool {
        self.any_says(located, || PressWasStopped {}).await
    }

    async fn any_says<C: PageCall<Reply = bool>>(
        &self,
        located: &Located,
        call: fn() -> C,
    ) -> bool {
        let asking = join_all(located.worlds.iter().map(|world| world.call(call())));
        let answers = self.frames.unless_leaving(asking).await.unwrap_or_default();
        answers.iter().any(|answer| matches!(answer, Ok(true)))
    }
}
