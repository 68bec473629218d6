//! The one way to ask the owner. A card covers one request once, and expires.

use crate::sites::ScriptRule;
use crate::{Engine, Failure, Result};
use marlin_browser::TabId;
use marlin_policy::wallet::Meaning;
use marlin_policy::{Question, Refusal};
use marlin_snapshot::text::{clean, counted, cut, length};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::sync::oneshot;

const MOST_OPEN: usize = 20;
const LONGEST_DETAILS: usize = 4000;
/// How long a "no" stands, in seconds. It outlasts a restart, which any agent can cause.
const NO_STANDS_FOR: i64 = 24 * 60 * 60;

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
    Sign {
        wallet: String,
        #[serde(flatten)]
        meaning: Meaning,
    },
    Install {
        name: String,
        version: String,
        extension: String,
        /// A path, or nothing for the store.
        source: Option<String>,
        signed: bool,
        /// It would get the data of an installed extension.
        replaces: bool,
        permissions: Vec<String>,
    },
    RemoveWallet {
        name: String,
        extension: String,
    },
    Upload {
        origin: String,
        files: Vec<FileFacts>,
    },
    Act {
        account: String,
        origin: String,
        summary: String,
        details: String,
    },
    /// A masked form. The origin is that of the frame which would get the password.
    Credentials {
        origin: String,
        username: Option<String>,
        rejected: bool,
    },
    /// A one-time code, after the site rejected the one from the stored seed.
    Code {
        origin: String,
    },
    Script {
        site: String,
        script: String,
    },
    /// A password for a form that is sent to `target`, or has these other fields.
    Fill {
        origin: String,
        target: Option<String>,
        fields: Vec<String>,
    },
    ClearSite {
        site: String,
    },
    /// In the agent's own words.
    Help {
        message: String,
        /// Script of an agent's may live in the page, and would see what the owner types.
        scripted: bool,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileFacts {
    pub path: String,
    pub bytes: Option<u64>,
}

/// The owner's answer to a card.
#[derive(Serialize, Deserialize)]
pub struct Response {
    pub approve: bool,
    pub credentials: Option<Credentials>,
    /// For script: on this site, without asking again.
    #[serde(default)]
    pub always: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Credentials {
    #[serde(default)]
    pub username: String,
    /// Or the one-time code.
    pub password: String,
}

/// What an agent is told of a card that is up.
#[derive(Debug, Clone)]
pub struct Waiting {
    pub(crate) id: String,
    pub(crate) reason: &'static str,
}

pub(crate) struct Open {
    card: Card,
    answer: oneshot::Sender<Response>,
}

/// Takes a card away when its call ends, however that happens.
struct Withdrawal<'e>(&'e Engine, String);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.approvals.lock().retain(|open| open.card.id != self.1);
        self.0.tell_owner();
    }
}

impl Engine {
    /// Returns once the owner has approved. `announce` is told of the card as soon as it is up.
    pub(crate) async fn ask_owner(
        &self,
        agent: &str,
        tab: Option<TabId>,
        question: &Question,
        announce: impl FnOnce(Waiting),
    ) -> Result<Option<Credentials>> {
        let patience = Duration::from_secs(self.settings.approval_timeout.get().into());
        let id = format!("a{:08x}", getrandom::u32().expect("the system has randomness"));
        let expires = (jiff::Timestamp::now() + patience).as_second();
        let card = Card { id: id.clone(), agent: agent.to_owned(), tab, expires, facts: self.facts_of(question, tab) };
        let (answer, answered) = oneshot::channel();
        let (scrubber, now) = (self.secrets.lock().scrubber(None), jiff::Timestamp::now().as_second());
        let subjects: Vec<_> = question.subjects().iter().map(|subject| scrubber.scrub(subject).into_owned()).collect();
        if subjects
            .iter()
            .any(|subject| self.memory.lock().record.declined.get(subject).is_some_and(|&until| until > now))
        {
            return Err(Failure::Declined);
        }
        match &mut *self.approvals.lock() {
            open if open.len() >= MOST_OPEN => return Err(Failure::TooManyApprovals(MOST_OPEN)),
            open => open.push(Open { card, answer }),
        }
        let _withdrawal = Withdrawal(self, id.clone());
        let reason = match question {
            Question::Credentials { was_rejected: true, .. } => "the site rejected the password; ",
            Question::Fill { .. } => "that form could pass the password on to another server; ",
            Question::Code { .. } => "the site rejected the one-time code; ",
            Question::Script { .. } => "the desk may be signed in there as the owner, so script needs their leave; ",
            Question::ClearSite { .. } => {
                "script from evaluate may have left something in that site's storage, which must be erased first; "
            }
            _ => "",
        };
        announce(Waiting { id: id.clone(), reason });
        self.tell_owner();
        let desk = self.desk.flag();
        if let Err(error) = marlin_os::notify(&format!("Agent {agent} is waiting for you. Run: marlin open{desk}")) {
            tracing::warn!("approval {id} waits, and no desktop notification could be shown: {error}");
        }
        let answer = tokio::time::timeout(patience, answered).await;
        if let (Question::Script { site, .. }, Ok(Ok(response))) = (question, &answer) {
            return self.keep_script_answer(site, response).map(|()| None);
        }
        match answer {
            Ok(Ok(Response { approve: true, credentials, .. })) => Ok(credentials),
            Ok(_) => {
                self.memory.lock().update(|record| {
                    record.declined.retain(|_, until| *until > now);
                    record.declined.extend(subjects.into_iter().map(|subject| (subject, now + NO_STANDS_FOR)));
                })?;
                Err(Failure::Declined)
            }
            Err(_) => Err(Failure::Expired(patience.as_secs())),
        }
    }

