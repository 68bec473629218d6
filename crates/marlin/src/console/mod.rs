//! The owner's console. Its files are public and hold nothing; all that it shows comes over a
//! socket that wants a key.

mod files;
pub mod panel;
mod session;

use crate::server::{CONSOLE_SOCKET, Server, Shared, text_of};
use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::get;
use files::FILES;
use std::sync::Arc;

/// The largest paste.
const MESSAGE_LIMIT: usize = 1 << 20;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn routes() -> Router<Arc<Server>> {
    let router = FILES
        .iter()
        .fold(Router::new(), |router, &(path, kind, content)| {
            let headers = [
                ("content-type", kind),
                ("content-security-policy", POLICY),
                ("cross-origin-opener-policy", "same-origin"),
                ("x-content-type-options", "nosniff"),
                ("cache-control", "no-store"),
            ];
            router.route(path, get((headers, content)))
        });
    router.route(CONSOLE_SOCKET, get(socket))
}

async fn socket(
    server: Shared,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> impl IntoResponse {
    let origin = text_of(&headers, "origin").unwrap_or_default().to_owned();
    upgrade
        .max_message_size(MESSAGE_LIMIT)
        .on_upgrade(move |socket| session::serve(server.0, origin, socket))
}
