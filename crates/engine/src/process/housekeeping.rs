//! Work between calls: resting idle tabs, getting state onto the disk, and sweeping. With nothing
//! due, it sets no timer.

use super::left_tabs::LeftTabs;
use super::supervisor::Supervisor;
use crate::desk::Sweeper;
use crate::desk::settings::{Display, Settings};
use crate::reply::Result;
use crate::services::Services;
use marlin_browser::{Browser, Tab};
use marlin_os::FolderWatch;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// A run of calls leads to one round, not one for each.
const LEAST_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Housekeeping {
    settings: Settings,
    services: Arc<Services>,
    supervisor: Arc<Supervisor>,
    sweeper: Sweeper,
    /// A digest of the cookies that are known to be on the disk.
    saved_cookies: u64,
}

impl Housekeeping {
    pub fn new(settings: Settings, services: Arc<Services>, supervisor: Arc<Supervisor>) -> Self {
        Self {
            settings,
            services,
            supervisor,
            sweeper: Sweeper::default(),
            saved_cookies: 0,
        }
    }

    /// It never ends by itself.
    pub async fn run(mut self, mut downloads_watch: Option<FolderWatch>) {
        loop {
            self.sweeper.sweep_if_due(&self.services.desk);
            // The owner may have deleted the folder, which the browser then makes again.
            if let Some(watch) = &mut downloads_watch {
                drop(watch.renew());
            }
            let next_round = match self.supervisor.running_browser() {
                Some(browser) => self.tend(&browser).await,
                None => None,
            };
            marlin_os::return_free_memory();
            sleep(LEAST_INTERVAL).await;
            let requested = self.services.wakeups.housekeeping_requested();
            match next_round {
                Some(due) => drop(timeout_at(due, requested).await),
                None => requested.await,
            }
        }
    }

    /// Returns when the next round is due, if one is.
    async fn tend(&mut self, browser: &Arc<Browser>) -> Option<Instant> {
        let Services {
            post_guard,
            restore_guard,
            script_guard,
            ..
        } = &*self.services;
        restore_guard.save_places(browser).await;
        script_guard
            .save()
            .await
            .unwrap_or_else(|failure| tracing::error!("{failure}"));
        self.supervisor
            .briefly(browser, save_cookies(browser, &mut self.saved_cookies))
            .await;
        self.supervisor
            .briefly(
                browser,
                LeftTabs::new(&self.services, browser).close_surplus(),
            )
            .await;
        self.supervisor
            .briefly(browser, post_guard.hold_posts(browser))
            .await;
        let mut due = Vec::new();
        for tab in browser.tabs() {
            due.extend(self.rest_if_idle(browser, &tab).await);
        }
        due.into_iter().min()
    }

    /// Returns when to look at the tab again.
    async fn rest_if_idle(&self, browser: &Browser, tab: &Tab) -> Option<Instant> {
        let Services {
            agents,
            pages,
            raw_clients,
            ..
        } = &*self.services;
        let idle_time = Duration::from_secs(self.settings.sleep_after.get().into());
        let later = Some(Instant::now() + idle_time);
        if tab.screencaster().is_watched() || raw_clients.any() {
            return later;
        }
        let Some(_turn) = tab.try_turn() else {
            return later;
        };
        let last_used = agents.tab(tab.id)?.last_used;
        if last_used.elapsed() < idle_time {
            return Some(last_used + idle_time);
        }
        pages.forget_outlines(tab.id);
        tab.power().doze();
        let mut current_tabs = agents
            .current_tabs()
            .into_iter()
            .filter_map(|current| browser.tab(current));
        let is_needed = current_tabs.any(|current| tab.is_linked_to(&current));
        // A wallet shows its requests in whichever of its pages is open.
        if is_needed
            || tab.extension().is_some()
            || !self.settings.low_memory
            || tab.power().is_asleep()
        {
            return None;
        }
        drop(
            timeout(
                Duration::from_secs(1),
                tab.power().sleep(self.settings.display == Display::Visible),
            )
            .await,
        );
        if tab.power().is_asleep() { None } else { later }
    }
}

/// Gets changed cookies onto the disk, so that a crash undoes no sign-in.
async fn save_cookies(browser: &Browser, saved: &mut u64) -> Result<()> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let cookies = browser.cookies().await?;
    let digests = cookies
        .iter()
        .map(|cookie| hasher.hash_one((&cookie.domain, &cookie.path, &cookie.name, &cookie.value)));
    let digest = digests.fold(0, u64::wrapping_add);
    if std::mem::replace(saved, digest) != digest {
        browser.save_cookies().await?;
    }
    Ok(())
}
