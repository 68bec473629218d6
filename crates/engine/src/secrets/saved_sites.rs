//! Cookies and local storage as other tools save them: Playwright's storage state, and Netscape's
//! cookie file. No complaint quotes the file, whose values are sessions.

use marlin_browser::NewCookie;
use marlin_policy::site_of;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};
use url::{Host, Url};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedSites {
    pub(crate) cookies: Vec<NewCookie>,
    /// Each origin's names and values.
    pub(crate) storage: Vec<(String, Vec<(String, String)>)>,
    /// How many cookies were left out for their age.
    pub expired: usize,
    /// The file holds databases too, which are left out.
    pub has_databases: bool,
}

#[derive(Deserialize)]
struct StorageState {
    #[serde(default)]
    cookies: Vec<StateCookie>,
    #[serde(default)]
    origins: Vec<StateOrigin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StateCookie {
    name: String,
    value: String,
    domain: String,
    path: Option<String>,
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    same_site: Option<String>,
    partition_key: Option<String>,
    #[serde(rename = "_crHasCrossSiteAncestor")]
    has_cross_site_ancestor: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StateOrigin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<StateItem>,
    #[serde(default, rename = "indexedDB")]
    databases: Vec<Value>,
}

#[derive(Deserialize)]
struct StateItem {
    name: String,
    value: String,
}

impl SavedSites {
    /// `now` is in seconds since 1970.
    pub fn parse(text: &str, now: f64) -> Result<Self, String> {
        let mut saved = match text.trim_start().chars().next() {
            Some('{') => read_storage_state(text)?,
            Some('[') => return Err("it is a JSON list; save a Netscape cookie file, or Playwright's storage state, which is an object with cookies and origins".into()),
            _ => read_cookie_file(text)?,
        };
        // Of two cookies with one name and place, the later counts.
        let mut seen = HashSet::new();
        saved.cookies.reverse();
        saved.cookies.retain(|cookie| {
            let partition = cookie.partition_key.as_ref().map(Value::to_string);
            seen.insert((
                cookie.domain.clone(),
                cookie.path.clone(),
                cookie.name.clone(),
                partition,
            ))
        });
        saved.cookies.reverse();
        // Setting one of these would delete the desk's own.
        saved.expired = saved
            .cookies
            .extract_if(.., |cookie| cookie.expires.is_some_and(|end| end <= now))
            .count();
        match (saved.cookies.len() + saved.storage.len(), saved.expired) {
            (0, 0) => Err("it holds no cookies and no local storage".into()),
            (0, _) => Err("all of its cookies have expired; sign in and save it again".into()),
            _ => Ok(saved),
        }
    }

    /// One address for each host that the file has something for.
    pub(crate) fn addresses(&self) -> BTreeSet<String> {
        let of_cookies = self
            .cookies
            .iter()
            .map(|cookie| format!("http://{}", cookie.domain.trim_start_matches('.')));
        of_cookies
            .chain(self.storage.iter().map(|(origin, _)| origin.clone()))
            .collect()
    }

    pub(crate) fn sites(&self) -> BTreeSet<String> {
        self.addresses()
            .iter()
            .filter_map(|address| site_of(address))
            .collect()
    }
}

/// As the browser writes a cookie's domain. Python and curl put a port after the host.
fn cookie_domain(text: &str, has_subdomains: bool) -> Option<String> {
    let host = text.trim().trim_start_matches('.');
    let url = Url::parse(&format!("http://{host}"))
        .ok()
        .filter(|_| !host.contains(['/', '@', '?']))?;
    Some(match url.host()? {
        Host::Domain(name) if has_subdomains => format!(".{name}"),
        host => host.to_string(),
    })
}

fn read_storage_state(text: &str) -> Result<SavedSites, String> {
    let json = &mut serde_json::Deserializer::from_str(text);
    let state: StorageState = serde_path_to_error::deserialize(&mut *json).map_err(|error| {
        let line = error.inner().line();
        match error.inner().is_data() {
            true => format!(
                "line {line}: {} is not as in Playwright's storage state",
                error.path()
            ),
            false => format!("line {line} is not valid JSON"),
        }
    })?;
    json.end().map_err(|error| {
        format!(
            "line {} comes after the end of the storage state",
            error.line()
        )
    })?;

    let mut saved = SavedSites::default();
    for (index, cookie) in state.cookies.into_iter().enumerate() {
        let domain = cookie_domain(&cookie.domain, cookie.domain.starts_with('.'));
        let is_cross_site = cookie.has_cross_site_ancestor.unwrap_or(true);
        saved.cookies.push(NewCookie {
            name: cookie.name,
            value: cookie.value,
            domain: domain.ok_or_else(|| format!("cookies[{index}].domain is not a host"))?,
            path: cookie.path.unwrap_or("/".into()),
            secure: cookie.secure,
            http_only: cookie.http_only,
            expires: cookie.expires.filter(|&end| end > 0.0),
            // Firefox and WebKit write None for a cookie that set nothing, which Chromium refuses
            // unless it is secure.
            same_site: cookie
                .same_site
                .filter(|rule| rule != "None" || cookie.secure),
            partition_key: cookie
                .partition_key
                .map(|top| json!({ "topLevelSite": top, "hasCrossSiteAncestor": is_cross_site })),
        });
    }
    for (index, stored) in state.origins.into_iter().enumerate() {
        let url = Url::parse(&stored.origin)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or_else(|| format!("origins[{index}].origin is not an http or https origin"))?;
        saved.has_databases |= !stored.databases.is_empty();
        let items: Vec<_> = stored
            .local_storage
            .into_iter()
            .map(|item| (item.name, item.value))
            .collect();
        if !items.is_empty() {
            saved
                .storage
                .push((url.origin().ascii_serialization(), items));
        }
    }
    Ok(saved)
}

fn read_cookie_file(text: &str) -> Result<SavedSites, String> {
    let mut saved = SavedSites::default();
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let line = line.trim_start();
        let (line, http_only) = line
            .strip_prefix("#HttpOnly_")
            .map_or((line, false), |rest| (rest, true));
        if !line.is_empty() && !line.starts_with('#') {
            let cookie = read_cookie_line(line)
                .map_err(|problem| format!("line {}: {problem}", index + 1))?;
            saved.cookies.push(NewCookie {
                http_only,
                ..cookie
            });
        }
    }
    Ok(saved)
}

