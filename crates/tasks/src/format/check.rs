//! What a check asks, and whether something that was found satisfies it.

use super::request::Wanted;
use super::target::Target;
use crate::evidence::traffic::is_message;
use marlin_browser::Exchange;
use marlin_engine::{Failure, Result, Text, in_any_case};
use marlin_snapshot::text::{clean, cut, quote_up_to, switch_state};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::num::NonZero;
use std::time::Duration;

pub(crate) const LONGEST_PATIENCE: u64 = 600_000;
/// The log cuts long addresses before they are scrubbed, so their ends may hold the start of a
/// secret.
const LONGEST_ADDRESS: usize = 2000;

/// How long a check is polled, or an element looked for.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "u64")]
pub(crate) struct Patience(pub Duration);

impl Default for Patience {
    fn default() -> Self {
        Self(Duration::from_secs(5))
    }
}

impl TryFrom<u64> for Patience {
    type Error = String;

    fn try_from(millis: u64) -> std::result::Result<Self, String> {
        let patience = (millis <= LONGEST_PATIENCE).then_some(Self(Duration::from_millis(millis)));
        patience.ok_or(format!("a timeout is at most {LONGEST_PATIENCE} ms"))
    }
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a check, such as {\"type\": \"text\", \"value\": \"Welcome\"}"
)]
struct Written {
    #[serde(deserialize_with = "in_any_case")]
    r#type: Kind,
    value: Option<Text>,
    op: Option<Operator>,
    expect: Option<Value>,
    state: Option<State>,
    method: Option<String>,
    status: Option<super::request::Status>,
    #[serde(default, alias = "ifSent")]
    if_sent: bool,
    name: Option<Text>,
    role: Option<String>,
    r#in: Option<Text>,
    nth: Option<NonZero<usize>>,
    #[serde(alias = "timeoutMs")]
    timeout_ms: Option<Patience>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Url,
    Title,
    Text,
    Value,
    Count,
    Eval,
    Dialog,
    Request,
    Error,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Visible,
    Absent,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Operator {
    #[serde(rename = "==")]
    Equal,
    #[serde(rename = "!=")]
    Unequal,
    #[serde(rename = "~=")]
    Matches,
    #[serde(rename = "contains")]
    Contains,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "<=")]
    AtMost,
}

#[derive(Clone)]
pub(crate) enum Subject {
    Url,
    Title,
    /// The message of the open dialog.
    Dialog,
    /// Whether the page shows this.
    Text(String),
    /// Whether the page shows an error message.
    Error,
    Value(Target),
    Count(String),
    Eval(String),
    /// One that the step sent. The comparison is with its address.
    Request(Wanted),
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) struct Check {
    pub subject: Subject,
    /// Without one, what is found must be true as JavaScript sees it.
    comparison: Option<(Operator, Value)>,
    pub patience: Option<Patience>,
}

/// How a check came out. Its texts are scrubbed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub check: String,
    pub holds: bool,
    pub found: String,
    /// It has failed for good. An error message that goes away again was still an error.
    #[serde(skip)]
    pub(crate) is_final: bool,
}

impl TryFrom<Written> for Check {
    type Error = Failure;

