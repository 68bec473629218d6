//! Knows which pages have a secret in a field or an editor. The scrubber knows only whole values,
//! and hiding their pieces would let an agent guess one letter at a time.

use crate::reply::Result;
use crate::secrets::Secrets;
use marlin_browser::{Exchange, Tab, TabId};
use marlin_snapshot::{DocumentId, Scene};
use parking_lot::Mutex;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A shorter password turns up in responses by chance.
const SHORTEST_IN_RESPONSE: usize = 9;

/// A document that has once had a secret in an editor counts as having it until it is replaced. An
/// editor draws only the lines in view, and can undo a deletion.
pub(crate) struct EditorGuard {
    secrets: Arc<Secrets>,
    tabs: Mutex<HashMap<TabId, Watched>>,
}

#[derive(Default)]
struct Watched {
    document: DocumentId,
    has_editor: bool,
    has_secret: bool,
    /// The numbers of the responses that hold no password.
    searched: HashSet<u64>,
    /// The agents whom the owner has allowed to edit it.
    allowed: Vec<String>,
}

impl EditorGuard {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        Self {
            secrets,
            tabs: Mutex::default(),
        }
    }

    /// Takes a scene that has not been redacted.
    pub fn note(&self, tab: TabId, scene: &Scene) {
        let Some(top) = scene.frames.first() else {
            return;
        };
        let editable = scene.editable();
        let scrubber = self.secrets.scrubber(Some(tab));
        let has_secret = editable.texts.iter().any(|text| {
            let spans = scrubber.find(text);
            spans
                .into_iter()
                .any(|span| !self.secrets.is_known_to_agents(&text[span]))
        });
        let mut tabs = self.tabs.lock();
        let watched = tabs.entry(tab).or_default();
        if watched.document != top.document {
            *watched = Watched {
                document: top.document,
                ..Watched::default()
            };
        }
        watched.has_editor = editable.has_editor;
        watched.has_secret |= has_secret;
    }

    /// Whether the agent needs the owner's leave to give the page input.
    pub async fn bars(&self, agent: &str, tab: &Tab) -> Result<bool> {
        let searched = match self.tabs.lock().get(&tab.id) {
            Some(watched) if watched.allowed.iter().any(|allowed| allowed == agent) => {
                return Ok(false);
            }
            Some(watched) if watched.has_secret => return Ok(true),
            Some(watched) if watched.has_editor => watched.searched.clone(),
            _ => return Ok(false),
        };
        self.search_responses(tab, &searched).await
    }

    /// An editor's "replace all" also reaches the lines that it has never drawn.
    async fn search_responses(&self, tab: &Tab, searched: &HashSet<u64>) -> Result<bool> {
        let network = tab.network();
        let passwords = self.secrets.passwords_in(None);
        let holds_password = |text: &str| {
            passwords.find(text).into_iter().any(|span| {
                span.len() >= SHORTEST_IN_RESPONSE && !self.secrets.is_known_to_agents(&text[span])
            })
        };
        let mut exchanges = network.exchanges();
        exchanges.retain(|exchange| passwords.is_active() && may_fill_editor(exchange));
        let mut has_secret = false;
        for exchange in exchanges
            .iter()
            .filter(|exchange| !searched.contains(&exchange.number))
        {
            has_secret |= network
                .response_body(exchange)
                .await?
                .is_some_and(|body| holds_password(&body));
        }
        if let Some(watched) = self.tabs.lock().get_mut(&tab.id) {
            let finished = exchanges.iter().filter(|exchange| exchange.finished);
            watched.searched = finished.map(|exchange| exchange.number).collect();
            watched.has_secret |= has_secret;
        }
        Ok(has_secret)
    }

    pub fn allow(&self, agent: &str, tab: TabId) {
        if let Some(watched) = self.tabs.lock().get_mut(&tab) {
            watched.allowed.push(agent.to_owned());
        }
    }

    pub fn forget_tab(&self, tab: TabId) {
        self.tabs.lock().remove(&tab);
    }

    pub fn forget_tabs(&self) {
        self.tabs.lock().clear();
    }
}

fn may_fill_editor(exchange: &Exchange) -> bool {
    !exchange.is_earlier
        && exchange.status.is_some()
        && matches!(exchange.kind.as_str(), "Document" | "Fetch" | "XHR")
}
