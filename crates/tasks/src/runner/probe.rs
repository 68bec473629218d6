//! The runner's tools for names and checks. They are in no catalog, but take the pipeline, so they
//! see only what an agent may.

use crate::evidence::page::{compared_value_of, has_unreadable_frame};
use crate::evidence::traffic::Traffic;
use crate::evidence::wording::is_denied;
use crate::format::{Check, Subject, Target, Verdict};
use crate::problem::Problem;
use marlin_browser::{Error as BrowserError, Exchange, Tab, TabId};
use marlin_engine::{
    Code, Effect, Failure, Observer, ReadContext, ReadTool, Ref, Result, Show, TabContext, TabTool,
    Tool, looks_again,
};
use marlin_snapshot::text::quote;
use marlin_snapshot::{Line, Page};
use parking_lot::Mutex;
use regex_lite::Regex;
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};
use tokio::time::Instant;

/// Gives named elements their refs.
#[derive(Default)]
pub(crate) struct Locate {
    pub targets: Vec<Target>,
    pub may_be_text: bool,
    pub until: Option<Instant>,
    pub found: Arc<Mutex<Located>>,
}

#[derive(Default)]
pub(crate) struct Located {
    pub refs: Vec<Ref>,
    /// Says which element was taken, where `in` may have meant another row.
    pub remarks: Vec<String>,
}

impl Tool for Locate {
    const NAME: &str = "locate";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl ReadTool for Locate {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        loop {
            let looked = Instant::now();
            let mut page = cx.observer.look(tab).await?;
            if self.targets.iter().any(Target::may_be_cell) {
                page = Arc::new(page.with_cells(|_| true));
            }
            let label = |line: &Line| {
                let number = cx.observer.with_refs(tab, |refs| refs(line));
                match line.legend.as_str() {
                    "" => format!("[e{number}] {}", line.meaning),
                    legend => format!("[e{number}] {} under {}", line.meaning, quote(legend)),
                }
            };
            let lines = self
                .targets
                .iter()
                .map(|target| target.find(&page, self.may_be_text, &label));
            let lines = lines.collect::<std::result::Result<Vec<_>, _>>();
            match lines {
                Ok(lines) => {
                    let refs = cx.observer.with_refs(tab, |refs| {
                        lines.iter().map(|line| Ref(refs(line))).collect()
                    });
                    let remarks = std::iter::zip(&self.targets, lines)
                        .filter(|(target, line)| target.is_only_part_of_row(line))
                        .map(|(_, line)| format!("... the name was taken to mean {}", line.meaning))
                        .collect();
                    *self.found.lock() = Located { refs, remarks };
                    return Ok(Show::Nothing);
                }
                Err(Problem::NoMatch { .. } | Problem::OnlyText { .. })
                    if looks_again(tab, looked, self.until).await => {}
                Err(problem) => return Err(problem.into()),
            }
        }
    }
}

/// Polls checks until all hold at once. It runs no script of the caller's.
#[derive(Default)]
pub(crate) struct Probe {
    pub checks: Vec<Check>,
    pub until: Option<Instant>,
    pub traffic: Traffic,
    /// It comes before a step, whose checks may be meant for another page. Those that are refused
    /// here are left out.
    pub is_baseline: bool,
    /// What the step's page said before it was left or loaded again.
    pub parting: Option<Arc<Page>>,
    /// Texts of the run's own that read like error messages.
    pub typed_errors: Vec<String>,
    pub probed: Arc<Mutex<Probed>>,
}

#[derive(Default)]
pub(crate) struct Probed {
    pub verdicts: Vec<Verdict>,
    pub sample: Sample,
    /// The requests that met a check.
    pub requests: Vec<Exchange>,
    /// The writes whose answers have a good status, and say in their bodies that they failed.
    pub disowned: Vec<Exchange>,
}

impl Probed {
    pub fn has_failed_for_good(&self) -> bool {
        self.verdicts.iter().any(|verdict| verdict.is_final)
    }
}

/// A tab as the checks saw it.
#[derive(Default)]
pub(crate) struct Sample {
    pub tab: Option<TabId>,
    pub url: String,
    /// The kind of the open dialog.
    pub dialog: Option<String>,
    pub page: Option<Arc<Page>>,
    /// The same document at the first look.
    pub first_page: Option<Arc<Page>>,
}

type Found = std::result::Result<Value, String>;

impl Tool for Probe {
    const NAME: &str = "check";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl TabTool for Probe {
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        loop {
            // The turn is given up between looks, since what is awaited may be another's doing.
            let turn = cx.tabs.take_turn(tab, cx.reply).await?;
            // A page that was loaded again has lost what earlier steps put into it.
            if cx.tabs.revive(tab).await? {
                return Err(Problem::PageLost.into());
            }
            let looked = Instant::now();
            let probed = self.judge(cx.observer, tab).await;
            tab.frames().release_handles();
            drop(turn);
            let probed = probed?;
            if probed.verdicts.iter().all(|verdict| verdict.holds)
                || probed.has_failed_for_good()
                || !looks_again(tab, looked, self.until).await
            {
                *self.probed.lock() = probed;
                return Ok(Show::Nothing);
            }
        }
    }
}

