//! What is kept for each agent: its tabs, its refs, the pages as it last saw them, and what it has
//! yet to be told.

mod clipboard;
mod notice;
mod pages;
mod refs;
mod registry;

pub(crate) use clipboard::Clipboard;
pub(crate) use notice::Notice;
pub(crate) use pages::{Checked, Pages, View};
pub(crate) use refs::Refs;
pub(crate) use registry::{Agents, Place, TabUse, is_nameless};
