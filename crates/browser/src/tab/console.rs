//! A tab's recent console messages.

use crate::Tab;
use marlin_cdp::Session;
use marlin_cdp::commands::ReleaseObjectGroup;
use marlin_cdp::events::Event;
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
}

#[derive(Default)]
pub(crate) struct Console {
    log: VecDeque<ConsoleMessage>,
    count: u64,
    /// The last error that nothing caught, and when.
    pub uncaught: Option<(String, Instant)>,
}

impl Console {
    pub fn handle_event(&mut self, session: &Session, event: &Event) {
        let (level, text) = match event {
            Event::ConsoleCalled(called) => {
                (called.r#type.as_str(), called.args.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
            }
            Event::ExceptionThrown(thrown) => {
                let message: String = thrown.exception_details.message().chars().take(LONGEST_MESSAGE).collect();
                if message.contains(crate::process::setup::SECOND_RUN) {
                    return;
                }
                ("error", format!("Uncaught {}", self.uncaught.insert((message, Instant::now())).0))
            }
            Event::Logged(logged) if logged.entry.level != "verbose" => (
                logged.entry.level.as_str(),
                format!("{} {}", logged.entry.text, logged.entry.url.as_deref().unwrap_or_default()),
            ),
            _ => return,
        };
        if self.log.len() == LOG_LENGTH {
            self.log.pop_front();
        }
        self.count += 1;
        self.log.push_back(ConsoleMessage {
            number: self.count,
            level: level.to_owned(),
            text: text.chars().take(LONGEST_MESSAGE).collect(),
        });
        // The page keeps every logged object alive for us until we say otherwise.
        if self.count.is_multiple_of(64) {
            session.send_no_reply(ReleaseObjectGroup { object_group: "console" });
        }
    }
}

impl Tab {
    pub fn console_messages(&self) -> Vec<ConsoleMessage> {
        self.state.borrow().console.log.iter().cloned().collect()
    }
}
