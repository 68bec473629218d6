//! Works out what a wallet's page is showing, and what an input there would press.

use super::wallet::{State, Wallet};
use crate::reply::Result;
use marlin_browser::{Aimed, Gate, Tab};
use marlin_policy::wallet::{Control, Request, Screen, WalletFacts};
use marlin_snapshot::text::quote_up_to;
use marlin_snapshot::{Line, Page};
use marlin_vault::Scrubber;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::time::Instant;

/// How long a wallet may take over its own check of a request. After that, the request counts as
/// flagged.
const CHECK_LIMIT: Duration = Duration::from_secs(4);
const DIALOGS: &str = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
const REJECTING: [&str; 6] = ["reject", "cancel", "deny", "decline", "拒绝", "取消"];

/// What is done in place of an allowed input, or around it.
pub(crate) enum Move {
    Confirm(Wallet, Box<Request>),
    /// A label proves nothing, so a button that only says it rejects is not pressed. Closing the
    /// page rejects too.
    Close,
    Gated(Gate),
}

/// Where a call's input goes.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub aimed: Option<Aimed>,
    /// It is one plain click, or a key that presses what has the focus.
    pub is_press: bool,
}

/// An input on a wallet's page.
pub(crate) struct Input<'i> {
    pub reach: Reach,
    pub target: Option<&'i Line>,
    /// The call has loaded the wallet's home page itself, so a lone password field there unlocks.
    pub is_unlocking: bool,
}

impl Wallet {
    async fn settled_state(&self, tab: &Tab) -> Option<State> {
        let limit = Instant::now() + CHECK_LIMIT;
        loop {
            match self.state(tab).await? {
                state if state.is_busy && state.request.is_some() && Instant::now() < limit => {
                    tab.changes().until_quiet(Duration::from_millis(100)).await;
                }
                state => return Some(state),
            }
        }
    }
}

/// Gives the facts for policy, and what to do if that passes the input. `page` is awaited once the
/// wallet has settled.
pub(crate) async fn judge_input(
    wallet: &Wallet,
    tab: &Tab,
    input: Input<'_>,
    page: impl Future<Output = Result<Arc<Page>>>,
    scrubber: &Scrubber,
) -> Result<(WalletFacts, Option<Move>)> {
    if let Some(dialog) = tab.dialog() {
        let screen = Screen::Unknown {
            address: quote_up_to(&scrubber.scrub(&dialog.message), 400),
            fingerprint: fingerprint(&dialog.message, &Page::default()),
            control: String::new(),
        };
        return Ok((
            WalletFacts {
                name: wallet.name.clone(),
                screen,
                control: Control::Other,
                is_press: false,
            },
            None,
        ));
    }
    let reach = Reach {
        aimed: input
            .target
            .map(|line| Aimed::Node(line.node))
            .or(input.reach.aimed),
        ..input.reach
    };
    let profile = wallet.profile;
    let steps = profile.confirm.join(",");
    let harmless = profile.harmless.join(",");
    let state = wallet.settled_state(tab).await;
    let page = page.await?;
    let selectors = [
        &profile.unlock,
        &steps,
        &profile.alarm,
        &profile.new_password,
        &profile.reject,
        &profile.past_keys,
        &profile.never,
        &harmless,
        DIALOGS,
    ];
    let survey = tab.wallet_page().survey(reach.aimed, &selectors).await?;
    let [
        in_unlock,
        in_step,
        _,
        in_new_password,
        in_reject,
        in_past_keys,
        in_never,
        in_harmless,
        in_dialog,
    ] = survey.within[..]
    else {
        unreachable!("there is an answer for each selector")
    };
    let [has_unlock, has_steps, has_alarm, ..] = survey.shown[..] else {
        unreachable!("as above")
    };
    let address = survey.address;
    let is_new = state.as_ref().is_some_and(|state| state.is_new);
    let may_unlock = state.as_ref().is_some_and(|state| state.may_unlock);
    let is_onboarding = is_new && profile.is_onboarding(&address);
    let is_browsing = state.is_some() && profile.is_browsing(&address);
    // A route says little: a wallet's home page can also speed up, cancel or resubmit a
    // transaction.
    let is_harmless = is_onboarding || is_browsing && in_harmless && !in_dialog;
    let screen = match state.and_then(|state| state.request) {
        _ if page.is_veiled => Screen::Keys,
        Some(request) if has_steps || has_unlock => Screen::Request(
            Request {
                is_flagged: request.is_flagged || has_alarm,
                ..request
            }
            .into(),
        ),
        _ if is_harmless && !in_step && !in_never => Screen::Harmless,
        _ => Screen::Unknown {
            fingerprint: fingerprint((&address, survey.element), &page),
            control: scrubber.scrub(&survey.label).into(),
            address: scrubber.scrub(&address).into(),
        },
    };

    let gated = |only: &[&str], never: &[&str]| {
        let join = |selectors: &[&str]| {
            selectors
                .iter()
                .copied()
                .filter(|one| !one.is_empty())
                .collect::<Vec<_>>()
                .join(",")
        };
        Move::Gated(Gate {
            address: address.clone(),
            only: join(only),
            never: join(never),
        })
    };
    let says_it_rejects = input
        .target
        .is_some_and(|line| REJECTING.contains(&&*line.meaning.name.to_lowercase()));
    let (control, next) = match &screen {
        Screen::Keys if in_past_keys && is_new => {
            (Control::Harmless, gated(&[&profile.past_keys], &[]))
        }
        Screen::Keys => (Control::Other, gated(&[], &[])),
        Screen::Harmless if in_new_password && is_onboarding => {
            (Control::Password, gated(&[], &[&steps, &profile.never]))
        }
        _ if input.is_unlocking || in_unlock && may_unlock => {
            (Control::Password, gated(&[&profile.unlock], &[]))
        }
        Screen::Request(request) if in_step && reach.is_press => (
            Control::Confirm,
            Move::Confirm(wallet.clone(), request.clone()),
        ),
        _ if in_reject && reach.is_press => {
            (Control::Harmless, gated(&[&profile.reject], &[&steps]))
        }
        Screen::Harmless if is_onboarding => {
            (Control::Other, gated(&[], &[&steps, &profile.never]))
        }
        Screen::Harmless => (
            Control::Other,
            gated(&[&harmless], &[&steps, &profile.never, DIALOGS]),
        ),
        // A browsing route has no request to reject. Its Cancel may send a transaction in place of
        // a pending one.
        _ if says_it_rejects && reach.is_press && !is_browsing => (Control::Harmless, Move::Close),
        _ => (Control::Other, gated(&[], &[])),
    };
    Ok((
        WalletFacts {
            name: wallet.name.clone(),
            screen,
            control,
            is_press: reach.is_press,
        },
        Some(next),
    ))
}

/// Keyed, so that no site can make two screens with the same one.
fn fingerprint(place: impl Hash, page: &Page) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let lines: Vec<_> = page
        .lines
        .iter()
        .map(|line| (&line.meaning.name, &line.value))
        .collect();
    format!("{:x}", KEY.hash_one((place, lines)))
}
