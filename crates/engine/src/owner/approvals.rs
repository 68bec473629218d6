//! The one way to ask the owner.

use super::card::{Card, Credentials, Facts, Response};
use super::takeovers::Takeovers;
use crate::desk::settings::Settings;
use crate::desk::{Desk, DeskRecord};
use crate::guards::{ScriptGuard, ScriptRule};
use crate::reply::{Failure, Result, Waiting};
use crate::secrets::Secrets;
use crate::wakeups::Wakeups;
use marlin_browser::Tab;
use marlin_policy::{Question, Refusal};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;

const MOST_OPEN: usize = 20;
/// How long a "no" stands, in seconds. It outlasts a restart, which any agent can cause.
const NO_STANDS_FOR: i64 = 24 * 60 * 60;

/// A card covers one request once, and is gone when its call is.
pub struct Approvals {
    patience: Duration,
    /// What opens this desk's console.
    open_command: String,
    record: Arc<DeskRecord>,
    secrets: Arc<Secrets>,
    script_guard: Arc<ScriptGuard>,
    takeovers: Arc<Takeovers>,
    wakeups: Arc<Wakeups>,
    open: Mutex<Vec<OpenCard>>,
}

struct OpenCard {
    card: Card,
    answer: oneshot::Sender<Response>,
}

/// Takes a card away when its call ends, however that happens.
struct Withdrawal<'a> {
    approvals: &'a Approvals,
    id: String,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.approvals
            .open
            .lock()
            .retain(|open| open.card.id != self.id);
        self.approvals.wakeups.notify_owner();
    }
}

impl Approvals {
    pub(crate) fn new(
        desk: &Desk,
        settings: &Settings,
        record: Arc<DeskRecord>,
        secrets: Arc<Secrets>,
        script_guard: Arc<ScriptGuard>,
        takeovers: Arc<Takeovers>,
        wakeups: Arc<Wakeups>,
    ) -> Self {
        Self {
            patience: Duration::from_secs(settings.approval_timeout.get().into()),
            open_command: format!("marlin open{}", desk.flag()),
            record,
            secrets,
            script_guard,
            takeovers,
            wakeups,
            open: Mutex::default(),
        }
    }

    /// Returns once the owner has approved. `announce` is told of the card as soon as it is up.
    pub(crate) async fn ask(
        &self,
        agent: &str,
        tab: Option<&Tab>,
        question: &Question,
        announce: impl FnOnce(Waiting),
    ) -> Result<Option<Credentials>> {
        let scrubber = self.secrets.scrubber(None);
        let subjects: Vec<_> = question
            .subjects()
            .iter()
            .map(|subject| scrubber.scrub(subject).into_owned())
            .collect();
        if self
            .declined()
            .iter()
            .any(|declined| subjects.contains(declined))
        {
            return Err(Failure::Declined);
        }
        let id = format!(
            "a{:08x}",
            getrandom::u32().expect("the system has randomness")
        );
        let is_scripted = tab.is_some_and(|tab| self.script_guard.may_hold_script(tab));
        let card = Card {
            id: id.clone(),
            agent: agent.to_owned(),
            tab: tab.map(|tab| tab.id),
            expires: (jiff::Timestamp::now() + self.patience).as_second(),
            facts: Facts::of(question, &scrubber, is_scripted),
        };
        let (answer, answered) = oneshot::channel();
        match &mut *self.open.lock() {
            open if open.len() >= MOST_OPEN => return Err(Failure::TooManyApprovals(MOST_OPEN)),
            open => open.push(OpenCard { card, answer }),
        }
        let _withdrawal = Withdrawal {
            approvals: self,
            id: id.clone(),
        };
        announce(Waiting {
            id: id.clone(),
            reason: reason_for(question),
        });
        self.wakeups.notify_owner();
        if let Err(error) = marlin_os::notify(&format!(
            "Agent {agent} is waiting for you. Run: {}",
            self.open_command
        )) {
            tracing::warn!(
                "approval {id} waits, and no desktop notification could be shown: {error}"
            );
        }

        let answer = tokio::time::timeout(self.patience, answered).await;
        match (question, answer) {
            (_, Err(_)) => Err(Failure::Expired(self.patience.as_secs())),
            (Question::Script { site, .. }, Ok(Ok(response))) => self
                .keep_script_answer(site, &response)
                .await
                .map(|()| None),
            (
                Question::Fill {
                    origin, planted, ..
                },
                Ok(Ok(response)),
            ) if response.approve && response.always => {
                self.script_guard.allow_pages(origin, planted);
                self.script_guard.save().await.map(|()| None)
            }
            (
                _,
                Ok(Ok(Response {
                    approve: true,
                    credentials,
                    ..
                })),
            ) => Ok(credentials),
            _ => self
                .keep_declined(subjects)
                .await
                .and(Err(Failure::Declined)),
        }
    }

