//! Live video of a tab.

use crate::Tab;
use crate::tab::sleep::PowerState;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_cdp::commands::{AcknowledgeFrame, StartScreencast, StopScreencast};
use marlin_cdp::events::ScreencastFrame;
use std::sync::Arc;
use tokio::sync::watch;

pub struct VideoFrame {
    pub jpeg: Vec<u8>,
    /// Of the viewport, in CSS pixels.
    pub width: u16,
    pub height: u16,
}

/// A viewer's place at a tab's video. The tab is filmed in full only while there is one.
pub struct Screencast {
    pub tab: Arc<Tab>,
    pictures: Option<watch::Receiver<Option<Arc<VideoFrame>>>>,
}

impl Tab {
    pub fn screencast(self: &Arc<Self>) -> Screencast {
        let screencast = Screencast { tab: self.clone(), pictures: Some(self.pictures.subscribe()) };
        self.wake();
        // A still page sends a frame only at the start.
        self.restart_screencast();
        screencast
    }

    pub fn is_watched(&self) -> bool {
        self.pictures.receiver_count() > 0
    }

    /// With no viewer, the screencast only keeps the tab drawing: it is 16 pixels wide and takes one frame in a thousand.
    pub(crate) fn restart_screencast(&self) {
        let (quality, side, every_nth_frame) = if self.is_watched() { (70, 1920, 1) } else { (1, 16, 1000) };
        self.session.send_no_reply(StopScreencast {});
        if !self.is_watched() && matches!(self.rest(), PowerState::InFront(_)) {
            return;
        }
        self.session.send_no_reply(StartScreencast {
            format: "jpeg",
            quality,
            max_width: side,
            max_height: side,
            every_nth_frame,
        });
    }

    /// Each frame is acknowledged at once. Chromium drops those that come while it waits, even the last of a change.
    pub(crate) fn receive_frame(&self, frame: &ScreencastFrame) {
        self.session.send_no_reply(AcknowledgeFrame { session_id: frame.session_id });
        let (width, height) = (frame.metadata.device_width as u16, frame.metadata.device_height as u16);
        if let Some(Ok(jpeg)) = self.is_watched().then(|| STANDARD.decode(&frame.data)) {
            self.pictures.send_replace(Some(Arc::new(VideoFrame { jpeg, width, height })));
        }
    }
}

impl Screencast {
    /// The newest frame that this viewer has not had. A slow viewer skips frames and never falls behind.
    pub async fn next(&mut self) -> Arc<VideoFrame> {
        let pictures = self.pictures.as_mut().expect("it is taken only in the drop");
        loop {
            pictures.changed().await.expect("the tab holds the sender");
            if let Some(picture) = pictures.borrow_and_update().clone() {
                return picture;
            }
        }
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.pictures = None;
        if !self.tab.is_watched() {
            self.tab.pictures.send_replace(None);
            self.tab.restart_screencast();
        }
    }
}
