//! Agrees to a request that policy or the owner has passed. An agent's own input never reaches a confirming control.

use super::Wallet;
use super::requests::summary;
use crate::call::Call;
use crate::{Failure, Result};
use marlin_browser::{Pressed, Tab};
use marlin_policy::wallet::Request;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// For the wallet to enable its buttons, and then again for it to send the request off.
const PATIENCE: Duration = Duration::from_secs(12);
const RECHECK: Duration = Duration::from_millis(100);

impl Call<'_> {
    /// The caller holds the wallet's turn.
    pub async fn confirm(&mut self, wallet: &Wallet, tab: &Arc<Tab>, judged: &Request) -> Result<()> {
        let address = tab.url();
        // A view can go on showing a request that has left the queue, and would answer the next as if it were that one.
        if self.engine.requests.lock().is_stale(tab.id, &judged.id) {
            tab.load(tab.reload()).await?;
        }
        let (profile, limit) = (wallet.profile, Instant::now() + PATIENCE);
        loop {
            let is_judged = |now: Request| {
                // The alarm on the screen is checked along with the press.
                (judged.is_flagged || !now.is_flagged)
                    && Request { is_flagged: judged.is_flagged, ..now }.fingerprint() == judged.fingerprint()
            };
            let pressed = match wallet.state(tab).await.map(|state| state.request.is_some_and(is_judged)) {
                Some(false) => return Err(Failure::RequestChanged),
                Some(true) if tab.url() == address => {
                    tab.press_next_step(&address, &profile.confirm, &profile.alarm, judged.is_flagged).await?
                }
                // It is loading.
                _ => Pressed::None,
            };
            match pressed {
                Pressed::Last => break,
                Pressed::Differs => return Err(Failure::RequestChanged),
                _ if Instant::now() >= limit => return Err(Failure::WalletNotReady),
                _ => tab.next_mutation(RECHECK).await,
            }
        }
        let how = if self.was_approved { "Signed with the owner's approval" } else { "Signed without asking" };
        let line = format!("- {how}: {}\n", summary(&wallet.name, &judged.meaning()));
        self.events.push_str(&line);
        self.audit("signed")?;

        let limit = Instant::now() + PATIENCE;
        let is_at_work = |state: super::State| state.request.map_or(state.is_busy, |request| request.id == judged.id);
        while Instant::now() < limit && wallet.state(tab).await.is_some_and(is_at_work) {
            tab.next_mutation(RECHECK).await;
        }
        Ok(())
    }
}
