//! Turns the records of an agent's calls into a task that repeats them.

mod journal;
mod propose;

pub(crate) use journal::Journal;
pub use journal::Recording;
