//! Where a desk keeps its files.

use crate::reply::{Failure, Result};
use marlin_browser::DownloadFolder;
use std::path::{Path, PathBuf};

const DEFAULT: &str = "default";

#[derive(Debug, Clone)]
pub struct Desk {
    pub name: String,
    /// The default desk's folder, which holds all others.
    pub home: PathBuf,
    pub folder: PathBuf,
}

/// Names of desks and agents go into paths, headers and logs, so they are plain.
pub fn check_name(name: &str) -> Result<String> {
    let is_plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain
        && name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !name.ends_with('.')
    {
        Ok(name.to_owned())
    } else {
        Err(Failure::argument(
            "a name has 1 to 64 letters, digits, dots, hyphens or underscores, and starts with a letter or digit",
        ))
    }
}

impl Desk {
    /// A desk in `MARLIN_HOME`, or in the system's place for data. Nothing is created.
    pub fn locate(name: Option<&str>) -> Result<Self> {
        let home = match std::env::var_os("MARLIN_HOME").filter(|home| !home.is_empty()) {
            Some(home) => std::path::absolute(home),
            None => marlin_os::data_dir("Marlin"),
        };
        Self::within(home.map_err(Failure::file(Path::new("MARLIN_HOME")))?, name)
    }

    pub fn within(home: PathBuf, name: Option<&str>) -> Result<Self> {
        // Some file systems ignore letter case, so all do here.
        let name = check_name(name.unwrap_or(DEFAULT))?.to_ascii_lowercase();
        let folder = if name == DEFAULT {
            home.clone()
        } else {
            home.join("desks").join(&name)
        };
        Ok(Self { name, home, folder })
    }

    /// The default desk, and every named one that has a folder.
    pub fn siblings(&self) -> Vec<Self> {
        let folders = std::fs::read_dir(self.home.join("desks"))
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> = folders
            .filter(|entry| entry.path().is_dir())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        let names = [DEFAULT.to_owned()].into_iter().chain(names);
        names
            .filter_map(|name| Self::within(self.home.clone(), Some(&name)).ok())
            .collect()
    }

    pub fn is_default(&self) -> bool {
        self.name == DEFAULT
    }

    /// What a command needs at its end to be about this desk.
    pub fn flag(&self) -> String {
        if self.is_default() {
            String::new()
        } else {
            format!(" --desk {}", self.name)
        }
    }

    pub fn create(&self) -> Result<()> {
        [self.downloads(), self.captures()]
            .iter()
            .try_for_each(|folder| {
                marlin_os::create_private_dir(folder).map_err(Failure::file(folder))
            })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Where `marlin browser install` puts Chrome for Testing, for every desk.
    pub fn fetched_browsers(&self) -> PathBuf {
        self.home.join("browser")
    }

    /// The system's browser, or else the one that Marlin fetched.
    pub fn find_browser(&self) -> Option<PathBuf> {
        marlin_os::find_browser()
            .or_else(|| marlin_os::find_fetched_browser(&self.fetched_browsers()))
    }

    pub fn profile(&self) -> PathBuf {
        self.file("profile")
    }

    pub fn log(&self) -> PathBuf {
        self.file("marlin.log")
    }

    pub fn downloads(&self) -> PathBuf {
        self.file("downloads")
    }

    pub fn download_folder(&self) -> DownloadFolder {
        DownloadFolder::new(self.downloads())
    }

    pub fn vault(&self) -> marlin_vault::Vault {
        marlin_vault::Vault::in_folder(self.folder.clone())
    }

    pub fn captures(&self) -> PathBuf {
        self.file("captures")
    }
}
