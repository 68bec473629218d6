//! Files and folders that only the user can read.

use crate::system;
use etcetera::BaseStrategy;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The system's place for an application's data, which does not roam or sync.
pub fn data_dir(application: &str) -> io::Result<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy().map_err(io::Error::other)?;
    Ok(match std::env::consts::OS {
        // This is %LOCALAPPDATA%.
        "windows" => folders.cache_dir().join(application),
        "macos" => folders.data_dir().join(application),
        _ => folders.data_dir().join(application.to_lowercase()),
    })
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    system::private_dir(DirBuilder::new().recursive(true)).create(path)
}

pub fn append_private(path: &Path) -> io::Result<File> {
    system::private_file(OpenOptions::new().create(true).read(true).append(true)).open(path)
}

/// Readers see the old content or the new, never a part, even after a crash.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

pub fn write_json(path: &Path, content: &impl serde::Serialize) -> io::Result<()> {
    write_atomically(path, &serde_json::to_vec_pretty(content)?)
}

/// Reads a JSON file whose `format` must be this one. `None` if there is no such file.
pub fn read_versioned<T: serde::de::DeserializeOwned>(path: &Path, format: u32) -> io::Result<Option<T>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let json = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    match serde_json::from_slice::<Versioned>(&json)?.format {
        found if found == format => Ok(Some(serde_json::from_slice(&json)?)),
        found => Err(io::Error::other(format!("its format {found} is from a newer Marlin"))),
    }
}

/// An exclusive lock that the system releases when its last holder exits, however that happens.
pub struct Lock(pub(crate) File);

impl Lock {
    pub fn try_take(path: &Path) -> io::Result<Option<Lock>> {
        let file = append_private(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn take_blocking(path: &Path) -> io::Result<Lock> {
        let file = append_private(path)?;
        file.lock().map(|()| Lock(file))
    }

    /// Waits for the lock. If the caller gives up, the lock is let go as soon as it comes.
    pub async fn take(path: &Path) -> io::Result<Lock> {
        let (path, (taken, lock)) = (path.to_owned(), tokio::sync::oneshot::channel());
        std::thread::spawn(move || taken.send(Self::take_blocking(&path)));
        lock.await.map_err(io::Error::other)?
    }
}

/// Where a path really leads. The part of it that does not exist stays as it is.
pub fn resolve_links(path: &Path) -> PathBuf {
    let resolve = |existing: &Path| Some(dunce::canonicalize(existing).ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolve).map_or_else(|| path.to_owned(), |resolved| resolved.components().collect())
}
