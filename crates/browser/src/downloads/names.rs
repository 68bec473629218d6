//! Safe, unused names for files.

use std::path::{Path, PathBuf};

/// Chromium writes a running download to a file with this after its id.
pub(super) const PARTIAL_EXTENSION: &str = ".crdownload";

/// A path directly in `folder` that nothing has yet, from a name that a page chose.
pub fn unused_path(folder: &Path, name: &str) -> PathBuf {
    let options = sanitize_filename::Options {
        windows: true,
        truncate: false,
        replacement: "_",
    };
    let name = sanitize_filename::sanitize_with_options(
        marlin_snapshot::text::clean(name).replace("[e", "(e"),
        options,
    );
    let name = name.trim_start_matches(['.', '-', ' ']);
    let (stem, extension) = name
        .rfind('.')
        .filter(|&dot| name.len() - dot <= 16)
        .map_or((name, ""), |dot| name.split_at(dot));
    // A finished file must not be taken for a partial one, and removed.
    let extension = if extension == PARTIAL_EXTENSION {
        ".download"
    } else {
        extension
    };
    let stem = if stem.is_empty() {
        "download"
    } else {
        &stem[..stem.floor_char_boundary(180)]
    };
    let numbered = (2..).map(|number| format!("{stem} ({number}){extension}"));
    let mut paths = std::iter::once(format!("{stem}{extension}"))
        .chain(numbered)
        .map(|name| folder.join(name));
    paths
        .find(|path| path.symlink_metadata().is_err())
        .expect("the numbers do not end")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn any_name_makes_a_new_visible_file_in_the_folder(name in "(\\.\\.|/|\\\\|\\.|\n|\u{202e}|报告|a|CON| |x{200}){0,6}") {
            let folder = tempfile::tempdir().unwrap();
            for _ in 0..2 {
                let path = unused_path(folder.path(), &name);
                prop_assert_eq!(path.parent(), Some(folder.path()));
                let file_name = path.file_name().unwrap().to_str().unwrap();
                let is_misleading = file_name.starts_with('.') || file_name.contains(['\n', '\u{202e}']);
                prop_assert!(!is_misleading);
                prop_assert!(std::fs::File::create_new(&path).is_ok());
            }
        }
    }
}
