//! Many steps in one call, with one reply.

use super::format::{Expectation, Step};
use super::runner::Failed;
use super::step::Outcome;
use super::unheard::CancelGuard;
use super::{IN_DOUBT, Runner};
use crate::observe::View;
use crate::pipeline::{Grant, Request};
use crate::tool::{Effect, Scope, Show, Tool};
use crate::{Failure, Reply, Result};
use marlin_browser::TabId;
use marlin_snapshot::text::{self, counted, cut, length};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;

const MOST_STEPS: usize = 100;
/// The part of the reply that the list of steps may take. The rest is for the page.
const LIST_ROOM: usize = 5000;
const EVENTS_ROOM: usize = 1200;

/// Run steps in order until one fails. A step: {"do":{"action":"click","name":"Pay"},"check":[{"type":"text","value":"Paid"}]}.
/// action is a tool, beside its arguments; name and role may replace ref. Checks are optional: text, url, value, count, request.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Batch {
    #[serde(deserialize_with = "some_steps")]
    #[schemars(schema_with = "steps_in_brief")]
    pub(super) steps: Vec<Step>,
    /// The runner does the steps, each as a call of its own. This tool then gives the reply.
    #[serde(skip)]
    account: Account,
}

#[derive(Default)]
struct Account {
    text: String,
    events: Vec<String>,
    tab: Option<TabId>,
    failure: Option<&'static str>,
}

fn some_steps<'de, D: Deserializer<'de>>(list: D) -> std::result::Result<Vec<Step>, D::Error> {
    let steps = Some(Vec::deserialize(list)?).filter(|steps| (1..=MOST_STEPS).contains(&steps.len()));
    steps.ok_or_else(|| serde::de::Error::custom(format!("a batch has 1 to {MOST_STEPS} steps")))
}

fn steps_in_brief(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "type": "object", "required": ["do"], "properties": {
        "do": { "type": "object" },
        "check": { "type": "array", "items": { "type": "object" } },
    } } })
}

impl Tool for Batch {
    const NAME: &str = "batch";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &crate::Caller) -> Result<marlin_policy::Intent> {
        Ok(marlin_policy::Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        let Account { text, events, tab, failure } = &self.account;
        call.effects.failed_step = *failure;
        call.say(text);
        // A dialog that is still open is told of below.
        let events = events.iter().filter(|event| !event.ends_with("handle_dialog"));
        let (fitting, all) = (text::fitting(events.clone(), EVENTS_ROOM), events.clone().count());
        call.events.extend(events.take(fitting).flat_map(|event| [event, "\n"]));
        if all > fitting {
            call.events.push_str(&format!("- {} left out\n", counted(all - fitting, "more event")));
        }
        if let Some(tab) = tab.and_then(|tab| call.browser.tab(tab)) {
            call.tab_id = Some(tab.id);
            if let Err(mut failure) = call.visit(&tab, Show::ChangesIfAny, None).await {
                failure.redact(|text| call.scrubber().scrub(text).into_owned());
                call.say(format!("... {} cannot be shown: {}", tab.id, failure.sentence()));
            }
        }
        Ok(Show::Nothing)
    }
}

/// One step's line, and what it said that the page at the end will not.
struct Entry {
    line: String,
    output: String,
}

impl Runner {
    pub(super) async fn batch(&self, Batch { steps, .. }: Batch) -> Reply {
        let views = self.remember_what_was_seen(&steps);
        let mut entries = Vec::new();
        let mut results = Vec::new();
        let mut picture = None;
        let mut tab = None;
        let mut failed = None;
        let mut is_in_doubt = false;
        let mut guard = CancelGuard { runner: self, note: None };
        let all = steps.len();
        for (number, step) in (1..).zip(&steps) {
            let action = step.action.describe(&|text| self.scrub(text));
            let place = format!("{number} of {all}");
            self.progress.send_replace(format!("Step {place} is under way: {action}. {IN_DOUBT}\n{}", list(&entries)));
            guard.note = Some(format!(
                "your batch was cancelled at step {place}, {action}. {IN_DOUBT}. Any steps before it ran, and none after it"
            ));
            let outcome = tokio::select! {
                biased;
                // No call can be made any more, so the reply is the list alone.
                () = self.engine.stopping.cancelled() => {
                    let failed = self.failure(Failure::Cancelled);
                    let text = format!("{}\n{}", heading(Some(&failed), number, all, true), list(&entries));
                    return Reply::scrubbed(&self.engine.secrets.lock().scrubber(None), &text, Some(failed.0), None);
                }
                outcome = self.step(step) => outcome,
            };
            let is_shown_last = number == all && step.action.is_whole_snapshot();
            entries.push(self.entry(number, step, &outcome, is_shown_last));
            results.push(json!({ "ok": outcome.failure.is_none(), "data": outcome.reply.data }));
            picture = outcome.reply.picture.or(picture);
            tab = outcome.tab;
            failed = outcome.failure;
            is_in_doubt = outcome.is_in_doubt;
            if failed.is_some() {
                break;
            }
        }
        let heading = heading(failed.as_ref(), entries.len(), all, is_in_doubt);
        let code = failed.as_ref().map(|(code, _)| *code);
        let wants_page = failed.is_none() && steps.last().is_some_and(|step| step.action.is_whole_snapshot());
        self.restore_views(if wants_page { HashMap::new() } else { views });
        let text = format!("{heading}\n{}", list(&entries));
        let events = std::mem::take(&mut *self.events.lock());
        let tab = tab.or(self.current_tab());
        let closing = Batch { account: Account { text: text.clone(), events, tab, failure: code }, ..Batch::default() };
        let request = Request::new((closing, None));
        let closed = self.engine.stopping.run_until_cancelled(self.call(&request)).await;
        let mut reply = closed.unwrap_or_else(|| Failure::Cancelled.into());
        guard.note = None;
        if reply.code.is_some() {
            reply.text = format!("{text}\n... {}", reply.text);
        }
        Reply { code, data: Some(json!({ "steps": results })), picture, ..reply }
    }

