//! What is worked out about each node of a captured document: visibility, role, name, state and
//! context.

pub(crate) mod context;
pub(crate) mod controls;
pub(crate) mod dom;
pub(crate) mod frames;
mod hint;
mod labels;
mod looks;
pub(crate) mod marks;
mod name;
mod order;
mod pictures;
pub(crate) mod purpose;
pub(crate) mod role;
mod shown;
mod split_rows;
pub(crate) mod state;
pub(crate) mod visibility;
