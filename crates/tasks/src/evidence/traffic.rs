//! The requests that a step sent, told apart from the page's own polls and heartbeats.

use super::difference::shape;
use super::wording::is_refusal;
use marlin_browser::{Exchange, Tab, TabId};
use marlin_snapshot::text::cut;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// How long a page is watched with no input, to learn what it does by itself.
pub(crate) const WATCH: Duration = Duration::from_millis(2500);
/// Enough of a body to tell two operations on one GraphQL endpoint apart.
const BODY_COMPARED: usize = 200;
/// A longer answer, in bytes, carries data.
const LONGEST_REFUSAL: u64 = 64 * 1024;

/// Where the request logs of a step's tabs stood when it began.
#[derive(Clone, Default)]
pub(crate) struct Traffic(Vec<(Arc<Tab>, u64)>);

impl Traffic {
    pub fn from_now(tabs: impl IntoIterator<Item = Arc<Tab>>) -> Self {
        let mark = |tab: Arc<Tab>| {
            let last = tab
                .network()
                .exchanges()
                .last()
                .map_or(0, |exchange| exchange.number);
            (tab, last)
        };
        Self(tabs.into_iter().map(mark).collect())
    }

    /// All requests of a tab that the step opened are the step's.
    pub fn add_opened(&mut self, tab: Arc<Tab>) {
        self.0.push((tab, 0));
    }

    pub fn tabs(&self) -> impl Iterator<Item = TabId> {
        self.0.iter().map(|(tab, _)| tab.id)
    }

    fn logs(&self) -> impl Iterator<Item = Exchange> {
        self.0.iter().flat_map(|(tab, _)| tab.network().exchanges())
    }

    /// Every request since the mark, whatever caused it.
    pub fn all(&self) -> Vec<Exchange> {
        let since = |(tab, last): &(Arc<Tab>, u64)| {
            let mut log = tab.network().exchanges();
            log.retain(|exchange| exchange.number > *last);
            log
        };
        self.0.iter().flat_map(since).collect()
    }

    /// Without the page's routine. A poll that falls within the input is not flagged, so it is
    /// known by its pattern.
    pub fn sent(&self) -> Vec<Exchange> {
        let routine: HashSet<_> = self
            .logs()
            .filter(|exchange| exchange.is_routine)
            .map(|exchange| pattern(&exchange))
            .collect();
        let mut sent = self.all();
        sent.retain(|exchange| !routine.contains(&pattern(exchange)));
        sent
    }

    /// Requests that were sent earlier, with their answers, and without those that have proved to
    /// be routine since.
    pub fn revise(&self, earlier: &[Exchange]) -> Vec<Exchange> {
        let mut sent = self.sent();
        sent.retain(|request| {
            earlier
                .iter()
                .any(|known| known.number == request.number && known.url == request.url)
        });
        sent
    }

    /// Whether the logs have no other request like this one.
    pub fn is_unique(&self, request: &Exchange) -> bool {
        let wanted = pattern(request);
        self.logs()
            .filter(|exchange| pattern(exchange) == wanted)
            .count()
            == 1
    }

    /// Whether a server has yet to answer the step, or never did.
    pub fn is_unanswered(&self) -> bool {
        let is_lost = |exchange: &Exchange| is_write(exchange) && exchange.failure.is_some();
        let is_open = |exchange: &Exchange| {
            exchange.status.is_none() && (!exchange.finished || is_lost(exchange))
        };
        self.sent()
            .iter()
            .filter(|exchange| is_message(exchange))
            .any(is_open)
    }

    /// The writes whose answers have a good status, and say in their bodies that they failed.
    pub async fn disowned_writes(&self) -> Vec<Exchange> {
        let mut disowned = Vec::new();
        for (tab, last) in &self.0 {
            let mut log = tab.network().exchanges();
            log.retain(|sent| {
                sent.number > *last
                    && is_write(sent)
                    && !sent.is_routine
                    && matches!(sent.kind.as_str(), "Fetch" | "XHR")
                    && matches!(sent.status, Some(200..300))
                    && sent.length <= LONGEST_REFUSAL
            });
            for sent in log {
                let body = tab.unless_blocked(tab.network().response_body(&sent)).await;
                if body.ok().flatten().is_some_and(|body| is_refusal(&body)) {
                    disowned.push(sent);
                }
            }
        }
        disowned
    }

    /// Whether a write was answered with 500, which a server can do after it has stored something.
    pub fn has_broken_server(&self) -> bool {
        self.sent()
            .iter()
            .any(|sent| is_write(sent) && sent.status == Some(500))
    }

    /// Whether the step sent a write that its server did not turn down.
    pub fn may_have_written(&self) -> bool {
        // A gateway's 502 or 504 says nothing of what the server behind it did.
        let is_turned_down = |exchange: &Exchange| matches!(exchange.status, Some(400..=501 | 503));
        // A page with very many requests pushes the step's first ones out of the log.
        let has_overflowed = |(tab, last): &(Arc<Tab>, u64)| {
            tab.network()
                .exchanges()
                .first()
                .is_some_and(|first| first.number > last + 1)
        };
        self.0.iter().any(has_overflowed)
            || self
                .all()
                .iter()
                .any(|sent| is_write(sent) && !sent.is_routine && !is_turned_down(sent))
    }
}

/// The same for each beat of a heartbeat, though its counter or time stamp differs.
pub(crate) fn pattern(exchange: &Exchange) -> String {
    let body = cut(
        exchange.request_body.as_deref().unwrap_or_default(),
        BODY_COMPARED,
    );
    // The host and the first part of the path name a service, even where they have digits.
    let service = exchange
        .url
        .match_indices(['/', '?'])
        .nth(3)
        .map_or(exchange.url.len(), |(at, _)| at);
    let (service, rest) = exchange.url.split_at(service);
    format!(
        "{} {service}{} {}",
        exchange.method,
        shape(rest),
        shape(body)
    )
}

/// Pictures, fonts and their like load on a mere hover or scroll.
pub(crate) fn is_message(exchange: &Exchange) -> bool {
    matches!(
        exchange.kind.as_str(),
        "Document" | "Fetch" | "XHR" | "Ping" | "EventSource"
    )
}

/// Sites send one for any click that they count, whether or not the click did anything.
pub(crate) fn is_beacon(exchange: &Exchange) -> bool {
    exchange.kind == "Ping"
}

pub(crate) fn is_write(exchange: &Exchange) -> bool {
    !matches!(exchange.method.as_str(), "GET" | "HEAD" | "OPTIONS")
}
