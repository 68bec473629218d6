//! What the model is sent. Old pages are the bulk of it and of little use, so they are shortened first.

use super::stream::Turn;
use marlin_snapshot::text::cut;
use serde_json::{Value, json};

/// Past the first size in bytes, replies are shortened down to the second. Doing that seldom keeps a server's cache valid.
const REPLIES: (usize, usize) = (32_000, 16_000);
/// The same for the whole conversation, of which the oldest turns are then dropped.
const WHOLE: (usize, usize) = (80_000, 56_000);
const SHORTENED: usize = 160;

enum Entry {
    Owner(String),
    /// The model's message, with a reply to each of its calls that has been made.
    Model {
        message: Value,
        replies: Vec<String>,
    },
}

#[derive(Default)]
pub(in crate::tasks) struct Conversation {
    entries: Vec<Entry>,
    calls: usize,
}

impl Entry {
    fn size(&self) -> usize {
        match self {
            Self::Owner(text) => text.len(),
            Self::Model { message, replies } => {
                message.to_string().len() + replies.iter().map(String::len).sum::<usize>()
            }
        }
    }
}

impl Conversation {
    pub(super) fn hear_owner(&mut self, text: String) {
        self.entries.push(Entry::Owner(text));
    }

    pub(super) fn hear_model(&mut self, turn: &Turn) {
        let mut message = json!({ "role": "assistant", "content": turn.text });
        let calls = turn.calls.iter().map(|call| {
            self.calls += 1;
            let id = if call.id.is_empty() { format!("call_{}", self.calls) } else { call.id.clone() };
            // Servers refuse a conversation that has a malformed call in it.
            let arguments = call.parsed().ok().filter(Value::is_object).unwrap_or(json!({})).to_string();
            let is_name =
                !call.name.is_empty() && call.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name = if is_name { cut(&call.name, 64) } else { "unknown" };
            json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
        });
        for (key, items) in [("tool_calls", calls.collect()), ("reasoning_details", turn.reasoning.clone())] {
            if !items.is_empty() {
                message[key] = Value::Array(items);
            }
        }
        self.entries.push(Entry::Model { message, replies: Vec::new() });
    }

    pub(super) fn hear_tool(&mut self, mut reply: String) {
        let kept = cut(&reply, REPLIES.0).len();
        if kept < reply.len() {
            reply.replace_range(kept.., "\n... the rest was cut: ask for less at a time");
        }
        if let Some(Entry::Model { replies, .. }) = self.entries.last_mut() {
            replies.push(reply);
        }
    }

    pub(super) fn messages(&mut self, system: &str) -> Vec<Value> {
        self.shorten_replies();
        self.drop_turns();
        let mut messages = vec![json!({ "role": "system", "content": system })];
        for entry in &self.entries {
            match entry {
                Entry::Owner(text) => messages.push(json!({ "role": "user", "content": text })),
                Entry::Model { message, replies } => {
                    messages.push(message.clone());
                    for (index, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
                        let reply =
                            replies.get(index).map_or("Stopped; it may or may not have taken effect", |reply| reply);
                        messages.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": reply }));
                    }
                }
            }
        }
        messages
    }

    /// Replies that the model has not read yet stay whole.
    fn shorten_replies(&mut self) {
        let turns = self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::Model { replies, .. } => Some(replies),
            Entry::Owner(_) => None,
        });
        let mut turns: Vec<_> = turns.collect();
        let is_long = |reply: &&mut String| reply.len() > 4 * SHORTENED;
        let mut size: usize =
            turns.iter_mut().flat_map(|replies| replies.iter_mut()).filter(is_long).map(|reply| reply.len()).sum();
        if size > REPLIES.0 {
            turns.pop();
            for reply in turns.into_iter().flatten().filter(is_long) {
                if size > REPLIES.1 {
                    size -= reply.len();
                    *reply = format!("{}\n... shortened", cut(reply.lines().next().unwrap_or_default(), SHORTENED));
                }
            }
        }
    }

    /// The owner's messages are the last to go, and the latest entry of each kind stays.
    fn drop_turns(&mut self) {
        let mut size: usize = self.entries.iter().map(Entry::size).sum();
        if size <= WHOLE.0 {
            return;
        }
        for of_the_owner in [false, true] {
            let is_of_the_kind = |entry: &Entry| matches!(entry, Entry::Owner(_)) == of_the_owner;
            let mut left = self.entries.iter().filter(|entry| is_of_the_kind(entry)).count();
            self.entries.retain(|entry| {
                let goes = size > WHOLE.1 && left > 1 && is_of_the_kind(entry);
                if goes {
                    (size, left) = (size - entry.size(), left - 1);
                }
                !goes
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::stream::ToolCall;
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]
        #[test]
        fn it_stays_small_and_every_call_has_a_reply(sizes in prop::collection::vec(prop::option::of(0..9000usize), 0..120)) {
            let mut conversation = Conversation::default();
            conversation.hear_owner("the goal".into());
            for size in sizes {
                conversation.hear_model(&Turn { text: "x".repeat(900), calls: vec![ToolCall::default()], ..Turn::default() });
                size.into_iter().for_each(|size| conversation.hear_tool("x".repeat(size)));
                conversation.shorten_replies();
            }
            let messages = conversation.messages("");
            prop_assert!(json!(messages).to_string().len() < 100_000 && messages[1]["content"] == "the goal");
            prop_assert!(messages[2..].chunks(2).all(|pair| pair[0]["tool_calls"][0]["id"] == pair[1]["tool_call_id"]));
        }
    }
}
