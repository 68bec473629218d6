//! A document as the guards see it.

use crate::tab::id::TabId;
use marlin_snapshot::DocumentId;

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub id: DocumentId,
    pub tab: TabId,
    pub parent: Option<DocumentId>,
    /// The security origin. One that has none, as in a sandbox, has the text `://`.
    pub origin: String,
    /// The origins of the documents around it, the top one last. The browser keeps storage apart by
    /// them.
    pub ancestors: Vec<String>,
    pub url: String,
    /// A password that no agent typed has been in a field. The page's script or its undo history
    /// may keep that for good.
    pub had_secret: bool,
}

impl Document {
    /// A `blob:`, `about:blank` or `srcdoc` document has its maker's origin, but no address there.
    pub fn has_own_address(&self) -> bool {
        let Ok(mut url) = url::Url::parse(&self.url) else {
            return false;
        };
        if url.set_username("").is_err() || url.set_password(None).is_err() {
            return false;
        }
        url.as_str().starts_with(&format!("{}/", self.origin))
    }
}
