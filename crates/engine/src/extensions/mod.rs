//! The extensions of a desk: the record of them, what is known of each, and installing them.

mod install;
mod record;
mod registry;

pub use install::Progress;
pub(crate) use install::{Installer, Staged};
pub use record::Extension;
pub(crate) use registry::Extensions;
