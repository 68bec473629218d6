//! One request with its response, or one WebSocket.

use marlin_cdp::events::{RequestSent, SocketCreated};
use marlin_cdp::types::{Headers, Response};
use std::time::Duration;
use tokio::time::Instant;

const LONGEST_TEXT: usize = 4000;
/// A function in `timers.js`.
const STANDING_TIMER: &str = "standingTimer";
const WEB_SOCKET: &str = "WebSocket";

/// A request and its response, as they were sent, tokens included.
#[derive(Debug, Clone)]
pub struct Exchange {
    /// Counts up within the tab.
    pub number: u64,
    pub method: String,
    pub url: String,
    /// Chromium's resource type, such as `Fetch` or `Document`.
    pub kind: String,
    pub status: Option<u16>,
    pub failure: Option<String>,
    pub request_headers: Headers,
    pub response_headers: Headers,
    pub request_body: Option<String>,
    pub finished: bool,
    /// The browser answered it from its disk, and the server heard nothing.
    pub is_cached: bool,
    /// The page makes this request when left alone too, as it does a poll.
    pub is_routine: bool,
    /// It went out with an agent's input. A later one may come from a timer that was set earlier.
    pub came_with_input: bool,
    /// It began while no action was under way.
    pub began_at_rest: bool,
    /// A timer sent it that the page had set by itself.
    pub is_from_standing_timer: bool,
    /// It is from a page that the tab has left.
    pub is_earlier: bool,
    /// How many messages it has carried, if it is a WebSocket or an `EventSource`.
    pub message_count: u64,
    /// How many bytes of the body have come.
    pub length: u64,
    /// How many pieces of the body the page has been given.
    pub(super) chunks: u32,
    pub(super) request_id: String,
    pub(super) frame_id: String,
    pub(super) began: Instant,
    pub(super) loader_id: String,
    /// The same for the same method and path.
    pub(super) endpoint: u64,
    /// The last sign of life, once the response has begun.
    pub(super) last_data: Option<Instant>,
    /// The present action led to it.
    pub(super) is_caused: bool,
}

impl Exchange {
    fn new(number: u64, request_id: &str, url: &str) -> Self {
        Self {
            number,
            method: "GET".into(),
            url: url.chars().take(LONGEST_TEXT).collect(),
            kind: String::new(),
            status: None,
            failure: None,
            request_headers: Headers::new(),
            response_headers: Headers::new(),
            request_body: None,
            finished: false,
            is_cached: false,
            is_routine: true,
            came_with_input: false,
            began_at_rest: false,
            is_from_standing_timer: false,
            is_earlier: false,
            message_count: 0,
            length: 0,
            chunks: 0,
            request_id: request_id.to_owned(),
            frame_id: String::new(),
            began: Instant::now(),
            loader_id: String::new(),
            endpoint: 0,
            last_data: None,
            is_caused: false,
        }
    }

    pub(super) fn of_request(number: u64, sent: &RequestSent) -> Self {
        Self {
            method: sent.request.method.clone(),
            kind: sent.r#type.clone(),
            request_headers: in_lower_case(&sent.request.headers),
            is_from_standing_timer: sent
                .initiator
                .stack
                .call_frames
                .iter()
                .any(|call| call.function_name == STANDING_TIMER),
            frame_id: sent.frame_id.clone(),
            loader_id: sent.loader_id.clone(),
            ..Self::new(number, &sent.request_id, &sent.request.url)
        }
    }

    /// It counts as finished, since nobody waits for a socket's end.
    pub(super) fn of_socket(number: u64, created: &SocketCreated) -> Self {
        Self {
            kind: WEB_SOCKET.into(),
            finished: true,
            ..Self::new(number, &created.request_id, &created.url)
        }
    }

    /// How long ago it was sent.
    pub fn age(&self) -> Duration {
        self.began.elapsed()
    }

    /// From then until the last sign of its response.
    pub fn duration(&self) -> Duration {
        self.last_data
            .map_or(Duration::ZERO, |last| last - self.began)
    }

    pub fn has_messages(&self) -> bool {
        self.kind == WEB_SOCKET || self.kind == "EventSource"
    }

    /// The page is reading a response whose end has not come.
    pub fn is_streaming(&self) -> bool {
        let has_begun = self.chunks > 0 || self.has_header("content-type", "event-stream");
        let is_data = matches!(self.kind.as_str(), "Fetch" | "XHR" | "EventSource");
        is_data && has_begun && !self.finished && !self.may_be_unread()
    }

    /// A body that is never read never finishes if it may not be stored. Only its headers tell it
    /// from a stream, which has no length, and a type that can be read in pieces.
    fn may_be_unread(&self) -> bool {
        let media_type = self
            .response_headers
            .get("content-type")
            .and_then(|value| value.split(';').next());
        let is_whole = self.response_headers.contains_key("content-length")
            || matches!(media_type, None | Some("application/json"));
        is_whole && self.has_header("cache-control", "no-store")
    }

    pub fn has_header(&self, name: &str, word: &str) -> bool {
        self.response_headers
            .get(name)
            .is_some_and(|value| value.contains(word))
    }

    pub(super) fn set_response(&mut self, response: &Response) {
        self.status = Some(response.status);
        self.is_cached = response.from_disk_cache;
        self.response_headers = in_lower_case(&response.headers);
    }

    pub(super) fn is_content(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "Fetch" | "XHR" | "EventSource" | "Script" | "Stylesheet" | "Image"
        )
    }

    /// When to stop waiting for it. `wait` is how long its server may take to begin the response.
    pub(super) fn deadline(&self, wait: Duration) -> Instant {
        // An icon has no size until it has come, but no reply is worth holding up for a photograph.
        if self.kind == "Image" {
            return self.began + Duration::from_millis(100);
        }
        let Some(last_data) = self.last_data else {
            // Many servers send an event stream's headers only with its first event.
            let wait = if self.kind == "EventSource" {
                Duration::from_millis(500)
            } else {
                wait
            };
            return self.began + wait;
        };
        // A subscription stays silent for long.
        let is_subscription = self.method == "GET"
            && self.chunks < 2
            && self.has_header("content-type", "event-stream");

        last_data
            + Duration::from_millis(if is_subscription || self.may_be_unread() {
                150
            } else {
                1000
            })
    }
}

fn in_lower_case(headers: &Headers) -> Headers {
    headers
        .iter()
        .map(|(name, value)| {
            (
                name.to_ascii_lowercase(),
                value.chars().take(LONGEST_TEXT).collect(),
            )
        })
        .collect()
}
