//! Follows a tab's WebSockets. Nothing ties a message to the one that it answers, or marks the last
//! one, so an action waits for a pause in them.

use crate::settle::activity::Phase;
use marlin_cdp::events::Event;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;

const FIRST_ANSWER_WAIT: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_millis(100);
/// An application that gets its first page over a socket starts slowly.
const PAUSE_WHEN_NEW: Duration = Duration::from_millis(700);
/// A socket that had a message this long before an action is busy by itself, as a ticker is.
const BUSY_WITHIN: Duration = Duration::from_millis(1000);

struct Socket {
    created: Instant,
    is_open: bool,
    /// The last time that an action sent on it.
    sent: Option<Instant>,
    received: Option<Instant>,
    /// The last messages that went and came while no action was under way.
    sent_at_rest: Option<Instant>,
    received_at_rest: Option<Instant>,
}

impl Socket {
    fn is_used_since(&self, since: Instant) -> bool {
        self.sent >= Some(since)
    }

    fn deadline(&self, since: Instant) -> Option<Instant> {
        let is_new = self.created >= since;
        if !self.is_used_since(since) {
            return (is_new && !self.is_open).then(|| self.created + FIRST_ANSWER_WAIT);
        }
        let sent = self.sent?;
        let is_recent = |at: Option<Instant>| at.is_some_and(|at| at + BUSY_WITHIN > since);
        match self.received {
            _ if is_new => {
                Some(self.received.map_or(sent, |received| received.max(sent)) + PAUSE_WHEN_NEW)
            }
            Some(received) if received >= since => {
                (!is_recent(self.received_at_rest)).then(|| received + PAUSE)
            }
            // Heartbeats must not keep an action waiting.
            _ if is_recent(self.sent_at_rest) => Some(since + FIRST_ANSWER_WAIT),
            _ => Some(sent + FIRST_ANSWER_WAIT),
        }
    }
}

#[derive(Default)]
pub(super) struct Sockets(HashMap<String, Socket>);

impl Sockets {
    pub fn handle_event(&mut self, event: &Event, phase: Phase, now: Instant) {
        let is_at_rest = phase == Phase::Idle;
        match event {
            Event::SocketCreated(created) => {
                let socket = Socket {
                    created: now,
                    is_open: false,
                    sent: None,
                    received: None,
                    sent_at_rest: None,
                    received_at_rest: None,
                };
                self.0.insert(created.request_id.clone(), socket);
            }
            Event::SocketOpened(opened) => {
                self.update(&opened.request_id, |socket| socket.is_open = true)
            }
            Event::SocketSent(sent) => self.update(&sent.request_id, |socket| {
                if is_at_rest {
                    socket.sent_at_rest = Some(now);
                } else {
                    socket.sent = Some(now);
                }
            }),
            Event::SocketReceived(received) => self.update(&received.request_id, |socket| {
                socket.received = Some(now);
                if is_at_rest {
                    socket.received_at_rest = Some(now);
                }
            }),
            Event::SocketClosed(closed) => drop(self.0.remove(&closed.request_id)),
            Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => self.0.clear(),
            _ => {}
        }
    }

    fn update(&mut self, request_id: &str, change: impl FnOnce(&mut Socket)) {
        if let Some(socket) = self.0.get_mut(request_id) {
            change(socket);
        }
    }

    /// When to stop waiting for each socket that an action has opened or sent on.
    pub fn deadlines(&self, since: Instant) -> impl Iterator<Item = Instant> {
        self.0
            .values()
            .filter_map(move |socket| socket.deadline(since))
    }

    pub fn any_used_since(&self, since: Instant) -> bool {
        self.0.values().any(|socket| socket.is_used_since(since))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// The wait of an action that begins at 2,000 ms, after these events.
    fn wait_after(events: &[(u64, &str)]) -> Option<Duration> {
        let start = Instant::now();
        let mut sockets = Sockets::default();
        for (at, name) in events {
            let event = Event::parse(&format!("Network.webSocket{name}"), "{}")
                .unwrap()
                .unwrap();
            let phase = if *at < 2000 {
                Phase::Idle
            } else {
                Phase::Following
            };
            sockets.handle_event(&event, phase, start + ms(*at));
        }
        let began = start + ms(2000);
        sockets
            .deadlines(began)
            .next()
            .map(|deadline| deadline - began)
    }

    #[test]
    fn an_action_waits_for_an_answer_and_then_for_a_pause() {
        let mut events = vec![(0, "Created")];
        assert_eq!(wait_after(&events), None);
        events.push((2010, "FrameSent"));
        assert_eq!(wait_after(&events), Some(ms(510)));
        events.push((2050, "FrameReceived"));
        assert_eq!(wait_after(&events), Some(ms(150)));
        events.push((2060, "Closed"));
        assert_eq!(wait_after(&events), None);
    }

    #[test]
    fn a_socket_that_is_busy_by_itself_does_not_hold_an_action_up() {
        let ticker = [
            (0, "Created"),
            (1900, "FrameReceived"),
            (2010, "FrameSent"),
            (2050, "FrameReceived"),
        ];
        assert_eq!(wait_after(&ticker), None);
        let heartbeat = [(0, "Created"), (1900, "FrameSent"), (4000, "FrameSent")];
        assert_eq!(wait_after(&heartbeat), Some(ms(500)));
    }
}
