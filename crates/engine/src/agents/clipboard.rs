//! Each agent's own clipboard, and the guard against moving a part of a secret, which no scrubber
//! would know.

use super::notice::Notice;
use super::pages::Pages;
use super::registry::Agents;
use crate::secrets::Secrets;
use marlin_browser::{Copied, TabId};
use marlin_snapshot::Page;
use marlin_vault::tokens;
use std::sync::Arc;

/// In bytes, for the text and for its markup.
const LONGEST_COPY: usize = 1 << 20;

/// No clipboard holds a secret, or a part of one.
pub(crate) struct Clipboard {
    agents: Arc<Agents>,
    pages: Arc<Pages>,
    secrets: Arc<Secrets>,
}

impl Clipboard {
    pub fn new(agents: Arc<Agents>, pages: Arc<Pages>, secrets: Arc<Secrets>) -> Self {
        Self {
            agents,
            pages,
            secrets,
        }
    }

    pub fn content(&self, agent: &str) -> Option<Arc<Copied>> {
        self.agents.clipboard(agent)
    }

    /// It goes to the agent that last acted in the tab. A late copy comes after the reply to that
    /// action.
    pub fn keep_copy(&self, tab: TabId, mut content: Copied, is_late: bool) {
        let Some(actor) = self.agents.tab(tab).and_then(|tab| tab.actor) else {
            return;
        };
        let known = self.secrets.scrubber(Some(tab));
        // A link's address is in the markup alone.
        if content.html.len() > LONGEST_COPY || known.finds_in_addresses(&content.html) {
            content.html.clear();
        }
        let reason = if !known.find(&content.text).is_empty()
            || tokens::is_token_or_link_with_one(&content.text)
        {
            "it holds a secret"
        } else if self.pages.any(tab, Page::shows_secret_as_text) {
            "the page shows a secret"
        } else if content.text.len() > LONGEST_COPY {
            "it is over 1 MB"
        } else {
            if is_late {
                self.agents.notify(&actor, Notice::Copied(tab));
            }
            return self.agents.set_clipboard(&actor, Some(content));
        };
        self.agents.set_clipboard(&actor, None);
        self.agents
            .notify(&actor, Notice::NotCopied { tab, reason });
    }
}
