//! Fetches, verifies and unpacks extensions. It knows nothing of the browser, or of who may install
//! what.

mod crx;
mod error;
mod files;
mod manifest;
mod package;
mod store;

pub use error::Error;
pub(crate) use error::Result;
pub use manifest::{Manifest, is_newer};
pub use package::{Package, Signer};
pub use store::{Offer, Store, WEB_STORE, id_in};
