//! Passwords and tokens: which are known, where they are stored, and the forms that take them.

pub(crate) mod evidence;
mod files;
mod known;
mod saved_sites;
pub(crate) mod sign_in;
mod vault;

pub(crate) use files::file_holds_secret;
pub(crate) use known::{Secrets, is_cookie_of};
pub use saved_sites::SavedSites;
pub use vault::{NewSecret, VaultCache, unused_name};
