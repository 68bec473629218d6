//! The desk as one principal has it: a way to make calls, and what code that strings calls together
//! must know between them.

use crate::agents::View;
use crate::calls::CallRecord;
use crate::desk::Desk;
use crate::guards::locate_file;
use crate::observe::Observer;
use crate::pipeline::{self, Announce, Completed, Request};
use crate::process::Supervisor;
use crate::reply::{Code, Ref, Result};
use crate::services::Services;
use futures_util::future::BoxFuture;
use marlin_browser::{Tab, TabId};
use marlin_policy::{Intent, Principal, Refusal, Verdict};
use marlin_snapshot::{Line, NodeKey};
use marlin_vault::Scrubber;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub struct Session {
    services: Arc<Services>,
    supervisor: Arc<Supervisor>,
    principal: Principal,
}

/// The pages as an agent last saw them.
#[derive(Default)]
pub struct Views(Vec<(TabId, Arc<View>)>);

impl Session {
    pub(crate) fn new(
        services: Arc<Services>,
        supervisor: Arc<Supervisor>,
        principal: Principal,
    ) -> Self {
        Self {
            services,
            supervisor,
            principal,
        }
    }

    pub fn agent(&self) -> &str {
        self.principal.agent()
    }

    /// Waits for the owner for as long as a card is up. Dropping the future cancels the call.
    pub fn call<'c>(
        &'c self,
        request: Request,
        announce: Announce<'c>,
    ) -> BoxFuture<'c, Completed> {
        Box::pin(pipeline::run(
            &self.services,
            &self.supervisor,
            &self.principal,
            request,
            announce,
        ))
    }

    /// Lists a failure for the owner that was no single call's, such as that of a step's checks.
    pub fn report_failure(&self, tool: &'static str, tab: Option<TabId>, target: &str, code: Code) {
        let record = CallRecord {
            tab,
            failure: Some(code),
            ..CallRecord::new(self.agent(), tool)
        };
        self.services.activity.add_as(&record, target);
    }

    /// Knows all passwords, and with a tab, its tokens.
    pub fn scrubber(&self, tab: Option<TabId>) -> Arc<Scrubber> {
        self.services.secrets.scrubber(tab)
    }

    /// A file whose content is to go into pages. It must be one that the caller could upload
    /// unasked.
    pub async fn admit_file(&self, path: &Path) -> Result<PathBuf> {
        let file = locate_file(&self.principal, path)?;
        let intent = Intent::Upload {
            files: vec![file.clone()],
        };
        match self.services.policy.decide(&self.principal, &intent, None) {
            Verdict::Allow => {}
            Verdict::Refuse(refusal) => return Err(refusal.into()),
            Verdict::Ask(_) => return Err(Refusal::FileOutOfReach(file).into()),
        }
        self.check_download(&file).await?;
        Ok(file)
    }

    /// Refuses a download that holds a secret, since its content is to go into pages.
    pub async fn check_download(&self, path: &Path) -> Result<()> {
        let file = locate_file(&self.principal, path)?;
        self.services.vault.refresh().await;
        let browser = self.supervisor.browser().await?;
        self.services
            .uploads
            .check_downloads(&browser, &[file])
            .await
    }

    pub fn desk(&self) -> &Desk {
        &self.services.desk
    }

    /// `t2 is at https://shop.example/pay`, for a reply that shows no page.
    pub fn whereabouts(&self) -> Option<String> {
        let browser = self.supervisor.running_browser()?;
        let tab = browser.tab(self.current_tab()?)?;
        let observer = Observer::new(self.services.clone(), browser, self.agent());
        Some(observer.whereabouts(&tab))
    }

    pub fn may_read(&self, address: &str) -> bool {
        self.services.policy.may_read(address)
    }
}

/// Tabs.
impl Session {
    pub fn current_tab(&self) -> Option<TabId> {
        self.services.agents.current_tab(self.agent())
    }

    /// `None` if it is not open. It is for watching: input goes through [`Session::call`].
    pub fn tab(&self, id: TabId) -> Option<Arc<Tab>> {
        self.supervisor.running_browser()?.tab(id)
    }

    /// Tabs that open from now on have this id or a higher one.
    pub fn next_tab(&self) -> TabId {
        TabId(self.services.agents.next_tab())
    }

    /// The agent's own, but for those that the owner has taken over.
    pub fn own_tabs(&self) -> Vec<TabId> {
        let mut tabs = self.services.agents.tabs();
        tabs.retain(|&id, tab| {
            tab.holder.as_deref() == Some(self.agent()) && !self.services.takeovers.owner_has(id)
        });
        tabs.into_keys().collect()
    }

    pub fn acted_last_in(&self, tab: TabId) -> bool {
        self.services
            .agents
            .tab(tab)
            .is_some_and(|tab| tab.actor.as_deref() == Some(self.agent()))
    }

    /// Whether one of these origins has a worker that outlives its pages. True if the browser
    /// cannot tell.
    pub async fn has_lasting_worker(&self, origins: &[String]) -> bool {
        let Some(browser) = self.supervisor.running_browser() else {
            return false;
        };
        let is_near = |worker: &String| {
            marlin_policy::parse_origin(worker).is_some_and(|at| origins.contains(&at))
        };
        browser
            .lasting_workers()
            .await
            .map_or(true, |workers| workers.iter().any(is_near))
    }
}

/// What the agent has seen. It does not see the replies between a batch's steps.
impl Session {
    pub fn place_of(&self, reference: Ref) -> Option<(TabId, NodeKey)> {
        self.services.refs.place_of(reference).ok()
    }

    pub fn seen_element(&self, reference: Ref) -> Option<Line> {
        self.services.refs.seen(self.agent(), reference)
    }

    /// Holds a ref to what [`Session::seen_element`] gave earlier.
    pub fn restore_element(&self, reference: Ref, element: &Line) {
        if let Some((tab, _)) = self.place_of(reference) {
            self.services.refs.show(self.agent(), tab, element);
        }
    }

    pub fn views(&self) -> Views {
        Views(self.services.pages.views_of(self.agent()))
    }

    /// The next reply tells the changes since then.
    pub fn restore_views(&self, Views(views): Views) {
        self.services.pages.forget_views_of(self.agent());
        for (tab, view) in views {
            self.services.pages.set_view(self.agent(), tab, view);
        }
    }
}
