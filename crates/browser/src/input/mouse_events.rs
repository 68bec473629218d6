//! The protocol's events for a mouse.

use crate::page::types::Point;
use marlin_cdp::commands::MouseEvent;

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

impl Button {
    fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Middle => "middle",
        }
    }

    /// Its bit in `MouseEvent.buttons`.
    fn bit(self) -> u8 {
        match self {
            Self::Left => 1,
            Self::Right => 2,
            Self::Middle => 4,
        }
    }
}

pub(super) fn moved(to: Point) -> MouseEvent {
    MouseEvent {
        r#type: "mouseMoved",
        x: to.x,
        y: to.y,
        ..MouseEvent::default()
    }
}

pub(super) fn pressed(at: Point, button: Button) -> MouseEvent {
    MouseEvent {
        r#type: "mousePressed",
        button: Some(button.name()),
        buttons: button.bit(),
        click_count: 1,
        force: 0.5,
        ..moved(at)
    }
}

pub(super) fn released(at: Point, button: Button) -> MouseEvent {
    MouseEvent {
        r#type: "mouseReleased",
        buttons: 0,
        force: 0.0,
        ..pressed(at, button)
    }
}

pub(super) fn wheel(at: Point, by: Point) -> MouseEvent {
    MouseEvent {
        r#type: "mouseWheel",
        delta_x: Some(by.x),
        delta_y: Some(by.y),
        ..moved(at)
    }
}
