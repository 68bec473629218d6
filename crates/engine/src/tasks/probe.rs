//! The runner's tools for names and checks. They are in no catalog, but take the pipeline, so they see only what an agent may.

use super::Problem;
use super::check::{Check, Subject, Verdict};
use super::journal::last_page;
use super::target::Target;
use super::traffic::Traffic;
use crate::call::Call;
use crate::pipeline::Grant;
use crate::refs::Ref;
use crate::tool::{Effect, Scope, Show, Tool};
use crate::tools::looks_again;
use crate::{Failure, Result};
use marlin_browser::{Error as BrowserError, Exchange, Tab, TabId};
use marlin_snapshot::{Line, Page};
use parking_lot::Mutex;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};
use tokio::time::Instant;

/// Gives named elements their refs.
#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Locate {
    #[serde(skip)]
    pub targets: Vec<Target>,
    #[serde(skip)]
    pub may_be_text: bool,
    #[serde(skip)]
    pub until: Option<Instant>,
    #[serde(skip)]
    pub found: Arc<Mutex<Vec<Ref>>>,
}

impl Tool for Locate {
    const NAME: &str = "locate";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Look;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, call) = (grant.tab(), &*grant.call);
        loop {
            let looked = Instant::now();
            let page = call.look(tab).await?;
            let lines = self.targets.iter().map(|target| target.find(&page, self.may_be_text));
            match lines.collect::<std::result::Result<Vec<_>, _>>() {
                Ok(lines) => {
                    *self.found.lock() = call.with_refs(tab, |refs| lines.iter().map(|line| Ref(refs(line))).collect());
                    return Ok(Show::Nothing);
                }
                Err(Problem::NoMatch { .. }) if looks_again(tab, looked, self.until).await => {}
                Err(problem) => return Err(problem.into()),
            }
        }
    }
}

/// Polls checks until all hold at once. It runs no script of the caller's.
#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Probe {
    #[serde(skip)]
    pub checks: Vec<Check>,
    #[serde(skip)]
    pub until: Option<Instant>,
    #[serde(skip)]
    pub traffic: Traffic,
    /// It comes before a step, whose checks may be meant for another page. Those that are refused here are left out.
    #[serde(skip)]
    pub is_baseline: bool,
    #[serde(skip)]
    pub probed: Arc<Mutex<Probed>>,
}

#[derive(Default)]
pub(super) struct Probed {
    pub verdicts: Vec<Verdict>,
    pub sample: Sample,
    /// The requests that met a check.
    pub requests: Vec<Exchange>,
}

/// A tab as the checks saw it.
#[derive(Default)]
pub(super) struct Sample {
    pub tab: Option<TabId>,
    pub url: String,
    /// The kind of the open dialog.
    pub dialog: Option<String>,
    pub page: Option<Arc<Page>>,
}

type Found = std::result::Result<Value, String>;

impl Tool for Probe {
    const NAME: &str = "check";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Aside;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, call) = (grant.tab(), &mut *grant.call);
        loop {
            // The turn is given up between looks, since what is awaited may be another's doing.
            let turn = call.take_turn(tab).await?;
            // A page that was loaded again has lost what earlier steps put into it.
            if call.ready(tab).await? {
                return Err(Problem::PageLost.into());
            }
            let looked = Instant::now();
            let probed = self.judge(call, tab).await;
            tab.frames().release_handles();
            drop(turn);
            let probed = probed?;
            if probed.verdicts.iter().all(|verdict| verdict.holds) || !looks_again(tab, looked, self.until).await {
                *self.probed.lock() = probed;
                return Ok(Show::Nothing);
            }
        }
    }
}

