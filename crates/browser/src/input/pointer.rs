//! Finds the point on the screen at which the pointer reaches an element, through any frames around it.

use crate::page::world::{Handle, World, value};
use crate::{Error, Obstacle, Result, Tab};
use marlin_cdp::commands::GetBoxModel;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// How long an element may stay disabled, covered or out of sight before that is reported.
pub(crate) const OBSTACLE_LIMIT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Viewport {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scroll_width: f64,
    pub scroll_height: f64,
    pub density: f64,
}

/// Maps a frame's coordinates to those around it, under any flat transform.
#[derive(Clone, Copy)]
struct Projection {
    origin: Point,
    across: Point,
    down: Point,
}

impl Projection {
    const IDENTITY: Self =
        Self { origin: Point { x: 0.0, y: 0.0 }, across: Point { x: 1.0, y: 0.0 }, down: Point { x: 0.0, y: 1.0 } };

    fn apply(self, Point { x, y }: Point) -> Point {
        let Self { origin, across, down } = self;
        Point { x: origin.x + x * across.x + y * down.x, y: origin.y + x * across.y + y * down.y }
    }

    fn undo(self, point: Point) -> Point {
        let Self { origin, across, down } = self;
        let (x, y, scale) = (point.x - origin.x, point.y - origin.y, across.x * down.y - across.y * down.x);
        Point { x: (x * down.y - y * down.x) / scale, y: (y * across.x - x * across.y) / scale }
    }

    /// For a frame of this size whose top left, top right and bottom left corners lie here.
    fn of_frame([origin, right, below]: [Point; 3], size: &Viewport) -> Self {
        let step = |to: Point, length: f64| Point {
            x: (to.x - origin.x) / length.max(1.0),
            y: (to.y - origin.y) / length.max(1.0),
        };
        Self { origin, across: step(right, size.width), down: step(below, size.height) }
    }
}

/// A point in the top frame's viewport, and the documents that a press there passes through.
pub(crate) struct Aim {
    pub point: Point,
    pub worlds: Vec<Arc<World>>,
}

impl World {
    pub async fn viewport(&self) -> Result<Viewport> {
        self.call("viewport", Vec::new()).await
    }

    pub async fn next_frames(&self, count: u8) -> Result<()> {
        self.call("nextFrames", vec![value(count)]).await
    }
}

impl Tab {
    /// Scrolls and waits as needed. With `press`, each document is told to stop a press that lands elsewhere.
    pub(crate) async fn aim(&self, target: &Handle, press: bool) -> Result<Aim> {
        self.while_aiming(self.aim_until_clear(target, press)).await
    }

    async fn aim_until_clear(&self, target: &Handle, press: bool) -> Result<Aim> {
        let limit = Instant::now() + OBSTACLE_LIMIT;
        // Fixed bars cover the top or the bottom, so each position is tried.
        let mut positions = ["center", "end", "start", "center"].into_iter();
        let mut scroll = None;
        loop {
            let obstacle = match self.aim_once(target, scroll, press).await {
                Err(Error::Obstructed(_, obstacle)) => obstacle,
                other => return other,
            };
            let is_final = matches!(obstacle, Obstacle::Gone | Obstacle::Covered { lasting: true, .. });
            scroll = if obstacle == Obstacle::Disabled { None } else { positions.next() };
            if is_final || scroll.is_none() && Instant::now() >= limit {
                return Err(target.obstructed(obstacle));
            } else if scroll.is_none() {
                target.world.next_frames(2).await?;
            }
        }
    }

    pub(crate) async fn aim_once(&self, target: &Handle, scroll: Option<&str>, press: bool) -> Result<Aim> {
        let found: std::result::Result<(Point, bool), Obstacle> =
            target.call("aim", [value(json!({ "scroll": scroll, "press": press }))]).await?;
        let (local, opened_under_pointer) = found.map_err(|obstacle| target.obstructed(obstacle))?;
        let resting = self.state.borrow().pointer.filter(|_| opened_under_pointer);
        if let Some(resting) = resting {
            self.session.send(resting.moved()).await?;
        }

        let mut worlds = vec![target.world.clone()];
        while let Some(parent) = worlds.last().and_then(|world| self.state.borrow().frames.parent_world(world)) {
            worlds.push(parent);
        }
        worlds.reverse();
        // Chromium gives a frame's box in the coordinates of the outermost frame of its process.
        let (mut current, mut process) = (Projection::IDENTITY, Projection::IDENTITY);
        let mut owners = Vec::new();
        for pair in worlds.windows(2) {
            let (parent, child) = (&pair[0], &pair[1]);
            let owner = parent.resolve(child.owner_in(parent).await?).await?;
            let model = parent.session.send(GetBoxModel { backend_node_id: owner.key.node }).await;
            let quad = model.map_err(|_| target.obstructed(Obstacle::Hidden))?.model.content;
            let corners = [0, 2, 6].map(|at| process.apply(Point { x: quad[at], y: quad[at + 1] }));
            owners.push((owner, current));
            current = Projection::of_frame(corners, &child.viewport().await?);
            if child.session != parent.session {
                process = current;
            }
        }
        let point = current.apply(local);
        for (owner, projection) in owners {
            if let Some(obstacle) = owner.call("aimThrough", [value(projection.undo(point)), value(press)]).await? {
                worlds.iter().for_each(|world| world.call_no_reply("pressMissed"));
                return Err(target.obstructed(obstacle));
            }
        }
        Ok(Aim { point, worlds })
    }
}
