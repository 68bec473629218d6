//! Knows which pages have a secret in a field or an editor. The scrubber knows only whole values,
//! and hiding their pieces would let an agent guess one letter at a time.

use crate::desk::blocking;
use crate::reply::Result;
use crate::secrets::Secrets;
use marlin_browser::{Exchange, Tab, TabId};
use marlin_snapshot::{DocumentId, Scene};
use parking_lot::Mutex;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A shorter password turns up in responses by chance.
const SHORTEST_IN_RESPONSE: usize = 9;
/// The browser may drop a response with more bytes as it comes, which then cannot be searched.
const SURELY_KEPT: u64 = 7 << 20;
const NOTICE: &str = "[hidden] (an editor on this page may hold a secret)";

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

    /// Takes a scene that has not been redacted. An editor draws only what is in view, which can be
    /// a part of a secret, so none of its text is shown.
    pub async fn inspect(&self, agent: &str, tab: &Tab, scene: &mut Scene) -> Result<()> {
        let Some(top) = scene.frames.first() else {
            return Ok(());
        };
        let editable = scene.editable();
        let scrubber = self.secrets.scrubber(Some(tab.id));
        let has_secret = editable.texts.iter().any(|text| {
            let mut spans = scrubber.find(text).into_iter();
            spans.any(|span| !self.secrets.is_known_to_agents(&text[span]))
        });
        {
            let mut tabs = self.tabs.lock();
            let watched = tabs.entry(tab.id).or_default();
            if watched.document != top.document {
                *watched = Watched {
                    document: top.document,
                    ..Watched::default()
                };
            }
            watched.has_editor = editable.has_editor;
            watched.has_secret |= has_secret;
        }
        if self.bars(agent, tab).await? {
            scene.hide_editors(NOTICE);
        }
        Ok(())
    }

    /// Whether the agent needs the owner's leave to read the page's editors and give it input.
    pub async fn bars(&self, agent: &str, tab: &Tab) -> Result<bool> {
        let searched = match self.tabs.lock().get(&tab.id) {
            Some(watched) if watched.allowed.iter().any(|allowed| allowed == agent) => {
                return Ok(false);
            }
            Some(watched) if watched.has_secret => return Ok(true),
            Some(watched) if watched.has_editor => watched.searched.clone(),
            _ => return Ok(false),
        };
        if !self.secrets.scrubber(None).is_active() {
            return Ok(false);
        }
        let mut exchanges = tab.network().exchanges();
        exchanges.retain(may_fill_editor);
        let mut has_secret = false;
        for exchange in exchanges
            .iter()
            .filter(|exchange| !searched.contains(&exchange.number))
        {
            has_secret |= self.may_hold_password(tab, exchange).await?;
        }
        if let Some(watched) = self.tabs.lock().get_mut(&tab.id) {
            watched.searched = exchanges.iter().map(|exchange| exchange.number).collect();
            watched.has_secret |= has_secret;
        }
        Ok(has_secret)
    }

    /// An editor's "replace all" also reaches the lines that it has never drawn.
    async fn may_hold_password(&self, tab: &Tab, exchange: &Exchange) -> Result<bool> {
        let Some(body) = tab.network().response_body(exchange).await? else {
            let is_text = ["text/", "json", "xml", "yaml"]
                .iter()
                .any(|kind| exchange.has_header("content-type", kind));
            return Ok(is_text && exchange.length > SURELY_KEPT);
        };
        let secrets = self.secrets.clone();
        let is_page = exchange.kind == "Document" && exchange.has_header("content-type", "html");
        blocking(move || {
            let mut spans = secrets.scrubber(None).find(&body).into_iter();
            Ok(spans.any(|span| {
                span.len() >= SHORTEST_IN_RESPONSE
                    && !(is_page && is_page_token(&body[..span.start]))
                    && !secrets.is_known_to_agents(&body[span])
            }))
        })
        .await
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
        && exchange.finished
        && !["wasm", "image/", "font/", "audio/", "video/"]
            .iter()
            .any(|kind| exchange.has_header("content-type", kind))
        && matches!(exchange.kind.as_str(), "Document" | "Fetch" | "XHR")
}

/// A site whose password is its token hands that to its script. In a file that a page holds for an
/// editor, the quotation marks would be escaped.
fn is_page_token(before: &str) -> bool {
    ["\"token\": \"", "\"token\":\""]
        .iter()
        .any(|key| before.ends_with(key))
}
