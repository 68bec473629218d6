//! Many steps in one call, with one reply.

use super::Runner;
use super::format::{Expectation, Step};
use super::runner::Outcome;
use crate::observe::View;
use crate::pipeline::{Grant, Request};
use crate::tool::{Effect, Scope, Show, Tool};
use crate::{Reply, Result};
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
/// action is a tool, beside its arguments; name and role may replace ref. Checks are optional: text, url, value, count.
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
        let (call, Account { text, events, tab }) = (&mut *grant.call, &self.account);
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
        let (mut entries, mut results, mut picture, mut tab, mut failed) = (Vec::new(), Vec::new(), None, None, None);
        for (index, step) in steps.iter().enumerate() {
            self.progress.send_replace(format!(
                "Step {} of {} is under way\n{}",
                index + 1,
                steps.len(),
                list(&entries)
            ));
            let outcome = self.step(step).await;
            let is_shown_last = index + 1 == steps.len() && step.action.is_whole_snapshot();
            entries.push(self.entry(index + 1, step, &outcome, is_shown_last));
            results.push(json!({ "ok": outcome.failure.is_none(), "data": outcome.reply.data }));
            (picture, tab, failed) = (outcome.reply.picture.or(picture), outcome.tab, outcome.failure);
            if failed.is_some() {
                break;
            }
        }
        let (ran, all) = (entries.len(), steps.len());
        let heading = match &failed {
            None => format!("Ran {}", counted(all, "step")),
            Some((code, text)) => {
                let rest = match all - ran {
                    0 => String::new(),
                    1 => format!("\nStep {all} did not run"),
                    _ => format!("\nSteps {} to {all} did not run", ran + 1),
                };
                let cause = text.strip_prefix(&format!("{code}: ")).unwrap_or(text);
                format!("{code}: step {ran} of {all}: {}{rest}", cut(cause, 1000))
            }
        };
        let wants_page = failed.is_none() && steps.last().is_some_and(|step| step.action.is_whole_snapshot());
        self.restore_views(if wants_page { HashMap::new() } else { views });
        let text = format!("{heading}\n{}", list(&entries));
        let (events, tab) = (std::mem::take(&mut *self.events.lock()), tab.or(self.current_tab()));
        let closing = Batch { account: Account { text: text.clone(), events, tab }, ..Batch::default() };
        let mut reply = self.call(&Request::new((closing, None))).await;
        if reply.code.is_some() {
            reply.text = format!("{text}\n... {}", reply.text);
        }
        Reply { code: failed.map(|(code, _)| code), data: Some(json!({ "steps": results })), picture, ..reply }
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
        if lines.clone().any(|line| is_header(line) && line.ends_with(": nothing changed")) {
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
