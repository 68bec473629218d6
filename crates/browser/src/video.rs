//! Pictures of a tab: the screencast, screenshots and PDFs. The page itself is never marked for
//! them.

pub(crate) mod paint;
pub(crate) mod pdf;
mod picture;
pub(crate) mod screencast;
pub(crate) mod screencaster;
pub(crate) mod screenshot;
