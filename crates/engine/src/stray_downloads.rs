//! Watches the downloads folder for downloads that the browser does not announce.

use crate::Engine;
use marlin_browser::{Download, DownloadOutcome, Event, StrayDownloads, guid_of_partial};
use marlin_os::FolderWatch;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};

/// How often the size of one that is running is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

impl Engine {
    /// Gives the watch, and the work of following what it finds.
    pub(crate) fn watch_downloads(&self) -> (Option<FolderWatch>, impl Future<Output = ()>) {
        let (sender, guids) = mpsc::unbounded_channel();
        let watch = FolderWatch::new(self.desk.downloads(), move |path| {
            if let Some(guid) = guid_of_partial(path) {
                drop(sender.send(guid.to_owned()));
            }
        });
        let watch = watch.inspect_err(|error| tracing::warn!("downloads that no tab announces have no limit: {error}"));
        (watch.ok(), self.follow_strays(guids))
    }

    async fn follow_strays(&self, mut guids: mpsc::UnboundedReceiver<String>) {
        let mut strays = StrayDownloads::new(self.desk.download_folder());
        let mut writer = Weak::new();
        let mut polls = interval(POLL_INTERVAL);
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let news = tokio::select! {
                guid = guids.recv() => {
                    let Some(guid) = guid else { return };
                    // `running_browser` gives none while a call is fetching it, and this must not miss one.
                    let Ok(browser) = self.browser().await else { continue };
                    writer = Arc::downgrade(&browser);
                    Vec::from_iter(strays.notice(&browser, guid).await)
                }
                _ = polls.tick(), if strays.are_running() => {
                    strays.check(writer.upgrade().filter(|browser| !browser.has_exited()).as_deref())
                }
            };
            news.into_iter().for_each(|outcome| self.report_stray(outcome));
        }
    }

    /// The likeliest cause is a popup of the tab that was used last.
    fn report_stray(&self, outcome: DownloadOutcome) {
        let mut agents = self.agents.lock();
        let owned = agents.tabs.iter().filter(|(_, used)| used.owner.is_some());
        if let Some((&tab, _)) = owned.max_by_key(|(_, used)| used.used) {
            agents.hear(Event::Downloaded(Download { tab, name: String::new(), others: 0, outcome }));
        }
    }
}
