//! A server's or a proxy's demand for a password, and the request that waits for the answer.

use marlin_cdp::Session;
use marlin_cdp::commands::ContinueWithAuth;
use marlin_cdp::events::AuthRequired;
use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq)]
pub struct Challenge {
    /// Of whoever would get the password, as the browser's network stack knows it.
    pub origin: String,
    pub realm: String,
    pub is_proxy: bool,
    /// It has been given a password for this request, and asks again.
    pub was_rejected: bool,
    /// The request is for the tab's top document.
    pub is_top: bool,
    pub url: String,
    pub is_post: bool,
    pub(crate) frame_id: String,
}

impl Challenge {
    pub fn has_same_source(&self, other: &Challenge) -> bool {
        self.origin == other.origin && self.is_proxy == other.is_proxy
    }
}

pub struct HeldChallenge {
    pub challenge: Challenge,
    pub(crate) request_id: String,
    session: Session,
}

impl HeldChallenge {
    pub(crate) fn new(session: Session, asked: &AuthRequired, top_id: Option<&str>) -> Self {
        let challenge = Challenge {
            origin: asked.auth_challenge.origin.clone(),
            realm: asked.auth_challenge.realm.clone(),
            is_proxy: asked.auth_challenge.source == "Proxy",
            was_rejected: false,
            is_top: asked.resource_type == "Document" && top_id == Some(&asked.frame_id),
            url: asked.request.url.clone(),
            is_post: asked.request.method != "GET",
            frame_id: asked.frame_id.clone(),
        };
        Self {
            challenge,
            request_id: asked.request_id.clone(),
            session,
        }
    }

    pub fn provide(self, username: &str, password: &str) {
        self.respond(
            json!({ "response": "ProvideCredentials", "username": username, "password": password }),
        );
    }

    /// The page gets the refusal as its response.
    pub fn cancel(self) {
        self.respond(json!({ "response": "CancelAuth" }));
    }

    pub(crate) fn leave_to_browser(self) {
        self.respond(json!({ "response": "Default" }));
    }

    fn respond(self, auth_challenge_response: Value) {
        self.session.send_no_reply(ContinueWithAuth {
            request_id: self.request_id,
            auth_challenge_response,
        });
    }
}
