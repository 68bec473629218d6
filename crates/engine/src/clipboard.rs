//! Each agent's own clipboard, and the guard against moving a part of a secret, which no scrubber would know.

use crate::Engine;
use crate::call::Call;
use crate::events::Notice;
use marlin_browser::{Copied, Tab, TabId};
use marlin_snapshot::Page;
use std::sync::Arc;

/// In bytes, for the text and for its markup.
const LONGEST_COPY: usize = 1 << 20;

/// Outside a password field, where a selection can take some of it.
pub(crate) fn shows_secret_as_text(page: &Page) -> bool {
    page.drawn_secrets.iter().any(|secret| !secret.is_password)
}

impl Engine {
    /// It goes to the agent that last acted in the tab.
    pub(crate) fn keep_copy(&self, tab: TabId, mut content: Copied) {
        let known = self.secrets.lock().scrubber(Some(tab));
        let holds_secret = !known.find(&content.text).is_empty();
        // A link's address is in the markup alone.
        if content.html.len() > LONGEST_COPY || known.finds_in_addresses(&content.html) {
            content.html.clear();
        }
        let mut agents = self.agents.lock();
        let Some(used) = agents.tabs.get(&tab) else { return };
        let Some(actor) = used.actor.clone() else { return };
        let mut seen = used.latest.iter().chain(used.views.values().map(|view| &view.page));
        let problem = if holds_secret {
            Some("it holds a secret")
        } else if seen.any(|page| shows_secret_as_text(page)) {
            Some("the page shows a secret")
        } else {
            (content.text.len() > LONGEST_COPY).then_some("it is over 1 MB")
        };
        let agent = agents.agent(&actor);
        agent.clipboard = problem.is_none().then(|| Arc::new(content));
        problem.into_iter().for_each(|reason| agent.tell(Notice::NotCopied { tab, reason }));
    }
}

impl Call<'_> {
    /// A key in the middle of a secret that a page has put into an editor would make it another text.
    pub async fn focus_holds_secret(&self, tab: &Tab) -> bool {
        let scrubber = self.scrubber();
        scrubber.is_active() && tab.keyboard().focused_texts().await.iter().any(|text| !scrubber.find(text).is_empty())
    }

    /// So would a toolbar's button, so no input leaves the caret there.
    pub async fn move_caret_out_of_secret(&self, tab: &Tab) {
        let page = self.agents().tabs.get(&tab.id).and_then(|used| used.latest.clone());
        if page.is_some_and(|page| shows_secret_as_text(&page)) && self.focus_holds_secret(tab).await {
            tab.keyboard().move_caret_to_end();
        }
    }
}
