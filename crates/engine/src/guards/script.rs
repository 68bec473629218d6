//! Keeps an agent's script and the owner's secrets apart. It knows which sites are the owner's, and
//! where script may live on.

use super::documents::{
    documents_in_context, documents_near, documents_of, mark_scripted, private_context_of,
    site_for_script, storage_key,
};
use super::markup::Given;
use super::planted::{Contacts, NearPages};
use super::private::PrivateTabs;
use super::sites::{ScriptRule, Sites};
use super::taint::Taints;
use crate::desk::{Desk, blocking};
use crate::reply::{Code, Failure, Result};
use crate::secrets::is_cookie_of;
use marlin_browser::{Browser, Document, EXTENSION_SCHEME, HeldRequest, Tab, TabId};
use marlin_policy::{Exposure, PasswordPage, ScriptFacts, Standing, site_of};
use marlin_vault::tokens;
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::sync::Arc;
use url::Url;

/// Script and a secret are judged under one lock, and each leaves its mark before the other can be
/// judged.
pub(crate) struct ScriptGuard {
    state: Mutex<State>,
    /// Held while `sites.json` is written, and taken before `state`.
    writing: Mutex<()>,
}

struct State {
    sites: Sites,
    taints: Taints,
    private: PrivateTabs,
    contacts: Contacts,
}

/// What is about to go into a document.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Visitor {
    Script,
    Secret,
}

/// What only the pages can tell. It is gathered before the verdict, which must not wait.
#[derive(Default)]
pub(crate) struct Survey {
    pub(super) near_secret: bool,
    /// Cookies and stored entries that script can read.
    pub(super) stored: Vec<String>,
    pub(super) has_worker: bool,
}

impl State {
    fn lift(&mut self, site: &str) {
        self.taints.lift(site);
        self.sites.forget_scripted(site);
    }

    fn is_reached(&self, document: &Document) -> bool {
        site_of(&document.origin).is_some_and(|site| self.taints.is_reached(&site, document))
    }

    /// Such script must not be handed a sign-in, since the owner has never been asked about it.
    fn has_unasked_script(&self, document: &Document) -> bool {
        let is_unasked = |site: String| {
            self.taints.is_unasked(&site) && self.sites.standing(&site) != Standing::Trusted
        };
        self.is_reached(document) && site_of(&document.origin).is_some_and(is_unasked)
    }

    fn facts(&self, browser: &Browser, document: &Document, survey: &Survey) -> ScriptFacts {
        let Some(site) = site_for_script(document) else {
            return ScriptFacts {
                standing: Standing::Free,
                ..ScriptFacts::default()
            };
        };
        let alive = documents_of(browser, &site);
        let is_extension = document.origin.starts_with(EXTENSION_SCHEME);
        let standing = if is_extension {
            Standing::Free
        } else {
            self.sites.standing(&site)
        };
        let reached: BTreeSet<_> = alive
            .iter()
            .filter(|other| self.is_reached(other))
            .map(|other| other.tab)
            .collect();
        let exposure = if !document.has_own_address() {
            Exposure::NotServed
        } else if !reached.is_empty() {
            Exposure::Live(reached.iter().map(ToString::to_string).collect())
        } else if self.taints.has_changed_storage(&site) || survey.has_worker {
            Exposure::Storage
        } else {
            Exposure::None
        };
        // A secret may have been filled since the survey.
        let has_new_secret =
            standing != Standing::Free && alive.iter().any(|other| other.had_secret);
        ScriptFacts {
            site,
            standing,
            near_secret: survey.near_secret || has_new_secret,
            exposure,
        }
    }

    fn admit_privately<T>(
        &mut self,
        visitor: Visitor,
        browser: &Browser,
        context: &str,
        document: &Document,
        survey: &Survey,
        verdict: impl FnOnce(ScriptFacts) -> Result<T>,
    ) -> Result<T> {
        self.private.forget_ended(browser);
        let passed = verdict(self.private.facts(
            context,
            document.has_own_address(),
            survey.near_secret,
        ))?;
        if visitor == Visitor::Secret {
            self.private.note_session(context);
            return Ok(passed);
        }
        self.private.note_script(context);
        // So that the site's later documents are reported, and marked too.
        if let Some(site) = site_of(&document.origin) {
            browser.watch_storage(&site);
        }
        mark_scripted(browser, &documents_in_context(browser, context));
        Ok(passed)
    }

    fn note_script(&mut self, browser: &Browser, document: &Document, survey: &Survey) {
        let Some(site) = site_of(&document.origin) else {
            return;
        };
        let alive = documents_of(browser, &site);
        browser.watch_storage(&site);
        let is_unasked = self.sites.standing(&site) == Standing::Free;
        self.taints
            .script_runs(&site, &alive, &survey.stored, is_unasked);
        self.sites
            .note_scripted(&site, alive.iter().map(storage_key));
        mark_scripted(browser, &alive);
    }

