//! Decides what an agent may do. It judges intents, never tool names, and has no I/O and no clock.

mod address;
mod extensions;
mod facts;
mod form;
mod intent;
mod principal;
mod rules;
mod script;
mod settings;
mod verdict;
pub mod wallet;

pub use address::{
    BadAddress, is_on_site, may_receive_password, origin_of, parse_address, parse_origin, site_of,
};
pub use extensions::{Candidate, Replaced};
pub use facts::{PageFacts, Target};
pub use form::{FormFacts, PasswordPage};
pub use intent::{Action, Certificate, Intent};
pub use principal::Principal;
pub use rules::Rules;
pub use script::{Exposure, ScriptFacts, Standing};
pub use settings::{ExtensionPolicy, SignPolicy};
pub use verdict::{Question, Refusal, Verdict};
