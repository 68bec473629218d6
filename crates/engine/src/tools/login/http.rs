//! Signing in where a server or a proxy asks for HTTP authentication.

use super::{Login, with_offer};
use crate::calls::Milestone;
use crate::secrets::VaultCache;
use crate::tools::prelude::*;
use crate::tools::secrets::bound_to;
use marlin_browser::{Challenge, OfferOutcome};
use marlin_policy::Question;
use marlin_vault::Entry;

impl Login {
    /// A password is sent once. After a rejection, the next call asks the owner.
    pub(super) async fn answer_challenge(
        &mut self,
        cx: &mut InputContext<'_>,
        vault: &VaultCache,
        challenge: &Challenge,
    ) -> Result<Show> {
        let origin = &challenge.origin;
        let stored = bound_to(vault, self.name.as_deref(), origin).await?;
        let is_new = self.progress.answer.is_some();
        let entry = match (self.progress.answer.take(), stored) {
            (Some((_, shown, typed)), stored) => {
                with_offer(vault, typed, &shown, stored, origin).await?
            }
            (None, Some(stored)) if !challenge.was_rejected => stored,
            (None, stored) => {
                // The owner is not asked for a password that could not be sent.
                let origins = stored.as_ref().map_or_else(
                    || vec![origin.clone()],
                    |stored| stored.binding.origins.clone(),
                );
                cx.guard.judge_challenge(cx.tab, challenge, origins).await?;
                let question = Question::Credentials {
                    origin: origin.clone(),
                    username: stored.and_then(|stored| stored.binding.username),
                    was_rejected: challenge.was_rejected,
                };
                return Err(self
                    .progress
                    .ask(origin, question)
                    .unwrap_or(Failure::NoSecret("the owner gave no password")));
            }
        };
        let ended = match send(cx, vault, challenge, &entry).await? {
            OfferOutcome::Answered(..=399) => Ok(()),
            // The proxy has passed the request on, whatever the site made of it.
            OfferOutcome::Answered(401 | 404) if challenge.is_proxy => Ok(()),
            OfferOutcome::Rejected => Err(Failure::RejectedByServer(origin.clone())),
            OfferOutcome::Answered(_) => Err(Failure::SignInUnknown(
                "the password was sent, and the server answered with an error; look at the page",
            )),
            OfferOutcome::Sent => Err(Failure::SignInUnknown(
                "the password was sent, and no answer was seen; look at the page",
            )),
            OfferOutcome::NotAsked => Err(Failure::SignInUnknown(
                "the page was loaded again, and asked for no password this time; look at the page",
            )),
        };
        let milestone = ended.as_ref().map_or_else(
            |failure| Milestone::Failed(failure.code()),
            |()| Milestone::SignedIn,
        );
        cx.guard.audit(milestone).await?;
        ended?;
        if is_new {
            vault
                .edit(move |vault| vault.add(vec![entry], true).map(drop))
                .await?;
        }
        cx.reply
            .say(format!("signed in: {origin} accepted the password"));
        if challenge.is_post {
            cx.reply
                .say("... the form that met the challenge was not sent again");
        }
        Ok(Show::Page)
    }
}

async fn send(
    cx: &mut InputContext<'_>,
    vault: &VaultCache,
    challenge: &Challenge,
    entry: &Entry,
) -> Result<OfferOutcome> {
    let tab = cx.tab;
    cx.guard.set_subject(&entry.binding.name);
    cx.guard
        .judge_challenge(tab, challenge, entry.binding.origins.clone())
        .await?;
    if entry.password.is_empty() {
        return Err(Failure::NoSecret("that secret has only one-time codes"));
    }
    let offer =
        tab.prompts()
            .authentication()
            .offer(challenge, vault.note_sent(entry), &entry.password);
    let requested = tab.navigator().repeat_request(challenge).await;
    cx.action.settle_fully(false).await?;
    match offer.outcome() {
        OfferOutcome::NotAsked => requested
            .map(|()| OfferOutcome::NotAsked)
            .map_err(Failure::from),
        outcome => Ok(outcome),
    }
}
