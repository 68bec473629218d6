//! A tab's recent requests: a bounded log, and the means to tell an action's requests from the page's own.

pub(crate) mod intercept;
pub(crate) mod traffic;

use crate::tab::settle::Expected;
use crate::{Error, Result, Tab};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_cdp::commands::GetResponseBody;
use marlin_cdp::events::{Event, RequestSent};
use marlin_cdp::types::Headers;
use std::collections::{HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;
use tokio::time::Instant;

const LOG_LENGTH: usize = 300;
const LONGEST_TEXT: usize = 4000;
/// A request that was open for this long when an action began is taken for a long poll.
const LONG_POLL: Duration = Duration::from_millis(200);

/// As it was sent and answered, tokens included.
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
    /// The page makes this request when left alone too, as it does a poll.
    pub is_routine: bool,
    request_id: String,
    frame_id: String,
    loader_id: String,
    /// The same for the same method and path.
    endpoint: u64,
    began: Instant,
    /// The last sign of life, once the response has begun.
    last_data: Option<Instant>,
    is_caused: bool,
}

impl Exchange {
    pub(crate) fn is_image(&self) -> bool {
        self.kind == "Image"
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    /// Input is being sent. Whatever starts now is its doing.
    Input,
    Following,
}

#[derive(Default)]
pub(crate) struct Network {
    pub phase: Phase,
    /// When input last led to a WebSocket message.
    pub message_sent: Option<Instant>,
    log: VecDeque<Exchange>,
    count: u64,
    /// Requests that the page makes when left alone, by endpoint and the code that made them.
    routine: HashSet<u64>,
    /// The endpoints that were being waited on when the action began.
    long_polls: HashSet<u64>,
}

impl Network {
    pub fn begin_action(&mut self) {
        self.phase = Phase::Input;
        self.long_polls.clear();
        for exchange in self.log.iter_mut() {
            exchange.is_caused = false;
            if !exchange.finished && exchange.began.elapsed() > LONG_POLL {
                self.long_polls.insert(exchange.endpoint);
            }
        }
    }

    /// The open requests that an action caused, and when to stop waiting for each.
    pub fn awaited(&self, since: Instant, patience: Duration) -> impl Iterator<Item = (&Exchange, Instant)> {
        let is_content = |kind: &str| matches!(kind, "Fetch" | "XHR" | "Script" | "Stylesheet" | "Image");
        let open = self.log.iter().filter(move |exchange| !exchange.finished && exchange.began >= since);
        open.filter(move |exchange| exchange.is_caused && is_content(&exchange.kind)).map(move |exchange| {
            // A body that is never read never finishes if it may not be stored, and neither does an event stream.
            let has =
                |name: &str, word: &str| exchange.response_headers.get(name).is_some_and(|value| value.contains(word));
            let may_never_end = has("cache-control", "no-store") || has("content-type", "event-stream");
            let silence = Duration::from_millis(if may_never_end { 150 } else { 1000 });
            let until = exchange.last_data.map_or(exchange.began + patience, |last_data| last_data + silence);
            // An icon has no size until it has come, but no reply is worth holding up for a photograph.
            (exchange, if exchange.is_image() { exchange.began + Duration::from_millis(100) } else { until })
        })
    }

    /// The forms that frames have sent since then, and that have no answer yet.
    pub fn open_posts(&self, since: Instant) -> impl Iterator<Item = &Exchange> {
        let is_open = |exchange: &&Exchange| !exchange.finished && exchange.status.is_none();
        let forms = self.log.iter().filter(|exchange| exchange.kind == "Document" && exchange.method != "GET");
        forms.filter(move |exchange| exchange.began >= since).filter(is_open)
    }

    pub fn has_caused(&self, since: Instant) -> bool {
        self.log.iter().any(|exchange| exchange.began >= since && exchange.is_caused)
    }

    pub fn statuses_of_posts(&self, since: Instant) -> Vec<u16> {
        let posts = self.log.iter().filter(|exchange| exchange.began >= since && exchange.is_caused);
        posts.filter(|exchange| exchange.method != "GET").filter_map(|exchange| exchange.status).collect()
    }

    pub fn is_quiet(&self) -> bool {
        self.log.iter().all(|exchange| exchange.finished)
    }

    fn find(&mut self, request_id: &str) -> Option<&mut Exchange> {
        self.log.iter_mut().rfind(|exchange| exchange.request_id == request_id)
    }

