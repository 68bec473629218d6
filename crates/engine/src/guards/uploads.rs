//! Gives a page exactly the files that the owner was asked about, and no download with a secret in
//! it.
//!
//! The browser reads a file only when the page sends it, which can be long after. So it gets a
//! private copy.

use crate::desk::{Desk, blocking};
use crate::reply::{Failure, Result};
use crate::secrets::{Secrets, file_holds_secret};
use marlin_browser::{Browser, TabId};
use marlin_policy::{Principal, Refusal};
use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;
use tokio::task::block_in_place;

pub(crate) type Digest = [u8; 32];

/// Its copies last as long as their tabs.
pub(crate) struct Uploads {
    folder: PathBuf,
    downloads: PathBuf,
    secrets: Arc<Secrets>,
    copies: Mutex<HashMap<TabId, Vec<TempDir>>>,
}

/// The file that a caller means, with links resolved.
pub(crate) fn locate_file(principal: &Principal, path: &Path) -> Result<PathBuf> {
    let path = principal
        .working_folder()
        .map_or_else(|| path.to_owned(), |folder| folder.join(path));
    if !path.is_absolute() {
        return Err(Failure::argument(
            "paths must be full paths, as this caller has no working folder",
        ));
    }
    Ok(marlin_os::resolve_links(&path))
}

fn digest_of(path: &Path) -> io::Result<Digest> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut hasher = Sha256::new();
    while let piece @ [_, ..] = file.fill_buf()? {
        hasher.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(hasher.finalize().into())
}

/// Each copy is in a folder of its own, so that it keeps its name.
fn copy_into(
    folder: &Path,
    files: &[PathBuf],
    digests: &[Option<Digest>],
) -> Result<(TempDir, Vec<PathBuf>)> {
    marlin_os::create_private_dir(folder).map_err(Failure::file(folder))?;
    let holder = TempDir::new_in(folder).map_err(Failure::file(folder))?;
    let mut copies = Vec::new();
    for (index, (file, digest)) in files.iter().zip(digests).enumerate() {
        let folder = holder.path().join(index.to_string());
        let copy = folder.join(file.file_name().unwrap_or_default());
        std::fs::create_dir(&folder)
            .and_then(|()| std::fs::copy(file, &copy))
            .map_err(Failure::file(file))?;
        if digest_of(&copy).ok() != *digest {
            return Err(Failure::FileChanged(file.clone()));
        }
        copies.push(copy);
    }
    Ok((holder, copies))
}

impl Uploads {
    /// Removes the copies of an earlier run.
    pub fn open(desk: &Desk, secrets: Arc<Secrets>) -> Self {
        let folder = desk.file("uploads");
        drop(std::fs::remove_dir_all(&folder));
        Self {
            folder,
            downloads: marlin_os::resolve_links(&desk.downloads()),
            secrets,
            copies: Mutex::default(),
        }
    }

    /// `None` for a file that cannot be read.
    pub async fn digests(files: &[PathBuf]) -> Result<Vec<Option<Digest>>> {
        let files = files.to_vec();
        blocking(move || Ok(files.iter().map(|file| digest_of(file).ok()).collect())).await
    }

    /// For files that the owner is not asked about.
    pub async fn check_downloads(&self, browser: &Browser, files: &[PathBuf]) -> Result<()> {
        let downloads: Vec<_> = files
            .iter()
            .filter(|file| file.starts_with(&self.downloads))
            .cloned()
            .collect();
        if downloads.is_empty() {
            return Ok(());
        }
        let mut jar = browser.cookies().await?;
        jar.extend(browser.private_cookies().await?);
        let secrets = self.secrets.clone();
        blocking(move || {
            let scrubber = secrets.of_all_sites(&jar);
            for file in downloads {
                if scrubber.is_active()
                    && file_holds_secret(&file, &scrubber).map_err(Failure::file(&file))?
                {
                    return Err(Refusal::SecretInFile(file).into());
                }
            }
            Ok(())
        })
        .await
    }

    /// For files that the owner has allowed. Gives the paths of the copies, which have these
    /// digests.
    pub async fn copy(
        &self,
        tab: TabId,
        files: &[PathBuf],
        digests: &[Option<Digest>],
    ) -> Result<Vec<PathBuf>> {
        let folder = self.folder.clone();
        let files = files.to_vec();
        let digests = digests.to_vec();
        let (holder, copies) = blocking(move || copy_into(&folder, &files, &digests)).await?;
        self.copies.lock().entry(tab).or_default().push(holder);
        Ok(copies)
    }

    pub fn forget_tab(&self, tab: TabId) {
        let copies = self.copies.lock().remove(&tab);
        if copies.is_some() {
            block_in_place(|| drop(copies));
        }
    }

    pub fn forget_tabs(&self) {
        let copies = std::mem::take(&mut *self.copies.lock());
        block_in_place(|| drop(copies));
    }
}
