//! Addresses that the browser would hand to another program, after a prompt that takes all input.

use marlin_cdp::events::RequestPaused;
use url::Url;

/// `page/prompts.js` has the same list.
const OWN_SCHEMES: [&str; 15] = [
    "http",
    "https",
    "ws",
    "wss",
    "file",
    "filesystem",
    "data",
    "blob",
    "about",
    "javascript",
    "view-source",
    "devtools",
    "edge",
    "brave",
    "chrome",
];

pub(crate) fn is_for_program(address: &str) -> bool {
    // Most addresses are settled without parsing them, and one of data can be long.
    let is_own = |scheme: &str| OWN_SCHEMES.contains(&scheme) || scheme.starts_with("chrome-");
    !address
        .split_once(':')
        .is_some_and(|(scheme, _)| is_own(scheme))
        && Url::parse(address).is_ok_and(|url| !is_own(url.scheme()))
}

/// The address that a held response redirects to, if that is another program's.
pub(crate) fn redirect_to_program(paused: &RequestPaused) -> Option<&str> {
    let is_redirect = matches!(paused.response_status_code?, 301..=303 | 307 | 308);
    let location = paused
        .response_headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case("location"))?;
    (is_redirect && is_for_program(&location.value)).then_some(&location.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_foreign_scheme_is_a_programs() {
        for address in ["meetapp://room/42", "mailto:kit@example.org", " TEL:+1555"] {
            assert!(is_for_program(address), "{address}");
        }
        for address in [
            "HTTPS://example.org",
            "/next?at=12:30",
            "//host:80/",
            "chrome-extension://a/",
            "",
        ] {
            assert!(!is_for_program(address), "{address}");
        }
    }
}
