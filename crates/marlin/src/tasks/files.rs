//! What a run leaves behind.

use super::report;
use super::result::RunResult;
use crate::answer::{Answer, Outcome};
use jiff::Timestamp;
use marlin_engine::{Code, Desk, Failure};
use marlin_tasks::{Ending, Event};
use serde::Serialize;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

const FORMAT: u32 = 1;
const EVENTS: &str = "events.jsonl";
const RESULT: &str = "result.json";
const REPORT: &str = "report.html";
const FAILURE: &str = "failure.png";

pub struct Files {
    folder: PathBuf,
    events: File,
    record: RunResult,
}

pub fn run_folder(desk: &Desk, id: &str, out: Option<PathBuf>) -> Outcome<PathBuf> {
    let name = format!(
        "{id}-{}-{}",
        Timestamp::now().strftime("%Y%m%d-%H%M%S"),
        std::process::id()
    );
    desk.create()?;
    Ok(std::path::absolute(
        out.unwrap_or_else(|| desk.file("runs").join(name)),
    )?)
}

impl Files {
    pub fn create(desk: &Desk, id: String, out: Option<PathBuf>) -> Outcome<Self> {
        let started = Timestamp::now();
        let folder = run_folder(desk, &id, out)?;
        fs::create_dir_all(&folder).map_err(Failure::file(&folder))?;
        // An earlier run's verdict must not pass for this one's.
        for name in [EVENTS, RESULT, REPORT, FAILURE] {
            drop(fs::remove_file(folder.join(name)));
        }
        let events =
            marlin_os::append_private(&folder.join(EVENTS)).map_err(Failure::file(&folder))?;
        let (goal, ms, ending, steps_in_task, steps, agent) = Default::default();
        Ok(Self {
            folder,
            events,
            record: RunResult {
                format: FORMAT,
                id,
                goal,
                started,
                ms,
                ending,
                steps_in_task,
                steps,
                agent,
            },
        })
    }

    fn write(&self, name: &str, content: &[u8]) -> Result<(), Failure> {
        let path = self.folder.join(name);
        marlin_os::write_atomically(&path, content).map_err(Failure::file(&path))
    }

    fn keep(&self, picture: &mut Option<PathBuf>, name: String) -> Result<(), Failure> {
        let Some(path) = picture else { return Ok(()) };
        self.write(&name, &fs::read(&path).map_err(Failure::file(path))?)?;
        *path = name.into();
        Ok(())
    }

    pub fn add(&mut self, event: &mut Event) -> Outcome<()> {
        match event {
            Event::Started { goal, steps } => {
                (self.record.goal, self.record.steps_in_task) = (goal.clone(), *steps)
            }
            Event::StepEnded(report) => {
                self.keep(&mut report.screenshot, format!("step-{}.png", report.step))?;
                self.record.steps.push(report.clone());
            }
            Event::Ended(ending) => {
                self.keep(&mut ending.screenshot, FAILURE.into())?;
                self.record.ending = ending.clone();
            }
            Event::Agent(remark) => remark.clone().add_to(&mut self.record.agent),
            Event::StepStarted { .. } | Event::Rows(_) | Event::Waiting { .. } => {}
        }
        #[derive(Serialize)]
        struct Line<'e> {
            format: u32,
            time: Timestamp,
            #[serde(flatten)]
            event: &'e Event,
        }
        let line = format!(
            "{}\n",
            serde_json::json!(Line {
                format: FORMAT,
                time: Timestamp::now(),
                event
            })
        );
        Ok(self
            .events
            .write_all(line.as_bytes())
            .map_err(Failure::file(&self.folder.join(EVENTS)))?)
    }

    pub fn finish(mut self) -> Outcome {
        self.record.ms = Timestamp::now()
            .duration_since(self.record.started)
            .as_millis() as i64;
        let record = &self.record;
        let mut result = serde_json::json!(record);
        result["unproved"] = record.unproved().is_some().into();
        self.write(RESULT, format!("{result:#}\n").as_bytes())?;
        self.write(REPORT, report::page(record, &self.folder).as_bytes())?;
        result["folder"] = self.folder.to_string_lossy().into();
        let Ending {
            ok,
            code,
            failure,
            failed_step,
            ..
        } = record.ending.clone();
        let failure = failure.map(|failure| {
            [failure]
                .into_iter()
                .chain(record.doubt())
                .collect::<Vec<_>>()
                .join("\n")
        });
        let but = record
            .unproved()
            .map(|unproved| format!(", but {unproved}"))
            .unwrap_or_default();
        let verdict = match (failure, failed_step) {
            (None, _) => format!(
                "{} passed in {:.1} s{but}",
                record.id,
                record.ms as f64 / 1000.0
            ),
            (Some(failure), None) => format!("{failure}\n{} failed", record.id),
            (Some(failure), Some(0)) => format!("{failure}\n{} failed at its start", record.id),
            (Some(failure), Some(step)) => {
                format!("{failure}\n{} failed at step {step}", record.id)
            }
        };
        let text = format!("{verdict}; see {}", self.folder.join(REPORT).display());
        Ok(answer_of_run(ok, code, text).with_data(result))
    }
}

/// The file was valid, so whatever a step ran into is work that failed, and no wrong call.
pub fn answer_of_run(ok: bool, code: Option<String>, text: String) -> Answer {
    let answer = Answer {
        ok,
        code: code.map(Into::into),
        ..Answer::success(text)
    };
    match answer.is_wrong_call() {
        true => Answer {
            code: Some(Code::TaskFailed.into()),
            ..answer
        },
        false => answer,
    }
}