    /// The document has been proved clean. If it sees all that script could have touched, so has
    /// the site.
    fn note_secret(
        &mut self,
        browser: &Browser,
        document: &Document,
        survey: &Survey,
    ) -> Result<()> {
        let site = site_of(&document.origin).ok_or(Failure::Fault)?;
        let own_key = storage_key(document);
        let sees_all = self
            .sites
            .scripted_keys(&site)
            .iter()
            .all(|key| *key == own_key)
            && self
                .taints
                .tabs_of(&site)
                .iter()
                .all(|&tab| tab == document.tab || browser.tab(tab).is_none())
            && self.taints.had_before(&site, &survey.stored);
        if sees_all {
            self.lift(&site);
        }
        self.sites.note_signed_in(&document.origin);
        Ok(())
    }
}

/// Verdicts.
impl ScriptGuard {
    pub fn open(desk: &Desk) -> Result<Self> {
        let mut sites = Sites::open(desk)?;
        // Before there is a profile, which would otherwise seem to be from an earlier release.
        sites.save()?;
        Ok(Self {
            state: Mutex::new(State {
                taints: Taints::new(sites.scripted()),
                sites,
                private: PrivateTabs::default(),
                contacts: Contacts::default(),
            }),
            writing: Mutex::default(),
        })
    }

    /// Gives `verdict` the facts, and marks the site if that passes. The caller saves before it
    /// acts.
    pub fn admit<T>(
        &self,
        visitor: Visitor,
        browser: &Browser,
        document: &Document,
        survey: &Survey,
        verdict: impl FnOnce(ScriptFacts) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.lock();
        if let Some(context) = private_context_of(browser, document)? {
            return state.admit_privately(visitor, browser, &context, document, survey, verdict);
        }
        let passed = verdict(state.facts(browser, document, survey))?;
        match visitor {
            Visitor::Script => state.note_script(browser, document, survey),
            Visitor::Secret => state.note_secret(browser, document, survey)?,
        }
        Ok(passed)
    }

    /// As [`Self::admit`], for a password that the browser sends to a server. No document of the
    /// site has been proved clean by that, so its taint stays.
    pub fn admit_to_server<T>(
        &self,
        browser: &Browser,
        document: &Document,
        survey: &Survey,
        verdict: impl FnOnce(ScriptFacts) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.lock();
        if let Some(context) = private_context_of(browser, document)? {
            return state.admit_privately(
                Visitor::Secret,
                browser,
                &context,
                document,
                survey,
                verdict,
            );
        }
        let passed = verdict(state.facts(browser, document, survey))?;
        state.sites.note_signed_in(&document.origin);
        Ok(passed)
    }

    /// Notes a sign-in that a navigation may pass on. If script would get that without the owner's
    /// leave, this gives the tab that it lives in, and the navigation must not go on.
    pub fn find_eavesdropper(
        &self,
        browser: &Browser,
        request: &HeldRequest,
        tab: &Tab,
    ) -> Option<TabId> {
        // A private tab has no sign-in of the profile's to pass on.
        let navigation = request.navigation.as_ref().filter(|_| !tab.is_private())?;
        let site = site_of(&request.url)?;
        let carries = request.is_post
            || Url::parse(&request.url).is_ok_and(|url| tokens::may_carry_one(&url));
        let mut state = self.state.lock();
        let mut sources = navigation
            .sources
            .iter()
            .filter_map(|source| site_of(source));
        let passes_on = carries
            && sources.any(|source| source != site && state.sites.is_known_as_signed_in(&source));
        let mut listeners = if passes_on {
            documents_of(browser, &site)
        } else {
            Vec::new()
        };
        if state.sites.is_known_as_signed_in(&site) {
            // A frame or a popup can hand a token to the page that opened it.
            let stays = |other: &Document| other.tab != tab.id || !navigation.is_top;
            let is_foreign = |other: &Document| site_of(&other.origin).as_ref() != Some(&site);
            listeners.extend(
                documents_near(browser, tab)
                    .into_iter()
                    .filter(|other| stays(other) && is_foreign(other)),
            );
        }
        let scripted = listeners
            .into_iter()
            .find(|document| state.has_unasked_script(document));
        if passes_on && scripted.is_none() {
            state.sites.note_signed_in(&request.url);
        }
        scripted.map(|document| document.tab)
    }

    pub fn may_hold_script(&self, tab: &Tab) -> bool {
        let state = self.state.lock();
        if let Some(context) = tab.private_context() {
            return state.private.has_script(context);
        }
        tab.frames()
            .documents()
            .iter()
            .any(|document| state.is_reached(document))
    }

