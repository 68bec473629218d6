//! Script that runs in a page.

pub(crate) mod evaluate;
pub(crate) mod wallet;
pub(crate) mod world;
