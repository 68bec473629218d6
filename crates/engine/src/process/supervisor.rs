//! Starts, replaces and stops the desk's browser. Asking how it is never waits for any of that.

use super::current::CurrentBrowser;
use super::launcher::Launcher;
use crate::reply::{Failure, Result};
use crate::wakeups::Wakeups;
use marlin_browser::Browser;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// A browser whose own process is silent for this long is ended. A stuck page is blamed only later.
const HUNG_AFTER: Duration = Duration::from_secs(8);
/// How long the owner's questions wait for the browser, and how long a call runs before the browser
/// is checked.
const BRIEF: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BrowserState {
    #[default]
    Running,
    Starting,
    /// It has not answered just now, and is replaced if that lasts.
    Silent,
    Ended,
}

/// A desk has one browser at most.
pub(crate) struct Supervisor {
    current: Arc<CurrentBrowser>,
    launcher: Launcher,
    wakeups: Arc<Wakeups>,
    stopping: CancellationToken,
    /// Held while a browser starts or stops, and only by a task of its own, which nothing else can
    /// hold up.
    changing: Mutex<()>,
    /// Held while a slow browser is checked.
    checking: Arc<Mutex<()>>,
}

/// Ends a browser that does not answer, and tells whether it did.
pub(crate) async fn end_if_hung(browser: &Browser) -> bool {
    let is_hung = !browser.answers_within(HUNG_AFTER).await;
    if is_hung {
        browser.kill().await;
    }
    is_hung
}

/// Ends once the browser has stopped answering.
pub(crate) async fn until_hung(browser: &Browser) {
    loop {
        sleep(BRIEF).await;
        if !browser.answers_within(HUNG_AFTER).await {
            return;
        }
    }
}

impl Supervisor {
    pub fn new(
        current: Arc<CurrentBrowser>,
        launcher: Launcher,
        wakeups: Arc<Wakeups>,
        stopping: CancellationToken,
    ) -> Self {
        Self {
            current,
            launcher,
            wakeups,
            stopping,
            changing: Mutex::default(),
            checking: Arc::default(),
        }
    }

    pub fn running_browser(&self) -> Option<Arc<Browser>> {
        self.current.running()
    }

    /// The running browser, started anew if it has ended.
    pub async fn browser(self: &Arc<Self>) -> Result<Arc<Browser>> {
        if !self.stopping.is_cancelled()
            && let Some(browser) = self.running_browser()
        {
            return Ok(browser);
        }
        let this = self.clone();
        let (done, launched) = oneshot::channel();
        tokio::spawn(async move {
            let _turn = this.changing.lock().await;
            if !done.is_closed() {
                let launched = this.stopping.run_until_cancelled(this.launch()).await;
                drop(done.send(launched.unwrap_or(Err(Failure::Cancelled))));
            }
        });
        launched.await.map_err(|_| Failure::Fault)?
    }

    /// The caller holds `changing`, or is the only one who knows of this supervisor yet.
    pub async fn launch(&self) -> Result<Arc<Browser>> {
        if let Some(browser) = self.running_browser() {
            return Ok(browser);
        }
        if let Some(ended) = self.current.take() {
            tracing::warn!("the browser has ended; starting it again");
            ended.close().await;
        }
        let browser = self.launcher.launch().await?;
        self.current.set(browser.clone());
        self.wakeups.notify_owner();
        Ok(browser)
    }

    pub async fn close_browser(&self) {
        let _turn = self.changing.lock().await;
        if let Some(browser) = self.current.take() {
            self.launcher.close(&browser).await;
        }
    }

    /// Gives a browser a moment for some work. One that takes longer is checked, and ended if it
    /// has hung.
    pub async fn briefly(&self, browser: &Arc<Browser>, work: impl Future) -> bool {
        let is_done = timeout(BRIEF, work).await.is_ok();
        if !is_done && let Ok(turn) = self.checking.clone().try_lock_owned() {
            let browser = browser.clone();
            tokio::spawn(async move {
                end_if_hung(&browser).await;
                drop(turn);
            });
        }
        is_done
    }

    pub async fn browser_state(&self) -> BrowserState {
        match self.running_browser() {
            Some(browser)
                if self
                    .briefly(&browser, browser.answers_within(HUNG_AFTER))
                    .await =>
            {
                BrowserState::Running
            }
            Some(_) => BrowserState::Silent,
            None if self.changing.try_lock().is_err() => BrowserState::Starting,
            None => BrowserState::Ended,
        }
    }
}
