//! An extension that has been unpacked into a folder of its own, and is not installed yet.

use crate::error::MOST_BYTES;
use crate::files;
use crate::{Error, Manifest, Result, crx};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const WALLET_WORDS: [&str; 7] = [
    "wallet",
    "web3",
    "ethereum",
    "solana",
    "bitcoin",
    "blockchain",
    "钱包",
];
/// What a wallet's script has to say to be found by a site.
const WALLET_MARKS: [&str; 5] = [
    "eip6963:announceProvider",
    "wallet-standard:register-wallet",
    "eth_requestAccounts",
    "eth_sendTransaction",
    "signAmino",
];

/// Who vouches for the package's ID.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Signer {
    /// A folder or a zip file, which can claim any ID.
    Nobody,
    Developer,
    Store,
}

pub struct Package {
    pub id: String,
    pub signer: Signer,
    pub manifest: Manifest,
    pub folder: PathBuf,
    pub looks_like_a_wallet: bool,
    _scratch: TempDir,
}

impl Package {
    /// Reads a folder, a .crx or a .zip. `scratch` is on the file system where it will be
    /// installed.
    pub fn from_path(source: &Path, scratch: &Path) -> Result<Self> {
        let found = source.metadata()?;
        let spare_key = source.as_os_str().as_encoded_bytes();
        if found.is_dir() {
            // Nothing is copied from a folder that is not an extension.
            Manifest::read(source)?;
            Self::build(scratch, None, spare_key, |folder| {
                files::copy(source, folder)
            })
        } else if !found.is_file() {
            Err(Error::Kind)
        } else if found.len() > MOST_BYTES {
            Err(Error::TooLarge)
        } else {
            Self::from_bytes(&std::fs::read(source)?, spare_key, scratch)
        }
    }

    /// A package with no key gets one made from `spare_key`, so that installing it again keeps its
    /// ID and its data.
    pub(crate) fn from_bytes(bytes: &[u8], spare_key: &[u8], scratch: &Path) -> Result<Self> {
        let verified = bytes
            .starts_with(crx::MAGIC)
            .then(|| crx::verify(bytes))
            .transpose()?;
        let archive = verified.as_ref().map_or(bytes, |verified| verified.archive);
        if !archive.starts_with(b"PK") {
            return Err(Error::Kind);
        }
        Self::build(scratch, verified, spare_key, |folder| {
            files::unzip(archive, folder)
        })
    }

    fn build(
        scratch: &Path,
        verified: Option<crx::Verified>,
        spare_key: &[u8],
        unpack: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("new-")
            .tempdir_in(scratch)?;
        let mut folder = scratch.path().join("files");
        std::fs::create_dir(&folder)?;
        unpack(&folder)?;
        // People zip the folder as often as its content.
        if let [Ok(only)] = &std::fs::read_dir(&folder)?.collect::<Vec<_>>()[..]
            && only.path().is_dir()
        {
            folder = only.path();
        }
        let mut manifest = Manifest::read(&folder)?;
        let (signer, key) = match (verified, manifest.json.get("key")) {
            (Some(verified), _) => (
                if verified.is_from_store {
                    Signer::Store
                } else {
                    Signer::Developer
                },
                verified.key,
            ),
            (None, Some(claimed)) => {
                let key = claimed
                    .as_str()
                    .and_then(|key| STANDARD.decode(key.replace(char::is_whitespace, "")).ok());
                (
                    Signer::Nobody,
                    key.ok_or_else(|| Error::Manifest("has a key that is not base64".into()))?,
                )
            }
            (None, None) => (Signer::Nobody, Sha256::digest(spare_key).to_vec()),
        };
        manifest
            .json
            .insert("key".into(), STANDARD.encode(&key).into());
        manifest.write(&folder)?;
        let about = format!("{} {}", manifest.name, manifest.description).to_lowercase();
        let looks_like_a_wallet =
            WALLET_WORDS.iter().any(|word| about.contains(word)) || has_wallets_mark(&folder);
        Ok(Self {
            id: crx::id_of(&key),
            signer,
            manifest,
            folder,
            looks_like_a_wallet,
            _scratch: scratch,
        })
    }
}

fn has_wallets_mark(folder: &Path) -> bool {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let scripts = files.filter(|path| {
        path.extension()
            .is_some_and(|kind| kind == "js" || kind == "mjs")
    });
    let is_marked = |script: Vec<u8>| {
        WALLET_MARKS
            .iter()
            .any(|mark| memchr::memmem::find(&script, mark.as_bytes()).is_some())
    };
    scripts.flat_map(std::fs::read).any(is_marked)
}
