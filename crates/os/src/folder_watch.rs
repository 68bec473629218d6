//! Hears of the files that appear in a folder, at no cost while none does.

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct FolderWatch {
    watcher: RecommendedWatcher,
    folder: PathBuf,
    /// When the folder that is being watched was made, where the file system knows.
    watched: Option<Option<SystemTime>>,
}

impl FolderWatch {
    /// `on_change` is called on another thread, with each path that is created or is part of a
    /// renaming.
    pub fn new(folder: PathBuf, on_change: impl Fn(&Path) + Send + 'static) -> io::Result<Self> {
        let handler = move |event: notify::Result<notify::Event>| {
            for path in event.iter().flat_map(|event| &event.paths) {
                on_change(path);
            }
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CREATE | EventKindMask::MODIFY_NAME);
        let watcher = RecommendedWatcher::new(handler, config).map_err(io::Error::other)?;
        let mut watch = Self {
            watcher,
            folder,
            watched: None,
        };
        watch.renew()?;
        Ok(watch)
    }

    /// A watch ends with its folder. This takes it up again if the folder has been made anew.
    pub fn renew(&mut self) -> io::Result<()> {
        let created = self.folder.metadata()?.created().ok();
        if self.watched != Some(created) {
            drop(self.watcher.unwatch(&self.folder));
            self.watcher
                .watch(&self.folder, RecursiveMode::NonRecursive)
                .map_err(io::Error::other)?;
            self.watched = Some(created);
        }
        Ok(())
    }
}
