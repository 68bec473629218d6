//! Cookies and storage: watching a site's, erasing them, and getting cookies onto the disk.

use crate::process::setup::WORLD_NAME;
use crate::{Browser, Result, Tab};
use marlin_cdp::Session;
use marlin_cdp::commands::*;
use marlin_cdp::types::Cookie;
use parking_lot::Mutex;
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Each document goes through the list, so past this all sites are watched.
const MOST_LISTED: usize = 500;
/// Chromium writes cookies every 30 s, or once this many changes are waiting.
const COOKIE_BATCH: usize = 512;

/// The sites whose documents report what they find in storage as they arrive.
#[derive(Clone, Default)]
pub(crate) struct WatchedSites(Arc<Mutex<BTreeSet<String>>>);

impl WatchedSites {
    pub fn new(sites: &[String]) -> Self {
        Self(Arc::new(Mutex::new(sites.iter().cloned().collect())))
    }

    pub fn set_up(&self, session: &Session) {
        let sites = self.0.lock();
        if !sites.is_empty() {
            session.send_no_reply(arrival_script(if sites.len() > MOST_LISTED { json!(null) } else { json!(*sites) }));
        }
    }
}

fn arrival_script(sites: serde_json::Value) -> AddScript {
    AddScript { source: format!("noteArrival({sites})"), run_immediately: false, world_name: Some(WORLD_NAME) }
}

impl Browser {
    /// `site` is a host, and stands for its subdomains too.
    pub fn watch_storage(&self, site: &str) {
        let mut sites = self.watched.0.lock();
        if sites.len() > MOST_LISTED || !sites.insert(site.to_owned()) {
            return;
        }
        let sessions = self.tabs().into_iter().flat_map(|tab| tab.sessions());
        sessions.for_each(|session| session.send_no_reply(arrival_script(json!([site]))));
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(self.root.send(GetAllCookies {}).await?.cookies)
    }

    /// The addresses of the workers that can outlive a document.
    pub async fn lasting_workers(&self) -> Result<Vec<String>> {
        let filter = Some(json!([{ "type": "shared_worker" }, { "type": "service_worker" }]));
        Ok(self.root.send(GetTargets { filter }).await?.target_infos.into_iter().map(|worker| worker.url).collect())
    }

    /// Has the browser write its cookies now, so that a crash does not undo a sign-in.
    /// No command asks for that, so a cookie of no site is changed until a batch is full, and ends up expired.
    pub async fn save_cookies(&self) -> Result<()> {
        // Each new value is a removal and an addition.
        let last = COOKIE_BATCH / 2;
        let cookie = |number: usize| {
            let expires = if number == last { 1 } else { i32::MAX };
            json!({ "name": "flush", "value": number.to_string(), "url": "http://marlin.invalid/", "expires": expires })
        };
        Ok(self.root.send(SetCookies { cookies: (0..=last).map(cookie).collect() }).await.map(drop)?)
    }
}

impl Tab {
    /// Any tab can erase any site's. The keys are Chromium's storage keys.
    pub async fn erase_storage(&self, keys: &[String], cookies: Vec<Cookie>) -> Result<()> {
        for key in keys {
            self.session.send(ClearStorage { storage_key: key.clone(), storage_types: "all" }).await?;
        }
        for Cookie { name, domain, path, partition_key, .. } in cookies {
            self.session.send(DeleteCookie { name, domain, path, partition_key }).await?;
        }
        Ok(())
    }
}
