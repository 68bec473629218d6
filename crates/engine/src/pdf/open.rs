//! The PDF that a tab has open, as a browser with a viewer would.

use super::reader::{PdfText, read};
use crate::desk::blocking;
use marlin_browser::{Fetched, Tab};
use marlin_snapshot::DocumentId;
use std::io::Read;
use std::sync::Arc;
use tokio::sync::OnceCell;

/// It stays open until the next action in its tab.
pub(crate) struct OpenPdf {
    pub fetched: Arc<Fetched>,
    /// It is what the tab was sent to. Otherwise a page has offered it, and is still what the agent
    /// works on.
    pub replaces_page: bool,
    /// The page that lies behind it.
    document: Option<DocumentId>,
    text: OnceCell<Result<PdfText, String>>,
}

impl OpenPdf {
    /// `None` if the download is no PDF, or has failed.
    pub async fn of(fetched: Arc<Fetched>, tab: &Tab, replaces_page: bool) -> Option<Self> {
        let mut is_pdf = fetched.name.to_ascii_lowercase().ends_with(".pdf");
        if fetched.has_ended() {
            let path = fetched.file().await?.to_owned();
            let begins_as_pdf = move || {
                let mut start = [0; 5];
                let reading =
                    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
                Ok(reading.is_ok() && &start == b"%PDF-")
            };
            is_pdf = is_pdf || blocking(begins_as_pdf).await.ok()?;
        }
        is_pdf.then(|| Self {
            fetched,
            replaces_page,
            document: top_document(tab),
            text: OnceCell::new(),
        })
    }

    /// Whether its tab has gone to no other page since.
    pub fn is_current(&self, tab: &Tab) -> bool {
        self.document.is_none() || self.document == top_document(tab)
    }

    /// An error says why there is none. The file is read once.
    pub async fn text(&self) -> Result<&PdfText, &str> {
        if !self.fetched.has_ended() {
            return Err("it is still being downloaded; wait, and use read_text");
        }
        let reading = async || {
            let path = self
                .fetched
                .file()
                .await
                .ok_or("its download failed")?
                .to_owned();
            blocking(move || Ok(read(&path)))
                .await
                .or(Err("the reader failed"))?
        };
        self.text
            .get_or_init(reading)
            .await
            .as_ref()
            .map_err(String::as_str)
    }
}

fn top_document(tab: &Tab) -> Option<DocumentId> {
    tab.frames().documents().first().map(|top| top.id)
}
