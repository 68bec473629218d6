//! Tells the downloads that somebody asked for from those that a page starts by itself.

use super::limits::{self, DownloadLimit};
use crate::Tab;
use crate::network::Phase;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::Instant;

/// A page that saves a file now and then is not held to the count for ever.
const LONGEST_BURST: Duration = Duration::from_hours(1);

/// The browser's own record of real clicks and keys, the owner's included. The page cannot reach into our world.
const READ_ACTIVATION: &str = "() => [navigator.userActivation.hasBeenActive, navigator.userActivation.isActive]";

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
        let next_action = tab.map(|tab| {
            tokio::spawn(async move {
                tab.until(|state| (state.network.phase != Phase::Input).then_some(())).await;
                tab.until(|state| (state.network.phase == Phase::Input).then_some(())).await;
            })
        });
        Self { began: Instant::now(), next_action, tally: Arc::default(), reported: Vec::new() }
    }

    pub fn is_over(&self) -> bool {
        self.began.elapsed() > LONGEST_BURST || self.next_action.as_ref().is_some_and(JoinHandle::is_finished)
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

    /// Finds out whether input led to a download in this frame. Fresh input also starts the count anew.
    pub fn was_asked(&self, tab: Option<&Tab>, frame_id: &str) -> Asked {
        let Some(tab) = tab else { return Arc::new(false.into()) };
        let asked = Arc::new(if is_opened_address(tab, frame_id) { true.into() } else { OnceLock::new() });
        // Input in any frame activates the top one too.
        let world = tab.state.borrow().frames.top().world.clone();
        let answer = asked.clone();
        let tally = self.tally.clone();
        tokio::spawn(async move {
            let (had_input, is_fresh) = match world {
                Some(world) => world.call(READ_ACTIVATION, Vec::new()).await.unwrap_or_default(),
                None => (false, false),
            };
            answer.get_or_init(|| had_input);
            let mut tally = tally.lock();
            tally.page_had_input = had_input;
            if is_fresh {
                tally.in_a_row = 0;
            }
        });
        asked
    }
}

impl Drop for Burst {
    fn drop(&mut self) {
        self.next_action.iter().for_each(JoinHandle::abort);
    }
}

/// Whether an agent or the owner sent the tab to an address that turned out to be a file.
fn is_opened_address(tab: &Tab, frame_id: &str) -> bool {
    let is_new_tab = tab.opener.is_none() && (tab.is_blank() || tab.url().starts_with("chrome://"));
    let is_attended = is_new_tab || tab.is_watched() || tab.state.borrow().network.phase != Phase::Idle;
    // A request for a page, made after the present one came. A link with `download` makes none.
    let arrived = tab.state.borrow().frames.top().world.as_ref().map(|world| world.created);
    let was_leaving = arrived.is_none_or(|arrived| tab.document_exchange(arrived).is_some());
    is_attended && was_leaving && frame_id == tab.target_id
}
