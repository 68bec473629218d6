//! Decides what an agent may do. It judges intents, never tool names, and has no I/O and no clock.

mod address;
mod intent;
mod rules;

pub use address::{BadAddress, origin_of, parse_address};
pub use intent::{Intent, PageFacts};
pub use rules::{Question, Refusal, Rules, Verdict};
