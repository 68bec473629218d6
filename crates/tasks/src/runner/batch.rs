//! Many steps in one call, with one reply.

use super::calls::Runner;
use super::step::{IN_DOUBT, StepResult, Steps};
use super::summary::{plain_reply, summarise};
use super::unheard::Unheard;
use crate::format::action::BATCH;
use crate::format::{Expectation, Patience, Step};

use marlin_engine::{Code, Effect, Failed, Failure, PartKind, Reply, Tool, Views};
use marlin_snapshot::text::{self, counted, cut, length};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

const MOST_STEPS: usize = 100;
/// The part of the reply that the list of steps may take. The rest is for the page.
const LIST_ROOM: usize = 5000;

/// Run steps in order until one fails. A step: {"do":{"action":"click","name":"Pay"},"check":[{"type":"text","value":"Paid"}]}.
/// action is a tool, beside its arguments. Checks are optional: text, url, value, count, request.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Batch {
    #[serde(deserialize_with = "some_steps")]
    #[schemars(schema_with = "steps_in_brief")]
    pub(crate) steps: Vec<Step>,
}

fn some_steps<'de, D: Deserializer<'de>>(list: D) -> std::result::Result<Vec<Step>, D::Error> {
    let steps =
        Some(Vec::deserialize(list)?).filter(|steps| (1..=MOST_STEPS).contains(&steps.len()));
    steps.ok_or_else(|| serde::de::Error::custom(format!("a batch has 1 to {MOST_STEPS} steps")))
}

fn steps_in_brief(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "type": "object", "required": ["do"], "properties": {
        "do": { "type": "object" },
        "check": { "type": "array", "items": { "type": "object" } },
    } } })
}

impl Tool for Batch {
    const NAME: &str = BATCH;
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();
}

/// Leaves its note if it is dropped with one, as it is when the batch's future is.
struct CancelGuard<'g> {
    runner: &'g Runner,
    unheard: &'g Unheard,
    note: Option<String>,
}

impl Drop for CancelGuard<'_> {
    fn drop(&mut self) {
        let Some(note) = self.note.take() else { return };
        let session = self.runner.session();
        self.unheard.leave(session.agent(), note);
        session.report_failure(BATCH, None, "", Code::Cancelled);
    }
}

impl Batch {
    /// `progress` is kept up to date with what has been done so far.
    pub async fn run(
        self,
        runner: &Runner,
        progress: &watch::Sender<String>,
        unheard: &Unheard,
        stopping: &CancellationToken,
    ) -> Reply {
        let session = runner.session();
        let views = session.views();
        let steps = Steps::new(runner, Patience::default(), &self.steps);
        let mut guard = CancelGuard {
            runner,
            unheard,
            note: None,
        };
        let all = self.steps.len();
        let mut entries = Vec::new();
        let mut results = Vec::new();
        for (number, step) in (1..).zip(&self.steps) {
            let action = step.action.describe(&|text| runner.scrub(text));
            let place = format!("{number} of {all}");
            progress.send_replace(format!(
                "Step {place} is under way: {action}. {IN_DOUBT}\n{}",
                list(&entries)
            ));
            guard.note = Some(format!(
                "your batch was cancelled at step {place}, {action}. {IN_DOUBT}. Any steps before it ran, and none after it"
            ));
            let Some(result) = stopping.run_until_cancelled(steps.run(step)).await else {
                // No call can be made any more, so the reply is the list alone.
                let failed = failure_at(&runner.failure(Failure::Cancelled), number, all);
                return plain_reply(
                    runner,
                    Some(failed),
                    &(what_else_failed(number, all, true) + &list(&entries)),
                );
            };

            entries.push(Entry::of(number, step, &result, number == all, runner));
            let has_failed = result.failure.is_some();
            results.push(result);
            if has_failed {
                break;
            }
        }

        let ran = results.len();
        let last = results.last().expect("a batch has a step");
        let failure = last
            .failure
            .as_ref()
            .map(|failed| failure_at(failed, ran, all));
        let opening = match failure {
            Some(_) => what_else_failed(ran, all, last.is_in_doubt),
            None => format!("Ran {}\n", counted(all, "step")),
        };
        let text = opening + &list(&entries);
        // The caller has seen none of the replies between, so changes are told from where it stood
        // before.
        let wants_page = failure.is_none() && self.steps[ran - 1].action.is_whole_snapshot();
        session.restore_views(if wants_page { Views::default() } else { views });
        let has_acted = self.steps.iter().any(|step| step.action.needs_proof());
        // What went to a file is not to be read, nor are the pages that it came from.
        let ends_in_file = failure.is_none()
            && self.steps[ran - 1].action.tool == "extract"
            && self.steps[ran - 1].action.saves();
        let tab = last
            .tab
            .or(session.current_tab())
            .filter(|_| !ends_in_file || has_acted);
        let mut reply = summarise(runner, failure, text, tab, stopping).await;
        guard.note = None;
        let data = results
            .iter()
            .map(|result| json!({ "ok": result.failure.is_none(), "data": result.reply.data }));
        reply.data = Some(json!({ "steps": data.collect::<Vec<_>>() }));
        reply.picture = results
            .into_iter()
            .rev()
            .find_map(|result| result.reply.picture);
        reply
    }
}

