//! All the tools that a caller has: the engine's, also with names for refs, and `batch` and `task`.

use crate::format::Step;
use crate::format::action::{Action, BATCH, TASK};
use crate::runner::Batch;
use crate::saved::TaskCall;
use marlin_engine::{Failure, Request, Result, Spec, catalog};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// `batch` and `task` are listed after this, the last of the tools for pages.
const BEFORE_BATCH: &str = "wait";
/// All tools take all of a target's members. Each costs tokens, so only these list them all.
const OFTEN_NAMED: [&str; 3] = ["click", "type", "select_option"];

/// A parsed call.
pub(crate) enum Work {
    Single(Box<Request>),
    /// One call, whose elements must be found first.
    Named(Box<Step>),
    Batch(Batch),
    Task(TaskCall),
}

impl Work {
    pub fn parse(tool: &str, arguments: Value) -> Result<Self> {
        if tool == BATCH {
            return Spec::parse(arguments, false).map(|(batch, _)| Self::Batch(batch));
        } else if tool == TASK {
            return Spec::parse(arguments, false)
                .and_then(|(call, _)| TaskCall::checked(call))
                .map(Self::Task);
        } else if let Some(action) = Action::of_named_call(tool, &arguments) {
            return Ok(Self::Named(Box::new(Step::unchecked(action?))));
        }
        match catalog::parse(tool, arguments) {
            Err(Failure::UnknownTool { name, .. }) => Err(Failure::UnknownTool {
                name,
                known: specs().iter().map(|spec| spec.name).collect(),
            }),
            parsed => parsed.map(|request| Self::Single(Box::new(request))),
        }
    }
}

pub fn specs() -> &'static [Spec] {
    static SPECS: LazyLock<Vec<Spec>> = LazyLock::new(|| {
        let mut specs = Vec::new();
        for spec in catalog::specs() {
            let mut named = spec.clone();
            let mut schema = Value::Object(named.schema);
            add_names(&mut schema, OFTEN_NAMED.contains(&spec.name));
            named.schema = std::mem::take(schema.as_object_mut().expect("it was one"));
            specs.push(named);
            if spec.name == BEFORE_BATCH {
                specs.extend([Spec::of::<Batch>(false), Spec::of::<TaskCall>(false)]);
            }
        }
        specs
    });
    &SPECS
}

fn add_names(schema: &mut Value, lists_all: bool) {
    if let Some(field) = schema.pointer_mut("/properties/fields/items") {
        add_names(field, false);
    }
    let Some(properties) = schema["properties"].as_object_mut() else {
        return;
    };
    let Some(place) = properties.keys().position(|key| key == "ref") else {
        return;
    };
    let members = [
        ("name", "string"),
        ("role", "string"),
        ("in", "string"),
        ("nth", "integer"),
    ];
    let listed = &members[..if lists_all { members.len() } else { 1 }];
    for (member, kind) in listed.iter().rev() {
        if !properties.contains_key(*member) {
            properties.shift_insert(place + 1, (*member).to_owned(), json!({ "type": kind }));
        }
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name != "ref");
        if required.is_empty() {
            schema
                .as_object_mut()
                .map(|members| members.shift_remove("required"));
        }
    }
}

/// Refuses a wrong call without a desk having to start.
pub fn check_call(tool: &str, arguments: &Value) -> Result<()> {
    Work::parse(tool, arguments.clone()).map(drop)
}
