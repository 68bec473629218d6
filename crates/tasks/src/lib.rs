//! Work of several calls: batches, checked tasks, recordings and the built-in agent. It has no path
//! of its own to a page, so each step passes the engine's guards as its caller.
//!
//! Each module imports only those that are listed before it here.

mod problem;

mod evidence;

mod format;

mod events;
mod recorder;

mod runner;

mod saved;

mod catalog;

mod schema;
mod worker;

mod chat;

mod run;

mod dispatch;

pub use catalog::{check_call, specs};
pub use chat::{Message, Transcript};
pub use dispatch::Dispatcher;
pub use events::{Ending, Event, Remark, StepReport, Tally};
pub use format::{LARGEST_FILE, Task, Template, Values, Verdict};
pub use problem::Problem;
pub use recorder::{Recording, STORED_STEPS, layout};
pub use runner::IN_DOUBT;
pub use saved::{LARGEST_TABLE, LEDGER, Library, RESULTS, RowsRun, read_rows};
pub use schema::schema;
