//! One record for each call. The audit log and the owner's activity list are views of it, and so is
//! a recording.

mod activity;
mod load;
mod record;

pub(crate) use activity::Activity;
pub use activity::ActivityEntry;
pub(crate) use load::Load;
pub(crate) use record::Milestone;
pub use record::{CallRecord, TabState};