    fn try_from(written: Written) -> Result<Self> {
        let Written {
            r#type: kind,
            mut value,
            op,
            mut expect,
            state,
            mut name,
            role,
            r#in,
            nth,
            method,
            status,
            if_sent,
            timeout_ms,
        } = written;
        let refuse = |problem: &str| Err(Failure::argument(problem));
        let has_state = matches!(kind, Kind::Text | Kind::Error);
        let is_shown = Some((Operator::Equal, json!(state != Some(State::Absent))));
        if kind != Kind::Value
            && (name.is_some() || role.is_some() || r#in.is_some() || nth.is_some())
        {
            return refuse("only a value check names an element");
        } else if has_state && (op.is_some() || expect.is_some()) || !has_state && state.is_some() {
            return refuse(
                "a text check has state, as an error check does, and the others have op and expect",
            );
        } else if kind == Kind::Error && value.is_some() {
            return refuse("an error check has no value; use a text check for the words");
        } else if kind != Kind::Request && (method.is_some() || status.is_some() || if_sent) {
            return refuse("only a request check has method, status and if_sent");
        } else if kind == Kind::Request
            && matches!(
                op,
                Some(Operator::Unequal | Operator::AtLeast | Operator::AtMost)
            )
        {
            return refuse("a request's address is compared with contains, == or ~=");
        }
        if kind == Kind::Value && name.is_none() && expect.is_some() {
            name = value.take();
        }
        // These have nothing else to say in `value`, so it may be what is expected.
        if matches!(
            kind,
            Kind::Url | Kind::Title | Kind::Dialog | Kind::Value | Kind::Request
        ) {
            if value.is_some() == expect.is_some() {
                return refuse("give what is expected once, in value or in expect");
            }
            expect = expect.or(value.take().map(|text| json!(text.0)));
        }
        let value = value
            .map(|text| text.0)
            .filter(|text| !clean(text).is_empty());
        let compare = |usual| expect.clone().map(|expect| (op.unwrap_or(usual), expect));
        let (subject, comparison) = match (kind, value) {
            (Kind::Url, _) => (Subject::Url, compare(Operator::Contains)),
            (Kind::Title, _) => (Subject::Title, compare(Operator::Contains)),
            (Kind::Dialog, _) => (Subject::Dialog, compare(Operator::Contains)),
            (Kind::Request, _) => (
                Subject::Request(Wanted::new(method, status, if_sent)?),
                compare(Operator::Contains),
            ),
            (Kind::Value, _) => (
                Subject::Value(
                    Target {
                        name,
                        role,
                        within: r#in,
                        nth,
                        is_for_value: true,
                        ..Target::default()
                    }
                    .checked()?,
                ),
                compare(Operator::Equal),
            ),
            (Kind::Error, _) => (Subject::Error, is_shown),
            (_, None) => return refuse("value must be some text"),
            (Kind::Text, Some(text)) => (Subject::Text(text), is_shown),
            (Kind::Count, Some(selector)) => (Subject::Count(selector), compare(Operator::Equal)),
            (Kind::Eval, Some(script)) => (Subject::Eval(script), compare(Operator::Equal)),
        };
        match &comparison {
            None if op.is_some() => return refuse("op needs expect"),
            Some((Operator::Matches, pattern)) => {
                Regex::new(&text_of(pattern))
                    .map_err(|error| Failure::argument(format!("the pattern: {error}")))?;
            }
            Some((Operator::Contains, part)) if part == "" && kind != Kind::Dialog => {
                return refuse("an empty string matches any text, so this checks nothing");
            }
            Some((op, expect))
                if kind == Kind::Count || matches!(op, Operator::AtLeast | Operator::AtMost) =>
            {
                number_of(expect).ok_or_else(|| Failure::argument("expect must be a number"))?;
            }
            _ => {}
        }
        Ok(Self {
            subject,
            comparison,
            patience: timeout_ms,
        })
    }
}

pub(crate) fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn number_of(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| marlin_snapshot::text::number_in(value.as_str()?))
        .filter(|number: &f64| number.is_finite())
}

fn show(value: &Value, scrub: &dyn Fn(&str) -> String) -> String {
    let text = scrub(&text_of(value));
    if value.is_string() {
        quote_up_to(&text, 200)
    } else {
        cut(&clean(&text), 200).replace("[e", "[ e")
    }
}

/// A recorded pattern for an address, with a star for each part that may vary. `None` for any other.
fn in_plain_form(pattern: &str) -> Option<String> {
    let path = pattern.strip_suffix("($|[?#;])")?;
    let starred = path.replace("[^/]+", "*").replace("\\d+", "*");
    (!starred.contains(['(', '[', '|'])).then(|| starred.replace('\\', ""))
}

