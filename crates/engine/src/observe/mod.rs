//! The browser as one agent has it during a call: its tabs, what it may see of them, and how a
//! reply words that.

mod downloads;
mod events;
mod observer;
mod page_tools;
mod pdf;
mod portion;
mod presenter;
mod prompts;
mod remarks;
pub(crate) mod site_check;
mod tabs;

pub(crate) use observer::Reading;
pub use observer::{Observer, Targets};
pub(crate) use pdf::PdfView;
pub(crate) use portion::portion;
pub use presenter::Show;
pub(crate) use presenter::{Presenter, UNDRAWN_ROWS};
pub(crate) use prompts::describe_request;
pub use tabs::AgentTabs;
pub(crate) use tabs::{Chosen, Purpose};
