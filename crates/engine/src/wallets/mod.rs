//! Wallets: their profiles, the facts that policy needs of their pages, and confirming and
//! announcing their requests.

mod confirm;
mod keys;
mod profile;
mod requests;
mod screen;
mod wallet;

pub(crate) use confirm::Confirmation;
pub(crate) use profile::{GENERIC, Profile, profiles};
pub(crate) use requests::WalletRequests;
pub use screen::Reach;
pub(crate) use screen::{Input, Move, judge_input};
pub(crate) use wallet::Wallet;
