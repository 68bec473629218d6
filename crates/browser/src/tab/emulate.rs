//! Gives a tab another size, colour scheme or medium, and remembers what the browser last accepted.

use crate::error::Result;
use crate::page::api::{GetViewport, NextFrames};
use crate::tab::frames::Frames;
use marlin_cdp::commands::{ClearDeviceMetrics, SetDeviceMetrics, SetEmulatedMedia};
use marlin_cdp::types::MediaFeature;
use parking_lot::Mutex;
use std::sync::Arc;

/// What is `None` is as the browser has it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Emulation {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub density: Option<f64>,
    pub color_scheme: Option<&'static str>,
    pub media: Option<&'static str>,
}

impl Emulation {
    pub fn is_print(&self) -> bool {
        self.media == Some("print")
    }
}

pub struct Emulator {
    frames: Arc<Frames>,
    current: Mutex<Emulation>,
}

impl Emulator {
    pub(crate) fn new(frames: Arc<Frames>) -> Self {
        Self {
            frames,
            current: Mutex::default(),
        }
    }

    pub fn emulation(&self) -> Emulation {
        *self.current.lock()
    }

    /// A tab that was discarded or restored has no size until it has been in front.
    pub(crate) async fn size_if_unsized(&self) -> Result<()> {
        let viewport = self.frames.top_world().await.call(GetViewport {}).await?;
        if viewport.width == 0.0 {
            let metrics = SetDeviceMetrics {
                width: 1280,
                height: 720,
                ..SetDeviceMetrics::default()
            };
            self.frames.session().send(metrics).await?;
        }
        Ok(())
    }

    /// Returns the size of the viewport.
    pub async fn emulate(&self, emulation: Emulation) -> Result<(f64, f64)> {
        let session = self.frames.session();
        let Emulation {
            width,
            height,
            density,
            color_scheme,
            media,
        } = emulation;
        if width.is_none() && height.is_none() && density.is_none() {
            session.send(ClearDeviceMetrics {}).await?;
        } else {
            // Zero leaves a measure as it is.
            let metrics = SetDeviceMetrics {
                width: width.unwrap_or(0),
                height: height.unwrap_or(0),
                device_scale_factor: density.unwrap_or(0.0),
                mobile: false,
            };
            session.send(metrics).await?;
        }
        let features = vec![MediaFeature {
            name: "prefers-color-scheme",
            value: color_scheme.unwrap_or_default(),
        }];
        session
            .send(SetEmulatedMedia {
                media: media.unwrap_or_default(),
                features,
            })
            .await?;
        *self.current.lock() = emulation;
        self.size_if_unsized().await?;
        let world = self.frames.top_world().await;
        world.call(NextFrames { count: 2 }).await?;
        let viewport = world.call(GetViewport {}).await?;
        Ok((viewport.width, viewport.height))
    }
}
