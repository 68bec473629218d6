//! A second record of the next ref and tab id, in the name of an empty file. A file with no content
//! cannot be torn, and it can be renamed on a full disk.

use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "next-ids-";

pub(crate) struct IdMark {
    folder: PathBuf,
    /// The next ref and the next tab id, if there is a mark.
    ids: Option<(u64, u64)>,
}

impl IdMark {
    pub fn find(folder: &Path) -> Self {
        let parse = |entry: std::fs::DirEntry| {
            let name = entry.file_name();
            let (next_ref, next_tab) = name.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
            Some((next_ref.parse().ok()?, next_tab.parse().ok()?))
        };
        let ids = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(parse)
            .max();
        Self {
            folder: folder.to_owned(),
            ids,
        }
    }

    pub fn ids(&self) -> Option<(u64, u64)> {
        self.ids
    }

    pub fn set(&mut self, ids: (u64, u64)) -> io::Result<()> {
        if self.ids == Some(ids) {
            return Ok(());
        }
        let path = |(next_ref, next_tab): (u64, u64)| {
            self.folder.join(format!("{PREFIX}{next_ref}-{next_tab}"))
        };
        let is_moved = self
            .ids
            .is_some_and(|old| std::fs::rename(path(old), path(ids)).is_ok());
        if !is_moved {
            marlin_os::append_private(&path(ids))?;
        }
        self.ids = Some(ids);
        Ok(())
    }
}
