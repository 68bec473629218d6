//! `marlin run`, `record` and `chat`. The daemon does the work, and these commands show and store
//! what it tells.

mod chat;
mod each;
mod files;
mod follow;
mod library;
mod printer;
mod record;
mod report;
mod result;
mod run;
mod wire;

pub use wire::client_routes;

use crate::answer::{Answer, Outcome};
use marlin_engine::Desk;
use std::num::NonZero;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a task file, checking each step
    Run {
        #[arg(value_name = "TASK.json", required_unless_present = "schema")]
        task: Option<PathBuf>,
        /// The folder for the events, result and report. Default: a new one under the desk's runs/
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Give one of the task's inputs a value
        #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
        set: Vec<(String, String)>,
        /// Run it once for each row of this file, whose header names the inputs
        #[arg(long, value_name = "ROWS.csv")]
        each: Option<PathBuf>,
        /// Go on with the rows that the run in this folder has left
        #[arg(long, value_name = "DIR", requires = "each", conflicts_with = "out")]
        resume: Option<PathBuf>,
        /// Validate the file, and run nothing
        #[arg(long)]
        check: bool,
        /// Print the JSON Schema of task files
        #[arg(long, conflicts_with = "task")]
        schema: bool,
    },
    /// List, add, show or remove the tasks that agents can run by name
    #[command(subcommand)]
    Task(library::Command),
    /// Write a task file from an agent's recent steps
    Record {
        /// A new file to write, in place of standard output
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Take only the last N steps
        #[arg(long, value_name = "N")]
        last: Option<NonZero<usize>>,
        /// What the task is for
        #[arg(long)]
        goal: Option<String>,
    },
    /// Talk to the optional built-in agent
    Chat {
        /// One message. Without it, each line of standard input is one
        message: Vec<String>,
        /// Go on with the last conversation
        #[arg(long = "continue")]
        continues: bool,
    },
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

pub async fn run(command: Command, desk: Desk, agent: Option<String>, json: bool) -> Outcome {
    match command {
        Command::Run {
            task: Some(task),
            out,
            set,
            each,
            resume,
            check,
            ..
        } => {
            let file = run::TaskFile::read(&task)?;
            let values = set.into_iter().collect();
            let rows = each
                .map(|path| each::Rows::read(&path, &file, &values))
                .transpose()?;
            if check {
                file.template().accept(&values)?;
                return Ok(Answer::success(format!(
                    "{} is a valid task",
                    task.display()
                )));
            }
            match rows {
                Some(rows) => {
                    rows.run(file, &desk, agent, each::Folder { out, resume }, json)
                        .await
                }
                None => file.run(&desk, agent, values, out, json).await,
            }
        }
        Command::Task(command) => library::run(&desk, command),
        Command::Run { task: None, .. } => {
            Ok(Answer::success(format!("{:#}", marlin_tasks::schema())))
        }
        Command::Record { out, last, goal } => {
            record::run(&desk, wire::Excerpt { agent, last }, out, goal).await
        }
        Command::Chat { message, continues } => {
            chat::run(&desk, agent, message.join(" "), continues, json).await
        }
    }
}
