//! What the model is sent. Old pages are the bulk of it and of little use, so they are shortened
//! first.

use super::stream::Turn;
use crate::runner::IN_DOUBT;
use marlin_snapshot::text::cut;
use serde_json::{Value, json};

/// Past the first size in bytes, replies are shortened down to the second. Doing that seldom keeps
/// a server's cache valid.
const REPLIES: (usize, usize) = (32_000, 16_000);
/// The same for the whole conversation, of which the oldest turns are then dropped.
const WHOLE: (usize, usize) = (80_000, 56_000);
const SHORTENED: usize = 160;
const DROPPED: &str =
    "Older turns have been dropped. Look at the page before you repeat anything: it may be done.";

enum Entry {
    Owner(String),
    /// The model's message, with a reply to each of its calls that has been made.
    Model {
        message: Value,
        replies: Vec<String>,
    },
}

#[derive(Default)]
pub(crate) struct Conversation {
    entries: Vec<Entry>,
    calls: usize,
    /// The last message has had no final answer.
    is_unfinished: bool,
    /// The call that has begun and has no reply yet.
    running: Option<String>,
    /// Why the last message was left unfinished. It goes with the next.
    break_note: Option<String>,
    has_dropped_turns: bool,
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
    pub(super) fn add_message(&mut self, text: String) {
        let note = self
            .break_note
            .take()
            .map(|note| format!("<marlin>\n{note}\n</marlin>\n\n"))
            .unwrap_or_default();
        self.entries.push(Entry::Owner(note + &text));
        self.is_unfinished = true;
    }

    pub(super) fn begin_call(&mut self, call: String) {
        self.running = Some(call);
    }

    /// Ends a message's work early. Gives the call that was under way, with `progress` if that was
    /// a batch.
    pub(super) fn break_off(&mut self, cause: &str, progress: Option<String>) -> Option<String> {
        if !std::mem::take(&mut self.is_unfinished) {
            return None;
        }
        let progress = progress
            .map(|progress| format!(" ({progress})"))
            .unwrap_or_default();
        let doubt = self
            .running
            .take()
            .map(|call| format!("{IN_DOUBT}: {call}{progress}"));
        let mut note = format!(
            "{cause} before you had finished the last request. Do not go on with it unless asked to."
        );
        if let Some(doubt) = &doubt {
            self.add_reply(format!("{IN_DOUBT}{progress}"));
            note.push_str(&format!(
                "\n{doubt}\nLook at the page before you repeat that call."
            ));
        }
        self.break_note = Some(note);
        doubt
    }

    pub(super) fn add_turn(&mut self, turn: &Turn) {
        let mut message = json!({ "role": "assistant", "content": cut(&turn.text, REPLIES.0) });
        self.is_unfinished = !turn.calls.is_empty();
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
        for (key, items) in [
            ("tool_calls", calls.collect()),
            ("reasoning_details", turn.reasoning.clone()),
        ] {
            if !items.is_empty() {
                message[key] = Value::Array(items);
            }
        }
        self.entries.push(Entry::Model {
            message,
            replies: Vec::new(),
        });
    }

    pub(super) fn add_reply(&mut self, mut reply: String) {
        self.running = None;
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
        let system = if self.has_dropped_turns {
            format!("{system}\n\n{DROPPED}")
        } else {
            system.to_owned()
        };
        let mut messages = vec![json!({ "role": "system", "content": system })];
        for entry in &self.entries {
            match entry {
                Entry::Owner(text) => messages.push(json!({ "role": "user", "content": text })),
                Entry::Model { message, replies } => {
                    messages.push(message.clone());
                    for (index, call) in message["tool_calls"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .enumerate()
                    {
                        let reply = replies
                            .get(index)
                            .map_or("Not run, because the work was stopped", |reply| reply);
                        messages.push(
                            json!({ "role": "tool", "tool_call_id": call["id"], "content": reply }),
                        );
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
        let mut size: usize = turns
            .iter_mut()
            .flat_map(|replies| replies.iter_mut())
            .filter(is_long)
            .map(|reply| reply.len())
            .sum();
        if size > REPLIES.0 {
            turns.pop();
            for reply in turns.into_iter().flatten().filter(is_long) {
                if size > REPLIES.1 {
                    size -= reply.len();
                    *reply = format!(
                        "{}\n... shortened",
                        cut(reply.lines().next().unwrap_or_default(), SHORTENED)
                    );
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
        self.has_dropped_turns = true;
        for of_the_owner in [false, true] {
            let is_of_the_kind = |entry: &Entry| matches!(entry, Entry::Owner(_)) == of_the_owner;
            let mut left = self
                .entries
                .iter()
                .filter(|entry| is_of_the_kind(entry))
                .count();
            self.entries.retain(|entry| {
                let goes = size > WHOLE.1 && left > 1 && is_of_the_kind(entry);
                if goes {
                    size -= entry.size();
                    left -= 1;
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

    #[test]
    fn only_the_call_under_way_is_in_doubt_after_a_stop() {
        let mut conversation = Conversation::default();
        conversation.add_message("Pay".into());
        conversation.add_turn(&Turn {
            calls: (0..3).map(|_| ToolCall::default()).collect(),
            ..Turn::default()
        });
        conversation.add_reply("Typed".into());
        conversation.begin_call("click e2".into());
        assert!(
            conversation
                .break_off("The owner stopped you", None)
                .is_some()
        );
        // A message that was refused before the model saw it leaves the note as it is.
        assert!(conversation.break_off("You failed", None).is_none());
        conversation.add_message("Hello".into());
        let messages = conversation.messages("");
        let texts: Vec<_> = messages[3..]
            .iter()
            .filter_map(|message| message["content"].as_str())
            .collect();
        assert_eq!(
            texts[..3],
            ["Typed", IN_DOUBT, "Not run, because the work was stopped"]
        );
        assert!(texts[3].contains("The owner stopped you") && texts[3].contains("click e2"));
    }

    proptest! {
            #![proptest_config(ProptestConfig::with_cases(16))]
            #[test]
            fn it_stays_small_and_every_call_has_a_reply(sizes in prop::collection::vec(prop::option::of(0..9000usize), 0..120)) {
                let mut conversation = Conversation::default();
                conversation.add_message("the goal".into());
                for size in sizes {
                    conversation.add_turn(&Turn { text: "x".repeat(900), calls: vec![ToolCall::default()], ..Turn::default() });
                    if let Some(size) = size {
    conversation.add_reply("x".repeat(size));
    }
                    conversation.shorten_replies();
                }
                let messages = conversation.messages("");
                prop_assert!(json!(messages).to_string().len() < 100_000 && messages[1]["content"] == "the goal");
                prop_assert!(messages[2..].chunks(2).all(|pair| pair[0]["tool_calls"][0]["id"] == pair[1]["tool_call_id"]));
            }
        }
}
