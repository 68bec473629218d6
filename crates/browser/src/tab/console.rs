//! A tab's recent console messages, bounded in number and in length.

use crate::page::bundle::SECOND_RUN;
use crate::tab::state_lock::{Observed, StateLock};
use marlin_cdp::Session;
use marlin_cdp::commands::ReleaseObjectGroup;
use marlin_cdp::events::Event;
use marlin_cdp::types::ExceptionDetails;
use std::collections::VecDeque;
use tokio::time::Instant;

const LOG_LENGTH: usize = 200;
const LONGEST_MESSAGE: usize = 4000;

#[derive(Debug, Clone)]
pub struct ConsoleMessage {
    /// Counts up within the tab.
    pub number: u64,
    pub level: String,
    pub text: String,
    /// It is from a page that the tab has left.
    pub is_earlier: bool,
}

#[derive(Default)]
struct State {
    log: VecDeque<ConsoleMessage>,
    count: u64,
    /// The last error that nothing caught, and when.
    uncaught: Option<(String, Instant)>,
}

pub struct Console {
    state: Observed<State>,
}

impl Console {
    pub(crate) fn new(lock: &StateLock) -> Self {
        Self {
            state: Observed::new(lock, State::default()),
        }
    }

    pub fn messages(&self) -> Vec<ConsoleMessage> {
        self.state.read(|state| state.log.iter().cloned().collect())
    }

    pub(crate) fn uncaught_since(&self, since: Instant) -> Option<String> {
        let (message, at) = self.state.read(|state| state.uncaught.clone())?;
        (at >= since).then_some(message)
    }

    pub(crate) fn handle_event(&self, session: &Session, event: &Event) {
        match event {
            Event::ConsoleCalled(called) => {
                let parts: Vec<_> = called.args.iter().map(ToString::to_string).collect();
                self.add(session, &called.r#type, &parts.join(" "));
            }
            Event::ExceptionThrown(thrown) => {
                let message = shortened(&thrown.exception_details.message());
                if !message.contains(SECOND_RUN) {
                    let place = place_of(&thrown.exception_details, &message);
                    self.add(session, "error", &format!("Uncaught {message}{place}"));
                    self.state
                        .update(|state| state.uncaught = Some((message, Instant::now())));
                }
            }
            Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                self.state.update(|state| {
                    for message in &mut state.log {
                        message.is_earlier = true;
                    }
                })
            }
            Event::Logged(logged) if logged.entry.level != "verbose" => {
                let entry = &logged.entry;
                let url = entry.url.as_deref().unwrap_or_default();
                self.add(session, &entry.level, &format!("{} {url}", entry.text));
            }
            _ => {}
        }
    }

    fn add(&self, session: &Session, level: &str, text: &str) {
        let number = self.state.update(|state| {
            if state.log.len() == LOG_LENGTH {
                state.log.pop_front();
            }
            state.count += 1;
            state.log.push_back(ConsoleMessage {
                number: state.count,
                level: level.to_owned(),
                text: shortened(text),
                is_earlier: false,
            });
            state.count
        });
        // The page keeps every logged object alive for us until we say otherwise.
        if number.is_multiple_of(64) {
            session.send_no_reply(ReleaseObjectGroup {
                object_group: "console",
            });
        }
    }
}

/// An `Error` has its stack in its message. Any other value that is thrown or rejected has none.
fn place_of(details: &ExceptionDetails, message: &str) -> String {
    if details.url.is_empty() || message.contains("\n    at ") {
        return String::new();
    }
    let line = details.line_number + 1;
    let column = details.column_number + 1;
    format!("\n    at {}:{line}:{column}", details.url)
}

fn shortened(text: &str) -> String {
    text.chars().take(LONGEST_MESSAGE).collect()
}
