//! Who called what, on which element, with what verdict and what result.

use crate::desk::{Desk, audit, blocking};
use crate::reply::{Code, Effects, Ref, Result};
use marlin_browser::TabId;
use marlin_snapshot::{Line, Page, Rect};
use marlin_vault::Scrubber;
use serde_json::Value;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// The pipeline fills it in as the call goes on. It holds typed text, so it is never stored whole.
#[derive(Default)]
pub struct CallRecord {
    pub agent: String,
    pub tool: &'static str,
    /// As the caller gave them.
    pub arguments: Value,
    /// Each ref's element, as the agent knew it when it called.
    pub elements: HashMap<Ref, Line>,
    pub tab: Option<TabId>,
    /// The element that the call was aimed at, as it was found, and the viewport that it was seen
    /// in.
    pub target: Option<(Line, Rect)>,
    /// The site that the call is about, once policy has seen it.
    pub origin: Option<String>,
    /// The name of the secret, extension or wallet request that it uses.
    pub subject: Option<String>,
    pub(crate) current_tab_before: Option<TabId>,
    pub before: TabState,
    pub after: TabState,
    /// `None` if the call worked.
    pub failure: Option<Code>,
    pub effects: Effects,
}

/// The tab that a call begins or ends in.
#[derive(Default)]
pub struct TabState {
    pub tab: Option<TabId>,
    /// `None` if tools may not read it. It is not scrubbed.
    pub url: Option<String>,
    pub page: Option<Arc<Page>>,
    /// The message of an open dialog. It is not scrubbed.
    pub dialog: Option<String>,
    /// Knows the tab's tokens, even once the tab has closed.
    pub scrubber: Arc<Scrubber>,
}

/// A point in a call that the audit log has a line for.
#[derive(Clone, Copy)]
pub(crate) enum Milestone {
    Allowed,
    Approved,
    /// The owner has had a site's data erased.
    Cleared,
    SignedIn,
    Confirmed,
    NotSigned,
    Failed(Code),
}

impl fmt::Display for Milestone {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Allowed => "allowed",
            Self::Approved => "approved",
            Self::Cleared => "cleared",
            Self::SignedIn => "signed in",
            Self::Confirmed => "confirmed",
            Self::NotSigned => "not signed",
            Self::Failed(code) => return code.fmt(out),
        })
    }
}

impl CallRecord {
    pub(crate) fn new(agent: &str, tool: &'static str) -> Self {
        Self {
            agent: agent.to_owned(),
            tool,
            ..Self::default()
        }
    }

    /// Writes the record as it stands to the audit log, without the arguments and the pages.
    pub(crate) async fn audit(&self, desk: &Desk, milestone: Milestone) -> Result<()> {
        let entry = audit::Entry {
            agent: self.agent.clone(),
            action: self.tool,
            origin: self.origin.clone(),
            name: self.subject.clone(),
            outcome: milestone.to_string(),
        };
        let desk = desk.clone();
        blocking(move || audit::record(&desk, entry)).await
    }
}