    fn keep_script_answer(&self, site: &str, response: &Response) -> Result<()> {
        let sites = &mut self.site_book.lock().sites;
        if !response.approve {
            sites.set_rule(site, Some(ScriptRule::Declined))?;
            return Err(Refusal::ScriptDeclined(site.to_owned()).into());
        }
        if response.always { sites.set_rule(site, Some(ScriptRule::Trusted)) } else { Ok(()) }
    }

    fn facts_of(&self, question: &Question, tab: Option<TabId>) -> Facts {
        let tab = self.running_browser().zip(tab).and_then(|(browser, tab)| browser.tab(tab));
        let scripted = tab.is_some_and(|tab| self.may_hold_script(&tab));
        let scrubber = self.secrets.lock().scrubber(None);
        let shown = |details: &str| {
            let details = clean(&scrubber.scrub(details));
            match length(&details).saturating_sub(LONGEST_DETAILS) {
                0 => details,
                rest => format!("{} … and {}", cut(&details, LONGEST_DETAILS), counted(rest, "more character")),
            }
        };
        match question {
            Question::Sign { wallet, meaning, .. } => {
                let rows =
                    meaning.rows.iter().map(|(label, value)| (label.clone(), scrubber.scrub(value).into_owned()));
                let mut meaning = meaning.clone();
                meaning.rows = rows.collect();
                Facts::Sign { wallet: wallet.clone(), meaning }
            }
            Question::Install(new) => Facts::Install {
                name: new.name.clone(),
                version: new.version.clone(),
                extension: new.id.clone(),
                source: new.path.as_deref().map(escaped),
                signed: new.is_signed,
                replaces: new.replaces.is_some(),
                permissions: new.reach.clone(),
            },
            Question::RemoveWallet { id, name } => Facts::RemoveWallet { name: name.clone(), extension: id.clone() },
            Question::Help(message) => Facts::Help { message: clean(&scrubber.scrub(message)), scripted },
            Question::Credentials { origin, username, was_rejected } => Facts::Credentials {
                origin: origin.clone(),
                username: username.as_deref().map(clean),
                rejected: *was_rejected,
            },
            Question::Act { account, origin, deed } => {
                let details = shown(&deed.details);
                Facts::Act { account: account.clone(), origin: origin.clone(), summary: deed.summary.clone(), details }
            }
            Question::Fill { origin, target, fields } => Facts::Fill {
                origin: origin.clone(),
                target: target.clone(),
                fields: fields.iter().map(|field| cut(&shown(field), 300).to_owned()).collect(),
            },
            Question::Code { origin } => Facts::Code { origin: origin.clone() },
            Question::Script { site, script } => Facts::Script { site: site.clone(), script: shown(script) },
            Question::ClearSite { site } => Facts::ClearSite { site: site.clone() },
            Question::Upload { files, origin, .. } => {
                let describe = |path: &std::path::PathBuf| FileFacts {
                    path: escaped(path),
                    bytes: path.metadata().ok().map(|file| file.len()),
                };
                Facts::Upload { origin: origin.clone(), files: files.iter().map(describe).collect() }
            }
        }
    }

    pub fn cards(&self) -> Vec<Card> {
        self.approvals.lock().iter().map(|open| open.card.clone()).collect()
    }

    /// Returns false if the card has been answered, withdrawn or has expired.
    pub fn answer_card(&self, id: &str, response: Response) -> bool {
        let Some(open) = self.approvals.lock().extract_if(.., |open| open.card.id == id).next() else { return false };
        // The owner who has helped with a page is done with it.
        if let (Facts::Help { .. }, Some(tab)) = (&open.card.facts, open.card.tab) {
            self.hand_back(tab);
        }
        open.answer.send(response).is_ok()
    }
}

/// Escaped, not cleaned, so that two paths never look alike.
fn escaped(path: &std::path::Path) -> String {
    format!("{path:?}").trim_matches('"').replace("\\\\", "\\")
}
