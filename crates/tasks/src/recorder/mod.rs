//! Turns the records of an agent's calls into a task that repeats them.

mod addresses;
mod inputs;
mod journal;
mod layout;
mod moves;
mod named_action;
mod naming;
mod proposal;
mod propose;
mod shared_values;
mod texts;

pub(crate) use journal::Journal;
pub use journal::{Recording, STORED_STEPS};
pub use layout::layout;
