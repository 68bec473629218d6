//! Whether a click or a submit did anything. Checks that held before it cannot say.

use super::calls::Runner;
use super::complaints::{
    complaint, ends_in_forms_answer, expects_error, has_led_to_sign_in, is_same_page,
    is_same_place, looks_for_words, new_error, said, was_tried_again,
};
use super::probe::{Probe, Probed, Sample};
use super::reloaded::{has_no_more_texts, is_as_at_first};
use super::verify::{judge_script, probe};
use crate::evidence::difference::{Difference, Drift, have_same_controls};
use crate::evidence::traffic::{Traffic, WATCH, is_beacon, is_message, is_write, pattern};
use crate::format::request::describe;
use crate::format::{Check, Step, Subject};
use crate::problem::Problem;
use marlin_browser::{Exchange, TabId};
use marlin_engine::{
    Code, Effect, Effects, Failed, InputContext, InputTool, ReadContext, ReadTool, Reply, Request,
    Result, Show, Tool, looks_again,
};
use marlin_policy::{Intent, Principal, site_of};
use marlin_snapshot::{Line, NodeKey, Page};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::sync::Arc;
use tokio::time::Instant;

/// How a step's checks stood just before its input.
pub(crate) enum Baseline {
    /// The step has no checks, or only sets a value.
    NotNeeded,
    /// One did not hold, so their holding afterwards is the proof.
    Unmet(Sample),
    /// All held, or could not be tried. `typed_into` is the field of a submit, whose new text
    /// proves nothing. `unhovered` is the page before the pointer came to the target of a click.
    Held {
        before: Sample,
        unhovered: Option<Arc<Page>>,
        typed_into: Vec<NodeKey>,
    },
}

/// What shows that a step did something.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Proof {
    #[default]
    None,
    /// Only a request that no check names, which may just count clicks, or a page that is as it was.
    Doubtful,
    /// The page or its server has said something against it.
    Disputed(String),
    Shown,
}

/// A click here only sets what is set already.
fn is_idempotent(line: &Line) -> bool {
    let is_chosen = line.is("selected")
        || line.is("current")
        || matches!(line.meaning.role, "link" | "tab")
            && matches!(line.looks, "active" | "selected" | "current")
        || line.is("checked") && line.meaning.role.ends_with("radio");
    let is_text_field = line.takes_text
        && matches!(
            line.meaning.role,
            "textbox" | "searchbox" | "spinbutton" | "combobox"
        );
    is_text_field || is_chosen
}

fn has_new_field(before: &Sample, after: &Sample) -> bool {
    let pages = before.page.as_ref().zip(after.page.as_ref());
    pages.is_some_and(|(old, page)| {
        let fields = |page: &Page| page.lines.iter().filter(|line| line.takes_text).count();
        fields(page) > fields(old)
    })
}

/// `nodes` are the elements that the step is aimed at.
pub(crate) async fn baseline(
    runner: &Runner,
    step: &Step,
    tab: Option<TabId>,
    nodes: Vec<NodeKey>,
) -> std::result::Result<Baseline, Box<Reply>> {
    let action = &step.action;
    let has_timer = runner
        .open_tab(tab.or(runner.session().current_tab()))
        .is_some_and(|tab| tab.effects().has_timer_from_edit());
    if has_timer && action.tool != "handle_dialog" {
        runner
            .try_aside(Request::reading(AwaitTimers(None), tab))
            .await?;
    }
    let is_telling = |check: &&Check| match check.subject {
        Subject::Request(_) | Subject::Eval(_) => false,
        Subject::Value(_) => !action.submits(),
        _ => true,
    };
    let checks = step.check.iter().filter(is_telling).cloned().collect();
    let probed = probe(
        runner,
        Probe {
            checks,
            is_baseline: true,
            ..Probe::default()
        },
        tab,
    )
    .await?;
    let before = probed.sample;
    let target = before
        .page
        .as_ref()
        .zip(nodes.first())
        .and_then(|(page, &node)| page.lines_of(node).next());
    let only_sets = match action.tool {
        "click" => target.is_some_and(|(_, line)| is_idempotent(line)),
        "handle_dialog" => !matches!(before.dialog.as_deref(), Some("confirm" | "prompt")),
        _ => false,
    };
    if only_sets {
        return Ok(Baseline::NotNeeded);
    }
    if probed.verdicts.iter().any(|verdict| !verdict.holds) {
        return Ok(Baseline::Unmet(before));
    }
    // Script would keep the secret from being filled.
    if action.tool != "fill_secret" {
        for check in &step.check {
            if let Subject::Eval(script) = &check.subject
                && judge_script(runner, check, script, tab)
                    .await
                    .is_ok_and(|verdict| !verdict.holds)
            {
                return Ok(Baseline::Unmet(before));
            }
        }
    }
    let mut before = before;
    let unhovered = before.page.clone();
    if action.tool == "click"
        && let Some(&node) = nodes.first()
    {
        // What the pointer alone brings up, such as a tooltip, is not the click's doing.
        runner
            .call_aside(Request::input(Approach { node }, before.tab))
            .await;
        before = probe(
            runner,
            Probe {
                is_baseline: true,
                ..Probe::default()
            },
            before.tab,
        )
        .await?
        .sample;
    }
    Ok(Baseline::Held {
        before,
        unhovered,
        typed_into: if action.submits() { nodes } else { Vec::new() },
    })
}

