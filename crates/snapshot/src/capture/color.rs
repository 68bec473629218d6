//! Computed colours, as far as is needed to tell whether one shows on another.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A difference of this much in a channel, out of 255, is not seen.
const UNSEEN: u32 = 8;

/// The default is transparent.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Color {
    /// Red, green and blue. For a colour of another space it is a hash of how that is written.
    channels: [u8; 3],
    is_rgb: bool,
    alpha: u8,
}

impl Color {
    pub const WHITE: Self = Self {
        channels: [255; 3],
        is_rgb: true,
        alpha: 255,
    };

    /// Chromium writes `rgb(1, 2, 3)`, `rgba(1, 2, 3, 0.5)` or, say, `oklch(0.5 0.1 20 / 0.5)`.
    pub fn parse(text: &str) -> Self {
        let Some((space, values)) = text.trim_end_matches(')').split_once('(') else {
            return Self::default();
        };
        let (values, alpha) = match space {
            "rgba" => values.rsplit_once(", "),
            _ => values.split_once(" / "),
        }
        .unwrap_or((values, "1"));
        let is_rgb = matches!(space, "rgb" | "rgba");
        let channels = if is_rgb {
            let mut values = values.split(", ").map(str::parse);
            std::array::from_fn(|_| values.next().and_then(Result::ok).unwrap_or_default())
        } else {
            let mut hasher = DefaultHasher::new();
            (space, values).hash(&mut hasher);
            let [first, second, third, ..] = hasher.finish().to_le_bytes();
            [first, second, third]
        };
        Self {
            channels,
            is_rgb,
            alpha: (alpha.parse().unwrap_or(1.0f32) * 255.0).round() as u8,
        }
    }

    pub fn is_clear(self) -> bool {
        u32::from(self.alpha) <= UNSEEN
    }

    pub fn is_opaque(self) -> bool {
        self.alpha == u8::MAX
    }

    /// Whether drawing it on an opaque colour changes nothing that can be seen.
    pub fn vanishes_on(self, under: Self) -> bool {
        let is_near = |(own, other): (u8, u8)| {
            u32::from(own.abs_diff(other)) * u32::from(self.alpha) <= UNSEEN * 255
        };
        match (self.is_rgb, under.is_rgb) {
            _ if self.is_clear() => true,
            (true, true) => self.channels.into_iter().zip(under.channels).all(is_near),
            (false, false) => self.channels == under.channels,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_colour_that_changes_nothing_vanishes() {
        for (ink, under, vanishes) in [
            ("rgb(255, 255, 255)", "rgb(250, 250, 250)", true),
            ("rgb(255, 255, 255)", "rgb(238, 238, 238)", false),
            ("rgba(0, 0, 0, 0.02)", "rgb(255, 255, 255)", true),
            ("rgba(0, 0, 0, 0.2)", "rgb(255, 255, 255)", false),
            ("rgb(255, 0, 0)", "rgb(0, 0, 255)", false),
            ("oklch(0.5 0.1 20 / 0.5)", "oklch(0.5 0.1 20)", true),
            ("oklch(0.9 0.1 20)", "oklch(0.5 0.1 20)", false),
            ("oklch(0.9 0.1 20 / 0)", "rgb(0, 0, 0)", true),
            ("oklch(0.9 0.1 20)", "rgb(0, 0, 0)", false),
        ] {
            let found = Color::parse(ink).vanishes_on(Color::parse(under));
            assert_eq!(found, vanishes, "{ink} on {under}");
        }
    }
}
