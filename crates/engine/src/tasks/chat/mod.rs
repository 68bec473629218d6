//! The built-in agent's conversations with the owner. They are kept in memory only.

mod agent;
mod conversation;
mod model;
mod stream;

pub(super) use agent::Agent;
pub(super) use conversation::Conversation;

use super::{Event, Problem, Runner};
use crate::{Caller, Engine, Failure, Reply, TabId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

const REMARKS_KEPT: usize = 200;
const MOST_CHATS: usize = 32;
const LONGEST_MESSAGE: usize = 32_000;
/// Work whose client has just gone may take this long to end.
const STOPPING_TIME: Duration = Duration::from_secs(1);

pub struct Message {
    pub text: String,
    /// The tab that the owner is looking at.
    pub tab: Option<TabId>,
    /// Whether it begins a conversation.
    pub is_new: bool,
}

/// One thing that was said or done. It is scrubbed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Remark {
    Owner {
        text: String,
    },
    /// The next piece of what the model writes.
    Text {
        text: String,
    },
    Call {
        text: String,
    },
    /// The start of the reply to the last call.
    Result {
        text: String,
        ok: bool,
    },
    Notice {
        text: String,
    },
    Failure {
        text: String,
    },
}

#[derive(Default, Clone, Serialize)]
pub struct Transcript {
    pub remarks: Vec<Remark>,
    pub busy: bool,
}

#[derive(Default)]
struct Chat {
    /// Locked while the agent works.
    conversation: tokio::sync::Mutex<Conversation>,
    remarks: Mutex<Vec<Remark>>,
    /// Stops the work in hand, if there is any.
    cancel: Mutex<Option<CancellationToken>>,
}

/// One for each name that the built-in agent goes by.
#[derive(Default)]
pub(crate) struct Chats(Mutex<HashMap<String, Arc<Chat>>>);

impl Remark {
    /// Pieces of one text are joined.
    pub fn add_to(self, remarks: &mut Vec<Self>) {
        match (remarks.last_mut(), self) {
            (Some(Self::Text { text }), Self::Text { text: more }) => text.push_str(&more),
            (_, remark) => remarks.push(remark),
        }
    }
}

impl Chat {
    fn forget(&self, conversation: &mut Conversation) {
        *conversation = Conversation::default();
        self.remarks.lock().clear();
    }

    fn note(&self, remark: Remark) {
        let mut remarks = self.remarks.lock();
        remark.add_to(&mut remarks);
        if remarks.len() > REMARKS_KEPT {
            remarks.remove(0);
        }
    }
}

impl Engine {
    fn chat_of(&self, agent: &str) -> Arc<Chat> {
        let mut chats = self.chats.0.lock();
        if chats.len() >= MOST_CHATS && !chats.contains_key(agent) {
            chats.retain(|_, chat| Arc::strong_count(chat) > 1);
        }
        chats.entry(agent.to_owned()).or_default().clone()
    }

    /// Works on one message until the model has no more calls to make. Gives the failure, if there is one.
    pub async fn chat(
        self: Arc<Self>,
        caller: Caller,
        Message { text: message, tab, is_new }: Message,
        cancel: CancellationToken,
        hear: impl Fn(Event) + Sync,
    ) -> Option<Reply> {
        let chat = self.chat_of(&caller.agent);
        let Ok(mut conversation) = timeout(STOPPING_TIME, chat.conversation.lock()).await else {
            return Some(Failure::from(Problem::Busy).into());
        };
        if is_new {
            chat.forget(&mut conversation);
        }
        *chat.cancel.lock() = Some(cancel.clone());
        let hear = |event: Event| {
            if let Event::Agent(remark) = &event {
                chat.note(remark.clone());
                self.tell_owner();
            }
            hear(event);
        };
        let runner = Runner::new(self.clone(), caller);
        let answering = async {
            if message.trim().is_empty() || message.len() > LONGEST_MESSAGE {
                return Err(Failure::argument("a message is some text, of at most 32,000 bytes"));
            }
            drop(self.stored(false).await);
            hear(Event::Agent(Remark::Owner { text: runner.scrub(&message) }));
            let view = tab.filter(|&tab| Some(tab) != runner.current_tab());
            let view = view.map(|tab| format!("The owner is looking at {tab}; switch_tab shows it."));
            Agent::new(&runner, None, &hear).await?.answer(&mut conversation, &message, view).await
        };
        let failure = runner.attended(&cancel, &hear, answering).await.unwrap_or(Err(Failure::Cancelled)).err();
        let failure = failure.map(|failure| runner.failure(failure));
        failure.iter().for_each(|(_, text)| chat.note(Remark::Failure { text: text.clone() }));
        *chat.cancel.lock() = None;
        drop(conversation);
        self.tell_owner();
        failure.map(|(code, text)| Reply::scrubbed(&self.secrets.lock().scrubber(None), &text, Some(code), None))
    }

    /// Returns when the agent has stopped. With `forget`, its next message begins a new conversation.
    pub async fn stop_chat(&self, agent: &str, forget: bool) {
        let chat = self.chat_of(agent);
        chat.cancel.lock().iter().for_each(CancellationToken::cancel);
        let mut conversation = chat.conversation.lock().await;
        if forget {
            chat.forget(&mut conversation);
        }
        self.tell_owner();
    }

    pub fn transcript(&self, agent: &str) -> Transcript {
        let chat = self.chat_of(agent);
        let remarks = chat.remarks.lock().clone();
        Transcript { remarks, busy: chat.cancel.lock().is_some() }
    }
}
