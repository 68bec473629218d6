//! Deals with each request that the browser holds, or passes it to the engine for a verdict.

use crate::event::Event;
use crate::network::held::{HeldRequest, Navigation};
use crate::process::prompting::{announce, audience_of};
use crate::prompts::news::Prompt;
use crate::prompts::programs::redirect_to_program;
use crate::prompts::requests::Audience;
use crate::tab::Tab;
use marlin_cdp::Session;
use marlin_cdp::events::RequestPaused;

pub(super) fn handle_paused(
    session: Session,
    paused: &RequestPaused,
    tab: Option<&Tab>,
    opener: Option<&Tab>,
    emit: &dyn Fn(Event),
) {
    let mut held = HeldRequest::new(session, paused, tab.map(|tab| tab.id));
    if held.is_document
        && let Some(tab) = tab
    {
        let frame_id = &paused.frame_id;
        let is_redirect = paused.redirected_request_id.is_some();
        let announce = |dialog| emit(Event::Dialog(tab.id, dialog));
        if held.is_post && !is_redirect && tab.prompts().stops_resend(frame_id, &held.url, announce)
        {
            held.abort();
            return;
        }
        let mut sources = tab.frames().begin_request(frame_id, &held.url, is_redirect);
        if tab.is_blank() && !is_redirect {
            sources.extend(opener.map(Tab::url));
        }
        sources.push(held.origin.clone());
        held.navigation = Some(Navigation {
            is_top: frame_id == tab.frames().top_id(),
            sources,
        });
    } else if !held.is_post && !held.url.starts_with("file:") {
        held.decide(true);
        return;
    }
    emit(Event::RequestHeld(held));
}

pub(super) fn is_response(paused: &RequestPaused) -> bool {
    paused.response_status_code.is_some() || paused.response_error_reason.is_some()
}

/// A redirect to another program makes no request that could be held, so its response is.
pub(super) fn handle_response(
    session: Session,
    paused: &RequestPaused,
    tab: Option<&Tab>,
    is_visible: bool,
    emit: &dyn Fn(Event),
) {
    let held = HeldRequest::new(session, paused, tab.map(|tab| tab.id));
    if let Some((tab, status)) = tab.zip(paused.response_status_code) {
        tab.prompts()
            .authentication()
            .note_response(&paused.request_id, status);
    }
    match tab.zip(redirect_to_program(paused)) {
        Some((tab, address)) if audience_of(tab, is_visible) != Audience::Person => {
            if let Some(news) = announce(tab, &paused.frame_id, Prompt::program(address)) {
                emit(news);
            }
            held.abort();
        }
        _ => held.decide(true),
    }
}
