//! One viewer's live video of a tab. The screencast runs at full size only while there is a viewer.

use crate::tab::Tab;
use crate::video::screencaster::{FrameReceiver, VideoFrame};
use std::sync::Arc;

pub struct Screencast {
    pub tab: Arc<Tab>,
    frames: Option<FrameReceiver>,
}

impl Screencast {
    pub fn start(tab: Arc<Tab>) -> Self {
        let frames = Some(tab.screencaster().subscribe());
        tab.power().wake();
        // A still page sends a frame only at the start.
        tab.power().restart_screencast();
        Self { tab, frames }
    }

    /// The newest frame that this viewer has not had. A slow viewer skips frames and never falls
    /// behind.
    pub async fn next(&mut self) -> Arc<VideoFrame> {
        let frames = self.frames.as_mut().expect("it is taken only in the drop");
        loop {
            frames.changed().await.expect("the tab holds the sender");
            if let Some(frame) = frames.borrow_and_update().clone() {
                return frame;
            }
        }
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.frames = None;
        if !self.tab.screencaster().is_watched() {
            self.tab.screencaster().forget_frame();
            self.tab.power().restart_screencast();
        }
    }
}
