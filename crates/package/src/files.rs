//! Copies an extension's files from an archive or a folder, within limits and never outside the
//! target.

use crate::error::{Error, MOST_BYTES, MOST_FILES, Result};
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Component, Path};

struct Target<'t> {
    folder: &'t Path,
    files: usize,
    bytes_left: u64,
}

impl Target<'_> {
    fn add(&mut self, name: &Path, is_link: bool, content: impl Read) -> Result<()> {
        // Windows reads a colon as a drive or a stream, and a backslash as a separator.
        let is_plain = |part: Component| match part {
            Component::Normal(part) => !part.to_string_lossy().contains([':', '\\']),
            other => other == Component::CurDir,
        };
        if is_link || !name.components().all(is_plain) {
            return Err(Error::Path(name.into()));
        }
        // The browser refuses an unpacked extension that has the store's or an archiver's own
        // folder.
        if name.starts_with("_metadata") || name.starts_with("__MACOSX") {
            return Ok(());
        }
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let copied = io::copy(
            &mut content.take(self.bytes_left + 1),
            &mut File::create(path)?,
        )?;
        self.files += 1;
        self.bytes_left = self.bytes_left.checked_sub(copied).ok_or(Error::TooLarge)?;
        if self.files > MOST_FILES {
            return Err(Error::TooLarge);
        }
        Ok(())
    }
}

pub(crate) fn unzip(archive: &[u8], folder: &Path) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
    if archive.len() > MOST_FILES || archive.decompressed_size() > Some(MOST_BYTES.into()) {
        return Err(Error::TooLarge);
    }
    let mut target = Target {
        folder,
        files: 0,
        bytes_left: MOST_BYTES,
    };
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        if !file.is_dir() {
            let name = String::from_utf8_lossy(file.name_raw()).replace('\\', "/");
            target.add(Path::new(&name), file.is_symlink(), file)?;
        }
    }
    Ok(())
}

/// Hidden files, such as `.git` and `.env`, are no part of an extension.
pub(crate) fn copy(source: &Path, folder: &Path) -> Result<()> {
    let mut target = Target {
        folder,
        files: 0,
        bytes_left: MOST_BYTES,
    };
    let is_wanted =
        |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in walkdir::WalkDir::new(source)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry.map_err(io::Error::from)?;
        let name = entry
            .path()
            .strip_prefix(source)
            .expect("the walk stays in its folder");
        if entry.file_type().is_file() {
            target.add(name, false, File::open(entry.path())?)?;
        } else if !entry.file_type().is_dir() {
            return Err(Error::Path(name.into()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::io::Write;

    fn archive(names: impl IntoIterator<Item = String>) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        for name in names {
            writer.start_file(name, options).unwrap();
            writer.write_all(b"x").unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    #[test]
    fn too_many_files_or_bytes_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let crowded = archive((0..=MOST_FILES).map(|number| number.to_string()));
        assert!(matches!(
            unzip(&crowded, folder.path()),
            Err(Error::TooLarge)
        ));
        let mut target = Target {
            folder: folder.path(),
            files: 0,
            bytes_left: 9,
        };
        assert!(matches!(
            target.add(Path::new("endless"), false, io::repeat(0)),
            Err(Error::TooLarge)
        ));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn nothing_lands_outside_the_folder(name in r"((\.\.|\.|a|C:)[/\\]){0,3}b") {
            let root = tempfile::tempdir().unwrap();
            let folder = root.path().join("1/2/3/4");
            let is_taken = unzip(&archive([name.clone()]), &folder).is_ok();
            let mut files = walkdir::WalkDir::new(root.path()).into_iter().flatten().filter(|entry| entry.file_type().is_file());
            prop_assert!(files.all(|file| file.path().starts_with(&folder)));
            prop_assert_eq!(is_taken, !name.contains("..") && !name.contains(':'));
        }
    }
}
