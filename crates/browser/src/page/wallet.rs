//! Reads a wallet's page, and limits or makes input to it. What any of that means is for the engine to say.

use crate::page::world::{returned, value};
use crate::{Error, Point, Result, Tab};
use marlin_cdp::Command;
use marlin_cdp::commands::Evaluate;
use marlin_cdp::types::Empty;
use marlin_snapshot::NodeKey;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::time::Instant;

/// Where input goes.
#[derive(Debug, Clone, Copy)]
pub enum Aimed {
    Node(NodeKey),
    Point(Point),
    Focus,
}

#[derive(Deserialize)]
pub struct Survey {
    pub address: String,
    /// Tells the input's element from all others of its document.
    pub element: u64,
    pub label: String,
    /// For each selector, whether the input's element is within a match, and whether any match shows.
    pub within: Vec<bool>,
    pub shown: Vec<bool>,
}

/// Input counts only at this address, within `only` if that is given, and never within `never`.
#[derive(Serialize)]
pub struct Gate {
    pub address: String,
    pub only: String,
    pub never: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Pressed {
    Differs,
    None,
    Step,
    Last,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReloadWithScript {
    script_to_evaluate_on_load: String,
}

impl Command for ReloadWithScript {
    const METHOD: &'static str = "Page.reload";
    type Reply = Empty;
}

impl Tab {
    /// The script runs in the page's world before the page's own, and in no later document.
    pub async fn reload_with(&self, script: String) -> Result<()> {
        self.session.send(ReloadWithScript { script_to_evaluate_on_load: script }).await?;
        Ok(())
    }

    /// Runs Marlin's own script in the page's world, where a wallet keeps its state.
    pub async fn read_state<T: DeserializeOwned>(&self, expression: String) -> Result<T> {
        let read = Evaluate { expression, await_promise: true, return_by_value: true, ..Evaluate::default() };
        serde_json::from_value(returned(self.session.send(read).await)?.value)
            .map_err(|error| Error::Script(error.to_string()))
    }

    /// An element in a frame is within nothing.
    pub async fn survey(&self, aimed: Option<Aimed>, selectors: &[&str]) -> Result<Survey> {
        let world = self.top_world().await;
        let aim = match aimed {
            Some(Aimed::Node(node)) if node.document == world.document => self.resolve(node).await?.argument(),
            Some(Aimed::Point(point)) => value(point),
            Some(Aimed::Focus) => value("focus"),
            _ => value(()),
        };
        world.call("surveyWallet", vec![aim, value(selectors)]).await
    }

    pub async fn arm_gate(&self, gate: &Gate) -> Result<()> {
        self.top_world().await.call("armGate", vec![value(gate)]).await
    }

    pub async fn press_next_step(
        &self,
        address: &str,
        steps: &[String],
        alarm: &str,
        checking: &str,
    ) -> Result<Pressed> {
        let arguments = vec![value(address), value(steps), value(alarm), value(checking)];
        self.top_world().await.call("pressNextStep", arguments).await
    }

    /// The visible matches of a selector in the top document.
    pub async fn select(&self, selector: &str) -> Result<Vec<NodeKey>> {
        let world = self.top_world().await;
        let found = world.call_for_nodes(&format!("() => [shownBy({})]", serde_json::Value::from(selector))).await?;
        Ok(found.into_iter().flatten().map(|node| NodeKey { document: world.document, node }).collect())
    }

    pub async fn next_mutation(&self, most: Duration) {
        self.wait_in_page("nextMutation", most).await;
    }

    /// Ends once the document has changed and then stood still, or has not changed for `first`.
    pub async fn until_quiet(&self, first: Duration) {
        let began = Instant::now();
        tokio::select! {
            () = self.wait_in_page("untilQuiet", first) => {}
            () = self.until(|state| state.popup.filter(|(_, at)| *at >= began).map(drop)) => {}
        }
    }
}
