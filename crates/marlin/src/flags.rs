//! A tool's arguments as flags of `marlin tool`, drawn from its schema.

use clap::builder::{BoolishValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use marlin_engine::Spec;
use serde_json::{Map, Value};

/// Each flag's id starts with this, so that none is taken for an argument of the command itself.
const PREFIX: &str = "flag-";
const NAMING: [&str; 3] = ["role", "in", "nth"];

/// The tool that a command line calls, if it gives any flag.
pub fn tool_with_flags() -> Option<&'static Spec> {
    let words: Vec<_> = std::env::args_os()
        .skip_while(|word| word != "tool")
        .collect();
    if !words.iter().any(|word| {
        word.as_encoded_bytes().starts_with(b"--")
            && word != "--json"
            && word != "--agent"
            && word != "--desk"
    }) {
        return None;
    }
    words
        .iter()
        .find_map(|word| marlin_tasks::specs().iter().find(|spec| word == spec.name))
}

pub fn add_flags(command: Command, spec: &Spec) -> Command {
    let mut flags: Vec<_> = spec
        .arguments()
        .map(|(name, schema, _)| flag(name, schema))
        .collect();
    let has = |wanted: &str| spec.arguments().any(|(name, ..)| name == wanted);
    for member in NAMING
        .into_iter()
        .filter(|member| has("ref") && !has(member))
    {
        let kind = if member == "nth" { "integer" } else { "string" };
        flags.push(flag(member, &serde_json::json!({ "type": kind })));
    }
    command.mut_subcommand("tool", |tool| tool.args(flags))
}

fn flag(name: &str, schema: &Value) -> Arg {
    let kebab: String = name
        .chars()
        .flat_map(|letter| {
            letter
                .is_uppercase()
                .then_some('-')
                .into_iter()
                .chain([letter.to_ascii_lowercase()])
        })
        .collect();
    let flag = Arg::new(format!("{PREFIX}{name}"))
        .long(&kebab)
        .aliases((kebab != name).then(|| name.to_owned()))
        .value_name("VALUE")
        .help(
            schema["description"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
        )
        .conflicts_with("arguments");
    let text = |text: &str| Ok::<_, serde_json::Error>(Value::from(text));
    match (schema["type"].as_str(), schema["items"]["type"].as_str()) {
        (Some("boolean"), _) => flag
            .num_args(0..=1)
            .default_missing_value("true")
            .value_parser(BoolishValueParser::new().map(Value::from)),
        (Some("string"), _) if matches!(name, "from" | "to") => flag.value_parser(|given: &str| {
            if given.starts_with('{') {
                serde_json::from_str(given)
            } else {
                Ok(Value::from(given))
            }
        }),
        (Some("string"), _) => flag.allow_hyphen_values(true).value_parser(text),
        (_, Some("string")) => flag
            .action(ArgAction::Append)
            .help("Repeat the flag for each one")
            .allow_hyphen_values(true)
            .value_parser(text),
        _ => flag
            .allow_negative_numbers(true)
            .value_parser(ValueParser::new(|json: &str| {
                serde_json::from_str::<Value>(json)
            })),
    }
}

/// Other lists are given as JSON, so one of texts may be too.
fn list_of(values: Vec<Value>) -> Value {
    let as_json = match &values[..] {
        [Value::String(only)] => serde_json::from_str::<Vec<String>>(only).ok(),
        _ => None,
    };
    as_json.map_or(values.into(), Value::from)
}

/// The arguments that were given as flags.
pub fn given(matches: &ArgMatches, spec: &Spec) -> Map<String, Value> {
    let Some(tool) = matches.subcommand_matches("tool") else {
        return Map::new();
    };
    let argument = |id: &clap::Id| {
        let name = id.as_str().strip_prefix(PREFIX)?;
        let mut values = tool.get_many::<Value>(id.as_str())?.cloned();
        let is_list = spec.schema["properties"][name]["items"]["type"] == "string";
        Some((
            name.to_owned(),
            if is_list {
                list_of(values.collect())
            } else {
                values.next()?
            },
        ))
    };
    tool.ids().filter_map(argument).collect()
}
