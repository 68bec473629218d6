//! Loads, switches and removes extensions, and opens their popups and side panels.

use crate::page::world::returned;
use crate::{Browser, Error, Result, Tab};
use marlin_cdp::commands::*;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

pub const EXTENSION_SCHEME: &str = "chrome-extension://";
const MANAGER: &str = "chrome://extensions/";
const PAGE_LIMIT: Duration = Duration::from_secs(15);

/// The extension that an address belongs to.
pub fn extension_id(address: &str) -> Option<&str> {
    address.strip_prefix(EXTENSION_SCHEME)?.split('/').next()
}

impl Tab {
    /// The extension whose page this is. A blank page that an extension opened is that extension's.
    pub fn extension(&self) -> Option<String> {
        let state = self.state.borrow();
        let id = |address: &str| extension_id(address).map(str::to_owned);
        id(&state.url).or_else(|| id(&state.frames.top().origin).filter(|_| !state.url.starts_with("http")))
    }

    /// A toolbar popup or a side panel, which is in no tab strip.
    pub fn is_embedded(&self) -> bool {
        self.state.borrow().is_embedded
    }
}

impl Browser {
    pub async fn loaded_extensions(&self) -> Result<Vec<String>> {
        Ok(self.root.send(GetExtensions {}).await?.extensions.into_iter().map(|extension| extension.id).collect())
    }

    /// For this run only. Gives its ID.
    pub async fn load_extension(&self, folder: &Path) -> Result<String> {
        match self.root.send(LoadUnpacked { path: folder.to_string_lossy().into_owned() }).await {
            Err(marlin_cdp::Error::Refused { message, .. }) => Err(Error::Extension(message)),
            loaded => Ok(loaded?.id),
        }
    }

    /// Reloading in developer mode makes the browser keep it, with its alarms and granted permissions.
    /// It loses the access to local files that an unpacked extension has by default.
    pub async fn keep_extension(&self, id: &str) -> Result<()> {
        let script = "async (id) => {
            await chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true });
            await chrome.developerPrivate.updateExtensionConfiguration({ extensionId: id, fileAccess: false });
            await chrome.developerPrivate.reload(id, { failQuietly: true, populateErrorForUnpacked: true });
        }";
        self.run_unseen(MANAGER, script, json!(id)).await
    }

    pub async fn switch_extension(&self, id: &str, enabled: bool) -> Result<()> {
        self.run_unseen(MANAGER, "([id, on]) => chrome.management.setEnabled(id, on)", json!([id, enabled])).await
    }

    /// Erases its data too.
    pub async fn remove_extension(&self, id: &str) -> Result<()> {
        Ok(self.root.send(UninstallExtension { id: id.to_owned() }).await.map(drop)?)
    }

    /// Clicks the extension's toolbar button, with `over` as the active tab if there is one.
    pub async fn open_popup(&self, id: &str, over: Option<&Tab>) -> Result<Arc<Tab>> {
        let tabs = self.root.send(GetTargets { filter: Some(json!([{ "type": "tab" }])) }).await?.target_infos;
        let fit = |info: &_| {
            let marlin_cdp::types::TargetInfo { url, .. } = info;
            (over.is_some_and(|over| over.url() == *url), url.starts_with("http") || url == "about:blank")
        };
        let target_id = tabs.iter().max_by_key(|info| fit(*info)).ok_or(Error::TabClosed)?.target_id.clone();
        self.tabs().iter().for_each(|tab| tab.leave_front());
        self.root.send(ActivateTarget { target_id: target_id.clone() }).await?;
        let trigger = async { Ok(self.root.send(TriggerAction { id: id.to_owned(), target_id }).await.map(drop)?) };
        self.page_opened_by(id, trigger).await
    }

    /// The manifest has the extension's rights and none of its script.
    pub async fn open_side_panel(&self, id: &str) -> Result<Arc<Tab>> {
        let script = "async () => {
            const window = await chrome.windows.getLastFocused({ windowTypes: ['normal'] });
            await chrome.sidePanel.open({ windowId: window.id });
        }";
        self.page_opened_by(id, self.run_unseen(&format!("{EXTENSION_SCHEME}{id}/manifest.json"), script, Value::Null))
            .await
    }

    async fn page_opened_by(&self, id: &str, opening: impl Future<Output = Result<()>>) -> Result<Arc<Tab>> {
        let newest = self.tabs().last().map(|tab| tab.id);
        opening.await?;
        let opened = self.tab_where(|tab| Some(tab.id) > newest && tab.extension().as_deref() == Some(id));
        timeout(PAGE_LIMIT / 3, opened).await.map_err(|_| Error::Extension("it opened no page".into()))?
    }

    /// Calls a function in a page that is no tab, so that no tool and no person can reach it.
    async fn run_unseen(&self, address: &str, function: &str, argument: Value) -> Result<()> {
        let create = CreateTarget { url: "about:blank".into(), background: true, hidden: Some(true) };
        let target_id = self.root.send(create).await?.target_id;
        let running = async {
            let attached = self.root.send(AttachToTarget { target_id: target_id.clone(), flatten: true }).await?;
            let session = self.root.attached(attached.session_id);
            if let Some(reason) = session.send(Navigate { url: address.to_owned() }).await?.error_text {
                return Err(Error::NavigationFailed { url: address.to_owned(), reason });
            }
            let expression = format!("({function})({argument})");
            returned(
                session
                    .send(Evaluate { expression, await_promise: true, user_gesture: true, ..Evaluate::default() })
                    .await,
            )
        };
        let ran = timeout(PAGE_LIMIT, running).await;
        self.root.send_no_reply(CloseTarget { target_id });
        match ran.map_err(|_| Error::Unresponsive)? {
            Err(Error::Script(message)) => Err(Error::Extension(message)),
            other => other.map(drop),
        }
    }
}
