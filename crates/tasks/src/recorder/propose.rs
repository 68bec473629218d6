//! Turns one call that worked into a step: its refs become names, and what changed becomes its
//! checks.

use super::addresses::{url_check, without_anchor};
use super::naming::{name_of, place_in_row};
use super::proposal::{Proposal, UNPROVED, WEAK};
use super::texts::{confirming_text, is_dated, steady_part, telling_text};
use crate::evidence::difference::Difference;
use crate::evidence::page::{has_unreadable_frame, value_of};
use crate::format::Target;
use crate::format::action::{RENAMED, ref_places, submits, tool_named};
use marlin_engine::{CallRecord, Effect, Ref, scrub_json};
use marlin_snapshot::{Line, Page};
use marlin_vault::{MASK, Scrubber};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::sync::Arc;

pub(crate) const LARGEST_STEP: usize = 64 << 10;
const LONGEST_VALUE: usize = 1000;
const MOST_NEWS: usize = 150;
const LONGEST_NEWS: usize = 200;

/// `None` for a call that a replay can do without.
pub(crate) fn propose(record: CallRecord, named: &[(String, Target)]) -> Option<Proposal> {
    let scrubber = Scrubber::clone(&record.before.scrubber).and(&record.after.scrubber);
    let spec = tool_named(record.tool).ok()?;
    let empty = Arc::default();
    let [before, after] =
        [&record.before, &record.after].map(|state| state.page.as_ref().unwrap_or(&empty));
    let [from, mut to] = [&record.before, &record.after].map(|state| {
        (
            state.tab,
            state.url.as_ref().map(|url| scrubber.scrub_address(url)),
        )
    });
    let mut action = json!({ "action": record.tool });
    let mut checks = Vec::new();
    let mut warning = None;
    for (name, value) in record
        .arguments
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
    {
        let renamed = RENAMED
            .iter()
            .find(|(tool, argument, _)| *tool == record.tool && argument == name);
        if name != "tab" {
            action[renamed.map_or(name.as_str(), |(.., in_a_step)| in_a_step)] = value.clone();
        }
    }
    // With other inputs a form that was stopped could go, and then be sent twice.
    if record.effects.stopped_form && submits(&action) {
        action.as_object_mut()?.shift_remove("submit");
    } else if record.effects.stopped_form && matches!(record.tool, "click" | "press") {
        return None;
    }
    let mut has_password = action["key"]
        .as_str()
        .is_some_and(|key| key.chars().count() == 1)
        && after
            .lines
            .iter()
            .any(|line| line.is_password && line.is("filled"));
    if has_password {
        action["key"] = MASK.into();
    }
    for place in ref_places(spec, &record.arguments) {
        let Some(reference) = action
            .pointer(&place)
            .and_then(|given| Ref::deserialize(given).ok())
        else {
            continue;
        };
        let element = record.elements.get(&reference)?;
        let [was, now] =
            [before, after].map(|page| page.lines_of(element.node).next().map(|(_, line)| line));
        let members = match named.iter().find(|(given, _)| *given == place) {
            Some((_, target)) => target.members(),
            None if record.tool == "type" => {
                place_in_row(element, before).unwrap_or_else(|| name_of(element, before, true))
            }
            None => name_of(element, before, true),
        };
        if members.values().filter_map(Value::as_str).any(is_dated) {
            warning = Some("its element is named by a time, which may differ in a replay");
        }
        match place
            .strip_suffix("/ref")
            .and_then(|holder| action.pointer_mut(holder)?.as_object_mut())
        {
            Some(holder) => {
                holder.shift_remove("ref");
                let may_be_password = was
                    .or(now)
                    .map_or(element.meaning.role != "cell", |line| line.is_password);
                for (_, typed) in holder
                    .iter_mut()
                    .filter(|(key, _)| may_be_password && ["text", "value"].contains(&key.as_str()))
                {
                    *typed = MASK.into();
                    has_password = true;
                }
                let at = usize::from(holder.contains_key("action"));
                for (key, value) in members.into_iter().rev() {
                    holder.shift_insert(at, key, value);
                }
            }
            None => *action.pointer_mut(&place)? = members.into(),
        }
        let is_set = matches!(
            record.tool,
            "type" | "fill_form" | "select_option" | "fill_secret"
        );
        let was_set = |now: &&Line| {
            was.is_some_and(|was| value_of(was) != value_of(now))
                || is_set && (now.is_switch() || value_of(now) != "")
        };
        if let Some(now) = now
            .filter(was_set)
            .filter(|now| now.value.len() < LONGEST_VALUE && record.after.dialog.is_none())
        {
            let mut check = Map::from_iter([("type".into(), json!("value"))]);
            // The caller's own words outlast a row's other texts.
            let own = named.iter().find(|(given, target)| {
                *given == place
                    && !target.exact
                    && matches!(target.fitting(after, false)[..], [line] if line.node == now.node)
            });
            check.extend(own.map_or_else(
                || name_of(now, after, false),
                |(_, target)| target.members(),
            ));
            let added = action["text"]
                .as_str()
                .filter(|_| action["clear"] == false && !now.is_password);
            if let Some(added) = added.filter(|added| now.value.contains(added)) {
                check.extend([
                    ("op".into(), json!("contains")),
                    ("expect".into(), json!(added)),
                ]);
            } else if let Some(given) = action
                .pointer(&place.replace("/ref", "/value"))
                .filter(|_| now.is_switch())
            {
                // As it was given, it can become an input.
                let given = given
                    .as_str()
                    .map_or_else(|| given.to_string(), str::to_owned);
                check.insert("expect".into(), given.into());
            } else {
                check.insert("expect".into(), value_of(now));
            }
            checks.push(check.into());
        }
    }

    if record.tool == "type" && record.elements.is_empty() {
        checks.extend(edited_field(before, after).map(|field| {
            let mut check = Map::from_iter([("type".into(), json!("value"))]);
            check.extend(name_of(field, after, false));
            check.insert("expect".into(), value_of(field));
            Value::from(check)
        }));
    }

    let is_visit = matches!(
        record.tool,
        "navigate" | "new_tab" | "wait_for_tab" | "history"
    );
    // What was typed says nothing of the submit that followed.
    let idle_checks = if submits(&action) { checks.len() } else { 0 };
    let mut typed_into = Vec::new();
    if submits(&action) {
        typed_into.extend(record.elements.values().map(|line| line.node));
    }
    let old_page = from.1.as_deref().map(without_anchor);
    let page = to.1.as_deref().map(without_anchor).map(str::to_owned);
    // An anchor may be a new item's id, so it counts only where nothing else of the address changed.
    let old_address = if old_page == page.as_deref() && from.1 != to.1 {
        from.1.as_deref()
    } else {
        to.1 = page;
        old_page
    };
    let [old_place, place] = [old_address, to.1.as_deref()].map(|url| url.map(url_check));
    if is_visit || old_place != place {
        checks.extend(place.clone());
    }
    let mut is_only_a_number = false;
    // A page that the agent had not seen is unknown, which is not the same as empty.
    let has_both_pages = record.after.page.is_some() && (is_visit || record.before.page.is_some());
    let may_tell_by_text = has_both_pages && action.get("save").is_none() && record.tool != "pdf";
    let has_new_words = || Difference::between(before, after, &typed_into).is_in_words();
    if let Some(message) = &record.after.dialog {
        checks.push(json!({ "type": "dialog", "value": steady_part(&scrubber.scrub(message)).unwrap_or_default() }));
    } else if record.tool == "wait"
        && let Some(text) = action["text"].as_str()
    {
        checks.push(json!({ "type": "text", "value": text }));
    } else if let Some(text) = action["gone"].as_str() {
        checks.push(json!({ "type": "text", "value": text, "state": "absent" }));
    } else if may_tell_by_text
        && (checks.iter().all(|check| check["type"] != "value") || submits(&action))
    {
        let appeared =
            telling_text(after, before).map(|text| json!({ "type": "text", "value": text }));
        let went = || {
            telling_text(before, after)
                .map(|text| json!({ "type": "text", "value": text, "state": "absent" }))
        };
        let text = if has_unreadable_frame(after) {
            appeared
        } else {
            appeared.or_else(went)
        };
        is_only_a_number = checks.len() == idle_checks && text.is_some() && !has_new_words();
        // An application that turns a form down often leads to the same page as one that takes it.
        let confirmation =
            confirming_text(after, before).map(|text| json!({ "type": "text", "value": text }));
        let confirmation = confirmation.filter(|check| !is_visit && Some(check) != text.as_ref());
        checks.extend(text.into_iter().chain(confirmation));
    }
    let has_no_check = checks.len() == idle_checks;
    let mut is_unproved = false;
    if has_no_check && action.get("save").is_some() {
        checks.extend(place);
    } else if has_no_check {
        // A hover may choose whose "Edit" shows, and leave the page's words as they were.
        if spec.effect != Effect::Acts && !matches!(record.tool, "emulate" | "ask_human" | "hover")
            || record.tool == "evaluate"
        {
            return None;
        }
        // A replay holds the step to these, with no check to name them.
        if record.tool != "hover" {
            is_unproved =
                !(record.effects.reached_browser || record.effects.sent_message || has_new_words());
            warning = Some(if is_unproved { UNPROVED } else { WEAK });
        }
        checks.push(place.unwrap_or_else(|| json!({ "type": "url", "op": "!=", "value": "" })));
    }
    if action.get("x").is_some() {
        warning = Some("it clicks a point, which depends on the layout");
    }
    scrub_texts(&scrubber, &mut action);
    if action.to_string().len() > LARGEST_STEP {
        action = json!({ "action": record.tool });
        warning = Some("its arguments were too large to keep; add them");
    } else if has_password || action.to_string().contains(MASK) {
        warning = Some(
            "a password was left out; store it with `marlin secret set`, and use fill_secret or login",
        );
    }
    let news = after
        .lines_unknown_to(before)
        .map(|line| &line.meaning.name)
        .filter(|name| name.len() <= LONGEST_NEWS);
    Some(Proposal {
        action,
        checks,
        warning: warning.map(Cow::from),
        news: news.take(MOST_NEWS).cloned().collect(),
        write: None,
        has_posted_form: false,
        is_prose: record.elements.values().all(|field| {
            after
                .lines_of(field.node)
                .any(|(_, line)| line.is("multiline"))
        }) && record.tool == "type",
        is_unseen: has_no_check || is_only_a_number,
        is_unproved,
        from,
        to,
    })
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

/// Leaves keys alone, so that a password such as "name" cannot break the file.
pub(crate) fn scrub_texts(scrubber: &Scrubber, value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items.iter_mut() {
                scrub_texts(scrubber, item);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                scrub_texts(scrubber, member);
            }
        }
        plain => scrub_json(scrubber, plain),
    }
}
