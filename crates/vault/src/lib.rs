//! Keeps secrets out of everything that leaves Marlin. It knows nothing of the browser.

mod scrubber;

pub use scrubber::{MASK, Scrubber};
