//! Leads from a frame element to the document inside it.

use crate::document::controls::Analysis;
use crate::document::dom::Dom;

/// The documents of a scene, ready to be walked.
pub(crate) struct Documents<'a> {
    /// The top document comes first.
    pub analyses: Vec<Analysis<'a>>,
}

impl<'a> Documents<'a> {
    /// The document inside a frame element.
    pub fn inside(&self, dom: &Dom, owner: usize) -> Option<&Analysis<'a>> {
        let frame_id = dom.content_frame_id(owner);
        let key = dom.key(owner);
        self.analyses.iter().find(|analysis| {
            let facts = analysis.dom.facts;
            Some(facts.frame_id.as_str()) == frame_id || facts.owner == Some(key)
        })
    }
}
