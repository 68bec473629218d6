//! The downloads folder, in which Chromium saves each file under its id.

use crate::downloads::names::{PARTIAL_EXTENSION, unused_path};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct DownloadFolder(PathBuf);

/// The id of the download that a partial file belongs to.
pub fn guid_of_partial(path: &Path) -> Option<&str> {
    let stem = path
        .file_name()?
        .to_str()?
        .strip_suffix(PARTIAL_EXTENSION)?;
    is_guid(stem).then_some(stem)
}

fn is_guid(name: &str) -> bool {
    name.len() == 36
        && name
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Chromium reserves a name with an empty file, at times after the download was cancelled.
fn is_reservation(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(is_guid) && path.metadata().is_ok_and(|file| file.len() == 0)
}

impl DownloadFolder {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn partial(&self, guid: &str) -> PathBuf {
        self.0.join(format!("{guid}{PARTIAL_EXTENSION}"))
    }

    pub(super) fn finished(&self, guid: &str) -> PathBuf {
        self.0.join(guid)
    }

    /// Holds an empty file for each download that is being followed. A browser that loses its
    /// daemon leaves no other trace.
    fn marks(&self) -> PathBuf {
        self.0.with_extension("running")
    }

    pub fn mark(&self, guid: &str) {
        drop(marlin_os::create_private_dir(&self.marks()));
        drop(marlin_os::append_private(&self.marks().join(guid)));
    }

    pub(super) fn unmark(&self, guid: &str) {
        drop(fs::remove_file(self.marks().join(guid)));
    }

    pub(super) fn is_marked(&self, guid: &str) -> bool {
        self.marks().join(guid).exists()
    }

    /// The downloads that are running, or that were when the last browser ended.
    pub fn marked(&self) -> Vec<String> {
        let marks = fs::read_dir(self.marks()).into_iter().flatten().flatten();
        marks
            .filter_map(|mark| mark.file_name().into_string().ok())
            .collect()
    }

    /// Clears away what the last browser left.
    pub(super) fn clear_partials(&self) {
        let paths = fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for path in paths {
            if guid_of_partial(&path).is_some() || is_reservation(&path) {
                drop(fs::remove_file(path));
            }
        }
        drop(fs::remove_dir_all(self.marks()));
    }

    /// Gives a finished download its name. `None` if its file is not there.
    pub(super) fn keep(&self, guid: &str, name: &str) -> Option<PathBuf> {
        let saved = self.finished(guid);
        let named = unused_path(&self.0, name);
        match fs::rename(&saved, &named) {
            Ok(()) => Some(named),
            Err(_) => saved.exists().then_some(saved),
        }
    }

    /// Removes what was written of a download that has not been kept.
    pub(super) fn discard(&self, guid: &str) {
        drop(fs::remove_file(self.partial(guid)));
        drop(fs::remove_file(self.finished(guid)));
    }
}
