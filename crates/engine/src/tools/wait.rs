//! Waiting for what no action of the agent's set off.

use super::prelude::*;
use super::read::searchable;
use crate::extensions::Extensions;
use crate::wallets::{Profile, WalletRequests};
use marlin_browser::Tab;
use marlin_snapshot::text::quote_up_to;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

const DEFAULT_WAIT: u64 = 10_000;
/// Leaves time for the reply within a call's 45 s.
const LONGEST_WAIT: u64 = 40_000;
/// Titles, frames, shadow roots and styles change without a sign, so they are looked at this often.
const RECHECK: Duration = Duration::from_millis(100);
const REQUEST_TIME: Duration = Duration::from_secs(5);

fn patience(timeout_ms: Option<u64>) -> Duration {
    Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT))
}

/// Wait until a text shows or is gone, or for ms. Actions already wait for their own results.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Wait {
    text: Option<Text>,
    gone: Option<Text>,
    ms: Option<u64>,
    /// The id from a pending reply
    approval: Option<String>,
    timeout_ms: Option<u64>,
}

impl Tool for Wait {
    const NAME: &str = "wait";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();

    fn resumes(&self) -> Option<(String, Option<Duration>)> {
        Some((
            self.approval.as_ref()?.trim().to_owned(),
            self.timeout_ms.map(Duration::from_millis),
        ))
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        match (&self.text, &self.gone, self.ms) {
            (Some(text), None, None) => searchable("text", &text.0)?,
            (None, Some(gone), None) => searchable("gone", &gone.0)?,
            (None, None, Some(..=LONGEST_WAIT)) => {}
            _ => {
                return Err(Failure::argument(format!(
                    "wait takes one of text, gone, approval, or ms up to {LONGEST_WAIT}"
                )));
            }
        }
        Ok(Intent::Read)
    }
}

impl TabTool for Wait {
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        cx.tabs.wake(tab);
        let Some(Text(text)) = self.text.as_ref().or(self.gone.as_ref()) else {
            sleep(Duration::from_millis(self.ms.unwrap_or_default())).await;
            return Ok(Show::Changes);
        };
        let patience = patience(self.timeout_ms);
        let began = Instant::now();
        loop {
            // The turn is given up between looks, since what is awaited may be another agent's
            // doing.
            let turn = cx.tabs.take_turn(tab, cx.reply).await?;
            cx.tabs.revive(tab).await?;
            let looked = Instant::now();
            let page = tab.unless_blocked(cx.observer.look(tab)).await?;
            let is_shown = page.texts().has_start(text);
            tab.frames().release_handles();
            drop(turn);
            let quoted = quote_up_to(text, 100);
            if is_shown == self.text.is_some() {
                cx.reply.say(format!(
                    "The text {quoted} is {}",
                    if is_shown { "there" } else { "gone" }
                ));
                return Ok(Show::ChangesIfAny);
            }
            if !looks_again(tab, looked, Some(began + patience)).await {
                let state = match is_shown {
                    true => "is still there",
                    false if page.texts().has_part(text) => "is only inside a longer word",
                    false => "has not appeared",
                };
                return Err(Failure::WaitedInVain(format!(
                    "{quoted} {state} after {:.1} s",
                    patience.as_secs_f64()
                )));
            }
        }
    }
}

/// Waits for the page to change, unless time is up. A large page is left time for its own work.
pub async fn looks_again(tab: &Tab, looked: Instant, until: Option<Instant>) -> bool {
    let Some(left) = until.and_then(|until| until.checked_duration_since(Instant::now())) else {
        return false;
    };
    let pause = RECHECK.max(4 * looked.elapsed()).min(left);
    if tab.dialog().is_some() {
        tokio::time::sleep(pause).await
    } else {
        tab.changes().next_change(pause).await
    }
    true
}

/// Wait for a tab whose title or address contains match, or for the wallet of that name, and switch to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct WaitForTab {
    r#match: String,
    timeout_ms: Option<u64>,
}

impl Tool for WaitForTab {
    const NAME: &str = "wait_for_tab";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = (Arc<Extensions>, Arc<WalletRequests>);

    fn intent(&self, _: &Principal) -> Result<Intent> {
        searchable("match", &self.r#match).map(|()| Intent::Arrange)
    }
}

impl DeskTool for WaitForTab {
    async fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        (extensions, requests): Self::Uses,
    ) -> Result<Next> {
        let wanted = self.r#match.to_lowercase();
        let patience = patience(self.timeout_ms);
        let began = Instant::now();
        loop {
            let changed = cx.browser.tabs_changed();
            cx.browser.refresh_titles().await?;
            let wallet = wallet_named(&extensions, &wanted);
            let is_waiting = |tab: &Tab| requests.is_waiting(tab.id);
            let fits = |tab: &Tab| match &wallet {
                // A request that is about to open goes before a page that was open anyway.
                Some(id) => {
                    id.is_some()
                        && tab.extension() == *id
                        && (is_waiting(tab) || began.elapsed() >= REQUEST_TIME.min(patience))
                }
                // Only what `tabs` shows, or a match could spell out a token.
                None => [cx.observer.title_of(tab), cx.observer.address_of(tab)]
                    .iter()
                    .any(|text| text.to_lowercase().contains(&wanted)),
            };
            let current = cx.tabs.current().map(|tab| tab.id);
            let tabs = cx.browser.tabs().into_iter().filter(|tab| {
                cx.observer.may_read(&tab.url()) && cx.tabs.is_free(tab) && fits(tab)
            });
            // The newest, and the current one only if there is no other.
            let found = tabs.max_by_key(|tab| (is_waiting(tab), Some(tab.id) != current, tab.id));

            match (found, patience.checked_sub(began.elapsed())) {
                (Some(tab), _) => {
                    cx.tabs.move_to(&tab);
                    return Ok(Next::ShowPage(tab));
                }
                (None, Some(left)) => drop(timeout(left.min(RECHECK), changed).await),
                (None, None) => {
                    let wanted = quote_up_to(&self.r#match, 100);
                    return Err(Failure::WaitedInVain(format!(
                        "no tab of yours matched {wanted} in {:.1} s",
                        patience.as_secs_f64()
                    )));
                }
            }
        }
    }
}

/// If the words name a wallet, its ID if it is installed. Any site can put that name in its title.
fn wallet_named(extensions: &Extensions, words: &str) -> Option<Option<String>> {
    let installed = extensions
        .find(words)
        .ok()
        .filter(|found| found.is_wallet() && found.name.to_lowercase().starts_with(words));
    match (installed, words.split(' ').find_map(Profile::named)) {
        (Some(wallet), _) => Some(Some(wallet.id)),
        (None, known) => {
            known.map(|profile| extensions.find(&profile.name).ok().map(|wallet| wallet.id))
        }
    }
}
