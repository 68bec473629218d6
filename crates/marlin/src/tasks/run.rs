//! `marlin run`.

use super::files::Files;
use super::printer::Printer;
use super::wire::Order;
use crate::answer::{Answer, Outcome};
use crate::http::DEFAULT_AGENT;
use crate::lines;
use marlin_engine::tasks::{Ending, Event, LARGEST_FILE, StepReport, Task};
use marlin_engine::text::clean;
use marlin_engine::{Desk, Failure, unused_name};
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct TaskFile {
    text: String,
    id: String,
    has_start: bool,
}

impl TaskFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        let mut content = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut content));
        let refuse = |problem: &dyn std::fmt::Display| Failure::BadArgument(format!("in {path:?}: {problem}"));
        read.map_err(|error| refuse(&error))?;
        let task = Task::parse(&content).map_err(|failure| refuse(&failure))?;
        let id =
            task.id.unwrap_or_else(|| unused_name(&path.file_stem().unwrap_or_default().to_string_lossy(), |_| false));
        Ok(Self { text: String::from_utf8_lossy(&content).into_owned(), id, has_start: task.start.is_some() })
    }

    pub async fn run(self, desk: &Desk, agent: Option<String>, out: Option<PathBuf>, json: bool) -> Outcome {
        // A task that says where it starts needs nobody's tab, and so can run beside others.
        let is_new = agent.is_none() && self.has_start;
        let unnamed = if is_new { format!("run-{}", std::process::id()) } else { DEFAULT_AGENT.into() };
        let order = Order::new(self.text, agent.unwrap_or(unnamed), is_new);
        let (mut files, interrupted) = (Files::create(desk, self.id, out)?, marlin_os::termination()?);
        let (mut printer, mut steps) = (Printer::new(json), 0);
        let hear = |mut event: Event| {
            files.add(&mut event)?;
            if let Event::Started { steps: all, .. } = event {
                steps = all;
            }
            show(&mut printer, &event, steps);
            Ok(())
        };
        let followed = tokio::select! {
            followed = lines::follow(desk, "/owner/run", &order, hear) => followed.map(drop),
            () = interrupted => Err(Failure::Cancelled.into()),
        };
        if let Err(Answer { code, text, .. }) = followed {
            files.add(&mut Event::Ended(Ending::failed((&code.unwrap_or_default(), text))))?;
        }
        printer.begin("");
        files.finish()
    }
}

fn show(printer: &mut Printer, event: &Event, steps: usize) {
    match event {
        Event::Started { goal, .. } if !goal.is_empty() => printer.line(&clean(goal)),
        Event::StepStarted { step: 0, action } => printer.begin(&format!("start {action} ")),
        Event::StepStarted { step, action } => printer.begin(&format!("{step}/{steps} {action} ")),
        Event::StepEnded(StepReport { ok, retried, ms, reply, .. }) => {
            let attempts = if retried.is_empty() { String::new() } else { format!(", {} attempts", retried.len() + 1) };
            let idle = if reply.ends_with(": nothing changed") { ", nothing changed" } else { "" };
            printer.write(&format!("... {} ({ms} ms{attempts}{idle})\n", if *ok { "ok" } else { "FAILED" }))
        }
        Event::Ended(Ending { done_when, .. }) => done_when.iter().for_each(|verdict| {
            printer.line(&format!("done_when {} ... {}", verdict.check, if verdict.holds { "ok" } else { "FAILED" }))
        }),
        other => printer.show(other),
    }
}
