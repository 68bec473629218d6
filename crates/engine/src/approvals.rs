//! The one way to ask the owner. A card covers one request once, and expires.

use crate::{Engine, Failure, Result};
use marlin_browser::TabId;
use marlin_policy::Question;
use marlin_snapshot::text::clean;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::time::Duration;
use tokio::sync::oneshot;

const MOST_OPEN: usize = 20;
const MOST_DECLINED: usize = 1000;

/// What the owner sees. Every text in it is one printable line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: String,
    pub agent: String,
    pub tab: Option<TabId>,
    /// Unix time in seconds.
    pub expires: i64,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Facts {
    Upload {
        origin: String,
        files: Vec<FileFacts>,
    },
    /// In the agent's own words.
    Help {
        message: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileFacts {
    pub path: String,
    pub bytes: Option<u64>,
}

struct Open {
    card: Card,
    question: Question,
    answer: oneshot::Sender<bool>,
}

#[derive(Default)]
pub(crate) struct Approvals {
    open: Vec<Open>,
    declined: VecDeque<Question>,
}

/// Takes a card away when its call ends, however that happens.
struct Withdrawal<'e>(&'e Engine, String);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.approvals.lock().open.retain(|open| open.card.id != self.1);
        self.0.tell_owner();
    }
}

impl Engine {
    /// Returns once the owner has approved. `announce` gets the card's id as soon as it is up.
    pub(crate) async fn ask_owner(
        &self,
        agent: &str,
        tab: Option<TabId>,
        question: &Question,
        announce: impl FnOnce(&str),
    ) -> Result<()> {
        let patience = Duration::from_secs(self.settings.approval_timeout.get().into());
        let id = format!("a{:08x}", getrandom::u32().expect("the system has randomness"));
        let expires = (jiff::Timestamp::now() + patience).as_second();
        let card = Card { id: id.clone(), agent: agent.to_owned(), tab, expires, facts: self.facts_of(question) };
        let (answer, answered) = oneshot::channel();
        {
            let mut approvals = self.approvals.lock();
            if approvals.declined.iter().any(|declined| declined.settles(question)) {
                return Err(Failure::Declined);
            } else if approvals.open.len() >= MOST_OPEN {
                return Err(Failure::TooManyApprovals(MOST_OPEN));
            }
            approvals.open.push(Open { card, question: question.clone(), answer });
        }
        let _withdrawal = Withdrawal(self, id.clone());
        announce(&id);
        self.tell_owner();
        let desk =
            if self.desk.folder == self.desk.home { String::new() } else { format!(" --desk {}", self.desk.name) };
        if let Err(error) = marlin_os::notify(&format!("Agent {agent} is waiting for you. Run: marlin open{desk}")) {
            tracing::warn!("approval {id} waits, and no desktop notification could be shown: {error}");
        }
        match tokio::time::timeout(patience, answered).await {
            Ok(Ok(true)) => Ok(()),
            Ok(_) => Err(Failure::Declined),
            Err(_) => Err(Failure::Expired(patience.as_secs())),
        }
    }

    fn facts_of(&self, question: &Question) -> Facts {
        let scrubber = self.secrets.lock().scrubber();
        match question {
            Question::Help(message) => Facts::Help { message: clean(&scrubber.scrub(message)) },
            Question::Upload { files, origin } => {
                // Escaped, not cleaned, so that two paths never look alike.
                let describe = |path: &std::path::PathBuf| FileFacts {
                    path: format!("{path:?}").trim_matches('"').replace("\\\\", "\\"),
                    bytes: path.metadata().ok().map(|file| file.len()),
                };
                Facts::Upload { origin: origin.clone(), files: files.iter().map(describe).collect() }
            }
        }
    }

    pub fn cards(&self) -> Vec<Card> {
        self.approvals.lock().open.iter().map(|open| open.card.clone()).collect()
    }

    /// Returns false if the card has been answered, withdrawn or has expired.
    pub fn answer_card(&self, id: &str, approve: bool) -> bool {
        let mut approvals = self.approvals.lock();
        let Some(open) = approvals.open.extract_if(.., |open| open.card.id == id).next() else { return false };
        if !approve {
            if approvals.declined.len() == MOST_DECLINED {
                approvals.declined.pop_front();
            }
            approvals.declined.push_back(open.question);
        }
        // The owner who has helped with a page is done with it.
        if let (Facts::Help { .. }, Some(tab)) = (&open.card.facts, open.card.tab) {
            self.hand_back(tab);
        }
        open.answer.send(approve).is_ok()
    }
}
