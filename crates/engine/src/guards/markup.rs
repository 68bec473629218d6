//! A site may serve what an agent gave it as a page of its own, as a pastebin does. A password
//! field there belongs to the agent, so after such input only familiar pages get a password unasked.

use super::documents::documents_near;
use marlin_browser::{Browser, Chord, Document, Tab};
use marlin_policy::Intent;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Whether a call may give a site a tag, whole or in pieces. `copied` is what a paste would give.
pub(crate) fn may_carry_markup(intent: &Intent, arguments: &Value, copied: &str) -> bool {
    let chord = arguments["key"].as_str().and_then(|key| key.parse().ok());
    match intent {
        Intent::Upload { .. } => true,
        Intent::Click | Intent::Type | Intent::Input => {
            has_tag(arguments)
                || chord.is_some_and(|chord: Chord| chord.pastes() && opens_tag(copied))
        }
        _ => false,
    }
}

fn opens_tag(text: &str) -> bool {
    let is_comparison = |next: char| next.is_ascii_digit() || " =".contains(next);
    let mut rests = text.split('<').skip(1);
    rests.any(|rest| !rest.starts_with(is_comparison))
}

fn has_tag(json: &Value) -> bool {
    match json {
        Value::String(text) => opens_tag(text),
        Value::Array(items) => items.iter().any(has_tag),
        Value::Object(members) => members.values().any(has_tag),
        _ => false,
    }
}

/// A key for each document whose script could read a field in this one, itself included. They are
/// hashes, since a path may hold a token.
pub(crate) fn page_keys(browser: &Browser, tab: &Tab, document: &Document) -> Vec<String> {
    let key = |other: Document| {
        let address = other.url.split(['?', '#']).next().unwrap_or_default();
        let place = format!("{} {address}", other.ancestors.len());
        hex::encode(&Sha256::digest(place)[..12])
    };
    let mut near = documents_near(browser, tab);
    near.retain(|other| other.origin == document.origin);
    near.into_iter().map(key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_tag_counts_in_pieces_too_and_a_comparison_does_not() {
        let carries = |arguments| may_carry_markup(&Intent::Input, &arguments, "<b>");
        assert!(!may_carry_markup(
            &Intent::Input,
            &json!({ "key": "Control+v" }),
            "tea"
        ));
        assert!(carries(json!({ "fields": [{ "value": "a<script>" }] })));
        assert!(carries(json!({ "text": "<" })) && carries(json!({ "key": "Control+v" })));
        assert!(!carries(json!({ "text": "1 < 2, <3, a <= b" })));
    }
}
