//! A tab's recent requests, and the means to tell an action's requests from those that the page
//! makes anyway.

use crate::network::exchange::Exchange;
use crate::network::messages::{Content, Message, MessageLog};
use crate::settle::activity::Phase;
use marlin_cdp::events::{Event, RequestSent};
use marlin_cdp::types::Frame;
use std::collections::{HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;
use tokio::time::Instant;

const LOG_LENGTH: usize = 300;
const MOST_ROUTINES: usize = 1000;
/// A request that was open for this long when an action began is taken for a long poll.
const LONG_POLL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct NetworkLog {
    log: VecDeque<Exchange>,
    count: u64,
    messages: MessageLog,
    /// Requests that the page makes when left alone, by endpoint and the code that made them.
    routines: HashSet<u64>,
    /// The endpoints that were being waited on when the action began.
    long_polls: HashSet<u64>,
}

impl NetworkLog {
    pub fn iter(&self) -> impl Iterator<Item = &Exchange> {
        self.log.iter()
    }

    fn caused_since(&self, since: Instant) -> impl Iterator<Item = &Exchange> {
        self.iter()
            .filter(move |exchange| exchange.began >= since && exchange.is_caused)
    }

    pub fn has_caused(&self, since: Instant) -> bool {
        self.caused_since(since).next().is_some()
    }

    pub fn statuses_of_posts(&self, since: Instant) -> Vec<u16> {
        let posts = self
            .caused_since(since)
            .filter(|exchange| exchange.method != "GET");
        posts.filter_map(|exchange| exchange.status).collect()
    }

    /// When the last of an action's requests for data got the end of its answer.
    pub fn last_answer(&self, since: Instant) -> Option<Instant> {
        let for_data = |exchange: &&Exchange| matches!(exchange.kind.as_str(), "XHR" | "Fetch");
        let answered = self.caused_since(since).filter(for_data);
        answered.filter_map(|exchange| exchange.last_data).max()
    }

    /// The open requests that an action caused, and when to stop waiting for each.
    pub fn awaited(
        &self,
        since: Instant,
        wait: Duration,
    ) -> impl Iterator<Item = (&Exchange, Instant)> {
        let open = self
            .caused_since(since)
            .filter(|exchange| !exchange.finished && exchange.is_content());
        open.map(move |exchange| (exchange, exchange.deadline(wait)))
    }

    /// The requests of an action that are worth a mention because they have not ended.
    pub fn still_open(&self, since: Instant, wait: Duration) -> Vec<Exchange> {
        let mut open = Vec::new();
        for (exchange, deadline) in self.awaited(since, wait) {
            let is_due = exchange.status.is_none() || deadline > Instant::now();
            if exchange.is_streaming() || is_due && exchange.kind != "Image" {
                open.push(exchange.clone());
            }
        }
        for exchange in self.iter() {
            let is_form = exchange.kind == "Document" && exchange.method != "GET";
            if is_form && exchange.began >= since && !exchange.finished && exchange.status.is_none()
            {
                open.push(exchange.clone());
            }
        }
        open
    }

    /// The addresses of the requests whose response has not begun.
    pub fn unanswered(&self) -> Vec<String> {
        self.iter()
            .filter(|exchange| {
                !exchange.finished && exchange.status.is_none() && exchange.url.starts_with("http")
            })
            .map(|exchange| exchange.url.clone())
            .collect()
    }

    pub fn last_document_in(&self, frame_id: &str) -> Option<&Exchange> {
        self.log
            .iter()
            .rfind(|exchange| exchange.kind == "Document" && exchange.frame_id == frame_id)
    }

    /// A navigation that turns into a download fails after its 200. Gives the start of a failed
    /// request that is one.
    pub fn began_if_download(&self, request_id: &str) -> Option<Instant> {
        let failed = self
            .log
            .iter()
            .rfind(|exchange| exchange.request_id == request_id)?;
        let is_download = failed.kind == "Document" && failed.status == Some(200);
        is_download.then_some(failed.began)
    }

    pub fn begin_action(&mut self) {
        self.long_polls.clear();
        for exchange in &mut self.log {
            exchange.is_caused = false;
            if !exchange.finished && exchange.began.elapsed() > LONG_POLL {
                self.long_polls.insert(exchange.endpoint);
            }
        }
    }

    /// Follows the requests that [`Self::record`] has taken in.
    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::ResponseReceived(received) => {
                let Some(exchange) = self.find(&received.request_id) else {
                    return;
                };
                exchange.set_response(&received.response);
                exchange.last_data = Some(Instant::now());
            }
            Event::DataReceived(received) => {
                let Some(exchange) = self.find(&received.request_id) else {
                    return;
                };
                exchange.last_data = Some(Instant::now());
                exchange.chunks += 1;
                exchange.length += received.data_length;
            }
            Event::SocketCreated(created) => self.add(Exchange::of_socket(self.count + 1, created)),
            Event::SocketOpened(opened) => {
                if let Some(exchange) = self.find(&opened.request_id) {
                    exchange.set_response(&opened.response);
                }
            }
            Event::SocketFailed(failed) => {
                if let Some(exchange) = self.find(&failed.request_id) {
                    exchange.failure = Some("failed".into());
                }
            }
            Event::SocketReceived(received) => self.add_message(
                &received.request_id,
                false,
                Content::of_frame(&received.response),
            ),
            Event::StreamEvent(event) => {
                self.add_message(&event.request_id, false, Content::of_text(&event.data))
            }
            Event::RequestFinished(finished) => {
                let Some(exchange) = self.find(&finished.request_id) else {
                    return;
                };
                exchange.finished = true;
                exchange.last_data = Some(Instant::now());
            }
            Event::RequestFailed(failed) => {
                let Some(exchange) = self.find(&failed.request_id) else {
                    return;
                };
                exchange.finished = true;
                exchange.failure = Some(failed.error_text.clone());
            }
            Event::Navigated(navigated) => self.leave_document(&navigated.frame),
            Event::FrameDetached(detached) if detached.reason != "swap" => {
                self.finish_all(|exchange| exchange.frame_id == detached.frame_id);
            }
            _ => {}
        }
    }

    /// No event tells of the end of the requests of a document that has gone, or of its workers.
    fn leave_document(&mut self, frame: &Frame) {
        let is_top = frame.parent_id.is_none();
        self.finish_all(|exchange| {
            exchange.loader_id != frame.loader_id && (is_top || exchange.frame_id == frame.id)
        });
        if is_top {
            for exchange in &mut self.log {
                exchange.is_earlier = exchange.loader_id != frame.loader_id;
            }
            self.routines.clear();
            self.long_polls.clear();
        }
    }

    fn finish_all(&mut self, has_ended: impl Fn(&Exchange) -> bool) {
        for exchange in &mut self.log {
            exchange.finished |= has_ended(exchange);
        }
    }

    pub(super) fn find(&mut self, request_id: &str) -> Option<&mut Exchange> {
        self.log
            .iter_mut()
            .rfind(|exchange| exchange.request_id == request_id)
    }

    pub fn record(&mut self, sent: &RequestSent, phase: Phase, hides_body: bool) {
        let request = &sent.request;
        if request.url.starts_with("data:") {
            return;
        }
        let endpoint = endpoint_of(sent);
        let mut is_caused = !self.is_routine(sent, endpoint, phase);
        // A redirect keeps its request's id.
        if let Some(earlier) = self.find(&sent.request_id) {
            earlier.finished = true;
            if let Some(redirect) = &sent.redirect_response {
                earlier.set_response(redirect);
            }
            is_caused = earlier.is_caused;
        }
        let request_body = match &request.post_data {
            Some(_) if hides_body => Some("[hidden]".into()),
            body => body.clone(),
        };
        self.add(Exchange {
            request_body,
            endpoint,
            is_routine: !is_caused,
            began_at_rest: phase == Phase::Idle,
            // A worker's script has no loader, and its end is told to the worker alone.
            is_caused: is_caused && !sent.loader_id.is_empty(),
            ..Exchange::of_request(self.count + 1, sent)
        });
    }

    fn add(&mut self, exchange: Exchange) {
        if self.log.len() == LOG_LENGTH {
            self.log.pop_front();
        }
        self.count = exchange.number;
        self.log.push_back(exchange);
    }

    pub fn add_message(&mut self, request_id: &str, is_sent: bool, content: Content) {
        let Some(exchange) = self.find(request_id) else {
            return;
        };
        exchange.message_count += 1;
        let message = Message {
            number: exchange.message_count,
            is_sent,
            content,
        };
        let connection = exchange.number;
        self.messages.add(connection, message);
    }

    pub fn messages_of(&self, exchange: &Exchange) -> Vec<Message> {
        self.messages.of(exchange.number)
    }

    /// Tells whether the page would have made this request anyway, and learns from it if no action
    /// is under way.
    fn is_routine(&mut self, sent: &RequestSent, endpoint: u64, phase: Phase) -> bool {
        let signature = signature_of(sent, endpoint);
        let is_open = self
            .iter()
            .any(|other| other.endpoint == endpoint && !other.finished);
        let is_next_poll = self.long_polls.contains(&endpoint) && !is_open;
        // Only a repeat is routine. The first may be the answer to something that was done in a
        // popup.
        let is_repeat = phase != Phase::Input && self.routines.contains(&signature);
        if phase == Phase::Idle && self.routines.len() < MOST_ROUTINES {
            self.routines.insert(signature);
        }
        is_next_poll || is_repeat
    }
}

