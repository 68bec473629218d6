//! Keeps a password that Marlin has filled in from leaving for another site. A form is judged
//! before it is filled, but its target can change afterwards: by script, by the button that sends
//! it, or by a redirect.

use marlin_browser::TabId;
use marlin_policy::{may_receive_password, parse_origin};
use marlin_vault::{MASK, Scrubber};
use parking_lot::Mutex;
use std::collections::{HashSet, VecDeque};

const MOST_FILLS: usize = 100;
/// A shorter password, such as "admin", is in many an innocent request. It is looked for only in a
/// redirect's body.
const DISTINCTIVE: usize = 8;

/// What a request would tell the site that it goes to.
#[derive(Default, Clone, Copy)]
pub(crate) struct Outgoing<'r> {
    pub url: &'r str,
    pub body: &'r str,
    pub referrer: &'r str,
    /// The addresses of the pages that it comes from. A redirect, a reload or a page's own policy
    /// can leave none.
    pub sources: &'r [String],
    pub is_redirect: bool,
}

/// A request that was stopped.
pub(crate) struct Stray {
    /// Where its password was last filled in.
    pub tab: TabId,
    pub secret: String,
    pub origin: String,
}

struct Fill {
    tab: TabId,
    secret: String,
    password: Scrubber,
    is_distinctive: bool,
    /// Those that the secret is bound to, and any that the owner allowed for this form.
    origins: Vec<String>,
    /// Those that it was kept from. A reload or a move through the history asks again, from
    /// another page.
    barred: HashSet<String>,
}

impl Fill {
    fn is_for(&self, address: &str) -> bool {
        self.origins
            .iter()
            .any(|origin| may_receive_password(address, origin))
    }

    fn is_in(&self, request: &Outgoing) -> bool {
        let has = |text: &str| !self.password.find(text).is_empty();
        if !self.is_distinctive {
            return request.is_redirect && has(request.body);
        }
        has(request.body) || has(request.url) || has(request.referrer)
    }

    /// The owner may use the same password on another site, and send it there from that site's
    /// form.
    fn may_be_source_of(&self, request: &Outgoing) -> bool {
        let mut known = request
            .sources
            .iter()
            .filter(|source| source.starts_with("http"));
        match known.clone().next() {
            Some(_) => known.any(|source| self.is_for(source)),
            None => !request.body.is_empty(),
        }
    }
}

#[derive(Default)]
pub(crate) struct FilledPasswords(Mutex<VecDeque<Fill>>);

impl FilledPasswords {
    pub fn note(&self, tab: TabId, secret: &str, password: &str, origins: Vec<String>) {
        let mut fills = self.0.lock();
        // Many fills of one secret must not push another out.
        let same = fills
            .iter()
            .position(|fill| fill.origins == origins && fill.password.scrub(password) == MASK);
        let earlier = same.and_then(|place| fills.remove(place));
        if fills.len() == MOST_FILLS {
            fills.pop_front();
        }
        fills.push_back(Fill {
            tab,
            secret: secret.to_owned(),
            password: Scrubber::new([password], 1),
            is_distinctive: password.len() >= DISTINCTIVE,
            origins,
            barred: earlier.map(|fill| fill.barred).unwrap_or_default(),
        });
    }

    /// Whether the request would take a password to a site that it is not for.
    pub fn find_stray(&self, request: &Outgoing) -> Option<Stray> {
        let mut fills = self.0.lock();
        let carried: Vec<_> = fills
            .iter_mut()
            .filter(|fill| fill.is_in(request))
            .collect();
        if carried.iter().any(|fill| fill.is_for(request.url)) {
            return None;
        }
        let origin = parse_origin(request.url).unwrap_or_default();
        let fill = carried
            .into_iter()
            .rfind(|fill| fill.barred.contains(&origin) || fill.may_be_source_of(request))?;
        fill.barred.insert(origin.clone());
        Some(Stray {
            tab: fill.tab,
            secret: fill.secret.clone(),
            origin,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_stopped(password: &str, source: &str, request: Outgoing) -> bool {
        let filled = FilledPasswords::default();
        filled.note(
            TabId(1),
            "shop",
            password,
            vec!["https://shop.example".into()],
        );
        let sources = &[source.to_owned()];
        filled
            .find_stray(&Outgoing { sources, ..request })
            .is_some()
    }

    #[test]
    fn a_password_stays_on_its_site() {
        let post = |url| Outgoing {
            url,
            body: "p=tide+table+77",
            ..Outgoing::default()
        };
        let stopped = |source, url| is_stopped("tide table 77", source, post(url));
        assert!(!stopped(
            "https://shop.example",
            "https://id.shop.example/in"
        ));
        assert!(stopped("https://shop.example", "https://other.example/in"));
        assert!(stopped(
            "https://shop.example",
            "https://shop.example:8443/in"
        ));
        assert!(stopped("https://shop.example", "http://shop.example/in"));
        assert!(stopped("null", "https://other.example/in"));
        assert!(!stopped(
            "https://other.example",
            "https://other.example/in"
        ));
    }

    #[test]
    fn a_short_password_counts_only_in_a_redirect() {
        let post = Outgoing {
            url: "https://id.example/admin",
            body: "next=admin",
            ..Outgoing::default()
        };
        assert!(!is_stopped("admin", "https://shop.example", post));
        assert!(is_stopped(
            "admin",
            "https://shop.example",
            Outgoing {
                is_redirect: true,
                ..post
            }
        ));
    }
}
