//! Searches a file for secrets. A site can put one into a download, as it can into a page.

use flate2::read::MultiGzDecoder;
use marlin_vault::Scrubber;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use zip::ZipArchive;

const MOST_UNPACKED: u64 = 2 << 30;
const DEEPEST: u8 = 4;
const GZIP: &[u8] = &[0x1f, 0x8b, 8];
const ZIP: &[u8] = b"PK\x03\x04";

/// It looks inside zip and gzip files. One that is too large, too deep or locked counts as having a
/// secret.
pub(crate) fn file_holds_secret(path: &Path, scrubber: &Scrubber) -> io::Result<bool> {
    Search {
        scrubber,
        room: MOST_UNPACKED,
    }
    .in_file(File::open(path)?, 0)
}

struct Search<'s> {
    scrubber: &'s Scrubber,
    /// How many more bytes may be unpacked.
    room: u64,
}

impl Search<'_> {
    fn in_file(&mut self, mut file: File, depth: u8) -> io::Result<bool> {
        file.rewind()?;
        let start = read_start(&mut file)?;
        file.rewind()?;
        if start.starts_with(GZIP) {
            return Ok(self.in_packed(&mut MultiGzDecoder::new(file), depth));
        }
        if self.in_text(&mut file)? {
            return Ok(true);
        }
        // A zip file's index is at its end, so anything may come before it.
        let Ok(mut archive) = ZipArchive::new(file) else {
            return Ok(start == ZIP);
        };
        Ok((0..archive.len()).any(|index| {
            archive
                .by_index(index)
                .map_or(true, |mut entry| self.in_packed(&mut entry, depth))
        }))
    }

    fn in_packed(&mut self, content: &mut dyn Read, depth: u8) -> bool {
        let mut content = content.take(self.room);
        let mut search = || {
            let start = read_start(&mut content)?;
            let mut whole = start.as_slice().chain(&mut content);
            if !start.starts_with(GZIP) && start != ZIP {
                return self.in_text(&mut whole);
            }
            let mut inner = tempfile::tempfile()?;
            io::copy(&mut whole, &mut inner)?;
            Ok(depth == DEEPEST || self.in_file(inner, depth + 1)?)
        };
        let is_found = search().unwrap_or(true);
        self.room = self.room.min(content.limit());
        is_found || self.room == 0
    }

    fn in_text(&self, content: &mut impl Read) -> io::Result<bool> {
        const PIECE: u64 = 1 << 20;
        /// Longer than any form of a secret.
        const OVERLAP: usize = 1 << 14;
        let mut window = Vec::new();
        while content.by_ref().take(PIECE).read_to_end(&mut window)? > 0 {
            // Without its zero bytes, UTF-16 text has a secret of Latin letters as UTF-8 does.
            window.retain(|&byte| byte != 0);
            if !self
                .scrubber
                .find(&String::from_utf8_lossy(&window))
                .is_empty()
            {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(OVERLAP));
        }
        Ok(false)
    }
}

fn read_start(content: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    content.take(ZIP.len() as u64).read_to_end(&mut start)?;
    Ok(start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::io::Write;

    fn pack(content: &[u8], as_zip: bool) -> Vec<u8> {
        if as_zip {
            let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
            archive
                .start_file("a", zip::write::SimpleFileOptions::default())
                .unwrap();
            archive.write_all(content).unwrap();
            return archive.finish().unwrap().into_inner();
        }
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packed.write_all(content).unwrap();
        packed.finish().unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn a_secret_is_found_however_it_is_packed(layers in prop::collection::vec(any::<bool>(), 0..4), has_secret: bool, has_stub: bool) {
            let text = if has_secret { "key=hunter22 " } else { "key=none " }.repeat(40);
            let mut content = layers.iter().fold(text.into_bytes(), |content, &as_zip| pack(&content, as_zip));
            if has_stub && layers.last() == Some(&true) {
                content.splice(..0, *b"#!/bin/sh\n");
            }
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&content).unwrap();
            prop_assert_eq!(file_holds_secret(file.path(), &Scrubber::new(["hunter22"], 6)).unwrap(), has_secret);
        }
    }
}
