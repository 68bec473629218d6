//! Runs an agent's script in the page's own world.

use crate::world::HANDLES;
use crate::{Error, Result, Tab};
use marlin_cdp::Session;
use marlin_cdp::commands::{CallFunction, Evaluate, Evaluated, TerminateExecution};
use marlin_cdp::types::{Argument, RemoteObject};
use marlin_snapshot::NodeKey;
use serde_json::Value;
use std::time::Duration;

/// Shorter than the time after which a page counts as stuck, so that an endless script is ended by its own call.
const SCRIPT_LIMIT: Duration = Duration::from_secs(9);

impl Tab {
    /// A function is called and a promise is awaited. With a node, that is `el`, `this` and a function's argument.
    /// `None` stands for `undefined`.
    pub async fn evaluate(&self, source: &str, node: Option<NodeKey>) -> Result<Option<Value>> {
        let world = match node {
            Some(node) => self.world_of(node)?,
            None => self.top_world().await,
        };
        let element = match node {
            Some(node) => Some(world.object_of(node, None).await?),
            None => None,
        };
        let session = &world.session;
        let Ok(result) = tokio::time::timeout(SCRIPT_LIMIT, run(session, source, element)).await else {
            if !self.answers_within(Duration::from_millis(200)).await {
                drop(session.send(TerminateExecution {}).await);
                self.state.send_modify(|state| state.stuck = false);
            }
            return Err(Error::ScriptTimeout);
        };
        result
    }
}

async fn run(session: &Session, source: &str, element: Option<String>) -> Result<Option<Value>> {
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
        let to_json =
            "function () { return JSON.stringify(typeof this[Symbol.iterator] === 'function' ? [...this] : this) }";
        let json = call(object.object_id.clone(), to_json.into(), true).await?.result.value;
        if let Some(Ok(data)) = json.as_str().map(serde_json::from_str) {
            return Ok(Some(data));
        }
    }
    let is_plain = !object.value.is_null() || object.subtype.as_deref() == Some("null");
    Ok((object.r#type != "undefined").then(|| if is_plain { object.value } else { object.to_string().into() }))
}

fn unless_thrown(reply: Evaluated) -> Result<RemoteObject> {
    reply.exception_details.map_or(Ok(reply.result), |details| Err(Error::Script(details.message())))
}
