//! What captures remember of one document, from one capture to the next.

use foldhash::{HashMap, HashSet};
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::{Capture, DocumentId, Listeners};
use std::sync::Arc;
use tokio::task::JoinHandle;

#[derive(Default)]
pub(crate) struct CaptureCache {
    /// The last capture showed a shadow root.
    pub has_shadow: bool,
    /// The last capture was a patch, and this tells whether it holds.
    pub(super) confirmation: Option<JoinHandle<bool>>,
    /// Every field that has ever been a password field.
    pub password_fields: HashSet<BackendNodeId>,
    /// Custom elements that turned out to declare no role.
    pub(super) plain_elements: HashSet<BackendNodeId>,
    /// As of the last capture.
    pub(super) listeners: Arc<HashMap<BackendNodeId, Listeners>>,
    pub(super) mirror: Mirror,
}

/// The cache of one process. It is kept with that process's first document.
#[derive(Default)]
pub(super) struct Mirror {
    pub last: Option<Cached>,
    /// Patches that have failed in a row.
    pub misses: u8,
    /// How many captures to let pass before the next is cached.
    pub pause: u8,
}

pub(super) struct Cached {
    pub capture: Arc<Capture>,
    /// The page's script knows the same capture by this number.
    pub version: u64,
    pub documents: Vec<DocumentId>,
}
