//! Gives a tab another size, device, place or network, and remembers what the browser last
//! accepted.

use crate::error::{Error, Result};
use crate::page::api::{AnswerLocation, GetViewport, IsZoomedIn, MeasureWidth, NextFrames};
use crate::page::types::PageWidth;
use crate::tab::device::Device;
use crate::tab::frames::Frames;
use marlin_cdp::Session;
use marlin_cdp::commands::{
    ClearDeviceMetrics, ClearLocation, EmulateNetwork, EmulateTouch, GetVersion, SetDeviceMetrics,
    SetEmulatedMedia, SetLocale, SetLocation, SetPageScale, SetTimezone, SetUserAgent,
};
use marlin_cdp::types::MediaFeature;
use parking_lot::Mutex;
use std::sync::Arc;

/// What is `None` is as the device has it, or else the browser.
#[derive(Debug, Clone, Default)]
pub struct Emulation {
    pub device: Option<Device>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub density: Option<f64>,
    pub color_scheme: Option<&'static str>,
    pub media: Option<&'static str>,
    /// Latitude and longitude.
    pub location: Option<[f64; 2]>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub is_offline: bool,
}

impl Emulation {
    pub fn is_print(&self) -> bool {
        self.media == Some("print")
    }

    /// In CSS pixels.
    pub fn screen_width(&self) -> Option<u32> {
        self.width.or(self.device.map(|device| device.size().0))
    }

    fn metrics(&self) -> Option<SetDeviceMetrics> {
        let width = self.screen_width();
        let height = self.height.or(self.device.map(|device| device.size().1));
        let density = self.density.or(self.device.map(Device::density));
        // Zero leaves a measure as it is.
        (width.or(height).is_some() || density.is_some()).then(|| SetDeviceMetrics {
            width: width.unwrap_or(0),
            height: height.unwrap_or(0),
            device_scale_factor: density.unwrap_or(0.0),
            mobile: self.device.is_some(),
        })
    }

    fn network(&self) -> EmulateNetwork {
        EmulateNetwork {
            offline: self.is_offline,
            latency: 0,
            download_throughput: -1,
            upload_throughput: -1,
        }
    }

    fn touch(&self) -> EmulateTouch {
        EmulateTouch {
            enabled: self.device.is_some(),
            max_touch_points: 5,
        }
    }

    fn user_agent(&self, product: &str) -> SetUserAgent {
        SetUserAgent {
            user_agent: self
                .device
                .map(|device| device.user_agent(product))
                .unwrap_or_default(),
            accept_language: self.locale.clone(),
            user_agent_metadata: self.device.map(Device::client_hints),
        }
    }

    fn locale(&self) -> SetLocale {
        SetLocale {
            locale: self.locale.clone().unwrap_or_default(),
        }
    }

    fn timezone(&self) -> SetTimezone {
        SetTimezone {
            timezone_id: self.timezone.clone().unwrap_or_default(),
        }
    }

    /// Whether a frame in another process has to be told of it.
    fn concerns_frames(&self) -> bool {
        self.device.is_some() || self.locale.is_some() || self.timezone.is_some() || self.is_offline
    }
}

#[derive(Default)]
struct State {
    current: Emulation,
    /// The browser's name and version, once the tab has emulated something.
    product: String,
}

pub struct Emulator {
    frames: Arc<Frames>,
    state: Mutex<State>,
}

impl Emulator {
    pub(crate) fn new(frames: Arc<Frames>) -> Self {
        Self {
            frames,
            state: Mutex::default(),
        }
    }

    pub fn emulation(&self) -> Emulation {
        self.state.lock().current.clone()
    }

    pub(crate) fn has_touch(&self) -> bool {
        self.state.lock().current.device.is_some()
    }

    /// For a frame's new process, before it runs.
    pub(crate) fn set_up(&self, session: &Session) {
        if self.state.lock().current.concerns_frames() {
            self.tell_frame(session);
        }
    }

    fn tell_frame(&self, session: &Session) {
        let State { current, product } = &*self.state.lock();
        session.send_no_reply(current.locale());
        session.send_no_reply(current.timezone());
        session.send_no_reply(current.user_agent(product));
        session.send_no_reply(current.touch());
        session.send_no_reply(current.network());
    }

