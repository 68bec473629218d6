//! `vault.json`: entries sealed with XChaCha20-Poly1305, under a key that the system keeps.

use crate::{Binding, Entry, Error};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use marlin_os::{KeyStore, Lock};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use zeroize::Zeroizing;

const FORMAT: u32 = 1;
const MOST_ENTRIES: usize = 10_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    format: u32,
    /// Chosen once. If it cannot be reached later, that is an error and never a reason for a new
    /// key.
    key_store: KeyStore,
    key_id: String,
    entries: Vec<Sealed>,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    #[serde(flatten)]
    binding: Binding,
    nonce: String,
    sealed: String,
}

#[derive(Clone)]
pub struct Vault {
    folder: PathBuf,
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    bytes
}

fn associated_data(
    Binding {
        name,
        origins,
        username,
    }: &Binding,
) -> Vec<u8> {
    serde_json::to_vec(&(FORMAT, name, origins, username)).expect("a binding is plain data")
}

impl Vault {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("vault.json")
    }

    /// Every entry, or an error. A vault that does not exist yet has none.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        self.read()?.map_or(Ok(Vec::new()), |file| {
            self.open(&file, &self.cipher(&file)?)
        })
    }

    /// Makes an empty vault with its key in this store, unless there is a vault already.
    pub fn create_with(&self, store: KeyStore) -> Result<(), Error> {
        self.edit(Some(store), |_| Ok(())).map(drop)
    }

    /// Adds all of the entries or none. Returns the store that holds the key.
    pub fn add(&self, entries: Vec<Entry>, may_replace: bool) -> Result<KeyStore, Error> {
        self.edit(None, |all| {
            for entry in entries {
                match all
                    .iter_mut()
                    .find(|other| other.binding.name.eq_ignore_ascii_case(&entry.binding.name))
                {
                    Some(other) if may_replace => *other = entry,
                    Some(other) => return Err(Error::Exists(other.binding.name.clone())),
                    None => all.push(entry),
                }
            }
            if all.len() > MOST_ENTRIES {
                Err(Error::Invalid(format!(
                    "a vault holds at most {MOST_ENTRIES} secrets"
                )))
            } else {
                Ok(())
            }
        })
    }

    pub fn remove(&self, name: &str) -> Result<(), Error> {
        let missing = || Error::Invalid(format!("there is no secret named {name:?}"));
        self.read()?.ok_or_else(missing)?;
        self.edit(None, |all| {
            all.extract_if(.., |entry| entry.binding.name.eq_ignore_ascii_case(name))
                .next()
                .map(drop)
                .ok_or_else(missing)
        })
        .map(drop)
    }

    /// Writers take turns, and a vault is only ever replaced by one made from the whole of it.
    fn edit(
        &self,
        store: Option<KeyStore>,
        change: impl FnOnce(&mut Vec<Entry>) -> Result<(), Error>,
    ) -> Result<KeyStore, Error> {
        marlin_os::create_private_dir(&self.folder)?;
        let _turn = Lock::take_blocking(&self.folder.join("vault.lock"))?;
        // No daemon need be running, and a sealed copy may hold a secret that has since been
        // removed.
        marlin_os::remove_abandoned_writes(&self.folder);
        let mut file = match self.read()? {
            Some(file) => file,
            None => self.begin(store)?,
        };
        let cipher = self.cipher(&file)?;
        let mut entries = self.open(&file, &cipher)?;
        change(&mut entries)?;
        file.entries = entries.iter().map(|entry| seal(entry, &cipher)).collect();
        marlin_os::write_json(&self.path(), &file)?;
        Ok(file.key_store)
    }

    /// Each vault has a key id of its own, so starting anew never overwrites the key of one that
    /// was moved away.
    fn begin(&self, store: Option<KeyStore>) -> Result<File, Error> {
        let store = store.map_or_else(KeyStore::of_this_system, Ok)?;
        let key_id = hex::encode(random::<8>());
        let key = Zeroizing::new(hex::encode(random::<32>()));
        store
            .save(&self.folder, &key_id, key.as_bytes())
            .map_err(|source| Error::Key { store, source })?;
        Ok(File {
            format: FORMAT,
            key_store: store,
            key_id,
            entries: Vec::new(),
        })
    }

    fn damaged(&self, problem: impl ToString) -> Error {
        Error::Damaged {
            path: self.path(),
            problem: problem.to_string(),
        }
    }

    fn read(&self) -> Result<Option<File>, Error> {
        let file: Option<File> =
            marlin_os::read_versioned(&self.path(), FORMAT).map_err(|error| self.damaged(error))?;
        if file
            .as_ref()
            .is_some_and(|file| hex::decode(&file.key_id).is_err())
        {
            return Err(self.damaged("its key id is not hexadecimal"));
        }
        Ok(file)
    }

    fn cipher(&self, file: &File) -> Result<XChaCha20Poly1305, Error> {
        let unusable = |source| Error::Key {
            store: file.key_store,
            source,
        };
        let stored = Zeroizing::new(
            file.key_store
                .load(&self.folder, &file.key_id)
                .map_err(unusable)?,
        );
        let key = Zeroizing::new(hex::decode(&*stored).unwrap_or_default());
        XChaCha20Poly1305::new_from_slice(&key)
            .map_err(|_| unusable(std::io::Error::other("the key is damaged")))
    }

    fn open(&self, file: &File, cipher: &XChaCha20Poly1305) -> Result<Vec<Entry>, Error> {
        let open = |Sealed {
                        binding,
                        nonce,
                        sealed,
                    }: &Sealed| {
            let nonce = XNonce::try_from(&STANDARD.decode(nonce).ok()?[..]).ok()?;
            let payload = Payload {
                msg: &STANDARD.decode(sealed).ok()?,
                aad: &associated_data(binding),
            };
            let plain = Zeroizing::new(cipher.decrypt(&nonce, payload).ok()?);
            let (password, seed): (String, Option<String>) = serde_json::from_slice(&plain).ok()?;
            Some(Entry {
                binding: binding.clone(),
                password: password.into(),
                seed: seed.map(Into::into),
            })
        };
        let altered = |sealed: &Sealed| {
            self.damaged(format!(
                "the entry {:?} has been altered",
                sealed.binding.name
            ))
        };
        file.entries
            .iter()
            .map(|sealed| open(sealed).ok_or_else(|| altered(sealed)))
            .collect()
    }
}

