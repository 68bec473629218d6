//! Reads a call's arguments, and the kinds of argument that several tools share.

use super::tool::Tool;
use crate::reply::{Failure, Ref, Result};
use marlin_browser::TabId;
use marlin_snapshot::text::{clean, cut};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::borrow::Cow;

const BUDGETS: std::ops::RangeInclusive<usize> = 500..=5_000_000;

/// Gives the tool, and the tab that the call names. `usage` goes into the complaint about wrong arguments.
pub(crate) fn parse<T: Tool + DeserializeOwned>(
    arguments: Value,
    takes_tab: bool,
    usage: impl Fn() -> String,
) -> Result<(T, Option<TabId>)> {
    let refuse = |problem: String| {
        Failure::argument(format!("{}; use {}", cut(&clean(&problem), 800), usage()))
    };
    let mut members = match arguments {
        Value::Object(members) => members,
        Value::Null => Default::default(),
        _ => return Err(refuse("the arguments are not a JSON object".into())),
    };
    members.retain(|_, value| !value.is_null());
    let tab = if takes_tab {
        members.remove("tab")
    } else {
        None
    };
    let tab = tab
        .map(TabName::deserialize)
        .transpose()
        .map_err(|error| refuse(format!("tab: {error}")))?;
    let tool: T = serde_path_to_error::deserialize(Value::Object(members))
        .map_err(|error| refuse(error.to_string()))?;
    if tool
        .max_chars()
        .is_some_and(|budget| !BUDGETS.contains(&budget))
    {
        return Err(refuse(format!(
            "maxChars must be from {} to {}",
            BUDGETS.start(),
            BUDGETS.end()
        )));
    }
    Ok((tool, tab.map(|name| name.0)))
}

/// Reads `e12` or `t2`, also as `[e12]`, `@e12`, `E12` or `12`.
fn numbered<'de, D: Deserializer<'de>>(
    deserializer: D,
    letter: char,
    what: &str,
) -> std::result::Result<u64, D::Error> {
    let Text(text) = Text::deserialize(deserializer)?;
    let bare = text
        .trim()
        .trim_matches(['[', ']', '@'])
        .to_ascii_lowercase();
    let number = bare.strip_prefix(letter).unwrap_or(&bare).parse();
    number.map_err(|_| {
        D::Error::custom(format!(
            "{:?} is not a {what} such as {letter}12, taken from a reply",
            cut(&text, 40)
        ))
    })
}

impl<'de> Deserialize<'de> for Ref {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        numbered(deserializer, 'e', "ref").map(Self)
    }
}

pub(crate) struct TabName(pub TabId);

impl<'de> Deserialize<'de> for TabName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        numbered(deserializer, 't', "tab").map(|number| Self(TabId(number)))
    }
}

/// Text that a caller may also give as a number or as true or false.
#[derive(Debug, Clone)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            plain @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(plain.to_string())),
            _ => Err(D::Error::custom("expected a string")),
        }
    }
}

macro_rules! described_as_strings {
    ($($type:ty),*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string" })
            }
        }
    )*};
}

described_as_strings!(Ref, TabName, Text);
