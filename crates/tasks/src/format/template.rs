//! A task file with its inputs still open. A value goes only into texts, after the JSON has been
//! read, so it cannot change what a step is.

use super::task::{Task, invalid, read_json};
use marlin_engine::{Failure, Result, Text};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// Inputs' names and their texts.
pub type Values = BTreeMap<String, String>;

/// Stands for each input while the file is validated.
const SAMPLE: &str = "1";
const MOST_INPUTS: usize = 100;

#[derive(Clone, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an input, such as {} or {\"default\": \"Oslo\"}"
)]
struct Input {
    default: Option<Text>,
}

#[derive(Deserialize)]
struct Declared {
    #[serde(default)]
    inputs: BTreeMap<String, Input>,
}

#[derive(Clone)]
pub struct Template {
    file: Vec<u8>,
    json: Value,
    inputs: BTreeMap<String, Input>,
}

/// What a text is for, which decides how a value is written into it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Text,
    Address,
    Pattern,
    Code,
}

impl Template {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let Declared { inputs } = read_json(file)?;
        let template = Self {
            file: file.to_vec(),
            json: read_json(file)?,
            inputs,
        };
        if template.inputs.len() > MOST_INPUTS {
            return Err(invalid(
                "inputs",
                format!("a task has at most {MOST_INPUTS}"),
            ));
        }
        let mut folded = HashSet::new();
        for name in template.inputs.keys() {
            let is_plain = !name.is_empty()
                && name
                    .chars()
                    .all(|letter| letter.is_alphanumeric() || "_- ".contains(letter));
            let problem = if !is_plain || name.trim() != name {
                "an input's name has letters, digits, spaces, hyphens and underscores"
            } else if !folded.insert(name.to_lowercase()) {
                "another input has this name in another letter case"
            } else if !template.json.to_string().contains(&placeholder(name)) {
                "no step or check uses it"
            } else {
                continue;
            };
            return Err(invalid(format!("inputs.{name}"), problem));
        }
        template.sample().map(|_| template)
    }

    /// The task with a stand-in for each input, for what does not depend on them.
    pub fn sample(&self) -> Result<Task> {
        self.fill(
            &self
                .names()
                .map(|name| (name.to_owned(), SAMPLE.to_owned()))
                .collect(),
        )
    }

    /// The task as [`Self::sample`] gives it, but with `{{name}}` for each input where that is
    /// valid.
    pub fn unfilled(&self) -> Result<Task> {
        let values = self
            .names()
            .map(|name| (name.to_owned(), placeholder(name)));
        self.fill(&values.collect()).or_else(|_| self.sample())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.inputs.keys().map(String::as_str)
    }

    pub fn has_default(&self, name: &str) -> bool {
        self.inputs
            .get(name)
            .is_some_and(|input| input.default.is_some())
    }

    /// The input that has this name, in any letter case.
    pub fn input_named(&self, name: &str) -> Option<&str> {
        let name = name.trim().to_lowercase();
        self.names().find(|own| own.to_lowercase() == name)
    }

    /// The same values, under the inputs' own names.
    pub fn accept(&self, given: &Values) -> Result<Values> {
        let accepted = given
            .iter()
            .map(|(name, value)| match self.input_named(name) {
                Some(own) => Ok((own.to_owned(), value.clone())),
                None => Err(Failure::argument(format!(
                    "the task has no input {name:?}; {}",
                    self.usage()
                ))),
            });
        accepted.collect()
    }

    fn usage(&self) -> String {
        match self.names().collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "it takes none".into(),
            names => format!("it takes {names}"),
        }
    }

    pub fn fill(&self, given: &Values) -> Result<Task> {
        let mut values = self.accept(given)?;
        if self.inputs.is_empty() {
            return Task::parse(&self.file);
        }
        for (name, input) in &self.inputs {
            if !values.contains_key(name) {
                let missing = || {
                    Failure::argument(format!(
                        "the input {name:?} needs a value; {}",
                        self.usage()
                    ))
                };
                values.insert(name.clone(), input.default.clone().ok_or_else(missing)?.0);
            }
        }
        let mut json = self.json.clone();
        json.as_object_mut()
            .map(|members| members.shift_remove("inputs"));
        let empty: Vec<_> = values
            .iter()
            .filter(|(_, value)| value.trim().is_empty())
            .map(|(name, _)| name)
            .collect();
        drop_checks_for(&mut json, &empty);
        fill_in(&mut json, Place::Text, &values)?;
        Task::parse(json.to_string().as_bytes()).map_err(|failure| match empty[..] {
            [] => failure,
            [name] => Failure::argument(format!("the input {name:?} is empty: {failure}")),
            _ => Failure::argument(format!("the inputs {empty:?} are empty: {failure}")),
        })
    }
}