    async fn keep_script_answer(&self, site: &str, response: &Response) -> Result<()> {
        if !response.approve {
            self.script_guard
                .set_rule(site, Some(ScriptRule::Declined))
                .await?;
            return Err(Refusal::ScriptDeclined(site.to_owned()).into());
        }
        if response.always {
            self.script_guard
                .set_rule(site, Some(ScriptRule::Trusted))
                .await?;
        }
        Ok(())
    }

    async fn keep_declined(&self, subjects: Vec<String>) -> Result<()> {
        let now = jiff::Timestamp::now().as_second();
        let saving = self.record.update(move |record| {
            record.declined.retain(|_, until| *until > now);
            record.declined.extend(
                subjects
                    .into_iter()
                    .map(|subject| (subject, now + NO_STANDS_FOR)),
            );
        });
        saving.await
    }

    /// The subjects on which a "no" still stands.
    pub(crate) fn declined(&self) -> Vec<String> {
        let now = jiff::Timestamp::now().as_second();
        self.record.read(|record| {
            record
                .declined
                .iter()
                .filter(|(_, until)| **until > now)
                .map(|(subject, _)| subject.clone())
                .collect()
        })
    }

    pub(crate) async fn lift_declined(
        &self,
        is_lifted: impl Fn(&str) -> bool + Send + 'static,
    ) -> Result<()> {
        self.record
            .update(move |record| record.declined.retain(|subject, _| !is_lifted(subject)))
            .await
    }

    pub fn cards(&self) -> Vec<Card> {
        self.open
            .lock()
            .iter()
            .map(|open| open.card.clone())
            .collect()
    }

    /// Returns false if the card has been answered, withdrawn or has expired.
    pub fn answer(&self, id: &str, response: Response) -> bool {
        let Some(open) = self
            .open
            .lock()
            .extract_if(.., |open| open.card.id == id)
            .next()
        else {
            return false;
        };
        // The owner who has helped with a page is done with it.
        if let (Facts::Help { .. }, Some(tab)) = (&open.card.facts, open.card.tab) {
            self.takeovers.hand_back(tab);
        }
        open.answer.send(response).is_ok()
    }
}

/// What the agent is told beside "the owner has been asked".
fn reason_for(question: &Question) -> &'static str {
    match question {
        Question::Credentials {
            was_rejected: true, ..
        } => "the site rejected the password; ",
        Question::Fill { planted, .. } if !planted.is_empty() => {
            "an agent or another site has given this site markup or a file, so this page may be their work; "
        }
        Question::Fill { target: None, .. } => {
            "that is no plain sign-in form, so it could pass the password on; "
        }
        Question::Fill { .. } => "that form could pass the password on to another server; ",
        Question::Edit { .. } => {
            "a field or an editor on this page holds a secret, which an edit could reveal, so input there needs their approval; "
        }
        Question::Code { .. } => "the site rejected the one-time code; ",
        Question::Script { .. } => {
            "the desk may be signed in there as the owner, so running a script needs their approval; "
        }
        Question::ClearSite { .. } => {
            "script from evaluate may have left something in that site's storage, which must be erased first; "
        }
        _ => "",
    }
}
