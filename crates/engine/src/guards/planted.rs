//! Tells which of the pages that could read a password field may be an agent's work.

use super::markup::{has_markup_in_address, page_of};
use super::sites::Sites;
use marlin_browser::Document;
use marlin_policy::{PasswordPage, site_of};
use marlin_snapshot::DocumentId;
use std::collections::{BTreeMap, HashMap};

/// One is enough to ask the owner.
const MOST_CONTACTS: usize = 5;

/// The unfamiliar pages that each document has been near. A page can leave script in another of its
/// origin that it frames or has opened, and that stays when the page goes.
#[derive(Default)]
pub(super) struct Contacts(HashMap<DocumentId, Vec<PasswordPage>>);

#[derive(Default)]
pub(crate) struct NearPages {
    pub planted: Vec<PasswordPage>,
    pub others: Vec<PasswordPage>,
}

impl Contacts {
    /// Takes documents whose windows can hold each other.
    pub fn note(&mut self, sites: &Sites, near: &[Document]) {
        let mut by_origin = BTreeMap::<_, Vec<_>>::new();
        for document in near {
            by_origin
                .entry(&document.origin)
                .or_default()
                .push(document);
        }
        for (origin, documents) in by_origin {
            let is_owners = site_of(origin).is_some_and(|site| sites.may_be_signed_in(&site));
            if documents.len() < 2 || !is_owners {
                continue;
            }
            let mut pages = self.pages_of(&documents);
            pages.retain(|page| {
                !sites.is_familiar(origin, page) || has_markup_in_address(&page.address)
            });
            pages.truncate(MOST_CONTACTS);
            for document in documents {
                self.0.insert(document.id, pages.clone());
            }
        }
    }

    /// One application often serves all of a secret's `origins`, so markup at one counts for all.
    pub fn sort(
        &self,
        sites: &Sites,
        near: &[Document],
        origin: &str,
        origins: &[String],
    ) -> NearPages {
        let documents: Vec<_> = near.iter().filter(|other| other.origin == origin).collect();
        let is_marked = origins.iter().any(|origin| sites.was_given_markup(origin));
        let (planted, others) = self.pages_of(&documents).into_iter().partition(|page| {
            is_marked && !sites.is_familiar(origin, page) || has_markup_in_address(&page.address)
        });
        NearPages { planted, others }
    }

    /// Those that the documents have met, and then their own.
    fn pages_of(&self, documents: &[&Document]) -> Vec<PasswordPage> {
        let met = documents
            .iter()
            .filter_map(|document| self.0.get(&document.id));
        let own = documents.iter().map(|document| page_of(document));
        let mut pages = Vec::new();
        for page in met.flatten().cloned().chain(own) {
            if !pages.contains(&page) {
                pages.push(page);
            }
        }
        pages
    }

    pub fn keep_only(&mut self, is_alive: impl Fn(DocumentId) -> bool) {
        self.0.retain(|&document, _| is_alive(document));
    }
}
