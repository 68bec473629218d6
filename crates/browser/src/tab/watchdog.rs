//! The one guard against waiting on a page for ever.

use crate::error::Error;
use crate::prompts::Prompts;
use crate::tab::health::{Health, Lifecycle};
use crate::tab::state_lock::StateLock;

#[derive(Clone, Copy)]
pub(crate) struct Watchdog<'t> {
    pub lock: &'t StateLock,
    pub health: &'t Health,
    pub prompts: &'t Prompts,
}

impl Watchdog<'_> {
    /// Runs work that needs the page, and gives it up as soon as the page cannot answer.
    pub async fn unless_blocked<T, E: From<Error>>(
        self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::select! {
            biased;
            error = self.lock.until_some(|| self.blocker()) => Err(error.into()),
            done = work => done,
            () = self.health.gets_stuck() => Err(Error::Unresponsive.into()),
        }
    }

    fn blocker(self) -> Option<Error> {
        match (self.health.lifecycle(), self.prompts.dialog()) {
            (Lifecycle::Closed, _) => Some(Error::TabClosed),
            (Lifecycle::BrowserClosed, _) => Some(Error::BrowserClosed),
            (_, Some(dialog)) => Some(Error::Dialog(dialog)),
            (Lifecycle::Crashed, None) => Some(Error::Crashed),
            (Lifecycle::Open, None) => None,
        }
    }
}