fn seal(entry: &Entry, cipher: &XChaCha20Poly1305) -> Sealed {
    let mut plain = Zeroizing::new(
        serde_json::to_vec(&(&*entry.password, entry.seed.as_deref()))
            .expect("values are plain data"),
    );
    // Trailing spaces hide the length.
    let padded = plain.len().next_multiple_of(128);
    plain.resize(padded, b' ');
    let nonce = random::<24>();
    let sealed = cipher
        .encrypt(
            &nonce.into(),
            Payload {
                msg: &plain,
                aad: &associated_data(&entry.binding),
            },
        )
        .expect("values are short");
    Sealed {
        binding: entry.binding.clone(),
        nonce: STANDARD.encode(nonce),
        sealed: STANDARD.encode(sealed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entry::tests::entry;
    use proptest::prelude::*;

    fn vault_with(password: &str) -> (tempfile::TempDir, Vault) {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::in_folder(folder.path().into());
        vault.create_with(KeyStore::File).unwrap();
        vault
            .add(vec![entry("shop", password, None).unwrap()], false)
            .unwrap();
        (folder, vault)
    }

    #[test]
    fn a_changed_binding_is_reported_and_nothing_is_written_over_it() {
        for (from, to) in [
            ("a.example", "b.example"),
            ("\"shop\"", "\"bank\""),
            ("\"format\": 1", "\"format\": 2"),
            ("]\n}", ""),
        ] {
            let (_folder, vault) = vault_with("hunter22");
            let altered = std::fs::read_to_string(vault.path())
                .unwrap()
                .replace(from, to);
            std::fs::write(vault.path(), &altered).unwrap();
            assert!(
                matches!(vault.entries(), Err(Error::Damaged { .. })),
                "{to}"
            );
            assert!(matches!(
                vault.add(vec![entry("new", "x", None).unwrap()], true),
                Err(Error::Damaged { .. })
            ));
            assert_eq!(std::fs::read_to_string(vault.path()).unwrap(), altered);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn a_password_comes_back_whole_and_is_not_in_the_file(password in "\\PC{8,60}") {
            let (_folder, vault) = vault_with(&password);
            prop_assert_eq!(&*vault.entries().unwrap()[0].password, &password);
            prop_assert!(!std::fs::read_to_string(vault.path()).unwrap().contains(&password));
        }
    }
}
