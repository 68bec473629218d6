//! What a wallet is asked to do, and who may agree to it. A request is read from the wallet's own
//! state and never from its screen.

mod calls;
mod decode;
mod meaning;
mod request;
mod rules;
mod text;
mod typed_data;

pub use meaning::{Class, Meaning};
pub use request::{KnownChain, Request};
pub(crate) use rules::weigh;
pub use rules::{Control, Screen, WalletFacts};
