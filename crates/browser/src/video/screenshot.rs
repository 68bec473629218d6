//! Pictures of a page.

use crate::blocking::run_blocking;
use crate::error::Result;
use crate::page::api::GetViewport;
use crate::tab::emulate::Emulator;
use crate::tab::frames::Frames;
use crate::video::paint::{Mark, paint};
use crate::video::picture::size_of;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_cdp::commands::CaptureScreenshot;
use marlin_cdp::types::Clip;
use marlin_snapshot::Rect;
use std::io;

/// Models refuse larger pictures.
const LONGEST_SIDE: f64 = 2000.0;

#[derive(Debug, Clone, Copy)]
pub enum Region {
    Viewport,
    FullPage,
    /// In the coordinates of a capture.
    Area(Rect),
}

pub struct Screenshot {
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
    /// Pixels of the picture for each CSS pixel.
    pub scale: f64,
}

#[derive(Clone, Copy)]
pub struct Camera<'t> {
    frames: &'t Frames,
    emulator: &'t Emulator,
}

impl<'t> Camera<'t> {
    pub(crate) fn new(frames: &'t Frames, emulator: &'t Emulator) -> Self {
        Self { frames, emulator }
    }

    /// `captured` is the viewport of the capture that the marks and the region were measured in.
    pub async fn screenshot(
        self,
        region: Region,
        marks: &[Mark],
        captured: Rect,
    ) -> Result<Screenshot> {
        // A device draws a wide page smaller, unless it is asked for an area.
        let is_scaled = self.emulator.has_touch();
        self.emulator.zoom_out().await?;
        let view = self.frames.top_world().await.call(GetViewport {}).await?;
        let screen = Rect::new(
            view.x as f32,
            view.y as f32,
            view.width as f32,
            view.height as f32,
        );
        let page = Rect::new(
            0.0,
            0.0,
            view.scroll_width as f32,
            view.scroll_height as f32,
        );
        let area = match region {
            Region::Viewport => screen,
            Region::FullPage => page,
            Region::Area(area) => area.projected(captured, screen).intersection(page),
        };
        let width = f64::from(area.width().max(1.0));
        let height = f64::from(area.height().max(1.0));
        let scale = view.density.min(LONGEST_SIDE / width.max(height));
        let clip = Clip {
            x: area.left.into(),
            y: area.top.into(),
            width,
            height,
            scale: scale / view.density,
        };
        let command = CaptureScreenshot {
            optimize_for_speed: true,
            capture_beyond_viewport: area.intersection(screen) != area,
            clip: (area != screen || scale != view.density || is_scaled).then_some(clip),
        };
        let data = self.frames.send_when_active(command).await?.data;
        let marks = marks.to_vec();
        run_blocking(move || {
            let mut png = decode(data)?;
            let (width, height) = size_of(&png)?;
            if !marks.is_empty() {
                let picture = Rect::new(0.0, 0.0, width as f32, height as f32);
                png = paint(&png, &marks, |bounds| {
                    bounds.projected(captured, screen).projected(area, picture)
                })?;
            }
            Ok(Screenshot {
                png,
                width,
                height,
                scale,
            })
        })
        .await
    }
}

pub(super) fn decode(data: String) -> Result<Vec<u8>> {
    Ok(STANDARD.decode(data).map_err(io::Error::other)?)
}
