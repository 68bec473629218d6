//! A page can leave script in another of its origin that it frames or has opened. That stays when
//! the page goes, so each document remembers the doubtful pages that it has been near.

use marlin_browser::Document;
use marlin_policy::PasswordPage;
use marlin_snapshot::DocumentId;
use std::collections::HashMap;

/// One is enough to ask the owner.
const MOST_CONTACTS: usize = 5;

#[derive(Default)]
pub(super) struct Contacts(HashMap<DocumentId, Vec<PasswordPage>>);

impl Contacts {
    pub fn note(&mut self, document: &Document, pages: &[PasswordPage]) {
        for page in pages {
            let met = self.0.entry(document.id).or_default();
            if met.len() < MOST_CONTACTS && !met.contains(page) {
                met.push(page.clone());
            }
        }
    }

    pub fn of(&self, document: &Document) -> &[PasswordPage] {
        self.0.get(&document.id).map_or(&[], Vec::as_slice)
    }

    pub fn keep_only(&mut self, is_alive: impl Fn(DocumentId) -> bool) {
        self.0.retain(|&document, _| is_alive(document));
    }
}
