//! What is known of an extension that is to be installed.

use std::path::PathBuf;

/// A package that has been verified and unpacked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Candidate {
    pub id: String,
    pub name: String,
    pub version: String,
    /// All that it asks for beyond its own pages and storage.
    pub reach: Vec<String>,
    /// With links resolved. `None` for the store.
    pub path: Option<PathBuf>,
    /// Its ID comes from a key that has signed it.
    pub is_signed: bool,
    pub is_store_signed: bool,
    pub has_known_wallets_id: bool,
    /// A stored secret is bound to its ID.
    pub has_secret: bool,
    pub replaces: Option<Replaced>,
}

/// The installed extension with the same ID, whose data the new one would get.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replaced {
    pub path: Option<PathBuf>,
    pub is_wallet: bool,
    pub is_newer: bool,
}
