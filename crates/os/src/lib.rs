//! Everything that differs between operating systems: folders, private files, locks, processes,
//! desktops and key stores.

mod browsers;
mod disk;
mod files;
mod folder_watch;
mod key_store;
mod notify;
mod process;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg_attr(unix, path = "daemon/unix.rs")]
#[cfg_attr(windows, path = "daemon/windows.rs")]
mod daemon;

#[cfg_attr(target_os = "linux", path = "desktop/xvfb.rs")]
#[cfg_attr(windows, path = "desktop/windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "desktop/none.rs")]
mod desktop;

pub use self::notify::{notify, open_in_browser};
pub use browsers::{
    INSTALL_ADVICE, ProfileHolder, find_browser, find_fetched_browser, testing_platform,
    testing_program,
};
pub use daemon::{Daemon, PidFile, Signals, is_alive};
pub use desktop::HiddenDesktop;
pub use disk::DiskSpace;
pub use files::{
    Lock, append_private, create_private_dir, data_dir, read_versioned, remove_abandoned_writes,
    resolve_links, temporary_file_in, write_atomically, write_json,
};
pub use folder_watch::FolderWatch;
pub use key_store::KeyStore;
pub use process::{PipedChild, Signal, own_program, spawn_piped};
pub use system::{
    ProcessTree, is_root, join_owners_session, limit_own_memory, profile_holder,
    return_free_memory, spawn_detached, termination, use_one_heap,
};

/// Whether shortcuts use the Command key where other systems use Control.
pub const USES_COMMAND_KEY: bool = cfg!(target_os = "macos");

/// What brings a hidden desktop back, on a system that can have one.
pub const DESKTOP_ADVICE: Option<&str> = if cfg!(target_os = "linux") {
    Some("install Xvfb, as with `sudo apt install xvfb`")
} else if cfg!(windows) {
    Some("start the desk from an ordinary desktop session")
} else {
    None
};
