//! Raw DevTools clients, which go round every guard.

use crate::reply::Result;
use crate::wakeups::Wakeups;
use marlin_browser::{Browser, Error as BrowserError};
use marlin_cdp::Relay;
use serde::Deserialize;
use serde_json::json;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What the owner gives up.
pub const WARNING: &str = "A raw DevTools client goes round every guard: it can read each cookie and typed password, \
sign with an unlocked wallet and read your files, with no approval and no record of what it did.";

/// While one exists, no secret is filled and no tab is frozen.
pub struct RawClient {
    /// Before `desk`, so that the client's sessions have ended when the desk's own settings are put
    /// back.
    relay: Relay,
    desk: Attachment,
}

/// Counts the clients that are attached.
pub(crate) struct RawClients {
    count: AtomicUsize,
    wakeups: Arc<Wakeups>,
}

struct Attachment {
    clients: Arc<RawClients>,
    browser: Arc<Browser>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    id: i64,
    method: String,
    session_id: Option<String>,
    #[serde(default)]
    params: Scope,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Scope {
    browser_context_id: Option<String>,
}

impl RawClients {
    pub fn new(wakeups: Arc<Wakeups>) -> Self {
        Self {
            count: AtomicUsize::new(0),
            wakeups,
        }
    }

    pub fn any(&self) -> bool {
        self.count.load(Ordering::SeqCst) > 0
    }

    pub async fn attach(self: Arc<Self>, browser: Arc<Browser>) -> Result<RawClient> {
        self.count.fetch_add(1, Ordering::SeqCst);
        let desk = Attachment {
            clients: self,
            browser,
        };
        // A client would wait for ever on a page that is frozen or draws no frames.
        for tab in desk.browser.tabs() {
            tab.power().wake();
        }
        let relay = desk
            .browser
            .connection()
            .relay()
            .await
            .map_err(BrowserError::from)?;
        tracing::info!("a raw DevTools client has attached");
        Ok(RawClient { relay, desk })
    }
}

impl RawClient {
    pub async fn next(&mut self) -> Option<String> {
        self.relay.next().await
    }

    /// Passes a command on, but for two that would break the desk for its agents: downloads stay in
    /// the desk's folder, and closing the browser only ends the connection, with the message that
    /// this returns.
    pub fn send(&self, text: &str) -> ControlFlow<String> {
        match serde_json::from_str(text) {
            Ok(Command { id, method, .. }) if method == "Browser.close" => {
                return ControlFlow::Break(json!({ "id": id, "result": {} }).to_string());
            }
            Ok(Command {
                id,
                method,
                session_id,
                params: Scope {
                    browser_context_id: None,
                },
            }) if method == "Browser.setDownloadBehavior" => {
                let params = self.desk.browser.download_behavior();
                self.relay
                    .send(&json!({ "id": id, "method": method, "sessionId": session_id, "params": params }).to_string())
            }
            _ => self.relay.send(text),
        }
        ControlFlow::Continue(())
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        // The browser forgets where downloads go when a session that had said so ends.
        self.browser
            .connection()
            .root()
            .send_no_reply(self.browser.download_behavior());
        self.clients.count.fetch_sub(1, Ordering::SeqCst);
        self.clients.wakeups.request_housekeeping();
        tracing::info!("a raw DevTools client has left");
    }
}
