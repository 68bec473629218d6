//! Pictures of a tab: the screencast, screenshots and PDFs.

pub(crate) mod paint;
pub(crate) mod pdf;
pub(crate) mod screencast;
pub(crate) mod screenshot;
