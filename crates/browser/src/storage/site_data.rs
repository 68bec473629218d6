//! What the sites in a tab have stored, as the guards need to know it.

use crate::error::Result;
use crate::page::api::{ComparableItems, ReadableText, StorageChecked, StorageKeys};
use crate::tab::frames::Frames;
use marlin_cdp::commands::{ClearStorage, DeleteCookie, GetCookies};
use marlin_cdp::types::Cookie;
use marlin_snapshot::DocumentId;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[derive(Clone, Copy)]
pub struct SiteData<'t> {
    frames: &'t Frames,
}

impl<'t> SiteData<'t> {
    pub(crate) fn new(frames: &'t Frames) -> Self {
        Self { frames }
    }

    /// A document's markup, fields, addresses and storage. It is not scrubbed.
    pub async fn readable_text(self, document: DocumentId) -> Result<String> {
        Ok(self
            .frames
            .ask_document(document, ReadableText {})
            .await?
            .unwrap_or_default())
    }

    /// A document's cookies, and its entries in local and session storage. Too many give none.
    pub async fn stored_items(self, document: DocumentId) -> Result<Vec<String>> {
        Ok(self
            .frames
            .ask_document(document, ComparableItems {})
            .await?
            .flatten()
            .unwrap_or_default())
    }

    /// Ends once the document has reported all that it found in storage as it arrived.
    pub async fn storage_checked(self, document: DocumentId) -> Result<()> {
        self.frames
            .ask_document(document, StorageChecked {})
            .await?;
        Ok(())
    }

    /// A hash for each cookie and stored key of the page that is named like a session's. They tell
    /// whether a site's idea of its visitor has changed, and no value has to leave here.
    pub async fn session_marks(self) -> Result<HashSet<u64>> {
        let hash = |text: String| BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
        let mut marks = HashSet::new();
        for cookie in self.frames.session().send(GetCookies {}).await?.cookies {
            if names_a_session(&cookie.name) {
                marks.insert(hash(cookie.name + &cookie.value));
            }
        }
        for (_, keys) in self.frames.ask_all(|_| StorageKeys {}).await {
            marks.extend(
                keys.into_iter()
                    .flatten()
                    .filter(|key| names_a_session(key))
                    .map(hash),
            );
        }
        Ok(marks)
    }

    /// Any tab can erase any site's. The keys are Chromium's storage keys.
    pub async fn erase_storage(self, keys: &[String], cookies: Vec<Cookie>) -> Result<()> {
        let session = self.frames.session();
        for key in keys {
            session
                .send(ClearStorage {
                    storage_key: key.clone(),
                    storage_types: "all",
                })
                .await?;
        }
        for Cookie {
            name,
            domain,
            path,
            partition_key,
            ..
        } in cookies
        {
            session
                .send(DeleteCookie {
                    name,
                    domain,
                    path,
                    partition_key,
                })
                .await?;
        }
        Ok(())
    }
}

fn names_a_session(name: &str) -> bool {
    let name = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    has(&[
        "sess", "sid", "auth", "token", "jwt", "login", "logged", "user",
    ]) && !has(&["csrf", "xsrf", "fail", "attempt"])
}
