//! Keeps `marlin.log` within its size.

use super::folder::Desk;
use crate::reply::{Failure, Result};
use std::fs::{self, OpenOptions};
use std::io;

const LARGEST: u64 = 4 << 20;
const EARLIER: &str = "marlin.log.1";

impl Desk {
    /// The log is the daemon's standard error, so it is copied and emptied where another file would
    /// be renamed.
    pub fn rotate_log(&self) -> io::Result<()> {
        if !self.log().metadata().is_ok_and(|log| log.len() > LARGEST) {
            return Ok(());
        }
        fs::copy(self.log(), self.file(EARLIER))?;
        OpenOptions::new().write(true).open(self.log())?.set_len(0)
    }

    /// All that is kept of the log, oldest first.
    pub fn read_log(&self) -> Result<String> {
        let mut log = Vec::new();
        for path in [self.file(EARLIER), self.log()]
            .iter()
            .filter(|path| path.exists())
        {
            log.extend(fs::read(path).map_err(Failure::file(path))?);
        }
        Ok(String::from_utf8_lossy(&log).into_owned())
    }
}
