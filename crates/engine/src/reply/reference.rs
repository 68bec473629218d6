//! The name by which replies and calls speak of an element.

use std::fmt;

/// It is written as `e12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ref(pub u64);

impl fmt::Display for Ref {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "e{}", self.0)
    }
}
