//! Each agent's own clipboard, and the guard against moving a part of a secret, which no scrubber would know.

use crate::call::Call;
use crate::events::Notice;
use crate::{Engine, Result};
use marlin_browser::{Copied, Tab, TabId};
use marlin_policy::Refusal;
use marlin_snapshot::{Line, NodeKey, Page};
use marlin_vault::MASK;
use std::sync::Arc;

/// In bytes, for the text and for its markup.
const LONGEST_COPY: usize = 1 << 20;

fn shows_secret(line: &Line) -> bool {
    !line.is_password && [&line.meaning.name, &line.value].iter().any(|text| text.contains(MASK))
}

/// Outside a password field, where a selection can take some of it.
pub(crate) fn shows_secret_as_text(page: &Page) -> bool {
    page.lines.iter().any(shows_secret)
}

impl Engine {
    /// It goes to the agent that last acted in the tab.
    pub(crate) fn keep_copy(&self, tab: TabId, mut content: Copied) {
        let holds_secret = !self.secrets.lock().scrubber(Some(tab)).find(&content.text).is_empty();
        let mut agents = self.agents.lock();
        let Some(used) = agents.tabs.get(&tab) else { return };
        let Some(actor) = used.actor.clone() else { return };
        let mut seen = used.latest.iter().chain(used.views.values().map(|view| &view.page));
        let problem = if holds_secret || seen.any(|page| shows_secret_as_text(page)) {
            Some("the page shows a secret")
        } else {
            (content.text.len() > LONGEST_COPY).then_some("it is over 1 MB")
        };
        if content.html.len() > LONGEST_COPY {
            content.html.clear();
        }
        let agent = agents.agent(&actor);
        agent.clipboard = problem.is_none().then(|| Arc::new(content));
        problem.into_iter().for_each(|reason| agent.tell(Notice::NotCopied { tab, reason }));
    }
}

impl Call<'_> {
    /// A key in the middle of a secret that a page has put into an editor would make it another text.
    pub async fn check_focus_shows_no_secret(&self, tab: &Tab, focus: Option<NodeKey>) -> Result<()> {
        let Some(node) = focus.filter(|_| self.scrubber().is_active()) else { return Ok(()) };
        let page = self.glance(tab).await?;
        let edits_secret =
            page.lines_of(node).any(|(_, line)| line.takes_text && !line.is_password && line.value.contains(MASK));
        if edits_secret { Err(Refusal::PartOfSecret.into()) } else { Ok(()) }
    }
}
