//! A tool as clients are told of it.

use crate::pipeline::{Effect, Tool, arguments};
use crate::reply::Result;
use marlin_browser::TabId;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

#[derive(Clone)]
pub struct Spec {
    pub name: &'static str,
    pub description: String,
    pub effect: Effect,
    /// A flat JSON Schema.
    pub schema: Map<String, Value>,
}

impl Spec {
    /// With `takes_tab`, a call may name its tab.
    pub fn of<T: Tool + JsonSchema>(takes_tab: bool) -> Self {
        let generator = SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let Value::Object(mut schema) = generator.into_root_schema_for::<T>().to_value() else {
            unreachable!("arguments are a struct")
        };
        tighten(&mut schema);
        let description = schema
            .shift_remove("description")
            .and_then(|text| text.as_str().map(str::to_owned));
        let properties = schema.entry("properties").or_insert(json!({}));
        if takes_tab {
            properties["tab"] = json!({ "type": "string" });
        }
        Self {
            name: T::NAME,
            description: description.unwrap_or_default(),
            effect: T::EFFECT,
            schema,
        }
    }

    /// Reads a call's arguments, and the tab that they name. A complaint comes with the tool's usage.
    pub fn parse<T: Tool + JsonSchema + DeserializeOwned>(
        arguments: Value,
        takes_tab: bool,
    ) -> Result<(T, Option<TabId>)> {
        arguments::parse(arguments, takes_tab, || Self::of::<T>(takes_tab).usage())
    }

    /// Each argument's name and schema, and whether it is required.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &Value, bool)> {
        let required = self.schema.get("required").and_then(Value::as_array);
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        properties.map(move |(name, schema)| {
            (
                name.as_str(),
                schema,
                required.is_some_and(|required| required.iter().any(|other| other == name)),
            )
        })
    }

    /// `type {ref, text, submit?}`
    pub fn usage(&self) -> String {
        let argument = |(name, schema, required): (&str, &Value, bool)| {
            let choices = schema["enum"].as_array().map(|choices| {
                choices
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join("|")
            });
            format!(
                "{name}{}{}",
                if required { "" } else { "?" },
                choices
                    .map(|choices| format!(": {choices}"))
                    .unwrap_or_default()
            )
        };
        format!(
            "{} {{{}}}",
            self.name,
            self.arguments()
                .map(argument)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

/// Every agent pays for the tool list in tokens, so it keeps only what helps to make a call.
fn tighten(schema: &mut Map<String, Value>) {
    schema.retain(|key, _| {
        matches!(
            key.as_str(),
            "type" | "description" | "properties" | "required" | "items" | "enum"
        )
    });
    for (key, value) in schema.iter_mut() {
        match (key.as_str(), value) {
            ("type", kinds @ Value::Array(_)) => *kinds = kinds[0].take(),
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("items", Value::Object(item)) => tighten(item),
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut().filter_map(Value::as_object_mut) {
                    tighten(property);
                }
            }
            _ => {}
        }
    }
}
