//! Decides who can see a tab's prompts, and turns those that an agent must hear of into events.

use crate::event::Event;
use crate::prompts::kind::RequestKind;
use crate::prompts::news::Prompt;
use crate::prompts::programs::is_for_program;
use crate::prompts::requests::Audience;
use crate::tab::Tab;
use marlin_cdp::events::{NavigationRequested, RequestFailed};

pub(super) fn audience_of(tab: &Tab, is_visible: bool) -> Audience {
    match is_visible {
        false => Audience::Nobody,
        true if tab.activity().is_used_at_window() => Audience::Person,
        true => Audience::Bystander,
    }
}

/// `None` if the agent has been told already.
pub(super) fn announce(tab: &Tab, frame_id: &str, prompt: Prompt) -> Option<Event> {
    let address = tab.frames().read(|tree| {
        let url = &tree.get(frame_id)?.url;
        (!url.is_empty() && !url.starts_with("chrome-error:")).then(|| url.clone())
    });
    tab.prompts().note(&prompt).then(|| Event::Prompt {
        tab: tab.id,
        address: address.unwrap_or_else(|| tab.url()),
        prompt,
    })
}

/// For a navigation that the document's script did not stop.
pub(super) fn check_navigation(
    tab: &Tab,
    asked: &NavigationRequested,
    audience: Audience,
) -> Option<Event> {
    if !is_for_program(&asked.url) {
        return None;
    }
    let prompt = match audience {
        Audience::Person => return None,
        // `blockProgramFrames` has stopped it.
        Audience::Nobody if asked.frame_id != tab.frames().top_id() => Prompt::program(&asked.url),
        _ => Prompt::Escaped {
            address: asked.url.clone(),
        },
    };
    announce(tab, tab.frames().top_id(), prompt)
}

/// The prompt for the local network shows only in the request that it has failed.
pub(super) fn check_failure(tab: &Tab, failed: &RequestFailed) -> Option<Event> {
    if failed.cors_error_status.cors_error != "LocalNetworkAccessPermissionDenied" {
        return None;
    }
    let prompt = Prompt::Cancelled {
        kind: RequestKind::LocalNetwork,
        detail: String::new(),
    };
    announce(tab, tab.frames().top_id(), prompt)
}
