//! A call as a step's action: names stand in for its refs, and passwords are left out.

use super::naming::{name_of, place_in_row};
use super::texts::is_dated;
use crate::evidence::page::value_of;
use crate::format::action::{RENAMED, ref_places, submits, tool_named};
use crate::format::{Target, text_of};
use marlin_engine::{CallRecord, Ref};
use marlin_snapshot::{Line, Page};
use marlin_vault::MASK;
use serde::Deserialize;
use serde_json::{Map, Value, json};

const LONGEST_VALUE: usize = 1000;

type Members = Map<String, Value>;

#[derive(Default)]
pub(super) struct NamedAction {
    pub action: Value,
    /// One for each field that it set.
    pub checks: Vec<Value>,
    /// What the dropdowns among those show.
    pub choices: Vec<String>,
    pub has_password: bool,
    pub is_named_by_time: bool,
    /// Nothing but its place tells the element from others, and the caller did not give that.
    pub is_named_by_place: bool,
}

impl NamedAction {
    /// `named` has the names that the caller gave, each with its place in the arguments.
    pub fn of(
        record: &CallRecord,
        named: &[(String, Target)],
        [before, after]: [&Page; 2],
    ) -> Option<Self> {
        let mut this = Self {
            action: action_of(record)?,
            ..Self::default()
        };
        let is_letter = (this.action["key"].as_str()).is_some_and(|key| key.chars().count() == 1);
        if is_letter && (after.lines.iter()).any(|line| line.is_password && line.is("filled")) {
            this.action["key"] = MASK.into();
            this.has_password = true;
        }
        for place in ref_places(tool_named(record.tool).ok()?, &record.arguments) {
            let Some(Ok(reference)) = this.action.pointer(&place).map(Ref::deserialize) else {
                continue;
            };
            let element = record.elements.get(&reference)?;
            let given = named.iter().find(|(given, _)| *given == place);
            let given = given.map(|(_, target)| target);
            let [was, now] = [before, after]
                .map(|page| page.lines_of(element.node).next().map(|(_, line)| line));
            let members = match given {
                Some(target) => target.tightened(before, element).members(),
                None => place_in_row(element, before)
                    .filter(|_| record.tool == "type")
                    .unwrap_or_else(|| name_of(element, before, true)),
            };
            this.is_named_by_place |= given.is_none() && members.contains_key("nth");
            let may_be_password =
                (was.or(now)).map_or(element.meaning.role != "cell", |line| line.is_password);
            this.put_name(&place, members, may_be_password)?;
            if let Some(field) = now.filter(|now| was_set(record, was, now)) {
                // The caller's own words outlast a row's other texts.
                let own = given.filter(|target| {
                    !target.exact && !target.whole && matches!(target.fitting(after, false)[..], [line] if line.node == field.node)
                });
                let members = own.map_or_else(|| name_of(field, after, false), Target::members);
                this.check_field(&place, field, members);
            }
        }
        if record.tool == "type"
            && record.elements.is_empty()
            && let Some(field) = edited_field(before, after)
        {
            let members = name_of(field, after, false);
            this.checks.push(value_check(members, value_of(field)));
        }
        Some(this)
    }

    /// Puts an element's name in the place of its ref.
    fn put_name(&mut self, place: &str, members: Members, may_be_password: bool) -> Option<()> {
        self.is_named_by_time |= members.values().filter_map(Value::as_str).any(is_dated);
        let Some(holder) = place.strip_suffix("/ref") else {
            *self.action.pointer_mut(place)? = members.into();
            return Some(());
        };
        let holder = self.action.pointer_mut(holder)?.as_object_mut()?;
        holder.shift_remove("ref");
        for key in ["text", "value"] {
            if may_be_password && let Some(typed) = holder.get_mut(key) {
                *typed = MASK.into();
                self.has_password = true;
            }
        }
        let at = usize::from(holder.contains_key("action"));
        for (key, value) in members.into_iter().rev() {
            holder.shift_insert(at, key, value);
        }
        Some(())
    }

    fn check_field(&mut self, place: &str, field: &Line, mut members: Members) {
        let added = self.action["text"].as_str().filter(|added| {
            self.action["clear"] == false && !field.is_password && field.value.contains(added)
        });
        let given = self.action.pointer(&place.replace("/ref", "/value"));
        let expect = if let Some(added) = added {
            members.insert("op".into(), json!("contains"));
            json!(added)
        } else if let Some(given) = given.filter(|_| field.is_switch()) {
            // As it was given, it can become an input.
            text_of(given).into()
        } else {
            value_of(field)
        };
        if given.is_some() && matches!(field.meaning.role, "combobox" | "listbox") {
            self.choices.push(field.value.clone());
        }
        self.checks.push(value_check(members, expect));
    }
}

/// `None` for a press whose form the browser stopped. With other inputs that form could go, and
/// then be sent twice.
fn action_of(record: &CallRecord) -> Option<Value> {
    let mut action = json!({ "action": record.tool });
    for (name, value) in record.arguments.as_object().into_iter().flatten() {
        let renamed = RENAMED
            .iter()
            .find(|(tool, argument, _)| *tool == record.tool && argument == name);
        if name != "tab" && !value.is_null() {
            action[renamed.map_or(name.as_str(), |(.., in_a_step)| in_a_step)] = value.clone();
        }
    }
    if record.effects.stopped_form && submits(&action) {
        action.as_object_mut()?.shift_remove("submit");
    } else if record.effects.stopped_form && matches!(record.tool, "click" | "press") {
        return None;
    }
    Some(action)
}

/// Whether a call has left a field with a value that a check can read.
fn was_set(record: &CallRecord, was: Option<&Line>, now: &Line) -> bool {
    let sets = matches!(
        record.tool,
        "type" | "fill_form" | "select_option" | "fill_secret"
    );
    let has_changed = was.is_some_and(|was| value_of(was) != value_of(now));
    (has_changed || sets && (now.is_switch() || value_of(now) != ""))
        && now.value.len() < LONGEST_VALUE
        && record.after.dialog.is_none()
}

fn value_check(members: Members, expect: Value) -> Value {
    let mut check = Map::from_iter([("type".into(), json!("value"))]);
    check.extend(members);
    check.insert("expect".into(), expect);
    check.into()
}

/// The one field whose value has changed, for text that was typed at the focus.
fn edited_field<'p>(before: &Page, after: &'p Page) -> Option<&'p Line> {
    let mut edited = after.lines.iter().filter(|now| {
        now.takes_text
            && !now.is_password
            && now.value.len() < LONGEST_VALUE
            && before
                .lines_of(now.node)
                .any(|(_, was)| was.value != now.value)
    });
    edited.next().filter(|_| edited.next().is_none())
}
