//! How many calls are running, and when the last one ended.

use parking_lot::Mutex;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct Load(Mutex<Count>);

#[derive(Default)]
struct Count {
    running: usize,
    last_ended: Option<Instant>,
}

/// Counts a call for as long as it lives.
pub(crate) struct Counted<'l>(&'l Load);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let mut count = self.0.0.lock();
        count.running -= 1;
        count.last_ended = Some(Instant::now());
    }
}

impl Load {
    pub fn count_call(&self) -> Counted<'_> {
        self.0.lock().running += 1;
        Counted(self)
    }

    pub fn has_running_call(&self) -> bool {
        self.0.lock().running > 0
    }

    pub fn time_since_last_call(&self) -> Option<Duration> {
        Some(self.0.lock().last_ended?.elapsed())
    }
}
