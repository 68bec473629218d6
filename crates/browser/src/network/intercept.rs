//! Holds requests until the engine has judged them: each one for a document or a local file, and posts to some hosts.

use crate::{Browser, Event, Result, Tab, TabId};
use marlin_cdp::Session;
use marlin_cdp::commands::{ContinueRequest, EnableFetch, FailRequest};
use marlin_cdp::events::RequestPaused;
use serde_json::json;

/// A request that waits for [`HeldRequest::decide`].
pub struct HeldRequest {
    pub tab: Option<TabId>,
    /// With its fragment.
    pub url: String,
    /// Its method is one that may change something.
    pub is_post: bool,
    /// Its `Origin` header, which no page can set.
    pub origin: String,
    pub navigation: Option<Navigation>,
    request_id: String,
    session: Session,
}

/// Of a request for a document.
pub struct Navigation {
    pub is_top: bool,
    /// The addresses of the pages or the redirect that it comes from. One that Marlin began has none.
    pub sources: Vec<String>,
}

impl HeldRequest {
    /// Deals with a request, or passes it on for a verdict.
    pub(crate) fn hold(
        session: Session,
        paused: RequestPaused,
        tab: Option<&Tab>,
        opener: Option<&Tab>,
        emit: &dyn Fn(Event),
    ) {
        let RequestPaused { request_id, request, frame_id, resource_type, redirected_request_id } = paused;
        let origin = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("origin"));
        let mut held = Self {
            tab: tab.map(|tab| tab.id),
            origin: origin.map(|(_, origin)| origin.clone()).unwrap_or_default(),
            url: request.url + &request.url_fragment,
            is_post: !matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS"),
            navigation: None,
            request_id,
            session,
        };
        if let Some(tab) = tab.filter(|_| resource_type == "Document") {
            let is_redirect = redirected_request_id.is_some();
            if held.is_post && !is_redirect && tab.stops_resend(&frame_id, &held.url, emit) {
                // An aborted navigation leaves the page as it is.
                return held
                    .session
                    .send_no_reply(FailRequest { request_id: held.request_id, error_reason: "Aborted" });
            }
            let mut sources = Vec::new();
            tab.state.send_modify(|state| sources = state.frames.begin_request(&frame_id, &held.url, is_redirect));
            if tab.is_blank() && !is_redirect {
                sources.extend(opener.map(Tab::url));
            }
            sources.push(held.origin.clone());
            held.navigation = Some(Navigation { is_top: frame_id == tab.target_id, sources });
        } else if !held.is_post && !held.url.starts_with("file:") {
            return held.decide(true);
        }
        emit(Event::RequestHeld(held));
    }

    pub fn decide(self, may_pass: bool) {
        let Self { request_id, session, .. } = self;
        if may_pass {
            session.send_no_reply(ContinueRequest { request_id });
        } else {
            session.send_no_reply(FailRequest { request_id, error_reason: "BlockedByClient" });
        }
    }
}

pub(crate) fn interception(hosts: &[String]) -> EnableFetch {
    let posts = hosts.iter().map(|host| json!({ "urlPattern": format!("*{host}*") }));
    let always = [json!({ "urlPattern": "http*", "resourceType": "Document" }), json!({ "urlPattern": "file:*" })];
    EnableFetch { patterns: posts.chain(always).collect() }
}

impl Browser {
    /// Holds posts to every address that has one of these hosts in it.
    pub async fn hold_posts(&self, hosts: Vec<String>) -> Result<()> {
        let mut held = self.held_hosts.lock().await;
        if hosts != *held {
            self.root.send(interception(&hosts)).await?;
            *held = hosts;
        }
        Ok(())
    }
}
