//! Drives one Chromium over its debugging pipe: tabs, frames, captures, input and settling.
//!
//! `process::targets` is the only module that hears the browser. It keeps each [`Tab`]'s state current, and the other modules
//! add one kind of work each to `Tab`.

mod capture;
mod downloads;
mod error;
mod input;
mod network;
mod page;
mod process;
mod prompts;
mod tab;
mod video;

pub use downloads::*;
pub use error::{Error, Obstacle};
pub use input::clipboard::Copied;
pub use input::drag::Destination;
pub use input::fields::{Choice, Choices, Typed};
pub use input::keys::{Chord, Modifier};
pub use input::mouse::{Button, Click};
pub use input::pointer::Point;
pub use input::remote::{Remote, RemoteInput};
pub use input::scroll::{Motion, Scrolled};
pub use input::secrets::Filled;
pub use marlin_cdp::types::Cookie;
pub use network::Exchange;
pub use network::intercept::HeldRequest;
pub use network::traffic::Traffic;
pub use page::evaluate::Returned;
pub use page::wallet::{Aimed, Gate, Pressed, Survey};
pub use process::browser::{Browser, Event};
pub use process::extensions::{EXTENSION_SCHEME, extension_id};
pub use process::launch::{LaunchOptions, Screen};
pub use process::profile::{forget_tabs, visited_origins};
pub use prompts::resend::RESEND;
pub use tab::console::ConsoleMessage;
pub use tab::documents::Document;
pub use tab::emulate::Emulation;
pub use tab::navigation::HistoryEntry;
pub use tab::settle::{Action, Unsettled};
pub use tab::{Dialog, Tab, TabId};
pub use video::paint::Mark;
pub use video::screencast::{Screencast, VideoFrame};
pub use video::screenshot::{Region, Screenshot};

pub type Result<T> = std::result::Result<T, Error>;
