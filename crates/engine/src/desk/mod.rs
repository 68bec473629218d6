//! A desk's folder, and the files in it that need no browser.

mod accounts;
pub(crate) mod audit;
mod blocking;
mod captures;
mod folder;
mod id_mark;
mod logs;
mod record;
pub mod settings;
mod sweep;

pub use accounts::Account;
pub(crate) use blocking::{blocking, to_the_end};
pub(crate) use captures::Saved;
pub use folder::{Desk, check_name};
pub(crate) use record::DeskRecord;
pub(crate) use sweep::Sweeper;
