//! The extensions of a desk: the record of them, installing them, and what the browser has loaded.

mod install;
mod record;

pub use install::Progress;
pub(crate) use install::Staged;
pub use record::Extension;

use crate::wallets::Wallet;
use crate::{Desk, Engine, Failure, Result};
use marlin_browser::{Browser, Tab};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Extensions {
    pub installed: Vec<Extension>,
    /// Marlin's own, by ID. No tool knows of them.
    own: HashMap<String, PathBuf>,
    turns: HashMap<String, Arc<tokio::sync::Mutex<()>>>,
}

impl Extensions {
    pub fn open(desk: &Desk) -> Result<Self> {
        desk.tidy_extensions()?;
        Ok(Self { installed: desk.extensions()?, ..Self::default() })
    }
}

impl Engine {
    pub fn extensions(&self) -> Vec<Extension> {
        self.extensions.lock().installed.clone()
    }

    pub(crate) fn extension(&self, typed: &str) -> Result<Extension> {
        record::find(&self.extensions.lock().installed, typed).cloned()
    }

    pub(crate) fn wallet(&self, id: &str) -> Option<Wallet> {
        let Extensions { installed, turns, .. } = &mut *self.extensions.lock();
        let extension = installed.iter().find(|extension| extension.id == id)?;
        Some(Wallet {
            profile: extension.profile()?,
            name: extension.label(),
            turn: turns.entry(id.to_owned()).or_default().clone(),
        })
    }

    pub(crate) fn wallet_in(&self, tab: &Tab) -> Option<Wallet> {
        self.wallet(&tab.extension()?)
    }

    /// The side panel, which no tool may close or lead elsewhere, and which is no tab to the owner.
    pub(crate) fn is_own_page(&self, tab: &Tab) -> bool {
        tab.extension().is_some_and(|id| self.extensions.lock().own.contains_key(&id))
    }

    /// Loads a folder now and at each start of the browser. Gives its ID.
    pub async fn load_own_extension(&self, folder: PathBuf) -> Result<String> {
        let id = self.browser().await?.extensions().load(&folder).await?;
        self.extensions.lock().own.insert(id.clone(), folder);
        Ok(id)
    }

    /// The browser keeps most by itself. One that fails to load must not keep the desk from starting.
    pub(crate) async fn load_extensions(&self, browser: &Browser) {
        let wanted: Vec<_> = {
            let Extensions { installed, own, .. } = &*self.extensions.lock();
            let enabled = installed.iter().filter(|extension| extension.enabled);
            enabled
                .map(|extension| (extension.id.clone(), self.desk.extension_folder(&extension.id)))
                .chain(own.clone())
                .collect()
        };
        let loaded =
            if wanted.is_empty() { Vec::new() } else { browser.extensions().loaded().await.unwrap_or_default() };
        for (id, folder) in wanted.iter().filter(|(id, _)| !loaded.contains(id)) {
            if let Err(error) = browser.extensions().load(folder).await {
                tracing::error!("extension {id} did not load: {error}");
            }
        }
    }

    /// An earlier release, or the owner in `marlin browse`, may have left an extension with access to local files.
    pub(crate) async fn take_file_access_away(&self, browser: &Browser) {
        for extension in self.extensions().iter().filter(|extension| extension.enabled) {
            keep(browser, &extension.id).await;
        }
    }

    /// Changes the record, in its file first.
    fn record_extensions(&self, change: impl FnOnce(&mut Vec<Extension>)) -> Result<()> {
        let mut extensions = self.extensions.lock();
        let mut installed = extensions.installed.clone();
        change(&mut installed);
        self.desk.save_extensions(&installed)?;
        self.rules.write().extensions = installed.iter().map(|extension| extension.id.clone()).collect();
        extensions.installed = installed;
        Ok(())
    }

    pub(crate) async fn switch_extension(&self, id: &str, enabled: bool) -> Result<()> {
        let (_turn, browser) = (self.installing.lock().await, self.browser().await?);
        match browser.extensions().loaded().await?.iter().any(|loaded| loaded == id) {
            true => browser.extensions().switch(id, enabled).await?,
            false if enabled => drop(browser.extensions().load(&self.desk.extension_folder(id)).await?),
            false => {}
        }
        if enabled && !self.extension(id)?.enabled {
            keep(&browser, id).await;
        }
        self.record_extensions(|all| all.iter_mut().filter(|one| one.id == id).for_each(|one| one.enabled = enabled))
    }

    /// Erases its data too.
    pub async fn remove_extension(&self, typed: &str) -> Result<Extension> {
        let (_turn, browser) = (self.installing.lock().await, self.browser().await?);
        let extension = self.extension(typed)?;
        if browser.extensions().loaded().await?.contains(&extension.id) {
            browser.extensions().remove(&extension.id).await?;
        }
        self.record_extensions(|all| all.retain(|other| other.id != extension.id))?;
        let folder = self.desk.extension_folder(&extension.id);
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(Failure::file(&folder))?;
        }
        Ok(extension)
    }
}

/// This rests on a private interface of the browser's, and works only for an extension that is switched on.
async fn keep(browser: &Browser, id: &str) {
    if let Err(error) = browser.extensions().keep(id).await {
        tracing::warn!("extension {id} will be loaded anew at each start: {error}");
    }
}
