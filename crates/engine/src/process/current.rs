//! The browser that the desk has now.

use marlin_browser::Browser;
use parking_lot::Mutex;
use std::sync::Arc;

/// Only the supervisor sets it. Asking never waits for a start.
#[derive(Default)]
pub(crate) struct CurrentBrowser(Mutex<Option<Arc<Browser>>>);

impl CurrentBrowser {
    pub fn running(&self) -> Option<Arc<Browser>> {
        self.0
            .lock()
            .clone()
            .filter(|browser| !browser.has_exited())
    }

    pub(super) fn set(&self, browser: Arc<Browser>) {
        *self.0.lock() = Some(browser);
    }

    pub(super) fn take(&self) -> Option<Arc<Browser>> {
        self.0.lock().take()
    }
}
