//! `marlin record`.

use super::wire::Excerpt;
use crate::answer::{Answer, Outcome};
use crate::launcher::connect_or_start;
use crate::link::Link;
use hyper::Request;
use marlin_engine::text::counted;
use marlin_engine::{Desk, Failure, unused_name};
use marlin_tasks::{Problem, Recording, STORED_STEPS, layout};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;

pub async fn run(
    desk: &Desk,
    excerpt: Excerpt,
    out: Option<PathBuf>,
    goal: Option<String>,
) -> Outcome {
    if let Some(path) = out.as_ref().filter(|path| path.exists()) {
        return Err(Failure::BadArgument(format!(
            "{path:?} exists already; remove it, or choose another name"
        ))
        .into());
    }
    let mut link = match Link::open(desk).await {
        Some(link) => link,
        None if desk.file(STORED_STEPS).exists() => connect_or_start(desk).await?,
        None => return Err(Failure::from(Problem::NothingRecorded("any agent".into())).into()),
    };
    let answer = link
        .ask(
            Request::post("/client/record"),
            json!(excerpt).to_string().into(),
        )
        .await?;
    let Some(Ok(Recording {
        agent,
        mut task,
        warnings,
    })) = answer
        .data
        .clone()
        .map(|data| serde_json::from_value(*data))
    else {
        return Err(answer);
    };
    warnings
        .iter()
        .try_for_each(|warning| writeln!(std::io::stderr(), "Look at {warning}"))?;
    if let Some(goal) = goal {
        task["goal"] = goal.into();
    }
    let Some(path) = out else {
        return Ok(Answer::success(layout(&task)).with_data(task));
    };
    task["id"] = unused_name(
        &path.file_stem().unwrap_or_default().to_string_lossy(),
        |_| false,
    )
    .into();
    let content = layout(&task) + "\n";
    marlin_os::write_atomically(&std::path::absolute(&path)?, content.as_bytes())
        .map_err(Failure::file(&path))?;
    let steps = counted(task["steps"].as_array().map_or(0, Vec::len), "step");
    Ok(Answer::success(format!("{} has {steps} of agent {agent}", path.display())).with_data(task))
}
