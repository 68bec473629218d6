//! Gives a tab another size, colour scheme or medium.

use crate::{Result, Tab};
use marlin_cdp::commands::{ClearDeviceMetrics, SetDeviceMetrics, SetEmulatedMedia};
use marlin_cdp::types::MediaFeature;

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

impl Tab {
    pub fn emulation(&self) -> Emulation {
        self.state.borrow().emulation
    }

    /// A tab that was discarded or restored has no size until it has been in front.
    pub(crate) async fn size_if_unsized(&self) -> Result<()> {
        if self.top_world().await.viewport().await?.width == 0.0 {
            self.session.send(SetDeviceMetrics { width: 1280, height: 720, ..SetDeviceMetrics::default() }).await?;
        }
        Ok(())
    }

    /// Returns the size of the viewport.
    pub async fn emulate(&self, emulation: Emulation) -> Result<(f64, f64)> {
        let Emulation { width, height, density, color_scheme, media } = emulation;
        if width.is_none() && height.is_none() && density.is_none() {
            self.session.send(ClearDeviceMetrics {}).await?;
        } else {
            // Zero leaves a measure as it is.
            let (width, height, device_scale_factor) =
                (width.unwrap_or(0), height.unwrap_or(0), density.unwrap_or(0.0));
            self.session.send(SetDeviceMetrics { width, height, device_scale_factor, mobile: false }).await?;
        }
        let features = vec![MediaFeature { name: "prefers-color-scheme", value: color_scheme.unwrap_or_default() }];
        self.session.send(SetEmulatedMedia { media: media.unwrap_or_default(), features }).await?;
        self.state.send_modify(|state| state.emulation = emulation);
        self.size_if_unsized().await?;
        let world = self.top_world().await;
        world.next_frames(2).await?;
        world.viewport().await.map(|viewport| (viewport.width, viewport.height))
    }
}
