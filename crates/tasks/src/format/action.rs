//! A step's `do`: a tool call in which names may stand for refs.

use super::target::Target;
use marlin_engine::{Effect, Failure, Principal, Ref, Result, Spec, TabId, catalog};
use marlin_snapshot::text::quote_up_to;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(crate) const BATCH: &str = "batch";
pub(crate) const TASK: &str = "task";
/// Arguments whose names a step needs for itself: the tool, the argument, and what a step calls it.
pub(crate) const RENAMED: [(&str, &str, &str); 3] = [
    ("history", "action", "go"),
    ("fill_secret", "name", "secret"),
    ("login", "name", "secret"),
];
/// The arguments that a log may show. The others can be typed text.
const SHOWN: [&str; 8] = [
    "url",
    "action",
    "name",
    "match",
    "direction",
    "extension",
    "source",
    "tab",
];
/// Stands in for a named element while the arguments are checked. No element has it.
const PLACEHOLDER: Ref = Ref(0);

/// Written out in the struct, serde would try to borrow it from the input.
type Name = &'static str;

#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(crate) struct Action {
    pub tool: Name,
    pub effect: Effect,
    arguments: Value,
    /// Each named element, with the JSON pointer to its ref among the arguments.
    pub targets: Vec<(String, Target)>,
    /// The refs that were given as such.
    pub refs: Vec<Ref>,
    pub tab: Option<TabId>,
}

/// Takes the name of any tool but `batch`, in any letter case.
pub(crate) fn tool_named(name: &str) -> Result<&'static Spec> {
    let found = catalog::specs()
        .iter()
        .find(|spec| spec.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| Failure::UnknownTool {
        name: name.to_owned(),
        known: catalog::names().collect(),
    })
}

/// The JSON pointers to where a call's arguments have a ref, or could have one.
pub(crate) fn ref_places(spec: &Spec, arguments: &Value) -> Vec<String> {
    let places = spec.arguments().flat_map(|(name, ..)| match name {
        "ref" | "from" | "to" => vec![format!("/{name}")],
        "fields" => (0..arguments[name].as_array().map_or(0, Vec::len))
            .map(|at| format!("/fields/{at}/ref"))
            .collect(),
        _ => Vec::new(),
    });
    places.collect()
}

pub(crate) fn saves(arguments: &Value) -> bool {
    arguments.get("save").is_some()
}

pub(crate) fn submits(arguments: &Value) -> bool {
    arguments["submit"] == true
}

/// Whether a call is input that is meant to set something off, and does not merely set a value or
/// move about.
pub(crate) fn needs_proof(tool: &str, arguments: &Value) -> bool {
    match tool {
        "click" | "drag" => true,
        "handle_dialog" => arguments["accept"] == true,
        "press" => !arguments["key"].as_str().is_some_and(moves_or_selects),
        _ => submits(arguments),
    }
}

pub(crate) fn sets_a_field(tool: &str) -> bool {
    matches!(tool, "type" | "fill_form" | "select_option" | "upload")
}

/// The focus, the caret, the selection and the clipboard are in no snapshot.
fn moves_or_selects(chord: &str) -> bool {
    let chord = chord.trim().to_lowercase();
    let (held, key) = chord.rsplit_once('+').unwrap_or(("", &chord));
    let moves = matches!(
        key.trim_start_matches("arrow"),
        "tab" | "home" | "end" | "pageup" | "pagedown" | "up" | "down" | "left" | "right"
    );
    moves || matches!(key, "a" | "c") && !matches!(held, "" | "shift" | "alt")
}

impl TryFrom<Map<String, Value>> for Action {
    type Error = Failure;

    fn try_from(mut members: Map<String, Value>) -> Result<Self> {
        let Some(Value::String(name)) = members.shift_remove("action") else {
            return Err(Failure::argument("action must be the name of a tool"));
        };
        if let Some(several) = [BATCH, TASK]
            .iter()
            .find(|tool| name.trim().eq_ignore_ascii_case(tool))
        {
            return Err(Failure::argument(format!(
                "a step cannot be a {several}; list its steps here"
            )));
        }
        let spec = tool_named(&name)?;
        let mut arguments = Value::Object(members);
        let mut targets = Vec::new();
        for place in ref_places(spec, &arguments) {
            if let Some(mut target) = take_target(&mut arguments, &place)? {
                target.is_for_value = matches!(
                    spec.name,
                    "type" | "fill_form" | "select_option" | "fill_secret"
                );
                targets.push((place, target));
            }
        }
        for (_, argument, in_a_step) in RENAMED.into_iter().filter(|(tool, ..)| *tool == spec.name)
        {
            match arguments
                .as_object_mut()
                .and_then(|members| members.shift_remove(in_a_step))
            {
                Some(value) => arguments[argument] = value,
                None if spec
                    .arguments()
                    .any(|(name, _, is_required)| name == argument && is_required) =>
                {
                    return Err(Failure::argument(format!(
                        "in a step, {name} takes its {argument} as {in_a_step:?}"
                    )));
                }
                None => {}
            }
        }
        let mut request = catalog::parse(spec.name, arguments.clone())?;
        if request.resumes.is_some() {
            return Err(Failure::argument(
                "a step waits for the owner by itself, and takes no approval",
            ));
        }
        request.check(&Principal::local("", Some(std::env::temp_dir())))?;
        request.refs.retain(|&reference| reference != PLACEHOLDER);
        Ok(Self {
            tool: spec.name,
            effect: spec.effect,
            arguments,
            targets,
            refs: request.refs,
            tab: request.tab,
        })
    }
}

