//! Loads, switches and removes extensions, and opens their popups and side panels.

use crate::error::{Error, Result};
use crate::page::world::returned;
use crate::process::tab_list::TabList;
use crate::tab::Tab;
use crate::tab::location::EXTENSION_SCHEME;
use marlin_cdp::Session;
use marlin_cdp::commands::{
    ActivateTarget, AttachToTarget, CloseTarget, CreateTarget, Evaluate, GetExtensions, GetTargets,
    LoadUnpacked, Navigate, TriggerAction, UninstallExtension,
};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

const MANAGER: &str = "chrome://extensions/";
const PAGE_LIMIT: Duration = Duration::from_secs(15);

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

    /// Calls a function in a page that is no tab, so that no tool and no person can reach it.
    async fn run_unseen(self, address: &str, function: &str, argument: Value) -> Result<()> {
        let create = CreateTarget {
            url: "about:blank".into(),
            background: true,
            hidden: Some(true),
            browser_context_id: None,
        };
        let target_id = self.root.send(create).await?.target_id;
        let running = async {
            let attached = self
                .root
                .send(AttachToTarget {
                    target_id: target_id.clone(),
                    flatten: true,
                })
                .await?;
            let session = self.root.attached(attached.session_id);
            if let Some(reason) = session
                .send(Navigate {
                    url: address.to_owned(),
                })
                .await?
                .error_text
            {
                return Err(Error::NavigationFailed {
                    url: address.to_owned(),
                    reason,
                });
            }
            let expression = format!("({function})({argument})");
            let call = Evaluate {
                expression,
                await_promise: true,
                user_gesture: true,
                ..Evaluate::default()
            };
            returned(session.send(call).await)
        };
        let ran = timeout(PAGE_LIMIT, running).await;
        self.root.send_no_reply(CloseTarget { target_id });
        match ran.map_err(|_| Error::Unresponsive)? {
            Err(Error::Script(message)) => Err(Error::Extension(message)),
            other => other.map(drop),
        }
    }
}
