//! Work between calls: resting idle tabs, recording where each agent is, and sweeping. With nothing due, it sets no timer.

use crate::Engine;
use crate::settings::Display;
use crate::sweep::Sweeper;
use futures_util::future::join;
use marlin_browser::{Browser, Tab};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// A run of calls leads to one round, not one for each.
const LEAST_INTERVAL: Duration = Duration::from_millis(500);

impl Engine {
    pub(crate) async fn keep_house(self: Arc<Self>) {
        let (mut watch, strays) = self.watch_downloads();
        let rounds = async {
            let mut sweeper = Sweeper::default();
            loop {
                sweeper.sweep_if_due(&self.desk);
                // The owner may have deleted the folder, which the browser then makes again.
                watch.iter_mut().for_each(|watch| drop(watch.renew()));
                let mut next = None;
                if let Some(browser) = self.running_browser() {
                    self.tend(&browser).await;
                    for tab in browser.tabs() {
                        next = next.into_iter().chain(self.rest_if_idle(&browser, &tab).await).min();
                    }
                }
                marlin_os::return_free_memory();
                sleep(LEAST_INTERVAL).await;
                match next {
                    Some(next) => drop(timeout_at(next, self.activity.notified()).await),
                    None => self.activity.notified().await,
                }
            }
        };
        self.stopping.run_until_cancelled(join(rounds, strays)).await;
    }

    /// Returns when to look at the tab again.
    async fn rest_if_idle(&self, browser: &Browser, tab: &Tab) -> Option<Instant> {
        let idle_time = Duration::from_secs(self.settings.sleep_after.get().into());
        let is_in_use = tab.screencaster().is_watched() || self.has_raw_client();
        let Some(_turn) = tab.try_turn().filter(|_| !is_in_use) else { return Some(Instant::now() + idle_time) };
        let is_needed = {
            let mut agents = self.agents.lock();
            let used = agents.tabs.get_mut(&tab.id)?;
            if used.used.elapsed() < idle_time {
                return Some(used.used + idle_time);
            }
            used.latest = None;
            browser.tabs().iter().any(|other| tab.is_linked_to(other) && agents.is_current_for_any(other.id))
        };
        tab.power().doze();
        // A wallet shows its requests in whichever of its pages is open.
        if is_needed || tab.extension().is_some() || !self.settings.low_memory || tab.power().is_asleep() {
            return None;
        }
        drop(timeout(Duration::from_secs(1), tab.power().sleep(self.settings.display == Display::Visible)).await);
        (!tab.power().is_asleep()).then(|| Instant::now() + idle_time)
    }
}
