//! What Chromium reports of a process, and the edits that are made to that: patches and redaction.

mod color;
mod columns;
pub(crate) mod editable;
pub(crate) mod facts;
pub(crate) mod faint;
pub(crate) mod listeners;
mod loose;
pub(crate) mod patch;
pub(crate) mod redact;
pub(crate) mod rows;
pub(crate) mod style;
mod undrawn;
