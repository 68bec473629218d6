//! An installed wallet, and its state as its reader gives it.

use super::profile::Profile;
use marlin_browser::Tab;
use marlin_policy::wallet::Request;
use serde::Deserialize;
use std::sync::Arc;
use std::time::Duration;

const READ_LIMIT: Duration = Duration::from_secs(5);

/// An installed extension that is treated as a wallet.
#[derive(Clone)]
pub(crate) struct Wallet {
    pub name: String,
    pub profile: &'static Profile,
    /// Held from the verdict on an input until that input has been made.
    pub turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct State {
    pub is_new: bool,
    pub is_locked: bool,
    pub may_unlock: bool,
    pub is_busy: bool,
    pub request: Option<Request>,
    pub pin: Option<Pin>,
}

/// The one request that a page can confirm.
#[derive(Deserialize)]
pub(crate) struct Pin {
    pub id: String,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Outcome {
    Waiting,
    Confirmed,
    /// Another request had taken its place, so the wallet signed nothing.
    Missed,
}

impl State {
    /// `None` unless the page is pinned to this request.
    pub fn outcome_of(&self, request: &Request) -> Option<Outcome> {
        self.pin
            .as_ref()
            .filter(|pin| pin.id == request.id)
            .map(|pin| pin.outcome)
    }
}

impl Wallet {
    /// `None` if the profile has no reader, or the wallet no longer fits it.
    pub async fn state(&self, tab: &Tab) -> Option<State> {
        tokio::time::timeout(
            READ_LIMIT,
            tab.wallet_page().read_state(self.profile.read_script()?),
        )
        .await
        .ok()?
        .ok()
    }
}
