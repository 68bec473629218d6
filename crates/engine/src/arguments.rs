//! Reads a call's arguments, and the kinds of argument that several tools share.

use crate::refs::Ref;
use crate::tool::{Scope, Tool};
use crate::{Failure, Result, catalog};
use marlin_browser::TabId;
use marlin_snapshot::text::{clean, cut};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::borrow::Cow;

const BUDGETS: std::ops::RangeInclusive<usize> = 500..=5_000_000;

pub(crate) fn takes_tab<T: Tool>() -> bool {
    !matches!(T::SCOPE, Scope::Desk | Scope::Open)
}

pub(crate) fn parse<T: Tool>(arguments: Value) -> Result<(T, Option<TabId>)> {
    let refuse =
        |problem: String| Failure::argument(format!("{}; use {}", cut(&clean(&problem), 800), catalog::usage(T::NAME)));
    let mut members = match arguments {
        Value::Object(members) => members,
        Value::Null => Default::default(),
        _ => return Err(refuse("the arguments are not a JSON object".into())),
    };
    members.retain(|_, value| !value.is_null());
    let tab = takes_tab::<T>().then(|| members.remove("tab")).flatten().map(TabName::deserialize);
    let tab = tab.transpose().map_err(|error| refuse(format!("tab: {error}")))?;
    let tool: T =
        serde_path_to_error::deserialize(Value::Object(members)).map_err(|error| refuse(error.to_string()))?;
    if tool.max_chars().is_some_and(|budget| !BUDGETS.contains(&budget)) {
        return Err(refuse(format!("maxChars must be from {} to {}", BUDGETS.start(), BUDGETS.end())));
    }
    Ok((tool, tab.map(|name| name.0)))
}

/// Reads one of an enum's names, in any letter case.
pub(crate) fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(text: D) -> std::result::Result<T, D::Error> {
    T::deserialize(String::deserialize(text)?.trim().to_ascii_lowercase().into_deserializer())
}

/// Reads `e12` or `t2`, also as `[e12]`, `@e12`, `E12` or `12`.
fn numbered<'de, D: Deserializer<'de>>(
    deserializer: D,
    letter: char,
    what: &str,
) -> std::result::Result<u64, D::Error> {
    let Text(text) = Text::deserialize(deserializer)?;
    let bare = text.trim().trim_matches(['[', ']', '@']).to_ascii_lowercase();
    let number = bare.strip_prefix(letter).unwrap_or(&bare).parse();
    number.map_err(|_| {
        D::Error::custom(format!("{:?} is not a {what} such as {letter}12, taken from a reply", cut(&text, 40)))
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
pub(crate) struct Text(pub String);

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

#[cfg(test)]
mod tests {
    use crate::{check_call, specs};
    use proptest::prelude::*;
    use serde_json::{Value, json};

    fn any_value() -> impl Strategy<Value = Value> {
        prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            "\\PC{0,8}".prop_map(Value::from),
            Just(json!([{}]))
        ]
    }

    proptest! {
        #[test]
        fn any_arguments_pass_or_get_the_usage(tool in 0..specs().len(), key in "ref|tab|text|maxChars|nonsense", value in any_value()) {
            let name = specs()[tool].name;
            let is_unknown = key == "nonsense" && !value.is_null();
            match check_call(name, &json!({ key: value })) {
                Ok(()) => prop_assert!(!is_unknown),
                Err(failure) => prop_assert!(failure.code() == "bad_argument" && failure.to_string().contains(name), "{failure}"),
            }
        }
    }
}
