//! Gives finished downloads safe, unused names.

use crate::{Event, Tab, TabId};
use marlin_cdp::Session;
use marlin_cdp::events::{DownloadBegan, DownloadProgress};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::time::Instant;

/// A download that has ended.
pub struct Download {
    pub tab: TabId,
    pub name: String,
    /// `None` if the transfer broke off.
    pub path: Option<PathBuf>,
}

/// Chromium saves each file under its id, in `folder`.
pub(crate) struct Downloads {
    folder: PathBuf,
    running: HashMap<String, (Arc<Tab>, String)>,
}

impl Downloads {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, running: HashMap::new() }
    }

    pub fn begin(&mut self, _root: &Session, tab: Option<Arc<Tab>>, began: DownloadBegan, _hear: &dyn Fn(Event)) {
        let Some(tab) = tab else { return };
        tab.state.send_modify(|state| {
            state.expected.download = None;
            state.expected.last_download = Some(Instant::now());
            state.expected.downloads.insert(began.guid.clone(), Instant::now());
        });
        self.running.insert(began.guid, (tab, began.suggested_filename));
    }

    pub fn tab_closed(&mut self, _tab: &Tab, _hear: &dyn Fn(Event)) {}

    pub fn browser_ended(&mut self, _hear: &dyn Fn(Event)) {}

    pub fn progress(&mut self, _root: &Session, progress: &DownloadProgress, hear: &dyn Fn(Event)) {
        if progress.state == "inProgress" {
            return;
        }
        let Some((tab, name)) = self.running.remove(&progress.guid) else { return };
        let path = (progress.state == "completed").then(|| {
            let (saved, named) = (self.folder.join(&progress.guid), unused_path(&self.folder, &name));
            if std::fs::rename(&saved, &named).is_ok() { named } else { saved }
        });
        hear(Event::Downloaded(Download { tab: tab.id, name, path }));
        tab.state.send_modify(|state| state.expected.downloads.retain(|guid, _| *guid != progress.guid));
    }
}

/// A path directly in `folder` that nothing has yet, from a name that a page chose.
pub fn unused_path(folder: &Path, name: &str) -> PathBuf {
    let options = sanitize_filename::Options { windows: true, truncate: false, replacement: "_" };
    let name =
        sanitize_filename::sanitize_with_options(marlin_snapshot::text::clean(name).replace("[e", "(e"), options);
    let name = name.trim_start_matches(['.', '-', ' ']);
    let (stem, extension) =
        name.rfind('.').filter(|&dot| name.len() - dot <= 16).map_or((name, ""), |dot| name.split_at(dot));
    let stem = if stem.is_empty() { "download" } else { &stem[..stem.floor_char_boundary(180)] };
    let numbered = (2..).map(|number| format!("{stem} ({number}){extension}"));
    let mut paths = std::iter::once(format!("{stem}{extension}")).chain(numbered).map(|name| folder.join(name));
    paths.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not end")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn any_name_makes_a_new_visible_file_in_the_folder(name in "(\\.\\.|/|\\\\|\\.|\n|\u{202e}|报告|a|CON| |x{200}){0,6}") {
            let folder = tempfile::tempdir().unwrap();
            for _ in 0..2 {
                let path = unused_path(folder.path(), &name);
                prop_assert_eq!(path.parent(), Some(folder.path()));
                let file_name = path.file_name().unwrap().to_str().unwrap();
                let is_misleading = file_name.starts_with('.') || file_name.contains(['\n', '\u{202e}']);
                prop_assert!(!is_misleading);
                prop_assert!(std::fs::File::create_new(&path).is_ok());
            }
        }
    }
}
