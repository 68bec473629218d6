//! Where the system keeps a key for its user.

use crate::write_atomically;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A store that is waiting for a person, or is stuck, must not hold a call up.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyStore {
    SecretService,
    Keychain,
    /// A file that Windows encrypts for the current user.
    Dpapi,
    /// A file that only the user can read.
    File,
}

impl std::fmt::Display for KeyStore {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::SecretService => "the Secret Service",
            Self::Keychain => "the Keychain",
            Self::Dpapi => "Windows data protection",
            Self::File => "a file that only you can read",
        })
    }
}

impl KeyStore {
    /// The system's own store, or a file if it has none. A store that is there but locked is still
    /// chosen.
    pub fn of_this_system() -> io::Result<Self> {
        Ok(if patiently(native::is_present)? {
            native::STORE
        } else {
            Self::File
        })
    }

    /// `id` names the key. Stores that use a file put it in `folder`.
    pub fn save(self, folder: &Path, id: &str, key: &[u8]) -> io::Result<()> {
        let file = self.file(folder, id)?;
        let id = id.to_owned();
        let key = key.to_vec();
        patiently(move || {
            if self == Self::File {
                write_atomically(&file, &key)
            } else {
                native::save(&file, &id, &key)
            }
        })
    }

    pub fn load(self, folder: &Path, id: &str) -> io::Result<Vec<u8>> {
        let file = self.file(folder, id)?;
        let id = id.to_owned();
        patiently(move || {
            if self == Self::File {
                std::fs::read(file)
            } else {
                native::load(&file, &id)
            }
        })
    }

    fn file(self, folder: &Path, id: &str) -> io::Result<PathBuf> {
        if self != Self::File && self != native::STORE {
            return Err(io::Error::other("this system has no such store"));
        }
        Ok(folder.join(format!("vault-{id}.key")))
    }
}

fn patiently<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (done, result) = std::sync::mpsc::channel();
    std::thread::spawn(move || drop(done.send(work())));
    result
        .recv_timeout(PATIENCE)
        .map_err(|_| io::Error::other("it does not answer"))?
}

#[cfg(target_os = "linux")]
mod native {
    use super::*;
    use secret_service::blocking::SecretService;
    use secret_service::{EncryptionType, Error};
    use std::collections::HashMap;

    pub const STORE: KeyStore = KeyStore::SecretService;

    fn attributes(id: &str) -> HashMap<&str, &str> {
        HashMap::from([("application", "marlin"), ("vault", id)])
    }

    fn explain(error: Error) -> io::Error {
        match error {
            Error::Locked => io::Error::other("it is locked"),
            Error::NoResult => io::Error::other("the key is not in it"),
            other => io::Error::other(format!("it cannot be reached ({other})")),
        }
    }

    pub fn is_present() -> io::Result<bool> {
        Ok(SecretService::connect(EncryptionType::Dh)
            .is_ok_and(|service| service.get_default_collection().is_ok()))
    }

    /// Neither function asks to unlock, since the prompt could appear where nobody sees it.
    pub fn save(_: &Path, id: &str, key: &[u8]) -> io::Result<()> {
        let saving = || {
            let service = SecretService::connect(EncryptionType::Dh)?;
            let collection = service.get_default_collection()?;
            collection.ensure_unlocked()?;
            collection
                .create_item("Marlin vault key", attributes(id), key, false, "text/plain")
                .map(drop)
        };
        saving().map_err(explain)
    }

    pub fn load(_: &Path, id: &str) -> io::Result<Vec<u8>> {
        let loading = || {
            let service = SecretService::connect(EncryptionType::Dh)?;
            let found = service.search_items(attributes(id))?;
            found
                .unlocked
                .first()
                .ok_or(if found.locked.is_empty() {
                    Error::NoResult
                } else {
                    Error::Locked
                })?
                .get_secret()
        };
        loading().map_err(explain)
    }
}

#[cfg(target_os = "macos")]
mod native {
    use super::*;
    use security_framework::passwords::{get_generic_password, set_generic_password};

    pub const STORE: KeyStore = KeyStore::Keychain;
    const SERVICE: &str = "Marlin vault key";

    pub fn is_present() -> io::Result<bool> {
        Ok(true)
    }

    pub fn save(_: &Path, id: &str, key: &[u8]) -> io::Result<()> {
        set_generic_password(SERVICE, id, key).map_err(io::Error::other)
    }

    pub fn load(_: &Path, id: &str) -> io::Result<Vec<u8>> {
        get_generic_password(SERVICE, id).map_err(io::Error::other)
    }
}

#[cfg(windows)]
#[expect(unsafe_code)]
mod native {
    use super::*;
    use std::ptr::{null, null_mut};
    use windows_sys::Win32::Foundation::LocalFree;
    use windows_sys::Win32::Security::Cryptography::*;

    pub const STORE: KeyStore = KeyStore::Dpapi;

    pub fn is_present() -> io::Result<bool> {
        Ok(true)
    }

    pub fn save(file: &Path, id: &str, key: &[u8]) -> io::Result<()> {
        write_atomically(file, &transform(key, id, true)?)
    }

    pub fn load(file: &Path, id: &str) -> io::Result<Vec<u8>> {
        transform(&std::fs::read(file)?, id, false)
    }

    fn transform(data: &[u8], id: &str, protect: bool) -> io::Result<Vec<u8>> {
        let blob = |bytes: &[u8]| CRYPT_INTEGER_BLOB {
            cbData: bytes.len() as u32,
            pbData: bytes.as_ptr().cast_mut(),
        };
        let input = blob(data);
        let entropy = blob(id.as_bytes());
        let mut output = CRYPT_INTEGER_BLOB::default();
        // SAFETY: the inputs are only read, and the output is copied before it is freed, once.
        unsafe {
            let succeeded = match protect {
                true => CryptProtectData(
                    &input,
                    null(),
                    &entropy,
                    null(),
                    null(),
                    CRYPTPROTECT_UI_FORBIDDEN,
                    &mut output,
                ),
                false => CryptUnprotectData(
                    &input,
                    null_mut(),
                    &entropy,
                    null(),
                    null(),
                    CRYPTPROTECT_UI_FORBIDDEN,
                    &mut output,
                ),
            };
            crate::system::check(succeeded)?;
            let result = std::slice::from_raw_parts(output.pbData, output.cbData as usize).to_vec();
            LocalFree(output.pbData.cast());
            Ok(result)
        }
    }
}
