//! Checked tasks, batches and recordings.

use crate::pipeline::Grant;
use crate::tool::{Effect, Scope, Show, Tool};

#[derive(Default)]
pub(crate) struct Journal {}

#[derive(Default)]
pub(crate) struct Chats {}

#[derive(Debug, thiserror::Error)]
pub enum Problem {}

impl Problem {
    pub(crate) fn code(&self) -> &'static str {
        match *self {}
    }
}

/// Run several steps in one call.
#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct Batch {}

impl Tool for Batch {
    const NAME: &str = "batch";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Desk;

    async fn act(&self, _: &mut Grant<'_, '_>) -> crate::Result<Show> {
        Err(crate::Failure::Fault)
    }
}
