//! The part of `click` that calls one of a page's WebMCP tools.

use super::prelude::*;
use crate::reply::{Code, scrub_json};
use marlin_browser::ToolOutcome;
use marlin_snapshot::text::{block, count, length, page_lines, quote_up_to};
use marlin_vault::Scrubber;
use serde_json::{Map, Value};

pub(super) async fn call(
    cx: &mut InputContext<'_>,
    reference: Ref,
    input: Map<String, Value>,
) -> Result<Show> {
    let outcome = cx
        .tab
        .page_tools()
        .call(cx.targets.node(reference), input.into())
        .await?;
    // A tool can return what its page would never show, such as a token.
    let scrubber = cx.observer.strict_scrubber(cx.tab).await;
    let failure = |problem: &str| Failure::Other {
        code: Code::ScriptError,
        message: format!(
            "the page's tool failed with {}; it may have done a part of its work",
            quote_up_to(problem, 500)
        ),
    };
    match outcome {
        ToolOutcome::Returned(output) if output["isError"] == true => return Err(failure(&text_of(output, &scrubber))),
        ToolOutcome::Failed(error) => {
            let error = scrubber.scrub(&error);
            return Err(failure(error.split("\n    at ").next().unwrap_or_default()));
        }
        ToolOutcome::Returned(output) => {
            let text = block(&text_of(output, &scrubber));
            if text.trim().is_empty() {
                cx.reply.say("The page's tool returned nothing");
                return Ok(Show::Changes);
            }
            let (lines, taken) = page_lines(&text, cx.reply.room() * 3 / 4);
            cx.reply.say(format!("The page's tool returned:\n{}", lines.trim_end()));
            if let left @ 1.. = length(&text[taken..]) {
                cx.reply.say(format!("... {} more characters: ask the tool for less", count(left)));
            }
            cx.reply.effects.reached_browser = true;
            return Ok(Show::ChangesIfAny);
        }
        ToolOutcome::AwaitsSubmit => cx.reply.say("The page's tool only fills in its form; click the form's button to send it"),
        ToolOutcome::Left => cx.reply.say("... the page was left while its tool ran, so there is no result"),
        ToolOutcome::Late => cx.reply.say("... the page's tool has not answered and may still take effect; its result will not be shown"),
    }
    Ok(Show::Changes)
}

/// Takes MCP's list of contents, or any other value.
fn text_of(mut output: Value, scrubber: &Scrubber) -> String {
    scrub_json(scrubber, &mut output);
    let part = |part: &Value| match (part["text"].as_str(), part["type"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (None, Some(kind @ ("image" | "audio"))) => format!("({kind})"),
        (None, _) => part.to_string(),
    };
    let text = match (&output, output["content"].as_array()) {
        (_, Some(parts)) if !parts.is_empty() => {
            parts.iter().map(part).collect::<Vec<_>>().join("\n")
        }
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => String::new(),
        (other, _) => other.to_string(),
    };
    // A token that only its key gives away shows once the whole is text.
    scrubber.scrub(&text).into_owned()
}
