//! Turns the values that an agent typed into a task's inputs, and takes out the checks that hold
//! only for those values.

use super::addresses::{prefix_check, url_check};
use super::proposal::Proposal;
use crate::evidence::wording::confirms;
use crate::format::{Values, placeholder, text_of};
use marlin_engine::{Failure, Result};
use marlin_snapshot::Texts;
use marlin_vault::MASK;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::ops::Range;

/// The members of an action that a value may stand in.
const GIVEN: [&str; 8] = [
    "text", "value", "values", "paths", "name", "in", "gone", "match",
];
/// A shorter value is an input only where it is all of a text.
const SHORTEST_PART: usize = 3;

pub(super) struct Inputs<'i> {
    /// The longest value comes first, since it may hold another.
    values: Vec<(&'i String, &'i String)>,
    words: HashSet<String>,
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| word.len() >= 3).map(str::to_lowercase)
}

/// A dropdown takes a label in any letter case or by its first words, and an empty input for none.
pub(super) fn choice_pattern(input: &str) -> String {
    format!(r"(?i)^{}(\b|\W|$)", placeholder(input))
}

impl<'i> Inputs<'i> {
    pub fn new(given: &'i Values) -> Result<Self> {
        let mut values: Vec<_> = given.iter().collect();
        values.sort_by_key(|(_, value)| (std::cmp::Reverse(value.len()), *value));
        if let Some((name, _)) = values.iter().find(|(_, value)| value.trim().is_empty()) {
            return Err(Failure::argument(format!(
                "inputs: {name:?} must be the value that you typed"
            )));
        }
        let words = given.values().flat_map(|value| words_of(value)).collect();
        Ok(Self { values, words })
    }

    pub fn open(&self, proposals: &mut [Proposal]) -> Result<()> {
        if let Some(pair) = self.values.windows(2).find(|pair| pair[0].1 == pair[1].1) {
            return Err(Failure::argument(format!(
                "inputs: {:?} and {:?} have one value, so their places cannot be told apart",
                pair[0].0, pair[1].0
            )));
        }
        let mut used = Vec::new();
        let typed_prose = proposals.iter().filter(|proposal| proposal.is_prose);
        let prose: Vec<_> = typed_prose
            .flat_map(|proposal| self.given_in(&proposal.action))
            .collect();
        for index in 0..proposals.len() {
            let next = proposals
                .get(index + 1)
                .and_then(|next| next.action["name"].as_str())
                .filter(|name| !name.is_empty())
                .map(str::to_owned);
            let proposal = &mut proposals[index];
            let address = proposal.action["url"].as_str().unwrap_or_default();
            let spans_parts =
                |value: &str| value.contains(['/', '?', '&', '#']) && address.find(value) > Some(0);
            if let Some((name, _)) = self.values.iter().find(|(_, value)| spans_parts(value)) {
                return Err(Failure::argument(format!(
                    "inputs: {name:?} spans several parts of an address; give each part an input of its own"
                )));
            }
            proposal.checks = self.lasting_checks(proposal, next, &prose);
            self.open_step(&mut proposal.action, &mut used);
            let name = proposal.action["name"].as_str().unwrap_or_default();
            let mut fixed = name.split("{{").filter_map(|part| part.rsplit("}}").next());
            if name.contains("{{") && fixed.any(|part| part.contains(char::is_numeric)) {
                let warning = format!(
                    "its name {name:?} keeps a number; if that varies, make it an input too"
                );
                proposal.warning = Some(warning.into());
            }
            let text = proposal.action["text"].as_str().unwrap_or_default();
            let Some((name, place)) = self.short_value_in(text) else {
                continue;
            };
            // A wrong guess in a wait only stops the task, but in typing it would be stored.
            if proposal.action["action"] == "wait" {
                let opened = format!(
                    "{}{}{}",
                    &text[..place.start],
                    placeholder(name),
                    &text[place.end..]
                );
                proposal.action["text"] = opened.into();
            } else {
                proposal.warning = Some(format!("its text has the value of {name:?}, which is too short to tell, and stays as it is").into());
            }
        }
        match self.values.iter().find(|(name, _)| !used.contains(name)) {
            Some((name, _)) => Err(Failure::argument(format!(
                "inputs: no step has the value of {name:?}; give it exactly as you typed or chose it"
            ))),
            None => Ok(()),
        }
    }

