//! `marlin run --each`.

use super::files::{answer_of_run, run_folder};
use super::follow::follow;
use super::printer::Printer;
use super::run::{TaskFile, in_file, read_up_to};
use super::wire::Table;
use crate::answer::{Answer, Outcome};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use marlin_engine::{Desk, Failure};
use marlin_tasks::{Ending, Event, LARGEST_TABLE, LEDGER, RESULTS, Tally, Values, read_rows};
use serde_json::json;
use std::path::{Path, PathBuf};

/// A table whose every row fits its task.
pub struct Rows {
    path: PathBuf,
    table: String,
    count: usize,
    values: Values,
}

pub struct Folder {
    pub out: Option<PathBuf>,
    pub resume: Option<PathBuf>,
}

impl Rows {
    pub fn read(path: &Path, task: &TaskFile, values: &Values) -> Outcome<Self> {
        let content = read_up_to(path, LARGEST_TABLE)?;
        let rows = read_rows(&content, task.template(), values)
            .map_err(|failure| in_file(path, failure))?;
        Ok(Self {
            path: std::path::absolute(path).map_err(Failure::file(path))?,
            table: String::from_utf8_lossy(&content).into_owned(),
            count: rows.len(),
            values: values.clone(),
        })
    }

    pub async fn run(
        self,
        task: TaskFile,
        desk: &Desk,
        agent: Option<String>,
        Folder { out, resume }: Folder,
        json: bool,
    ) -> Outcome {
        let resumes = resume.is_some();
        let folder = run_folder(desk, task.id(), resume.or(out))?;
        if folder.join(LEDGER).exists() != resumes {
            let problem = if resumes {
                "holds no run of rows"
            } else {
                "holds an earlier run; go on with --resume, or choose another folder"
            };
            return Err(Failure::BadArgument(format!("{folder:?} {problem}")).into());
        }
        let order = task.order(agent).with_values(self.values).with_rows(Table {
            path: self.path,
            content: self.table,
            folder: folder.clone(),
        });
        let style = ProgressStyle::with_template("{wide_bar} {pos} of {len} rows, {eta} left")
            .expect("the template is valid");
        let bar = ProgressBar::new(self.count as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        let mut printer = Printer::new(json);
        let mut tally = Tally {
            left: self.count,
            ..Tally::default()
        };
        let mut ending = Ending::default();
        let on_event = |event: Event| {
            match event {
                Event::Rows(now) => {
                    bar.set_position(now.passed as u64);
                    tally = now;
                }
                Event::Ended(end) => ending = end,
                other => bar.suspend(|| printer.show(&other)),
            }
            Ok(())
        };
        if let Err(Answer { code, text, .. }) = follow(
            desk,
            "/client/run",
            &order,
            marlin_os::termination()?,
            on_event,
        )
        .await
        {
            ending = Ending::failed(code.map(|code| code.to_string()).unwrap_or_default(), text);
        }
        drop(bar);
        let mut lines = Vec::from_iter(ending.failure);
        lines.push(format!("{tally}; see {}", folder.join(RESULTS).display()));
        if tally.left + tally.failed > 0 {
            lines.push(format!("To go on, add: --resume {}", folder.display()));
        }
        Ok(answer_of_run(ending.ok, ending.code, lines.join("\n"))
            .with_data(json!({ "rows": tally, "folder": folder })))
    }
}