impl Operator {
    fn holds(self, found: &Value, expect: &Value) -> bool {
        let numbers = number_of(found).zip(number_of(expect));
        match self {
            // A field holds text, so 3 equals "3". Two texts are compared as such, so "03" does
            // not.
            Self::Equal if found.is_number() || expect.is_number() => {
                numbers.is_some_and(|(one, other)| one == other)
            }
            Self::Equal => found == expect || text_of(found) == text_of(expect),
            Self::Unequal => !Self::Equal.holds(found, expect),
            Self::Matches => {
                Regex::new(&text_of(expect)).is_ok_and(|pattern| pattern.is_match(&text_of(found)))
            }
            Self::Contains => match found {
                Value::Array(items) => items.iter().any(|item| Self::Equal.holds(item, expect)),
                _ => text_of(found).contains(&text_of(expect)),
            },
            Self::AtLeast => numbers.is_some_and(|(found, least)| found >= least),
            Self::AtMost => numbers.is_some_and(|(found, most)| found <= most),
        }
    }
}

impl Check {
    /// An `Err` says why nothing was found. Then no check holds, not even one with `!=`.
    pub fn judge(
        &self,
        found: std::result::Result<Value, String>,
        scrub: &dyn Fn(&str) -> String,
    ) -> Verdict {
        let holds = found.as_ref().is_ok_and(|found| match &self.comparison {
            _ if matches!(self.subject, Subject::Error) => {
                found.is_string() != self.rests_on_absence()
            }
            // A checkbox is expected as `fill_form` takes it, so also as "yes".
            Some((op, expect))
                if found.is_boolean() && matches!(self.subject, Subject::Value(_)) =>
            {
                op.holds(found, &json!(switch_state(&text_of(expect))))
            }
            Some((op, expect)) => op.holds(found, expect),
            None => {
                !(found.is_null() || found == false || found == "" || found.as_f64() == Some(0.0))
            }
        });
        let is_final = !holds
            && matches!(
                (&self.subject, &found),
                (Subject::Error, Ok(Value::String(_)))
            );
        let found = match (found, &self.subject) {
            (Ok(is_shown), Subject::Text(_)) => {
                format!(
                    "it is {}",
                    if is_shown == true {
                        "there"
                    } else {
                        "not there"
                    }
                )
            }
            (Ok(Value::Null), Subject::Error) => "there is none".into(),
            (Ok(message), Subject::Error) => format!("the page says {}", show(&message, scrub)),
            (Ok(found), _) => format!("it is {}", show(&found, scrub)),
            (Err(reason), _) => scrub(&reason),
        };
        Verdict {
            check: self.describe(scrub),
            holds,
            found,
            is_final,
        }
    }

    /// Whether it could hold only because a part of the page was not read.
    pub fn rests_on_absence(&self) -> bool {
        match (&self.subject, &self.comparison) {
            (Subject::Text(_) | Subject::Error, Some((_, wanted))) => wanted == false,
            (Subject::Count(_), Some((op, _))) => *op != Operator::AtLeast,
            _ => false,
        }
    }

    /// Whether it only rules something out, and so holds on nearly any other page.
    pub fn only_excludes(&self) -> bool {
        self.rests_on_absence() || matches!(self.comparison, Some((Operator::Unequal, _)))
    }

    /// Only the scrubbed address is compared, so that no check can guess at a secret or a token in
    /// it.
    fn has_address_of(&self, request: &Exchange, scrub: &dyn Fn(&str) -> String) -> bool {
        let address = json!(cut(&scrub(&request.url), LONGEST_ADDRESS));
        self.comparison
            .as_ref()
            .is_some_and(|(op, expect)| op.holds(&address, expect))
    }

    pub fn is_met_by(&self, request: &Exchange, scrub: &dyn Fn(&str) -> String) -> bool {
        matches!(&self.subject, Subject::Request(wanted) if wanted.fits(request))
            && self.has_address_of(request, scrub)
    }

