//! Commands and routes.

use crate::answer::Outcome;
use crate::http::Door;
use marlin_engine::Desk;
use std::sync::Arc;

pub fn own_version() -> semver::Version {
    crate::VERSION.parse().expect("Cargo has checked it")
}

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _desk: Desk, _agent: Option<String>, _json: bool) -> Outcome {
    match command {}
}

/// These need the owner's token.
pub fn owner_routes() -> axum::Router<Arc<Door>> {
    axum::Router::new()
}

/// These need no token.
pub fn open_routes() -> axum::Router<Arc<Door>> {
    axum::Router::new()
}
