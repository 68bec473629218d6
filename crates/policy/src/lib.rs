//! Decides what an agent may do. It judges intents, never tool names, and has no I/O and no clock.

mod address;
mod extensions;
mod form;
mod intent;
mod rules;
mod script;
pub mod wallet;

pub use address::{BadAddress, is_on_site, origin_of, parse_address, parse_origin, site_of};
pub use extensions::{Candidate, Replaced};
pub use form::FormFacts;
pub use intent::{Deed, Intent, PageFacts, Target};
pub use rules::{ExtensionPolicy, Question, Refusal, Rules, SignPolicy, Verdict};
pub use script::{Exposure, ScriptFacts, Standing};
