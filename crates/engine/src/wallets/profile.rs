//! What Marlin knows of each wallet. A profile is one file in `wallets/`, whose members `profile.d.ts` explains.

use serde::Deserialize;
use std::sync::LazyLock;

const FILES: [&str; 7] = [
    include_str!("../../wallets/metamask.js"),
    include_str!("../../wallets/rabby.js"),
    include_str!("../../wallets/phantom.js"),
    include_str!("../../wallets/coinbase.js"),
    include_str!("../../wallets/okx.js"),
    include_str!("../../wallets/keplr.js"),
    include_str!("../../wallets/backpack.js"),
];

/// For a wallet of which nothing is known.
pub(crate) static GENERIC: LazyLock<Profile> =
    LazyLock::new(|| Profile { name: "generic".into(), ..Profile::default() });

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct Profile {
    pub name: String,
    pub id: String,
    pub pages: Vec<String>,
    browsing: Vec<String>,
    pub harmless: Vec<String>,
    onboarding: Vec<String>,
    keys: Vec<String>,
    pub unlock: String,
    pub new_password: String,
    pub reject: String,
    pub past_keys: String,
    pub confirm: Vec<String>,
    pub alarm: String,
    pub checking: String,
    pub never: String,
    /// The profile's file, as statements that can stand in a function.
    #[serde(skip)]
    script: String,
}

pub(crate) fn profiles() -> &'static [Profile] {
    static PROFILES: LazyLock<Vec<Profile>> = LazyLock::new(|| FILES.into_iter().map(Profile::parse).collect());
    &PROFILES
}

fn route_of(address: &str) -> String {
    let fragment = address.split_once('#').unwrap_or_default().1;
    format!("/{}", fragment.split('?').next().unwrap_or_default().trim_matches('/'))
}

fn is_listed(routes: &[String], route: &str) -> bool {
    routes.iter().any(|listed| listed.strip_suffix('*').map_or(route == listed, |prefix| route.starts_with(prefix)))
}

impl Profile {
    fn parse(file: &str) -> Self {
        let parts = file.split_once("export const profile =").and_then(|(_, rest)| rest.split_once("\n};"));
        let (members, _) = parts.expect("a profile starts with its members");
        let profile = jsonc_parser::parse_to_serde_value(&format!("{members}}}"), &Default::default());
        Self { script: file.replace("\nexport ", "\n"), ..profile.expect("a profile's members are plain data") }
    }

    /// An expression that gives the wallet's state.
    pub fn reader(&self) -> Option<String> {
        self.call("read", "")
    }

    /// A script after which a new page confirms no other request than this one.
    pub fn pinner(&self, request_id: &str) -> Option<String> {
        self.call("pin", &serde_json::Value::from(request_id).to_string())
    }

    /// `None` if the profile has no such function.
    fn call(&self, function: &str, arguments: &str) -> Option<String> {
        let script = &self.script;
        let is_defined = script.contains(&format!("function {function}("));
        is_defined.then(|| format!("(() => {{ {script}; return {function}({arguments}); }})()"))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_lowercase();
        profiles().iter().find(|profile| name.trim_end_matches(" wallet") == profile.name.to_lowercase())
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
        is_listed(routes, &route) && !route.contains("..") && !route.contains('%') && !self.shows_keys(address)
    }

    pub fn shows_keys(&self, address: &str) -> bool {
        is_listed(&self.keys, &route_of(address).to_lowercase())
    }

    /// Tools open no second view of a request, and no screen that the wallet's own pages would guard.
    pub fn may_open(&self, address: &url::Url, own_pages: &[&str]) -> bool {
        let page = address.path().trim_start_matches('/');
        if self.pages.is_empty() {
            return own_pages.contains(&address[url::Position::BeforePath..].trim_start_matches('/'));
        }
        let is_own = self.pages.iter().any(|own| own == page);
        let has_query = address.query().is_some();
        let address = address.as_str();
        is_own && !has_query && (route_of(address) == "/" || self.is_browsing(address) || self.is_onboarding(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_is_found_by_name_and_by_id() {
        for profile in profiles() {
            assert_eq!(marlin_package::id_in(&profile.id).as_ref(), Some(&profile.id));
            assert!(
                Profile::named(&format!("{} Wallet", profile.name.to_uppercase()))
                    .is_some_and(|found| found.id == profile.id)
            );
            assert_eq!(profile.reader().is_some(), !profile.confirm.is_empty());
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
            assert!(!rabby.is_browsing(&address) && !rabby.is_onboarding(&address), "{route}");
        }
    }
}
