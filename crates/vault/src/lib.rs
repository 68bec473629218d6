//! Keeps secrets sealed, and out of everything that leaves Marlin. It knows nothing of the browser.

mod entry;
mod escapes;
mod import;
mod mask;
mod scrubber;
mod store;
pub mod tokens;
mod wraps;

pub use entry::{Binding, Entry};
pub use escapes::unescaped;
pub use import::{Exported, read_export};
pub use marlin_os::KeyStore;
pub use mask::MASK;
pub use scrubber::Scrubber;
pub use store::Vault;

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{path:?} cannot be read ({problem}) and was left as it is; restore it from a backup, update Marlin, or move it away"
    )]
    Damaged { path: PathBuf, problem: String },
    #[error(
        "the vault's key is kept by {store}, but {source}; unlock or restore that, and try again"
    )]
    Key {
        store: KeyStore,
        source: std::io::Error,
    },
    #[error("the vault cannot be written or read: {0}")]
    Io(#[from] std::io::Error),
    #[error("a secret named {0} exists already")]
    Exists(String),
    #[error("the one-time-code seed is neither base32 nor an otpauth://totp address")]
    Seed,
    #[error("{0}")]
    Invalid(String),
}
