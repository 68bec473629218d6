//! Fetches a package and puts it in place. An install that fails leaves the earlier version as it
//! was.

use super::record::{Extension, NO_WALLET};
use super::registry::{Extensions, keep};
use crate::calls::{CallRecord, Milestone};
use crate::desk::{Desk, blocking};
use crate::guards::Policy;
use crate::reply::{Failure, Result};
use crate::wallets::{GENERIC, Profile, profiles};
use marlin_browser::Browser;
use marlin_package::{Error as PackageError, Package, Signer, Store, id_in, is_newer};
use marlin_policy::{Candidate, Replaced};
use marlin_snapshot::text::{clean, cut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_EXTENSIONS: usize = 100;

/// Hears how many bytes have come, and how many will, if that is known.
pub trait Progress: FnMut(u64, Option<u64>) + Send {}
impl<T: FnMut(u64, Option<u64>) + Send> Progress for T {}

/// What is judged is this copy, whatever becomes of its source.
pub(crate) struct Staged {
    package: Package,
    path: Option<PathBuf>,
}

/// Only one change to the extensions is under way at a time.
pub(crate) struct Installer {
    desk: Desk,
    store: String,
    policy: Arc<Policy>,
    extensions: Arc<Extensions>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

/// Leave to change the extensions.
pub(crate) struct Turn {
    _held: tokio::sync::OwnedMutexGuard<()>,
}

impl Installer {
    /// `store` is the address of the update service that packages come from.
    pub fn new(
        desk: Desk,
        store: String,
        policy: Arc<Policy>,
        extensions: Arc<Extensions>,
    ) -> Self {
        Self {
            desk,
            store,
            policy,
            extensions,
            turn: Arc::default(),
        }
    }

    pub async fn take_turn(&self) -> Turn {
        Turn {
            _held: self.turn.clone().lock_owned().await,
        }
    }

    /// A path is resolved from `working_folder`.
    pub async fn stage(
        &self,
        browser: &Browser,
        source: &str,
        working_folder: Option<&Path>,
        progress: impl Progress,
    ) -> Result<Staged> {
        if let Some(id) = Profile::named(source)
            .map(|profile| profile.id.clone())
            .or_else(|| id_in(source))
        {
            let staged = self.stage_from_store(browser, &id, None, progress).await?;
            return staged.ok_or_else(|| PackageError::NotInStore("noupdate".into()).into());
        }
        let path = Some(working_folder.unwrap_or(Path::new("")).join(source.trim()))
            .filter(|path| path.is_absolute());
        let path = path.map(|path| marlin_os::resolve_links(&path));
        if let Some(path) = &path {
            self.policy.check_source(path)?;
        }
        let Some(path) = path.filter(|path| path.exists()) else {
            let wallets: Vec<_> = profiles()
                .iter()
                .map(|profile| profile.name.as_str())
                .collect();
            return Err(Failure::argument(format!(
                "source is not a Web Store ID or address, the path of a folder, .crx or .zip, or one of {}",
                wallets.join(", ")
            )));
        };
        let scratch = self.scratch()?;
        blocking(move || {
            Ok(Staged {
                package: Package::from_path(&path, &scratch)?,
                path: Some(path),
            })
        })
        .await
    }

    async fn stage_from_store(
        &self,
        browser: &Browser,
        id: &str,
        installed: Option<&str>,
        progress: impl Progress,
    ) -> Result<Option<Staged>> {
        let browser_version = browser.product().rsplit('/').next().unwrap_or_default();
        let store = Store {
            address: &self.store,
            browser_version,
        };
        let offer = store.offer(id, installed).await?;
        let Some(offer) = offer
            .filter(|offer| installed.is_none_or(|installed| is_newer(&offer.version, installed)))
        else {
            return Ok(None);
        };
        Ok(Some(Staged {
            package: store.fetch(id, offer, self.scratch()?, progress).await?,
            path: None,
        }))
    }

    fn scratch(&self) -> Result<PathBuf> {
        let folder = self.desk.file("extensions");
        marlin_os::create_private_dir(&folder).map_err(Failure::file(&folder))?;
        Ok(folder)
    }

    pub fn candidate(&self, Staged { package, path }: &Staged) -> Candidate {
        let line = |text: &str| cut(&clean(text), 100).to_owned();
        let replaced = |old: Extension| Replaced {
            is_wallet: old.is_wallet(),
            is_newer: is_newer(&old.version, &package.manifest.version),
            path: old.path,
        };
        Candidate {
            id: package.id.clone(),
            name: line(&package.manifest.name),
            version: line(&package.manifest.version),
            reach: package
                .manifest
                .reach()
                .iter()
                .map(|reach| line(reach))
                .collect(),
            path: path.clone(),
            has_secret: false,
            is_signed: package.signer != Signer::Nobody,
            is_store_signed: package.signer == Signer::Store,
            has_known_wallets_id: Profile::with_id(&package.id).is_some(),
            replaces: self.extensions.find(&package.id).ok().map(replaced),
        }
    }

    /// `wallet` is the owner's word on what it is.
    pub async fn install(
        &self,
        _: Turn,
        browser: &Browser,
        staged: Staged,
        wallet: Option<String>,
    ) -> Result<Extension> {
        let Candidate {
            id,
            name,
            version,
            path,
            ..
        } = self.candidate(&staged);
        let old = self.extensions.find(&id).ok();
        if self.extensions.is_own(&id) {
            return Err(marlin_policy::Refusal::Console.into());
        } else if old.is_none() && self.extensions.all().len() >= MOST_EXTENSIONS {
            return Err(Failure::argument(format!(
                "{MOST_EXTENSIONS} extensions are installed, which is the limit"
            )));
        }
        let guess =
            Profile::with_id(&id).or(staged.package.looks_like_a_wallet.then_some(&GENERIC));
        let wallet = wallet
            .or(old.as_ref().and_then(|old| old.wallet.clone()))
            .or(guess.map(|profile| profile.name.to_lowercase()));
        let new = Extension {
            id,
            name,
            version,
            path,
            wallet,
            enabled: old.as_ref().is_none_or(|old| old.enabled),
        };

        let folder = self.desk.extension_folder(&new.id);
        let aside = folder.with_extension("old");
        let rename =
            |from: &Path, to: &Path| std::fs::rename(from, to).map_err(Failure::file(from));
        if folder.exists() {
            rename(&folder, &aside)?;
        }
        let put = |all: &mut Vec<Extension>, entry: Option<&Extension>| {
            all.retain(|other| other.id != new.id);
            all.extend(entry.cloned());
        };
        // It is on record before it runs, so that the first page of a wallet is a wallet's.
        let loading = async {
            rename(&staged.package.folder, &folder)?;
            self.extensions.edit(|all| put(all, Some(&new))).await?;
            Ok(browser.extensions().load(&folder).await?)
        };
        if let Err(failure) = loading.await {
            drop(remove_folder(folder.clone()).await);
            self.extensions.edit(|all| put(all, old.as_ref())).await?;
            return aside
                .exists()
                .then(|| rename(&aside, &folder))
                .transpose()
                .and(Err(failure));
        }
        drop(remove_folder(aside).await);
        if new.enabled {
            keep(browser, &new.id).await;
        } else {
            browser.extensions().switch(&new.id, false).await?;
        }
        Ok(new)
    }

    /// With `wallet`, the source may also be an installed extension, of which only that changes.
    pub async fn install_for_owner(
        &self,
        browser: &Browser,
        source: &str,
        wallet: Option<&str>,
        progress: impl Progress,
    ) -> Result<Extension> {
        let wallet = wallet.map(wallet_kind).transpose()?;
        if wallet.is_some()
            && let Ok(old) = self.extensions.find(source)
        {
            let _turn = self.take_turn().await;
            self.edit_one(&old.id, |extension| extension.wallet = wallet)
                .await?;
            return self.extensions.find(&old.id);
        }
        let staged = self.stage(browser, source, None, progress).await?;
        self.install_as_owner(browser, staged, wallet).await
    }

    /// Gives the new version, if its source has one.
    pub async fn update_for_owner(
        &self,
        browser: &Browser,
        typed: &str,
        progress: impl Progress,
    ) -> Result<Option<Extension>> {
        let old = self.extensions.find(typed)?;
        let staged = match &old.path {
            Some(path) => Some(
                self.stage(browser, &path.to_string_lossy(), None, progress)
                    .await?,
            ),
            None => {
                self.stage_from_store(browser, &old.id, Some(&old.version), progress)
                    .await?
            }
        };
        match staged.filter(|Staged { package, .. }| {
            package.id == old.id && is_newer(&package.manifest.version, &old.version)
        }) {
            Some(staged) => self.install_as_owner(browser, staged, None).await.map(Some),
            None => Ok(None),
        }
    }

    async fn install_as_owner(
        &self,
        browser: &Browser,
        staged: Staged,
        wallet: Option<String>,
    ) -> Result<Extension> {
        let turn = self.take_turn().await;
        let record = CallRecord {
            subject: Some(staged.package.id.clone()),
            ..CallRecord::new("owner", "install_extension")
        };
        record.audit(&self.desk, Milestone::Allowed).await?;
        self.install(turn, browser, staged, wallet).await
    }

    async fn edit_one(&self, id: &str, change: impl FnOnce(&mut Extension)) -> Result<()> {
        let edit = |all: &mut Vec<Extension>| {
            if let Some(extension) = all.iter_mut().find(|extension| extension.id == id) {
                change(extension);
            }
        };
        self.extensions.edit(edit).await
    }

    pub async fn switch(&self, browser: &Browser, id: &str, enabled: bool) -> Result<()> {
        let _turn = self.take_turn().await;
        if browser
            .extensions()
            .loaded()
            .await?
            .iter()
            .any(|loaded| loaded == id)
        {
            browser.extensions().switch(id, enabled).await?;
        } else if enabled {
            browser
                .extensions()
                .load(&self.desk.extension_folder(id))
                .await?;
        }
        if enabled && !self.extensions.find(id)?.enabled {
            keep(browser, id).await;
        }
        self.edit_one(id, |extension| extension.enabled = enabled)
            .await
    }

    /// Erases its data too.
    pub async fn remove(&self, browser: &Browser, typed: &str) -> Result<Extension> {
        let _turn = self.take_turn().await;
        let extension = self.extensions.find(typed)?;
        if browser.extensions().loaded().await?.contains(&extension.id) {
            browser.extensions().remove(&extension.id).await?;
        }
        self.extensions
            .edit(|all| all.retain(|other| other.id != extension.id))
            .await?;
        remove_folder(self.desk.extension_folder(&extension.id)).await?;
        Ok(extension)
    }
}

/// An extension can have thousands of files.
async fn remove_folder(folder: PathBuf) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    blocking(move || std::fs::remove_dir_all(&folder).map_err(Failure::file(&folder))).await
}

fn wallet_kind(typed: &str) -> Result<String> {
    let kinds: Vec<_> = profiles()
        .iter()
        .chain([&*GENERIC])
        .map(|profile| profile.name.to_lowercase())
        .chain([NO_WALLET.into()])
        .collect();
    let found = kinds
        .iter()
        .find(|kind| kind.eq_ignore_ascii_case(typed.trim()));
    found
        .cloned()
        .ok_or_else(|| Failure::argument(format!("--wallet takes one of {}", kinds.join(", "))))
}
