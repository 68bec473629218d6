//! This program's version.

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn own_version() -> semver::Version {
    VERSION.parse().expect("Cargo has checked it")
}
