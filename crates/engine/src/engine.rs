//! One desk at work, from its start to its stop.

use crate::agents::Notice;
use crate::desk::Desk;
use crate::desk::settings::{Display, Settings};
use crate::owner_desk::OwnerDesk;
use crate::process::{
    BrowserState, CurrentBrowser, Housekeeping, Launcher, Router, Supervisor, watch_strays,
};
use crate::reply::Result;
use crate::secrets::VaultCache;
use crate::services::Services;
use crate::session::Session;
use crate::wakeups::Wakeups;
use futures_util::future::join;
use marlin_browser::{Download, DownloadOutcome, TabId};
use marlin_policy::Principal;
use marlin_vault::Scrubber;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// An agent thinks between its calls, so it counts as at work for this long after one.
const THINKING_TIME: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Engine {
    display: Display,
    services: Arc<Services>,
    supervisor: Arc<Supervisor>,
    stopping: CancellationToken,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// `None` between the browser's end and the next call.
    pub browser: Option<String>,
    pub browser_pid: Option<u32>,
    #[serde(default)]
    pub browser_state: BrowserState,
    pub display: String,
    pub tabs: usize,
    pub agents: usize,
}

/// Something that a restart would break.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Busy {
    #[error("a request is waiting for your answer")]
    Approval,
    #[error("an agent's call is running")]
    Call,
    #[error("you have taken over a tab")]
    TakenOver,
    #[error("a raw DevTools client is attached")]
    RawClient,
    /// With the time until it counts as finished.
    #[error("an agent is between two calls")]
    Thinking(Duration),
}

impl Engine {
    /// Starts the desk's browser. The caller sees to it that only one engine runs for a desk.
    pub async fn start(desk: Desk, settings: Settings) -> Result<Self> {
        desk.create()?;
        desk.check_not_browsed()?;
        let services = Arc::new(Services::open(desk, &settings)?);
        if services.record.read(|record| record.running) {
            services.agents.notify_all(|| Notice::DeskRestarted);
        }
        // The password store is on record before a browser has used it.
        services
            .record
            .update(|record| record.running = true)
            .await?;

        let stopping = CancellationToken::new();
        let current = Arc::new(CurrentBrowser::default());
        let launcher = Launcher::new(
            settings.clone(),
            services.clone(),
            Router::new(services.clone(), current.clone()),
        );
        let supervisor = Arc::new(Supervisor::new(
            current,
            launcher,
            services.wakeups.clone(),
            stopping.clone(),
        ));
        let engine = Self {
            display: settings.display,
            services,
            supervisor,
            stopping,
        };
        if let Err(failure) = engine.supervisor.launch().await {
            engine.stop().await;
            return Err(failure);
        }
        engine.start_housekeeping(settings);
        Ok(engine)
    }

    fn start_housekeeping(&self, settings: Settings) {
        let (watch, strays) = watch_strays(
            &self.services.desk,
            self.supervisor.clone(),
            self.services.agents.clone(),
        );
        let rounds =
            Housekeeping::new(settings, self.services.clone(), self.supervisor.clone()).run(watch);
        tokio::spawn(
            self.stopping
                .clone()
                .run_until_cancelled_owned(join(rounds, strays)),
        );
    }

    /// Ends all calls, and returns when the browser has saved its state and gone.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.supervisor.close_browser().await;
        let next_ref = self.services.refs.next_number();
        let next_tab = self.services.agents.next_tab();
        let saving = self.services.record.update(move |record| {
            record.running = false;
            record.next_ref = next_ref;
            record.next_tab = next_tab;
        });
        let saved = saving.await.and(self.services.script_guard.save().await);
        saved.unwrap_or_else(|failure| tracing::error!("{failure}"));
    }

    /// It is cancelled when the desk stops.
    pub fn stopping(&self) -> CancellationToken {
        self.stopping.child_token()
    }

    pub fn session(&self, principal: Principal) -> Session {
        Session::new(self.services.clone(), self.supervisor.clone(), principal)
    }

    pub fn for_owner(&self) -> OwnerDesk {
        OwnerDesk::new(self.services.clone(), self.supervisor.clone())
    }

    pub fn desk(&self) -> &Desk {
        &self.services.desk
    }

    pub fn vault(&self) -> &VaultCache {
        &self.services.vault
    }

    pub fn wakeups(&self) -> &Wakeups {
        &self.services.wakeups
    }

    /// Knows every password that is stored or has been typed.
    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.services.secrets.scrubber(None)
    }

    /// Forgets an agent that has left. A few of the tabs that agents have left stay open for the
    /// next.
    pub fn release(&self, agent: &str) {
        self.services.agents.release(agent);
        self.services.pages.forget_views_of(agent);
        self.services.wakeups.request_housekeeping();
    }

    /// Whose download it was is not on record, so every agent of the last run is told.
    pub fn report_lost_download(&self) {
        let lost = || Download {
            tab: TabId(0),
            name: String::new(),
            others: 0,
            outcome: DownloadOutcome::DeskEnded,
        };
        self.services
            .agents
            .notify_all(|| Notice::Downloaded(lost()));
    }

    pub async fn status(&self) -> Status {
        let browser = self.supervisor.running_browser();
        let display = match browser
            .as_ref()
            .and_then(|browser| browser.no_desktop.as_ref())
        {
            Some(reason) => format!("headless, because {reason}"),
            None => format!("{:?}", self.display).to_lowercase(),
        };
        let browser_state = self.supervisor.browser_state().await;
        Status {
            browser: browser.as_ref().map(|browser| browser.product().to_owned()),
            browser_pid: browser.and_then(|browser| browser.process_id()),
            browser_state,
            display,
            tabs: self.services.agents.tabs().len(),
            agents: self.services.agents.count(),
        }
    }

    pub fn busy(&self) -> Option<Busy> {
        let Services {
            agents,
            approvals,
            load,
            raw_clients,
            takeovers,
            ..
        } = &*self.services;
        if !approvals.cards().is_empty() {
            Some(Busy::Approval)
        } else if load.has_running_call() {
            Some(Busy::Call)
        } else if agents
            .tabs()
            .into_keys()
            .any(|tab| takeovers.owner_has(tab))
        {
            Some(Busy::TakenOver)
        } else if raw_clients.any() {
            Some(Busy::RawClient)
        } else {
            THINKING_TIME
                .checked_sub(load.time_since_last_call()?)
                .map(Busy::Thinking)
        }
    }
}
