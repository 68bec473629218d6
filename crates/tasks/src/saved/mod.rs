//! Tasks that are kept in the desk, and run with other inputs or for each row of a file.

mod call;
mod each;
mod job;
mod ledger;
mod library;
mod rows;

pub(crate) use call::{SavedTasks, TaskCall};
pub use each::RowsRun;
pub(crate) use job::Job;
pub use ledger::{LEDGER, RESULTS};
pub use library::Library;
pub use rows::{LARGEST_TABLE, read_rows};