    fn remember_what_was_seen(&self, steps: &[Step]) -> HashMap<TabId, Arc<View>> {
        let (mut pinned, agents, agent) = (self.pinned.lock(), self.engine.agents.lock(), &self.caller.agent);
        let refs = steps.iter().flat_map(|step| &step.action.refs);
        *pinned = refs.filter_map(|&reference| Some((reference, agents.refs.seen(agent, reference)?))).collect();
        agents.tabs.iter().filter_map(|(&tab, used)| Some((tab, used.views.get(agent)?.clone()))).collect()
    }

    /// The caller has seen none of the replies between, so changes are told from where it stood before.
    fn restore_views(&self, mut views: HashMap<TabId, Arc<View>>) {
        for (tab, used) in &mut self.engine.agents.lock().tabs {
            used.views.remove(&self.caller.agent);
            used.views.extend(views.remove(tab).map(|view| (self.caller.agent.clone(), view)));
        }
    }

    fn entry(&self, number: usize, step: &Step, outcome: &Outcome, is_shown_last: bool) -> Entry {
        let Outcome { reply, failure, retried, verdicts, .. } = outcome;
        let (state, remark) = match (failure, &step.expect_fail) {
            (Some(_), _) if reply.code.is_none() => ("failed", ", after it was done"),
            (Some(_), _) => ("failed", ""),
            (None, _) if outcome.is_unproved => ("ok", ", unproved"),
            (None, Expectation::Fails(false)) if verdicts.is_empty() => ("ok", ""),
            (None, Expectation::Fails(false)) => ("checked", ""),
            (None, _) => ("ok", ", which failed as expected"),
        };
        // It starts as a failure's code does, which no text from a page can.
        let mut line = format!("{state}: {number}. {}{remark}", step.action.describe(&|text| self.scrub(text)));
        if !retried.is_empty() {
            line.push_str(&format!(", in {} attempts", retried.len() + 1));
        }
        let lines = reply.text.lines().skip(usize::from(failure.is_some() && reply.code.is_some()));
        if reply.effects.is_unchanged {
            line.push_str(", nothing changed");
        }
        let output: Vec<_> = match step.action.effect {
            _ if is_shown_last => Vec::new(),
            Effect::Reads if step.action.tool != "wait" => lines.collect(),
            // The tool's own words come before the page, and notes on what the page does not show after it.
            _ => {
                let is_note = |line: &&str| {
                    ["... the server", "... the page's", "... for a"].iter().any(|start| line.starts_with(start))
                };
                let own = lines.clone().take_while(|line| !is_header(line));
                own.chain(lines.skip_while(|line| !is_header(line)).filter(is_note)).collect()
            }
        };
        Entry { line, output: output.join("\n") }
    }
}

fn heading(failed: Option<&Failed>, ran: usize, all: usize, is_in_doubt: bool) -> String {
    let Some((code, text)) = failed else { return format!("Ran {}", counted(all, "step")) };
    let cause = text.strip_prefix(&format!("{code}: ")).unwrap_or(text);
    let doubt = if is_in_doubt { format!("\nStep {ran}: {IN_DOUBT}") } else { String::new() };
    let rest = match all - ran {
        0 => String::new(),
        1 => format!("\nStep {all} did not run"),
        _ => format!("\nSteps {} to {all} did not run", ran + 1),
    };
    format!("{code}: step {ran} of {all}: {}{doubt}{rest}", cut(cause, 1000))
}

/// No text from a page starts as a tab's id does.
fn is_header(line: &str) -> bool {
    let word = line.split([' ', ':', ',']).next().and_then(|word| word.strip_prefix('t'));
    word.is_some_and(|number| number.parse::<u64>().is_ok())
}

/// The outputs share what room the lines leave.
fn list(entries: &[Entry]) -> String {
    let most = LIST_ROOM * 2 / 3 / entries.len().max(1);
    let brief = |line: &str| {
        let words = if length(line) > most { 3 } else { usize::MAX };
        line.split(' ').take(words).collect::<Vec<_>>().join(" ")
    };
    let lines: Vec<_> = entries.iter().map(|entry| brief(&entry.line)).collect();
    let mut room = LIST_ROOM.saturating_sub(lines.iter().map(|line| length(line) + 1).sum());
    let mut outputs = entries.iter().filter(|entry| !entry.output.is_empty()).count();
    let with_output = |(line, Entry { output, .. }): (String, &Entry)| {
        let share = room / outputs.max(1);
        let shown = match output.as_str() {
            "" => return line,
            whole if length(whole) < share => format!("\n{whole}"),
            _ if share < 100 => ", output left out".into(),
            whole => {
                let kept = text::cut_at_line(whole, share - 40);
                format!("\n{kept}\n... {} left out", counted(length(&whole[kept.len()..]), "character"))
            }
        };
        (room, outputs) = (room.saturating_sub(length(&shown)), outputs - 1);
        line + &shown
    };
    lines.into_iter().zip(entries).map(with_output).collect::<Vec<_>>().join("\n")
}
