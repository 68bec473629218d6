//! What `extract` keeps while it reads, and between the calls of one long reading.

mod jobs;
mod sheet;
mod trail;

pub(crate) use jobs::{Extractions, Job};
pub(crate) use sheet::{Format, Sheet};
pub(crate) use trail::{Trail, Turn};
