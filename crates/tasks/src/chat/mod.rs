//! The built-in agent: a model that works in the browser through the same tools as any other agent.

mod agent;
mod chats;
mod conversation;
mod model;
mod stream;

pub(crate) use agent::Agent;
pub(crate) use chats::Chats;
pub use chats::{Message, Transcript};
pub(crate) use conversation::Conversation;
