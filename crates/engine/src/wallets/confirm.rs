//! Agrees to a request that policy or the owner has passed. An agent's own input never reaches a
//! confirming control.

use super::requests::{WalletRequests, summary};
use super::wallet::{Outcome, Wallet};
use crate::calls::{CallRecord, Milestone};
use crate::desk::Desk;
use crate::reply::{Draft, EventKind, Failure, Result};
use marlin_browser::{Pressed, Tab};
use marlin_policy::wallet::Request;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// For the wallet to enable its buttons, and then again for it to send the request off.
const PATIENCE: Duration = Duration::from_secs(12);
const RECHECK: Duration = Duration::from_millis(100);

/// A request that has passed, and the page that shows it. Whoever carries it out holds the wallet's
/// turn.
pub(crate) struct Confirmation<'c> {
    pub wallet: &'c Wallet,
    pub tab: &'c Arc<Tab>,
    pub request: &'c Request,
    pub is_approved_by_owner: bool,
}

impl Confirmation<'_> {
    pub async fn carry_out(
        &self,
        requests: &WalletRequests,
        desk: &Desk,
        record: &CallRecord,
        reply: &mut Draft,
    ) -> Result<()> {
        let Self {
            wallet,
            tab,
            request,
            ..
        } = *self;
        let address = tab.url();
        let pin_script = wallet.profile.pin_script(&request.id);
        let needs_pin = pin_script.is_some();
        if let Some(pin_script) = pin_script {
            let outcome = wallet
                .state(tab)
                .await
                .and_then(|state| state.outcome_of(request));
            if outcome != Some(Outcome::Waiting) {
                tab.navigator()
                    .load(tab.wallet_page().reload_with(pin_script))
                    .await?;
            }
        } else if requests.is_stale(tab.id, &request.id) {
            // A view can go on showing a request that has left the queue, and would answer the next
            // as if it were that one.
            tab.navigator().load(tab.navigator().reload()).await?;
        }
        press_steps(wallet, tab, &address, request, needs_pin).await?;

        // The window may close at any moment from here on, which ends the call.
        let how = if self.is_approved_by_owner {
            "Signed with the owner's approval"
        } else {
            "Signed without asking"
        };
        reply.add_event(
            EventKind::Signed,
            format!("{how}: {}", summary(&wallet.name, &request.meaning())),
        );
        record.audit(desk, Milestone::Confirmed).await?;
        let sent = self.until_sent(reply).await;
        if sent.is_err() {
            reply.retract_events(EventKind::Signed);
        }
        if matches!(sent, Err(Failure::RequestChanged)) {
            record.audit(desk, Milestone::NotSigned).await?;
        }
        sent
    }

    async fn until_sent(&self, reply: &mut Draft) -> Result<()> {
        let Self {
            wallet,
            tab,
            request: judged,
            ..
        } = *self;
        let limit = Instant::now() + PATIENCE;
        while let Some(state) = wallet.state(tab).await {
            let outcome = state.outcome_of(judged);
            let is_queued = state
                .request
                .as_ref()
                .is_some_and(|request| request.id == judged.id);
            let is_pending = is_queued || outcome == Some(Outcome::Waiting);
            let is_sending = state.is_busy && state.request.is_none();
            if outcome == Some(Outcome::Missed) {
                return Err(Failure::RequestChanged);
            } else if is_pending && Instant::now() >= limit {
                return Err(Failure::WalletUnfinished);
            } else if is_sending && Instant::now() >= limit {
                reply.say("... the wallet is still at work on it");
                break;
            } else if !is_pending && !is_sending {
                break;
            }
            tab.changes().next_mutation(RECHECK).await;
        }
        Ok(())
    }
}

async fn press_steps(
    wallet: &Wallet,
    tab: &Tab,
    address: &str,
    judged: &Request,
    needs_pin: bool,
) -> Result<()> {
    let profile = wallet.profile;
    let new_alarm = if judged.is_flagged {
        ""
    } else {
        &profile.alarm
    };
    let limit = Instant::now() + PATIENCE;
    let is_judged = |now: Request| {
        // The alarm on the screen is checked along with the press.
        (judged.is_flagged || !now.is_flagged)
            && Request {
                is_flagged: judged.is_flagged,
                ..now
            }
            .fingerprint()
                == judged.fingerprint()
    };
    let mut has_pressed = false;
    loop {
        // Nothing is pressed in a release that the pin does not take hold in.
        let state = wallet
            .state(tab)
            .await
            .filter(|state| !needs_pin || state.outcome_of(judged).is_some());
        let pressed = match state.map(|state| state.request.is_some_and(is_judged)) {
            Some(false) if has_pressed => return Err(Failure::WalletUnfinished),
            Some(false) => return Err(Failure::RequestChanged),
            Some(true) if tab.url() == address => {
                tab.wallet_page()
                    .press_next_step(address, &profile.confirm, new_alarm, &profile.checking)
                    .await?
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
