//! `marlin task`.

use super::run::TaskFile;
use crate::answer::{Answer, Outcome};
use crate::commands::owner::require_terminal;
use marlin_engine::Desk;
use marlin_tasks::Library;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the saved tasks, with their inputs and sites
    List,
    /// Save a task file under its id
    Add { file: PathBuf },
    /// Print a saved task's file
    Show { name: String },
    /// Delete a saved task
    Remove { name: String },
}

pub fn run(desk: &Desk, command: Command) -> Outcome {
    let library = Library::of(desk);
    Ok(match command {
        Command::List => {
            let tasks = library.list();
            let lines: Vec<_> = tasks.iter().map(ToString::to_string).collect();
            let text = if lines.is_empty() {
                "No task is saved".into()
            } else {
                lines.join("\n")
            };
            Answer::success(text).with_data(tasks.iter().map(|task| &task.name).collect::<Vec<_>>())
        }
        Command::Add { file } => {
            let task = TaskFile::read(&file)?;
            desk.create()?;
            library.add(task.id(), task.text().as_bytes())?;
            Answer::success(format!("Saved {}", task.id()))
        }
        Command::Show { name } => Answer::success(String::from_utf8_lossy(&library.file(&name)?)),
        Command::Remove { name } => {
            require_terminal("removing a task")?;
            library.remove(&name)?;
            Answer::success(format!("Removed {name}"))
        }
    })
}
