//! Turns one call that worked into a step: its refs become names, and what changed becomes its
//! checks.

use crate::evidence::difference::{Difference, has_time_of_day};
use crate::evidence::page::{has_unreadable_frame, value_of};
use crate::evidence::traffic::{is_beacon, is_message, is_write};
use crate::format::Target;
use crate::format::action::{RENAMED, ref_places, submits, tool_named};
use crate::format::request::has_succeeded;
use marlin_browser::{Exchange, TabId};
use marlin_engine::{CallRecord, Effect, Ref, Text, scrub_json};
use marlin_snapshot::text::cut;
use marlin_snapshot::{Kind, Line, Page};
use marlin_vault::{MASK, Scrubber};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

use std::sync::Arc;

const LONGEST_TEXT: usize = 60;
pub(crate) const LARGEST_STEP: usize = 64 << 10;
const UNPROVED: &str = "nothing was seen to change, so it is marked as unproved";
const WEAK: &str = "no check was found for what it changed, so add one";
/// Each candidate for a text check costs a search of both pages.
const MOST_CANDIDATES: usize = 6;
const MOST_NEWS: usize = 150;
const LONGEST_NEWS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub action: Value,
    pub checks: Vec<Value>,
    pub warning: Option<Cow<'static, str>>,
    /// Names and texts that it brought up.
    pub news: Vec<String>,
    /// A check on the write that it sent.
    pub write: Option<Value>,
    /// None of its checks shows that it worked, or one does only by a number, which may be a
    /// clock's.
    pub is_unseen: bool,
    pub is_unproved: bool,
    /// Its write was a form's, and not script's.
    #[serde(default)]
    pub has_posted_form: bool,
    /// The tab and address at which the step began, and those at which it ended.
    pub from: (Option<TabId>, Option<String>),
    pub to: (Option<TabId>, Option<String>),
}

impl Proposal {
    /// Takes a write before a read, and the site's own server before another, which may only count
    /// clicks.
    pub fn prove_by_request(&mut self, sent: &[Exchange], scrubber: &Scrubber) {
        let origin = self.from.1.as_deref().and_then(marlin_policy::parse_origin);
        let candidates = sent.iter().filter(|request| {
            is_message(request) && has_succeeded(request) && !request.is_from_standing_timer
        });
        let rank = |request: &&Exchange| {
            (
                is_beacon(request),
                !is_write(request),
                request.kind != "Document",
                !request.came_with_input,
                marlin_policy::parse_origin(&request.url) != origin,
            )
        };
        let Some(request) = candidates.min_by_key(rank) else {
            return;
        };
        let mut check = url_check(&scrubber.scrub_address(&request.url));
        check["type"] = "request".into();
        check["method"] = request.method.clone().into();
        // A write that came later may be the page's own, and then would not come in a replay.
        let is_the_steps = request.came_with_input || request.kind == "Document" || self.is_unseen;
        if is_write(request) && !is_beacon(request) && is_the_steps {
            self.write = Some(check.clone());
            self.has_posted_form = request.kind == "Document";
            // A server's refusal may well repeat the text that a page shows after success.
            let is_press = submits(&self.action) || self.action["action"] == "click";
            if is_press && !self.is_unseen && marlin_policy::parse_origin(&request.url) == origin {
                self.checks.push(check.clone());
            }
        }
        if !self.is_unseen {
            return;
        }
        self.checks.retain(|check| check["type"] == "value");
        self.checks.push(check);
        self.is_unproved = false;
        self.warning
            .take_if(|warning| [UNPROVED, WEAK].contains(&warning.as_ref()));
    }
}

/// A page may write as it opens something or saves a draft, and not do so in a replay. So of the
/// writes by script, only the one that ends the job must be sent again.
pub(crate) fn relax_writes(proposals: &mut [Proposal]) {
    let last_entry = proposals.iter().rposition(|proposal| {
        matches!(
            proposal.action["action"].as_str(),
            Some("type" | "fill_form" | "select_option" | "upload")
        )
    });
    let last_write = proposals
        .iter()
        .rposition(|proposal| proposal.write.is_some());
    let ending = last_write.filter(|&write| {
        write + 1 == proposals.len() || last_entry.is_some_and(|entry| entry <= write)
    });
    for (index, proposal) in proposals.iter_mut().enumerate() {
        if Some(index) == ending || proposal.is_unseen || proposal.has_posted_form {
            continue;
        }
        let checks = proposal.checks.iter_mut().chain(&mut proposal.write);
        for check in checks.filter(|check| check["type"] == "request") {
            check["if_sent"] = true.into();
        }
    }
}

