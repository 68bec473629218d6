//! The path of every call.
//!
//! | Stage | File | Gives |
//! |---|---|---|
//! | Parse | `arguments` | A `Request` |
//! | Choose a tab and take its turn | `attempt` | A tab with a page |
//! | Verify the refs | `attempt` | `Targets` |
//! | Judge, and audit | `guard` | A `Permit`, or a question for the owner |
//! | Ask the owner, then start over | `call` | An answer |
//! | Act | `attempt`, and the tool | What to show |
//! | Settle and observe | `attempt` | The page or its changes |
//! | Record and scrub | `call` | A `CallRecord` and a `Reply` |

pub(crate) mod arguments;
mod attempt;
mod call;
mod context;
mod guard;
mod tool;
mod visits;

pub use call::Completed;
pub(crate) use call::{Announce, run};
pub use context::{DeskContext, InputContext, ReadContext, TabContext};
pub(crate) use guard::Permit;
pub use tool::{DeskTool, Effect, InputTool, Next, ReadTool, Request, Start, TabTool, Tool};