/// `ref` is replaced by members beside it, and `from` and `to` by an object in their place.
fn take_target(arguments: &mut Value, place: &str) -> Result<Option<Target>> {
    let holder = place.strip_suffix("/ref");
    let Some(Value::Object(members)) = arguments.pointer_mut(holder.unwrap_or(place)) else {
        return Ok(None);
    };
    let named = match holder {
        Some(_) => Target::MEMBERS
            .iter()
            .filter_map(|&key| members.shift_remove_entry(key))
            .collect(),
        None => std::mem::take(members),
    };
    if named.is_empty() {
        return Ok(None);
    } else if members
        .insert("ref".into(), json!(PLACEHOLDER.to_string()))
        .is_some()
    {
        return Err(Failure::argument("give either ref, or name and role"));
    }
    *arguments
        .pointer_mut(place)
        .expect("it was found or put there") = json!(PLACEHOLDER.to_string());
    Target::read(named).map(Some)
}

impl Action {
    /// A call of a tool as a step, if it names an element in place of a ref.
    pub fn of_named_call(tool: &str, arguments: &Value) -> Option<Result<Self>> {
        let spec = catalog::specs().iter().find(|spec| spec.name == tool)?;
        let mut members = arguments.as_object()?.clone();
        members.retain(|_, value| !value.is_null());
        for (_, argument, in_a_step) in RENAMED.into_iter().filter(|(name, ..)| *name == tool) {
            if let Some(value) = members.shift_remove(argument) {
                members.insert(in_a_step.into(), value);
            }
        }
        let mut step = Value::Object(members);
        let is_named = |place: &String| match place.strip_suffix("/ref") {
            Some(holder) => step.pointer(holder).is_some_and(|holder| {
                Target::MEMBERS
                    .iter()
                    .any(|member| holder.get(member).is_some())
            }),
            None => step.pointer(place).is_some_and(Value::is_object),
        };
        if !ref_places(spec, &step).iter().any(is_named) {
            return None;
        }
        step["action"] = tool.into();
        Some(Self::try_from(std::mem::take(step.as_object_mut()?)))
    }

    /// The call's arguments, with a ref for each target.
    pub fn arguments(&self, refs: &[Ref]) -> Value {
        let mut arguments = self.arguments.clone();
        for ((place, _), reference) in self.targets.iter().zip(refs) {
            *arguments
                .pointer_mut(place)
                .expect("a placeholder is there") = json!(reference.to_string());
        }
        arguments
    }

    pub fn submits(&self) -> bool {
        submits(&self.arguments)
    }

    pub fn needs_proof(&self) -> bool {
        needs_proof(self.tool, &self.arguments)
    }

    pub fn saves(&self) -> bool {
        saves(&self.arguments)
    }

    pub fn is_whole_snapshot(&self) -> bool {
        self.tool == "snapshot" && self.arguments == json!({})
    }

    /// `click button "Pay"`. It holds no typed text, since that may be a password which no scrubber
    /// knows yet.
    pub fn describe(&self, scrub: &dyn Fn(&str) -> String) -> String {
        let mut words = vec![self.tool.to_owned()];
        words.extend(
            self.targets
                .iter()
                .take(4)
                .map(|(_, target)| target.describe(scrub)),
        );
        words.extend(self.refs.iter().take(4).map(Ref::to_string));
        if self.targets.len().max(self.refs.len()) > 4 {
            words.push("and more".into());
        }
        let key = self.arguments["key"]
            .as_str()
            .filter(|key| key.chars().nth(1).is_some());
        let shown = SHOWN
            .iter()
            .filter_map(|&name| self.arguments[name].as_str())
            .chain(key);
        words.extend(shown.map(|text| quote_up_to(&scrub(text), 150)));
        words.join(" ")
    }
}
