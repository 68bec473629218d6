//! Script that runs in a page: Marlin's own, in an isolated world, and an agent's.

pub(crate) mod api;
pub(crate) mod bundle;
pub(crate) mod call;
pub(crate) mod evaluate;
pub(crate) mod types;
pub(crate) mod wallet;
pub(crate) mod world;
