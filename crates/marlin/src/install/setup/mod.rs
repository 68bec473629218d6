//! `marlin setup`: gives agents an MCP entry and the skill.

mod clients;
mod document;

pub use clients::{Client, Profile};

use crate::answer::{Answer, Outcome};
use document::Format;
use marlin_engine::Code;
use marlin_engine::Desk;
use serde_json::{Value, json};
use std::io;
use std::path::{Path, PathBuf};

pub const SKILL: &str = include_str!("../../../skill/SKILL.md");

#[derive(Debug, thiserror::Error)]
#[error("{path:?} was left as it is, because {cause}")]
pub struct Problem {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Content(#[from] document::Problem),
    #[error("it cannot be read or written: {0}")]
    File(#[from] io::Error),
}

fn at<E: Into<Cause>>(path: &Path) -> impl FnOnce(E) -> Problem {
    |cause| Problem {
        path: path.into(),
        cause: cause.into(),
    }
}

/// Each desk has an entry of its own.
pub fn entry_name(desk: &Desk) -> String {
    if desk.is_default() {
        "marlin".into()
    } else {
        format!("marlin-{}", desk.name.replace('.', "-"))
    }
}

/// Agents start the program with few variables and their own path, so the entry spells everything
/// out.
fn entry(desk: &Desk, agent: Option<&str>) -> io::Result<Value> {
    let named_desk = (!desk.is_default()).then_some(["--desk", &desk.name]);
    let flags = named_desk
        .into_iter()
        .chain(agent.map(|agent| ["--agent", agent]))
        .flatten();
    let arguments: Vec<_> = ["mcp"].into_iter().chain(flags).collect();
    let mut entry =
        json!({ "command": marlin_os::own_program()?.to_string_lossy(), "args": arguments });
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if variable("MARLIN_HOME")
        .or(variable("XDG_DATA_HOME"))
        .is_some()
    {
        entry["env"]["MARLIN_HOME"] = desk.home.to_string_lossy().into();
    }
    if let Some(browser) = variable("MARLIN_BROWSER") {
        entry["env"]["MARLIN_BROWSER"] = which::which(&browser)
            .unwrap_or(browser.into())
            .to_string_lossy()
            .into();
    }
    Ok(entry)
}

pub fn run(desk: &Desk, agent: Option<String>, named: Vec<Client>, print: bool) -> Outcome {
    let name = entry_name(desk);
    let entry = entry(desk, agent.as_deref())?;
    let clients = if named.is_empty() {
        Client::found()
    } else {
        named
    };
    if clients.is_empty() {
        let text = format!(
            "Claude Code, Codex, Cursor and Hermes were not found; name one, as in `marlin setup claude`, or give any \
            MCP client this entry:\n{:#}",
            json!({ "mcpServers": { name: entry } })
        );
        return if print {
            Ok(Answer::success(text))
        } else {
            Err(Answer::failure(Code::NoClient, text))
        };
    }

    let mut lines = Vec::new();
    let mut data = Vec::new();
    let mut any_changed = false;
    let mut all_done = true;
    for client in clients {
        let profile = client.profile();
        let mut entry = entry.clone();
        if matches!(profile.format, Format::Json) {
            entry["type"] = "stdio".into();
        }
        let done = if print {
            profile.show(&name, &entry)
        } else {
            profile.connect(&name, &entry, agent.is_some())
        };
        any_changed |= !print && done.as_ref().is_ok_and(|changes| !changes.is_empty());
        all_done &= done.is_ok();
        data.push(json!({ "client": client, "ok": done.is_ok(), "file": profile.settings, "skill": profile.skill(), "entry": entry }));
        lines.push(match done {
            Ok(changes) if print => changes.join("\n"),
            Ok(changes) if changes.is_empty() => format!("{} was connected already", profile.title),
            Ok(changes) => format!("{} is connected\n  {}", profile.title, changes.join("\n  ")),
            Err(problem) => format!(
                "{} is not connected: {problem}\n  Mend the file, or add what `marlin setup --print {}` shows.",
                profile.title, profile.program
            ),
        });
    }
    if any_changed {
        lines.push(format!(
            "Restart your agent, and ask it to open a page. `marlin open{}` lets you watch.",
            desk.flag()
        ));
    }
    let text = lines.join("\n").trim_end().to_owned();
    Ok(if all_done {
        Answer::success(text)
    } else {
        Answer::failure(
            Code::Setup,
            format!("not every agent could be connected\n{text}"),
        )
    }
    .with_data(data))
}

impl Profile {
    /// Null if there is none.
    pub fn existing_entry(&self, name: &str) -> Result<Value, Problem> {
        let settings = self
            .format
            .read(&read(&self.settings)?)
            .map_err(at(&self.settings))?;
        Ok(settings[self.servers][name].clone())
    }

    fn show(&self, name: &str, entry: &Value) -> Result<Vec<String>, Problem> {
        let alone = self
            .format
            .merge("", &json!({ self.servers: { name: entry } }))
            .map_err(at(&self.settings))?;
        Ok(vec![
            format!(
                "{}: the skill goes to {}, and this into {}:",
                self.title,
                self.skill().display(),
                self.settings.display()
            ),
            format!("{}\n", alone.trim()),
        ])
    }

    /// Returns a line for each file that has changed. What the user has added to the entry stays.
    fn connect(
        &self,
        name: &str,
        entry: &Value,
        renames_agent: bool,
    ) -> Result<Vec<String>, Problem> {
        let mut entry = entry.clone();
        let existing = self.existing_entry(name)?;
        let words = |entry: &Value| entry["args"].as_array().cloned().unwrap_or_default();
        if !renames_agent && words(&existing).starts_with(&words(&entry)) {
            entry["args"] = existing["args"].clone();
        }
        let addition = json!({ self.servers: { name: entry } });
        let settings = rewrite(&self.settings, |text| self.format.merge(text, &addition))?;
        Ok(settings
            .into_iter()
            .chain(rewrite(&self.skill(), |_| Ok(SKILL.into()))?)
            .collect())
    }
}

/// A file that does not exist is empty.
fn read(path: &Path) -> Result<String, Problem> {
    if path.exists() {
        std::fs::read_to_string(path).map_err(at(path))
    } else {
        Ok(String::new())
    }
}

/// Says what it did, if the text has changed. A link stays a link, and the file keeps its
/// permissions.
fn rewrite(
    path: &Path,
    edit: impl FnOnce(&str) -> Result<String, document::Problem>,
) -> Result<Option<String>, Problem> {
    let old = read(path)?;
    let new = edit(&old).map_err(at(path))?;
    if new == old {
        return Ok(None);
    }
    let writing = || {
        let file = marlin_os::resolve_links(path);
        let Ok(permissions) = file.metadata().map(|file| file.permissions()) else {
            marlin_os::create_private_dir(file.parent().unwrap_or(&file))?;
            marlin_os::write_atomically(&file, new.as_bytes())?;
            return Ok(format!("wrote {}", path.display()));
        };
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut backups =
            (1..).map(|number| path.with_added_extension(format!("marlin-backup-{number}")));
        let backup = backups
            .find(|backup| !backup.exists())
            .expect("the numbers do not end");
        marlin_os::write_atomically(&backup, old.as_bytes())?;
        marlin_os::write_atomically(&file, new.as_bytes())?;
        std::fs::set_permissions(&file, permissions)?;
        Ok(format!(
            "changed {}, with a backup in {}",
            path.display(),
            backup.display()
        ))
    };
    writing().map(Some).map_err(at(path))
}