fn failure_at(failed: &Failed, number: usize, all: usize) -> Failed {
    Failed {
        code: failed.code,
        message: format!("step {number} of {all}: {}", cut(&failed.message, 1000)),
    }
}

/// The lines that follow the failure of a step.
fn what_else_failed(number: usize, all: usize, is_in_doubt: bool) -> String {
    let doubt = if is_in_doubt {
        format!("Step {number}: {IN_DOUBT}\n")
    } else {
        String::new()
    };
    match all - number {
        0 => doubt,
        1 => format!("{doubt}Step {all} did not run\n"),
        _ => format!("{doubt}Steps {} to {all} did not run\n", number + 1),
    }
}

/// One step's line, and what it said that the page at the end will not.
struct Entry {
    line: String,
    output: String,
}

impl Entry {
    fn of(number: usize, step: &Step, result: &StepResult, is_last: bool, runner: &Runner) -> Self {
        let StepResult {
            reply,
            failure,
            retried,
            verdicts,
            ..
        } = result;
        let (state, remark) = match (failure, &step.expect_fail) {
            (Some(_), _) if reply.failure().is_none() => ("failed", ", after it was done"),
            (Some(_), _) => ("failed", ""),
            (None, _) if result.is_unproved => ("ok", ", unproved"),
            (None, Expectation::Fails(false)) if verdicts.is_empty() => ("ok", ""),
            (None, Expectation::Fails(false)) => ("checked", ""),
            (None, _) => ("ok", ", which failed as expected"),
        };
        // It starts as a failure's code does, which no text from a page can.
        let mut line = format!(
            "{state}: {number}. {}{remark}",
            step.action.describe(&|text| runner.scrub(text))
        );
        if !retried.is_empty() {
            line.push_str(&format!(", in {} attempts", retried.len() + 1));
        }
        if reply.effects().is_unchanged && !reply.effects().reached_browser {
            line.push_str(", nothing changed");
        }
        if reply.effects().waits_on_dialog {
            line.push_str(", which now waits on a dialog");
        }
        // Its page is the end of the reply.
        if is_last && step.action.is_whole_snapshot() {
            return Self {
                line,
                output: String::new(),
            };
        }
        // A failure that stops the batch is in the reply's first line already.
        let expected_failure = if failure.is_none() {
            reply.failure()
        } else {
            None
        };
        let mut output: String = expected_failure
            .iter()
            .map(|failed| format!("{failed}\n"))
            .collect();
        let is_for_reading = step.action.effect == Effect::Reads && step.action.tool != "wait";
        for part in reply.parts() {
            let is_still_open = is_last && part.kind == PartKind::LooseEnd;
            if is_for_reading
                || is_still_open
                || matches!(part.kind, PartKind::Said | PartKind::Finding)
            {
                output.push_str(&part.text);
            }
        }
        Self {
            line,
            output: output.trim_end().to_owned(),
        }
    }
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
    let mut outputs = entries
        .iter()
        .filter(|entry| !entry.output.is_empty())
        .count();
    let with_output = |(line, Entry { output, .. }): (String, &Entry)| {
        let share = room / outputs.max(1);
        let shown = match output.as_str() {
            "" => return line,
            whole if length(whole) < share => format!("\n{whole}"),
            _ if share < 100 => ", output left out".into(),
            whole => {
                let kept = text::cut_at_line(whole, share - 60);
                format!(
                    "\n{kept}\n... {} left out; save keeps all",
                    counted(length(&whole[kept.len()..]), "character")
                )
            }
        };
        room = room.saturating_sub(length(&shown));
        outputs -= 1;
        line + &shown
    };
    lines
        .into_iter()
        .zip(entries)
        .map(with_output)
        .collect::<Vec<_>>()
        .join("\n")
}
