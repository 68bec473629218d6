//! Downloads. Each is held to the limits from its start, and its end is reported once, however it
//! comes.

mod burst;
pub(crate) mod fetched;
pub(crate) mod folder;
pub(crate) mod limits;
pub(crate) mod names;
pub(crate) mod outcome;
pub(crate) mod strays;
pub(crate) mod tracker;
