//! The name of a tab, as agents see it.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TabId(pub u64);

impl fmt::Display for TabId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "t{}", self.0)
    }
}
