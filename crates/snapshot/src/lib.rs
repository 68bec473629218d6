//! Turns captured pages into what an agent reads: outlines, changes, search results and Markdown.
//! It has no I/O.
//!
//! Data flows one way:
//!
//! 1. `capture` holds what Chromium reported. A [`Scene`] is the captures of all frames of a tab.
//! 2. `document` works out each node's visibility, role and name, and chooses the controls.
//! 3. `outline` flattens that into the lines of a [`Page`], `markdown` into prose, and `dataset` into rows.
//! 4. `page` chooses lines to print: within a budget, as changes, or by a search.

mod capture;
mod dataset;
mod document;
mod geometry;
mod markdown;
mod node;
mod outline;
mod page;
mod parallel;
mod phrase;
mod scene;
pub mod text;
mod veil;
mod words;

pub use capture::facts::{Declared, FrameFacts, ScrollOrigin};
pub use capture::faint::FaintText;
pub use capture::listeners::Listeners;
pub use capture::patch::{Patch, Revealed};
pub use capture::redact::{DrawnSecret, Redaction};
pub use capture::rows::Capture;
pub use capture::style::STYLES;
pub use dataset::{Column, Dataset, Field, Row, Source, Wanted};
pub use document::purpose::Purpose;
pub use geometry::Rect;
pub use node::{DocumentId, NodeKey};
pub use page::budget::{Printed, Refs};
pub use page::row_texts::RowTexts;

pub use page::changes::{Changes, differing_parts};
pub use page::errors::opens_as_error;
pub use page::lines::{Cell, Kind, Line, Meaning, Page};
pub use page::search::Texts;
pub use scene::Scene;
pub use words::first_words;
