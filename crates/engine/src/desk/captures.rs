//! Files that tools write among the desk's captures.

use super::blocking::blocking;
use super::folder::Desk;
use crate::reply::{Failure, Result};
use marlin_browser::unused_path;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct Saved {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Desk {
    /// The file appears whole or not at all. `name` is made safe, and gets a number if it is taken.
    pub(crate) async fn save_capture(
        &self,
        name: String,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Result<Saved> {
        let folder = self.captures();
        let place = folder.clone();
        let save = move || {
            let mut file = marlin_os::temporary_file_in(&folder)?;
            let mut buffered = BufWriter::new(file.as_file());
            write(&mut buffered)?;
            buffered.into_inner()?.sync_all()?;
            let bytes = file.as_file().metadata()?.len();
            loop {
                let path = unused_path(&folder, &name);
                match file.persist_noclobber(&path) {
                    Ok(_) => return Ok(Saved { path, bytes }),
                    // Another call took the name in the meantime.
                    Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => {
                        file = lost.file
                    }
                    Err(failed) => return Err(failed.error),
                }
            }
        };
        blocking(move || save().map_err(Failure::file(&place))).await
    }
}
