//! The rows of a table, a grid or a list of cards, for a file or for the reply.

mod next;
mod reader;

use super::prelude::*;
use super::read::searchable;
use super::save::{SaveAs, say_saved, say_start};
use crate::desk::{Desk, Saved, blocking};
use crate::extraction::{Extractions, Format, Job, Sheet, Trail};
use crate::reply::{Code, Draft};
use marlin_snapshot::Wanted;
use marlin_snapshot::text::{block, count, counted, page_lines};
use reader::{Limits, RESUME, Reader, Stop};
use serde_json::json;
use std::num::NonZero;

/// What the reply says beside the rows takes at most this many characters.
const OWN_WORDS: usize = 1200;
const FIRST_ROWS: usize = 3;

/// Read all rows of a table, grid or card list as CSV. next names the control that turns the page or loads more, or is "2". save, here and in other tools, names a file for the whole result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Extract {
    r#ref: Option<Ref>,
    next: Option<Text>,
    max_rows: Option<NonZero<usize>>,
    save: Option<SaveAs>,
    #[serde(default)]
    links: bool,
    #[serde(default)]
    resume: bool,
    /// How many rows its job had when the call began. A call starts over after the owner's answer.
    #[serde(skip)]
    rows_before: Option<usize>,
}

impl Tool for Extract {
    const NAME: &str = "extract";
    const EFFECT: Effect = Effect::Acts;
    type Uses = (Arc<Desk>, Arc<Extractions>);

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.filter(|_| !self.resume).into_iter().collect()
    }

    /// Each click is an intent of its own.
    fn intent(&self, _: &Principal) -> Result<Intent> {
        if let Some(Text(name)) = &self.next {
            searchable("next", name)?;
            if name.starts_with('e') && Ref::deserialize(serde_json::json!(name)).is_ok() {
                return Err(Failure::argument(
                    "next takes a control's name, or its hint if it has none, since a ref does not outlast its page",
                ));
            }
        }
        Ok(Intent::Browse)
    }
}

impl InputTool for Extract {
    async fn run(&mut self, cx: &mut InputContext<'_>, (desk, jobs): Self::Uses) -> Result<Show> {
        let (agent, tab) = (cx.principal.agent(), cx.tab);
        if cx.observer.pdf_in_front(tab).is_some() {
            return Err(Failure::Other {
                code: Code::NoMatch,
                message: "this is a PDF, which has no rows to tell apart; use read_text".into(),
            });
        }
        let goes_on = self.resume || self.rows_before.is_some();
        let mut dataset = None;
        let mut title = String::new();
        let job = if goes_on {
            jobs.unfinished(agent, tab.id).ok_or_else(|| {
                Failure::argument("no extract is unfinished in this tab; leave resume out")
            })?
        } else {
            let wanted = (self.r#ref).map_or(Wanted::Largest, |reference| {
                Wanted::At(cx.targets.line(reference).into())
            });
            let found;
            (found, title) = cx.observer.dataset(tab, wanted).await?;
            let found = dataset.insert(found.ok_or_else(|| self.nothing_found())?);
            jobs.begin(agent, tab.id, self.job(&desk, found.source.clone())?)
        };
        let job = &mut *job.lock().await;
        if let Some(save) = &self.save {
            job.file_name = Some(save.file_name(&["csv", "json"]));
        }
        // A call that goes on may repeat the number with which the job began.
        if let Some(Text(next)) = self.next.as_ref().filter(|_| !job.is_numbered) {
            job.next = Some(next.clone());
        }
        let rows_before = *self.rows_before.get_or_insert(job.rows);
        let limits = Limits {
            rows: (self.max_rows).map(|most| rows_before.saturating_add(most.get())),
            room: (job.file_name.is_none()).then(|| cx.reply.room().saturating_sub(OWN_WORDS)),
        };
        let mut reader = Reader::new(cx, job, limits, dataset);
        let stop = reader.read().await;
        let remarks = reader.remarks(&stop);
        let title = reader.title.unwrap_or(title);
        if let Stop::Failed(question @ Failure::NeedsOwner(_)) = stop {
            // Unless the owner says yes, the call ends without coming back here.
            if let Some(name) = job.file_name.clone() {
                let path = save(&desk, job, name).await?.path;
                let rows = counted(job.sheet.rows(), "row");
                cx.reply.set_progress(Some(format!(
                    "... {rows} are in {}; {RESUME} goes on",
                    path.display()
                )));
            }
            return Err(question);
        }

