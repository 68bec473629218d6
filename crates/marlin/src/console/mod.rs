//! The owner's console. Its files are public and hold nothing; all that it shows comes over a socket that wants a key.

pub mod panel;
mod session;

use crate::http::{Door, Shared, text_of};
use crate::state::random_token;
use axum::Router;
use axum::extract::WebSocketUpgrade;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

const SOCKET: &str = "/console/socket";
/// The largest paste.
const MESSAGE_LIMIT: usize = 1 << 20;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// They last for one run of the daemon. Neither calls tools, and the agents' token opens neither socket.
#[derive(Serialize, Deserialize)]
pub struct Keys {
    pub control: String,
    pub view: String,
    #[serde(skip)]
    panel: OnceLock<panel::Pass>,
}

impl Keys {
    pub fn new() -> Self {
        Self { control: random_token(), view: random_token(), panel: OnceLock::new() }
    }
}

macro_rules! files {
    ($($path:literal $name:literal $kind:literal,)*) => {
        [$(($path, concat!($kind, "; charset=utf-8"), include_str!(concat!("../../console/", $name)))),*]
    };
}

/// Each file's path, type and content.
const FILES: &[(&str, &str, &str)] = &files! {
    "/ctl" "index.html" "text/html",
    "/view" "index.html" "text/html",
    "/console/style.css" "style.css" "text/css",
    "/console/icon.svg" "icon.svg" "image/svg+xml",
    "/console/main.js" "main.js" "text/javascript",
    "/console/chat.js" "chat.js" "text/javascript",
    "/console/dom.js" "dom.js" "text/javascript",
    "/console/input.js" "input.js" "text/javascript",
    "/console/link.js" "link.js" "text/javascript",
    "/console/cards.js" "cards.js" "text/javascript",
    "/console/deeds.js" "deeds.js" "text/javascript",
    "/console/settings.js" "settings.js" "text/javascript",
    "/console/screen.js" "screen.js" "text/javascript",
    "/console/side-panel.js" "side-panel.js" "text/javascript",
    "/console/vault.js" "vault.js" "text/javascript",
    "/console/update.js" "update.js" "text/javascript",
    "/console/wallet.js" "wallet.js" "text/javascript",
    "/console/words.js" "words.js" "text/javascript",
};

pub fn routes() -> Router<Arc<Door>> {
    let router = FILES.iter().fold(Router::new(), |router, &(path, kind, content)| {
        let headers = [
            ("content-type", kind),
            ("content-security-policy", POLICY),
            ("cross-origin-opener-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
            ("cache-control", "no-store"),
        ];
        router.route(path, get((headers, content)))
    });
    router.route(SOCKET, get(socket))
}

async fn socket(door: Shared, headers: HeaderMap, upgrade: WebSocketUpgrade) -> impl IntoResponse {
    let origin = text_of(&headers, "origin").unwrap_or_default().to_owned();
    upgrade.max_message_size(MESSAGE_LIMIT).on_upgrade(move |socket| session::serve(door.0, origin, socket))
}