    pub fn judge_requests(&self, sent: &[Exchange], scrub: &dyn Fn(&str) -> String) -> Verdict {
        let met = sent.iter().find(|request| self.is_met_by(request, scrub));
        let has_method = |request: &&Exchange| matches!(&self.subject, Subject::Request(wanted) if wanted.has_method_of(request));
        let nearest = met.or_else(|| {
            sent.iter()
                .filter(|request| self.has_address_of(request, scrub))
                .max_by_key(has_method)
        });
        let found = match nearest.or_else(|| sent.iter().find(|request| is_message(request))) {
            Some(request) => format!("the step sent {}", super::request::describe(request, scrub)),
            None => "none was seen from the step".into(),
        };
        // A page takes back a search or a draft that a later one has overtaken.
        let is_withdrawn = |request: &Exchange| {
            request.status.is_none()
                && request
                    .failure
                    .as_ref()
                    .is_some_and(|reason| reason.ends_with("ABORTED"))
        };
        let is_spared = matches!(&self.subject, Subject::Request(wanted) if wanted.is_optional
            && !sent.iter().any(|request| !is_withdrawn(request) && wanted.has_method_of(request) && self.has_address_of(request, scrub)));
        Verdict {
            check: self.describe(scrub),
            holds: met.is_some() || is_spared,
            found,
            is_final: false,
        }
    }

    pub fn describe(&self, scrub: &dyn Fn(&str) -> String) -> String {
        let quoted = |text: &str| quote_up_to(&scrub(text), 200);
        let state = if self.rests_on_absence() {
            "absent"
        } else {
            "visible"
        };
        let subject = match &self.subject {
            Subject::Text(text) => return format!("text {} {state}", quoted(text)),
            Subject::Error => return format!("an error message {state}"),
            Subject::Url => "url".into(),
            Subject::Title => "title".into(),
            Subject::Dialog => "dialog".into(),
            Subject::Value(target) => format!("value of {}", target.describe(scrub)),
            Subject::Count(selector) => format!("count of {}", quoted(selector)),
            Subject::Eval(script) => format!("eval {}", quoted(script)),
            Subject::Request(wanted) => wanted.to_string(),
        };
        match &self.comparison {
            Some((Operator::Matches, Value::String(pattern)))
                if let Some(plain) = in_plain_form(pattern) =>
            {
                format!("{subject} is like {}", quoted(&plain))
            }
            Some((op, expect)) => {
                format!("{subject} {} {}", text_of(&json!(op)), show(expect, scrub))
            }
            None => subject,
        }
    }
}

impl Verdict {
    /// One line for each check that does not hold. The page's own word comes first.
    pub(crate) fn complaints(verdicts: &[Self]) -> Vec<String> {
        let mut unmet: Vec<_> = verdicts.iter().filter(|verdict| !verdict.holds).collect();
        unmet.sort_by_key(|verdict| !verdict.is_final);
        unmet
            .into_iter()
            .map(|Self { check, found, .. }| format!("expected {check}, but {found}"))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_recorded_address_is_described_without_its_escapes() {
        let plain = in_plain_form(r"http://a\.test/issues/\d+/[^/]+($|[?#;])");
        assert_eq!(plain.as_deref(), Some("http://a.test/issues/*/*"));
        assert_eq!(in_plain_form(r"^/(new|edit)\d+"), None);
    }

    proptest! {
        #[test]
        fn numbers_compare_alike_as_text(found in -50..50i32, expect in -50..50i32, as_text: bool) {
            let value = if as_text { json!(found.to_string()) } else { json!(found) };
            let operators = [Operator::Equal, Operator::Unequal, Operator::AtLeast, Operator::AtMost];
            let verdicts = operators.map(|op| op.holds(&value, &json!(expect)));
            prop_assert_eq!(verdicts, [found == expect, found != expect, found >= expect, found <= expect]);
        }
    }
}
