//! Loads, switches and removes extensions, and opens their popups and side panels.

use crate::error::{Error, Result};
use crate::process::tab_list::TabList;
use crate::process::unseen::{PAGE_LIMIT, run_unseen};
use crate::tab::Tab;
use crate::tab::location::EXTENSION_SCHEME;
use marlin_cdp::Session;
use marlin_cdp::commands::{
    ActivateTarget, GetExtensions, GetTargets, LoadUnpacked, TriggerAction, UninstallExtension,
};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use tokio::time::timeout;

const MANAGER: &str = "chrome://extensions/";

#[derive(Clone, Copy)]
pub struct Extensions<'b> {
    root: &'b Session,
    tabs: &'b TabList,
}

impl<'b> Extensions<'b> {
    pub(super) fn new(root: &'b Session, tabs: &'b TabList) -> Self {
        Self { root, tabs }
    }

    /// Their IDs.
    pub async fn loaded(self) -> Result<Vec<String>> {
        let loaded = self.root.send(GetExtensions {}).await?.extensions;
        Ok(loaded.into_iter().map(|extension| extension.id).collect())
    }

    /// For this run only. Gives its ID.
    pub async fn load(self, folder: &Path) -> Result<String> {
        match self
            .root
            .send(LoadUnpacked {
                path: folder.to_string_lossy().into_owned(),
            })
            .await
        {
            Err(marlin_cdp::Error::Refused { message, .. }) => Err(Error::Extension(message)),
            loaded => Ok(loaded?.id),
        }
    }

    /// Reloading in developer mode makes the browser keep it, with its alarms and granted
    /// permissions. It loses the access to local files that an unpacked extension has by default.
    pub async fn keep(self, id: &str) -> Result<()> {
        let script = "async (id) => {
            await chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true });
            await chrome.developerPrivate.updateExtensionConfiguration({ extensionId: id, fileAccess: false });
            await chrome.developerPrivate.reload(id, { failQuietly: true, populateErrorForUnpacked: true });
        }";
        self.run_unseen(MANAGER, script, json!(id)).await
    }

    pub async fn switch(self, id: &str, enabled: bool) -> Result<()> {
        self.run_unseen(
            MANAGER,
            "([id, on]) => chrome.management.setEnabled(id, on)",
            json!([id, enabled]),
        )
        .await
    }

    /// Erases its data too.
    pub async fn remove(self, id: &str) -> Result<()> {
        self.root
            .send(UninstallExtension { id: id.to_owned() })
            .await?;
        Ok(())
    }

    /// Clicks the extension's toolbar button, with `over` as the active tab if there is one.
    pub async fn open_popup(self, id: &str, over: Option<&Tab>) -> Result<Arc<Tab>> {
        let targets = self
            .root
            .send(GetTargets {
                filter: Some(json!([{ "type": "tab" }])),
            })
            .await?
            .target_infos;
        let wanted_url = over.map(Tab::url);
        let best = targets.into_iter().max_by_key(|target| {
            let is_wanted = wanted_url.as_ref() == Some(&target.url);
            let is_web_page = target.url.starts_with("http") || target.url == "about:blank";
            (is_wanted, is_web_page)
        });
        let target_id = best.ok_or(Error::TabClosed)?.target_id;
        for tab in self.tabs.all() {
            tab.power().leave_front();
        }
        self.root
            .send(ActivateTarget {
                target_id: target_id.clone(),
            })
            .await?;
        let trigger = async {
            self.root
                .send(TriggerAction {
                    id: id.to_owned(),
                    target_id,
                })
                .await?;
            Ok(())
        };
        self.page_opened_by(id, trigger).await
    }

    pub async fn open_side_panel(self, id: &str) -> Result<Arc<Tab>> {
        let script = "async () => {
            const window = await chrome.windows.getLastFocused({ windowTypes: ['normal'] });
            await chrome.sidePanel.open({ windowId: window.id });
        }";
        // The manifest has the extension's rights and none of its script.
        let manifest = format!("{EXTENSION_SCHEME}{id}/manifest.json");
        self.page_opened_by(id, self.run_unseen(&manifest, script, Value::Null))
            .await
    }

    async fn page_opened_by(
        self,
        id: &str,
        opening: impl Future<Output = Result<()>>,
    ) -> Result<Arc<Tab>> {
        let newest = self.tabs.all().last().map(|tab| tab.id);
        opening.await?;
        let opened = self
            .tabs
            .wait_for_tab(|tab| Some(tab.id) > newest && tab.extension().as_deref() == Some(id));
        timeout(PAGE_LIMIT / 3, opened)
            .await
            .map_err(|_| Error::Extension("it opened no page".into()))?
    }

    async fn run_unseen(self, address: &str, function: &str, argument: Value) -> Result<()> {
        match run_unseen(self.root, address, function, argument).await {
            Err(Error::Script(message)) => Err(Error::Extension(message)),
            other => other,
        }
    }
}
