//! Fetches a package and puts it in place. An install that fails leaves the earlier version as it was.

use super::Extension;
use super::record::NO_WALLET;
use crate::wallets::{GENERIC, Profile, profiles};
use crate::{Engine, Failure, Result, audit};
use marlin_package::{Error as PackageError, Package, Signer, Store, id_in, is_newer};
use marlin_policy::{Candidate, Replaced};
use marlin_snapshot::text::{clean, cut};
use std::path::{Path, PathBuf};

const MOST_EXTENSIONS: usize = 100;

/// Hears how many bytes have come, and how many will, if that is known.
pub trait Progress: FnMut(u64, Option<u64>) + Send {}
impl<T: FnMut(u64, Option<u64>) + Send> Progress for T {}

/// What is judged is this copy, whatever becomes of its source.
pub(crate) struct Staged {
    package: Package,
    path: Option<PathBuf>,
}

impl Engine {
    /// A path is resolved from `working_folder`.
    pub(crate) async fn stage(
        &self,
        source: &str,
        working_folder: Option<&Path>,
        progress: impl Progress,
    ) -> Result<Staged> {
        if let Some(id) = Profile::named(source).map(|profile| profile.id.clone()).or_else(|| id_in(source)) {
            let staged = self.stage_from_store(&id, None, progress).await?;
            return staged.ok_or_else(|| PackageError::NotInStore("noupdate".into()).into());
        }
        let path = Some(working_folder.unwrap_or(Path::new("")).join(source.trim())).filter(|path| path.is_absolute());
        let path = path.map(|path| marlin_os::resolve_links(&path));
        path.iter().try_for_each(|path| self.rules.read().check_source(path))?;
        let Some(path) = path.filter(|path| path.exists()) else {
            let wallets: Vec<_> = profiles().iter().map(|profile| profile.name.as_str()).collect();
            return Err(Failure::argument(format!(
                "source is not a Web Store ID or address, the path of a folder, .crx or .zip, or one of {}",
                wallets.join(", ")
            )));
        };
        let (source, scratch) = (path.clone(), self.scratch()?);
        let package = tokio::task::spawn_blocking(move || Package::from_path(&source, &scratch)).await;
        Ok(Staged { package: package.map_err(|_| Failure::Fault)??, path: Some(path) })
    }

    async fn stage_from_store(
        &self,
        id: &str,
        installed: Option<&str>,
        progress: impl Progress,
    ) -> Result<Option<Staged>> {
        let browser = self.browser().await?;
        let browser_version = browser.product().rsplit('/').next().unwrap_or_default();
        let store = Store { address: &self.settings.extension_store, browser_version };
        let offer = store.offer(id, installed).await?;
        let Some(offer) = offer.filter(|offer| installed.is_none_or(|installed| is_newer(&offer.version, installed)))
        else {
            return Ok(None);
        };
        Ok(Some(Staged { package: store.fetch(id, offer, self.scratch()?, progress).await?, path: None }))
    }

    fn scratch(&self) -> Result<PathBuf> {
        let folder = self.desk.file("extensions");
        marlin_os::create_private_dir(&folder).map_err(Failure::file(&folder))?;
        Ok(folder)
    }