/// `None` for a call that a replay can do without.
pub(crate) fn propose(record: CallRecord, named: &[(String, Target)]) -> Option<Proposal> {
    let scrubber = Scrubber::clone(&record.before.scrubber).and(&record.after.scrubber);
    let spec = tool_named(record.tool).ok()?;
    let empty = Arc::default();
    let [before, after] =
        [&record.before, &record.after].map(|state| state.page.as_ref().unwrap_or(&empty));
    let [from, to] = [&record.before, &record.after].map(|state| {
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
            .filter(|now| now.value.len() < 1000 && record.after.dialog.is_none())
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
            } else {
                check.insert("expect".into(), value_of(now));
            }
            checks.push(check.into());
        }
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
    let [old_place, place] = [&from.1, &to.1].map(|url| url.as_deref().map(url_check));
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
        if spec.effect != Effect::Acts && !matches!(record.tool, "emulate" | "ask_human")
            || record.tool == "evaluate"
        {
            return None;
        }
        // A replay holds the step to these, with no check to name them.
        is_unproved =
            !(record.effects.reached_browser || record.effects.sent_message || has_new_words());
        warning = Some(if is_unproved { UNPROVED } else { WEAK });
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
        is_unseen: has_no_check || is_only_a_number,
        is_unproved,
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

/// The fewest words that single an element out. Input must not go to a row that only looks like the
/// one recorded.
fn name_of(element: &Line, page: &Page, is_for_input: bool) -> Map<String, Value> {
    let meaning = &element.meaning;
    let hint = page
        .lines_of(element.node)
        .next()
        .map(|(_, line)| &line.hint);
    if is_dated(&meaning.context)
        && let Some(hint) = hint.filter(|hint| !hint.is_empty())
    {
        let by_hint = Target {
            role: Some(meaning.role.into()),
            name: Some(Text(hint.clone())),
            ..Target::default()
        };
        if matches!(by_hint.fitting(page, true)[..], [only] if only.node == element.node) {
            return by_hint.members();
        }
    }
    let mut target = Target {
        role: Some(meaning.role.into()),
        name: Some(Text(meaning.name.clone())),
        ..Target::default()
    };
    let mut members = Map::from_iter([
        ("role".into(), json!(meaning.role)),
        ("name".into(), json!(meaning.name)),
    ]);
    // The other rows may come later, so a namesake's row is named even while it is alone.
    if !meaning.context.is_empty()
        && (meaning.needs_context || target.fitting(page, true).len() > 1)
    {
        target.within = Some(Text(meaning.context.clone()));
        members.insert("in".into(), json!(meaning.context));
        if is_for_input {
            target.exact = true;
            members.insert("exact".into(), json!(true));
        }
    }
    let fitting = target.fitting(page, true);
    if fitting.len() > 1
        && let Some(at) = fitting.iter().position(|line| line.node == element.node)
    {
        members.insert("nth".into(), json!(at + 1));
    }
    members
}

/// A grid's cell is named by its text, which typing replaces. The rest of its row tells it as well.
fn place_in_row(cell: &Line, page: &Page) -> Option<Map<String, Value>> {
    let target = Target {
        role: Some(cell.meaning.role.into()),
        within: Some(Text(cell.meaning.context.clone())),
        exact: true,
        ..Target::default()
    };
    let is_told = cell.meaning.role == "gridcell"
        && matches!(target.fitting(page, true)[..], [only] if only.node == cell.node);
    is_told.then(|| target.members())
}

/// Queries, and parts of a path that have digits, tend to differ from one visit to the next.
pub(crate) fn url_check(address: &str) -> Value {
    let Some(url) = url::Url::parse(address).ok().filter(url::Url::has_host) else {
        return json!({ "type": "url", "op": "contains", "value": cut(address, LONGEST_TEXT) });
    };
    let origin = &url[..url::Position::BeforePath];
    let route = url
        .fragment()
        .and_then(|fragment| fragment.split(['?', '=']).next())
        .filter(|route| !route.is_empty());
    let wildcard = |part: &str| match part.bytes().filter(u8::is_ascii_digit).count() {
        digits if digits > 0 && digits == part.len() => Some("\\d+"),
        digits => (digits >= 3 || part.contains(MASK)).then_some("[^/]+"),
    };
    let pattern = |path: &str| {
        let parts = path
            .split('/')
            .map(|part| wildcard(part).map_or_else(|| regex_lite::escape(part), str::to_owned));
        parts.collect::<Vec<_>>().join("/")
    };
    // Every address of the site contains that of its root.
    if route.is_none() && url.path() == "/" {
        return json!({ "type": "url", "op": "~=", "value": format!("{}/($|[?#])", regex_lite::escape(origin)) });
    }
    if route.is_none() && url.path().split('/').all(|part| wildcard(part).is_none()) {
        return json!({ "type": "url", "op": "contains", "value": format!("{origin}{}", url.path()) });
    }
    // An anchor such as `#comment:2` ends in a number of its own.
    let stem = |route: &'_ str| {
        route
            .trim_end_matches(|last: char| last.is_ascii_digit())
            .len()
    };
    let route = route.map(|route| {
        if route.contains('/') {
            route
        } else {
            &route[..stem(route)]
        }
    });
    let route = route
        .map(|route| format!(".*#{}", pattern(route)))
        .unwrap_or_default();
    json!({ "type": "url", "op": "~=", "value": format!("{}{}{route}", regex_lite::escape(origin), pattern(url.path())) })
}