/// The write that the page's own server refused, if it took none and no check expects that.
pub(super) fn refused_write<'s>(
    sent: &'s [Exchange],
    named: &[Exchange],
    page: &str,
) -> Option<&'s Exchange> {
    let own = || {
        sent.iter().filter(|request| {
            is_write(request) && !is_beacon(request) && site_of(&request.url) == site_of(page)
        })
    };
    own()
        .next()
        .filter(|_| named.is_empty() && own().all(|request| request.status >= Some(400)))
}

/// How far a step whose checks hold is shown to have done something.
pub(crate) async fn proof(
    runner: &Runner,
    checks: &[Check],
    baseline: &Baseline,
    Probed {
        sample: after,
        requests: named,
        disowned,
        ..
    }: &Probed,
    effects: &Effects,
    traffic: &Traffic,
) -> std::result::Result<Proof, Failed> {
    let sent = traffic.sent();
    let has_written = sent.iter().any(is_write);
    let typed = runner.typed_errors();
    let has_address = checks
        .iter()
        .any(|check| matches!(check.subject, Subject::Url) && !check.only_excludes());
    let is_awaited =
        matches!(baseline, Baseline::Unmet(_)) && (has_address || looks_for_words(checks));
    // Such an answer has the same status whether the form was taken or not.
    let is_unread = ends_in_forms_answer(&sent) && !looks_for_words(checks);
    let doubt_since = |before: &Sample| match complaint(checks, (before, after), &sent, &typed) {
        Some(line) => Some(Proof::Disputed(said(line))),
        None if has_written && !is_awaited && has_led_to_sign_in(before, after) => Some(
            Proof::Disputed("it led to a page that asks for a password".into()),
        ),
        None => (has_written && is_as_at_first(checks, before, after)).then_some(Proof::Doubtful),
    };
    let refusal_on = |before: &Sample| {
        let describe = |request| describe(request, &|text| runner.scrub(text));
        let is_own = |request: &&Exchange| site_of(&request.url) == site_of(&before.url);
        match refused_write(&sent, named, &before.url) {
            Some(request) => Some(format!("it sent {}", describe(request))),
            None => (disowned.iter().find(is_own)).map(|request| {
                format!(
                    "it sent {} and a body that says it failed",
                    describe(request)
                )
            }),
        }
    };
    if let Baseline::Unmet(before) | Baseline::Held { before, .. } = baseline
        && was_tried_again(disowned, &sent)
        && let Some(refusal) = refusal_on(before)
        && refused_write(&sent, named, &before.url).is_none()
    {
        return Ok(Proof::Disputed(refusal));
    }
    let (before, unhovered, typed_into) = match baseline {
        Baseline::NotNeeded => {
            // The checks have seen the page that was to be left.
            let is_held_back = after.dialog.as_deref() == Some("beforeunload")
                && !checks
                    .iter()
                    .any(|check| matches!(check.subject, Subject::Dialog));
            return Ok(if is_held_back {
                Proof::Doubtful
            } else {
                Proof::None
            });
        }
        Baseline::Unmet(before) => {
            return match refusal_on(before).filter(|_| !expects_error(checks, after)) {
                // What has come may be the refusal, in words that are not marked as one.
                Some(refusal) if looks_for_words(checks) => Ok(Proof::Disputed(refusal)),
                Some(refusal) => Err(runner.failure(Problem::TurnedDown(refusal))),
                // What has gone may be missing from a page that refuses, too.
                None if is_unread && !has_address => {
                    Ok(doubt_since(before).unwrap_or(Proof::Doubtful))
                }
                None => Ok(doubt_since(before).unwrap_or(Proof::Shown)),
            };
        }
        Baseline::Held {
            before,
            unhovered,
            typed_into,
        } => (before, unhovered, typed_into),
    };
    // Whatever else the page did meanwhile, such as saving a draft, is not the form's result.
    if effects.stopped_form {
        return Ok(Proof::None);
    }
    if let Some(refusal) = refusal_on(before) {
        return Err(runner.failure(Problem::TurnedDown(refusal)));
    }
    // A form that has just opened may say at once what it lacks.
    let is_for_new_form = || !has_written && has_new_field(before, after);
    let error =
        new_error(before, after, &typed).filter(|_| has_written || is_same_place(before, after));
    if let Some(error) = error.filter(|_| !is_for_new_form()) {
        // A dialog that asks before a deletion is often in the colours of an error.
        // Another page may have such colours for a reason of its own.
        if error.in_overlay && !has_written || !is_same_page(before, after) {
            return Ok(Proof::Disputed(said(error)));
        }
        return Err(runner.failure(Problem::TurnedDown(said(error))));
    }
    if let Some(doubt) = doubt_since(before) {
        return Ok(doubt);
    }

    if is_unread || has_written && has_no_more_texts(checks, before, after) {
        return Ok(Proof::Doubtful);
    }
    if effects.reached_browser
        || effects.changed_layout
        || after.dialog.is_some()
        || !is_same_place(before, after)
    {
        return Ok(Proof::Shown);
    }
    let (Some(old), Some(page)) = (&before.page, &after.page) else {
        return Ok(Proof::Shown);
    };
    if old.document != page.document {
        return Ok(Proof::Shown);
    }
    // The first beat of a slow poll is like no other request, and would not come again in the
    // watch.
    let may_be_the_steps = |request: &&Exchange| {
        !request.is_from_standing_timer && (!request.began_at_rest || effects.last_timer.is_some())
    };
    // A request that a check names, and that the page has made this once only, is no poll.
    if named
        .iter()
        .filter(may_be_the_steps)
        .any(|request| traffic.is_unique(request))
    {
        return Ok(Proof::Shown);
    }
    // A tooltip that the press put away leaves the page as it was at first.
    let is_unchanged = |first: &&Arc<Page>| {
        !Difference::between(first, page, typed_into).exceeds(&Drift::default())
    };
    let old = unhovered.as_ref().filter(is_unchanged).unwrap_or(old);
    // Text that a style alone has shown or hidden, as for the focus, is a hint and no result.
    let restyled = effects.unedited_page.as_ref();
    let old = restyled
        .filter(|restyled| have_same_controls(old, restyled))
        .unwrap_or(old);
    let unnamed = sent
        .iter()
        .filter(|request| is_message(request) && !is_beacon(request));
    let signs = Signs {
        difference: Difference::between(old, page, typed_into).with_passing(&effects.passing, old),
        named_requests: named.iter().filter(may_be_the_steps).map(pattern).collect(),
        requests: unnamed.filter(may_be_the_steps).map(pattern).collect(),
        sent_message: effects.sent_message,
    };
    if signs.beyond(&Habits::default()) == Proof::None {
        return Ok(Proof::None);
    }
    let watch = Watch {
        signs,
        page: page.clone(),
        proof: Arc::default(),
    };
    let proof = watch.proof.clone();
    let reply = runner.call_aside(Request::reading(watch, after.tab)).await;
    match reply.failure().cloned() {
        // Something that the step began has come to a dialog, or has left the page.
        Some(Failed {
            code: Code::Dialog | Code::Stale | Code::NoTab,
            ..
        }) => Ok(Proof::Shown),
        Some(failure) => Err(failure),
        None => Ok(proof.lock().clone()),
    }
}

