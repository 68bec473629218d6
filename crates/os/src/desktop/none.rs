//! macOS has no second desktop for a user's windows.

use std::io;
use std::path::Path;
use std::process::Command;

pub enum HiddenDesktop {}

impl HiddenDesktop {
    pub fn create(_folder: &Path) -> io::Result<Self> {
        Err(io::Error::other("this system has no hidden desktop"))
    }

    pub(crate) fn receive(&self, _command: &mut Command) {
        match *self {}
    }
}
