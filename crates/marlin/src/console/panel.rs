//! The side panel: the console's own files, written out as an extension.
//!
//! Its key lies in the extension's folder, which tools refuse and no page can load from, and opens
//! the console's socket only together with the extension's origin.

use super::files::FILES;
use crate::server::Server;
use crate::state::random_token;
use crate::version::VERSION;
use base64::prelude::{BASE64_STANDARD, Engine};
use marlin_engine::settings::{Display, Settings};
use marlin_engine::{Desk, Failure};
use serde_json::{Value, json};
use std::path::Path;
use std::{fs, io};

const FOLDER: &str = "panel";
const LINK: &str = "link.json";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self' ws://127.0.0.1:*; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A desk works without its panel, so a failure is only logged.
pub async fn offer(server: &Server) {
    withdraw(&server.desk);
    let offering = async {
        if Settings::load(&server.desk)?.display != Display::Visible {
            return Ok(());
        }
        let folder = server.desk.file(FOLDER);
        let key = random_token();
        write(&folder, server.state.port, &key).map_err(Failure::file(&folder))?;
        let desk = server.desk.clone();
        let stopping = server.stop.clone();
        tokio::spawn(async move {
            stopping.cancelled().await;
            withdraw(&desk);
        });
        let id = server.engine.for_owner().load_own_extension(folder).await?;
        server
            .keys
            .admit_panel(format!("chrome-extension://{id}"), key);
        Ok(())
    };
    offering
        .await
        .unwrap_or_else(|failure: Failure| tracing::warn!("there is no side panel: {failure}"));
}

/// A panel that outlives its daemon, as under `marlin browse`, must not talk to whoever has the
/// port next.
fn withdraw(desk: &Desk) {
    drop(fs::remove_file(desk.file(FOLDER).join(LINK)));
}

fn write(folder: &Path, port: u16, key: &str) -> io::Result<()> {
    marlin_os::create_private_dir(&folder.join("console"))?;
    let put = |name: &str, content: &str| match fs::read_to_string(folder.join(name)) {
        Ok(old) if old == content => Ok(()),
        _ => marlin_os::write_atomically(&folder.join(name), content.as_bytes()),
    };
    for (path, _, content) in FILES {
        match *path {
            "/view" => {}
            "/ctl" => put("panel.html", content)?,
            path => put(&path[1..], content)?,
        }
    }
    // The browser makes an extension's ID from this. It is kept, so that a pin and a shortcut last,
    // and it is random, so that no other extension can claim it.
    let kept = || {
        let manifest: Value =
            serde_json::from_slice(&fs::read(folder.join("manifest.json")).ok()?).ok()?;
        BASE64_STANDARD
            .decode(manifest["key"].as_str()?)
            .ok()
            .filter(|identity| !identity.is_empty())
    };
    let identity = kept().unwrap_or_else(|| random_token().into_bytes());
    put("manifest.json", &manifest(&identity).to_string())?;
    put(
        "worker.js",
        "chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });\n",
    )?;
    put(
        LINK,
        &json!({ "host": format!("127.0.0.1:{port}"), "key": key }).to_string(),
    )
}

/// It has no content script, no resource for pages and no listener for messages.
fn manifest(identity: &[u8]) -> Value {
    json!({
        "manifest_version": 3,
        "name": "Marlin",
        "description": "Approvals, secrets, settings and the built-in agent, beside the page",
        "version": VERSION.split('-').next(),
        "key": BASE64_STANDARD.encode(identity),
        "permissions": ["sidePanel", "tabs"],
        "action": { "default_title": "Marlin" },
        "side_panel": { "default_path": "panel.html" },
        "background": { "service_worker": "worker.js" },
        "commands": { "_execute_action": { "suggested_key": { "default": "Ctrl+Shift+E", "mac": "Command+Shift+E" } } },
        "content_security_policy": { "extension_pages": POLICY },
    })
}
