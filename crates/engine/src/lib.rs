//! Marlin's tools, and the one pipeline that every call takes. It knows nothing of MCP, HTTP or the command line.

mod accounts;
mod agents;
mod approvals;
mod arguments;
mod audit;
mod browse;
mod call;
mod catalog;
mod decide;
mod desk;
mod engine;
mod events;
mod failure;
mod housekeeping;
mod memory;
mod observe;
mod owner;
mod pipeline;
mod placing;
mod refs;
mod reply;
mod running;
mod secrets;
pub mod settings;
mod sign_in;
mod stored;
mod tool;
mod tools;

pub use accounts::Account;
pub use agents::Caller;
pub use approvals::{Card, Credentials, Facts, Response};
pub use browse::Browsing;
pub use catalog::{INSTRUCTIONS, Spec, check_call, specs};
pub use desk::{Desk, check_name};
pub use engine::{Engine, Status};
pub use failure::Failure;
pub use marlin_browser::{Choice, Film, Remote, RemoteInput, Tab, TabId};
pub use marlin_policy::parse_origin;
pub use marlin_snapshot::text;
pub use marlin_vault::{Entry, KeyStore, read_export};
pub use reply::Reply;
pub use stored::{NewSecret, unused_name};
pub use tool::Effect;

type Result<T> = std::result::Result<T, Failure>;
