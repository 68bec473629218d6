//! Gets the browser's cookies onto the disk.

use marlin_cdp::commands::SetCookies;
use serde_json::json;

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