impl Probe {
    async fn judge(&self, observer: &Observer, tab: &Tab) -> Result<Probed> {
        // The page has had its secrets taken out, so no check can guess at one.
        let seen = match tab.unless_blocked(observer.look(tab)).await {
            Ok(page) => Ok(page),
            // The page stands still behind a dialog.
            Err(Failure::Browser(BrowserError::Dialog(_))) if self.is_baseline => {
                observer.last_page(tab).ok_or("a dialog blocks the page")
            }
            Err(Failure::Browser(BrowserError::Dialog(_))) => Err("a dialog blocks the page"),
            Err(Failure::Browser(BrowserError::DocumentReplaced)) => {
                Err("the page is still loading")
            }
            Err(failure) => return Err(failure),
        };
        observer.check_address(&tab.url())?;
        let scrubber = observer.scrubber(tab);
        let scrub = |text: &str| scrubber.scrub(text).into_owned();
        let mut verdicts = Vec::new();
        let mut requests = Vec::new();
        for check in &self.checks {
            let found = match (&check.subject, &seen) {
                (Subject::Request(_), _) => {
                    let mut sent = self.traffic.sent();
                    sent.retain(|request| observer.may_read(&request.url));
                    // Each tab has passwords of its own.
                    let scrub = |text: &str| {
                        scrubber.scrub_address(
                            &self.traffic.tabs().fold(text.to_owned(), |text, tab| {
                                observer.scrubber_of(tab).scrub(&text).into_owned()
                            }),
                        )
                    };
                    verdicts.push(check.judge_requests(&sent, &scrub));
                    requests.extend(
                        sent.into_iter()
                            .filter(|request| check.is_met_by(request, &scrub)),
                    );
                    continue;
                }
                (Subject::Url, _) => Ok(json!(observer.address_of(tab))),
                (Subject::Dialog, _) => tab
                    .dialog()
                    .map(|open| json!(scrub(&open.message)))
                    .ok_or("none is open".into()),
                (_, Err(reason)) => Err((*reason).into()),
                (_, Ok(page)) if check.rests_on_absence() && has_unreadable_frame(page) => {
                    if self.is_baseline {
                        continue;
                    }
                    Err("a frame on the screen cannot be read".into())
                }
                (Subject::Error, Ok(page)) => {
                    // The first may only say that there are others below.
                    let errors = page.errors_beside(&self.typed_errors).take(2);
                    let words = |line: &Line| match line.takes_text {
                        true => format!("{} is invalid", line.meaning),
                        false => line.meaning.name.clone(),
                    };
                    let texts: Vec<_> = errors.map(words).collect();
                    Ok(json!((!texts.is_empty()).then(|| texts.join(" / "))))
                }
                (Subject::Title, Ok(page)) => Ok(json!(page.title)),
                (Subject::Text(text), Ok(page)) => {
                    let parting = self.parting.iter().filter(|_| !check.rests_on_absence());
                    let texts = [page].into_iter().chain(parting).map(|page| page.prose());
                    let holders: Vec<_> = texts.filter(|texts| texts.has(text)).collect();
                    let is_denied = !check.rests_on_absence()
                        && !holders.is_empty()
                        && holders.iter().all(|texts| is_denied(text, texts));
                    if is_denied {
                        Err(
                            "the page has it only after a word such as \"no\", \"not\" or \"0\""
                                .into(),
                        )
                    } else {
                        Ok(json!(!holders.is_empty()))
                    }
                }
                (Subject::Value(target), Ok(page)) => target
                    .find(page, false, &|line| line.meaning.to_string())
                    .map(compared_value_of)
                    .map_err(|problem| problem.to_string()),
                (Subject::Count(selector), Ok(_)) => match count(observer, tab, selector).await {
                    Ok(Err(_)) if self.is_baseline => continue,
                    Err(failure) if self.is_baseline && failure.code() == Code::Refused => continue,
                    counted => counted?,
                },
                (Subject::Eval(_), _) => unreachable!("script goes through evaluate"),
            };
            verdicts.push(check.judge(found, &scrub));
        }
        let dialog = tab.dialog().map(|open| open.kind);
        let mut disowned = Vec::new();
        if verdicts.iter().all(|verdict| verdict.holds) {
            disowned = self.traffic.disowned_writes().await;
            disowned.retain(|request| observer.may_read(&request.url));
        }
        Ok(Probed {
            disowned,
            verdicts,
            requests,
            sample: Sample {
                tab: Some(tab.id),
                url: tab.url(),
                dialog,
                page: seen.ok(),
                first_page: observer.first_page(tab),
            },
        })
    }
}

async fn count(observer: &Observer, tab: &Tab, selector: &str) -> Result<Found> {
    let pries = could_pry(selector);
    let counting = async {
        let scene = observer.capture(tab).await?;
        // Even the number of elements may say something of a wallet's keys.
        if scene.is_veiled || observer.is_wallet(tab) {
            return Err(Failure::from(marlin_policy::Refusal::WalletInternals));
        }
        Ok(tab.capturer().count(&scene, selector, pries).await?)
    };
    let frames = match tab.unless_blocked(counting).await {
        Err(Failure::Browser(BrowserError::Script(_))) => {
            return Err(Failure::argument("a count's value must be a CSS selector"));
        }
        Err(Failure::Browser(
            error @ (BrowserError::DocumentReplaced | BrowserError::Dialog(_)),
        )) => {
            return Ok(Err(error.to_string()));
        }
        frames => frames?,
    };
    // The refusal depends on the page alone, and so tells nothing about a guess.
    let scrubber = observer.scrubber(tab);
    let mut attributes = frames.iter().flat_map(|frame| frame.attributes.lines());
    let mut has_secret = || attributes.any(|value| scrubber.scrub_address(value) != value);
    // An extension may hold secrets that no scrubber knows.
    if pries
        && (has_secret() || tab.extension().is_some() || tab.passwords().holds_password().await)
    {
        return Err(Problem::PryingSelector.into());
    }
    Ok(Ok(json!(
        frames.iter().map(|frame| frame.matches).sum::<usize>()
    )))
}

/// Pages copy passwords into attributes, where a selector such as `[value^=a]` could spell them
/// out.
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
