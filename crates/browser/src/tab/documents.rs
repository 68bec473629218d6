//! The documents of a tab as the guards see them: whose they are, and which have had a password in a field.

use crate::capture::FRAME_LIMIT;
use crate::page::world::World;
use crate::tab::frames::Frame;
use crate::{Error, Result, Tab, TabId};
use futures_util::future::join_all;
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::{Capture, DocumentId};
use serde::de::DeserializeOwned;
use std::collections::HashSet;
use std::sync::Arc;
use tokio::time::timeout;

const MOST_AGENT_PASSWORDS: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub id: DocumentId,
    pub tab: TabId,
    pub parent: Option<DocumentId>,
    /// The security origin. One that has none, as in a sandbox, has the text `://`.
    pub origin: String,
    /// Those of the documents around it, the top one last. The browser keeps storage apart by them.
    pub ancestors: Vec<String>,
    pub url: String,
    /// A password that no agent typed has been in a field. The page's script or its undo history may keep that for good.
    pub had_secret: bool,
}

impl Document {
    /// A `blob:`, `about:blank` or `srcdoc` document has its maker's origin, but no address there.
    pub fn has_own_address(&self) -> bool {
        let without_login = url::Url::parse(&self.url).ok().and_then(|mut url| {
            url.set_username("").and(url.set_password(None)).ok()?;
            Some(url)
        });
        without_login.is_some_and(|url| url.as_str().starts_with(&format!("{}/", self.origin)))
    }
}

impl Tab {
    /// The top one comes first.
    pub fn documents(&self) -> Vec<Document> {
        let frames = &self.state.borrow().frames;
        let parent_of = |frame: &Frame| frames.get(frame.parent.as_ref()?);
        let documents = frames.iter().filter_map(|frame| {
            let world = frame.world.as_ref()?;
            Some(Document {
                id: world.document,
                tab: self.id,
                parent: frames.parent_world(world).map(|parent| parent.document),
                origin: frame.origin.clone(),
                ancestors: std::iter::successors(parent_of(frame), |frame| parent_of(frame))
                    .map(|frame| frame.origin.clone())
                    .collect(),
                url: frame.url.clone(),
                had_secret: world.facts.lock().had_secret,
            })
        });
        documents.collect()
    }

    /// The origins of the tab's frames, the top one first.
    pub fn origins(&self) -> Vec<String> {
        self.state.borrow().frames.iter().map(|frame| frame.origin.clone()).collect()
    }

    pub(crate) fn origin_of(&self, frame_id: &str) -> Option<String> {
        Some(self.state.borrow().frames.get(frame_id)?.origin.clone())
    }

    /// Gives all the password fields that a document has ever had. The page's guard learns of the new ones.
    pub(crate) async fn learn_passwords(
        &self,
        world: &Arc<World>,
        known_to_page: Vec<BackendNodeId>,
        capture: &Capture,
    ) -> HashSet<BackendNodeId> {
        let mut new = capture.password_fields(&world.frame_id);
        let all = {
            let mut facts = world.facts.lock();
            facts.passwords.extend(known_to_page);
            new.retain(|&field| facts.passwords.insert(field));
            facts.passwords.clone()
        };
        capture.values_of(&world.frame_id, &all).for_each(|value| self.note_held_password(world, value));
        let adopting =
            new.into_iter().map(async |field| world.resolve(field).await?.call::<()>("adoptPassword", []).await);
        join_all(adopting).await;
        all
    }

    pub(crate) fn note_typed_password(&self, world: &World, value: &str, by_agent: bool) {
        if by_agent {
            self.state.send_modify(|state| {
                if state.agent_passwords.len() == MOST_AGENT_PASSWORDS {
                    state.agent_passwords.pop_front();
                }
                state.agent_passwords.push_back(value.to_owned());
            });
        }
        let mut facts = world.facts.lock();
        facts.had_password = true;
        facts.had_secret |= !by_agent;
    }

    fn note_held_password(&self, world: &World, value: &str) {
        let is_agents = self.state.borrow().agent_passwords.iter().any(|typed| typed == value);
        let mut facts = world.facts.lock();
        facts.had_password = true;
        facts.had_secret |= !is_agents;
    }

    /// `None` if the document has gone.
    pub(crate) async fn ask_document<T: DeserializeOwned>(
        &self,
        document: DocumentId,
        function: &str,
    ) -> Result<Option<T>> {
        let Some(world) = self.state.borrow().frames.world_of(document) else { return Ok(None) };
        match timeout(FRAME_LIMIT, world.call(function, Vec::new())).await.map_err(|_| Error::Unresponsive)? {
            Err(Error::DocumentReplaced) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Looks for a password that no capture has seen yet, and tells whether the document has one of anybody's.
    pub async fn check_passwords(&self, document: DocumentId) -> Result<bool> {
        let held: Vec<String> = self.ask_document(document, "heldPasswords").await?.unwrap_or_default();
        let Some(world) = self.state.borrow().frames.world_of(document) else { return Ok(false) };
        held.iter().for_each(|value| self.note_held_password(&world, value));
        Ok(world.facts.lock().had_password)
    }

    /// A document that does not answer counts as having one.
    pub async fn holds_password(&self) -> bool {
        let answers = join_all(self.documents().into_iter().map(|document| self.check_passwords(document.id))).await;
        !answers.into_iter().all(|answer| matches!(answer, Ok(false)))
    }

    /// Whether "show password" has made a password field's content readable.
    pub async fn reveals_password(&self, document: DocumentId) -> Result<bool> {
        Ok(self.ask_document(document, "revealsPassword").await?.unwrap_or(true))
    }

    /// Its markup, fields, addresses and storage. It is not scrubbed.
    pub async fn readable_text(&self, document: DocumentId) -> Result<String> {
        Ok(self.ask_document(document, "readableText").await?.unwrap_or_default())
    }

    /// Its cookies, and its entries in local and session storage. Too many give none.
    pub async fn stored_items(&self, document: DocumentId) -> Result<Vec<String>> {
        Ok(self.ask_document(document, "comparableItems").await?.flatten().unwrap_or_default())
    }

    /// Ends once the document has reported all that it found in storage as it arrived.
    pub async fn storage_checked(&self, document: DocumentId) -> Result<()> {
        self.ask_document::<()>(document, "storageChecked").await.map(drop)
    }

    /// From now on the document takes no keys from a person in its password fields.
    pub fn mark_scripted(&self, document: DocumentId) {
        self.state.borrow().frames.world_of(document).iter().for_each(|world| world.call_no_reply("markScripted"));
    }
}
