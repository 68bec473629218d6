//! Agrees to a request that policy or the owner has passed. An agent's own input never reaches a confirming control.

use super::requests::summary;
use super::{Outcome, Wallet};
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
        let pinner = wallet.profile.pinner(&judged.id);
        let needs_pin = pinner.is_some();
        if let Some(pinner) = pinner {
            let outcome = wallet.state(tab).await.and_then(|state| state.outcome_of(judged));
            if outcome != Some(Outcome::Waiting) {
                tab.navigator().load(tab.wallet_page().reload_with(pinner)).await?;
            }
        } else if self.engine.requests.lock().is_stale(tab.id, &judged.id) {
            // A view can go on showing a request that has left the queue, and would answer the next as if it were that one.
            tab.navigator().load(tab.navigator().reload()).await?;
        }
        press_steps(wallet, tab, &address, judged, needs_pin).await?;

        // The window may close at any moment from here on, which ends the call.
        let how = if self.was_approved { "Signed with the owner's approval" } else { "Signed without asking" };
        let news = format!("- {how}: {}\n", summary(&wallet.name, &judged.meaning()));
        self.events.push_str(&news);
        self.audit("confirmed")?;
        let sent = self.until_sent(wallet, tab, judged).await;
        if sent.is_err() {
            self.events = self.events.replace(&news, "");
        }
        sent
    }

    async fn until_sent(&mut self, wallet: &Wallet, tab: &Tab, judged: &Request) -> Result<()> {
        let limit = Instant::now() + PATIENCE;
        while let Some(state) = wallet.state(tab).await {
            let outcome = state.outcome_of(judged);
            let is_queued = state.request.as_ref().is_some_and(|request| request.id == judged.id);
            let is_pending = is_queued || outcome == Some(Outcome::Waiting);
            let is_sending = state.is_busy && state.request.is_none();
            if outcome == Some(Outcome::Missed) {
                self.audit("not signed")?;
                return Err(Failure::RequestChanged);
            } else if is_pending && Instant::now() >= limit {
                return Err(Failure::WalletUnfinished);
            } else if is_sending && Instant::now() >= limit {
                self.say("... the wallet is still at work on it");
                break;
            } else if !is_pending && !is_sending {
                break;
            }
            tab.changes().next_mutation(RECHECK).await;
        }
        Ok(())
    }
}

async fn press_steps(wallet: &Wallet, tab: &Tab, address: &str, judged: &Request, needs_pin: bool) -> Result<()> {
    let profile = wallet.profile;
    let new_alarm = if judged.is_flagged { "" } else { &profile.alarm };
    let limit = Instant::now() + PATIENCE;
    let is_judged = |now: Request| {
        // The alarm on the screen is checked along with the press.
        (judged.is_flagged || !now.is_flagged)
            && Request { is_flagged: judged.is_flagged, ..now }.fingerprint() == judged.fingerprint()
    };
    let mut has_pressed = false;
    loop {
        // Nothing is pressed in a release that the pin does not take hold in.
        let state = wallet.state(tab).await.filter(|state| !needs_pin || state.outcome_of(judged).is_some());
        let pressed = match state.map(|state| state.request.is_some_and(is_judged)) {
            Some(false) if has_pressed => return Err(Failure::WalletUnfinished),
            Some(false) => return Err(Failure::RequestChanged),
            Some(true) if tab.url() == address => {
                tab.wallet_page().press_next_step(address, &profile.confirm, new_alarm, &profile.checking).await?
            }
            // It is loading.
            _ => Pressed::None,
        };
        has_pressed |= pressed == Pressed::Step;
        match pressed {
            Pressed::Last => return Ok(()),
            Pressed::Differs => return Err(Failure::RequestChanged),
            _ if Instant::now() >= limit => return Err(Failure::WalletNotReady),
            _ => tab.changes().next_mutation(RECHECK).await,
        }
    }
}
