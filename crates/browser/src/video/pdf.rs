//! Prints a page to PDF, and tells what was on it at that moment.

use crate::blocking::run_blocking;
use crate::error::{Error, Result};
use crate::page::api::{TakePrintout, WatchPrinting};
use crate::page::types::Printout;
use crate::tab::frames::Frames;
use crate::video::screenshot::decode;
use futures_util::future::try_join_all;
use marlin_cdp::commands::PrintToPdf;
use marlin_snapshot::DocumentId;

pub struct Pdf {
    pub bytes: Vec<u8>,
    pub documents: Vec<Printout>,
}

#[derive(Clone, Copy)]
pub struct Printer<'t> {
    frames: &'t Frames,
}

impl<'t> Printer<'t> {
    pub(crate) fn new(frames: &'t Frames) -> Self {
        Self { frames }
    }

    pub async fn pdf(self) -> Result<Pdf> {
        let watched = self.documents();
        try_join_all(
            watched
                .iter()
                .map(|&id| self.frames.ask_document(id, WatchPrinting {})),
        )
        .await?;
        let data = self
            .frames
            .session()
            .send(PrintToPdf {
                print_background: true,
            })
            .await?
            .data;
        let present = self.documents();
        if present.first() != watched.first() {
            return Err(Error::DocumentReplaced);
        }
        let read = async |id| {
            // One that came in the meantime is read as it is now.
            if !watched.contains(&id) {
                self.frames.ask_document(id, WatchPrinting {}).await?;
            }
            self.frames.ask_document(id, TakePrintout {}).await
        };
        let documents = try_join_all(present.into_iter().map(read)).await?;
        let bytes = run_blocking(move || decode(data)).await?;
        Ok(Pdf {
            bytes,
            documents: documents.into_iter().flatten().collect(),
        })
    }

    fn documents(self) -> Vec<DocumentId> {
        self.frames
            .worlds()
            .iter()
            .map(|world| world.document)
            .collect()
    }
}

impl Pdf {
    /// A PDF also holds its title, which may be the address, and each link's target. Those that
    /// `is_secret` names are overwritten in place, since the file's index counts bytes. Gives what
    /// they said.
    pub fn blank_entries(&mut self, is_secret: impl Fn(&str) -> bool) -> Vec<String> {
        let mut blanked = Vec::new();
        for line in self.bytes.split_mut(|&byte| byte == b'\n') {
            if let Some((span, text)) = entry_in(line).filter(|(_, text)| is_secret(text)) {
                line[span].fill(b' ');
                blanked.push(text);
            }
        }
        blanked
    }
}

/// The place and the text of a title or a link's target, as Chromium writes them.
fn entry_in(line: &[u8]) -> Option<(std::ops::Range<usize>, String)> {
    let start_after = |key: &[u8]| {
        Some(
            line.windows(key.len())
                .take(3)
                .position(|part| part == key)?
                + key.len(),
        )
    };
    if let Some(start) = start_after(b"/URI (").or_else(|| start_after(b"/Title (")) {
        let end = line
            .iter()
            .rposition(|&byte| byte == b')')
            .unwrap_or(start)
            .max(start);
        let text = String::from_utf8_lossy(&line[start..end]);
        return Some((
            start..end,
            text.replace("\\(", "(")
                .replace("\\)", ")")
                .replace("\\\\", "\\"),
        ));
    }
    // Text that is not ASCII is UTF-16 in hexadecimal.
    let start = start_after(b"/Title <FEFF")?;
    let end = start
        + line[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
    let unit =
        |digits| u16::from_str_radix(&String::from_utf8_lossy(digits), 16).unwrap_or_default();
    let units: Vec<_> = line[start..end].chunks(4).map(unit).collect();
    Some((start..end, String::from_utf16_lossy(&units)))
}