        let pages = match job.turns {
            0 => String::new(),
            turns => format!(" after {}", counted(turns, "click")),
        };
        let summary = format!(
            "{} of {}{pages}; {}",
            counted(job.sheet.rows(), "row"),
            counted(job.sheet.width(), "column"),
            stop.describe(job)
        );
        cx.observer.collect_events(cx.reply).await;
        cx.reply.say(cx.observer.header(tab, &title));
        cx.reply.say(summary);
        for remark in remarks {
            cx.reply.say(format!("... {remark}"));
        }
        let rows = job.sheet.rows();
        match job.file_name.clone() {
            Some(name) => {
                let format = format_of(&name);
                if job.sheet.formulas() > 0 && format != Format::Json {
                    cx.reply.say(format!(
                        "... put ' before {} that a spreadsheet would run; a .json file has them unchanged",
                        counted(job.sheet.formulas(), "cell")
                    ));
                }
                say_saved(cx.reply, &save(&desk, job, name).await?);
                say_start(cx.reply, &first_rows(&desk, job, FIRST_ROWS, format)?);
            }
            None => print(&desk, job, cx.reply)?,
        }
        let data = cx.reply.data.get_or_insert(json!({}));
        data["rows"] = rows.into();
        data["ended"] = stop.is_end().into();
        cx.reply.set_progress(None);
        if stop.is_end() {
            jobs.end(agent, tab.id);
        } else if matches!(stop, Stop::NoNewRows | Stop::Lost) {
            cx.reply.say(format!("... if more come, {RESUME} goes on"));
        } else if job.file_name.is_some() {
            cx.reply
                .say(format!("... {RESUME} adds the next rows to this file"));
        } else {
            cx.reply.say(format!(
                "... {RESUME} gives the next rows; save takes any number"
            ));
        }
        match stop {
            Stop::Failed(failure) => Err(failure),
            _ => Ok(Show::Nothing),
        }
    }
}

impl Extract {
    fn job(&self, desk: &Desk, source: marlin_snapshot::Source) -> Result<Job> {
        let folder = desk.captures();
        Ok(Job {
            source,
            next: None,
            is_numbered: false,
            file_name: None,
            earlier_file: None,
            sheet: Sheet::new(&folder, self.links).map_err(Failure::file(&folder))?,
            trail: Trail::default(),
            waiting: Default::default(),
            doubted: Vec::new(),
            doubted_pages: 0,
            clicked_at: None,
            has_moved: false,
            is_at_new_page: true,
            turns: 0,
            rows: 0,
        })
    }

    fn nothing_found(&self) -> Failure {
        let place =
            (self.r#ref).map_or("on the page".into(), |reference| format!("at {reference}"));
        Failure::Other {
            code: Code::NoMatch,
            message: format!("there is no table, grid or repeated list {place}; use read_text"),
        }
    }
}

fn format_of(name: &str) -> Format {
    match name.to_lowercase().ends_with(".json") {
        true => Format::Json,
        false => Format::GuardedCsv,
    }
}

async fn save(desk: &Desk, job: &mut Job, name: String) -> Result<Saved> {
    let format = format_of(&name);
    let export = job
        .sheet
        .export()
        .map_err(Failure::file(&desk.captures()))?;
    let write = move |file: &mut dyn std::io::Write| export.write(format, file);
    let mut saved = desk.save_capture(name.clone(), write).await?;
    // The new file has all rows of the earlier one.
    if let Some((_, earlier)) = job.earlier_file.take().filter(|(other, _)| *other == name) {
        let later = std::mem::replace(&mut saved.path, earlier.clone());
        blocking(move || std::fs::rename(later, &earlier).map_err(Failure::file(&earlier))).await?;
    }
    job.earlier_file = Some((name, saved.path.clone()));
    Ok(saved)
}

fn print(desk: &Desk, job: &mut Job, reply: &mut Draft) -> Result<()> {
    let text = block(first_rows(desk, job, usize::MAX, Format::Csv)?.trim_end());
    let (lines, taken) = page_lines(&text, reply.room().saturating_sub(300));
    if !text.is_empty() {
        reply.say(lines.trim_end());
    }
    if taken < text.len() {
        let left = count(text[taken..].chars().count());
        reply.say(format!(
            "... {left} characters of these rows did not fit; start again with save"
        ));
    }
    let folder = desk.captures();
    job.sheet.clear(&folder).map_err(Failure::file(&folder))
}

fn first_rows(desk: &Desk, job: &mut Job, rows: usize, format: Format) -> Result<String> {
    let mut text = Vec::new();
    (job.sheet.export())
        .and_then(|export| export.first(rows).write(format, &mut text))
        .map_err(Failure::file(&desk.captures()))?;
    let text = String::from_utf8_lossy(&text);
    Ok(match format {
        Format::Json if job.sheet.rows() > rows => text.trim_end_matches([']', '\n']).to_owned(),
        _ => text.into_owned(),
    })
}
