//! The desk's browser over time: starting, replacing and stopping it, handling its events, and the
//! work between calls.

mod browse;
mod current;
mod housekeeping;
mod launcher;
mod left_tabs;
mod proxy;
mod router;
mod stray_downloads;
mod supervisor;

pub use browse::Browsing;
pub(crate) use current::CurrentBrowser;
pub(crate) use housekeeping::Housekeeping;
pub(crate) use launcher::Launcher;
pub(crate) use left_tabs::LeftTabs;
pub(crate) use router::Router;
pub(crate) use stray_downloads::watch_strays;
pub use supervisor::BrowserState;
pub(crate) use supervisor::{Supervisor, end_if_hung, until_hung};