/// The longest run of words without a number or a secret in it.
fn steady_part(text: &str) -> Option<String> {
    let words: Vec<_> = text.split(' ').collect();
    let runs = words
        .split(|word| word.contains(char::is_numeric) || word.contains(MASK))
        .map(|run| run.join(" "));
    let longest = runs.max_by_key(String::len)?;
    Some(
        marlin_snapshot::first_words(&longest, LONGEST_TEXT)
            .trim()
            .to_owned(),
    )
    // A single letter is a unit, as in "5 m".
    .filter(|part| part.len() > 1 && part.chars().any(char::is_alphabetic))
}

fn is_dated(text: &str) -> bool {
    has_time_of_day(text) || tells_an_age(text)
}

/// "2 seconds ago" changes its words along with its number.
fn tells_an_age(text: &str) -> bool {
    let text = text.to_lowercase();
    text.split(|letter: char| !letter.is_alphabetic())
        .any(|word| word == "ago")
        || ["just now", "秒前", "分钟前", "刚刚"]
            .iter()
            .any(|words| text.contains(words))
}

/// The part of a new message such as "Item 7 was added" that says that something worked.
fn confirming_text(page: &Page, earlier: &Page) -> Option<String> {
    let is_message =
        |line: &&Line| line.kind == Kind::Text && line.on_screen && line.meaning.name.len() < 200;
    let mut messages = page
        .lines
        .iter()
        .filter(is_message)
        .map(|line| &line.meaning.name);
    let message = messages.find(|text| confirms(text) && !tells_an_age(text))?;
    steady_part(message).filter(|part| confirms(part) && !earlier.prose().has(part))
}

/// A text that one page shows and the other does not. Headings are best, and order numbers or times
/// worst.
fn telling_text(page: &Page, other: &Page) -> Option<String> {
    let is_news = |line: &&Line| {
        !line.meaning.name.ends_with(['…'])
            && !line.meaning.name.ends_with("...")
            && !tells_an_age(&line.meaning.name)
            && !line.in_tooltip
    };
    let mut lines: Vec<_> = page
        .lines_unknown_to(other)
        .filter(is_news)
        .filter(|line| !line.meaning.name.is_empty())
        .collect();
    lines.sort_by_key(|line| {
        (
            !line.on_screen,
            !matches!(line.kind, Kind::Heading(_)),
            line.is_control(),
        )
    });
    lines.truncate(MOST_CANDIDATES);
    let steady = lines
        .iter()
        .filter_map(|line| steady_part(&line.meaning.name));
    let whole = lines
        .iter()
        .map(|line| marlin_snapshot::first_words(&line.meaning.name, LONGEST_TEXT).to_owned());
    let is_usable =
        |text: &String| !text.is_empty() && !text.contains(MASK) && !has_time_of_day(text);
    let other = (!lines.is_empty()).then(|| other.prose())?;
    steady
        .chain(whole.filter(is_usable))
        .find(|text| !other.has(text))
}

/// Whether a text says that something worked.
pub(super) fn confirms(text: &str) -> bool {
    const WORDS: [&str; 16] = [
        "added",
        "created",
        "saved",
        "updated",
        "changed",
        "deleted",
        "removed",
        "sent",
        "submitted",
        "published",
        "success",
        "successful",
        "successfully",
        "erfolgreich",
        "succès",
        "éxito",
    ];

    let text = text.to_lowercase();
    text.contains("成功")
        || text
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| WORDS.contains(&word))
}
