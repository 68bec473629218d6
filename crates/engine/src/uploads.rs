//! Gives a page exactly the files that the owner was asked about, and no download with a secret in it.
//!
//! The browser reads a file only when the page sends it, which can be long after. So it gets a private copy.

use crate::call::Call;
use crate::{Desk, Failure, Result};
use flate2::read::MultiGzDecoder;
use marlin_policy::{Intent, PageFacts, Question, Refusal, Verdict};
use marlin_vault::Scrubber;
use sha2::{Digest as _, Sha256};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use zip::ZipArchive;

const MOST_UNPACKED: u64 = 2 << 30;

pub(crate) type Digest = [u8; 32];

fn digest_of(path: &Path) -> io::Result<Digest> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut hasher = Sha256::new();
    while let piece @ [_, ..] = file.fill_buf()? {
        hasher.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(hasher.finalize().into())
}

/// A site can put a secret into a download, as it can into a page. An archive that cannot be searched counts as having one.
fn holds_secret(path: &Path, scrubber: &Scrubber) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut start = Vec::new();
    file.by_ref().take(4).read_to_end(&mut start)?;
    file.rewind()?;
    let mut room = MOST_UNPACKED;
    let mut search_unpacked = |content: &mut dyn Read| {
        let mut content = content.take(room);
        let is_found = text_holds_secret(&mut content, scrubber).unwrap_or(true);
        room = content.limit();
        is_found || room == 0
    };
    Ok(match start[..] {
        [0x1f, 0x8b, ..] => search_unpacked(&mut MultiGzDecoder::new(file)),
        [b'P', b'K', 3, 4] => ZipArchive::new(file).map_or(true, |mut archive| {
            (0..archive.len())
                .any(|index| archive.by_index(index).map_or(true, |mut entry| search_unpacked(&mut entry)))
        }),
        _ => text_holds_secret(&mut file, scrubber)?,
    })
}

fn text_holds_secret(content: &mut impl Read, scrubber: &Scrubber) -> io::Result<bool> {
    const PIECE: u64 = 1 << 20;
    /// Longer than any form of a secret.
    const OVERLAP: usize = 1 << 14;
    let mut window = Vec::new();
    while content.by_ref().take(PIECE).read_to_end(&mut window)? > 0 {
        // Without its zero bytes, UTF-16 text has a secret of Latin letters as UTF-8 does.
        window.retain(|&byte| byte != 0);
        if !scrubber.find(&String::from_utf8_lossy(&window)).is_empty() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    Ok(false)
}

impl Desk {
    /// Its copies last as long as their tabs.
    pub(crate) fn uploads(&self) -> PathBuf {
        self.file("uploads")
    }
}

/// Each copy is in a folder of its own, so that it keeps its name.
fn copy_into(folder: &Path, files: &[PathBuf], digests: &[Option<Digest>]) -> Result<(TempDir, Vec<PathBuf>)> {
    marlin_os::create_private_dir(folder).map_err(Failure::file(folder))?;
    let holder = TempDir::new_in(folder).map_err(Failure::file(folder))?;
    let mut copies = Vec::new();
    for (index, (file, digest)) in files.iter().zip(digests).enumerate() {
        let folder = holder.path().join(index.to_string());
        let copy = folder.join(file.file_name().unwrap_or_default());
        std::fs::create_dir(&folder).and_then(|()| std::fs::copy(file, &copy)).map_err(Failure::file(file))?;
        if digest_of(&copy).ok() != *digest {
            return Err(Failure::FileChanged(file.clone()));
        }
        copies.push(copy);
    }
    Ok((holder, copies))
}

impl Call<'_> {
    /// Only files that need the owner are read.
    pub async fn digests_if_asked(
        &self,
        intent: &Intent,
        facts: Option<&PageFacts>,
        files: &[PathBuf],
    ) -> Result<Vec<Option<Digest>>> {
        if !matches!(self.engine.rules.read().decide(intent, facts), Verdict::Ask(Question::Upload { .. })) {
            return Ok(Vec::new());
        }
        let files = files.to_vec();
        let reading = tokio::task::spawn_blocking(move || files.iter().map(|file| digest_of(file).ok()).collect());
        reading.await.map_err(|_| Failure::Fault)
    }

    /// The paths to give the browser.
    pub async fn files_as_approved(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let files = files.to_vec();
        if self.upload_digests.is_empty() {
            let downloads = marlin_os::resolve_links(&self.engine.desk.downloads());
            let jar = self.browser.cookies().await?;
            let scrubber = self.engine.secrets.lock().of_all_sites(&jar);
            let checking = tokio::task::spawn_blocking(move || {
                for file in files.iter().filter(|file| file.starts_with(&downloads) && scrubber.is_active()) {
                    if holds_secret(file, &scrubber).map_err(Failure::file(file))? {
                        return Err(Refusal::SecretInFile(file.clone()).into());
                    }
                }
                Ok(files)
            });
            return checking.await.map_err(|_| Failure::Fault)?;
        }
        let folder = self.engine.desk.uploads();
        let digests = self.upload_digests.clone();
        let copying = tokio::task::spawn_blocking(move || copy_into(&folder, &files, &digests));
        let (holder, copies) = copying.await.map_err(|_| Failure::Fault)??;
        if let Some(used) = self.agents().tabs.get_mut(&self.tab_id.ok_or(Failure::NoTab)?) {
            used.uploads.push(holder);
        }
        Ok(copies)
    }
}
