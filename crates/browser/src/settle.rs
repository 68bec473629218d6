//! Waits for the work that an action set off, and for nothing else.
//!
//! Navigations, requests, popups and downloads are known from the browser's events. Timers and
//! animations are known to each document, which is asked once its ready tasks have run.

pub(crate) mod action;
pub(crate) mod activity;
pub(crate) mod changes;
pub(crate) mod effects;
pub(crate) mod schedule;
mod sockets;
