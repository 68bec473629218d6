//! Task files. One that has been read is valid from its first step to its last.

use super::action::{Action, BATCH, tool_named};
use super::check::{Check, Patience, Subject};
use crate::problem::Problem;
use marlin_engine::{Failure, Result, check_name, in_any_case};
use marlin_snapshot::text::{clean, cut};
use serde::Deserialize;
use serde_json::json;

pub(crate) const FORMAT: u32 = 1;
pub const LARGEST_FILE: usize = 1 << 20;
pub(crate) const MOST_STEPS: u32 = 1000;
pub(crate) const MOST_RETRIES: u8 = 10;

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a step, such as {\"do\": {\"action\": \"click\", \"name\": \"Pay\"}}"
)]
pub(crate) struct Step {
    #[serde(rename = "do")]
    pub(crate) action: Action,
    #[serde(default)]
    pub(crate) check: Vec<Check>,
    #[serde(default, deserialize_with = "retries")]
    pub(crate) retries: u8,
    #[serde(default)]
    pub(crate) expect_fail: Expectation,
    /// Nothing shows whether it worked. It passes without proof, and the report says so.
    #[serde(default)]
    pub(crate) unproved: bool,
    #[serde(alias = "timeoutMs")]
    pub(crate) timeout_ms: Option<Patience>,
}

impl Step {
    pub(crate) fn unchecked(action: Action) -> Self {
        Self {
            action,
            check: Vec::new(),
            retries: 0,
            expect_fail: Expectation::default(),
            unproved: false,
            timeout_ms: None,
        }
    }

