//! Reads the text of a PDF, page by page. A hostile file can take any time and memory, so call this
//! only in a process of its own.

mod letters;
mod lines;

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{self, LoadPdfError};

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is locked with a password")]
    Locked,
    #[error("it is damaged, or is no PDF")]
    Damaged,
}

pub struct Pdf(hayro_syntax::Pdf);

impl Pdf {
    pub fn open(bytes: Vec<u8>) -> Result<Self, Unreadable> {
        match hayro_syntax::Pdf::new(bytes) {
            Ok(pdf) if !pdf.pages().is_empty() => Ok(Self(pdf)),
            Err(LoadPdfError::Decryption(_)) => Err(Unreadable::Locked),
            _ => Err(Unreadable::Damaged),
        }
    }

    /// The text of each page. A page is read only when it is asked for.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = String> {
        let cache = InterpreterCache::new();
        let pages = self.0.pages().iter();
        pages.map(move |page| lines::write(letters::drawn_on(page, &cache)))
    }
}
