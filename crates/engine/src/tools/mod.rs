//! The tools. Each is listed once, in `catalog`.

mod ask;
mod choose;
mod extensions;
mod files;
mod go;
mod login;
mod logs;
mod page;
mod pointer;
mod read;
mod secrets;
mod tabs;
mod typing;
mod unlock;
mod wait;

pub(crate) use ask::AskHuman;
pub(crate) use choose::SelectOption;
pub(crate) use extensions::{EnableExtension, Extensions, InstallExtension, OpenExtension, UninstallExtension};
pub(crate) use files::{Pdf, Screenshot, Upload};
pub(crate) use go::{History, Navigate, NewTab};
pub(crate) use login::{CheckAccount, Login, SignIn};
pub(crate) use logs::{Console, Network};
pub(crate) use page::{Emulate, Evaluate, HandleDialog};
pub(crate) use pointer::{Click, Drag, Hover, Scroll};
pub(crate) use read::{Find, ReadText, Snapshot};
pub(crate) use secrets::{FillSecret, Secrets};
pub(crate) use tabs::{CloseTab, SwitchTab, Tabs};
pub(crate) use typing::{FillForm, Press, Type};
pub(crate) use unlock::UnlockExtension;
pub(crate) use wait::{Wait, WaitForTab, looks_again};

/// What every tool's file needs.
mod prelude {
    pub(crate) use crate::arguments::Text;
    pub(crate) use crate::pipeline::Grant;
    pub(crate) use crate::refs::Ref;
    pub(crate) use crate::tool::{Effect, Scope, Show, Tool};
    pub(crate) use crate::{Caller, Failure, Result};
    pub(crate) use marlin_policy::Intent;
    pub(crate) use schemars::JsonSchema;
    pub(crate) use serde::Deserialize;
}
