//! Waits for the top document to change, outside any action.

use crate::page::api::{GetRedraw, NextChange, NextMutation, UntilQuiet};
use crate::page::types::Redraw;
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

    /// Of all frames, in the action that is going on.
    pub async fn redraw(self) -> Redraw {
        let answers = self
            .frames
            .unless_leaving(self.frames.ask_all(|_| GetRedraw {}))
            .await;
        let mut all = Redraw::default();
        for redraw in answers
            .into_iter()
            .flatten()
            .filter_map(|(_, redraw)| redraw)
        {
            all.is_restyled |= redraw.is_restyled;
            all.is_on_canvas |= redraw.is_on_canvas;
            all.selected.push_str(&redraw.selected);
        }
        all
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