pub(crate) fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

/// No page can be searched for an empty input, so a check for one goes, unless it is the last of
/// `done_when` or of a step that needs proof.
fn drop_checks_for(task: &mut Value, empty: &[&String]) {
    let is_void = |check: &Value| {
        check["type"] == "text" && empty.iter().any(|name| check["value"] == placeholder(name))
    };
    let thin_out = |checks: Option<&mut Value>| {
        if let Some(Value::Array(checks)) = checks
            && !checks.iter().all(is_void)
        {
            checks.retain(|check| !is_void(check));
        }
    };
    thin_out(task.get_mut("done_when"));
    for step in task
        .get_mut("steps")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let only_chooses = matches!(
            step["do"]["action"].as_str(),
            Some("select_option" | "fill_form")
        );
        if only_chooses
            && step["check"]
                .as_array()
                .is_some_and(|checks| checks.iter().all(is_void))
        {
            step["check"] = serde_json::json!([{ "type": "url", "op": "!=", "value": "" }]);
        }
        thin_out(step.get_mut("check"));
    }
}

fn place_of(key: &str, holder: &Value) -> Place {
    let kind = holder["type"]
        .as_str()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    match (key, kind.as_str()) {
        ("expression" | "action" | "type" | "op" | "actions_allow" | "forbid", _)
        | ("value", "eval" | "count") => Place::Code,
        ("value" | "expect", _) if holder["op"] == "~=" => Place::Pattern,
        ("url" | "start", _) | ("value" | "expect", "url" | "request") => Place::Address,
        _ => Place::Text,
    }
}

fn fill_in(json: &mut Value, place: Place, values: &Values) -> Result<()> {
    match json {
        Value::String(text) => *text = filled(text, place, values)?,
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| fill_in(item, place, values))?,
        Value::Object(members) => {
            let places: Vec<_> = members.keys().cloned().collect();
            for key in places {
                let place = place_of(&key, json);
                fill_in(&mut json[&key], place, values)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// In one pass, so that a value which looks like an input stays as it is.
fn filled(text: &str, place: Place, values: &Values) -> Result<String> {
    let mut result = String::new();
    let mut rest = text;
    while let Some(start) = rest.find("{{") {
        let found = values
            .iter()
            .find(|(name, _)| rest[start..].starts_with(&placeholder(name)));
        let Some((name, value)) = found else {
            result.push_str(&rest[..=start]);
            rest = &rest[start + 1..];
            continue;
        };
        result.push_str(&rest[..start]);
        result.push_str(&match place {
            Place::Code => return Err(invalid(format!("inputs.{name}"), "an input is text, and cannot stand in a script, a selector or the name of a tool")),
            // A dropdown takes a cell with a stray space, and shows none.
            Place::Pattern if value.trim() != value => format!(r"\s*{}\s*", regex_lite::escape(value.trim())),
            Place::Pattern => regex_lite::escape(value),
            // At the start it is the address itself.
            Place::Address if !result.is_empty() => url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>().replace('+', "%20"),
            Place::Address | Place::Text => value.clone(),
        });
        rest = &rest[start + placeholder(name).len()..];
    }
    Ok(result + rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn template(action: Value) -> Result<Template> {
        let check = json!([{ "type": "text", "value": "Saved" }]);
        let file = json!({ "inputs": { "a": {} }, "steps": [{ "do": action, "check": check }], "done_when": check });
        Template::parse(file.to_string().as_bytes())
    }

    #[test]
    fn an_input_is_never_script_and_never_unused() {
        for action in [
            json!({ "action": "evaluate", "expression": "go('{{a}}')" }),
            json!({ "action": "press", "key": "Enter" }),
        ] {
            assert!(
                template(action).is_err_and(|failure| failure.to_string().contains("inputs.a"))
            );
        }
    }

    #[test]
    fn a_value_cannot_add_to_an_address_or_a_pattern() {
        let values = Values::from([("a".into(), "x y&b=.*".into())]);
        assert_eq!(
            filled("/?q={{a}}", Place::Address, &values).unwrap(),
            "/?q=x%20y%26b%3D.*"
        );
        assert_eq!(
            filled("^{{a}}", Place::Pattern, &values).unwrap(),
            r"^x y\&b=\.\*"
        );
    }

    proptest! {
        #[test]
        fn a_value_is_typed_as_it_is(value in "[{}a\"\\\\\n,é]{0,12}") {
            let template = template(json!({ "action": "type", "ref": "e1", "text": "{{{a}}} {{b}}" })).unwrap();
            let task = template.fill(&Values::from([("A".into(), value.clone())])).unwrap();
            prop_assert_eq!(&task.steps[0].action.arguments(&[])["text"], &json!(format!("{{{value}}} {{{{b}}}}")));
        }
    }
}
