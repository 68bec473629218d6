//! What a tool is: its arguments, whose doc comments are its description, and one implementation of [`Tool`].

use crate::Caller;
use crate::Result;
use crate::pipeline::{Grant, Request};
use crate::refs::Ref;
use crate::wallets::Reach;
use marlin_browser::Tab;
use marlin_policy::Intent;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::time::Duration;

/// What a tool can do to the world. MCP's annotations are drawn from this.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Changes what is shown or adds something, and loses nothing.
    Harmless,
    /// May submit, delete or lose something.
    Acts,
}

/// What the pipeline does around a tool.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// It needs no tab.
    Desk,
    /// It needs a tab, but waits neither for its turn nor for the page.
    Aside,
    /// It reads the page.
    Look,
    /// It acts on the page, and the reply waits for what follows.
    Act,
    /// As `Act`, while a dialog blocks the page.
    Answer,
    /// As `Act`, but it leaves the page, so nothing about that page holds it up.
    Leave,
    /// As `Leave`, in a new tab.
    Open,
}

pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &'static str;
    const EFFECT: Effect;
    const SCOPE: Scope;

    /// The refs among the arguments. They are verified before the tool acts.
    fn refs(&self) -> Vec<Ref> {
        Vec::new()
    }

    /// Where the input goes if no ref says so, and whether it is one plain press.
    fn reach(&self) -> Reach {
        Reach::default()
    }

    fn max_chars(&self) -> Option<usize> {
        None
    }

    /// The pending call that this one takes up again, and how long to wait for it.
    fn resumes(&self) -> Option<(String, Option<Duration>)> {
        None
    }

    /// What the call means to do. Arguments that do not fit together are refused here.
    fn intent(&self, _caller: &Caller) -> Result<Intent> {
        Ok(match Self::EFFECT {
            Effect::Reads => Intent::Read,
            Effect::Harmless => Intent::Browse,
            Effect::Acts => Intent::Input,
        })
    }

    fn act(&self, grant: &mut Grant<'_, '_>) -> impl Future<Output = Result<Show>> + Send;
}

/// What the reply shows after the tool's own words.
pub(crate) enum Show {
    Nothing,
    Page,
    Changes,
    /// Changes, after an action that is not expected to make any.
    ChangesIfAny,
    PageOf(Arc<Tab>),
    /// Whatever this second part of the call shows.
    Then(Box<Request>),
}
