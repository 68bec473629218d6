//! What a call comes to: one typed outcome, which is scrubbed once and rendered once.

mod advice;
mod code;
mod draft;
mod failure;
mod outcome;
mod reference;

pub(crate) use advice::describe_dialog;
pub use code::Code;
pub use draft::{DEFAULT_BUDGET, Draft};
pub use failure::{Failure, Result, Waiting};
pub use outcome::{Effects, Event, EventKind, Failed, PartKind, Reply, scrub_json};
pub use reference::Ref;
