//! Going to an address, through a tab's history, and back to a page that the tab has lost.

use crate::error::{Error, Result};
use crate::network::Network;
use crate::page::api::UntilParsed;
use crate::prompts::Prompts;
use crate::prompts::certificate::CertificateWarning;
use crate::prompts::challenge::Challenge;
use crate::settle::action::Settler;
use crate::settle::schedule::SETTLE_LIMIT;
use crate::tab::emulate::Emulator;
use crate::tab::frame_tree::Loading;
use crate::tab::frames::{Frames, SERVER_LIMIT};
use crate::tab::health::Health;
use crate::tab::location::Location;
use crate::tab::state_lock::StateLock;
use crate::tab::watchdog::Watchdog;
use marlin_cdp::Session;
use marlin_cdp::commands::{
    BypassServiceWorker, ClearCache, GetHistory, GoToHistoryEntry, Navigate, ResetHistory,
    TerminateExecution,
};
use std::time::Duration;
use tokio::time::{Instant, timeout};

pub struct HistoryEntry {
    id: i64,
    pub url: String,
}

#[derive(Clone, Copy)]
pub struct Navigator<'t> {
    pub(super) lock: &'t StateLock,
    pub(super) frames: &'t Frames,
    pub(super) location: &'t Location,
    pub(super) health: &'t Health,
    pub(super) prompts: &'t Prompts,
    pub(super) network: &'t Network,
    pub(super) emulator: &'t Emulator,
    pub(super) settler: Settler<'t>,
}

