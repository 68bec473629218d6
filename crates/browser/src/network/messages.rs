//! The latest messages of a tab's WebSockets and event streams.

use marlin_cdp::types::SocketFrame;
use std::collections::VecDeque;

const LOG_LENGTH: usize = 200;
const LONGEST_TEXT: usize = 4000;
const TEXT_OPCODE: u8 = 1;

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// As it was sent, tokens included.
    Text(String),
    /// So many bytes.
    Binary(usize),
    /// The tab had had a password when it sent this.
    Hidden,
}

impl Content {
    pub(super) fn of_text(text: &str) -> Self {
        Self::Text(text.chars().take(LONGEST_TEXT).collect())
    }

    pub(super) fn of_frame(frame: &SocketFrame) -> Self {
        if frame.opcode == TEXT_OPCODE {
            return Self::of_text(&frame.payload_data);
        }
        let base64_digits = frame.payload_data.trim_end_matches('=').len();
        Self::Binary(base64_digits * 3 / 4)
    }
}

#[derive(Debug, Clone)]
pub struct Message {
    /// Counts up within its connection.
    pub number: u64,
    pub is_sent: bool,
    pub content: Content,
}

#[derive(Default)]
pub(super) struct MessageLog {
    /// Each with the number of its exchange.
    log: VecDeque<(u64, Message)>,
}

impl MessageLog {
    pub fn add(&mut self, exchange: u64, message: Message) {
        if self.log.len() == LOG_LENGTH {
            self.log.pop_front();
        }
        self.log.push_back((exchange, message));
    }

    pub fn of(&self, exchange: u64) -> Vec<Message> {
        let own = self.log.iter().filter(|(number, _)| *number == exchange);
        own.map(|(_, message)| message.clone()).collect()
    }
}
