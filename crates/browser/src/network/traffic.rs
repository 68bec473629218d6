//! Picks out of a tab's events the values that may be a session's tokens, and the ways in which
//! sites pass them on.

use super::messages::Content;
use marlin_cdp::events::{Event, RequestSent};
use marlin_cdp::types::{Cookie, Headers};

/// Where a token may stand.
pub enum Traffic {
    Address(String),
    Headers(Headers),
    Cookies(Vec<Cookie>),
    /// The text of a WebSocket message.
    Message(String),
    /// A new top document. One that is JSON, XML or script is a body on show.
    Page {
        address: String,
        is_data: bool,
    },
}

/// One site gives another something, such as a sign-in. Each is an address or an origin.
pub(crate) struct Handover {
    pub from: String,
    pub to: String,
}

/// The addresses of the document or worker that sends a write, and of the write. A document's own
/// request is held, and is seen there.
pub(crate) fn write_in(event: &Event) -> Option<Handover> {
    let Event::RequestSent(sent) = event else {
        return None;
    };
    (sent.r#type != "Document" && may_write(&sent.request.method)).then(|| Handover {
        from: sent.document_url.clone(),
        to: sent.request.url.clone(),
    })
}

pub(super) fn may_write(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS")
}

pub(crate) fn traffic_in(event: &Event) -> Vec<Traffic> {
    match event {
        Event::RequestSent(sent) if sent.request.url.starts_with("http") => {
            let mut traffic = vec![Traffic::Address(format!(
                "{}{}",
                sent.request.url, sent.request.url_fragment
            ))];
            if is_from_script(sent) {
                traffic.push(Traffic::Headers(sent.request.headers.clone()));
            }
            traffic
        }
        Event::CookiesSent(sent) if !sent.associated_cookies.is_empty() => {
            vec![Traffic::Cookies(
                sent.associated_cookies
                    .iter()
                    .map(|sent| sent.cookie.clone())
                    .collect(),
            )]
        }
        Event::SocketSent(sent) => text_message(Content::of_frame(&sent.response)),
        Event::SocketReceived(received) => text_message(Content::of_frame(&received.response)),
        Event::HeadersReceived(received) => vec![Traffic::Headers(received.headers.clone())],
        Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
            let frame = &navigated.frame;
            let is_data = ["json", "/xml", "/javascript"]
                .iter()
                .any(|end| frame.mime_type.ends_with(end));
            vec![
                Traffic::Page {
                    address: frame.url.clone(),
                    is_data,
                },
                Traffic::Address(format!("{}{}", frame.url, frame.url_fragment)),
            ]
        }
        Event::NavigatedWithinDocument(moved) => vec![Traffic::Address(moved.url.clone())],
        _ => Vec::new(),
    }
}

fn text_message(content: Content) -> Vec<Traffic> {
    match content {
        Content::Text(text) => vec![Traffic::Message(text)],
        _ => Vec::new(),
    }
}

pub(crate) fn handover_in(event: &Event) -> Option<Handover> {
    match event {
        // The redirects of documents are held, and judged there.
        Event::RequestSent(sent)
            if sent.request.url.starts_with("http") && is_from_script(sent) =>
        {
            let redirect = sent.redirect_response.as_ref()?;
            Some(Handover {
                from: redirect.url.clone(),
                to: sent.request.url.clone(),
            })
        }
        // The server lets that origin read what it tells the signed-in browser.
        Event::ResponseReceived(received) => {
            let headers = &received.response.headers;
            header(headers, "access-control-allow-credentials")?;
            let reader = header(headers, "access-control-allow-origin")?;
            Some(Handover {
                from: received.response.url.clone(),
                to: reader.clone(),
            })
        }
        _ => None,
    }
}

fn is_from_script(sent: &RequestSent) -> bool {
    matches!(sent.r#type.as_str(), "Fetch" | "XHR" | "EventSource")
}

fn header<'h>(headers: &'h Headers, name: &str) -> Option<&'h String> {
    headers
        .iter()
        .find(|(other, _)| other.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}
