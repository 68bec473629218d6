//! Carries out steps, and tells whether they worked.

mod batch;
mod calls;
mod complaints;
mod late_write;
mod loading;
mod probe;
mod proof;
mod reloaded;
mod step;
mod summary;
mod unheard;
mod verify;

pub(crate) use batch::Batch;
pub(crate) use calls::Runner;
pub(crate) use probe::Probe;
pub use step::IN_DOUBT;
pub(crate) use step::Steps;
pub(crate) use summary::{plain_reply, summarise};
pub(crate) use unheard::Unheard;
pub(crate) use verify::{probe, verify, without_scripts};
