//! Starts, replaces and stops the desk's browser. Asking how it is never waits for any of that.

use crate::engine::launch_options;
use crate::{Engine, Failure, Result};
use marlin_browser::{Browser, LaunchOptions};
use marlin_os::Lock;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

/// A browser whose own process is silent for this long is ended. A stuck page is blamed only later.
const HUNG_AFTER: Duration = Duration::from_secs(8);
/// How long the owner's questions wait for the browser, and how long a call runs before the browser is checked.
const BRIEF: Duration = Duration::from_millis(500);
/// For all that is done between `stop` and the browser's own way out.
const LAST_WORK: Duration = Duration::from_secs(3);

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

#[derive(Default)]
pub(crate) struct Supervisor {
    current: Mutex<Option<Arc<Browser>>>,
    /// Held while a browser starts or stops, and only by a task of its own, which nothing else can hold up.
    changing: tokio::sync::Mutex<()>,
    checking: Arc<tokio::sync::Mutex<()>>,
    /// A digest of the cookies that are known to be on the disk.
    saved_cookies: Mutex<u64>,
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

impl Engine {
    pub(crate) fn running_browser(&self) -> Option<Arc<Browser>> {
        self.supervisor.current.lock().clone().filter(|browser| !browser.has_exited())
    }

    /// The running browser, started anew if it has ended.
    pub(crate) async fn browser(&self) -> Result<Arc<Browser>> {
        if let Some(browser) = self.running_browser().filter(|_| !self.stopping.is_cancelled()) {
            return Ok(browser);
        }
        let engine = self.this.upgrade().ok_or(Failure::Cancelled)?;
        let (done, launched) = oneshot::channel();
        tokio::spawn(async move {
            let _turn = engine.supervisor.changing.lock().await;
            if !done.is_closed() {
                let launching = engine.stopping.run_until_cancelled(engine.launch_browser());
                drop(done.send(launching.await.unwrap_or(Err(Failure::Cancelled))));
            }
        });
        launched.await.map_err(|_| Failure::Fault)?
    }

    pub(crate) async fn launch_browser(&self) -> Result<Arc<Browser>> {
        if let Some(browser) = self.running_browser() {
            return Ok(browser);
        }
        let ended = self.supervisor.current.lock().take();
        if let Some(ended) = ended {
            tracing::warn!("the browser has ended; starting it again");
            ended.close().await;
        }
        // A browser that lost its daemon may still be writing the profile.
        drop(timeout(HUNG_AFTER, Lock::take(&self.desk.file("browser.lock"))).await);
        self.forget_tabs_if_barred()?;
        let profile = self.desk.profile();
        let was_used_unseen = self.site_book.lock().sites.was_used_unseen();
        let visited = was_used_unseen.then(|| marlin_browser::visited_origins(&profile));
        let visited = visited.transpose().map_err(Failure::file(&profile))?;

        let engine = self.this.clone();
        let hear = move |event| {
            if let Some(engine) = engine.upgrade() {
                engine.hear(event);
            }
        };
        let options = launch_options(&self.desk, &self.settings, &self.memory.lock().record)?;
        let watched_sites = self.site_book.lock().sites.scripted();
        let options = LaunchOptions { first_tab: self.next_ids().1, watched_sites, ..options };
        let browser = Arc::new(Browser::launch(options, hear).await?);
        tracing::info!("started {}", browser.product());
        self.load_extensions(&browser).await;
        if let Some(visited) = visited {
            self.take_file_access_away(&browser).await;
            self.review_profile(&browser, visited).await?;
        }
        self.take_in_restored_tabs(&browser).await?;
        *self.supervisor.current.lock() = Some(browser.clone());
        self.tell_owner();
        Ok(browser)
    }

    pub(crate) async fn close_browser(&self) {
        let _turn = self.supervisor.changing.lock().await;
        let Some(browser) = self.supervisor.current.lock().take() else { return };
        self.remember_places(&browser);
        if browser.answers_within(LAST_WORK).await {
            drop(timeout(LAST_WORK, self.close_tabs_unfit_to_restore(&browser)).await);
        } else {
            browser.kill().await;
        }
        browser.close().await;
    }

    /// Gives a browser a moment for some work. One that takes longer is checked, and ended if it has hung.
    pub(crate) async fn briefly(&self, browser: &Arc<Browser>, work: impl Future) -> bool {
        let is_done = timeout(BRIEF, work).await.is_ok();
        if !is_done && let Ok(turn) = self.supervisor.checking.clone().try_lock_owned() {
            let browser = browser.clone();
            tokio::spawn(async move {
                end_if_hung(&browser).await;
                drop(turn);
            });
        }
        is_done
    }

    pub(crate) async fn browser_state(&self) -> BrowserState {
        match self.running_browser() {
            Some(browser) if self.briefly(&browser, browser.answers_within(HUNG_AFTER)).await => BrowserState::Running,
            Some(_) => BrowserState::Silent,
            None if self.supervisor.changing.try_lock().is_err() => BrowserState::Starting,
            None => BrowserState::Ended,
        }
    }

    /// Gets changed cookies onto the disk, so that a crash undoes no sign-in.
    pub(crate) async fn save_cookies(&self, browser: &Browser) -> Result<()> {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let cookies = browser.cookies().await?;
        let digests =
            cookies.iter().map(|cookie| hasher.hash_one((&cookie.domain, &cookie.path, &cookie.name, &cookie.value)));
        let digest = digests.fold(0, u64::wrapping_add);
        if std::mem::replace(&mut *self.supervisor.saved_cookies.lock(), digest) != digest {
            browser.save_cookies().await?;
        }
        Ok(())
    }
}
