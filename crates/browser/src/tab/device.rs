//! The touch devices that a tab can stand in for.

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Device {
    Phone,
    Tablet,
}

impl Device {
    pub fn name(self) -> &'static str {
        match self {
            Self::Phone => "phone",
            Self::Tablet => "tablet",
        }
    }

    /// Width and height in CSS pixels, held upright.
    pub(super) fn size(self) -> (u32, u32) {
        match self {
            Self::Phone => (390, 844),
            Self::Tablet => (820, 1180),
        }
    }

    pub(super) fn density(self) -> f64 {
        match self {
            Self::Phone => 3.0,
            Self::Tablet => 2.0,
        }
    }

    /// That of Chrome on Android, since the page is drawn by Chromium in any case. `product` is the
    /// browser's, such as `Chrome/156.0.1.2`.
    pub(super) fn user_agent(self, product: &str) -> String {
        let version = product.split(['/', '.']).nth(1).unwrap_or_default();
        let mobile = if self == Self::Phone { "Mobile " } else { "" };
        format!(
            "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 {mobile}Safari/537.36"
        )
    }

    /// The brands are left out, so they stay the browser's own.
    pub(super) fn client_hints(self) -> Value {
        let is_phone = self == Self::Phone;
        json!({
            "platform": "Android",
            "platformVersion": "15.0.0",
            "architecture": "",
            "bitness": "",
            "model": "",
            "mobile": is_phone,
            "formFactors": [if is_phone { "Mobile" } else { "Tablet" }],
        })
    }
}
