//! Picks out of a tab's events the values that may be a session's tokens, and the ways in which sites pass them on.

use crate::{Event, Tab};
use marlin_cdp::events::Event as CdpEvent;
use marlin_cdp::types::{Cookie, Headers};

/// Where a token may stand.
pub enum Traffic {
    Address(String),
    Headers(Headers),
    Cookies(Vec<Cookie>),
    /// A new top document. One that is JSON or XML is a body on show.
    Page {
        address: String,
        is_data: bool,
    },
}

impl Tab {
    pub(crate) fn traffic_in(&self, event: &CdpEvent) -> Vec<Event> {
        let mut events = Vec::new();
        let mut saw = |traffic| events.push(Event::Traffic(self.id, traffic));
        match event {
            CdpEvent::RequestSent(sent) if sent.request.url.starts_with("http") => {
                saw(Traffic::Address(format!("{}{}", sent.request.url, sent.request.url_fragment)));
                if matches!(sent.r#type.as_str(), "Fetch" | "XHR" | "EventSource") {
                    saw(Traffic::Headers(sent.request.headers.clone()));
                    // The redirects of documents are held, and judged there.
                    let from = sent.redirect_response.as_ref().map(|redirect| redirect.url.clone());
                    events.extend(from.map(|from| Event::Passed { from, to: sent.request.url.clone() }));
                }
            }
            CdpEvent::CookiesSent(sent) if !sent.associated_cookies.is_empty() => {
                saw(Traffic::Cookies(sent.associated_cookies.iter().map(|sent| sent.cookie.clone()).collect()));
            }
            CdpEvent::HeadersReceived(received) => saw(Traffic::Headers(received.headers.clone())),
            // The server lets that origin read what it tells the signed-in browser.
            CdpEvent::ResponseReceived(received) => {
                let header = |name| header(&received.response.headers, name);
                let reader = header("access-control-allow-credentials").and(header("access-control-allow-origin"));
                events.extend(reader.map(|to| Event::Passed { from: received.response.url.clone(), to: to.clone() }));
            }
            CdpEvent::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                let frame = &navigated.frame;
                let is_data = frame.mime_type.ends_with("json") || frame.mime_type.ends_with("/xml");
                saw(Traffic::Page { address: frame.url.clone(), is_data });
                saw(Traffic::Address(format!("{}{}", frame.url, frame.url_fragment)));
            }
            CdpEvent::NavigatedWithinDocument(moved) => saw(Traffic::Address(moved.url.clone())),
            _ => {}
        }
        events
    }
}

fn header<'h>(headers: &'h Headers, name: &str) -> Option<&'h String> {
    headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