    /// A number beside an input, as in the link "50. {{title}}", may be an input however short.
    fn open_step(&self, action: &mut Value, used: &mut Vec<&'i String>) {
        self.open_action(action, false, used);
        let mut name = action["name"].as_str().unwrap_or_default().to_owned();
        if let Some((input, place)) = self.short_value_in(&name)
            && name.contains("{{")
            && name[place.clone()].starts_with(char::is_numeric)
        {
            name.replace_range(place, &placeholder(input));
            action["name"] = name.into();
            used.push(input);
        }
    }

    fn short_value_in(&self, text: &str) -> Option<(&'i String, Range<usize>)> {
        let mut short = self
            .values
            .iter()
            .filter(|(_, value)| value.len() < SHORTEST_PART);
        short.find_map(|&(name, value)| {
            let start = Texts::place_of_words(text, value)?;
            Some((name, start..start + value.len()))
        })
    }

    /// The inputs whose values an action has.
    pub fn given_in(&self, action: &Value) -> Vec<&'i String> {
        let mut used = Vec::new();
        self.open_step(&mut action.clone(), &mut used);
        used
    }

    fn open_action(&self, json: &mut Value, is_given: bool, used: &mut Vec<&'i String>) {
        match json {
            Value::String(_) | Value::Number(_) | Value::Bool(_) if is_given => {
                let (opened, names) = self.opened(&text_of(json));
                if !names.is_empty() {
                    *json = opened.into();
                    used.extend(names);
                }
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.open_action(item, is_given, used)),
            Value::Object(members) => {
                for (key, member) in members {
                    if let Some(address) = member.as_str().filter(|_| key == "url") {
                        let (opened, names) = self.opened_address(address);
                        *member = opened.into();
                        used.extend(names);
                        continue;
                    }
                    self.open_action(member, GIVEN.contains(&key.as_str()), used);
                }
            }
            _ => {}
        }
    }

    /// As [`Self::opened`], also where a value stands escaped as a part of a path, a route or a query.
    pub fn opened_address(&self, address: &str) -> (String, Vec<&'i String>) {
        const ENDS: [char; 5] = ['/', '?', '&', '=', '#'];
        let mut names = Vec::new();
        let parts = address.split_inclusive(ENDS).map(|ended| {
            let part = ended.trim_end_matches(ENDS);
            let readings = [part, &part.replace('+', " ")]
                .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
            let found = (self.values.iter()).find(|(_, value)| readings.contains(value));
            // A parameter's name is the site's own.
            match found.filter(|_| !ended.ends_with('=')) {
                Some(&(name, _)) => {
                    names.push(name);
                    placeholder(name) + &ended[part.len()..]
                }
                None => ended.to_owned(),
            }
        });
        let (opened, others) = self.opened(&parts.collect::<String>());
        (opened, [names, others].concat())
    }

    /// A text with an input in the place of each value, and the inputs that it then has.
    pub fn opened(&self, text: &str) -> (String, Vec<&'i String>) {
        if let Some((name, _)) = self.values.iter().find(|(_, value)| *value == text) {
            return (placeholder(name), vec![name]);
        }
        let parts = self
            .values
            .iter()
            .filter(|(_, value)| value.len() >= SHORTEST_PART);
        let mut found = parts
            .filter_map(|&(name, value)| Some((name, value, Texts::place_of_words(text, value)?)));
        let Some((name, value, at)) = found.next() else {
            return (text.to_owned(), Vec::new());
        };
        let (before, mut names) = self.opened(&text[..at]);
        let (after, later) = self.opened(&text[at + value.len()..]);
        names.extend([name].into_iter().chain(later));
        (before + &placeholder(name) + &after, names)
    }

    /// Whether a text seems to be made from a value, as a slug or an excerpt is.
    fn is_derived(&self, text: &str) -> bool {
        let (mut rest, names) = self.opened(text);
        for name in names {
            rest = rest.replace(&placeholder(name), " ");
        }
        words_of(&rest).any(|word| self.words.contains(&word))
    }

    /// "Saved" for "Saved (Kiel", where a value begins with Kiel. A name in quotes is that of a record
    /// which a value may have led to.
    fn confirming_part(&self, text: &str) -> Option<String> {
        let mut unquoted = text.split(['"', '“', '”', '„', '«', '»']).step_by(2);
        let words: Vec<_> = unquoted
            .find(|part| confirms(part))?
            .trim()
            .split(' ')
            .collect();
        let runs = words.split(|word| !confirms(word) && self.is_derived(word));
        runs.map(|run| run.join(" ")).find(|run| confirms(run))
    }

    /// The check of an address, up to the first part of its path that a value has led to.
    pub fn address_check(&self, address: &str) -> Value {
        let Some(mut url) = url::Url::parse(address).ok().filter(url::Url::has_host) else {
            return url_check(address);
        };
        let is_own = |part: &str| {
            let part = percent_decode_str(part).decode_utf8_lossy();
            !self.is_derived(&part) && self.opened(&part).1.is_empty()
        };
        let parts: Vec<_> = url.path().split('/').collect();
        let kept = parts.iter().take_while(|part| is_own(part)).count();
        if kept == parts.len() && url.fragment().is_none_or(is_own) {
            return url_check(address);
        }
        let start = parts[..kept].join("/");
        url.set_fragment(None);
        url.set_path(&start);
        prefix_check(url.as_str())
    }

    /// An address that a value has led to differs in each run, so then any of that site will do.
    fn request_check(&self, check: &Value) -> Value {
        let address = check["value"].as_str().unwrap_or_default();
        let decoded = percent_decode_str(address).decode_utf8_lossy();
        let mut check = check.clone();
        if self.is_derived(&decoded) || !self.opened(&decoded).1.is_empty() {
            let origin: Vec<_> = address.split('/').take(3).collect();
            check["value"] = origin.join("/").into();
        }
        check
    }

    /// `next` is the name of the element that the next step needs, and `prose` has those of inputs.
    fn lasting_checks(
        &self,
        proposal: &Proposal,
        next: Option<String>,
        prose: &[&String],
    ) -> Vec<Value> {
        let address = || {
            proposal
                .to
                .1
                .as_deref()
                .map(|address| self.address_check(address))
        };
        let mut checks = Vec::new();
        for check in &proposal.checks {
            let kind = check["type"].as_str().unwrap_or_default();
            let text = check["value"].as_str().unwrap_or_default();
            let lasting = match kind {
                "url" => address(),
                "request" => Some(self.request_check(check)),
                "value" if self.is_reworded(proposal, check) => None,
                // A list shows its choices in an order of its own.
                "value"
                    if proposal.action["values"].is_array()
                        && !self.given_in(&proposal.action).is_empty() =>
                {
                    None
                }
                "text" if proposal.action["action"] != "wait" && !confirms(text) => {
                    self.lasting_text(proposal, check, next.as_deref(), prose)
                }
                _ => Some(check.clone()),
            };
            checks.extend(
                lasting
                    .and_then(|check| self.opened_check(check))
                    .map(|opened| self.loosened_for_choice(proposal, check, opened))
                    .filter(|check| !checks.contains(check)),
            );
        }
        if checks.is_empty() {
            checks.extend(
                proposal
                    .write
                    .as_ref()
                    .map(|write| self.request_check(write))
                    .or_else(address),
            );
        }
        checks
    }

    /// Whether a field shows an input in other words, as a mask or an option's label does. No check
    /// can tell those for the next value.
    fn is_reworded(&self, proposal: &Proposal, check: &Value) -> bool {
        let held = check["expect"].as_str().filter(|held| *held != MASK);
        held.is_some_and(|held| {
            self.opened(held).1.is_empty()
                && !self.given_in(&proposal.action).is_empty()
                && !proposal
                    .action
                    .to_string()
                    .contains(&json!(held).to_string())
        })
    }

    fn loosened_for_choice(&self, proposal: &Proposal, check: &Value, mut opened: Value) -> Value {
        let is_chosen =
            |value: &String| check["expect"] == *value && proposal.choices.contains(value);
        if let Some((name, _)) = self.values.iter().find(|(_, value)| is_chosen(value)) {
            opened["op"] = "~=".into();
            opened["expect"] = choice_pattern(name).into();
        }
        opened
    }

    /// What a page shows may depend on its data, so better signs come first.
    fn lasting_text(
        &self,
        proposal: &Proposal,
        check: &Value,
        next: Option<&str>,
        prose: &[&String],
    ) -> Option<Value> {
        let has_come = |text: &&str| proposal.news.iter().any(|new| Texts::has_words(new, text));
        // Other prose may have markup, which the page does not show as it was typed.
        let (prose, plain): (Vec<_>, Vec<_>) = self
            .values
            .iter()
            .partition(|(name, _)| prose.contains(name));
        let mut values = plain
            .into_iter()
            .chain(prose)
            .map(|&(_, value)| value.as_str())
            .filter(|value| value.len() >= SHORTEST_PART);
        match next.filter(has_come).or_else(|| values.find(has_come)) {
            Some(text) => Some(json!({ "type": "text", "value": text })),
            None if proposal.write.is_some() => proposal
                .write
                .as_ref()
                .map(|write| self.request_check(write)),
            // A number may be the id of what a value has led to.
            None => Some(check.clone()).filter(|check| {
                let text = check["value"].as_str().unwrap_or_default();
                !self.opened(text).0.contains(char::is_numeric)
                    || self.short_value_in(text).is_some()
            }),
        }
    }

    /// Adds the caller's own checks, but for those that would hold in this run only.
    pub fn add_asked_texts(&self, proposal: &mut Proposal) {
        for check in std::mem::take(&mut proposal.asked_texts) {
            let is_steady = |check: &Value| {
                let text = check["value"].as_str().unwrap_or_default();
                !text.contains(char::is_numeric) && !proposal.checks.contains(check)
            };
            let check = self.opened_check(check).filter(is_steady);
            proposal.checks.extend(check);
        }
    }

    fn opened_check(&self, mut check: Value) -> Option<Value> {
        if check["type"] == "url" || check["type"] == "request" {
            return Some(check);
        }
        for key in ["value", "expect", "name", "in"] {
            let Some(text) = check[key].as_str() else {
                continue;
            };
            let (opened, names) = self.opened(text);
            // A short value may stand in such a text by chance, so only the value is looked for.
            if check["type"] == "text"
                && let Some((name, _)) = self.short_value_in(text)
            {
                check[key] = placeholder(name).into();
                continue;
            }
            if check["type"] == "text" && names.is_empty() {
                // Numbers come from the data that a value has led to.
                if !text.contains(char::is_alphabetic) {
                    return None;
                }
                if confirms(text) {
                    check[key] = self.confirming_part(text)?.into();
                    continue;
                }
            }
            let is_pattern = check["op"] == "~=";
            if self.is_derived(text) && !confirms(text) && key != "name"
                || is_pattern && !names.is_empty()
            {
                return None;
            }
            check[key] = opened.into();
        }
        Some(check)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_becomes_an_input_only_where_it_stands_whole() {
        let values = Values::from([
            ("n".into(), "5".into()),
            ("port".into(), "Kiel".into()),
            ("title".into(), "Kiel Week".into()),
        ]);
        let inputs = Inputs::new(&values).unwrap();
        assert_eq!(inputs.opened("5").0, "{{n}}");
        let ship = Values::from([("ship".into(), "Ship 042".into())]);
        assert_eq!(
            Inputs::new(&ship)
                .unwrap()
                .opened_address("/list?q=Ship+042&all")
                .0,
            "/list?q={{ship}}&all"
        );
        assert_eq!(
            inputs.opened_address("/#/events/Kiel%20Week?5=5").0,
            "/#/events/{{title}}?5={{n}}"
        );
        assert_eq!(
            inputs
                .opened("Kiel Week: 5 ships from Kiel, none from Kielce")
                .0,
            "{{title}}: 5 ships from {{port}}, none from Kielce"
        );
        assert_eq!(
            inputs.address_check("https://a.test/events/kiel-week/edit")["value"],
            r"https://a\.test/events"
        );
    }
}
