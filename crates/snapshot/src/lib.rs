//! Turns captured pages into what an agent reads: outlines, changes, search results and Markdown. It has no I/O.
//!
//! A [`Scene`] holds the captures of all frames. Each document passes through `dom`, `sight` and `controls`, and
//! `outline` flattens them into the lines of a [`Page`]. `budget`, `changes` and `find` choose lines to print.

mod budget;
mod capture;
mod changes;
mod columns;
mod context;
mod controls;
mod dom;
mod find;
mod geometry;
mod listeners;
mod loose;
mod markdown;
mod name;
mod outline;
mod page;
mod patch;
mod purpose;
mod redact;
mod role;
mod scene;
mod search;
mod sight;
mod state;
mod style;
pub mod text;
mod veil;

pub use budget::{Printed, Refs};
pub use capture::Capture;
pub use changes::Changes;
pub use geometry::Rect;
pub use listeners::Listeners;
pub use page::{DocumentId, Kind, Line, Meaning, NodeKey, Page};
pub use patch::{Patch, Revealed};
pub use purpose::Purpose;
pub use redact::{DrawnSecret, Redaction};
pub use scene::{Declared, FrameFacts, Scene};
pub use search::Texts;
pub use style::STYLES;
