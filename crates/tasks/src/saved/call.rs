//! The `task` tool, and the line that tells an agent which tasks a site has.

use super::each::RowsRun;
use super::job::Job;
use super::ledger::RESULTS;
use super::library::{Library, Listing};
use super::rows::{LARGEST_TABLE, read_rows};
use crate::events::{Event, Tally};
use crate::format::action::TASK;
use crate::format::{Step, Template, Values};
use crate::recorder::{Journal, layout};
use crate::runner::{plain_reply, summarise};
use marlin_engine::{Effect, Failed, Failure, Reply, Result, Session, Text, Tool, Views};
use marlin_snapshot::text::{counted, cut_at_line};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use tokio::task::block_in_place;

const OUTPUT_ROOM: usize = 5000;
/// Of a site's tasks, in the line that tells of them.
const MOST_NAMED: usize = 10;
/// Past this, all agents are told of their sites' tasks once more.
const MOST_TOLD: usize = 10_000;

/// Repeat a job with no more calls. After doing it once, give save a name and inputs the values that should vary. Run it by name with other
/// inputs, or for each row of a CSV file. No arguments lists tasks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskCall {
    name: Option<String>,
    inputs: Option<BTreeMap<String, Text>>,
    each: Option<PathBuf>,
    save: Option<String>,
    /// Steps to save. Default: since navigate
    last: Option<NonZero<usize>>,
}

impl Tool for TaskCall {
    const NAME: &str = TASK;
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();
}

pub(crate) struct SavedTasks {
    library: Library,
    journal: Arc<Journal>,
    /// As of the library's last change.
    listings: Mutex<(Option<SystemTime>, Vec<Listing>)>,
    /// What each agent has been told at each origin.
    told: Mutex<HashMap<(String, String), String>>,
}

impl SavedTasks {
    pub fn new(library: Library, journal: Arc<Journal>) -> Self {
        Self {
            library,
            journal,
            listings: Mutex::default(),
            told: Mutex::default(),
        }
    }

    /// The tasks of the site that the agent is on, unless it knows of them.
    pub fn news_for(&self, session: &Session) -> Option<String> {
        let changed = self.library.changed()?;
        let origin = marlin_policy::parse_origin(&session.tab(session.current_tab()?)?.url())?;
        if self.listings.lock().0 != Some(changed) {
            let listed = block_in_place(|| self.library.list());
            *self.listings.lock() = (Some(changed), listed);
        }
        let listings = self.listings.lock();
        let here = listings
            .1
            .iter()
            .filter(|task| task.origin.as_ref() == Some(&origin));
        let usages: Vec<_> = here.map(|task| task.usage.as_str()).collect();
        let more = if usages.len() > MOST_NAMED {
            "; and more"
        } else {
            ""
        };
        let line = format!(
            "saved for this site, to run with task: {}{more}",
            usages.get(..usages.len().clamp(1, MOST_NAMED))?.join("; ")
        );
        let mut told = self.told.lock();
        if told.len() > MOST_TOLD {
            told.clear();
        }
        (told
            .insert((session.agent().to_owned(), origin), line.clone())
            .as_ref()
            != Some(&line))
        .then_some(line)
    }

    fn template(&self, name: &str) -> Result<Template> {
        block_in_place(|| self.library.template(name))
    }

    pub fn forget_agent(&self, agent: &str) {
        self.told.lock().retain(|(told, _), _| told != agent);
    }
}

impl TaskCall {
    pub fn checked(self) -> Result<Self> {
        let fits = match (&self.name, &self.save) {
            (Some(_), None) => self.last.is_none(),
            (None, Some(_)) => self.each.is_none(),
            (None, None) => self.inputs.is_none() && self.each.is_none() && self.last.is_none(),
            (Some(_), Some(_)) => false,
        };
        fits.then_some(self).ok_or_else(|| {
            Failure::argument(
                "use task {name, inputs?, each?}, task {save, inputs?, last?}, or task {}",
            )
        })
    }

    pub async fn answer(self, saved: &SavedTasks, job: Job<'_>) -> Result<Reply> {
        let inputs = self.inputs.into_iter().flatten();
        let values = inputs.map(|(name, Text(value))| (name, value)).collect();
        let text = match (self.name, self.each, self.save) {
            (Some(name), Some(file), _) => {
                return run_each(saved, job, &name, &values, &file).await;
            }
            (Some(name), None, _) => return run_once(saved, job, &name, &values).await,
            (None, _, Some(name)) => {
                save(saved, job.runner.session(), &name, self.last, &values).await?
            }
            (None, _, None) => match block_in_place(|| saved.library.list()) {
                tasks if tasks.is_empty() => "No task is saved".into(),
                tasks => tasks.iter().map(|task| format!("{task}\n")).collect(),
            },
        };
        Ok(plain_reply(job.runner, None, &text))
    }
}