    pub(super) fn is_tainted(&self, site: &str) -> bool {
        self.state.lock().taints.has(site)
    }

    /// Whether the desk may be signed in as the owner on the document's site. Script there could
    /// ask one of the owner's sites in a frame or a popup for a token, so that makes it the owner's
    /// too.
    pub(super) fn is_owners(&self, site: &str, document: &Document, near: &[Document]) -> bool {
        let sites = &mut self.state.lock().sites;
        if near
            .iter()
            .filter_map(|other| site_of(&other.origin))
            .any(|site| sites.is_known_as_signed_in(&site))
        {
            sites.note_signed_in(&document.origin);
        }
        sites.may_be_signed_in(site)
    }
}

/// What the browser reports.
impl ScriptGuard {
    pub fn document_arrived(
        &self,
        browser: &Browser,
        document: &Document,
        is_served: bool,
        stored: &[String],
    ) {
        if let Ok(Some(context)) = private_context_of(browser, document) {
            if self.state.lock().private.has_script(&context) {
                mark_scripted(browser, std::slice::from_ref(document));
            }
            return;
        }
        let Some(site) = site_of(&document.origin) else {
            return;
        };
        let alive = documents_of(browser, &site);
        // An extension's storage is its keys, and no reason to erase them is good enough.
        let stored = if document.origin.starts_with(EXTENSION_SCHEME) {
            &[]
        } else {
            stored
        };
        let mut state = self.state.lock();
        if state
            .taints
            .arrived(&site, document, is_served, &alive, stored)
        {
            state.sites.note_scripted(&site, [storage_key(document)]);
            mark_scripted(browser, &alive);
        }
    }

    /// A document has begun in this tab.
    pub fn note_contacts(&self, browser: &Browser, tab: &Tab) {
        let near = documents_near(browser, tab);
        if near.len() < 2 {
            return;
        }
        let State {
            sites, contacts, ..
        } = &mut *self.state.lock();
        contacts.note(sites, &near);
        let tabs = browser.tabs();
        contacts.keep_only(|id| tabs.iter().any(|tab| tab.frames().has_document(id)));
    }

    pub fn storage_changed(&self, origin: &str) {
        if let Some(site) = site_of(origin)
            && !origin.starts_with(EXTENSION_SCHEME)
        {
            self.state.lock().taints.note_storage_change(&site);
        }
    }

    pub fn sign_in_may_pass(&self, from: &str, to: &str) {
        let sites = &mut self.state.lock().sites;
        if site_of(from)
            .is_some_and(|from| sites.is_known_as_signed_in(&from) && Some(from) != site_of(to))
        {
            sites.note_signed_in(to);
        }
    }

    pub fn forget_tab(&self, tab: TabId) {
        self.state.lock().taints.forget_tab(tab);
    }
}

/// Which sites are the owner's, and what the owner has said of them.
impl ScriptGuard {
    pub async fn save(self: &Arc<Self>) -> Result<()> {
        // A write that is under way may have taken this caller's change, and may yet fail.
        let is_saved = self
            .writing
            .try_lock()
            .is_some_and(|_idle| self.state.lock().sites.is_saved());
        if is_saved {
            return Ok(());
        }
        let this = self.clone();
        blocking(move || {
            let _turn = this.writing.lock();
            let Some(unsaved) = this.state.lock().sites.take_unsaved() else {
                return Ok(());
            };
            unsaved
                .write()
                .inspect_err(|_| this.state.lock().sites.mark_unsaved())
        })
        .await
    }

    /// Gives whether there is something to save.
    pub fn note_given(&self, origins: &[String], given: &Given) -> bool {
        let sites = &mut self.state.lock().sites;
        sites.note_given(origins, given);
        !sites.is_saved()
    }

    pub fn note_password_pages(&self, origin: &str, pages: &[PasswordPage]) {
        self.state.lock().sites.note_password_pages(origin, pages);
    }

    pub fn allow_pages(&self, origin: &str, pages: &[PasswordPage]) {
        self.state.lock().sites.allow_pages(origin, pages);
    }

    /// Those whose script could read a field at this origin. `origins` are the secret's.
    pub fn pages_near(
        &self,
        browser: &Browser,
        tab: &Tab,
        origin: &str,
        origins: &[String],
    ) -> NearPages {
        let near = documents_near(browser, tab);
        let State {
            sites, contacts, ..
        } = &*self.state.lock();
        contacts.sort(sites, &near, origin, origins)
    }

    /// Takes an address or an origin.
    fn note_signed_in(&self, address: &str) {
        self.state.lock().sites.note_signed_in(address);
    }

