//! `marlin run`.

use super::files::Files;
use super::follow::{UnderWay, follow};
use super::printer::Printer;
use super::wire::Order;
use crate::answer::{Answer, Outcome};
use crate::server::DEFAULT_AGENT;
use marlin_engine::text::clean;
use marlin_engine::{Desk, Failure, unused_name};
use marlin_tasks::{Ending, Event, IN_DOUBT, LARGEST_FILE, StepReport, Template, Values};
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct TaskFile {
    text: String,
    template: Template,
    id: String,
    has_start: bool,
}

/// Reads one byte past `most`, by which a file that is too large is known.
pub fn read_up_to(path: &Path, most: usize) -> Outcome<Vec<u8>> {
    let mut content = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut content));
    read.map_err(|error| in_file(path, error))?;
    Ok(content)
}

pub fn in_file(path: &Path, problem: impl std::fmt::Display) -> Failure {
    Failure::BadArgument(format!("in {path:?}: {problem}"))
}

impl TaskFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        let content = read_up_to(path, LARGEST_FILE)?;
        let template = Template::parse(&content).map_err(|failure| in_file(path, failure))?;
        let task = template.sample()?;
        let id = task.id.unwrap_or_else(|| {
            unused_name(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                |_| false,
            )
        });
        Ok(Self {
            text: String::from_utf8_lossy(&content).into_owned(),
            template,
            id,
            has_start: task.start.is_some(),
        })
    }

    pub fn template(&self) -> &Template {
        &self.template
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A task that says where it starts needs nobody's tab, and so can run beside others.
    pub fn order(&self, agent: Option<String>) -> Order {
        let is_new = agent.is_none() && self.has_start;
        let unnamed = if is_new {
            format!("run-{}", std::process::id())
        } else {
            DEFAULT_AGENT.into()
        };
        Order::new(self.text.clone(), agent.unwrap_or(unnamed), is_new)
    }

    pub async fn run(
        self,
        desk: &Desk,
        agent: Option<String>,
        values: Values,
        out: Option<PathBuf>,
        json: bool,
    ) -> Outcome {
        self.template.fill(&values)?;
        let order = self.order(agent).with_values(values);
        let mut files = Files::create(desk, self.id, out)?;
        let interrupted = marlin_os::termination()?;
        let mut printer = Printer::new(json);
        let mut steps = 0;
        let mut under_way = UnderWay::default();
        let mut on_event = |mut event: Event| {
            under_way.on_event(&event);
            let missing = match &mut event {
                Event::Started { steps: all, .. } => {
                    steps = *all;
                    None
                }
                Event::Ended(ending) => under_way.cut_short(ending),
                _ => None,
            };
            for mut event in missing.into_iter().chain([event]) {
                files.add(&mut event)?;
                show(&mut printer, &event, steps);
            }
            Ok(())
        };
        if let Err(Answer { code, text, .. }) =
            follow(desk, "/client/run", &order, interrupted, &mut on_event).await
        {
            on_event(Event::Ended(Ending::failed(
                code.map(|code| code.to_string()).unwrap_or_default(),
                text,
            )))?;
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
        Event::StepEnded(StepReport {
            ok,
            retried,
            ms,
            unchanged,
            unproved,
            doubt,
            may_have_taken_effect,
            ..
        }) => {
            let attempts = if retried.is_empty() {
                String::new()
            } else {
                format!(", {} attempts", retried.len() + 1)
            };
            let idle = if *unchanged { ", nothing changed" } else { "" };
            let state = match ok {
                true if *unproved => "UNPROVED",
                true => "ok",
                false if *may_have_taken_effect => IN_DOUBT,
                false => "FAILED",
            };
            printer.write(&format!("... {state} ({ms} ms{attempts}{idle})\n"));
            if let Some(doubt) = doubt {
                printer.line(&format!("  {doubt}"));
            }
            for reason in retried.iter() {
                printer.line(&format!("  tried again after {reason}"));
            }
        }
        Event::Ended(Ending { done_when, .. }) => {
            for verdict in done_when {
                printer.line(&format!(
                    "done_when {} ... {}",
                    verdict.check,
                    if verdict.holds { "ok" } else { "FAILED" }
                ));
            }
        }
        other => printer.show(other),
    }
}