    pub fn handle_event(&mut self, event: &Event, expected: &mut Expected) {
        match event {
            Event::RequestSent(sent) if !sent.request.url.starts_with("data:") => self.record(sent),
            Event::ResponseReceived(received) => {
                if let Some(exchange) = self.find(&received.request_id) {
                    exchange.status = Some(received.response.status);
                    exchange.response_headers = in_lower_case(&received.response.headers);
                    exchange.last_data = Some(Instant::now());
                }
            }
            Event::DataReceived(received) => self
                .find(&received.request_id)
                .into_iter()
                .for_each(|exchange| exchange.last_data = Some(Instant::now())),
            Event::RequestFinished(finished) => {
                self.find(&finished.request_id).into_iter().for_each(|exchange| exchange.finished = true)
            }
            Event::RequestFailed(failed) => {
                if let Some(exchange) = self.find(&failed.request_id) {
                    (exchange.finished, exchange.failure) = (true, Some(failed.error_text.clone()));
                    // This is how a navigation that turns into a download ends.
                    if exchange.kind == "Document"
                        && exchange.status == Some(200)
                        && expected.last_download < Some(exchange.began)
                    {
                        expected.download = Some(Instant::now());
                    }
                }
            }
            // Requests of a document that has gone end without a word, as do those of workers.
            Event::Navigated(navigated) => {
                let frame = &navigated.frame;
                let is_left = |exchange: &&mut Exchange| {
                    exchange.loader_id != frame.loader_id
                        && (frame.parent_id.is_none() || exchange.frame_id == frame.id)
                };
                self.log.iter_mut().filter(is_left).for_each(|exchange| exchange.finished = true);
                if frame.parent_id.is_none() {
                    self.routine.clear();
                    self.long_polls.clear();
                }
            }
            Event::FrameDetached(detached) if detached.reason != "swap" => {
                self.log
                    .iter_mut()
                    .filter(|exchange| exchange.frame_id == detached.frame_id)
                    .for_each(|exchange| exchange.finished = true);
            }
            Event::SocketSent(_) if self.phase == Phase::Input => {
                self.message_sent = Some(Instant::now());
                expected.message = self.message_sent;
            }
            Event::SocketReceived(_) => expected.message = None,
            _ => {}
        }
    }

    fn record(&mut self, sent: &RequestSent) {
        let mut hasher = DefaultHasher::new();
        (sent.request.url.split('?').next(), &sent.request.method).hash(&mut hasher);
        let endpoint = hasher.finish();
        sent.initiator
            .stack
            .call_frames
            .iter()
            .for_each(|call| (call.line_number, call.column_number).hash(&mut hasher));
        let signature = hasher.finish();
        let is_open = |other: &Exchange| other.endpoint == endpoint && !other.finished;
        let is_next_poll = self.long_polls.contains(&endpoint) && !self.log.iter().any(is_open);
        let is_routine = is_next_poll || self.phase != Phase::Input && self.routine.contains(&signature);
        // Only a repeat is a habit. The first may be the answer to something that was done in a popup.
        if self.phase == Phase::Idle && self.routine.len() < 1000 {
            self.routine.insert(signature);
        }
        // A redirect keeps its request's id.
        let redirected = self.find(&sent.request_id).map(|earlier| {
            earlier.finished = true;
            if let Some(redirect) = &sent.redirect_response {
                earlier.status = Some(redirect.status);
                earlier.response_headers = in_lower_case(&redirect.headers);
            }
            earlier.is_caused
        });
        let is_caused = redirected.unwrap_or(!is_routine);
        if self.log.len() == LOG_LENGTH {
            self.log.pop_front();
        }
        self.count += 1;
        self.log.push_back(Exchange {
            number: self.count,
            method: sent.request.method.clone(),
            url: sent.request.url.chars().take(LONGEST_TEXT).collect(),
            kind: sent.r#type.clone(),
            status: None,
            failure: None,
            request_headers: in_lower_case(&sent.request.headers),
            response_headers: Headers::new(),
            request_body: sent.request.post_data.clone(),
            finished: false,
            is_routine: !is_caused,
            request_id: sent.request_id.clone(),
            frame_id: sent.frame_id.clone(),
            loader_id: sent.loader_id.clone(),
            endpoint,
            began: Instant::now(),
            last_data: None,
            // A worker's script has no loader, and its end is told to the worker alone.
            is_caused: is_caused && !sent.loader_id.is_empty(),
        });
    }
}

fn in_lower_case(headers: &Headers) -> Headers {
    headers
        .iter()
        .map(|(name, value)| (name.to_ascii_lowercase(), value.chars().take(LONGEST_TEXT).collect()))
        .collect()
}

impl Tab {
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.state.borrow().network.log.iter().cloned().collect()
    }

    /// The last request for the top document.
    fn last_document_exchange(&self) -> Option<Exchange> {
        let is_top = |exchange: &&Exchange| exchange.kind == "Document" && exchange.frame_id == self.target_id;
        self.state.borrow().network.log.iter().rfind(is_top).cloned()
    }

    pub(crate) fn document_exchange(&self, since: Instant) -> Option<Exchange> {
        self.last_document_exchange().filter(|exchange| exchange.began >= since)
    }

    /// The failure that the tab's error page stands for, if it shows one.
    pub fn load_failure(&self) -> Option<Error> {
        let url = self.state.borrow().unreachable.clone()?;
        let reason = self.last_document_exchange().and_then(|exchange| exchange.failure);
        Some(Error::NavigationFailed { url, reason: reason.unwrap_or_else(|| "no reason is known".into()) })
    }

    /// `None` if the browser no longer has the body, or it is not text.
    pub async fn response_body(&self, exchange: &Exchange) -> Result<Option<String>> {
        let world = self.state.borrow().frames.get(&exchange.frame_id).and_then(|frame| frame.world.clone());
        let session = world.as_ref().map_or(&self.session, |world| &world.session);
        match session.send(GetResponseBody { request_id: exchange.request_id.clone() }).await {
            Ok(body) if body.base64_encoded => {
                Ok(STANDARD.decode(body.body).ok().and_then(|bytes| String::from_utf8(bytes).ok()))
            }
            Ok(body) => Ok(Some(body.body)),
            Err(marlin_cdp::Error::Refused { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
