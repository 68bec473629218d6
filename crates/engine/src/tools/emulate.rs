//! Making a tab stand in for another screen, device, place or network.

use super::prelude::*;
use crate::observe::site_check;
use marlin_browser::{Device, Emulation};

/// Emulate a device, size or place in this tab; replies then tell of overflow and errors. No arguments resets.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Emulate {
    device: Option<DeviceName>,
    width: Option<u32>,
    height: Option<u32>,
    scale: Option<f64>,
    color_scheme: Option<ColorScheme>,
    media: Option<Media>,
    /// lat,lon
    location: Option<String>,
    locale: Option<String>,
    timezone: Option<String>,
    offline: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DeviceName {
    Phone,
    Tablet,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ColorScheme {
    Light,
    Dark,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Media {
    Screen,
    Print,
}

impl Emulate {
    /// What is not named stays as it was, but a device brings its own size.
    fn on_top_of(&self, mut old: Emulation) -> Result<Emulation> {
        if *self == Self::default() {
            return Ok(Emulation::default());
        }
        if self.device.is_some() {
            (old.width, old.height, old.density) = (None, None, None);
        }
        let device = self.device.map(|device| match device {
            DeviceName::Phone => Device::Phone,
            DeviceName::Tablet => Device::Tablet,
        });
        let color_scheme = self.color_scheme.map(|scheme| match scheme {
            ColorScheme::Light => "light",
            ColorScheme::Dark => "dark",
        });
        let media = self.media.map(|media| match media {
            Media::Screen => "screen",
            Media::Print => "print",
        });
        let location = self.location.as_deref().map(parse_location).transpose()?;
        let locale = self.locale.as_deref().map(parse_locale).transpose()?;
        let timezone = self.timezone.as_deref().map(parse_timezone).transpose()?;
        Ok(Emulation {
            device: device.or(old.device),
            width: self.width.or(old.width),
            height: self.height.or(old.height),
            density: self.scale.or(old.density),
            color_scheme: color_scheme.or(old.color_scheme),
            media: media.or(old.media),
            location: location.or(old.location),
            locale: locale.or(old.locale),
            timezone: timezone.or(old.timezone),
            is_offline: self.offline.unwrap_or(old.is_offline),
        })
    }
}

impl Tool for Emulate {
    const NAME: &str = "emulate";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        self.on_top_of(Emulation::default())?;
        let fits = [self.width, self.height]
            .into_iter()
            .flatten()
            .all(|side| (100..=8000).contains(&side))
            && self.scale.is_none_or(|scale| (0.5..=4.0).contains(&scale));
        fits.then_some(Intent::Browse).ok_or_else(|| {
            Failure::argument("width and height must be from 100 to 8000, and scale from 0.5 to 4")
        })
    }
}

impl InputTool for Emulate {
    const START: Start = Start::OnAnyPage;

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let old = tab.emulator().emulation();
        let new = self.on_top_of(old.clone())?;
        // The wallets' profiles know their screens only as a desktop in the owner's language has
        // them.
        if tab.extension().is_some() && (new.device.is_some() || new.locale.is_some()) {
            return Err(Failure::argument(
                "device and locale do not work on an extension's page; use width and height",
            ));
        }
        let (width, height) = tab.emulator().emulate(new.clone()).await?;
        cx.reply.say(format!(
            "The viewport is {width}x{height}{}",
            describe(&new)
        ));
        if tab.is_blank() || tab.navigator().load_failure().is_some() {
            return Ok(Show::Nothing);
        }
        if (old.device, &old.locale) != (new.device, &new.locale) {
            cx.reply.say("... the page was loaded as before; reload it if its server or script should see the change");
        }
        site_check::start_over(cx.observer, tab);
        Ok(Show::ChangesIfAny)
    }
}

fn describe(emulation: &Emulation) -> String {
    let parts = [
        emulation
            .device
            .map(|device| format!("a {} with touch", device.name())),
        emulation.color_scheme.map(str::to_owned),
        emulation.media.map(str::to_owned),
        emulation
            .location
            .map(|[latitude, longitude]| format!("at {latitude},{longitude}")),
        emulation.locale.clone(),
        emulation.timezone.clone(),
        emulation.is_offline.then(|| "offline".to_owned()),
    ];
    parts
        .into_iter()
        .flatten()
        .map(|part| format!(", {part}"))
        .collect()
}

fn parse_location(text: &str) -> Result<[f64; 2]> {
    let degrees = |text: &str, most: f64| {
        text.trim()
            .parse()
            .ok()
            .filter(|angle: &f64| angle.abs() <= most)
    };
    text.split_once(',')
        .and_then(|(latitude, longitude)| {
            Some([degrees(latitude, 90.0)?, degrees(longitude, 180.0)?])
        })
        .ok_or_else(|| {
            Failure::argument(
                "location is a latitude and a longitude in degrees, such as \"52.52,13.405\"",
            )
        })
}

fn parse_locale(text: &str) -> Result<String> {
    let tag = text.trim().replace('_', "-");
    let language = tag.split('-').next().unwrap_or_default();
    let is_subtag = |part: &str| {
        (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let is_language = (2..=3).contains(&language.len())
        && language.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_language && tag.len() <= 60 && tag.split('-').all(is_subtag) {
        Ok(tag)
    } else {
        Err(Failure::argument("locale is a language tag, such as de-DE"))
    }
}

/// Only the browser knows which zones there are.
fn parse_timezone(text: &str) -> Result<String> {
    let name = text.trim();
    if (1..=60).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_graphic()) {
        Ok(name.to_owned())
    } else {
        Err(Failure::argument(
            "timezone is an IANA name, such as America/New_York",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_two_angles_on_the_globe() {
        assert_eq!(parse_location("-33.86, 151.2").unwrap(), [-33.86, 151.2]);
        for wrong in ["Berlin", "52.5", "91,0", "0,181", "52,5,13,4", "NaN,0"] {
            assert!(parse_location(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_locale_is_one_language_tag() {
        assert_eq!(parse_locale("pt_BR").unwrap(), "pt-BR");
        for wrong in ["", "German", "de-", "de,en", "de-DE\r\nx: y"] {
            assert!(parse_locale(wrong).is_err(), "{wrong}");
        }
    }
}
