//! The desk's profile in an ordinary window, with nothing attached to it.

use super::launcher::launch_options;
use crate::desk::settings::{Display, Settings};
use crate::desk::{Desk, DeskRecord};
use crate::guards::Sites;
use crate::reply::{Failure, Result};
use marlin_browser::Error as BrowserError;
use marlin_os::Lock;
use std::process::Stdio;

const LOCK: &str = "browse.lock";

/// While this lasts, the desk does not start.
pub struct Browsing {
    desk: Desk,
    command: std::process::Command,
    _lock: Lock,
}

fn lock(desk: &Desk) -> Result<Lock> {
    let path = desk.file(LOCK);
    Lock::try_take(&path)
        .map_err(Failure::file(&path))?
        .ok_or(Failure::OwnerIsBrowsing)
}

impl Desk {
    pub fn check_not_browsed(&self) -> Result<()> {
        lock(self).map(drop)
    }
}

impl Browsing {
    pub fn prepare(desk: Desk, address: Option<&str>) -> Result<Self> {
        let url = address
            .map(marlin_policy::parse_address)
            .transpose()
            .map_err(|error| Failure::argument(error.to_string()))?;
        let settings = Settings {
            display: Display::Visible,
            ..Settings::load(&desk)?
        };
        desk.create()?;
        let _lock = lock(&desk)?;
        let options = launch_options(&desk, &settings, &DeskRecord::open(&desk)?)?;
        let mut command = options
            .plain_command()
            .map_err(Failure::file(&options.profile))?;
        command
            .args(url.map(String::from))
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        Ok(Self {
            desk,
            command,
            _lock,
        })
    }

    /// Returns when the owner has closed the browser. The desk must have been stopped.
    pub fn run(mut self) -> Result<()> {
        DeskRecord::open(&self.desk)?.save()?;
        let mut sites = Sites::open(&self.desk)?;
        sites.set_used_unseen(true);
        sites.save()?;
        let program = self.command.get_program().into();
        let ended = match self.command.output() {
            Ok(ended) => ended,
            Err(source) => return Err(BrowserError::Spawn { program, source }.into()),
        };
        let output = String::from_utf8_lossy(&ended.stderr)
            .lines()
            .last()
            .unwrap_or_default()
            .to_owned();
        if ended.status.success() {
            Ok(())
        } else {
            Err(BrowserError::NotStarted { program, output }.into())
        }
    }
}
