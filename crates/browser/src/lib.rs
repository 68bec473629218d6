//! Drives one Chromium over its debugging pipe: tabs, frames, captures, input and settling.
//!
//! `targets` is the only module that hears the browser. It keeps each [`Tab`]'s state current, and the other modules
//! add one kind of work each to `Tab`.

mod browser;
mod capture;
mod console;
mod count;
mod downloads;
mod drag;
mod emulate;
mod error;
mod evaluate;
mod exposure;
mod extensions;
mod fields;
mod film;
mod frames;
mod front;
mod keys;
mod launch;
mod listeners;
mod mirror;
mod mouse;
mod navigation;
mod network;
mod paint;
mod pointer;
mod posts;
mod remote;
mod screenshot;
mod scroll;
mod secrets;
mod settle;
mod setup;
mod sleep;
mod tab;
mod targets;
mod upload;
mod wallet;
mod world;

pub use browser::{Browser, Event};
pub use capture::Look;
pub use console::Message;
pub use downloads::*;
pub use drag::Destination;
pub use emulate::Emulation;
pub use error::{Error, Obstacle};
pub use extensions::{EXTENSION_SCHEME, extension_id};
pub use fields::{Choice, Choices, Typed};
pub use film::{Film, Picture};
pub use keys::{Chord, Modifier};
pub use launch::{LaunchOptions, Screen};
pub use mouse::{Button, Click};
pub use navigation::Visit;
pub use network::Exchange;
pub use paint::Mark;
pub use pointer::Point;
pub use posts::Post;
pub use remote::{Remote, RemoteInput};
pub use screenshot::{Region, Screenshot};
pub use scroll::{Motion, Scrolled};
pub use secrets::Filled;
pub use settle::{Action, Unsettled};
pub use tab::{Dialog, Tab, TabId};
pub use wallet::{Aimed, Gate, Pressed, Survey};

pub type Result<T> = std::result::Result<T, Error>;
