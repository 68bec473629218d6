//! Runs a tab's screencast, and keeps its newest frame for as long as somebody watches.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_cdp::Session;
use marlin_cdp::commands::{AcknowledgeFrame, StartScreencast, StopScreencast};
use marlin_cdp::events::ScreencastFrame;
use std::sync::Arc;
use tokio::sync::watch;

const FULL: StartScreencast = StartScreencast {
    format: "jpeg",
    quality: 70,
    max_width: 1920,
    max_height: 1920,
    every_nth_frame: 1,
};
const TINY: StartScreencast = StartScreencast {
    format: "jpeg",
    quality: 1,
    max_width: 16,
    max_height: 16,
    every_nth_frame: 1000,
};

pub struct VideoFrame {
    pub jpeg: Vec<u8>,
    /// Of the viewport, in CSS pixels.
    pub width: u16,
    pub height: u16,
}

pub(super) type FrameReceiver = watch::Receiver<Option<Arc<VideoFrame>>>;

pub struct Screencaster {
    session: Session,
    /// Each viewer holds a receiver.
    newest: watch::Sender<Option<Arc<VideoFrame>>>,
}

impl Screencaster {
    pub(crate) fn new(session: Session) -> Self {
        Self {
            session,
            newest: watch::Sender::default(),
        }
    }

    pub fn is_watched(&self) -> bool {
        self.newest.receiver_count() > 0
    }

    pub(super) fn subscribe(&self) -> FrameReceiver {
        self.newest.subscribe()
    }

    pub(super) fn forget_frame(&self) {
        self.newest.send_replace(None);
    }

    pub(crate) fn start_for_viewers(&self) {
        self.session.send_no_reply(FULL);
    }

    /// A background tab draws only while a screencast runs, however small that is.
    pub(crate) fn start_to_keep_drawing(&self) {
        self.session.send_no_reply(TINY);
    }

    pub(crate) fn stop(&self) {
        self.session.send_no_reply(StopScreencast {});
    }

    /// Each frame is acknowledged at once. Chromium drops those that come while it waits, even the
    /// last of a change.
    pub(crate) fn handle_frame(&self, frame: &ScreencastFrame) {
        self.session.send_no_reply(AcknowledgeFrame {
            session_id: frame.session_id,
        });
        if self.is_watched()
            && let Ok(jpeg) = STANDARD.decode(&frame.data)
        {
            let width = frame.metadata.device_width as u16;
            let height = frame.metadata.device_height as u16;
            self.newest.send_replace(Some(Arc::new(VideoFrame {
                jpeg,
                width,
                height,
            })));
        }
    }
}
