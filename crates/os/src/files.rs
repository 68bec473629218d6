//! Files and folders that only the user can read.

use crate::system;
use etcetera::BaseStrategy;
use std::cmp::Ordering;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const TEMPORARY_PREFIX: &str = ".marlin-tmp";
/// A temporary file that shows no sign of its writer is given this long.
const LONGEST_WRITE: Duration = Duration::from_hours(1);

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

/// If its writer is killed, [`remove_abandoned_writes`] removes it.
pub fn temporary_file_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    let file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .tempfile_in(folder)?;
    system::mark_in_use(file.as_file());
    Ok(file)
}

/// Readers see the old content or the new, never a part, even after a crash.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = temporary_file_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Removes the temporary files that killed writers left in a folder.
pub fn remove_abandoned_writes(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_abandoned(&entry).unwrap_or(false) {
            drop(std::fs::remove_file(entry.path()));
        }
    }
}

fn is_abandoned(entry: &std::fs::DirEntry) -> io::Result<bool> {
    let name = entry.file_name();
    let has_prefix = |prefix: &str| {
        let random = name.to_str().and_then(|name| name.strip_prefix(prefix));
        random.is_some_and(|random| {
            random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })
    };
    // Marlin 0.1 used the second prefix, and did not mark its files as in use.
    if !(has_prefix(TEMPORARY_PREFIX) || has_prefix(".tmp")) || !entry.file_type()?.is_file() {
        return Ok(false);
    }
    let metadata = entry.metadata()?;
    // A writer marks its file before it writes the first byte.
    let was_marked = has_prefix(TEMPORARY_PREFIX) && metadata.len() > 0;
    let is_old = metadata
        .modified()?
        .elapsed()
        .is_ok_and(|age| age > LONGEST_WRITE);
    Ok((was_marked || is_old) && system::is_unused(&entry.path()))
}

pub fn write_json(path: &Path, content: &impl serde::Serialize) -> io::Result<()> {
    write_atomically(path, &serde_json::to_vec_pretty(content)?)
}

/// Reads a JSON file whose `format` must be this one. `None` if there is no such file.
/// The error is `InvalidData` for a damaged file, and `Unsupported` for a newer one.
pub fn read_versioned<T: serde::de::DeserializeOwned>(
    path: &Path,
    format: u32,
) -> io::Result<Option<T>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let json = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let damaged = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    if json.trim_ascii().is_empty() {
        return Err(damaged("it is empty".into()));
    }
    let found = serde_json::from_slice::<Versioned>(&json)
        .map_err(|error| damaged(error.to_string()))?
        .format;
    match found.cmp(&format) {
        Ordering::Equal => serde_json::from_slice(&json)
            .map(Some)
            .map_err(|error| damaged(error.to_string())),
        Ordering::Less => Err(damaged(format!("there is no format {found}"))),
        Ordering::Greater => Err(io::Error::new(
            io::ErrorKind::Unsupported,
            format!("its format {found} is from a newer Marlin"),
        )),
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
        let path = path.to_owned();
        let (taken, lock) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || taken.send(Self::take_blocking(&path)));
        lock.await.map_err(io::Error::other)?
    }
}

/// Where a path really leads. The part of it that does not exist stays as it is.
pub fn resolve_links(path: &Path) -> PathBuf {
    let resolve = |existing: &Path| {
        Some(
            dunce::canonicalize(existing)
                .ok()?
                .join(path.strip_prefix(existing).ok()?),
        )
    };
    path.ancestors().find_map(resolve).map_or_else(
        || path.to_owned(),
        |resolved| resolved.components().collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::SystemTime;

    #[test]
    fn only_a_temporary_file_without_a_writer_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let make = |name: &str, content: &str, hours_old: u64| {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(content.as_bytes()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(hours_old))
                .unwrap();
            file
        };
        make(".marlin-tmpKilled", "x", 0);
        make(".tmpKilled", "x", 2);
        make(".marlin-tmpJustIn", "", 0);
        make(".tmpJustIn", "x", 0);
        make(".tmp-notes", "x", 2);
        let suspended = make(".marlin-tmpPaused", "x", 2);
        system::mark_in_use(&suspended);

        remove_abandoned_writes(folder.path());
        let mut left: Vec<_> = folder
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        left.sort();
        assert_eq!(
            left,
            [
                ".marlin-tmpJustIn",
                ".marlin-tmpPaused",
                ".tmp-notes",
                ".tmpJustIn"
            ]
        );
    }
}
