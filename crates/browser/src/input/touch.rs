//! Taps and long presses, for a tab that emulates a touch screen.

use crate::error::Result;
use crate::input::dispatch::dispatch;
use crate::page::types::Point;
use crate::tab::frames::Frames;
use marlin_cdp::commands::TouchEvent;
use parking_lot::Mutex;
use serde_json::json;
use std::time::Duration;
use tokio::time::{Instant, sleep, sleep_until};

/// Two taps within this time and distance are a double tap to the browser.
const DOUBLE_TAP_TIME: Duration = Duration::from_millis(450);
const DOUBLE_TAP_DISTANCE: f64 = 80.0;

#[derive(Default)]
pub(super) struct Finger {
    last_tap: Mutex<Option<(Point, Instant)>>,
}

impl Finger {
    pub async fn tap(&self, frames: &Frames, at: Point, count: usize) -> Result<()> {
        self.part_from_last_tap(at).await;
        let events = (0..count).flat_map(|_| [down(at), lifted("touchEnd")]);
        let tapped = dispatch(frames, events).await;
        *self.last_tap.lock() = Some((at, Instant::now()));
        tapped
    }

    pub async fn hold(&self, frames: &Frames, at: Point, time: Duration) -> Result<()> {
        self.part_from_last_tap(at).await;
        let mut contact = Contact(Some(frames));
        dispatch(frames, [down(at)]).await?;
        sleep(time).await;
        contact.0 = None;
        dispatch(frames, [lifted("touchEnd")]).await
    }

    async fn part_from_last_tap(&self, at: Point) {
        let last = *self.last_tap.lock();
        if let Some((point, time)) = last
            && (point.x - at.x).hypot(point.y - at.y) < DOUBLE_TAP_DISTANCE
        {
            sleep_until(time + DOUBLE_TAP_TIME).await;
        }
    }
}

/// Cancels the touch if the call ends while the finger is down.
struct Contact<'t>(Option<&'t Frames>);

impl Drop for Contact<'_> {
    fn drop(&mut self) {
        if let Some(frames) = self.0 {
            frames.session().send_no_reply(lifted("touchCancel"));
        }
    }
}

fn down(at: Point) -> TouchEvent {
    TouchEvent {
        r#type: "touchStart",
        touch_points: vec![json!({ "x": at.x, "y": at.y })],
    }
}

fn lifted(r#type: &'static str) -> TouchEvent {
    TouchEvent {
        r#type,
        touch_points: Vec::new(),
    }
}