impl Probe {
    async fn judge(&self, call: &Call<'_>, tab: &Tab) -> Result<Probed> {
        // The page has had its secrets taken out, so no check can guess at one.
        let seen = match tab.unless_blocked(call.look(tab)).await {
            Ok(page) => Ok(page),
            // The page stands still behind a dialog.
            Err(Failure::Browser(BrowserError::Dialog(_))) if self.is_baseline => {
                last_page(call.engine, call.agent(), tab.id).ok_or("a dialog blocks the page")
            }
            Err(Failure::Browser(BrowserError::Dialog(_))) => Err("a dialog blocks the page"),
            Err(Failure::Browser(BrowserError::DocumentReplaced)) => Err("the page is still loading"),
            Err(failure) => return Err(failure),
        };
        call.engine.check_address(&tab.url())?;
        let scrubber = call.scrubber();
        let scrub = |text: &str| scrubber.scrub(text).into_owned();
        let mut verdicts = Vec::new();
        let mut requests = Vec::new();
        for check in &self.checks {
            let found = match (&check.subject, &seen) {
                (Subject::Request(_), _) => {
                    let mut sent = self.traffic.sent();
                    sent.retain(|request| call.engine.may_read(&request.url));
                    // Each tab has passwords of its own.
                    let scrub = |text: &str| {
                        scrubber.scrub_address(
                            &self.traffic.tabs().fold(text.to_owned(), |text, tab| call.scrub_from(tab, &text)),
                        )
                    };
                    verdicts.push(check.judge_requests(&sent, &scrub));
                    requests.extend(sent.into_iter().filter(|request| check.is_met_by(request, &scrub)));
                    continue;
                }
                (Subject::Url, _) => Ok(json!(call.engine.address_of(tab))),
                (Subject::Dialog, _) => {
                    tab.dialog().map(|open| json!(scrub(&open.message))).ok_or("none is open".into())
                }
                (_, Err(reason)) => Err((*reason).into()),
                (_, Ok(page)) if check.rests_on_absence() && has_unreadable_frame(page) => {
                    if self.is_baseline {
                        continue;
                    }
                    Err("a frame on the screen cannot be read".into())
                }
                (Subject::Title, Ok(page)) => Ok(json!(page.title)),
                (Subject::Text(text), Ok(page)) => Ok(json!(page.prose().has(text))),
                (Subject::Value(target), Ok(page)) => {
                    target.find(page, false).map(value_of).map_err(|problem| problem.to_string())
                }
                (Subject::Count(selector), Ok(_)) => match count(call, tab, selector).await {
                    Ok(Err(_)) if self.is_baseline => continue,
                    Err(failure) if self.is_baseline && failure.code() == "refused" => continue,
                    counted => counted?,
                },
                (Subject::Eval(_), _) => unreachable!("script goes through evaluate"),
            };
            verdicts.push(check.judge(found, &scrub));
        }
        let dialog = tab.dialog().map(|open| open.kind);
        Ok(Probed { verdicts, requests, sample: Sample { tab: Some(tab.id), url: tab.url(), dialog, page: seen.ok() } })
    }
}

pub(super) fn has_unreadable_frame(page: &Page) -> bool {
    page.lines.iter().any(|line| line.on_screen && line.meaning.role == "iframe" && line.is("unreadable"))
}

pub(super) fn value_of(line: &Line) -> Value {
    match line {
        _ if line.is_switch() => json!(line.is("checked")),
        Line { is_password: true, .. } if line.is("filled") => json!(marlin_vault::MASK),
        _ => json!(line.value),
    }
}

async fn count(call: &Call<'_>, tab: &Tab, selector: &str) -> Result<Found> {
    let pries = could_pry(selector);
    let counting = async {
        let scene = call.capture(tab).await?;
        // Even the number of elements may say something of a wallet's keys.
        if scene.is_veiled || call.engine.wallet_in(tab).is_some() {
            return Err(Failure::from(marlin_policy::Refusal::WalletInternals));
        }
        Ok(tab.capturer().count(&scene, selector, pries).await?)
    };
    let frames = match tab.unless_blocked(counting).await {
        Err(Failure::Browser(BrowserError::Script(_))) => {
            return Err(Failure::argument("a count's value must be a CSS selector"));
        }
        Err(Failure::Browser(error @ (BrowserError::DocumentReplaced | BrowserError::Dialog(_)))) => {
            return Ok(Err(error.to_string()));
        }
        frames => frames?,
    };
    // The refusal depends on the page alone, and so tells nothing about a guess.
    let scrubber = call.scrubber();
    let mut attributes = frames.iter().flat_map(|frame| frame.attributes.lines());
    let mut has_secret = || attributes.any(|value| scrubber.scrub_address(value) != value);
    // An extension may hold secrets that no scrubber knows.
    if pries && (has_secret() || tab.extension().is_some() || tab.passwords().holds_password().await) {
        return Err(Problem::PryingSelector.into());
    }
    Ok(Ok(json!(frames.iter().map(|frame| frame.matches).sum::<usize>())))
}

/// Pages copy passwords into attributes, where a selector such as `[value^=a]` could spell them out.
fn could_pry(selector: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\[ *(type|role|name|id|data-testid|aria-(busy|checked|current|expanded|invalid|selected)) *=")
            .expect("a fixed pattern")
    });
    HARMLESS.replace_all(selector, "").contains('=')
}

#[cfg(test)]
mod tests {
    use super::could_pry;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn any_test_of_a_value_pries(
            before in "(input|\\[type=a\\]|:not\\(|/\\*\\[id=\\*/){0,3}",
            test in "(value|VALUE|\\\\76 alue|\\*\\|value|data-x) ?[\\^$*~|]?|(type|name|id) ?[\\^$*~|]",
        ) {
            let selector = format!("{before}[{test}=a]");
            prop_assert!(could_pry(&selector) && !could_pry(&before));
        }
    }
}
