//! Trusted input to a tab. A press reaches the element that it was aimed at, or the page never gets
//! it.

mod dispatch;
pub(crate) mod drag;
mod editors;
pub(crate) mod entry;
pub(crate) mod fields;
pub(crate) mod keyboard;
pub(crate) mod keys;
pub(crate) mod lists;
pub(crate) mod mouse;
pub(crate) mod mouse_events;
pub(crate) mod pointer;
mod projection;
pub(crate) mod remote;
pub(crate) mod scroll;
pub(crate) mod secrets;
mod sliders;
mod strokes;
mod surfaces;
mod touch;
mod typist;
pub(crate) mod upload;
mod writing;
