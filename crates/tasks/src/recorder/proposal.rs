//! A recorded step, and how the writes of a job prove its steps.

use super::addresses::url_check;
use super::texts::LONGEST_TEXT;
use crate::evidence::traffic::{is_beacon, is_message, is_write};
use crate::evidence::wording::confirms;
use crate::format::action::{needs_proof, sets_a_field, submits};
use crate::format::request::has_succeeded;
use marlin_browser::{Exchange, TabId};
use marlin_policy::site_of;
use marlin_snapshot::Texts;
use marlin_vault::{MASK, Scrubber};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::borrow::Cow;

pub(super) const UNPROVED: &str = "no check could show its effect, so it is marked as unproved";
pub(super) const WEAK: &str = "no check was found for what it changed, so add one";
/// A shorter text may be on the next page by chance.
const SHORTEST_ECHO: usize = 4;
/// How many of a step's writes are checked.
const MOST_WRITES: usize = 4;

/// A tab and its address.
pub(crate) type Place = (Option<TabId>, Option<String>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub action: Value,
    pub checks: Vec<Value>,
    pub warning: Option<Cow<'static, str>>,
    /// Names and texts that it brought up.
    pub news: Vec<String>,
    /// What the dropdowns that it set show.
    #[serde(default)]
    pub choices: Vec<String>,
    /// The `text` checks that its caller gave, and that held.
    #[serde(default)]
    pub asked_texts: Vec<Value>,
    /// A check on the write that it sent.
    pub write: Option<Value>,
    /// None of its checks shows that it worked, or one does only by a number, which may be a
    /// clock's.
    pub is_unseen: bool,
    pub is_unproved: bool,
    /// It sent its site a write, which may have been the page's own.
    #[serde(default)]
    pub has_written: bool,
    /// Its write was a form's, and not script's.
    #[serde(default)]
    pub has_posted_form: bool,
    /// It typed into a field of several lines, whose text a site may render as markup.
    #[serde(default)]
    pub is_prose: bool,
    /// The page showed no error message afterwards.
    #[serde(default)]
    pub is_without_error: bool,
    pub from: Place,
    pub to: Place,
}

pub(super) fn is_confirmation(check: &Value) -> bool {
    check["type"] == "text"
        && check["state"] != "absent"
        && check["value"].as_str().is_some_and(confirms)
}

impl Proposal {
    /// Whether it posted a form, and the next page said that this had worked.
    pub fn is_confirmed_form(&self) -> bool {
        self.has_posted_form && self.checks.iter().any(is_confirmation)
    }

    pub fn check_requests(&mut self, sent: &[Exchange], scrubber: &Scrubber) {
        if needs_proof(
            self.action["action"].as_str().unwrap_or_default(),
            &self.action,
        ) {
            self.prove_by_request(sent, scrubber);
        }
        self.forbid_refusals(sent, scrubber);
    }

    /// A write that need not come in a replay, such as an autosave, must be taken if it does.
    fn forbid_refusals(&mut self, sent: &[Exchange], scrubber: &Scrubber) {
        let origin = self.from.1.as_deref().and_then(marlin_policy::parse_origin);
        let writes = sent.iter().filter(|request| {
            is_write(request)
                && !is_beacon(request)
                && is_taken(request)
                && marlin_policy::parse_origin(&request.url) == origin
        });
        for request in writes.take(MOST_WRITES) {
            let mut check = request_check(request, scrubber);
            let is_same = |other: &Value| {
                ["type", "value", "method"]
                    .iter()
                    .all(|key| other[key] == check[key])
            };
            if !self.checks.iter().any(is_same) {
                check["if_sent"] = true.into();
                self.checks.push(check);
            }
            self.has_written = true;
        }
    }

