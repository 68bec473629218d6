//! Waits for the top document to change, outside any action.

use crate::page::api::{NextChange, NextMutation, UntilQuiet};
use crate::settle::effects::Effects;
use crate::tab::frames::Frames;
use std::time::Duration;
use tokio::time::{Instant, timeout};

#[derive(Clone, Copy)]
pub struct PageChanges<'t> {
    frames: &'t Frames,
    effects: &'t Effects,
}

impl<'t> PageChanges<'t> {
    pub(crate) fn new(frames: &'t Frames, effects: &'t Effects) -> Self {
        Self { frames, effects }
    }

    /// Ends when the document differs from its last capture, or after `most` for changes that
    /// cannot be observed.
    pub async fn next_change(self, most: Duration) {
        let call = NextChange {
            most_ms: most.as_millis() as u64,
        };
        let changed = async { self.frames.top_world().await.call(call).await };
        drop(timeout(most * 2, changed).await);
    }

    pub async fn next_mutation(self, most: Duration) {
        self.frames
            .wait_in_page(NextMutation {
                most_ms: most.as_millis() as u64,
            })
            .await;
    }

    /// Ends once the document has changed and then stood still, has not changed for `first`, or has
    /// opened a popup.
    pub async fn until_quiet(self, first: Duration) {
        let began = Instant::now();
        tokio::select! {
            () = self.frames.wait_in_page(UntilQuiet { first_ms: first.as_millis() as u64 }) => {}
            () = self.effects.until_popup(began) => {}
        }
    }
}
