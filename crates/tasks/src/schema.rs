//! The JSON Schema of task files. Its actions are drawn from the catalog.

use crate::format::action::{BATCH, RENAMED};
use crate::format::{FORMAT, LONGEST_PATIENCE, MOST_RETRIES, MOST_STEPS, Target};
use marlin_engine::{Spec, catalog};
use serde_json::{Map, Value, json};

fn record(required: &[&str], properties: Value) -> Value {
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

fn defined(name: &str) -> Value {
    json!({ "$ref": format!("#/$defs/{name}") })
}

fn naming() -> Map<String, Value> {
    Target::MEMBERS
        .iter()
        .map(|&member| (member.to_owned(), defined(member)))
        .collect()
}

/// A tool's schema as a step has it, where names may stand for refs.
fn in_a_step(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(items) = schema.get_mut("items") {
        *items = in_a_step(items);
    }
    if schema["type"] == "string" && schema.get("enum").is_none() {
        schema["type"] = json!(["string", "number", "boolean"]);
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return schema;
    };
    for (name, property) in properties.iter_mut() {
        *property = if matches!(name.as_str(), "from" | "to") {
            defined("element")
        } else {
            in_a_step(property)
        };
    }
    if properties.contains_key("ref") {
        properties.extend(naming());
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name != "ref");
    }
    schema["additionalProperties"] = false.into();
    schema
}

fn action(spec: &Spec) -> Value {
    let mut schema = Value::Object(spec.schema.clone());
    for (_, argument, renamed) in RENAMED.into_iter().filter(|(tool, ..)| *tool == spec.name) {
        let property = schema["properties"]
            .as_object_mut()
            .and_then(|all| all.shift_remove(argument));
        schema["properties"][renamed] = property.unwrap_or_default();
        let required = schema
            .get_mut("required")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for name in required.filter(|name| *name == argument) {
            *name = renamed.into();
        }
    }
    let mut schema = in_a_step(&schema);
    schema["description"] = json!(spec.description);
    schema["properties"]["action"] = json!({ "const": spec.name });
    schema
}

pub fn schema() -> Value {
    let tools = || catalog::specs().iter();
    let text = json!({ "type": ["string", "number", "boolean"] });
    let mut check = json!({
        "type": { "enum": ["url", "title", "text", "value", "count", "eval", "dialog", "request", "error"] },
        "value": text,
        "op": { "enum": ["==", "!=", "~=", "contains", ">=", "<="] },
        "expect": {},
        "state": { "enum": ["visible", "absent"] },
        "method": { "type": "string", "pattern": "^[A-Za-z]+$" },
        "status": { "anyOf": [{ "type": "integer", "minimum": 100, "maximum": 599 }, { "const": "2xx" }] },
        "if_sent": { "type": "boolean" },
        "timeout_ms": defined("timeout"),
    });
    for (member, schema) in naming()
        .into_iter()
        .filter(|(member, _)| member != "exact" && member != "whole")
    {
        check[member] = schema;
    }
    let step = json!({
        "do": { "type": "object", "required": ["action"], "oneOf": tools().map(action).collect::<Vec<_>>() },
        "check": defined("checks"),
        "retries": { "type": "integer", "minimum": 0, "maximum": MOST_RETRIES },
        "expect_fail": { "type": ["boolean", "string"], "description": "true, or the code of the failure" },
        "unproved": { "type": "boolean", "description": "Nothing shows that the step worked, and the report says so" },
        "timeout_ms": defined("timeout"),
    });
    let task = json!({
        "$schema": { "type": "string" },
        "format": { "const": FORMAT },
        "id": { "type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$" },
        "goal": { "type": "string" },
        "inputs": { "type": "object", "description": "{{name}} uses one in any text", "additionalProperties": record(&[], json!({ "default": text })) },
        "start": { "type": "string", "description": "The address to open first" },
        "steps": { "type": "array", "maxItems": MOST_STEPS, "items": record(&["do", "check"], step) },
        "done_when": defined("checks"),
        "max_steps": { "type": "integer", "minimum": 1, "maximum": MOST_STEPS },
        "actions_allow": defined("tools"),
        "forbid": defined("tools"),
        "timeout_ms": defined("timeout"),
    });
    let mut schema = record(&["done_when"], task);
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!("A Marlin task");
    schema["anyOf"] = json!([{ "required": ["steps"] }, { "required": ["goal"] }]);
    schema["$defs"] = json!({
        "checks": { "type": "array", "minItems": 1, "items": record(&["type"], check) },
        "tools": { "type": "array", "items": { "enum": tools().map(|spec| spec.name).chain([BATCH]).collect::<Vec<_>>() } },
        "timeout": { "type": "integer", "minimum": 0, "maximum": LONGEST_PATIENCE },
        "element": { "anyOf": [{ "type": "string" }, record(&[], naming().into())] },
        "name": text,
        "role": { "type": "string" },
        "in": { "type": "string", "description": "Words of the element's row or group" },
        "exact": { "type": "boolean", "description": "`in` is all of the row's words" },
        "whole": { "type": "boolean", "description": "`in` is all of one of the row's texts" },
        "nth": { "type": "integer", "minimum": 1 },
    });
    schema
}
