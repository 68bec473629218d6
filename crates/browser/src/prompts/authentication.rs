//! HTTP authentication in one tab. A challenge is cancelled and remembered, so that no request
//! waits. To answer it, the page is loaded again with a password on offer, which is sent once.

use super::challenge::{Challenge, HeldChallenge};
use parking_lot::Mutex;
use std::sync::Arc;

/// What has become of a password.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OfferOutcome {
    NotAsked,
    Sent,
    Rejected,
    /// With this HTTP status.
    Answered(u16),
}

struct Offer {
    to: Challenge,
    username: String,
    password: String,
    sent_with: Option<String>,
    outcome: OfferOutcome,
}

#[derive(Default)]
struct State {
    challenge: Option<Challenge>,
    offer: Option<Offer>,
}

#[derive(Default)]
pub struct Authentication(Arc<Mutex<State>>);

/// Dropping it takes the password back.
pub struct OpenOffer(Arc<Mutex<State>>);

impl OpenOffer {
    pub fn outcome(&self) -> OfferOutcome {
        self.0
            .lock()
            .offer
            .as_ref()
            .map_or(OfferOutcome::NotAsked, |offer| offer.outcome)
    }
}

impl Drop for OpenOffer {
    fn drop(&mut self) {
        self.0.lock().offer = None;
    }
}

impl Authentication {
    /// The last one that the page, or a part of it, has met.
    pub fn challenge(&self) -> Option<Challenge> {
        self.0.lock().challenge.clone()
    }

    pub fn offer(&self, to: &Challenge, username: &str, password: &str) -> OpenOffer {
        self.0.lock().offer = Some(Offer {
            to: to.clone(),
            username: username.to_owned(),
            password: password.to_owned(),
            sent_with: None,
            outcome: OfferOutcome::NotAsked,
        });
        OpenOffer(self.0.clone())
    }

    /// Cancels a challenge, and keeps it for a later offer.
    pub fn postpone(&self, held: HeldChallenge) {
        let kept = &mut self.0.lock().challenge;
        if held.challenge.is_top || !kept.as_ref().is_some_and(|kept| kept.is_top) {
            *kept = Some(held.challenge.clone());
        }
        held.cancel();
    }

    pub fn dismiss(&self) {
        self.0.lock().challenge = None;
    }

    /// Gives the challenge back if no password is on offer for it.
    pub(crate) fn answer(&self, mut held: HeldChallenge) -> Option<HeldChallenge> {
        let mut state = self.0.lock();
        let Some(offer) = state
            .offer
            .as_mut()
            .filter(|offer| offer.to.has_same_source(&held.challenge))
        else {
            return Some(held);
        };
        match &offer.sent_with {
            None => {
                offer.sent_with = Some(held.request_id.clone());
                offer.outcome = OfferOutcome::Sent;
                held.provide(&offer.username, &offer.password);
            }
            Some(request_id) if *request_id == held.request_id => {
                offer.outcome = OfferOutcome::Rejected;
                held.challenge.was_rejected = true;
                drop(state);
                self.postpone(held);
            }
            Some(_) => return Some(held),
        }
        None
    }

    pub(crate) fn note_response(&self, request_id: &str, status: u16) {
        if let Some(offer) = &mut self.0.lock().offer
            && offer.outcome == OfferOutcome::Sent
            && offer.sent_with.as_deref() == Some(request_id)
        {
            offer.outcome = OfferOutcome::Answered(status);
        }
    }

    /// A frame is on its way to another document.
    pub(crate) fn forget_challenge(&self, frame_id: &str, is_top: bool) {
        self.0
            .lock()
            .challenge
            .take_if(|challenge| is_top || challenge.frame_id == frame_id);
    }
}
