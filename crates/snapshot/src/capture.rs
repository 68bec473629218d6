//! What Chromium reports of a process, and the edits that are made to that: patches and redaction.

mod columns;
pub(crate) mod facts;
pub(crate) mod listeners;
mod loose;
pub(crate) mod patch;
pub(crate) mod redact;
pub(crate) mod rows;
pub(crate) mod style;
