//! Watches the downloads folder for downloads that the browser does not announce.

use super::supervisor::Supervisor;
use crate::agents::{Agents, Notice};
use crate::desk::Desk;
use marlin_browser::{Download, DownloadOutcome, StrayDownloads, guid_of_partial};
use marlin_os::FolderWatch;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};

/// How often the size of one that is running is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Gives the watch, and the work of following what it finds.
pub(crate) fn watch_strays(
    desk: &Desk,
    supervisor: Arc<Supervisor>,
    agents: Arc<Agents>,
) -> (Option<FolderWatch>, impl Future<Output = ()> + use<>) {
    let (sender, guids) = mpsc::unbounded_channel();
    let watch = FolderWatch::new(desk.downloads(), move |path| {
        if let Some(guid) = guid_of_partial(path) {
            drop(sender.send(guid.to_owned()));
        }
    });
    let watch = watch.inspect_err(|error| {
        tracing::warn!("downloads that no tab announces have no limit: {error}")
    });
    (
        watch.ok(),
        follow(
            StrayDownloads::new(desk.download_folder()),
            guids,
            supervisor,
            agents,
        ),
    )
}

async fn follow(
    mut strays: StrayDownloads,
    mut guids: mpsc::UnboundedReceiver<String>,
    supervisor: Arc<Supervisor>,
    agents: Arc<Agents>,
) {
    let mut writer = Weak::new();
    let mut polls = interval(POLL_INTERVAL);
    polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let news = tokio::select! {
            guid = guids.recv() => {
                let Some(guid) = guid else { return };
                // `running_browser` gives none while a call is fetching it, and this must not miss
                // one.
                let Ok(browser) = supervisor.browser().await else { continue };
                writer = Arc::downgrade(&browser);
                Vec::from_iter(strays.notice(&browser, guid).await)
            }
            _ = polls.tick(), if strays.are_running() => {
                strays.check(writer.upgrade().filter(|browser| !browser.has_exited()).as_deref())
            }
        };
        for outcome in news {
            report(&agents, outcome);
        }
    }
}

/// The likeliest cause is a popup of the tab that was used last.
fn report(agents: &Agents, outcome: DownloadOutcome) {
    let held = agents
        .tabs()
        .into_iter()
        .filter(|(_, tab)| tab.holder.is_some());
    if let Some((tab, _)) = held.max_by_key(|(_, tab)| tab.last_used) {
        agents.notify_about(
            tab,
            Notice::Downloaded(Download {
                tab,
                name: String::new(),
                others: 0,
                outcome,
            }),
        );
    }
}
