//! Going to an address, and through a tab's history.

use crate::page::world::value;
use crate::tab::Lifecycle;
use crate::tab::frames::Loading;
use crate::tab::settle;
use crate::{Error, Result, Tab};
use marlin_cdp::commands::*;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout};

const SERVER_LIMIT: Duration = Duration::from_secs(25);

/// An entry in a tab's history.
pub struct HistoryEntry {
    id: i64,
    pub url: String,
}

impl Tab {
    /// Returns once the new document has arrived, or the address has turned out to be a download.
    pub async fn navigate(&self, url: &str) -> Result<()> {
        let navigation = timeout(SERVER_LIMIT, self.session.send(Navigate { url: url.to_owned() })).await;
        let navigation = navigation.map_err(|_| self.give_up_loading())??;
        match navigation.error_text {
            Some(reason) if !navigation.is_download => {
                // The error page comes a moment later, and would surprise the next call.
                drop(self.committed().await);
                Err(Error::NavigationFailed { url: url.to_owned(), reason })
            }
            _ => Ok(()),
        }
    }

    /// The entry so many steps from the present one.
    pub async fn history_entry(&self, steps: isize) -> Result<Option<HistoryEntry>> {
        let history = self.session.send(GetHistory {}).await?;
        let entry =
            history.current_index.checked_add_signed(steps).and_then(|index| history.entries.into_iter().nth(index));
        Ok(entry.map(|entry| HistoryEntry { id: entry.id, url: entry.url }))
    }

    pub async fn go_to(&self, visit: &HistoryEntry) -> Result<()> {
        self.expect_navigation();
        Ok(self.session.send(GoToHistoryEntry { entry_id: visit.id }).await.map(drop)?)
    }

    /// The addresses of all its entries.
    pub async fn history(&self) -> Result<Vec<String>> {
        Ok(self.session.send(GetHistory {}).await?.entries.into_iter().map(|entry| entry.url).collect())
    }

    pub async fn clear_history(&self) -> Result<()> {
        Ok(self.session.send(ResetHistory {}).await.map(drop)?)
    }

    pub(crate) fn expect_navigation(&self) {
        self.state.send_modify(|state| state.frames.set_top(Loading::Expected));
    }

    /// Waits until the tab is not on its way to another document.
    pub async fn committed(&self) -> Result<()> {
        let arrived = self.until(|state| (!state.frames.top_is_leaving()).then_some(()));
        timeout(SERVER_LIMIT, arrived).await.map_err(|_| self.give_up_loading())
    }

    /// Calls a function of the page that waits for at most `time`. Another document ends the wait too.
    pub(crate) async fn wait_in_page(&self, function: &str, time: Duration) {
        drop(self.committed().await);
        let waiting = async { self.top_world().await.call::<()>(function, vec![value(time.as_millis() as u64)]).await };
        drop(self.unless_leaving(waiting).await);
    }

    fn give_up_loading(&self) -> Error {
        self.session.send_no_reply(StopLoading {});
        self.state.send_modify(|state| state.frames.set_top(Loading::Idle));
        Error::NavigationTimeout
    }

    /// Clears whatever would keep the tab from leaving its page: a dialog, a slow server or an endless script.
    pub async fn prepare_to_leave(&self) {
        if self.dialog().is_some() {
            drop(self.answer_dialog(false, None).await);
        }
        let (is_leaving, has_page) = {
            let frames = &self.state.borrow().frames;
            (frames.top_is_leaving(), frames.top().world.is_some())
        };
        if is_leaving {
            self.give_up_loading();
        } else if has_page && !self.answers_within(Duration::from_secs(1)).await {
            drop(timeout(Duration::from_secs(2), self.session.send(TerminateExecution {})).await);
            self.state.send_modify(|state| state.stuck = false);
        }
    }

    /// True of a tab that crashed, was discarded, or was restored but never shown, and for a moment of a new one.
    pub fn has_no_page(&self) -> bool {
        let state = self.state.borrow();
        let top = state.frames.top();
        state.lifecycle == Lifecycle::Crashed
            || state.resend.was_stopped
            || top.world.is_none() && top.loading == Loading::Idle && state.dialog.is_none()
    }

    /// Lets calls through to a crashed tab that is about to get a new page.
    pub fn forgive_crash(&self) {
        if self.has_crashed() {
            self.state.send_modify(|state| (state.lifecycle, state.stuck) = (Lifecycle::Open, false));
        }
    }

    /// Loads the page again, if the tab has none. A new tab is waited for, because Chromium can crash it if a
    /// navigation overtakes its setup.
    pub async fn revive(self: &Arc<Self>) -> Result<()> {
        let may_be_new = !self.has_crashed() && !self.shows_form_result() && self.has_no_page();
        if may_be_new {
            drop(timeout(Duration::from_millis(if self.is_blank() { 10_000 } else { 300 }), self.top_world()).await);
        }
        if !self.has_no_page() {
            return Ok(());
        }
        if !self.shows_form_result() {
            self.load_lost_page().await?;
        }
        if self.shows_form_result() && self.has_no_page() {
            return Err(Error::FormResultLost);
        }
        self.unless_blocked(self.size_if_unsized()).await
    }

    /// How a restored tab's page was asked for shows only in its request, so no service worker may hide that.
    async fn load_lost_page(self: &Arc<Self>) -> Result<()> {
        let history = self.session.send(GetHistory {}).await?;
        let entry = history.entries.get(history.current_index);
        let may_be_form = !self.has_crashed() && entry.is_some_and(|entry| entry.transition_type == "form_submit");
        self.session.send_no_reply(BypassServiceWorker { bypass: may_be_form });
        self.state.send_modify(|state| state.resend.is_reviving = true);
        self.forgive_crash();
        let loaded = tokio::select! {
            loaded = self.load(self.reload_unasked()) => loaded,
            () = self.until(|state| state.resend.was_stopped.then_some(())) => Ok(()),
        };
        self.state.send_modify(|state| state.resend.is_reviving = false);
        self.session.send_no_reply(BypassServiceWorker { bypass: false });
        loaded
    }

    /// Waits for all of a page that the browser began to load by itself, as it does with the tabs that it restores.
    pub async fn finish_loading(self: &Arc<Self>) -> Result<()> {
        let since = self.state.borrow().frames.top().since;
        let mut action = self.follow(since.unwrap_or_else(Instant::now));
        let loading = async {
            self.committed().await?;
            // The page may have arrived before we attached, and then no event has told that it is being parsed.
            self.wait_in_page("untilParsed", settle::LIMIT).await;
            action.settle_fully(false).await.map(drop)
        };
        self.unless_blocked(loading).await
    }

    /// Starts a navigation, and waits for all of the page.
    pub async fn load(self: &Arc<Self>, start: impl Future<Output = Result<()>>) -> Result<()> {
        let mut action = self.follow(Instant::now());
        self.unless_blocked(async { start.await.and(action.settle_fully(false).await.map(drop)) }).await
    }
}
