//! The built-in agent's conversations with the owner. They are kept in memory only.

use super::agent::Agent;
use super::conversation::Conversation;
use crate::events::{Event, Listener, Remark};
use crate::problem::Problem;
use crate::worker::Worker;
use marlin_engine::{Code, Engine, Failure, Reply, TabId};
use marlin_snapshot::text::cut;
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

const REMARKS_KEPT: usize = 200;
/// Longer texts of the model are cut in the transcript.
const LONGEST_REMARK: usize = 32_000;
const TRANSCRIPT_BYTES: usize = 256_000;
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

/// One for each name that the built-in agent goes by, in the order of their last messages.
#[derive(Default)]
pub(crate) struct Chats(Mutex<VecDeque<(String, Arc<Chat>)>>);

impl Chats {
    fn get(&self, agent: &str) -> Option<Arc<Chat>> {
        self.0
            .lock()
            .iter()
            .find(|(name, _)| name == agent)
            .map(|(_, chat)| chat.clone())
    }

    /// For a new message. It makes room by forgetting the chats that have been idle longest.
    fn open(&self, agent: &str) -> Arc<Chat> {
        let mut chats = self.0.lock();
        let own = chats
            .iter()
            .position(|(name, _)| name == agent)
            .and_then(|at| chats.remove(at));
        while chats.len() >= MOST_CHATS
            && let Some(idle) = chats
                .iter()
                .position(|(_, chat)| Arc::strong_count(chat) == 1)
        {
            chats.remove(idle);
        }
        let chat = own.map(|(_, chat)| chat).unwrap_or_default();
        chats.push_back((agent.to_owned(), chat.clone()));
        chat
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
        if let Some(text) = remarks.last_mut().map(Remark::text_mut) {
            text.truncate(cut(text, LONGEST_REMARK).len());
        }
        let mut size: usize = remarks
            .iter_mut()
            .map(|remark| remark.text_mut().len())
            .sum();
        while remarks.len() > REMARKS_KEPT || size > TRANSCRIPT_BYTES {
            size -= remarks.remove(0).text_mut().len();
        }
    }
}

impl Chats {
    /// Works on one message until the model has no more calls to make. Gives the failure, if there
    /// is one.
    pub async fn answer(
        &self,
        engine: &Engine,
        worker: &Worker,
        Message {
            text: message,
            tab,
            is_new,
        }: Message,
        cancel: CancellationToken,
        listener: Listener<'_>,
    ) -> Option<Reply> {
        let runner = worker.runner();
        let chat = self.open(runner.session().agent());
        let Ok(mut conversation) = timeout(STOPPING_TIME, chat.conversation.lock()).await else {
            return Some(Failure::from(Problem::Busy).into());
        };
        if is_new {
            chat.forget(&mut conversation);
        }
        *chat.cancel.lock() = Some(cancel.clone());
        let on_event = |event: Event| {
            if let Event::Agent(remark) = &event {
                chat.note(remark.clone());
                engine.wakeups().notify_owner();
            }
            listener(event);
        };
        let answering = async {
            if message.trim().is_empty() || message.len() > LONGEST_MESSAGE {
                return Err(Failure::argument(
                    "a message is some text, of at most 32,000 bytes",
                ));
            }
            engine.vault().refresh().await;
            on_event(Event::Agent(Remark::Owner {
                text: runner.scrub(&message),
            }));
            let view = tab.filter(|&tab| Some(tab) != runner.session().current_tab());
            let view =
                view.map(|tab| format!("The owner is looking at {tab}; switch_tab shows it."));
            Agent::new(engine, worker, None, &on_event)
                .await?
                .answer(&mut conversation, &message, view)
                .await
        };
        let failure = worker
            .attend(&cancel, &on_event, answering)
            .await
            .unwrap_or(Err(Failure::Cancelled))
            .err();
        let failure = failure.map(|failure| runner.failure(failure));
        if let Some(failed) = &failure {
            let cause = if failed.code == Code::Cancelled {
                "The owner stopped you".into()
            } else {
                format!("You were stopped ({failed})")
            };
            if let Some(text) = conversation.break_off(&cause, worker.take_unheard()) {
                on_event(Event::Agent(Remark::Notice { text }));
            }
            chat.note(Remark::Failure {
                text: failed.to_string(),
            });
        }
        *chat.cancel.lock() = None;
        drop(conversation);
        engine.wakeups().notify_owner();
        failure.map(Reply::from)
    }

    /// Returns when the agent has stopped. With `forget`, its next message begins a new
    /// conversation.
    pub async fn stop(&self, agent: &str, forget: bool) {
        let Some(chat) = self.get(agent) else { return };
        if let Some(cancel) = &*chat.cancel.lock() {
            cancel.cancel();
        }
        let mut conversation = chat.conversation.lock().await;
        if forget {
            chat.forget(&mut conversation);
        }
    }

    pub fn transcript(&self, agent: &str) -> Transcript {
        let Some(chat) = self.get(agent) else {
            return Transcript::default();
        };
        let remarks = chat.remarks.lock().clone();
        Transcript {
            remarks,
            busy: chat.cancel.lock().is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chat_that_has_been_idle_longest_makes_room() {
        let chats = Chats::default();
        let _at_work = chats.open("busy");
        for number in 0..1000 {
            chats.open("console").note(Remark::Owner {
                text: "x".repeat(9000),
            });
            chats.open(&number.to_string());
        }
        assert_eq!(chats.0.lock().len(), MOST_CHATS);
        assert!(
            chats.get("busy").is_some() && chats.get("990").is_some() && chats.get("0").is_none()
        );
        assert_eq!(
            chats.get("console").unwrap().remarks.lock().len(),
            TRANSCRIPT_BYTES / 9000
        );
    }
}