impl<'t> Navigator<'t> {
    fn session(self) -> &'t Session {
        self.frames.session()
    }

    fn watchdog(self) -> Watchdog<'t> {
        Watchdog {
            lock: self.lock,
            health: self.health,
            prompts: self.prompts,
        }
    }

    /// Returns once the new document has arrived, or the address has turned out to be a download.
    pub async fn navigate(self, url: &str) -> Result<()> {
        let Ok(navigation) = timeout(
            SERVER_LIMIT,
            self.session().send(Navigate {
                url: url.to_owned(),
            }),
        )
        .await
        else {
            self.frames.stop_loading();
            return Err(Error::NavigationTimeout);
        };
        let navigation = navigation?;
        match navigation.error_text {
            Some(reason) if !navigation.is_download => {
                // The error page comes a moment later, and would surprise the next call.
                drop(self.frames.committed().await);
                Err(Error::NavigationFailed {
                    url: url.to_owned(),
                    reason,
                })
            }
            _ => Ok(()),
        }
    }

    /// On the answer to a POST, this only puts the question whether to send it again.
    pub async fn reload(self) -> Result<()> {
        self.reload_with(false).await
    }

    /// The page and all that it loads come from their servers.
    pub async fn reload_past_cache(self) -> Result<()> {
        // A reload goes past the cache only for what the page loads at once.
        self.session().send(ClearCache {}).await?;
        self.reload_with(true).await
    }

    async fn reload_with(self, ignore_cache: bool) -> Result<()> {
        if self.prompts.ask_before_reload(&self.location.url()) {
            return Ok(());
        }
        self.health.restart_page(ignore_cache).await
    }

    /// The failure that the tab's error page stands for, if it shows one.
    pub fn load_failure(self) -> Option<Error> {
        let url = self.location.unreachable_url()?;
        let reason = self
            .network
            .last_document_exchange()
            .and_then(|exchange| exchange.failure);
        Some(Error::NavigationFailed {
            url,
            reason: reason.unwrap_or_else(|| "no reason is known".into()),
        })
    }

    /// Makes the request again that met a challenge, but sends no form again.
    pub async fn repeat_request(self, challenge: &Challenge) -> Result<()> {
        if challenge.is_top && challenge.is_post {
            self.navigate(&challenge.url).await
        } else {
            self.frames.expect_navigation();
            self.reload().await
        }
    }

    pub async fn certificate_warning(self) -> Result<Option<CertificateWarning<'t>>> {
        self.frames.committed().await?;
        if self.location.unreachable_url().is_some() {
            self.frames
                .wait_in_page(UntilParsed {
                    most_ms: SETTLE_LIMIT.as_millis() as u64,
                })
                .await;
        }
        CertificateWarning::read(self.frames, || self.location.unreachable_url()).await
    }

    /// The entry so many steps from the present one.
    pub async fn history_entry(self, steps: isize) -> Result<Option<HistoryEntry>> {
        let history = self.frames.send_when_active(GetHistory {}).await?;
        let Some(index) = history.current_index.checked_add_signed(steps) else {
            return Ok(None);
        };
        Ok(history
            .entries
            .into_iter()
            .nth(index)
            .map(|entry| HistoryEntry {
                id: entry.id,
                url: entry.url,
            }))
    }

    pub async fn go_to(self, entry: &HistoryEntry) -> Result<()> {
        self.frames.expect_navigation();
        self.frames
            .send_when_active(GoToHistoryEntry { entry_id: entry.id })
            .await?;
        Ok(())
    }

    /// The addresses of all its entries.
    pub async fn history(self) -> Result<Vec<String>> {
        let history = self.frames.send_when_active(GetHistory {}).await?;
        Ok(history.entries.into_iter().map(|entry| entry.url).collect())
    }

    pub async fn clear_history(self) -> Result<()> {
        self.frames.send_when_active(ResetHistory {}).await?;
        Ok(())
    }

    /// Clears whatever would keep the tab from leaving its page: a dialog, a slow server or an
    /// endless script.
    pub async fn prepare_to_leave(self) {
        if self.prompts.dialog().is_some() {
            drop(self.prompts.answer_dialog(false, None).await);
        }
        if self.frames.is_leaving() {
            self.frames.stop_loading();
            return;
        }
        let has_page = self.frames.current_top_world().is_some();
        if has_page && !self.health.answers_within(Duration::from_secs(1)).await {
            drop(
                timeout(
                    Duration::from_secs(2),
                    self.session().send(TerminateExecution {}),
                )
                .await,
            );
            self.health.mark_responsive();
        }
    }

    /// True of a tab that crashed, was discarded, or was restored but never shown, and for a moment
    /// of a new one.
    pub fn has_no_page(self) -> bool {
        self.lock.atomically(|| {
            let is_empty = self
                .frames
                .read(|tree| tree.top().world.is_none() && tree.top().loading == Loading::Idle);
            self.health.has_crashed()
                || self.prompts.stopped_a_load()
                || is_empty && self.prompts.dialog().is_none()
        })
    }

    /// Loads the page again, if the tab has none. A new tab is waited for, because Chromium can
    /// crash it if a navigation overtakes its setup.
    pub async fn revive(self) -> Result<()> {
        let may_be_new =
            !self.health.has_crashed() && !self.prompts.shows_form_result() && self.has_no_page();
        if may_be_new {
            let limit = Duration::from_millis(if self.location.is_blank() {
                10_000
            } else {
                300
            });
            drop(timeout(limit, self.frames.top_world()).await);
        }
        if !self.has_no_page() {
            return Ok(());
        }
        if !self.prompts.shows_form_result() {
            self.load_lost_page().await?;
        }
        if self.prompts.shows_form_result() && self.has_no_page() {
            return Err(Error::FormResultLost);
        }
        self.watchdog()
            .unless_blocked(self.emulator.size_if_unsized())
            .await
    }

    /// Only its request shows whether a restored tab's page was a POST, so no service worker may
    /// answer in its place.
    async fn load_lost_page(self) -> Result<()> {
        let history = self.frames.send_when_active(GetHistory {}).await?;
        let entry = history.entries.get(history.current_index);
        let was_submitted = entry.is_some_and(|entry| entry.transition_type == "form_submit");
        self.session().send_no_reply(BypassServiceWorker {
            bypass: was_submitted && !self.health.has_crashed(),
        });
        self.prompts.set_reviving(true);
        self.health.forgive_crash();
        let loaded = tokio::select! {
            loaded = self.load(self.health.restart_page(false)) => loaded,
            () = self.lock.until(|| self.prompts.stopped_a_load()) => Ok(()),
        };
        self.prompts.set_reviving(false);
        self.session()
            .send_no_reply(BypassServiceWorker { bypass: false });
        loaded
    }

    /// Waits for all of a page that the browser began to load by itself, as it does with the tabs
    /// that it restores.
    pub async fn finish_loading(self) -> Result<()> {
        let since = self.frames.read(|tree| tree.top().since);
        let mut action = self.settler.follow(since.unwrap_or_else(Instant::now));
        let loading = async {
            self.frames.committed().await?;
            // The page may have arrived before we attached, and then no event has told that it is
            // being parsed.
            self.frames
                .wait_in_page(UntilParsed {
                    most_ms: SETTLE_LIMIT.as_millis() as u64,
                })
                .await;
            action.settle_fully(false).await.map(drop)
        };
        self.watchdog().unless_blocked(loading).await
    }

    /// Starts a navigation, and waits for all of the page. It waits after a failure too, for the
    /// error page.
    pub async fn load(self, start: impl Future<Output = Result<()>>) -> Result<()> {
        let mut action = self.settler.follow(Instant::now());
        let loading = async {
            let started = start.await;
            let settled = action.settle_fully(false).await;
            started.and(settled.map(drop))
        };
        self.watchdog().unless_blocked(loading).await
    }
}
