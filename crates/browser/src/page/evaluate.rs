//! Runs an agent's script in the page's own world.

use crate::page::world::HANDLES;
use crate::{Error, Result, Tab};
use marlin_cdp::Session;
use marlin_cdp::commands::{CallFunction, Evaluate, Evaluated, TerminateExecution};
use marlin_cdp::types::{Argument, RemoteObject};
use marlin_snapshot::text::{cut, length};
use marlin_snapshot::{DocumentId, NodeKey};
use serde_json::Value;
use std::time::Duration;

/// Shorter than the time after which a page counts as stuck, so that an endless script is ended by its own call.
const SCRIPT_LIMIT: Duration = Duration::from_secs(9);

/// In UTF-16 units of JSON. Parsed, a result takes some twenty times its length.
const LONGEST_RESULT: usize = 2_000_000;

pub enum Returned {
    Undefined,
    Value(Value),
    /// The document went away before the script had given its result.
    Lost,
    /// The start of a result that is too long, as JSON, and its whole length if that is known.
    Cut {
        start: String,
        length: Option<usize>,
    },
}

impl Tab {
    /// A function is called and a promise is awaited. With a node, that is `el`, `this` and a function's argument.
    /// The script runs in this document or nowhere, wherever the tab has gone since it was judged.
    pub async fn evaluate(&self, source: &str, document: DocumentId, node: Option<NodeKey>) -> Result<Returned> {
        let world = self.state.borrow().frames.world_of(document).ok_or(Error::DocumentReplaced)?;
        let context = world.main_context.get().cloned().ok_or(Error::DocumentReplaced)?;
        let element = match node {
            Some(node) => Some(world.object_of(node, None).await?),
            None => None,
        };
        let session = &world.session;
        let Ok(result) = tokio::time::timeout(SCRIPT_LIMIT, run(session, context, source, element)).await else {
            if !self.answers_within(Duration::from_millis(200)).await {
                drop(session.send(TerminateExecution {}).await);
                self.state.send_modify(|state| state.stuck = false);
            }
            return Err(Error::ScriptTimeout);
        };
        match result {
            Err(Error::Protocol(marlin_cdp::Error::Refused { message, .. })) if message == marlin_cdp::TOO_LONG => {
                Ok(Returned::Cut { start: String::new(), length: None })
            }
            Err(Error::Protocol(marlin_cdp::Error::Refused { message, .. })) if message.contains("uniqueContextId") => {
                Err(Error::DocumentReplaced)
            }
            Err(Error::Protocol(marlin_cdp::Error::Refused { .. })) if !self.has_document(document) => {
                Ok(Returned::Lost)
            }
            other => other,
        }
    }
}

async fn run(session: &Session, context: String, source: &str, element: Option<String>) -> Result<Returned> {
    let arguments: Vec<_> = element.iter().cloned().map(Argument::ObjectId).collect();
    let call = |object_id: Option<String>, function: String, return_by_value| {
        let (arguments, object_group) = (arguments.clone(), Some(HANDLES));
        session.send(CallFunction {
            function_declaration: function,
            arguments,
            object_id,
            return_by_value,
            await_promise: true,
            object_group,
            ..CallFunction::default()
        })
    };
    let evaluate = |expression: String| {
        session.send(Evaluate {
            expression,
            await_promise: true,
            repl_mode: true,
            unique_context_id: Some(context.clone()),
            object_group: Some(HANDLES),
            ..Evaluate::default()
        })
    };
    // The source is tried as an expression, and if it does not even parse as one, as statements.
    let expression = source.trim().trim_end_matches(';');
    let forms = match element {
        Some(_) => [
            format!("async function (el) {{ return ({expression}\n) }}"),
            format!("async function (el) {{ {source}\n}}"),
            String::new(),
        ],
        None => [format!("({expression}\n)"), source.to_owned(), format!("(async () => {{ {source}\n}})()")],
    };
    let mut result = Err(Error::Script(String::new()));
    for form in forms.into_iter().filter(|form| !form.is_empty()) {
        let reply = if element.is_some() { call(element.clone(), form, false).await? } else { evaluate(form).await? };
        let did_not_parse = reply.exception_details.as_ref().is_some_and(|details| details.is_parse_error());
        result = unless_thrown(reply);
        if !did_not_parse {
            break;
        }
    }
    let mut object = result?;
    if object.r#type == "function" {
        object =
            unless_thrown(call(object.object_id, "function (el) { return this.call(el, el) }".into(), false).await?)?;
    } else if object.subtype.as_deref() == Some("promise") {
        object = unless_thrown(call(object.object_id, "function () { return this }".into(), false).await?)?;
    }
    let is_data = object.r#type == "object"
        && matches!(object.subtype.as_deref(), None | Some("array" | "proxy" | "date" | "map" | "set"));
    if is_data {
        // What JSON cannot hold, such as a cycle, is described instead.
        let to_json = format!(
            "function () {{
                const json = JSON.stringify(typeof this[Symbol.iterator] === 'function' ? [...this] : this);
                return [json.slice(0, {LONGEST_RESULT}), json.length];
            }}"
        );
        let json = call(object.object_id.clone(), to_json, true).await?.result.value;
        if let Ok((start, whole)) = serde_json::from_value::<(String, usize)>(json) {
            if whole > LONGEST_RESULT {
                return Ok(Returned::Cut { start, length: Some(whole) });
            } else if let Ok(data) = serde_json::from_str(&start) {
                return Ok(Returned::Value(data));
            }
        }
    }
    let is_plain = !object.value.is_null() || object.subtype.as_deref() == Some("null");
    Ok(match object.value.as_str() {
        _ if object.r#type == "undefined" => Returned::Undefined,
        Some(text) if length(text) > LONGEST_RESULT => {
            Returned::Cut { start: Value::from(cut(text, LONGEST_RESULT)).to_string(), length: Some(length(text)) }
        }
        _ if is_plain => Returned::Value(object.value),
        _ => Returned::Value(object.to_string().into()),
    })
}

fn unless_thrown(reply: Evaluated) -> Result<RemoteObject> {
    reply.exception_details.map_or(Ok(reply.result), |details| Err(Error::Script(details.message())))
}
