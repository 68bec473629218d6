//! Turns one call that worked into a step, whose checks are what the call changed.

use super::addresses::{url_check, without_anchor};
use super::named_action::NamedAction;
use super::proposal::{Proposal, UNPROVED, WEAK};
use super::texts::{confirming_text, steady_part, telling_text};
use crate::evidence::difference::Difference;
use crate::evidence::page::has_unreadable_frame;
use crate::format::Target;
use crate::format::action::{saves, submits, tool_named};
use marlin_engine::{CallRecord, Effect, scrub_json};
use marlin_vault::{MASK, Scrubber};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::sync::Arc;

pub(crate) const LARGEST_STEP: usize = 64 << 10;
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
    let NamedAction {
        mut action,
        mut checks,
        choices,
        has_password,
        is_named_by_time,
        is_named_by_place,
    } = NamedAction::of(&record, named, [before, after])?;
    let mut warning =
        is_named_by_time.then_some("its element is named by a time, which may differ in a replay");
    if is_named_by_place {
        warning =
            Some("only its place tells its element from others, so a replay may act on another");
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
    let may_tell_by_text = has_both_pages && !saves(&action) && record.tool != "pdf";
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
    if has_no_check && saves(&action) {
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
        choices,
        asked_texts: Vec::new(),
        write: None,
        has_written: false,
        has_posted_form: false,
        is_prose: record.elements.values().all(|field| {
            after
                .lines_of(field.node)
                .any(|(_, line)| line.is("multiline"))
        }) && record.tool == "type",
        is_unseen: has_no_check || is_only_a_number,
        is_unproved,
        is_without_error: record.after.page.is_some()
            && record.after.dialog.is_none()
            && !has_unreadable_frame(after)
            && after.errors().next().is_none(),
        from,
        to,
    })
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
