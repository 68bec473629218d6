//! What shows that a step did something. The runner proves steps by it, and the recorder proposes
//! checks from it.

pub(crate) mod difference;
pub(crate) mod page;
pub(crate) mod traffic;
pub(crate) mod wording;