    /// A device shows only a part of a page that is wider than its screen. Points, boxes and
    /// pictures agree only while all of the page's viewport is in view.
    pub async fn zoom_out(&self) -> Result<()> {
        if !self.has_touch() {
            return Ok(());
        }
        let zooming = async {
            let world = self.frames.top_world().await;
            if world.call(IsZoomedIn {}).await? {
                // The browser raises this to the least that the page allows.
                let least = SetPageScale {
                    page_scale_factor: 0.01,
                };
                self.frames.session().send(least).await?;
                world.call(NextFrames { count: 2 }).await?;
            }
            Ok(())
        };
        match self.frames.unless_leaving(zooming).await {
            None | Some(Err(Error::DocumentReplaced)) => Ok(()),
            Some(zoomed) => zoomed,
        }
    }

    /// `None` if the page is being left.
    pub async fn measure_width(&self) -> Option<PageWidth> {
        let measuring = self.frames.current_top_world()?.call(MeasureWidth {});
        self.frames.unless_leaving(measuring).await?.ok()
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

    /// These two hold for a whole process, so the browser refuses them if another tab there has set
    /// them. A refusal changes nothing.
    async fn set_region(&self, old: &Emulation, new: &Emulation) -> Result<()> {
        let session = self.frames.session();
        let refused = |setting| {
            move |error| match error {
                marlin_cdp::Error::Refused { message, .. } => Error::NotEmulated {
                    setting,
                    reason: message,
                },
                other => other.into(),
            }
        };
        if new.timezone != old.timezone {
            session
                .send(new.timezone())
                .await
                .map_err(refused("timezone"))?;
        }
        if new.locale != old.locale
            && let Err(error) = session.send(new.locale()).await
        {
            session.send_no_reply(old.timezone());
            return Err(refused("locale")(error));
        }
        Ok(())
    }

    /// Returns the size of the viewport, or on a device that of its screen.
    pub async fn emulate(&self, emulation: Emulation) -> Result<(f64, f64)> {
        let session = self.frames.session();
        let old = self.emulation();
        self.set_region(&old, &emulation).await?;
        let product = session.root().send(GetVersion {}).await?.product;
        let metrics = emulation.metrics();
        match metrics.clone() {
            Some(metrics) => session.send(metrics).await?,
            None => session.send(ClearDeviceMetrics {}).await?,
        };
        let features = vec![MediaFeature {
            name: "prefers-color-scheme",
            value: emulation.color_scheme.unwrap_or_default(),
        }];
        let media = emulation.media.unwrap_or_default();
        session.send(SetEmulatedMedia { media, features }).await?;
        let concerns_frames = old.concerns_frames() || emulation.concerns_frames();
        if concerns_frames {
            session.send(emulation.user_agent(&product)).await?;
            session.send(emulation.touch()).await?;
            session.send(emulation.network()).await?;
        }
        // A page that may know the real location asks the browser, and not Marlin.
        if old.location.is_some() && emulation.location.is_none() {
            session.send(ClearLocation {}).await?;
        }
        if let Some(location) = emulation.location.filter(|&new| Some(new) != old.location) {
            let [latitude, longitude] = location;
            session
                .send(SetLocation {
                    latitude,
                    longitude,
                    accuracy: 10.0,
                })
                .await?;
            for world in self.frames.worlds() {
                world.call_no_reply(AnswerLocation { id: None, location });
            }
        }
        *self.state.lock() = State {
            current: emulation,
            product,
        };
        if concerns_frames {
            for frame in &self.frames.sessions()[1..] {
                self.tell_frame(frame);
            }
        }

        self.size_if_unsized().await?;
        let world = self.frames.top_world().await;
        world.call(NextFrames { count: 2 }).await?;
        if let Some(screen) = metrics.filter(|metrics| metrics.mobile) {
            return Ok((screen.width.into(), screen.height.into()));
        }
        let viewport = world.call(GetViewport {}).await?;
        Ok((viewport.width, viewport.height))
    }
}
