//! The tool list, for people.

use marlin_engine::catalog::INSTRUCTIONS;
use marlin_engine::{Effect, Spec};
use marlin_tasks::specs;
use serde_json::Value;

fn notes(spec: &Spec) -> impl Iterator<Item = (&str, &str)> {
    spec.arguments()
        .filter_map(|(name, schema, _)| Some((name, schema["description"].as_str()?)))
}

pub fn listing() -> String {
    let entry = |spec: &Spec| {
        let notes: String = notes(spec)
            .map(|(name, note)| format!("\n    {name}: {note}"))
            .collect();
        format!("{}\n    {}{notes}", spec.usage(), spec.description)
    };
    format!(
        "{INSTRUCTIONS}\n\n{}",
        specs().iter().map(entry).collect::<Vec<_>>().join("\n")
    )
}

pub fn markdown() -> String {
    let mut page = "# Tools\n\nThis page is the output of `marlin tools --markdown`. [Replies](replies.md) tells how to read \
        what the tools return.\n\nWithout `tab`, a ref names its own tab, and otherwise the caller's current tab is meant.\n\nWherever a tool takes a ref, it takes [`name`, `role`, `in` and `nth`](tasks.md#steps) in its place."
        .to_owned();
    for spec in specs() {
        let effect = if spec.effect == Effect::Reads {
            " Read-only."
        } else {
            ""
        };
        page.push_str(&format!(
            "\n\n## {}\n\n{}{effect}",
            spec.name, spec.description
        ));
        for (index, (name, schema, is_required)) in spec.arguments().enumerate() {
            page.push_str(if index == 0 {
                "\n\n| Argument | Type | Note |\n|---|---|---|"
            } else {
                ""
            });
            let note = if is_required {
                "Required"
            } else {
                schema["description"].as_str().unwrap_or_default()
            };
            page.push_str(&format!("\n| `{name}` | {} | {note} |", type_of(schema)));
        }
    }
    page
}

fn type_of(schema: &Value) -> String {
    let code = |names: Vec<&str>| {
        names
            .iter()
            .map(|name| format!("`{name}`"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (
        schema["enum"].as_array(),
        schema["properties"].as_object(),
        schema.get("items"),
    ) {
        (Some(choices), ..) => code(choices.iter().filter_map(Value::as_str).collect()),
        (_, Some(members), _) => format!(
            "objects with {}",
            code(members.keys().map(String::as_str).collect())
        ),
        (.., Some(item)) => format!("list of {}", type_of(item)),
        _ => schema["type"].as_str().unwrap_or("any").to_owned(),
    }
}
