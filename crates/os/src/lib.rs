//! Everything that differs between operating systems: folders, private files, locks, processes and browsers.

mod browsers;
mod files;
mod process;

#[cfg(unix)]
#[path = "unix.rs"]
mod system;

pub use browsers::{INSTALL_ADVICE, find_browser};
pub use files::{Lock, append_private, create_private_dir, data_dir, resolve_links, write_atomically};
pub use process::{PipedChild, own_program, spawn_piped};
pub use system::{ProcessTree, is_root, spawn_detached, termination};

/// Whether shortcuts use the Command key where other systems use Control.
pub const USES_COMMAND_KEY: bool = cfg!(target_os = "macos");
