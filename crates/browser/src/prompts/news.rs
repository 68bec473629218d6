//! What the browser would have shown over a page, for the agent to be told.

use super::challenge::Challenge;
use super::kind::RequestKind;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq)]
pub enum Prompt {
    Waiting(PageRequest),
    /// Nobody could have answered it. `detail` is the page's text.
    Cancelled {
        kind: RequestKind,
        detail: String,
    },
    /// The page got to another program's address by a way that cannot be stopped in time.
    Escaped {
        address: String,
    },
    /// The request has gone without one.
    Password(Challenge),
    /// The browser's validation objected to these.
    Invalid(Vec<InvalidField>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct PageRequest {
    pub kind: RequestKind,
    /// That of the top document, which is what the browser gives a permission to.
    pub origin: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct InvalidField {
    pub label: String,
    pub message: String,
}

impl Prompt {
    pub(crate) fn program(address: &str) -> Self {
        Self::Cancelled {
            kind: RequestKind::Program,
            detail: address.to_owned(),
        }
    }
}
