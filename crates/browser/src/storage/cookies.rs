//! Gives the browser cookies, and gets its own onto the disk.

use marlin_cdp::commands::SetCookies;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A cookie from outside the browser, in the protocol's own form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewCookie {
    pub name: String,
    pub value: String,
    /// With a dot in front, subdomains get the cookie too.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// In seconds since 1970. A session's cookie has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Value>,
}

/// Chromium writes cookies every 30 s, or once this many changes are waiting.
const COOKIE_BATCH: usize = 512;

/// No command asks for a write, so this one changes a cookie of no site until a batch is full, and
/// leaves it expired.
pub(crate) fn flush_command() -> SetCookies {
    // Each new value is a removal and an addition.
    let last = COOKIE_BATCH / 2;
    let cookie = |number: usize| {
        let expires = if number == last { 1 } else { i32::MAX };
        json!({ "name": "flush", "value": number.to_string(), "url": "http://marlin.invalid/", "expires": expires })
    };
    SetCookies {
        cookies: (0..=last).map(cookie).collect(),
    }
}
