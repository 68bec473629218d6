//! Changes one entry in a settings file of someone else's, and keeps the rest of the text.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};
use yaml_edit::{ScalarValue, YamlFile, YamlValue};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("it cannot be parsed: {}", .0.trim_end())]
    Syntax(String),
    #[error("{0} is not a table of keys and values")]
    NotTable(String),
    #[error("it is written in a way that Marlin cannot add to safely")]
    Unsupported,
}

fn syntax(error: impl ToString) -> Problem {
    Problem::Syntax(error.to_string())
}

/// Comments and trailing commas, which editors allow in their settings, and none of the parser's
/// other liberties.
fn json_options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

impl Format {
    /// An empty file is null.
    pub fn read(self, text: &str) -> Result<Value, Problem> {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        match self {
            Self::Json => jsonc_parser::parse_to_serde_value(text, &json_options()).map_err(syntax),
            Self::Toml => toml_edit::de::from_str(text).map_err(syntax),
            Self::Yaml => {
                let mut document: serde_norway::Value =
                    serde_norway::from_str(text).map_err(syntax)?;
                document.apply_merge().map_err(syntax)?;
                serde_json::to_value(document).map_err(syntax)
            }
        }
    }

    /// The text with `addition` merged in, table by table. It is read back, so that a slip of an
    /// editing library cannot cost the user a setting.
    pub fn merge(self, text: &str, addition: &Value) -> Result<String, Problem> {
        let before = self.read(text)?;
        let mut wanted = before.clone();
        let mut changes = Vec::new();
        merge(&mut wanted, addition, &[], &mut changes)?;
        if changes.is_empty() {
            return Ok(text.into());
        }
        let mut edited = text
            .trim_start_matches(BYTE_ORDER_MARK)
            .replace("\r\n", "\n");
        for (path, value) in changes {
            let (key, tables) = path.split_last().ok_or(Problem::Unsupported)?;
            edited = match self {
                Self::Json => set_json(&edited, tables, key, value),
                Self::Toml => set_toml(&edited, tables, key, value),
                Self::Yaml => set_yaml(&edited, tables, key, value),
            }
            .ok_or(Problem::Unsupported)?;
        }
        if self.read(&edited).ok() != Some(wanted) {
            return Err(Problem::Unsupported);
        }
        let mark = if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        Ok(mark.to_owned()
            + &if text.contains("\r\n") {
                edited.replace('\n', "\r\n")
            } else {
                edited
            })
    }
}

/// Lists each key that has to be set, with its value.
fn merge<'a>(
    into: &mut Value,
    addition: &'a Value,
    path: &[&'a str],
    changes: &mut Vec<(Vec<&'a str>, &'a Value)>,
) -> Result<(), Problem> {
    match addition.as_object() {
        Some(entries) if into.is_object() || into.is_null() && path.is_empty() => {
            for (key, value) in entries {
                merge(&mut into[key], value, &[path, &[key]].concat(), changes)?;
            }
        }
        Some(_) if !into.is_null() => {
            return Err(Problem::NotTable(
                path.last()
                    .map_or("the file".into(), |key| format!("{key:?}")),
            ));
        }
        _ if into == addition => {}
        _ => {
            *into = addition.clone();
            changes.push((path.into(), addition));
        }
    }
    Ok(())
}

fn set_json(text: &str, tables: &[&str], key: &str, value: &Value) -> Option<String> {
    fn convert(value: &Value) -> CstInputValue {
        match value {
            Value::Object(entries) => CstInputValue::Object(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), convert(value)))
                    .collect(),
            ),
            Value::Array(items) => CstInputValue::Array(items.iter().map(convert).collect()),
            text => text.as_str().unwrap_or_default().into(),
        }
    }
    let root = CstRootNode::parse(text, &json_options()).ok()?;
    let table = tables
        .iter()
        .try_fold(root.object_value_or_set(), |table, name| {
            table.object_value(name)
        })?;
    match table.get(key) {
        Some(old) => old.set_value(convert(value)),
        None => drop(table.append(key, convert(value))),
    }
    Some(root.to_string())
}

