//! The owner's part in agents' calls: answering cards, and taking over tabs.

mod approvals;
mod card;
mod takeovers;

pub use approvals::Approvals;
pub use card::{Card, Credentials, Facts, Response};
pub use takeovers::Takeovers;
