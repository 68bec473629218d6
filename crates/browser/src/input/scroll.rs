//! Scrolls the page or a pane in it.

use crate::page::world::value;
use crate::{Point, Result, Tab};
use marlin_cdp::commands::MouseEvent;
use marlin_snapshot::NodeKey;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Motion {
    pub across: bool,
    /// 1 for down or right, -1 for up or left.
    pub sign: f64,
    /// In pixels. Without it, most of a screen.
    pub amount: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Scrolled {
    pub from: i64,
    pub at: i64,
    pub most: i64,
}

impl Tab {
    /// Scrolls the pane around a node, or the main one. Where nothing scrolls natively it turns the wheel, for maps and
    /// scripted panes, and gives `None`.
    pub async fn scroll(&self, node: Option<NodeKey>, motion: Motion) -> Result<Option<Scrolled>> {
        let target = match node {
            Some(node) => Some(self.resolve(node).await?),
            None => None,
        };
        let top = self.top_world().await;
        let (world, subject) = target.as_ref().map_or((&top, value(())), |target| (&target.world, target.argument()));
        if let Some(scrolled) = world.call("scrollPane", vec![subject, value(motion)]).await? {
            return Ok(Some(scrolled));
        }
        let viewport = top.viewport().await?;
        let point = match &target {
            Some(target) => self.aim(target, false).await?.point,
            None => Point { x: viewport.width / 2.0, y: viewport.height / 2.0 },
        };
        let distance = motion.sign * motion.amount.unwrap_or(viewport.height * 0.85).min(1e6);
        let (delta_x, delta_y) = if motion.across { (distance, 0.0) } else { (0.0, distance) };
        self.session
            .send(MouseEvent { r#type: "mouseWheel", delta_x: Some(delta_x), delta_y: Some(delta_y), ..point.moved() })
            .await?;
        top.next_frames(3).await?;
        Ok(None)
    }

    pub async fn bring_into_view(&self, node: NodeKey) -> Result<()> {
        self.resolve(node).await?.call("bringIntoView", []).await
    }
}
