//! Values that stand in several places by chance, as with two checkboxes that were both off, or a
//! quantity that is also the number of its record. An input is then for one field alone.

use super::inputs::choice_pattern;
use super::proposal::Proposal;
use crate::format::{Values, placeholder, text_of};
use marlin_engine::{Failure, Result};
use marlin_snapshot::text::switch_state;
use serde_json::Value;
use std::collections::BTreeSet;

/// Two fields that have a longer value are meant to, as an address and its confirmation are.
const LONGEST_BY_CHANCE: usize = 3;

/// An input, and the one field that takes it.
pub(super) struct Binding {
    input: String,
    field: String,
    value: String,
}

/// Takes the inputs whose values do not show their places out of `values`.
pub(super) fn bind(values: &mut Values, proposals: &mut [Proposal]) -> Result<Vec<Binding>> {
    let mut bindings = Vec::new();
    for (input, value) in values.iter() {
        let fields: BTreeSet<_> = (proposals.iter_mut())
            .flat_map(|proposal| entries(&mut proposal.action))
            .filter(|(_, given)| text_of(given) == *value)
            .map(|(field, _)| field)
            .collect();
        let is_common = value.len() <= LONGEST_BY_CHANCE || switch_state(value).is_some();
        let has_twin = values.values().filter(|other| *other == value).count() > 1;
        let is_shared = fields.len() > 1 && (is_common || has_twin);
        let may_be_id = is_common || value.chars().all(char::is_numeric);
        let is_also_id = may_be_id && is_in_address_first(value, proposals);
        if !is_shared && !is_also_id {
            continue;
        }
        let field =
            (fields.iter()).find(|field| fields.len() == 1 || letters(field) == letters(input));
        let field = field.ok_or_else(|| {
            Failure::argument(format!(
                "inputs: the fields {fields:?} all have the value of {input:?}; give the input its field's name"
            ))
        })?;
        bindings.push(Binding {
            input: input.clone(),
            field: field.clone(),
            value: value.clone(),
        });
    }
    values.retain(|input, _| bindings.iter().all(|bound| bound.input != *input));
    Ok(bindings)
}

/// Whether a value was a part of the page's address before it was entered in a field.
fn is_in_address_first(value: &str, proposals: &mut [Proposal]) -> bool {
    let has_part = |address: &str| {
        address
            .split(['/', '?', '&', '=', '#'])
            .any(|part| part == value)
    };
    let mut is_in_address = false;
    for proposal in proposals {
        let opened = proposal.action["url"].as_str();
        is_in_address |= opened.or(proposal.from.1.as_deref()).is_some_and(has_part);
        if (entries(&mut proposal.action).iter()).any(|(_, given)| text_of(given) == value) {
            return is_in_address;
        }
    }
    false
}

impl Binding {
    pub fn open(&self, proposal: &mut Proposal) {
        for (field, given) in entries(&mut proposal.action) {
            if field == self.field && text_of(given) == self.value {
                *given = placeholder(&self.input).into();
            }
        }
        let is_own = |check: &&mut Value| {
            check["type"] == "value"
                && check["name"].as_str().map(letters) == Some(letters(&self.field))
        };
        for check in proposal.checks.iter_mut().filter(is_own) {
            if proposal.choices.contains(&text_of(&check["expect"])) {
                check["op"] = "~=".into();
                check["expect"] = choice_pattern(&self.input).into();
            } else {
                check["expect"] = placeholder(&self.input).into();
            }
        }
    }
}

/// The name of each field that an action sets, and what it gives that field.
fn entries(action: &mut Value) -> Vec<(String, &mut Value)> {
    if action["fields"].is_array() {
        let fields = action["fields"].as_array_mut().into_iter().flatten();
        return fields.flat_map(entries).collect();
    }
    let field = action["name"].as_str().unwrap_or_default().to_owned();
    let key = if action["action"] == "type" {
        "text"
    } else {
        "value"
    };
    Vec::from_iter(action.get_mut(key).map(|given| (field, given)))
}

fn letters(name: &str) -> String {
    name.to_lowercase()
        .replace(|sign: char| !sign.is_alphanumeric(), "")
}
