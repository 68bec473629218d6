//! A tab's latest download, for whoever wants to read it.

use std::path::{Path, PathBuf};
use tokio::sync::SetOnce;
use tokio::time::Instant;

pub struct Fetched {
    pub url: String,
    /// As the page gave it.
    pub name: String,
    pub(crate) began: Instant,
    /// Set at its end: where it was saved, if it was.
    file: SetOnce<Option<PathBuf>>,
}

impl Fetched {
    pub(super) fn new(url: String, name: String) -> Self {
        Self {
            url,
            name,
            began: Instant::now(),
            file: SetOnce::new(),
        }
    }

    /// Only the first word of its end counts.
    pub(super) fn end(&self, file: Option<PathBuf>) {
        drop(self.file.set(file));
    }

    pub fn has_ended(&self) -> bool {
        self.file.initialized()
    }

    /// Waits for its end. `None` if nothing was saved.
    pub async fn file(&self) -> Option<&Path> {
        self.file.wait().await.as_deref()
    }
}
