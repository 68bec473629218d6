//! Checks of an address that hold in the next run too.

use super::texts::LONGEST_TEXT;
use marlin_snapshot::text::cut;
use marlin_vault::MASK;
use serde_json::{Value, json};

/// A fragment with a slash is a route, and stays.
pub(super) fn without_anchor(address: &str) -> &str {
    match address.split_once('#') {
        Some((page, fragment)) if !fragment.contains('/') => page,
        _ => address,
    }
}

/// Queries, and parts of a path that are ids, tend to differ from one visit to the next.
pub(super) fn url_check(address: &str) -> Value {
    // A form that is turned down often comes back at a longer address.
    path_check(address, "($|[?#;])")
}

/// As [`url_check`], for any address under this one.
pub(super) fn prefix_check(address: &str) -> Value {
    path_check(address, "")
}

fn without_number(part: &str) -> &str {
    part.trim_end_matches(|last: char| last.is_ascii_digit())
}

/// `letter-1` may be `letter-2` in the next run.
fn with_any_number(part: &str) -> String {
    let stem = without_number(part);
    regex_lite::escape(stem) + if stem == part { "" } else { "\\d+" }
}

/// A short key in base64, such as `WzNd` or `Mw==`, may have no digit.
fn is_encoded(part: &str) -> bool {
    let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
    part.ends_with('=') || capitals > 1 && capitals * 4 >= part.len() && !part.contains('%')
}

/// Few words have a digit in its middle.
fn is_random(part: &str) -> bool {
    part.split(['-', '_']).any(|word| {
        word.len() >= 7 && !word.contains('%') && without_number(word).contains(char::is_numeric)
    })
}

fn path_check(address: &str, end: &str) -> Value {
    let Some(url) = url::Url::parse(address).ok().filter(url::Url::has_host) else {
        return json!({ "type": "url", "op": "contains", "value": cut(address, LONGEST_TEXT) });
    };
    let origin = &url[..url::Position::BeforePath];
    let route = url
        .fragment()
        .and_then(|fragment| fragment.split(['?', '=']).next())
        .filter(|route| !route.is_empty());
    let wildcard = |part: &str| match part.bytes().filter(u8::is_ascii_digit).count() {
        digits if digits > 0 && digits == part.len() => Some("\\d+"),
        digits => (digits >= 3 || part.contains(MASK) || is_encoded(part) || is_random(part))
            .then_some("[^/]+"),
    };
    let pattern = |path: &str| {
        let parts = path
            .split('/')
            .map(|part| wildcard(part).map_or_else(|| with_any_number(part), str::to_owned));
        parts.collect::<Vec<_>>().join("/")
    };
    // An anchor such as `#comment:2` ends in a number of its own.
    let route = route.map(|route| {
        if route.contains('/') {
            route
        } else {
            without_number(route)
        }
    });
    let route = route.map_or(end.into(), |route| format!(".*#{}", pattern(route)));
    json!({ "type": "url", "op": "~=", "value": format!("{}{}{route}", regex_lite::escape(origin), pattern(url.path())) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_with_few_digits_may_differ_too() {
        assert_eq!(
            url_check("http://host/u94kpbmR")["value"],
            "http://host/[^/]+($|[?#;])"
        );
        let check = url_check("http://host/v1/notebooks/nb-c7cbfvqnfgvavrk/save");
        assert_eq!(
            check["value"],
            r"http://host/v\d+/notebooks/[^/]+/save($|[?#;])"
        );
    }
}