    /// The tools that it calls. An `eval` check is script like any other.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static str> {
        let has_script = self
            .check
            .iter()
            .any(|check| matches!(check.subject, Subject::Eval(_)));
        std::iter::once(self.action.tool).chain(has_script.then_some("evaluate"))
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, false, or the code of a failure")]
pub(crate) enum Expectation {
    Fails(bool),
    FailsAs(String),
}

impl Default for Expectation {
    fn default() -> Self {
        Self::Fails(false)
    }
}

fn retries<'de, D: serde::Deserializer<'de>>(number: D) -> std::result::Result<u8, D::Error> {
    let too_many =
        || serde::de::Error::custom(format!("a step has at most {MOST_RETRIES} retries"));
    Some(u8::deserialize(number)?)
        .filter(|&retries| retries <= MOST_RETRIES)
        .ok_or_else(too_many)
}

/// The name of a tool in the catalog.
#[derive(Clone, PartialEq)]
pub(crate) struct ToolName(&'static str);

impl<'de> Deserialize<'de> for ToolName {
    fn deserialize<D: serde::Deserializer<'de>>(name: D) -> std::result::Result<Self, D::Error> {
        match in_any_case::<_, String>(name)?.as_str() {
            BATCH => Ok(Self(BATCH)),
            name => tool_named(name)
                .map(|spec| Self(spec.name))
                .map_err(serde::de::Error::custom),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    format: Option<u32>,
    #[serde(rename = "inputs")]
    _inputs: Option<serde::de::IgnoredAny>,
    pub id: Option<String>,
    #[serde(default)]
    pub goal: String,
    pub start: Option<String>,
    #[serde(default)]
    pub(crate) steps: Vec<Step>,
    pub(crate) done_when: Vec<Check>,
    pub(crate) max_steps: Option<u32>,
    actions_allow: Option<Vec<ToolName>>,
    #[serde(default)]
    forbid: Vec<ToolName>,
    #[serde(alias = "timeoutMs")]
    pub(crate) timeout_ms: Option<Patience>,
}

pub(super) fn invalid(place: impl ToString, problem: impl ToString) -> Failure {
    let [place, problem] =
        [place.to_string(), problem.to_string()].map(|text| cut(&clean(&text), 1000).to_owned());
    Problem::Invalid {
        place: if matches!(&*place, "." | "?") {
            "the file".into()
        } else {
            place
        },
        problem,
    }
    .into()
}

pub(super) fn read_json<T: serde::de::DeserializeOwned>(file: &[u8]) -> Result<T> {
    if file.len() > LARGEST_FILE {
        return Err(invalid(
            ".",
            format!("a task has at most {} MB", LARGEST_FILE >> 20),
        ));
    }
    let text = str::from_utf8(file)
        .map_err(|_| invalid(".", "it is not UTF-8; save it in that encoding"))?;
    let text = text.trim_start_matches('\u{feff}');
    // The parser would quote what it found, and a file that is no task may be a token.
    if !text.trim_start().starts_with('{') {
        return Err(invalid(
            ".",
            "a task is a JSON object with steps and done_when, so it starts with {",
        ));
    }
    let mut json = serde_json::Deserializer::from_str(text);
    let content = serde_path_to_error::deserialize(&mut json)
        .map_err(|error| invalid(error.path(), error.inner()))?;
    json.end().map_err(|error| invalid(".", error))?;
    Ok(content)
}

impl Task {
    /// Takes a file in which no input is left to fill in.
    pub(super) fn parse(file: &[u8]) -> Result<Self> {
        read_json::<Self>(file).and_then(|task| task.validate().map(|()| task))
    }

    fn validate(&self) -> Result<()> {
        let most = self.max_steps.unwrap_or(MOST_STEPS);
        if let Some(format) = self.format.filter(|&format| format != FORMAT) {
            return Err(invalid(
                "format",
                format!("this Marlin reads format {FORMAT}, not {format}; update Marlin"),
            ));
        } else if !(1..=MOST_STEPS).contains(&most) {
            return Err(invalid(
                "max_steps",
                format!("it must be from 1 to {MOST_STEPS}"),
            ));
        } else if self.steps.len() > most as usize {
            return Err(invalid(
                "steps",
                format!("there are {}, and max_steps is {most}", self.steps.len()),
            ));
        } else if self.done_when.is_empty() {
            return Err(invalid(
                "done_when",
                "it needs at least one check, since nothing else decides success",
            ));
        } else if self.steps.is_empty() && self.goal.trim().is_empty() {
            return Err(invalid(
                "steps",
                "a task needs steps, or a goal for the built-in agent",
            ));
        }
        if let Some(at) = self
            .done_when
            .iter()
            .position(|check| matches!(check.subject, Subject::Request(_)))
        {
            return Err(invalid(
                format!("done_when[{at}]"),
                "a request check belongs to the step that sends it",
            ));
        }
        self.id
            .as_deref()
            .map(check_name)
            .transpose()
            .map_err(|failure| invalid("id", failure))?;
        self.opening()?;
        for (index, Step { action, check, .. }) in self.steps.iter().enumerate() {
            if !self.allows(action.tool) {
                let rule = if self.forbids(action.tool) {
                    "in forbid"
                } else {
                    "not in actions_allow"
                };
                return Err(invalid(
                    format!("steps[{index}].do.action"),
                    format!("{} is {rule}", action.tool),
                ));
            } else if check.is_empty() {
                let problem = "a step needs at least one check, which shows that it worked";
                return Err(invalid(format!("steps[{index}].check"), problem));
            }
        }
        Ok(())
    }

    /// The step that goes to `start`.
    pub(crate) fn opening(&self) -> Result<Option<Step>> {
        let step = |url| Step::deserialize(json!({ "do": { "action": "navigate", "url": url } }));
        self.start
            .as_ref()
            .map(step)
            .transpose()
            .map_err(|error| invalid("start", error))
    }

    pub(crate) fn allows(&self, tool: &'static str) -> bool {
        !self.forbids(tool)
            && self
                .actions_allow
                .as_ref()
                .is_none_or(|allowed| allowed.contains(&ToolName(tool)))
    }

    pub(crate) fn forbids(&self, tool: &'static str) -> bool {
        self.forbid.contains(&ToolName(tool))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const TASK: &str = r#"{"id": "a", "steps": [{"do": {"action": "type", "name": "Email", "text": "kit"},
        "check": [{"type": "value", "name": "Email", "expect": "kit"}]}], "done_when": [{"type": "url", "value": "/"}]}"#;

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let saved = format!(
            "\u{feff}\r\n{}\r\n",
            TASK.replace('\n', "\r\n")
                .replace(": \"type\"", ": \"Type\"")
        );
        assert_eq!(
            Task::parse(saved.as_bytes()).unwrap().steps[0].action.tool,
            "type"
        );
    }

    proptest! {
        #[test]
        fn a_damaged_task_is_refused_or_still_checked(at in 0..TASK.len(), lost in 0..30usize, put in "[\\[\\]{}\",:a0]{0,2}") {
            let damaged = [&TASK[..at], &put, &TASK[TASK.len().min(at + lost)..]].concat();
            match Task::parse(damaged.as_bytes()) {
                Ok(task) => prop_assert!(!task.done_when.is_empty() && task.steps.iter().all(|step| !step.check.is_empty())),
                Err(failure) => prop_assert_eq!(failure.code(), marlin_engine::Code::BadArgument),
            }
        }
    }
}
