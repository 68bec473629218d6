//! Puts a model's turn together from the chunks of a chat completion.

use serde_json::Value;

const MOST_CALLS: usize = 64;

#[derive(Default)]
pub(super) struct ToolCall {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl ToolCall {
    pub fn parsed(&self) -> serde_json::Result<Value> {
        serde_json::from_str(if self.arguments.trim().is_empty() {
            "{}"
        } else {
            &self.arguments
        })
    }
}

#[derive(Default)]
pub(super) struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Some models refuse to go on unless they are given this back.
    pub reasoning: Vec<Value>,
    pub finish_reason: Option<String>,
}

impl Turn {
    /// Takes a chunk of a stream, or a whole completion.
    pub fn add(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        let list = |key: &str| delta[key].as_array().into_iter().flatten();
        self.text
            .push_str(delta["content"].as_str().unwrap_or_default());
        for piece in list("tool_calls") {
            self.add_call(piece);
        }
        for piece in list("reasoning_details") {
            self.add_reasoning(piece);
        }
        self.finish_reason = choice["finish_reason"]
            .as_str()
            .map(str::to_owned)
            .or(self.finish_reason.take());
    }

    /// Some servers leave the index out, or give every call the same one. A new id always begins a
    /// new call.
    fn add_call(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let id = piece["id"].as_str().unwrap_or_default();
        let is_same = |call: &ToolCall| {
            call.index == index && (id.is_empty() || call.id.is_empty() || call.id == id)
        };
        let call = match self.calls.iter().rposition(is_same) {
            Some(at) => &mut self.calls[at],
            None if self.calls.len() == MOST_CALLS => return,
            None => self.calls.push_mut(ToolCall {
                index,
                ..ToolCall::default()
            }),
        };
        for (known, given) in [
            (&mut call.id, id),
            (
                &mut call.name,
                piece["function"]["name"].as_str().unwrap_or_default(),
            ),
        ] {
            if known.is_empty() {
                known.push_str(given);
            }
        }
        match &piece["function"]["arguments"] {
            Value::String(part) => call.arguments.push_str(part),
            Value::Null => {}
            whole => call.arguments = whole.to_string(),
        }
    }

    fn add_reasoning(&mut self, piece: &Value) {
        let is_same = |last: &&mut Value| {
            last["type"] == piece["type"]
                && last["index"] == piece["index"]
                && piece["type"] != "reasoning.encrypted"
        };
        let (Some(Value::Object(last)), Some(members)) =
            (self.reasoning.last_mut().filter(is_same), piece.as_object())
        else {
            return self.reasoning.push(piece.clone());
        };
        for (key, value) in members
            .iter()
            .filter(|(_, value)| !value.is_null() && *value != "")
        {
            match (last.get_mut(key), value) {
                (Some(Value::String(text)), Value::String(more))
                    if key == "text" || key == "summary" =>
                {
                    text.push_str(more)
                }
                _ => drop(last.insert(key.clone(), value.clone())),
            }
        }
    }
}

/// How much of a growing text can be shown. Its end may be the start of a secret, which no scrubber
/// would know yet.
pub(super) fn settled_length(text: &str, secrets: &[String]) -> usize {
    let may_begin_secret = |&at: &usize| {
        let end = &text.as_bytes()[at..];
        secrets.iter().any(|secret| {
            secret
                .as_bytes()
                .get(..end.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(end))
        })
    };
    let longest = secrets.iter().map(String::len).max().unwrap_or_default();
    let mut starts =
        (text.len().saturating_sub(longest)..text.len()).filter(|&at| text.is_char_boundary(at));
    // Encoded forms have no spaces, so the last word waits too.
    text[..starts.find(may_begin_secret).unwrap_or(text.len())]
        .trim_end_matches(|letter: char| letter.is_ascii_graphic())
        .len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    proptest! {
        #[test]
        fn calls_come_out_whole_however_they_are_cut(arguments in prop::collection::vec("[ -~]{1,20}", 1..4), size in 1..8usize, has_index: bool) {
            let mut turn = Turn::default();
            for (index, text) in arguments.iter().enumerate() {
                for (at, part) in text.as_bytes().chunks(size).enumerate() {
                    let function = json!({ "name": (at == 0).then_some("click"), "arguments": str::from_utf8(part).unwrap() });
                    let piece = json!({ "index": has_index.then_some(index), "id": (at == 0).then(|| format!("c{index}")), "function": function });
                    turn.add(&json!({ "choices": [{ "delta": { "tool_calls": [piece] } }] }));
                }
            }
            prop_assert_eq!(turn.calls.into_iter().map(|call| call.arguments).collect::<Vec<_>>(), arguments);
        }

        #[test]
        fn the_start_of_a_secret_is_held_back(before in "\\PC{0,10}", secret in "[a-zé ]{4,12}", known in 1..4usize) {
            let text = before.clone() + &secret.chars().take(known).collect::<String>();
            prop_assert!(settled_length(&text, &[secret]) <= before.len());
        }
    }
}
