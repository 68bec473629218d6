//! The lines of an outline, and the ways to choose which of them to print.

pub(crate) mod budget;
pub(crate) mod cells;
pub(crate) mod changes;
pub(crate) mod errors;
mod familiar;
mod find;
pub(crate) mod lines;
mod message;
pub(crate) mod row_texts;
pub(crate) mod rows;
pub(crate) mod search;