    /// From now on the tab may be signed in at this address as the owner.
    pub fn note_owners_use(&self, tab: Option<&Tab>, address: &str) {
        match tab.and_then(Tab::private_context) {
            Some(context) => self.state.lock().private.note_session(context),
            None => self.note_signed_in(address),
        }
    }

    /// Makes the sites of these addresses the owner's, before they get a session from a file.
    pub async fn admit_import(
        self: &Arc<Self>,
        addresses: &BTreeSet<String>,
        may_replace: bool,
    ) -> Result<()> {
        {
            let mut state = self.state.lock();
            for site in addresses.iter().filter_map(|address| site_of(address)) {
                if !may_replace && state.sites.may_be_signed_in(&site) {
                    let message = format!(
                        "the desk may be signed in to {site} already, and replacing that needs an interactive terminal; if you are an agent, ask your human to run it"
                    );
                    return Err(Failure::Other {
                        code: Code::NeedsOwner,
                        message,
                    });
                }
                if state.taints.has(&site) && state.sites.standing(&site) != Standing::Trusted {
                    let message = format!(
                        "an agent's script has run on {site} and could read the session; run `marlin site clear` for it first"
                    );
                    return Err(Failure::Other {
                        code: Code::Refused,
                        message,
                    });
                }
            }
            for address in addresses {
                state.sites.note_signed_in(address);
            }
        }
        self.save().await
    }

    /// Takes `None` while the vault cannot be read.
    pub fn set_origins_with_secrets<'o>(&self, origins: Option<impl Iterator<Item = &'o String>>) {
        self.state.lock().sites.set_secrets(origins);
    }

    pub fn set_origins_with_accounts<'o>(&self, origins: impl Iterator<Item = &'o String>) {
        self.state.lock().sites.set_accounts(origins);
    }

    pub fn rules(&self) -> Vec<(String, ScriptRule)> {
        self.state
            .lock()
            .sites
            .rules()
            .map(|(site, rule)| (site.clone(), rule))
            .collect()
    }

    pub fn allowed_page_counts(&self) -> Vec<(String, usize)> {
        self.state.lock().sites.allowed_page_counts()
    }

    pub async fn forget_answers(self: &Arc<Self>, site: &str) -> Result<()> {
        self.state.lock().sites.forget_answers(site);
        self.save().await
    }

    pub async fn set_rule(self: &Arc<Self>, site: &str, rule: Option<ScriptRule>) -> Result<()> {
        self.state.lock().sites.set_rule(site, rule);
        self.save().await
    }

    pub fn scripted_sites(&self) -> Vec<String> {
        self.state.lock().sites.scripted()
    }

    pub fn was_profile_used_unseen(&self) -> bool {
        self.state.lock().sites.was_used_unseen()
    }

    /// After the profile was used unseen, each site in its history or with a session's cookie may
    /// be the owner's.
    pub async fn review_profile(
        self: &Arc<Self>,
        browser: &Browser,
        visited: BTreeSet<String>,
    ) -> Result<()> {
        let mut cookies = browser.cookies().await?;
        cookies.retain(|cookie| tokens::is_worth_keeping(&cookie.name, &cookie.value));
        let with_cookies = cookies
            .iter()
            .map(|cookie| format!("http://{}", cookie.domain.trim_start_matches('.')));
        for origin in visited.into_iter().chain(with_cookies) {
            self.note_signed_in(&origin);
        }
        self.state.lock().sites.set_used_unseen(false);
        self.save().await
    }

    /// Closes the site's tabs, and erases its cookies and the storage of this origin and of all
    /// that had script.
    pub async fn clear_site(
        self: &Arc<Self>,
        browser: &Browser,
        origin: &str,
        site: &str,
    ) -> Result<()> {
        let eraser = browser.new_tab().await?;
        // Script may open more tabs while these close.
        while let Some(tab) = self.tab_of_site(browser, site) {
            browser.close_tab(&tab).await?;
        }
        let mut keys = self.state.lock().sites.scripted_keys(site);
        keys.push(format!("{origin}/"));
        let mut cookies = browser.cookies().await?;
        cookies.retain(|cookie| is_cookie_of(cookie, site));
        eraser.site_data().erase_storage(&keys, cookies).await?;
        self.state.lock().lift(site);
        self.save().await
    }

    /// One that has a document of the site, or whose session storage its script could reach.
    fn tab_of_site(&self, browser: &Browser, site: &str) -> Option<Arc<Tab>> {
        let mut ids = self.state.lock().taints.tabs_of(site);
        ids.extend(
            documents_of(browser, site)
                .iter()
                .map(|document| document.tab),
        );
        let is_on_site = |tab: &Tab| site_of(&tab.url()).as_deref() == Some(site);
        browser
            .ordinary_tabs()
            .into_iter()
            .find(|tab| ids.contains(&tab.id) || is_on_site(tab))
    }
}
