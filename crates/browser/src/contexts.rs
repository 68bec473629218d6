//! The browser contexts of private tabs. Each has its own cookies, storage, cache and permissions,
//! all in memory.

use marlin_cdp::Session;
use marlin_cdp::commands::{CancelDownload, DisposeContext};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct PrivateContexts(Arc<Mutex<BTreeSet<String>>>);

impl PrivateContexts {
    /// It must come before the context's first tab.
    pub fn add(&self, id: &str) {
        self.0.lock().insert(id.to_owned());
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.lock().contains(id)
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }

    /// Erases its data. The id stays known until the browser has closed the context, so that a
    /// popup on its way is still taken for a private one.
    pub fn dispose(&self, root: &Session, id: &str) {
        let disposed = root.send(DisposeContext {
            browser_context_id: id.to_owned(),
        });
        let (contexts, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            drop(disposed.await);
            contexts.0.lock().remove(&id);
        });
    }

    /// No event tells a download's context, so each is asked.
    pub fn cancel_download(&self, root: &Session, guid: &str) {
        for browser_context_id in self.all().into_iter().map(Some).chain([None]) {
            root.send_no_reply(CancelDownload {
                guid: guid.to_owned(),
                browser_context_id,
            });
        }
    }
}