async fn save(
    saved: &SavedTasks,
    session: &Session,
    name: &str,
    last: Option<NonZero<usize>>,
    values: &Values,
) -> Result<String> {
    let scrubber = session.scrubber(session.current_tab());
    let last = match last {
        Some(last) => Some(last.get()),
        None => saved.journal.last_job(session.agent(), values).await,
    };
    let tab = session.current_tab();
    let address = tab
        .and_then(|tab| session.tab(tab))
        .map(|tab| tab.url())
        .filter(|url| session.may_read(url));
    let now = (tab, address.map(|url| scrubber.scrub_address(&url)));
    let mut recording = saved
        .journal
        .recording(Some(session.agent()), last, values, &scrubber, now)
        .await?;
    recording.task["id"] = name.into();
    recording
        .task
        .as_object_mut()
        .map(|members| members.shift_remove("goal"));
    block_in_place(|| saved.library.add(name, layout(&recording.task).as_bytes()))?;

    let task = saved.template(name)?.unfilled()?;
    let describe = |step: &Step| {
        let described = step
            .action
            .describe(&|text| scrubber.scrub(text).into_owned());
        // An input's own name has been escaped like a value.
        described.replace("%7B%7B", "{{").replace("%7D%7D", "}}")
    };
    let opening = task.opening()?.map(|step| describe(&step));
    let numbered = task
        .steps
        .iter()
        .zip(1..)
        .map(|(step, number)| format!("{number}. {}", describe(step)));
    let steps: Vec<_> = opening.into_iter().chain(numbered).collect();
    let warnings = recording
        .warnings
        .iter()
        .map(|warning| format!("\n... look at {warning}"));
    let listed = cut_at_line(&(steps.join("\n") + "\n"), OUTPUT_ROOM).replace('\n', "; ");
    Ok(format!(
        "Saved {name}, with {}: {listed}{}",
        counted(task.steps.len(), "step"),
        warnings.collect::<String>()
    ))
}

async fn run_once(saved: &SavedTasks, job: Job<'_>, name: &str, values: &Values) -> Result<Reply> {
    let task = saved.template(name)?.fill(values)?;
    let outcome = job.run(&task, "").await;
    let output = cut_at_line(&outcome.output, OUTPUT_ROOM);
    let rest = if outcome.output.len() > output.len() + 1 {
        "\n... the rest did not fit; give such a step save"
    } else {
        ""
    };
    let verdict = match outcome.failure {
        None if outcome.is_unproved => format!("{name} passed, but a step of it is unproved"),
        None => format!("{name} passed"),
        Some(_) if outcome.may_have_gone_through => {
            "The steps so far may have taken effect, so look before you repeat them".into()
        }
        Some(_) => "Up to there, no click or key sent anything".into(),
    };
    Ok(conclude(job, outcome.failure, format!("{verdict}\n{output}{rest}")).await)
}

async fn run_each(
    saved: &SavedTasks,
    job: Job<'_>,
    name: &str,
    values: &Values,
    file: &Path,
) -> Result<Reply> {
    let session = job.runner.session();
    let template = saved.template(name)?;
    let file = session.admit_file(file).await?;
    let rows = block_in_place(|| read_rows(&read_table(&file)?, &template, values))?;
    // The same task on the same file goes on where it stopped, however the last call ended.
    let id = hex::encode(&Sha256::digest(file.as_os_str().as_encoded_bytes())[..6]);
    let run = RowsRun {
        rows,
        folder: session
            .desk()
            .file("runs")
            .join(format!("{}-rows-{id}", name.trim().to_ascii_lowercase())),
        template,
    };
    block_in_place(|| keep_private(session, &run.folder))?;
    let tally = Mutex::new(Tally::default());
    let failure = run
        .carry_out(job, &|event| {
            if let Event::Rows(now) = event {
                *tally.lock() = now
            }
        })
        .await?;
    let tally = tally.into_inner();
    let advice = match failure {
        Some(_) if tally.left > 0 => "\nThe same call goes on with the other rows",
        Some(_) if tally.failed > 0 => {
            "\nThe same call tries the failed rows again, and stops at one that still fails"
        }
        _ if tally.earlier > 0 => {
            "\nThe rows that have run are remembered with this file's path, and are not repeated"
        }
        _ => "",
    };
    let text = format!("{tally}; see {:?}{advice}", run.folder.join(RESULTS));

    Ok(conclude(job, failure, text).await)
}

/// One byte past the limit is enough to refuse it.
fn read_table(path: &Path) -> Result<Vec<u8>> {
    if !path.is_file() {
        return Err(Failure::argument(format!("each: {path:?} is not a file")));
    }
    let mut content = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| {
            file.take(LARGEST_TABLE as u64 + 1)
                .read_to_end(&mut content)
        })
        .map_err(Failure::file(path))?;
    Ok(content)
}

/// Rows that were begun as a stranger must not go on as the owner, as they would after a crash.
fn keep_private(session: &Session, folder: &Path) -> Result<()> {
    let mark = folder.join("private");
    let tab = session.current_tab().and_then(|tab| session.tab(tab));
    if tab.is_some_and(|tab| tab.is_private()) {
        marlin_os::create_private_dir(folder).map_err(Failure::file(folder))?;
        marlin_os::write_atomically(&mark, &[]).map_err(Failure::file(&mark))
    } else if mark.exists() {
        Err(Failure::argument(
            "these rows were begun in a private tab; open one, and call again",
        ))
    } else {
        Ok(())
    }
}

/// After a failure the agent goes on by itself, and gets the whole page for that.
async fn conclude(job: Job<'_>, failure: Option<Failed>, mut text: String) -> Reply {
    let session = job.runner.session();
    session.restore_views(Views::default());
    let tab = session.current_tab().filter(|_| failure.is_some());
    if tab.is_none() {
        text = format!(
            "{}\n{}",
            text.trim_end(),
            session.whereabouts().unwrap_or_default()
        );
    }
    summarise(
        job.runner,
        failure,
        text.trim_end().to_owned(),
        tab,
        job.stopping,
    )
    .await
}
