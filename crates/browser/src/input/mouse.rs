//! Clicks and hovers, as trusted input.

use crate::input::pointer::{Aim, OBSTACLE_LIMIT};
use crate::page::world::Handle;
use crate::{Error, Modifier, Obstacle, Point, Result, Tab};
use futures_util::future::join_all;
use marlin_cdp::commands::MouseEvent;
use marlin_snapshot::NodeKey;
use tokio::time::Instant;

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Debug, Clone, Default)]
pub struct Click {
    pub button: Button,
    pub double: bool,
    pub modifiers: Vec<Modifier>,
}

impl Point {
    pub(crate) fn moved(self) -> MouseEvent {
        MouseEvent { r#type: "mouseMoved", x: self.x, y: self.y, ..MouseEvent::default() }
    }

    pub(crate) fn pressed(self, button: Button) -> MouseEvent {
        let (name, buttons) = match button {
            Button::Left => ("left", 1),
            Button::Right => ("right", 2),
            Button::Middle => ("middle", 4),
        };
        MouseEvent { r#type: "mousePressed", button: Some(name), buttons, click_count: 1, force: 0.5, ..self.moved() }
    }

    pub(crate) fn released(self, button: Button) -> MouseEvent {
        MouseEvent { r#type: "mouseReleased", buttons: 0, force: 0.0, ..self.pressed(button) }
    }
}

impl Tab {
    pub async fn click(&self, node: NodeKey, click: &Click) -> Result<()> {
        self.click_handle(&self.resolve(node).await?, click).await
    }

    pub(crate) async fn click_handle(&self, target: &Handle, click: &Click) -> Result<()> {
        let limit = Instant::now() + OBSTACLE_LIMIT;
        loop {
            let aim = self.aim(target, true).await?;
            self.send_click(aim.point, click).await?;
            if !self.press_missed(&aim).await {
                return Ok(());
            } else if Instant::now() >= limit {
                return Err(target.obstructed(Obstacle::Moving));
            }
            target.world.next_frames(1).await?;
        }
    }

    /// Whether a document stopped the press because it landed on something else.
    pub(crate) async fn press_missed(&self, aim: &Aim) -> bool {
        let verdicts = join_all(aim.worlds.iter().map(|world| world.call::<bool>("pressMissed", Vec::new())));
        self.unless_leaving(verdicts).await.into_iter().flatten().any(|verdict| matches!(verdict, Ok(true)))
    }

    pub async fn click_at(&self, point: Point, click: &Click) -> Result<()> {
        let viewport = self.top_world().await.viewport().await?;
        if !(0.0..viewport.width).contains(&point.x) || !(0.0..viewport.height).contains(&point.y) {
            return Err(Error::OutsideViewport { width: viewport.width, height: viewport.height });
        }
        self.send_click(point, click).await
    }

    /// The events go out together, because waiting for the move alone would cost a frame.
    async fn send_click(&self, point: Point, click: &Click) -> Result<()> {
        self.state.send_modify(|state| state.pointer = Some(point));
        let modifiers = Modifier::mask(&click.modifiers);
        let presses = (1..=1 + u8::from(click.double)).flat_map(|click_count| {
            [point.pressed(click.button), point.released(click.button)].map(|event| MouseEvent { click_count, ..event })
        });
        let events = std::iter::once(point.moved()).chain(presses);
        self.send_input(events.map(|event| MouseEvent { modifiers, ..event })).await
    }

    pub async fn hover(&self, node: NodeKey) -> Result<()> {
        let aim = self.aim(&self.resolve(node).await?, false).await?;
        self.state.send_modify(|state| state.pointer = Some(aim.point));
        self.send_input([aim.point.moved()]).await
    }
}
