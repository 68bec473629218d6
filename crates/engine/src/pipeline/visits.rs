//! Shows a tab whose turn the call does not have: one that an action opened, or the one behind a
//! tab that it closed.

use crate::observe::{AgentTabs, Observer, Presenter, Show};
use crate::reply::{Draft, Failed, Failure, PartKind, Result};
use crate::services::Services;
use marlin_browser::{Browser, Error as BrowserError, Tab, TabId};
use std::sync::Arc;
use tokio::time::Instant;

pub(super) struct Visits<'v> {
    pub services: &'v Services,
    pub browser: &'v Browser,
    pub agent: &'v str,
    pub tabs: &'v AgentTabs,
    pub observer: &'v Observer,
    pub reply: &'v mut Draft,
}

impl Visits<'_> {
    /// Shows the tab that an action has led to, if it has closed its own or opened another.
    pub async fn follow_to_other_tab(
        &mut self,
        tab: &Arc<Tab>,
        ended: Result<()>,
        requester: Option<TabId>,
        began: Instant,
    ) -> Result<()> {
        match ended {
            // The dialog is what the action led to, and the events tell of it.
            Err(Failure::Browser(BrowserError::Dialog(_))) if !tab.activity().was_aiming() => {
                self.reply.effects.waits_on_dialog = true;
                self.reply
                    .add_line(PartKind::Page, format!("{} is waiting on a dialog", tab.id));
                Ok(())
            }
            Err(Failure::Browser(BrowserError::TabClosed)) => {
                match requester.and_then(|site| self.browser.tab(site)) {
                    // It was a wallet's window, which has answered this site.
                    Some(site) => {
                        self.services.agents.send_back_to(self.agent, site.id);
                        Presenter::await_message(&site).await;
                        self.visit(&site, Show::Changes, Some(began)).await
                    }
                    None => self.visit_opener(tab, Show::Changes, began).await,
                }
            }
            Ok(()) if self.reply.failure().is_none() => {
                match tab
                    .effects()
                    .popup_since(began)
                    .map(|popup| self.browser.tab(popup))
                {
                    Some(Some(popup)) => self.enter_popup(&popup, began).await,
                    // It has closed already, and may have left a download or a message for its
                    // opener.
                    Some(None) => self.visit(tab, Show::ChangesIfAny, Some(began)).await,
                    None => Ok(()),
                }
            }
            other => other,
        }
    }

    /// A tab that an action opened becomes the agent's current one, as it would a person's.
    async fn enter_popup(&mut self, popup: &Arc<Tab>, since: Instant) -> Result<()> {
        self.tabs.move_to(popup);
        match self.visit(popup, Show::Page, Some(since)).await {
            Ok(()) => Ok(()),
            Err(Failure::Browser(BrowserError::TabClosed)) => {
                self.visit_opener(popup, Show::ChangesIfAny, since).await
            }
            // The action itself worked, and must not be repeated.
            Err(failure) => {
                let failed = word_failure(self.services, Some(popup.id), failure);
                self.reply.say(format!(
                    "... the action was done and opened {}, which cannot be shown: {failed}",
                    popup.id
                ));
                Ok(())
            }
        }
    }

    async fn visit_opener(&mut self, closed: &Tab, show: Show, since: Instant) -> Result<()> {
        match closed.opener.and_then(|opener| self.browser.tab(opener)) {
            Some(opener) => self.visit(&opener, show, Some(since)).await,
            None => Ok(()),
        }
    }

    /// Shows a tab whose turn the call does not have yet. `since` is when something was set off
    /// there.
    pub async fn visit(
        &mut self,
        tab: &Arc<Tab>,
        show: Show,
        since: Option<Instant>,
    ) -> Result<()> {
        let _turn = self.tabs.take_turn(tab, self.reply).await?;
        self.tabs.revive(tab).await?;
        let mut action = since.map(|since| tab.settler().follow(since));
        let presenter = Presenter {
            services: self.services,
            browser: self.browser,
            observer: self.observer,
            agent: self.agent,
            tab,
            reply: self.reply,
        };
        let shown = tab
            .unless_blocked(presenter.show(show, action.as_mut()))
            .await;
        tab.frames().release_handles();
        match shown {
            Err(Failure::Browser(BrowserError::Dialog(_))) if since.is_some() => Ok(()),
            other => other,
        }
    }
}

/// Puts a failure in a tab into words that an agent can use.
pub(super) fn word_failure(
    services: &Services,
    tab: Option<TabId>,
    mut failure: Failure,
) -> Failed {
    if let Failure::Browser(BrowserError::Obstructed(node, obstacle)) = failure {
        let known = tab.and_then(|tab| services.refs.known(tab, node));
        let reference = known.map_or("the element".into(), |known| known.to_string());
        failure = Failure::Obstructed {
            reference,
            obstacle,
        };
    }
    Failed::new(failure, &services.secrets.scrubber(tab))
}
