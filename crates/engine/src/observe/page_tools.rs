//! A page's WebMCP tools as lines of its snapshot.

use marlin_browser::PageTool;
use marlin_snapshot::text::{clean, cut, length, quote_up_to};
use marlin_snapshot::{Kind, Line, Meaning};
use marlin_vault::Scrubber;
use serde_json::Value;

/// Tools past this many characters count as off screen, so that they do not crowd out the page.
const FIRST_ROOM: usize = 2500;
const DEEPEST: usize = 4;

pub(super) fn lines_for(tools: Vec<PageTool>, scrubber: &Scrubber) -> Vec<Line> {
    let mut used = 0;
    let line_for = |tool: PageTool| {
        let scrub = |text: &str| clean(&scrubber.scrub(text));
        let mut details = format!(" does={}", quote_up_to(&scrub(&tool.description), 400));
        let input = members_of(&tool.schema, 0);
        if !input.is_empty() {
            details.extend([" input=", &quote_up_to(&scrub(&input), 1200)]);
        }
        let name = cut(&scrub(&tool.name), 128).to_owned();
        used += length(&name) + length(&details);
        Line {
            node: tool.key,
            kind: Kind::Control,
            meaning: Meaning {
                role: "tool",
                name,
                ..Meaning::default()
            },
            details,
            on_screen: used <= FIRST_ROOM,
            ..Line::default()
        }
    };
    tools.into_iter().map(line_for).collect()
}

/// `size: S|M, count?: integer (How many)`, which takes a third of the tokens of its JSON Schema.
fn members_of(schema: &Value, depth: usize) -> String {
    let member = |(name, member): (&String, &Value)| {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|other| other == name));
        let mark = if is_required { "" } else { "?" };
        let remark = member["description"]
            .as_str()
            .map(|text| format!(" ({text})"));
        format!(
            "{name}{mark}: {}{}",
            type_of(member, depth),
            remark.unwrap_or_default()
        )
    };
    let members: Vec<_> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(member)
        .collect();
    members.join(", ")
}

fn type_of(schema: &Value, depth: usize) -> String {
    let plain = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let either = |choices: &Value, word: &dyn Fn(&Value) -> String| {
        Some(
            choices
                .as_array()?
                .iter()
                .map(word)
                .collect::<Vec<_>>()
                .join("|"),
        )
    };
    let inner = |schema: &Value| type_of(schema, depth + 1);
    if depth >= DEEPEST {
        return "…".into();
    }
    let choices = (schema.get("const").map(plain))
        .or_else(|| either(&schema["enum"], &plain))
        .or_else(|| either(&schema["oneOf"], &inner))
        .or_else(|| either(&schema["anyOf"], &inner))
        .or_else(|| either(&schema["type"], &plain));
    choices.unwrap_or_else(|| match schema["type"].as_str() {
        Some("array") => format!("[{}]", inner(&schema["items"])),
        _ if schema["properties"].is_object() => format!("{{{}}}", members_of(schema, depth + 1)),
        Some("string") => schema["format"].as_str().unwrap_or("string").into(),
        other => other.unwrap_or("any").into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_schema_is_written_like_a_type() {
        let schema = json!({ "required": ["size"], "properties": {
            "size": { "enum": ["S", 2] },
            "day": { "type": "string", "format": "date", "description": "Of delivery" },
            "items": { "type": "array", "items": { "properties": { "id": { "type": ["integer", "null"] } } } },
            "odd": 7,
        } });
        assert_eq!(
            members_of(&schema, 0),
            "size: S|2, day?: date (Of delivery), items?: [{id?: integer|null}], odd?: any"
        );
    }
}
