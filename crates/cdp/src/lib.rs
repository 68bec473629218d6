//! A thin Chrome DevTools Protocol client: pipe framing, flat sessions and the typed messages that
//! Marlin uses.

pub mod commands;
mod connection;
pub mod events;
mod framing;
mod relay;
mod routes;
pub mod types;

pub use connection::{Command, Connection, Error, Listener, Session};
pub use framing::TOO_LONG;
pub use relay::Relay;
pub use types::SessionId;
