//! `extensions.json`, and the folder that holds each extension's files.

use crate::desk::Desk;
use crate::reply::{Failure, Result};
use crate::wallets::{GENERIC, Profile};
use marlin_browser::EXTENSION_SCHEME;
use marlin_package::Manifest;
use marlin_snapshot::text::{quote, quote_up_to};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const FORMAT: u32 = 1;
const FILE: &str = "extensions.json";
/// The owner's word that an extension is no wallet.
pub(super) const NO_WALLET: &str = "none";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Extension {
    pub id: String,
    /// One printable line.
    pub name: String,
    pub version: String,
    pub enabled: bool,
    /// Where it came from, if not from the store.
    pub path: Option<PathBuf>,
    /// A profile's name, `generic` or `none`.
    pub wallet: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    extensions: Vec<Extension>,
}

impl Extension {
    pub(crate) fn profile(&self) -> Option<&'static Profile> {
        self.wallet
            .as_ref()
            .filter(|kind| *kind != NO_WALLET)
            .map(|kind| Profile::named(kind).unwrap_or(&GENERIC))
    }

    pub fn is_wallet(&self) -> bool {
        self.profile().is_some()
    }

    /// Any extension can call itself MetaMask, so its own name is in quotes and a profile's is not.
    pub(crate) fn label(&self) -> String {
        self.profile()
            .filter(|profile| !profile.id.is_empty())
            .map_or_else(|| quote(&self.name), |profile| profile.name.clone())
    }

    pub fn origin(&self) -> String {
        format!("{EXTENSION_SCHEME}{}", self.id)
    }
}

impl std::fmt::Display for Extension {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let wallet = self
            .profile()
            .map(|profile| format!(" wallet={}", profile.name.to_lowercase()))
            .unwrap_or_default();
        write!(
            out,
            "{} {} {}{wallet}{}",
            quote(&self.name),
            self.version,
            self.id,
            if self.enabled { "" } else { " off" }
        )
    }
}

/// A known wallet's name means that wallet alone. Otherwise a whole name goes before a part of one.
pub(super) fn find<'e>(all: &'e [Extension], typed: &str) -> Result<&'e Extension> {
    let wanted = typed.trim().to_lowercase();
    let profile = Profile::named(typed);
    let tests: [&dyn Fn(&Extension) -> bool; 3] = [
        &|one| {
            one.id == wanted
                || profile
                    .zip(one.profile())
                    .is_some_and(|(wanted, own)| wanted.id == own.id)
        },
        &|one| profile.is_none() && one.name.to_lowercase() == wanted,
        &|one| profile.is_none() && !wanted.is_empty() && one.name.to_lowercase().contains(&wanted),
    ];
    let found = tests
        .iter()
        .map(|test| all.iter().filter(|one| test(one)).collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    match found.as_deref() {
        Some([only]) => Ok(only),
        Some(several) => {
            let listed: Vec<_> = several.iter().map(ToString::to_string).collect();
            Err(Failure::argument(format!(
                "several extensions match; give the ID of one: {}",
                listed.join(", ")
            )))
        }
        None => Err(Failure::NoExtension(quote_up_to(typed, 80))),
    }
}

impl Desk {
    pub fn extensions(&self) -> Result<Vec<Extension>> {
        let path = self.file(FILE);
        let file =
            marlin_os::read_versioned::<File>(&path, FORMAT).map_err(Failure::damaged(&path))?;
        Ok(file.map(|file| file.extensions).unwrap_or_default())
    }

    pub fn extension(&self, typed: &str) -> Result<Extension> {
        find(&self.extensions()?, typed).cloned()
    }

    pub(super) fn save_extensions(&self, extensions: &[Extension]) -> Result<()> {
        let path = self.file(FILE);
        let file = File {
            format: FORMAT,
            extensions: extensions.to_vec(),
        };
        marlin_os::write_json(&path, &file).map_err(Failure::file(&path))
    }

    pub fn extension_folder(&self, id: &str) -> PathBuf {
        self.file("extensions").join(id)
    }

    pub(crate) fn manifest_of(&self, extension: &Extension) -> Result<Manifest> {
        Ok(Manifest::read(&self.extension_folder(&extension.id))?)
    }

    /// What a secret is bound to. A known wallet need not be installed yet.
    pub fn extension_origin(&self, typed: &str) -> Result<String> {
        match (self.extension(typed), Profile::named(typed)) {
            (Err(Failure::NoExtension(_)), Some(profile)) => {
                Ok(format!("{EXTENSION_SCHEME}{}", profile.id))
            }
            (found, _) => found.map(|extension| extension.origin()),
        }
    }

    pub fn is_wallet_name(name: &str) -> bool {
        Profile::named(name).is_some()
    }

    /// Clears away what an install left when it was killed, and puts back what that had moved
    /// aside.
    pub(super) fn tidy_extensions(&self) -> Result<()> {
        for path in std::fs::read_dir(self.file("extensions"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let original = path.with_extension("");
            if name.ends_with(".old") && !original.exists() {
                std::fs::rename(&path, original).map_err(Failure::file(&path))?;
            } else if name.ends_with(".old") || name.starts_with("new-") {
                std::fs::remove_dir_all(&path).map_err(Failure::file(&path))?;
            }
        }
        Ok(())
    }
}
