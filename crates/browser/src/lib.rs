//! Drives one Chromium over its debugging pipe: tabs, frames, captures, input and settling.
//!
//! `process::targets` is the only module that receives the browser's events. It passes each on to
//! its [`Tab`], which holds one service for each part of a tab's state. `page::api` lists every
//! call into a page.

mod blocking;
mod capture;
mod contexts;
mod downloads;
mod error;
mod event;
mod input;
mod network;
mod page;
mod process;
mod prompts;
mod settle;
mod storage;
mod tab;
#[cfg(test)]
mod testing;
mod video;

pub use capture::Capturer;
pub use downloads::fetched::Fetched;
pub use downloads::folder::{DownloadFolder, guid_of_partial};
pub use downloads::limits::{DownloadLimit, DownloadUsage};
pub use downloads::names::unused_path;
pub use downloads::outcome::{Download, DownloadOutcome};
pub use downloads::strays::StrayDownloads;
pub use error::{Error, Obstacle, Result};
pub use event::Event;
pub use input::drag::{Destination, Drags, Selected, Words};
pub use input::entry::{Entered, Entry, Mismatch, Place, Typed, has_grown, is_date};
pub use input::fields::Fields;
pub use input::keyboard::Keyboard;
pub use input::keys::{Chord, Modifier};
pub use input::lists::Lists;
pub use input::mouse::{Click, Mouse};
pub use input::mouse_events::Button;
pub use input::remote::{Remote, RemoteInput};
pub use input::scroll::Scroller;
pub use input::secrets::SecretFields;
pub use input::upload::Uploads;
pub use marlin_cdp::types::Cookie;
pub use network::Network;
pub use network::exchange::Exchange;
pub use network::held::HeldRequest;
pub use network::intercept::ANY_HOST;
pub use network::messages::{Content, Message};
pub use network::traffic::Traffic;
pub use page::evaluate::{Evaluator, Returned};
pub use page::types::{
    Choice, Choices, Copied, Dragged, Filled, Gate, Motion, PageWidth, Point, Pressed, Scrolled,
    Survey,
};
pub use page::wallet::{Aimed, WalletPage};
pub use process::browser::Browser;
pub use process::extensions::Extensions;
pub use process::launch::{LaunchOptions, Screen};
pub use process::profile::{forget_tabs, visited_origins};
pub use prompts::Prompts;
pub use prompts::authentication::{Authentication, OfferOutcome, OpenOffer};
pub use prompts::certificate::CertificateWarning;
pub use prompts::challenge::{Challenge, HeldChallenge};
pub use prompts::dialog::{Dialog, RESEND};
pub use prompts::kind::RequestKind;
pub use prompts::news::{InvalidField, PageRequest, Prompt};
pub use prompts::requests::PageRequests;
pub use settle::action::{Action, Settler, Unsettled};
pub use settle::activity::Activity;
pub use settle::changes::PageChanges;
pub use settle::effects::Effects;
pub use storage::cookies::NewCookie;
pub use storage::site_data::SiteData;
pub use tab::Tab;
pub use tab::console::{Console, ConsoleMessage};
pub use tab::device::Device;
pub use tab::document::Document;
pub use tab::emulate::{Emulation, Emulator};
pub use tab::frames::Frames;
pub use tab::health::Health;
pub use tab::id::TabId;
pub use tab::location::{EXTENSION_SCHEME, extension_id};
pub use tab::navigation::{HistoryEntry, Navigator};
pub use tab::page_tools::{PageTool, PageTools, ToolOutcome};
pub use tab::passwords::Passwords;
pub use tab::power::Power;
pub use video::paint::Mark;
pub use video::pdf::Printer;
pub use video::screencast::Screencast;
pub use video::screencaster::{Screencaster, VideoFrame};
pub use video::screenshot::{Camera, Region, Screenshot};
