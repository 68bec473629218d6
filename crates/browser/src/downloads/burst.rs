//! Tells the downloads that somebody asked for from those that a page starts by itself.

use crate::downloads::limits::{self, DownloadLimit};
use crate::page::api::GetUserActivation;
use crate::page::types::UserActivation;
use crate::settle::activity::Phase;
use crate::tab::Tab;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::Instant;

/// A page that saves a file now and then is not held to the count for ever.
const LONGEST_BURST: Duration = Duration::from_hours(1);

/// Whether input asked for a download. It is unset until the page has answered.
pub(super) type Asked = Arc<OnceLock<bool>>;

/// The downloads of one tab since an agent's last input to it.
pub(super) struct Burst {
    began: Instant,
    next_action: Option<JoinHandle<()>>,
    tally: Arc<Mutex<Tally>>,
    reported: Vec<DownloadLimit>,
}

#[derive(Default)]
struct Tally {
    in_a_row: usize,
    page_had_input: bool,
}

impl Burst {
    pub fn new(tab: Option<Arc<Tab>>) -> Self {
        let next_action =
            tab.map(|tab| tokio::spawn(async move { tab.activity().next_input().await }));
        Self {
            began: Instant::now(),
            next_action,
            tally: Arc::default(),
            reported: Vec::new(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.began.elapsed() > LONGEST_BURST
            || self
                .next_action
                .as_ref()
                .is_some_and(JoinHandle::is_finished)
    }

    /// Counts one more download, beside so many that are running.
    pub fn admit(&mut self, running: usize) -> Result<(), DownloadLimit> {
        let mut tally = self.tally.lock();
        limits::check_count(tally.in_a_row, running, tally.page_had_input)?;
        tally.in_a_row += 1;
        Ok(())
    }

    /// Only the first refusal for each limit is worth a line.
    pub fn should_report(&mut self, limit: DownloadLimit) -> bool {
        let is_new = !self.reported.contains(&limit);
        if is_new {
            self.reported.push(limit);
        }
        is_new
    }

    /// Finds out whether input led to a download in this frame. Fresh input also starts the count
    /// anew.
    pub fn was_asked(&self, tab: Option<&Tab>, frame_id: &str) -> Asked {
        let Some(tab) = tab else {
            return Arc::new(false.into());
        };
        let asked = Arc::new(if is_opened_address(tab, frame_id) {
            true.into()
        } else {
            OnceLock::new()
        });
        // Input in any frame activates the top one too.
        let world = tab.frames().current_top_world();
        let answer = asked.clone();
        let tally = self.tally.clone();
        tokio::spawn(async move {
            let activation = match world {
                Some(world) => world.call(GetUserActivation {}).await.unwrap_or_default(),
                None => UserActivation::default(),
            };
            answer.get_or_init(|| activation.has_been_active);
            let mut tally = tally.lock();
            tally.page_had_input = activation.has_been_active;
            if activation.is_active {
                tally.in_a_row = 0;
            }
        });
        asked
    }
}

impl Drop for Burst {
    fn drop(&mut self) {
        if let Some(waiting) = &self.next_action {
            waiting.abort();
        }
    }
}

/// Whether an agent or the owner sent the tab to an address that turned out to be a file.
fn is_opened_address(tab: &Tab, frame_id: &str) -> bool {
    let is_new_tab = tab.opener.is_none() && (tab.is_blank() || tab.url().starts_with("chrome://"));
    let is_attended =
        is_new_tab || tab.screencaster().is_watched() || tab.activity().phase() != Phase::Idle;
    // A request for a page, made after the present one came. A link with `download` makes none.
    let arrived = tab.frames().current_top_world().map(|world| world.created);
    let was_leaving =
        arrived.is_none_or(|arrived| tab.network().document_exchange_since(arrived).is_some());
    is_attended && was_leaving && frame_id == tab.frames().top_id()
}
