//! Runs an agent's script in the page's own world.

use crate::error::{Error, Result};
use crate::page::world::HANDLES;
use crate::tab::frames::Frames;
use crate::tab::health::Health;
use marlin_cdp::Session;
use marlin_cdp::commands::{CallFunction, Evaluate, Evaluated, TerminateExecution};
use marlin_cdp::types::{Argument, RemoteObject};
use marlin_snapshot::text::{cut, length};
use marlin_snapshot::{DocumentId, NodeKey};
use serde_json::Value;
use std::time::Duration;
use tokio::time::timeout;

/// Shorter than the time after which a page counts as stuck, so that an endless script is ended by
/// its own call.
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

#[derive(Clone, Copy)]
pub struct Evaluator<'t> {
    frames: &'t Frames,
    health: &'t Health,
    /// How much of a long result is kept.
    kept: usize,
}

impl<'t> Evaluator<'t> {
    pub(crate) fn new(frames: &'t Frames, health: &'t Health) -> Self {
        Self {
            frames,
            health,
            kept: LONGEST_RESULT,
        }
    }

    /// Keeps all of a result that is too long to parse.
    pub fn uncut(self, is_uncut: bool) -> Self {
        let kept = if is_uncut {
            u32::MAX as usize
        } else {
            self.kept
        };
        Self { kept, ..self }
    }

    /// A function is called and a promise is awaited. With a node, that is `el`, `this` and a
    /// function's argument. The script runs in this document or nowhere, wherever the tab has gone
    /// since it was judged.
    pub async fn evaluate(
        self,
        source: &str,
        document: DocumentId,
        node: Option<NodeKey>,
    ) -> Result<Returned> {
        let world = self
            .frames
            .world_of(document)
            .ok_or(Error::DocumentReplaced)?;
        let context = world
            .main_context
            .get()
            .cloned()
            .ok_or(Error::DocumentReplaced)?;
        let element = match node {
            Some(node) => Some(world.object_of(node, None).await?),
            None => None,
        };
        let script = Script {
            session: &world.session,
            context,
            element,
            kept: self.kept,
        };
        let Ok(result) = timeout(SCRIPT_LIMIT, script.run(source)).await else {
            if !self.health.answers_within(Duration::from_millis(200)).await {
                drop(world.session.send(TerminateExecution {}).await);
                self.health.mark_responsive();
            }
            return Err(Error::ScriptTimeout);
        };
        let Err(Error::Protocol(marlin_cdp::Error::Refused { message, .. })) = &result else {
            return result;
        };
        if message == marlin_cdp::TOO_LONG {
            Ok(Returned::Cut {
                start: String::new(),
                length: None,
            })
        } else if message.contains("uniqueContextId") {
            Err(Error::DocumentReplaced)
        } else if !self.frames.has_document(document) {
            Ok(Returned::Lost)
        } else {
            result
        }
    }
}

/// One run of a script: where it runs, and on which element.
struct Script<'s> {
    session: &'s Session,
    context: String,
    element: Option<String>,
    kept: usize,
}

impl Script<'_> {
    async fn run(&self, source: &str) -> Result<Returned> {
        let mut object = self.run_first_form_that_parses(source).await?;
        if object.r#type == "function" {
            let call = "function (el) { return this.call(el, el) }";
            object = unless_thrown(self.call_on(object.object_id, call.into(), false).await?)?;
        } else if object.subtype.as_deref() == Some("promise") {
            let wait = "function () { return this }";
            object = unless_thrown(self.call_on(object.object_id, wait.into(), false).await?)?;
        }
        if let Some(data) = self.as_json(&object).await? {
            return Ok(data);
        }
        let is_plain = !object.value.is_null() || object.subtype.as_deref() == Some("null");
        Ok(match object.value.as_str() {
            _ if object.r#type == "undefined" => Returned::Undefined,
            Some(text) if length(text) > LONGEST_RESULT => Returned::Cut {
                start: Value::from(cut(text, self.kept)).to_string(),
                length: Some(length(text)),
            },
            _ if is_plain => Returned::Value(object.value),
            _ => Returned::Value(object.to_string().into()),
        })
    }

    /// The source is tried as an expression, and if it does not even parse as one, as statements.
    async fn run_first_form_that_parses(&self, source: &str) -> Result<RemoteObject> {
        let expression = source.trim().trim_end_matches(';');
        let forms = match self.element {
            Some(_) => vec![
                format!("async function (el) {{ return ({expression}\n) }}"),
                format!("async function (el) {{ {source}\n}}"),
            ],
            None => vec![
                format!("({expression}\n)"),
                source.to_owned(),
                format!("(async () => {{ {source}\n}})()"),
            ],
        };
        let mut result = Err(Error::Script(String::new()));
        for form in forms.into_iter().filter(|form| !form.is_empty()) {
            let reply = match self.element {
                Some(_) => self.call_on(self.element.clone(), form, false).await?,
                None => self.evaluate(form).await?,
            };
            let did_not_parse = reply
                .exception_details
                .as_ref()
                .is_some_and(|details| details.is_parse_error());
            result = unless_thrown(reply);
            if !did_not_parse {
                break;
            }
        }
        result
    }

    /// `None` for what JSON cannot hold, such as a node or a cycle.
    async fn as_json(&self, object: &RemoteObject) -> Result<Option<Returned>> {
        let is_data = matches!(
            object.subtype.as_deref(),
            None | Some("array" | "proxy" | "date" | "map" | "set")
        );
        if object.r#type != "object" || !is_data {
            return Ok(None);
        }
        let kept = self.kept;
        let to_json = format!(
            "function () {{
                const json = JSON.stringify(typeof this[Symbol.iterator] === 'function' ? [...this] : this);
                return [json.slice(0, {kept}), json.length];
            }}"
        );
        let json = self
            .call_on(object.object_id.clone(), to_json, true)
            .await?
            .result
            .value;
        let Ok((start, whole)) = serde_json::from_value::<(String, usize)>(json) else {
            return Ok(None);
        };
        if whole > LONGEST_RESULT {
            return Ok(Some(Returned::Cut {
                start,
                length: Some(whole),
            }));
        }
        Ok(serde_json::from_str(&start).ok().map(Returned::Value))
    }

    async fn call_on(
        &self,
        object_id: Option<String>,
        function: String,
        return_by_value: bool,
    ) -> Result<Evaluated> {
        let call = CallFunction {
            function_declaration: function,
            arguments: self
                .element
                .iter()
                .cloned()
                .map(Argument::ObjectId)
                .collect(),
            object_id,
            return_by_value,
            await_promise: true,
            object_group: Some(HANDLES),
            ..CallFunction::default()
        };
        Ok(self.session.send(call).await?)
    }

    async fn evaluate(&self, expression: String) -> Result<Evaluated> {
        let evaluate = Evaluate {
            expression,
            await_promise: true,
            repl_mode: true,
            unique_context_id: Some(self.context.clone()),
            object_group: Some(HANDLES),
            ..Evaluate::default()
        };
        Ok(self.session.send(evaluate).await?)
    }
}

fn unless_thrown(reply: Evaluated) -> Result<RemoteObject> {
    match reply.exception_details {
        Some(details) => Err(Error::Script(details.message())),
        None => Ok(reply.result),
    }
}