/// What happened during a step, whether or not the step caused it.
#[derive(Default)]
struct Signs {
    difference: Difference,
    named_requests: HashSet<String>,
    requests: HashSet<String>,
    sent_message: bool,
}

/// What a page does with no input.
#[derive(Default)]
struct Habits {
    drift: Drift,
    requests: HashSet<String>,
    sends_messages: bool,
}

impl Signs {
    fn beyond(&self, habits: &Habits) -> Proof {
        if self.difference.exceeds(&habits.drift)
            || !self.named_requests.is_subset(&habits.requests)
            || self.sent_message && !habits.sends_messages
        {
            Proof::Shown
        } else if self.requests.is_subset(&habits.requests) {
            Proof::None
        } else {
            Proof::Doubtful
        }
    }
}

/// The control experiment: an action with no input. What happens in it too was not the step's
/// doing.
struct Watch {
    signs: Signs,
    page: Arc<Page>,
    proof: Arc<Mutex<Proof>>,
}

impl Tool for Watch {
    const NAME: &str = "check";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl ReadTool for Watch {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let traffic = Traffic::from_now([tab.clone()]);
        // WebSocket messages are noted only during an action.
        let action = tab.settler().begin_action().await;
        let until = Instant::now() + WATCH;
        let mut habits = Habits::default();
        let mut last = self.page.clone();
        loop {
            let looked = Instant::now();
            let page = cx.observer.look(tab).await?;
            if page.document == last.document {
                habits.drift.note(&Difference::between(&last, &page, &[]));
                habits.requests.extend(traffic.all().iter().map(pattern));
                habits.sends_messages = action.sent_message();
                last = page;
            }
            let proof = self.signs.beyond(&habits);
            if proof == Proof::None || !looks_again(tab, looked, Some(until)).await {
                *self.proof.lock() = proof;
                return Ok(Show::Nothing);
            }
        }
    }
}

/// Waits for the timers of edits, and until the given time.
pub(super) struct AwaitTimers(pub Option<Instant>);

impl Tool for AwaitTimers {
    const NAME: &str = "check";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl ReadTool for AwaitTimers {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        cx.tab.settler().let_timers_run(self.0).await?;
        Ok(Show::Nothing)
    }
}

/// Puts the pointer on an element, as a click would, and presses nothing.
struct Approach {
    node: NodeKey,
}

impl Tool for Approach {
    const NAME: &str = "check";
    /// It is a part of its step, and so is in neither the audit log nor the owner's list by itself.
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Browse)
    }
}

impl InputTool for Approach {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        cx.tab.mouse().hover(self.node).await?;
        cx.action.settle_fully(false).await?;
        Ok(Show::Nothing)
    }
}