    pub(crate) fn candidate(&self, Staged { package, path }: &Staged, working_folder: Option<PathBuf>) -> Candidate {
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
            reach: package.manifest.reach().iter().map(|reach| line(reach)).collect(),
            path: path.clone(),
            working_folder,
            has_secret: false,
            is_signed: package.signer != Signer::Nobody,
            is_store_signed: package.signer == Signer::Store,
            has_known_wallets_id: Profile::with_id(&package.id).is_some(),
            replaces: self.extension(&package.id).ok().map(replaced),
        }
    }

    /// The caller holds `installing`. `wallet` is the owner's word on what it is.
    pub(crate) async fn install(&self, staged: Staged, wallet: Option<String>) -> Result<Extension> {
        let (browser, Candidate { id, name, version, path, .. }) =
            (self.browser().await?, self.candidate(&staged, None));
        let old = self.extension(&id).ok();
        if self.extensions.lock().own.contains_key(&id) {
            return Err(marlin_policy::Refusal::Console.into());
        } else if old.is_none() && self.extensions().len() >= MOST_EXTENSIONS {
            return Err(Failure::argument(format!("{MOST_EXTENSIONS} extensions are installed, which is the limit")));
        }
        let guess = Profile::with_id(&id).or(staged.package.looks_like_a_wallet.then_some(&GENERIC));
        let wallet = wallet
            .or(old.as_ref().and_then(|old| old.wallet.clone()))
            .or(guess.map(|profile| profile.name.to_lowercase()));
        let new = Extension { id, name, version, path, wallet, enabled: old.as_ref().is_none_or(|old| old.enabled) };

        let folder = self.desk.extension_folder(&new.id);
        let aside = folder.with_extension("old");
        let rename = |from: &Path, to: &Path| std::fs::rename(from, to).map_err(Failure::file(from));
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
            self.record_extensions(|all| put(all, Some(&new)))?;
            Ok(browser.extensions().load(&folder).await?)
        };
        if let Err(failure) = loading.await {
            drop(std::fs::remove_dir_all(&folder));
            self.record_extensions(|all| put(all, old.as_ref()))?;
            return aside.exists().then(|| rename(&aside, &folder)).transpose().and(Err(failure));
        }
        drop(std::fs::remove_dir_all(&aside));
        if new.enabled {
            super::keep(&browser, &new.id).await;
        } else {
            browser.extensions().switch(&new.id, false).await?;
        }
        Ok(new)
    }

    /// With `wallet`, the source may also be an installed extension, of which only that changes.
    pub async fn install_for_owner(
        &self,
        source: &str,
        wallet: Option<&str>,
        progress: impl Progress,
    ) -> Result<Extension> {
        let wallet = wallet.map(wallet_kind).transpose()?;
        if let Some(old) = self.extension(source).ok().filter(|_| wallet.is_some()) {
            self.record_extensions(|all| {
                all.iter_mut().filter(|one| one.id == old.id).for_each(|one| one.wallet = wallet.clone())
            })?;
            return self.extension(&old.id);
        }
        let staged = self.stage(source, None, progress).await?;
        self.install_as_owner(staged, wallet).await
    }

    /// Gives the new version, if its source has one.
    pub async fn update_for_owner(&self, typed: &str, progress: impl Progress) -> Result<Option<Extension>> {
        let old = self.extension(typed)?;
        let staged = match &old.path {
            Some(path) => Some(self.stage(&path.to_string_lossy(), None, progress).await?),
            None => self.stage_from_store(&old.id, Some(&old.version), progress).await?,
        };
        match staged
            .filter(|Staged { package, .. }| package.id == old.id && is_newer(&package.manifest.version, &old.version))
        {
            Some(staged) => self.install_as_owner(staged, None).await.map(Some),
            None => Ok(None),
        }
    }

    async fn install_as_owner(&self, staged: Staged, wallet: Option<String>) -> Result<Extension> {
        let _turn = self.installing.lock().await;
        let name = Some(staged.package.id.as_str());
        audit::record(
            &self.desk,
            audit::Entry { agent: "owner", action: "install_extension", origin: None, name, outcome: "allowed" },
        )?;
        self.install(staged, wallet).await
    }
}

fn wallet_kind(typed: &str) -> Result<String> {
    let kinds: Vec<_> = profiles()
        .iter()
        .chain([&*GENERIC])
        .map(|profile| profile.name.to_lowercase())
        .chain([NO_WALLET.into()])
        .collect();
    let found = kinds.iter().find(|kind| kind.eq_ignore_ascii_case(typed.trim()));
    found.cloned().ok_or_else(|| Failure::argument(format!("--wallet takes one of {}", kinds.join(", "))))
}
