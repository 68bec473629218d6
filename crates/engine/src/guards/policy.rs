//! This desk's rules, as its settings and its extensions make them.

use crate::desk::Desk;
use crate::desk::settings::Settings;
use crate::reply::Result;
use marlin_os::resolve_links;
use marlin_policy::{Intent, PageFacts, Principal, Rules, Verdict};
use parking_lot::RwLock;
use std::path::Path;
use url::Url;

pub(crate) struct Policy(RwLock<Rules>);

impl Policy {
    pub fn new(desk: &Desk, settings: &Settings) -> Self {
        Self(RwLock::new(Rules {
            extensions: Vec::new(),
            sign_policy: settings.sign_policy,
            extension_policy: settings.extension_policy,
            port: settings.port,
            home: resolve_links(&desk.home),
            user_home: resolve_links(&std::env::home_dir().unwrap_or("/".into())),
            outputs: vec![
                resolve_links(&desk.downloads()),
                resolve_links(&desk.captures()),
            ],
            file_folders: settings
                .file_folders
                .iter()
                .map(|folder| resolve_links(folder))
                .collect(),
        }))
    }

    /// Takes the IDs of the extensions whose pages tools may use.
    pub fn set_extensions(&self, ids: Vec<String>) {
        self.0.write().extensions = ids;
    }

    pub fn decide(
        &self,
        principal: &Principal,
        intent: &Intent,
        page: Option<&PageFacts>,
    ) -> Verdict {
        self.0.read().decide(principal, intent, page)
    }

    pub fn check_address(&self, address: &str) -> Result<()> {
        let url = judged_url(address);
        Ok(self.0.read().check_address(&url)?)
    }

    pub fn may_read(&self, address: &str) -> bool {
        self.check_address(address).is_ok()
    }

    /// Refuses the desk's own files as something to upload or install.
    pub fn check_source(&self, path: &Path) -> Result<()> {
        Ok(self.0.read().check_source(path)?)
    }
}

/// An address as policy must see it. One that cannot be parsed gets a scheme that is not allowed.
pub(crate) fn judged_url(address: &str) -> Url {
    let url =
        Url::parse(address).unwrap_or_else(|_| Url::parse("unknown:").expect("a fixed address"));
    let real_file = || Url::from_file_path(resolve_links(&url.to_file_path().ok()?)).ok();
    if url.scheme() == "file" {
        real_file().unwrap_or(url)
    } else {
        url
    }
}
