//! What Marlin knows of each wallet: a data file in `wallets/`, and for some a reader of the
//! wallet's state beside it.

use serde::Deserialize;
use std::sync::LazyLock;

/// Each wallet's data, and its reader, whose type is in `reader.d.ts`.
const FILES: [(&str, Option<&str>); 7] = [
    (
        include_str!("../../wallets/metamask.toml"),
        Some(include_str!("../../wallets/metamask.js")),
    ),
    (
        include_str!("../../wallets/rabby.toml"),
        Some(include_str!("../../wallets/rabby.js")),
    ),
    (include_str!("../../wallets/phantom.toml"), None),
    (include_str!("../../wallets/coinbase.toml"), None),
    (include_str!("../../wallets/okx.toml"), None),
    (include_str!("../../wallets/keplr.toml"), None),
    (include_str!("../../wallets/backpack.toml"), None),
];

/// For a wallet of which nothing is known.
pub(crate) static GENERIC: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "generic".into(),
    ..Profile::default()
});

/// A route is what follows `#` in a wallet's address, and one that ends in `*` is a prefix.
/// Controls are CSS selectors.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct Profile {
    pub name: String,
    /// In the Chrome Web Store.
    pub id: String,
    /// The pages that tools may open. The first is the one for a tab. The default is the
    /// manifest's.
    pub pages: Vec<String>,
    /// Routes that tools may open. Input there asks the owner unless it goes to one of `harmless`.
    browsing: Vec<String>,
    /// Controls on those routes that cannot sign, send, or change how the wallet is guarded. None
    /// counts in a dialog.
    pub harmless: Vec<String>,
    /// Routes on which all input is harmless while the wallet is new.
    onboarding: Vec<String>,
    /// Routes that show a recovery phrase or a private key.
    keys: Vec<String>,
    /// The field and the button that unlock it. Without them, it is unlocked on its home page only.
    pub unlock: String,
    /// The fields for a new wallet's password.
    pub new_password: String,
    /// Controls that only reject a request, move between requests, close a dialog or lock the
    /// wallet.
    pub reject: String,
    /// The controls that lead past a recovery phrase. Nothing else of such a screen is shown.
    pub past_keys: String,
    /// The steps of agreeing to a request. The furthest that is ready is pressed, and the last one
    /// signs.
    pub confirm: Vec<String>,
    /// Shows when the wallet warns of the request.
    pub alarm: String,
    /// Shows while the wallet is still checking the request, if its steps are enabled before it
    /// could warn.
    pub checking: String,
    /// What is not harmless even within one of `harmless`, or during onboarding. The steps never
    /// are.
    pub never: String,
    /// Its page confirms whichever request is next, unless the reader's `pin` ties it to one.
    needs_pin: bool,
    #[serde(skip)]
    reader: Option<&'static str>,
}

pub(crate) fn profiles() -> &'static [Profile] {
    static PROFILES: LazyLock<Vec<Profile>> =
        LazyLock::new(|| FILES.into_iter().map(Profile::parse).collect());
    &PROFILES
}

fn route_of(address: &str) -> String {
    let fragment = address.split_once('#').unwrap_or_default().1;
    format!(
        "/{}",
        fragment
            .split('?')
            .next()
            .unwrap_or_default()
            .trim_matches('/')
    )
}

fn is_listed(routes: &[String], route: &str) -> bool {
    routes.iter().any(|listed| {
        listed
            .strip_suffix('*')
            .map_or(route == listed, |prefix| route.starts_with(prefix))
    })
}

impl Profile {
    fn parse((data, reader): (&str, Option<&'static str>)) -> Self {
        Self {
            reader,
            ..toml_edit::de::from_str(data).expect("a test reads every profile")
        }
    }

    pub fn has_reader(&self) -> bool {
        self.reader.is_some()
    }

    /// An expression that gives the wallet's state.
    pub fn read_script(&self) -> Option<String> {
        self.call_reader("read()")
    }

    /// A script after which a new page confirms no other request than this one.
    pub fn pin_script(&self, request_id: &str) -> Option<String> {
        if !self.needs_pin {
            return None;
        }
        self.call_reader(&format!(
            "pin({})",
            serde_json::json!({ "id": request_id, "rejecting": self.reject })
        ))
    }

    fn call_reader(&self, call: &str) -> Option<String> {
        Some(format!(
            "(() => {{ const reader = {}\nreturn reader.{call}; }})()",
            self.reader?
        ))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_lowercase();
        profiles()
            .iter()
            .find(|profile| name.trim_end_matches(" wallet") == profile.name.to_lowercase())
    }

    pub fn with_id(id: &str) -> Option<&'static Self> {
        profiles().iter().find(|profile| profile.id == id)
    }

    pub fn is_browsing(&self, address: &str) -> bool {
        self.is_plainly_at(&self.browsing, address)
    }

    pub fn is_onboarding(&self, address: &str) -> bool {
        self.is_plainly_at(&self.onboarding, address)
    }

    /// A router may resolve dots and escapes to some other route.
    fn is_plainly_at(&self, routes: &[String], address: &str) -> bool {
        let route = route_of(address);
        is_listed(routes, &route)
            && !route.contains("..")
            && !route.contains('%')
            && !self.shows_keys(address)
    }

    pub fn shows_keys(&self, address: &str) -> bool {
        is_listed(&self.keys, &route_of(address).to_lowercase())
    }

    /// Tools open no second view of a request, and no screen that the wallet's own pages would
    /// guard.
    pub fn may_open(&self, address: &url::Url, own_pages: &[&str]) -> bool {
        let page = address.path().trim_start_matches('/');
        if self.pages.is_empty() {
            return own_pages
                .contains(&address[url::Position::BeforePath..].trim_start_matches('/'));
        }
        let is_own = self.pages.iter().any(|own| own == page);
        let has_query = address.query().is_some();
        let address = address.as_str();
        is_own
            && !has_query
            && (route_of(address) == "/"
                || self.is_browsing(address)
                || self.is_onboarding(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_is_found_by_name_and_by_id() {
        for profile in profiles() {
            assert_eq!(
                marlin_package::id_in(&profile.id).as_ref(),
                Some(&profile.id)
            );
            assert!(
                Profile::named(&format!("{} Wallet", profile.name.to_uppercase()))
                    .is_some_and(|found| found.id == profile.id)
            );
            assert_eq!(profile.has_reader(), !profile.confirm.is_empty());
        }
    }

    #[test]
    fn only_plain_spellings_of_a_route_are_known() {
        let rabby = Profile::named("rabby").unwrap();
        assert!(rabby.is_browsing("x#/dashboard?a=1") && rabby.is_onboarding("x#/new-user/guide"));
        assert!(!rabby.is_browsing("x#/new-user/guide"));
        for route in [
            "/send-token",
            "/new-user/../send-token",
            "/new-user/%62ackup-seed-phrase",
            "/new-user/Backup-Seed-Phrase/",
        ] {
            let address = format!("x#{route}");
            assert!(
                !rabby.is_browsing(&address) && !rabby.is_onboarding(&address),
                "{route}"
            );
        }
    }
}
