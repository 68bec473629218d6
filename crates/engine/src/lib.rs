//! Marlin's tools, and the one pipeline that every call takes. It knows nothing of MCP, HTTP, the
//! command line or tasks.
//!
//! Each module imports only those that are listed before it here. `docs/architecture.md` has the
//! map.

// Values and files.
mod any_case;
mod reply;
mod wakeups;

mod desk;

// Services, each with private state.
mod pdf;
mod secrets;

mod agents;
mod calls;
pub mod raw_cdp;

mod extraction;
mod guards;
mod wallets;

mod extensions;
mod owner;

// What passes events and calls from one service to the next.
mod services;

mod process;

mod observe;

mod pipeline;

mod tools;

// What other crates hold.
mod owner_desk;
mod session;

mod engine;

pub use any_case::in_any_case;
pub use calls::{CallRecord, TabState};
pub use desk::{Account, Desk, check_name, settings};
pub use engine::{Busy, Engine, Status};
pub use extensions::{Extension, Progress};
pub use guards::ScriptRule;
pub use marlin_browser::{
    Choice, DownloadLimit, DownloadUsage, Remote, RemoteInput, Screencast, Tab, TabId,
};
pub use marlin_policy::{Principal, parse_origin};
pub use marlin_snapshot::text;
pub use marlin_vault::{Entry, KeyStore, read_export};
pub use observe::{Observer, Show};
pub use owner::{Card, Credentials, Facts, Response};
pub use owner_desk::{ImportReport, OwnerDesk, SiteSummary};
pub use pdf::PdfPart;
pub use pipeline::arguments::Text;
pub use pipeline::{
    Completed, DeskContext, DeskTool, Effect, InputContext, InputTool, Next, ReadContext, ReadTool,
    Request, TabContext, TabTool, Tool,
};
pub use process::{BrowserState, Browsing};
pub use reply::{
    Code, Draft, Effects, Event, EventKind, Failed, Failure, PartKind, Ref, Reply, Result, Waiting,
    scrub_json,
};
pub use secrets::{NewSecret, SavedSites, unused_name};
pub use session::{Session, Views};
pub use tools::{CheckAccount, Spec, catalog, looks_again};
