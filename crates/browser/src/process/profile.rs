//! Reads and changes a profile's files while no browser runs on it.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// The next start restores no tab. Cookies and local storage stay.
pub fn forget_tabs(profile: &Path) -> io::Result<()> {
    let folders = ["Sessions", "Sessions_Encrypted"].map(|name| profile.join("Default").join(name));
    for folder in folders {
        if folder.exists() {
            std::fs::remove_dir_all(folder)?;
        }
    }
    Ok(())
}

/// Every origin in the browser's history, and perhaps some that were deleted from it. The database
/// holds addresses as plain text, so they are found without a library that can read it.
pub fn visited_origins(profile: &Path) -> io::Result<BTreeSet<String>> {
    let files = ["History", "History-wal", "History-journal"]
        .map(|name| profile.join("Default").join(name));
    let mut origins = BTreeSet::new();
    for file in files.iter().filter(|file| file.exists()) {
        origins.extend(origins_in(BufReader::new(std::fs::File::open(file)?))?);
    }
    Ok(origins)
}

/// Cut at each slash, an address is its scheme, nothing, and its host.
fn origins_in(text: impl BufRead) -> io::Result<BTreeSet<String>> {
    let mut origins = BTreeSet::new();
    let mut scheme = None;
    for piece in text.split(b'/') {
        let piece = piece?;
        if piece.is_empty() {
            continue;
        }
        let is_host = piece
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(byte));
        if is_host && let Some(scheme) = scheme {
            origins.insert(format!("{scheme}//{}", String::from_utf8_lossy(&piece)));
        }
        scheme = ["http:", "https:"]
            .into_iter()
            .find(|scheme| piece.ends_with(scheme.as_bytes()));
    }
    Ok(origins)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_found_between_other_bytes() {
        let bytes = b"\x00\x9fhttps://mail.example/inbox/aTitle\x01http://localhost:3000/\x00http://\xff/ a/b";
        let found = origins_in(&bytes[..]).unwrap();
        assert_eq!(
            Vec::from_iter(found),
            ["http://localhost:3000", "https://mail.example"]
        );
    }
}
