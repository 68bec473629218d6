//! What task files and batches say: steps, the elements that they name, and checks.

pub(crate) mod action;
mod check;
pub(crate) mod request;
mod target;
mod task;
mod template;

pub use check::Verdict;
pub(crate) use check::{Check, LONGEST_PATIENCE, Patience, Subject, text_of};
pub(crate) use target::Target;
pub(crate) use task::{Expectation, FORMAT, MOST_RETRIES, MOST_STEPS, Step};
pub use task::{LARGEST_FILE, Task};
pub(crate) use template::placeholder;
pub use template::{Template, Values};
