//! Turns the records of an agent's calls into a task that repeats them.

mod inputs;
mod journal;
mod layout;
mod propose;

pub(crate) use journal::Journal;
pub use journal::{Recording, STORED_STEPS};
pub use layout::layout;