    /// Takes a write before a read, and the site's own server before another, which may only count
    /// clicks.
    fn prove_by_request(&mut self, sent: &[Exchange], scrubber: &Scrubber) {
        let origin = self.from.1.as_deref().and_then(marlin_policy::parse_origin);
        let candidates = sent.iter().filter(|request| is_taken(request));
        let rank = |request: &&Exchange| {
            (
                is_beacon(request),
                !is_write(request),
                request.kind != "Document",
                !request.came_with_input,
                matches!(request.status, Some(307 | 308)),
                marlin_policy::parse_origin(&request.url) != origin,
            )
        };
        let Some(request) = candidates.min_by_key(rank) else {
            return;
        };
        let check = request_check(request, scrubber);
        // A write that came later may be the page's own, and then would not come in a replay.
        let is_the_steps = request.came_with_input || request.kind == "Document" || self.is_unseen;
        if is_write(request) && !is_beacon(request) && is_the_steps {
            self.write = Some(check.clone());
            self.has_posted_form = request.kind == "Document";
            // A server's refusal may well repeat the text that a page shows after success.
            let is_press = submits(&self.action) || self.action["action"] == "click";
            if is_press && !self.is_unseen && marlin_policy::parse_origin(&request.url) == origin {
                self.checks.push(check.clone());
                // No address shows whether script was led to the result or to a sign-in.
                let target = redirect_of(request, sent).filter(|_| self.from == self.to);
                self.checks
                    .extend(target.map(|target| request_check(target, scrubber)));
            }
        }
        // A beacon, or a read from another site, may only count clicks.
        let is_foreign = site_of(&request.url) != origin.as_deref().and_then(site_of);
        if !self.is_unseen || is_beacon(request) || is_foreign && !is_write(request) {
            return;
        }
        self.checks.retain(|check| check["type"] == "value");
        self.checks.push(check);
        self.is_unproved = false;
        self.warning
            .take_if(|warning| [UNPROVED, WEAK].contains(&warning.as_ref()));
    }
}

fn request_check(request: &Exchange, scrubber: &Scrubber) -> Value {
    let mut check = url_check(&scrubber.scrub_address(&request.url));
    check["type"] = "request".into();
    check["method"] = request.method.clone().into();
    // A site that redirects after a form answers with 200 when it turns that down. One that does
    // not, redirects when the session has run out.
    match request.status.filter(|_| is_write(request)) {
        Some(status @ 301..=303) => check["status"] = status.into(),
        Some(..=299) if request.kind != "Document" => check["status"] = "2xx".into(),
        _ => {}
    }
    check
}

fn is_taken(request: &Exchange) -> bool {
    is_message(request) && has_succeeded(request) && !request.is_from_standing_timer
}

/// The read that a script's write was redirected to.
fn redirect_of<'s>(write: &Exchange, sent: &'s [Exchange]) -> Option<&'s Exchange> {
    let location = write
        .response_headers
        .get("location")
        .filter(|_| write.kind != "Document" && matches!(write.status, Some(301..=303)))?;
    sent.iter()
        .find(|next| next.number > write.number && next.url.ends_with(location))
}

/// The best sign that a write went through is what was typed for it, on the page afterwards.
pub(crate) fn check_typed_texts(proposals: &mut [Proposal]) {
    let mut typed = Vec::new();
    for proposal in proposals {
        let first_line = proposal.action["text"]
            .as_str()
            .and_then(|text| text.lines().next());
        if let Some(line) = first_line.filter(|_| proposal.action["action"] == "type") {
            typed.push(marlin_snapshot::first_words(line.trim(), LONGEST_TEXT).to_owned());
        }
        if proposal.write.is_none() {
            continue;
        }
        let has_come = |text: &String| {
            text.len() > SHORTEST_ECHO
                && !text.contains(MASK)
                && proposal.news.iter().any(|new| Texts::has_words(new, text))
        };
        let check = std::mem::take(&mut typed)
            .into_iter()
            .find(has_come)
            .map(|text| json!({ "type": "text", "value": text }));
        proposal
            .checks
            .extend(check.filter(|check| !proposal.checks.contains(check)));
    }
}

/// Many servers turn a write down with status 200, and only the page says so.
pub(crate) fn forbid_errors(proposals: &mut [Proposal]) {
    for proposal in proposals {
        if (proposal.write.is_some() || proposal.has_written) && proposal.is_without_error {
            proposal
                .checks
                .push(json!({ "type": "error", "state": "absent" }));
        }
    }
}

/// A page may write as it opens something or saves a draft, and not do so in a replay. So of the
/// writes by script, only the one that ends the job must be sent again.
pub(crate) fn relax_writes(proposals: &mut [Proposal]) {
    let last_entry = proposals
        .iter()
        .rposition(|proposal| proposal.action["action"].as_str().is_some_and(sets_a_field));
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
