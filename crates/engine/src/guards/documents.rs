//! Finds the documents that one document's script can reach, and names what they share.

use crate::reply::Result;
use marlin_browser::{Browser, Document, Tab};
use marlin_policy::site_of;

/// Those in private tabs share nothing with the site's others, and are left out.
pub(super) fn documents_of(browser: &Browser, site: &str) -> Vec<Document> {
    let all = browser
        .ordinary_tabs()
        .into_iter()
        .flat_map(|tab| tab.frames().documents());
    all.filter(|document| site_of(&document.origin).as_deref() == Some(site))
        .collect()
}

/// Those of a tab, and of the tabs whose windows its script can hold.
pub(super) fn documents_near(browser: &Browser, tab: &Tab) -> Vec<Document> {
    browser
        .tabs()
        .iter()
        .filter(|other| other.group == tab.group)
        .flat_map(|other| other.frames().documents())
        .collect()
}

pub(super) fn documents_in_context(browser: &Browser, context: &str) -> Vec<Document> {
    browser
        .tabs()
        .iter()
        .filter(|tab| tab.private_context() == Some(context))
        .flat_map(|tab| tab.frames().documents())
        .collect()
}

/// Fails if the tab has closed, so that a private document is never judged as one of the profile's.
pub(super) fn private_context_of(browser: &Browser, document: &Document) -> Result<Option<String>> {
    let tab = browser
        .tab(document.tab)
        .ok_or(marlin_browser::Error::TabClosed)?;
    Ok(tab.private_context().map(str::to_owned))
}

/// Chromium's name for the storage that a document uses. In a frame that depends on the sites
/// around it.
pub(super) fn storage_key(document: &Document) -> String {
    let own = format!("{}/", document.origin);
    let site = site_of(&document.origin);
    let Some(top) = document.ancestors.last() else {
        return own;
    };
    match site_of(top).zip(top.split_once("://")) {
        Some((top_site, (scheme, _))) if Some(&top_site) != site.as_ref() => {
            format!("{own}^0{scheme}://{top_site}")
        }
        _ if document
            .ancestors
            .iter()
            .any(|ancestor| site_of(ancestor) != site) =>
        {
            format!("{own}^31")
        }
        _ => own,
    }
}

/// A sandboxed document has no origin, but shows what its address's site sent.
pub(super) fn site_for_script(document: &Document) -> Option<String> {
    site_of(&document.origin).or_else(|| site_of(&document.url))
}

pub(super) fn mark_scripted(browser: &Browser, documents: &[Document]) {
    for document in documents {
        if let Some(tab) = browser.tab(document.tab) {
            tab.passwords().mark_scripted(document.id);
        }
    }
}