fn endpoint_of(sent: &RequestSent) -> u64 {
    let mut hasher = DefaultHasher::new();
    sent.request.url.split('?').next().hash(&mut hasher);
    sent.request.method.hash(&mut hasher);
    hasher.finish()
}

/// The same for the same endpoint, asked for by the same code.
fn signature_of(sent: &RequestSent, endpoint: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    endpoint.hash(&mut hasher);
    for call in &sent.initiator.stack.call_frames {
        call.line_number.hash(&mut hasher);
        call.column_number.hash(&mut hasher);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{event, navigated, request};
    use marlin_cdp::types::Response;
    use serde_json::json;

    const WAIT: Duration = Duration::from_secs(5);

    fn post(id: &str, url: &str) -> RequestSent {
        let Event::RequestSent(sent) = request(id, "top", "Fetch", "POST", url) else {
            unreachable!()
        };
        *sent
    }

    fn finish(log: &mut NetworkLog, id: &str) {
        log.handle_event(&event(
            "Network.loadingFinished",
            json!({ "requestId": id }),
        ));
    }

    fn awaited(log: &NetworkLog, since: Instant) -> Vec<&str> {
        log.awaited(since, WAIT)
            .map(|(exchange, _)| exchange.request_id.as_str())
            .collect()
    }

    #[test]
    fn a_poll_is_not_waited_for_unless_the_input_itself_sends_it() {
        let mut log = NetworkLog::default();
        log.record(&post("idle", "https://a.test/poll?n=1"), Phase::Idle, false);
        let began = Instant::now();
        log.begin_action();
        log.record(
            &post("input", "https://a.test/poll?n=2"),
            Phase::Input,
            false,
        );
        log.record(
            &post("poll", "https://a.test/poll?n=3"),
            Phase::Following,
            false,
        );
        log.record(
            &post("save", "https://a.test/save"),
            Phase::Following,
            false,
        );
        assert_eq!(awaited(&log, began), ["input", "save"]);
        finish(&mut log, "input");
        assert_eq!(awaited(&log, began), ["save"]);
    }

    #[test]
    fn the_next_round_of_a_long_poll_is_not_waited_for() {
        let mut log = NetworkLog::default();
        log.record(
            &post("first", "https://a.test/events"),
            Phase::Following,
            false,
        );
        log.log[0].began -= LONG_POLL * 2;
        let began = Instant::now();
        log.begin_action();
        finish(&mut log, "first");
        log.record(
            &post("second", "https://a.test/events"),
            Phase::Input,
            false,
        );
        assert!(!log.has_caused(began));
    }

    #[test]
    fn a_redirect_ends_its_request_and_keeps_the_cause() {
        let mut log = NetworkLog::default();
        let began = Instant::now();
        log.record(&post("1", "https://a.test/save"), Phase::Input, false);
        let mut redirected = post("1", "https://a.test/saved");
        redirected.redirect_response = Some(Response {
            status: 307,
            ..Response::default()
        });
        log.record(&redirected, Phase::Following, false);
        assert_eq!(log.statuses_of_posts(began), [307]);
        assert_eq!(log.still_open(began, WAIT)[0].url, "https://a.test/saved");
    }

    #[test]
    fn requests_end_with_their_own_document() {
        let mut log = NetworkLog::default();
        let began = Instant::now();
        log.record(&post("1", "https://a.test/slow"), Phase::Input, false);
        log.handle_event(&navigated("child", Some("top"), "https://b.test/"));
        assert_eq!(awaited(&log, began), ["1"]);
        log.handle_event(&navigated("top", None, "https://b.test/"));
        assert!(awaited(&log, began).is_empty());
    }

    #[test]
    fn the_log_is_bounded_and_hides_bodies_on_request() {
        let mut log = NetworkLog::default();
        for id in 0..=LOG_LENGTH {
            let mut sent = post(&id.to_string(), "https://a.test/");
            sent.request.post_data = Some("password=hunter2".into());
            log.record(&sent, Phase::Idle, true);
        }
        assert_eq!(log.iter().count(), LOG_LENGTH);
        assert_eq!(log.log[0].number, 2);
        assert_eq!(log.log[0].request_body.as_deref(), Some("[hidden]"));
    }
}
