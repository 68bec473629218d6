//! The downloads folder, in which Chromium saves each file under its id.

use super::names::{PARTIAL_EXTENSION, unused_path};
use std::fs;
use std::path::{Path, PathBuf};

pub(super) struct Folder(PathBuf);

/// An empty file beside the folder, there while any download runs. A browser that loses its daemon leaves no other trace.
fn marker(folder: &Path) -> PathBuf {
    folder.with_extension("running")
}

/// Whether the last browser to use the folder ended in mid-download. Ask before the next one starts.
pub fn was_download_interrupted(folder: &Path) -> bool {
    marker(folder).exists()
}

impl Folder {
    /// Clears away what the last browser left.
    pub fn open(path: PathBuf) -> Self {
        let is_guid =
            |stem: &str| stem.len() == 36 && stem.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().strip_suffix(PARTIAL_EXTENSION).is_some_and(is_guid) {
                drop(fs::remove_file(entry.path()));
            }
        }
        let folder = Self(path);
        folder.mark_running(false);
        folder
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn mark_running(&self, is_running: bool) {
        if is_running {
            drop(marlin_os::append_private(&marker(&self.0)));
        } else {
            drop(fs::remove_file(marker(&self.0)));
        }
    }

    /// Gives a finished download its name. `None` if its file is not there.
    pub fn keep(&self, guid: &str, name: &str) -> Option<PathBuf> {
        let saved = self.0.join(guid);
        let named = unused_path(&self.0, name);
        match fs::rename(&saved, &named) {
            Ok(()) => Some(named),
            Err(_) => saved.exists().then_some(saved),
        }
    }

    /// Removes what was written of a download that has not been kept.
    pub fn discard(&self, guid: &str) {
        drop(fs::remove_file(self.0.join(format!("{guid}{PARTIAL_EXTENSION}"))));
        drop(fs::remove_file(self.0.join(guid)));
    }
}
