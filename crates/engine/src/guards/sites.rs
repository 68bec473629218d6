//! `sites.json`: where the desk may be signed in as the owner, and what the owner has said of
//! script there.

use super::markup::{Given, RecentText};
use crate::desk::Desk;
use crate::reply::{Failure, Result};
use marlin_policy::{PasswordPage, Standing, site_of};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

const FORMAT: u32 = 1;
/// Past this, every site counts as one where the desk may be signed in.
const MOST_SITES: usize = 20_000;
const MOST_STORAGE_KEYS: usize = 100;
const MOST_PASSWORD_PAGES: usize = 200;
/// Past this, all origins of the site count as given markup.
const MOST_MARKED_ORIGINS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScriptRule {
    Trusted,
    Declined,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Site {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    signed_in: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<ScriptRule>,
    /// The storage keys under which an agent's script may have left something.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    scripted: BTreeSet<String>,
    /// The origins to which an agent has given markup or a file.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    given_markup: BTreeSet<String>,
    /// The keys of the pages that have had a password.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    password_pages: BTreeSet<String>,
    /// The keys of the pages for which the owner has said "always".
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    allowed_pages: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    format: u32,
    /// The profile has been used without Marlin looking on: by an earlier release, or in `marlin
    /// browse`.
    used_unseen: bool,
    sites: BTreeMap<String, Site>,
}

pub(crate) struct Sites {
    path: PathBuf,
    file: File,
    is_saved: bool,
    /// Those of the vault's secrets, or `None` while it cannot be read.
    with_secrets: Option<HashSet<String>>,
    with_accounts: HashSet<String>,
    /// For each origin of the owner's sites.
    recent_text: HashMap<String, RecentText>,
}

pub(crate) struct Unsaved {
    path: PathBuf,
    file: File,
}

impl Unsaved {
    pub fn write(self) -> Result<()> {
        marlin_os::write_json(&self.path, &self.file).map_err(Failure::file(&self.path))
    }
}

impl Sites {
    pub fn open(desk: &Desk) -> Result<Self> {
        let path = desk.file("sites.json");
        let stored = marlin_os::read_versioned(&path, FORMAT).map_err(Failure::damaged(&path))?;
        let is_saved = stored.is_some();
        let file = stored.unwrap_or_else(|| File {
            format: FORMAT,
            used_unseen: desk.profile().exists(),
            sites: BTreeMap::new(),
        });
        Ok(Self {
            path,
            file,
            is_saved,
            with_secrets: Some(HashSet::new()),
            with_accounts: HashSet::new(),
            recent_text: HashMap::new(),
        })
    }

    /// What is to be written, if anything has changed. It counts as written from here on.
    pub fn take_unsaved(&mut self) -> Option<Unsaved> {
        let was_saved = std::mem::replace(&mut self.is_saved, true);
        (!was_saved).then(|| Unsaved {
            path: self.path.clone(),
            file: self.file.clone(),
        })
    }

    pub fn is_saved(&self) -> bool {
        self.is_saved
    }

    pub fn mark_unsaved(&mut self) {
        self.is_saved = false;
    }

    /// For a caller that has the file to itself.
    pub fn save(&mut self) -> Result<()> {
        self.take_unsaved().map_or(Ok(()), Unsaved::write)
    }

    fn edit(&mut self, name: &str, change: impl FnOnce(&mut Site)) {
        let before = self.file.sites.get(name).cloned().unwrap_or_default();
        let mut site = before.clone();
        change(&mut site);
        self.is_saved &= site == before;
        if site == Site::default() {
            self.file.sites.remove(name);
        } else {
            self.file.sites.insert(name.to_owned(), site);
        }
    }

    pub fn may_be_signed_in(&self, site: &str) -> bool {
        self.is_known_as_signed_in(site)
            || self.with_secrets.is_none()
            || self.is_full()
            || self.file.used_unseen
    }

    pub fn is_known_as_signed_in(&self, site: &str) -> bool {
        self.file
            .sites
            .get(site)
            .is_some_and(|known| known.signed_in)
            || self
                .with_secrets
                .as_ref()
                .is_some_and(|sites| sites.contains(site))
            || self.with_accounts.contains(site)
    }

    fn is_full(&self) -> bool {
        self.file.sites.len() >= MOST_SITES
    }

    pub fn standing(&self, site: &str) -> Standing {
        match self.file.sites.get(site).and_then(|known| known.script) {
            Some(ScriptRule::Trusted) => Standing::Trusted,
            Some(ScriptRule::Declined) => Standing::Declined,
            None if self.may_be_signed_in(site) => Standing::SignedIn,
            None => Standing::Free,
        }
    }

    /// Takes an address or an origin.
    pub fn note_signed_in(&mut self, address: &str) {
        if self.is_full() || address.starts_with("chrome-extension:") {
            return;
        }
        if let Some(site) = site_of(address) {
            self.edit(&site, |known| known.signed_in = true);
        }
    }

    pub fn set_secrets<'o>(&mut self, origins: Option<impl Iterator<Item = &'o String>>) {
        self.with_secrets =
            origins.map(|origins| origins.filter_map(|origin| site_of(origin)).collect());
    }

    pub fn set_accounts<'o>(&mut self, origins: impl Iterator<Item = &'o String>) {
        self.with_accounts = origins.filter_map(|origin| site_of(origin)).collect();
    }

    pub fn set_rule(&mut self, site: &str, rule: Option<ScriptRule>) {
        self.edit(site, |known| known.script = rule);
    }

    pub fn rules(&self) -> impl Iterator<Item = (&String, ScriptRule)> {
        self.file
            .sites
            .iter()
            .filter_map(|(name, site)| Some((name, site.script?)))
    }

    pub fn was_used_unseen(&self) -> bool {
        self.file.used_unseen
    }

    pub fn set_used_unseen(&mut self, used_unseen: bool) {
        self.file.used_unseen = used_unseen;
        self.is_saved = false;
    }

    pub fn note_scripted(&mut self, site: &str, keys: impl IntoIterator<Item = String>) {
        self.edit(site, |known| {
            let room = MOST_STORAGE_KEYS.saturating_sub(known.scripted.len());
            known.scripted.extend(keys.into_iter().take(room));
        });
    }

    /// Only a site where a password may be filled is worth noting.
    pub fn note_given(&mut self, origins: &[String], given: &Given) {
        let is_owners =
            |site: &String| self.with_secrets.is_none() || self.is_known_as_signed_in(site);
        let owners: BTreeMap<_, _> = (origins.iter())
            .filter_map(|origin| Some((origin, site_of(origin).filter(is_owners)?)))
            .collect();
        if self.recent_text.len() >= MOST_SITES {
            self.recent_text.clear();
        }
        for (origin, site) in owners {
            if let Given::Text(text) = given
                && !self
                    .recent_text
                    .entry(origin.clone())
                    .or_default()
                    .add(text)
            {
                continue;
            }
            self.edit(&site, |known| {
                if known.given_markup.len() < MOST_MARKED_ORIGINS {
                    known.given_markup.insert(origin.clone());
                }
            });
        }
    }

    pub fn was_given_markup(&self, origin: &str) -> bool {
        self.site_at(origin).is_some_and(|known| {
            known.given_markup.contains(origin) || known.given_markup.len() >= MOST_MARKED_ORIGINS
        })
    }

    fn site_at(&self, origin: &str) -> Option<&Site> {
        self.file.sites.get(&site_of(origin)?)
    }

    pub fn note_password_pages(&mut self, origin: &str, pages: &[PasswordPage]) {
        if let Some(site) = site_of(origin) {
            self.edit(&site, |known| {
                let room = MOST_PASSWORD_PAGES.saturating_sub(known.password_pages.len());
                let keys = pages.iter().map(|page| page.key.clone());
                let unasked = keys.filter(|key| !known.allowed_pages.contains(key));
                known.password_pages.extend(unasked.take(room));
            });
        }
    }

    pub fn allow_pages(&mut self, origin: &str, pages: &[PasswordPage]) {
        if let Some(site) = site_of(origin) {
            let keys = pages.iter().map(|page| page.key.clone());
            self.edit(&site, |known| known.allowed_pages.extend(keys));
        }
    }

    pub fn is_familiar(&self, origin: &str, page: &PasswordPage) -> bool {
        self.site_at(origin).is_some_and(|known| {
            known.password_pages.contains(&page.key) || known.allowed_pages.contains(&page.key)
        })
    }

    pub fn allowed_page_counts(&self) -> Vec<(String, usize)> {
        let count = |(name, site): (&String, &Site)| (name.clone(), site.allowed_pages.len());
        self.file
            .sites
            .iter()
            .map(count)
            .filter(|(_, count)| *count > 0)
            .collect()
    }

    pub fn forget_answers(&mut self, site: &str) {
        self.edit(site, |known| {
            known.script = None;
            known.allowed_pages.clear();
        });
    }

    pub fn scripted_keys(&self, site: &str) -> Vec<String> {
        self.file
            .sites
            .get(site)
            .into_iter()
            .flat_map(|known| known.scripted.clone())
            .collect()
    }

    pub fn scripted(&self) -> Vec<String> {
        self.file
            .sites
            .iter()
            .filter(|(_, site)| !site.scripted.is_empty())
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn forget_scripted(&mut self, site: &str) {
        self.edit(site, |known| known.scripted.clear());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_known_outlasts_a_restart_and_what_is_not_fails_closed() {
        let home = tempfile::tempdir().unwrap();
        let desk = Desk::within(home.path().into(), None).unwrap();
        let mut sites = Sites::open(&desk).unwrap();
        sites.note_signed_in("https://mail.bank.example/inbox");
        sites.set_rule("shop.example", Some(ScriptRule::Trusted));
        sites.save().unwrap();

        let mut sites = Sites::open(&desk).unwrap();
        let standings =
            ["bank.example", "shop.example", "other.example"].map(|site| sites.standing(site));
        assert_eq!(
            standings,
            [Standing::SignedIn, Standing::Trusted, Standing::Free]
        );
        sites.set_secrets(None::<std::iter::Empty<_>>);
        assert_eq!(sites.standing("other.example"), Standing::SignedIn);
    }
}
