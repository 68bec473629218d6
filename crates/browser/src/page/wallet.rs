//! Reads a wallet's page, and limits or makes input to it. What any of that means is for the engine
//! to say.

use crate::error::Result;
use crate::page::api::{ArmGate, PressNextStep, ShownBy, SurveyWallet};
use crate::page::types::{Gate, Point, Pressed, Survey};
use crate::page::world::{parse_result, returned};
use crate::tab::frames::Frames;
use marlin_cdp::commands::{Evaluate, ReloadWithScript};
use marlin_snapshot::NodeKey;
use serde::de::DeserializeOwned;

/// Where input goes.
#[derive(Debug, Clone, Copy)]
pub enum Aimed {
    Node(NodeKey),
    Point(Point),
    Focus,
}

/// The top document of a tab that shows a wallet.
#[derive(Clone, Copy)]
pub struct WalletPage<'t> {
    frames: &'t Frames,
}

impl<'t> WalletPage<'t> {
    pub(crate) fn new(frames: &'t Frames) -> Self {
        Self { frames }
    }

    /// The script runs in the page's world before the page's own, and in no later document.
    pub async fn reload_with(self, script: String) -> Result<()> {
        self.frames
            .session()
            .send(ReloadWithScript {
                script_to_evaluate_on_load: script,
            })
            .await?;
        Ok(())
    }

    /// Runs Marlin's own script in the page's world, where a wallet keeps its state.
    pub async fn read_state<T: DeserializeOwned>(self, expression: String) -> Result<T> {
        let read = Evaluate {
            expression,
            await_promise: true,
            return_by_value: true,
            ..Evaluate::default()
        };
        parse_result(returned(self.frames.session().send(read).await)?.value)
    }

    /// An element in a frame is within nothing.
    pub async fn survey(self, aimed: Option<Aimed>, selectors: &[&str]) -> Result<Survey> {
        let world = self.frames.top_world().await;
        let selectors = selectors
            .iter()
            .map(|&selector| selector.to_owned())
            .collect();
        let mut call = SurveyWallet {
            node: None,
            point: None,
            at_focus: false,
            selectors,
        };
        match aimed {
            Some(Aimed::Node(node)) if node.document == world.document => {
                call.node = Some(self.frames.resolve(node).await?.node());
            }
            Some(Aimed::Point(point)) => call.point = Some(point),
            Some(Aimed::Focus) => call.at_focus = true,
            Some(Aimed::Node(_)) | None => {}
        }
        world.call(call).await
    }

    pub async fn arm_gate(self, gate: &Gate) -> Result<()> {
        self.frames
            .top_world()
            .await
            .call(ArmGate { gate: gate.clone() })
            .await
    }

    pub async fn press_next_step(
        self,
        address: &str,
        steps: &[String],
        alarm: &str,
        checking: &str,
    ) -> Result<Pressed> {
        let call = PressNextStep {
            address: address.to_owned(),
            steps: steps.to_vec(),
            alarm: alarm.to_owned(),
            checking: checking.to_owned(),
        };
        self.frames.top_world().await.call(call).await
    }

    /// The visible matches of a selector.
    pub async fn select(self, selector: &str) -> Result<Vec<NodeKey>> {
        let world = self.frames.top_world().await;
        let found = world
            .call(ShownBy {
                selector: selector.to_owned(),
            })
            .await?;
        Ok(found
            .iter()
            .map(|node| NodeKey {
                document: world.document,
                node: node.backend_node_id,
            })
            .collect())
    }
}
