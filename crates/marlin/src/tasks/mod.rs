//! `marlin run`, `record` and `chat`. The daemon does the work, and these commands show and store
//! what it tells.

mod chat;
mod files;
mod follow;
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
        /// Validate the file, and run nothing
        #[arg(long)]
        check: bool,
        /// Print the JSON Schema of task files
        #[arg(long, conflicts_with = "task")]
        schema: bool,
    },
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

pub async fn run(command: Command, desk: Desk, agent: Option<String>, json: bool) -> Outcome {
    match command {
        Command::Run {
            task: Some(task),
            out,
            check,
            ..
        } => {
            let file = run::TaskFile::read(&task)?;
            if check {
                return Ok(Answer::success(format!(
                    "{} is a valid task",
                    task.display()
                )));
            }
            file.run(&desk, agent, out, json).await
        }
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