fn set_toml(text: &str, tables: &[&str], key: &str, value: &Value) -> Option<String> {
    fn convert(value: &Value) -> Item {
        match value {
            Value::Object(entries) => {
                let mut table = toml_edit::Table::from_iter(
                    entries.iter().map(|(key, value)| (key, convert(value))),
                );
                table.set_implicit(true);
                table.into()
            }
            Value::Array(items) => toml_edit::value(toml_edit::Array::from_iter(
                items.iter().filter_map(Value::as_str),
            )),
            text => text.as_str().unwrap_or_default().into(),
        }
    }
    let mut document = text.parse::<DocumentMut>().ok()?;
    let mut item = convert(value);
    let root: &mut dyn TableLike = document.as_table_mut();
    let table = tables
        .iter()
        .try_fold(root, |table, name| table.get_mut(name)?.as_table_like_mut())?;
    match table
        .get_mut(key)
        .and_then(Item::as_value_mut)
        .zip(item.as_value_mut())
    {
        Some((old, new)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new.clone();
        }
        None => drop(table.insert(key, item)),
    }
    Some(document.to_string())
}

fn set_yaml(text: &str, tables: &[&str], key: &str, value: &Value) -> Option<String> {
    fn convert(value: &Value) -> YamlValue {
        match value {
            Value::Object(entries) => YamlValue::Mapping(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), convert(value)))
                    .collect(),
            ),
            Value::Array(items) => YamlValue::Sequence(items.iter().map(convert).collect()),
            text => YamlValue::Scalar(ScalarValue::double_quoted(
                text.as_str().unwrap_or_default(),
            )),
        }
    }
    let file: YamlFile = text.parse().ok()?;
    let table = tables
        .iter()
        .try_fold(file.ensure_document().as_mapping()?, |table, name| {
            table.get_mapping(*name)
        })?;
    table.set(key, convert(value));
    Some(file.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    /// Each has one comment that says "mine".
    const FILES: &[(Format, &str)] = &[
        (Format::Json, "// mine"),
        (Format::Json, "{\"a\": 1.50, /* mine */ \"servers\": null}"),
        (
            Format::Json,
            "{\n\t\"servers\": {\"other\": {\"command\": \"x\"}, // mine\n},\n}\n",
        ),
        (
            Format::Json,
            "{\"servers\": {\"marlin\": {\"command\": \"old\", // mine\n \"env\": {\"A\": \"b\"}}}}",
        ),
        (Format::Toml, "# mine"),
        (
            Format::Toml,
            "day = 2027-01-01 # mine\n[servers.other]\ncommand = 'x'\n\n[last]\na = 1",
        ),
        (
            Format::Toml,
            "servers = { other = { command = 'x' } } # mine\n",
        ),
        (Format::Toml, "servers.other.command = 'x' # mine\n"),
        (
            Format::Toml,
            "[servers.marlin]\ncommand = 'old' # mine\nenv = { A = 'b' }\n",
        ),
        (Format::Yaml, "# mine"),
        (Format::Yaml, "---\nmodel: a # mine"),
        (
            Format::Yaml,
            "model:\n  name: a\n  notes: |\n    text\n\n# mine\n",
        ),
        (Format::Yaml, "servers: # mine\nmodel: a\n"),
        (Format::Yaml, "model: a\nservers:\n# mine\n"),
        (Format::Yaml, "servers: {} # mine\nmodel: a\n"),
        (Format::Yaml, "servers: {other: {command: x}} # mine\n"),
        (
            Format::Yaml,
            "servers:\n    other:\n        args:\n        - a\n\n# mine\nmodel: a\n",
        ),
        (
            Format::Yaml,
            "base: &base\n  command: x\nservers:\n  other:\n    <<: *base # mine\n",
        ),
        (
            Format::Yaml,
            "servers:\n  marlin:\n    command: old # mine\n    args:\n    - old\n    timeout: 9\nmodel: a\n",
        ),
    ];

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn any_path_is_added_as_text_and_the_rest_stays(path in "[a-z报 #:,'\"\\\\/{}\\[\\]&*-]{1,16}", as_on_windows: bool) {
            let addition = json!({ "servers": { "marlin": { "command": path, "args": ["mcp", "--desk", "no"], "env": { "HOME": path } } } });
            for (format, text) in FILES {
                let text = if as_on_windows { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text.to_string() };
                let merged = format.merge(&text, &addition).map_err(|problem| TestCaseError::fail(format!("{problem}: {text}")))?;
                prop_assert_eq!(&format.read(&merged).unwrap()["servers"]["marlin"]["command"], &path);
                prop_assert_eq!(merged.matches(" mine").count(), 1, "{}", merged);
                prop_assert_eq!(merged.starts_with(BYTE_ORDER_MARK), as_on_windows);
                prop_assert_eq!(format.merge(&merged, &addition).unwrap(), merged);
            }
        }
    }
}
