//! What each kind of tool is given. Only the pipeline makes one, and only once policy has allowed
//! the call.

use super::guard::{Guard, Permit};
use crate::observe::{AgentTabs, Observer, Targets};
use crate::reply::{Draft, Result};
use marlin_browser::{Action, Browser, Tab};
use marlin_policy::{Intent, Principal};
use marlin_snapshot::Line;
use std::sync::Arc;

#[non_exhaustive]
pub struct DeskContext<'c> {
    pub principal: &'c Principal,
    pub(crate) browser: &'c Arc<Browser>,
    pub tabs: &'c AgentTabs,
    pub observer: &'c Observer,
    pub(crate) guard: &'c mut Guard,
    pub reply: &'c mut Draft,
}

/// The call does not have the tab's turn.
#[non_exhaustive]
pub struct TabContext<'c> {
    pub tab: &'c Arc<Tab>,
    pub tabs: &'c AgentTabs,
    pub observer: &'c Observer,
    pub reply: &'c mut Draft,
}

#[non_exhaustive]
pub struct ReadContext<'c> {
    pub tab: &'c Arc<Tab>,
    pub targets: Targets,
    pub observer: &'c Observer,
    pub reply: &'c mut Draft,
}

pub struct InputContext<'c> {
    pub principal: &'c Principal,
    pub tab: &'c Arc<Tab>,
    pub targets: Targets,
    /// Follows what the input sets off.
    pub action: &'c mut Action,
    /// The intent that was allowed, and on what terms.
    pub(crate) intent: &'c Intent,
    pub(crate) permit: Permit,
    pub(crate) browser: &'c Browser,
    pub(crate) tabs: &'c AgentTabs,
    pub observer: &'c Observer,
    pub(crate) guard: &'c mut Guard,
    pub reply: &'c mut Draft,
}

impl InputContext<'_> {
    pub(crate) fn quote(&self, text: &str, most: usize) -> String {
        self.observer.quote(self.tab, text, most)
    }

    /// As [`Self::allow`], for an intent that is about no element.
    pub(crate) async fn allow_in_tab(&mut self, intent: &Intent) -> Result<Permit> {
        self.guard
            .judge_on_page(self.observer, intent, self.tab, None)
            .await
    }

    /// Puts an intent to policy that only comes up while the tool acts.
    pub(crate) async fn allow(&mut self, intent: &Intent, target: &Line) -> Result<Permit> {
        self.observer.check_address(&self.tab.url())?;
        self.guard
            .judge_on_page(self.observer, intent, self.tab, Some(target))
            .await
    }
}