fn read_cookie_line(line: &str) -> Result<NewCookie, &'static str> {
    let mut fields: Vec<_> = line.trim_end().split('\t').map(str::trim).collect();
    // An empty value loses its tab in many editors.
    if fields.len() == 6 {
        fields.push("");
    }
    let [domain, subdomains, path, secure, expires, name, value] = fields[..] else {
        return Err(
            "a Netscape cookie file has seven fields with tabs between them; if the tabs have become spaces, save it again",
        );
    };
    let flag = |text: &str| {
        text.to_lowercase()
            .parse::<bool>()
            .map_err(|_| "its second and fourth fields must be TRUE or FALSE")
    };
    let expires = match expires {
        "" => 0.0,
        seconds => seconds
            .parse()
            .ok()
            .filter(|end: &f64| end.is_finite())
            .ok_or("its fifth field must be seconds since 1970, or 0")?,
    };
    Ok(NewCookie {
        name: name.to_owned(),
        value: value.to_owned(),
        domain: cookie_domain(domain, flag(subdomains)?).ok_or("its first field must be a host")?,
        path: path.to_owned(),
        secure: flag(secure)?,
        expires: Some(expires).filter(|&end| end > 0.0),
        ..NewCookie::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const NOW: f64 = 1000.0;

    #[test]
    fn a_cookie_file_is_read_as_curl_and_editors_leave_it() {
        let file = "# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_Shop.example\tTRUE\t/\tTRUE\t0\tsid\ta=b c \r\n\
            localhost:3000\tfalse\t/app\tFALSE\t2000\tempty\r\n.shop.example\tTRUE\t/\tFALSE\t999\told\t1\r\n";
        let saved = SavedSites::parse(file, NOW).unwrap();
        let [sid, empty] = &saved.cookies[..] else {
            panic!("{saved:?}")
        };
        assert_eq!(
            (
                &*sid.domain,
                &*sid.value,
                sid.http_only,
                sid.secure,
                sid.expires
            ),
            (".shop.example", "a=b c", true, true, None)
        );
        assert_eq!(
            (&*empty.domain, &*empty.value, empty.expires),
            ("localhost", "", Some(2000.0))
        );
        assert_eq!(saved.expired, 1);
    }

    #[test]
    fn a_complaint_names_the_place_and_not_the_value() {
        for (file, place) in [
            (
                "# cookies\nshop.example FALSE / FALSE 0 sid hunter2",
                "line 2: ",
            ),
            (
                r#"{"cookies": [{"name": "a", "value": "b", "domain": "c", "expires": "hunter2"}]}"#,
                "cookies[0].expires",
            ),
            (
                r#"{"origins": [{"origin": "file:///hunter2"}]}"#,
                "origins[0].origin",
            ),
            ("{}", "no cookies"),
        ] {
            let problem = SavedSites::parse(file, NOW).unwrap_err();
            assert!(
                problem.contains(place) && !problem.contains("hunter2"),
                "{problem}"
            );
        }
    }

    proptest! {
        /// Or its session would not count as the owner's.
        #[test]
        fn every_cookie_that_is_read_has_a_site(domain in "[a-c.:1\\[\\]é@/ -]{0,12}", subdomains: bool) {
            if let Ok(saved) = SavedSites::parse(&format!("{domain}\t{subdomains}\t/\tFALSE\t0\ta\tb"), NOW) {
                prop_assert_eq!(saved.sites().len(), 1);
            }
        }
    }
}
