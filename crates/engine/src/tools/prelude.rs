//! What every tool's file needs.

pub(super) use crate::observe::Show;
pub(super) use crate::pipeline::arguments::Text;
pub(super) use crate::pipeline::{
    DeskContext, DeskTool, Effect, InputContext, InputTool, Next, ReadContext, ReadTool, Start,
    TabContext, TabTool, Tool,
};
pub(super) use crate::reply::{Failure, PartKind, Ref, Result};
pub(super) use marlin_policy::{Intent, Principal};
pub(super) use schemars::JsonSchema;
pub(super) use serde::Deserialize;
pub(super) use std::sync::Arc;
