//! The task files in a desk's `tasks/` folder.

use crate::format::Template;
use marlin_engine::{Desk, Failure, Result, check_name};
use marlin_snapshot::text::{clean, quote_up_to};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

const MOST_TASKS: usize = 1000;

/// No saved task is ever replaced.
pub struct Library {
    folder: PathBuf,
}

#[derive(Clone)]
pub struct Listing {
    pub name: String,
    /// Its name with its inputs: `new-issue {title, body?}`.
    pub usage: String,
    /// That of its start.
    pub origin: Option<String>,
    /// Its goal, or why it cannot be read.
    pub note: String,
}

impl std::fmt::Display for Listing {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let site = self.origin.as_ref().map(|origin| format!(" on {origin}"));
        write!(out, "{}{}", self.usage, site.unwrap_or_default())?;
        match self.note.as_str() {
            "" => Ok(()),
            note => write!(out, ": {}", quote_up_to(note, 200)),
        }
    }
}

impl Library {
    pub fn of(desk: &Desk) -> Self {
        Self {
            folder: desk.file("tasks"),
        }
    }

    /// Some file systems ignore letter case, so all do here.
    fn path(&self, name: &str) -> Result<PathBuf> {
        Ok(self
            .folder
            .join(check_name(name.trim())?.to_ascii_lowercase() + ".json"))
    }

    fn names(&self) -> Vec<String> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = files
            .filter_map(|file| check_name(file.file_name().to_str()?.strip_suffix(".json")?).ok());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// When a task was last added or removed.
    pub(crate) fn changed(&self) -> Option<SystemTime> {
        self.folder.metadata().ok()?.modified().ok()
    }

    pub fn list(&self) -> Vec<Listing> {
        let listing = |name: String| match self
            .template(&name)
            .and_then(|template| Ok((template.sample()?, template)))
        {
            Ok((task, template)) => {
                let input = |input: &str| {
                    format!(
                        "{input}{}",
                        if template.has_default(input) { "?" } else { "" }
                    )
                };
                let inputs: Vec<_> = template.names().map(input).collect();
                Listing {
                    usage: format!("{name} {{{}}}", inputs.join(", ")),
                    origin: task.start.as_deref().and_then(marlin_policy::parse_origin),
                    note: clean(&task.goal),
                    name,
                }
            }
            Err(failure) => Listing {
                usage: name.clone(),
                origin: None,
                note: failure.to_string(),
                name,
            },
        };
        self.names().into_iter().map(listing).collect()
    }

    pub fn file(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name)?;
        if !path.is_file() {
            let known = match self.names() {
                names if names.is_empty() => "none is saved".into(),
                names => format!(
                    "the saved ones are {}",
                    names[..names.len().min(30)].join(", ")
                ),
            };
            return Err(Failure::argument(format!(
                "there is no task {name}; {known}"
            )));
        }
        fs::read(&path).map_err(Failure::file(&path))
    }

    pub(crate) fn template(&self, name: &str) -> Result<Template> {
        Template::parse(&self.file(name)?)
    }

    pub fn add(&self, name: &str, file: &[u8]) -> Result<()> {
        let path = self.path(name)?;
        let problem = if Template::parse(file)?.sample()?.steps.is_empty() {
            "a saved task needs steps".into()
        } else if path.exists() {
            format!(
                "a task {name} is saved already; choose another name, or have the owner run `marlin task remove {name}`"
            )
        } else if self.names().len() >= MOST_TASKS {
            format!("a desk keeps {MOST_TASKS} tasks at most; have the owner remove some")
        } else {
            marlin_os::create_private_dir(&self.folder).map_err(Failure::file(&self.folder))?;
            return marlin_os::write_atomically(&path, file).map_err(Failure::file(&path));
        };
        Err(Failure::argument(problem))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.file(name)?;
        let path = self.path(name)?;
        fs::remove_file(&path).map_err(Failure::file(&path))
    }
}
