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

impl Documents<'_> {
    /// The address of the PDF that a frame stands for. The browser shows a button in its place.
    pub fn pdf_in<'d>(&self, dom: &'d Dom, owner: usize) -> Option<&'d str> {
        let address = dom.filled(owner, "src").or(dom.filled(owner, "data"))?;
        let path = address.split(['?', '#']).next()?;
        let is_pdf = match self.inside(dom, owner) {
            // That page's address is its own source.
            Some(inner) => inner.dom.base_url().contains("plugin.openPDF()"),
            None => {
                dom.attribute(owner, "type") == Some("application/pdf")
                    || path.to_ascii_lowercase().ends_with(".pdf")
            }
        };
        is_pdf.then_some(address)
    }
}
