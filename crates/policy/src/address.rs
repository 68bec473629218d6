//! Reads an address as a person would type it.

use url::{Host, Url};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("that is not a web address ({0}); give one like https://example.org/ or a bare host")]
pub struct BadAddress(url::ParseError);

/// A bare host gets `https:`, or `http:` where it can only be local.
pub fn parse_address(typed: &str) -> Result<Url, BadAddress> {
    let typed = typed.trim();
    match Url::parse(typed) {
        Ok(url) if !is_host_and_port(&url) => return Ok(url),
        Err(error) if error != url::ParseError::RelativeUrlWithoutBase => {
            return Err(BadAddress(error));
        }
        _ => {}
    }
    if typed.starts_with('/') && !typed.starts_with("//") {
        return Err(BadAddress(url::ParseError::RelativeUrlWithoutBase));
    }
    let plain = Url::parse(&format!("http://{typed}")).map_err(BadAddress)?;
    let local = match plain.host() {
        Some(Host::Domain(name)) => !name.contains('.') || name.ends_with(".localhost"),
        _ => true,
    };
    if local {
        Ok(plain)
    } else {
        Url::parse(&format!("https://{typed}")).map_err(BadAddress)
    }
}

/// `localhost:3000/app` parses as the scheme `localhost`.
fn is_host_and_port(url: &Url) -> bool {
    let port = url.path().split('/').next().unwrap_or_default();
    !matches!(url.scheme(), "javascript" | "data" | "tel")
        && !url.has_host()
        && port.parse::<u16>().is_ok()
}

/// Scheme, host and port, or only the scheme where there is no host. It never holds a path or
/// credentials.
pub fn origin_of(url: &Url) -> String {
    match (url.origin(), url.host_str()) {
        (origin, _) if origin.is_tuple() => origin.ascii_serialization(),
        (_, Some(host)) => format!("{}://{host}", url.scheme()),
        _ => format!("{}:", url.scheme()),
    }
}

/// The origin of a typed web address.
pub fn parse_origin(typed: &str) -> Option<String> {
    parse_address(typed)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .map(|url| origin_of(&url))
}

/// What cookies are shared within: the registrable domain of an address or origin, or else its
/// host, on any port. An extension is a site of its own.
pub fn site_of(address: &str) -> Option<String> {
    let url = Url::parse(address.strip_prefix("blob:").unwrap_or(address)).ok()?;
    match (url.scheme(), url.host()?) {
        ("http" | "https" | "chrome-extension", Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            Some(psl::domain_str(name).unwrap_or(name).to_owned())
        }
        ("http" | "https", address) => Some(address.to_string()),
        _ => None,
    }
}

/// Whether a password for an origin may be sent to an address: that origin, or over HTTPS another
/// host of its site. Another port may be anyone's program, and plain HTTP anyone's to read.
pub fn may_receive_password(address: &str, origin: &str) -> bool {
    let is_standard = |address: &str| {
        Url::parse(address).is_ok_and(|url| url.scheme() == "https" && url.port().is_none())
    };
    parse_origin(address).is_some_and(|to| to == origin)
        || is_standard(address) && site_of(address).is_some_and(|to| Some(to) == site_of(origin))
}

/// A site is an origin's host with its subdomains, since those share its sign-in. A port that the
/// origin names must match.
pub fn is_on_site(url: &Url, origin: &str) -> bool {
    let Ok(site) = Url::parse(origin) else {
        return false;
    };
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let root = site.host_str().unwrap_or_default();
    let below = host.strip_suffix(root.trim_start_matches("www."));
    below.is_some_and(|below| below.is_empty() || below.ends_with('.'))
        && site.port().is_none_or(|port| url.port() == Some(port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_hosts_get_a_scheme() {
        for (typed, expected) in [
            ("example.org", "https://example.org/"),
            (" Example.org:8443/a?b ", "https://example.org:8443/a?b"),
            ("localhost:3000/app", "http://localhost:3000/app"),
            ("127.0.0.1:80", "http://127.0.0.1/"),
            ("[::1]:8080", "http://[::1]:8080/"),
            ("shop.localhost", "http://shop.localhost/"),
            ("about:blank", "about:blank"),
            ("javascript:1", "javascript:1"),
        ] {
            assert_eq!(parse_address(typed).unwrap().as_str(), expected);
        }
    }

    #[test]
    fn a_site_has_its_subdomains_and_no_look_alikes() {
        let is_on =
            |address: &str| is_on_site(&address.parse().unwrap(), "https://www.shop.example");
        assert!(
            [
                "https://shop.example/a",
                "http://m.shop.example./",
                "https://www.shop.example:8443/"
            ]
            .into_iter()
            .all(is_on)
        );
        assert!(
            ![
                "https://myshop.example/",
                "https://shop.example.evil.example/",
                "about:blank"
            ]
            .into_iter()
            .any(is_on)
        );
    }

    #[test]
    fn a_site_is_what_cookies_are_shared_within() {
        for (address, site) in [
            ("https://a.b.shop.co.uk./x", "shop.co.uk"),
            ("https://kit.github.io", "kit.github.io"),
            ("blob:http://app.localhost:3000/1", "app.localhost"),
            ("http://localhost:3000", "localhost"),
            ("http://127.0.0.1:9", "127.0.0.1"),
        ] {
            assert_eq!(site_of(address).as_deref(), Some(site));
        }
        assert_eq!(
            ["://", "about:blank", "data:text/html,a", "file:///a"].map(site_of),
            [None, None, None, None]
        );
    }

    #[test]
    fn other_text_is_an_error() {
        for typed in ["", "two words", "/etc/hosts", "http://"] {
            assert!(parse_address(typed).is_err(), "{typed}");
        }
    }
}
