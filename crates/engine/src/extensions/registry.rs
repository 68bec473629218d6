//! Which extensions are installed, and which of them are wallets.

use super::record::{Extension, find};
use crate::desk::{Desk, blocking};
use crate::guards::Policy;
use crate::reply::Result;
use crate::wallets::Wallet;
use marlin_browser::{Browser, EXTENSION_SCHEME, Tab};
use marlin_package::Manifest;
use marlin_policy::Refusal;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use url::Url;

/// It says what `extensions.json` does, and policy knows the same IDs.
pub(crate) struct Extensions {
    desk: Desk,
    policy: Arc<Policy>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    installed: Vec<Extension>,
    may_change_pages: bool,
    /// The folders of Marlin's own, by ID. No tool knows of them.
    own: HashMap<String, PathBuf>,
    wallet_turns: HashMap<String, Arc<tokio::sync::Mutex<()>>>,
}

impl Extensions {
    pub fn open(desk: Desk, policy: Arc<Policy>) -> Result<Self> {
        desk.tidy_extensions()?;
        let installed = desk.extensions()?;
        let extensions = Self {
            desk,
            policy,
            state: Mutex::default(),
        };
        extensions.set(installed);
        Ok(extensions)
    }

    fn set(&self, installed: Vec<Extension>) {
        let has_reach = |extension: &Extension| {
            let manifest = self.manifest_of(extension);
            !manifest.is_ok_and(|manifest| manifest.reach().is_empty())
        };
        let may_change_pages = installed.iter().filter(|one| one.enabled).any(has_reach);
        let mut state = self.state.lock();
        // What one has put into a page stays there after it has gone.
        state.may_change_pages |= may_change_pages;
        self.policy.set_extensions(
            installed
                .iter()
                .map(|extension| extension.id.clone())
                .collect(),
        );
        state.installed = installed;
    }

    /// Changes the record, in its file first. The caller has the installer's turn.
    pub(super) async fn edit(&self, change: impl FnOnce(&mut Vec<Extension>)) -> Result<()> {
        let mut installed = self.all();
        change(&mut installed);
        let desk = self.desk.clone();
        let saved = blocking(move || desk.save_extensions(&installed).map(|()| installed)).await?;
        tokio::task::block_in_place(|| self.set(saved));
        Ok(())
    }

    pub fn all(&self) -> Vec<Extension> {
        self.state.lock().installed.clone()
    }

    /// Whether one has been on that can add styles or shadow roots which a page's scripts cannot see.
    pub fn may_change_pages(&self) -> bool {
        self.state.lock().may_change_pages
    }

    /// Takes an ID, a name or a part of one.
    pub fn find(&self, typed: &str) -> Result<Extension> {
        find(&self.state.lock().installed, typed).cloned()
    }

    pub fn manifest_of(&self, extension: &Extension) -> Result<Manifest> {
        self.desk.manifest_of(extension)
    }

    pub fn wallet(&self, id: &str) -> Option<Wallet> {
        let State {
            installed,
            wallet_turns,
            ..
        } = &mut *self.state.lock();
        let extension = installed.iter().find(|extension| extension.id == id)?;
        Some(Wallet {
            profile: extension.profile()?,
            name: extension.label(),
            turn: wallet_turns.entry(id.to_owned()).or_default().clone(),
        })
    }

    pub fn wallet_in(&self, tab: &Tab) -> Option<Wallet> {
        self.wallet(&tab.extension()?)
    }

    /// A wallet's guards go by a tab's top page, so its frames in other pages are out of bounds.
    pub fn is_closed_frame(&self, tab: &Tab, address: &str) -> bool {
        marlin_browser::extension_id(address).is_some_and(|id| {
            tab.extension().as_deref() != Some(id)
                && (self.wallet(id).is_some() || !self.policy.may_read(address))
        })
    }

    /// Refuses the pages of a wallet that tools may not open.
    pub fn check_wallet_address(&self, url: &Url) -> Result<()> {
        let id = url.host_str().unwrap_or_default();
        let Some(wallet) = self.wallet(id) else {
            return Ok(());
        };
        if !url.as_str().starts_with(EXTENSION_SCHEME) {
            return Ok(());
        }
        let manifest = self.manifest_of(&self.find(id)?)?;
        if wallet.profile.may_open(url, &manifest.pages()) {
            Ok(())
        } else {
            Err(Refusal::WalletAddress.into())
        }
    }

    pub(super) fn is_own(&self, id: &str) -> bool {
        self.state.lock().own.contains_key(id)
    }

    /// The side panel, which no tool may close or lead elsewhere, and which is no tab to the owner.
    pub fn is_own_page(&self, tab: &Tab) -> bool {
        tab.extension().is_some_and(|id| self.is_own(&id))
    }

    /// Loads one of Marlin's own, now and at each start of the browser. Gives its ID.
    pub async fn load_own(&self, browser: &Browser, folder: PathBuf) -> Result<String> {
        let id = browser.extensions().load(&folder).await?;
        self.state.lock().own.insert(id.clone(), folder);
        Ok(id)
    }

    /// The browser keeps most by itself. One that fails to load must not keep the desk from
    /// starting.
    pub async fn load_all(&self, browser: &Browser) {
        let enabled = self.all().into_iter().filter(|extension| extension.enabled);
        let mut wanted: Vec<_> = enabled
            .map(|one| (one.id.clone(), self.desk.extension_folder(&one.id)))
            .collect();
        wanted.extend(self.state.lock().own.clone());
        if wanted.is_empty() {
            return;
        }
        let loaded = browser.extensions().loaded().await.unwrap_or_default();
        for (id, folder) in wanted.iter().filter(|(id, _)| !loaded.contains(id)) {
            if let Err(error) = browser.extensions().load(folder).await {
                tracing::error!("extension {id} did not load: {error}");
            }
        }
    }

    /// An earlier release, or the owner in `marlin browse`, may have left an extension with access
    /// to local files.
    pub async fn take_file_access_away(&self, browser: &Browser) {
        for extension in self.all().iter().filter(|extension| extension.enabled) {
            keep(browser, &extension.id).await;
        }
    }
}

/// This rests on a private interface of the browser's, and works only for an extension that is
/// switched on.
pub(super) async fn keep(browser: &Browser, id: &str) {
    if let Err(error) = browser.extensions().keep(id).await {
        tracing::warn!("extension {id} will be loaded anew at each start: {error}");
    }
}
