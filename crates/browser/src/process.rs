//! One running browser: how it starts, how it finds its tabs, and what belongs to no single tab.

pub(crate) mod browser;
pub(crate) mod extensions;
pub(crate) mod front;
pub(crate) mod launch;
pub(crate) mod profile;
pub(crate) mod setup;
pub(crate) mod storage;
pub(crate) mod targets;
