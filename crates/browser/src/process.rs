//! One running browser: how it starts, how it finds its tabs, and where its events go.

pub(crate) mod browser;
mod challenges;
pub(crate) mod extensions;
mod front;
pub(crate) mod launch;
pub(crate) mod profile;
mod prompting;
mod reports;
mod requests;
mod setup;
mod tab_list;
mod targets;
mod unseen;
