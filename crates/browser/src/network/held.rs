//! A request that the browser holds until the engine has judged it.

use crate::tab::id::TabId;
use marlin_cdp::Session;
use marlin_cdp::commands::{ContinueRequest, FailRequest};
use marlin_cdp::events::RequestPaused;

/// It waits for [`HeldRequest::decide`].
pub struct HeldRequest {
    pub tab: Option<TabId>,
    /// With its fragment.
    pub url: String,
    /// Its method is one that may change something.
    pub is_post: bool,
    pub is_redirect: bool,
    pub is_document: bool,
    /// It is not scrubbed.
    pub body: String,
    /// Its `Origin` header, which no page can set.
    pub origin: String,
    pub referrer: String,
    pub navigation: Option<Navigation>,
    request_id: String,
    session: Session,
}

/// Of a request for a document.
pub struct Navigation {
    pub is_top: bool,
    /// The addresses of the pages or the redirect that it comes from. One that Marlin began has
    /// none.
    pub sources: Vec<String>,
}

impl HeldRequest {
    pub(crate) fn new(session: Session, paused: &RequestPaused, tab: Option<TabId>) -> Self {
        let request = &paused.request;
        let header = |wanted: &str| {
            let found = request
                .headers
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| value.clone()).unwrap_or_default()
        };
        Self {
            tab,
            url: format!("{}{}", request.url, request.url_fragment),
            is_post: super::traffic::may_write(&request.method),
            is_redirect: paused.redirected_request_id.is_some(),
            body: request.post_data.clone().unwrap_or_default(),
            is_document: paused.resource_type == "Document",
            origin: header("origin"),
            referrer: header("referer"),
            navigation: None,
            request_id: paused.request_id.clone(),
            session,
        }
    }

    pub fn decide(self, may_pass: bool) {
        let Self {
            request_id,
            session,
            ..
        } = self;
        if may_pass {
            session.send_no_reply(ContinueRequest { request_id });
        } else {
            session.send_no_reply(FailRequest {
                request_id,
                error_reason: "BlockedByClient",
            });
        }
    }

    /// Unlike a blocked navigation, an aborted one leaves the page as it is.
    pub(crate) fn abort(self) {
        self.session.send_no_reply(FailRequest {
            request_id: self.request_id,
            error_reason: "Aborted",
        });
    }
}
