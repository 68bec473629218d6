//! Gathers what policy must know before script runs or a secret is filled, and keeps that knowledge current.

use crate::call::Call;
use crate::events::Notice;
use crate::sites::Sites;
use crate::taint::Taints;
use crate::{Desk, Engine, Failure, Result};
use futures_util::future::join_all;
use marlin_browser::{Browser, Cookie, Document, EXTENSION_SCHEME, HeldRequest, Tab};
use marlin_policy::{Exposure, ScriptFacts, Standing, site_of};
use marlin_vault::tokens;
use std::collections::BTreeSet;
use url::Url;

/// Under one lock, so that script and a secret each leave their mark before the other can be judged.
pub(crate) struct SiteBook {
    pub sites: Sites,
    pub taints: Taints,
}

impl SiteBook {
    pub fn open(desk: &Desk) -> Result<Self> {
        let sites = Sites::open(desk)?;
        Ok(Self { taints: Taints::new(sites.scripted()), sites })
    }

    pub fn lift(&mut self, site: &str) {
        self.taints.lift(site);
        self.sites.forget_scripted(site);
    }

    fn is_reached(&self, document: &Document) -> bool {
        site_of(&document.origin).is_some_and(|site| self.taints.is_reached(&site, document))
    }

    /// Such script must not be handed a sign-in, since the owner has never been asked about it.
    fn has_unasked_script(&self, document: &Document) -> bool {
        let is_unasked =
            |site: String| self.taints.is_unasked(&site) && self.sites.standing(&site) != Standing::Trusted;
        self.is_reached(document) && site_of(&document.origin).is_some_and(is_unasked)
    }
}

/// What only the pages can tell. It is gathered before the verdict, which must not wait.
#[derive(Default)]
pub(crate) struct Survey {
    near_secret: bool,
    stored: Vec<String>,
    has_worker: bool,
}

pub(crate) fn documents_of(browser: &Browser, site: &str) -> Vec<Document> {
    let all = browser.tabs().into_iter().flat_map(|tab| tab.frames().documents());
    all.filter(|document| site_of(&document.origin).as_deref() == Some(site)).collect()
}

/// Those of a tab, and of the tabs whose windows its script can hold.
fn documents_near(browser: &Browser, tab: &Tab) -> Vec<Document> {
    browser
        .tabs()
        .iter()
        .filter(|other| other.group == tab.group)
        .flat_map(|other| other.frames().documents())
        .collect()
}

pub(crate) fn is_cookie_of(cookie: &Cookie, site: &str) -> bool {
    site_of(&format!("http://{}", cookie.domain.trim_start_matches('.'))).as_deref() == Some(site)
}

/// Chromium's name for the storage that a document uses. In a frame that depends on the sites around it.
fn storage_key(document: &Document) -> String {
    let own = format!("{}/", document.origin);
    let site = site_of(&document.origin);
    let Some(top) = document.ancestors.last() else { return own };
    match site_of(top).zip(top.split_once("://")) {
        Some((top_site, (scheme, _))) if Some(&top_site) != site.as_ref() => format!("{own}^0{scheme}://{top_site}"),
        _ if document.ancestors.iter().any(|ancestor| site_of(ancestor) != site) => format!("{own}^31"),
        _ => own,
    }
}

/// A sandboxed document has no origin, but shows what its address's site sent.
fn site_for_script(document: &Document) -> Option<String> {
    site_of(&document.origin).or_else(|| site_of(&document.url))
}

impl Engine {
    pub(crate) fn may_hold_script(&self, tab: &Tab) -> bool {
        let book = self.site_book.lock();
        tab.frames().documents().iter().any(|document| book.is_reached(document))
    }

    pub(crate) fn document_arrived(&self, document: &Document, is_served: bool, stored: &[String]) {
        let Some((browser, site)) = self.running_browser().zip(site_of(&document.origin)) else { return };
        let alive = documents_of(&browser, &site);
        // An extension's storage is its keys, and no reason to erase them is good enough.
        let stored = if document.origin.starts_with(EXTENSION_SCHEME) { &[] } else { stored };
        let mut book = self.site_book.lock();
        if book.taints.arrived(&site, document, is_served, &alive, stored) {
            book.sites.note_scripted(&site, [storage_key(document)]);
            mark_scripted(&browser, &alive);
        }
    }

    pub(crate) fn storage_changed(&self, origin: &str) {
        if let Some(site) = site_of(origin).filter(|_| !origin.starts_with(EXTENSION_SCHEME)) {
            self.site_book.lock().taints.note_storage_change(&site);
        }
    }

    pub(crate) fn sign_in_may_pass(&self, from: &str, to: &str) {
        let sites = &mut self.site_book.lock().sites;
        if site_of(from).is_some_and(|from| sites.is_known_as_signed_in(&from) && Some(from) != site_of(to)) {
            sites.note_signed_in(to);
        }
    }

    /// Notes a sign-in that a navigation may pass on. Returns false if script would get that without the owner's leave.
    pub(crate) fn judge_navigation(&self, request: &HeldRequest) -> bool {
        let (Some(navigation), Some(site), Some(browser)) =
            (&request.navigation, site_of(&request.url), self.running_browser())
        else {
            return true;
        };
        let Some(tab) = request.tab.and_then(|tab| browser.tab(tab)) else { return true };
        let carries = request.is_post || Url::parse(&request.url).is_ok_and(|url| tokens::may_carry_one(&url));
        let mut book = self.site_book.lock();
        let mut sources = navigation.sources.iter().filter_map(|source| site_of(source));
        let passes_on = carries && sources.any(|source| source != site && book.sites.is_known_as_signed_in(&source));
        let mut listeners = if passes_on { documents_of(&browser, &site) } else { Vec::new() };
        if book.sites.is_known_as_signed_in(&site) {
            // A frame or a popup can hand a token to the page that opened it.
            let stays = |other: &Document| other.tab != tab.id || !navigation.is_top;
            let is_foreign = |other: &Document| site_of(&other.origin).as_ref() != Some(&site);
            listeners
                .extend(documents_near(&browser, &tab).into_iter().filter(|other| stays(other) && is_foreign(other)));
        }
        let scripted = listeners.into_iter().find(|document| book.has_unasked_script(document));
        if passes_on && scripted.is_none() {
            book.sites.note_signed_in(&request.url);
        }
        drop(book);
        if let Some(scripted) = &scripted {
            self.agents.lock().tell_about(tab.id, Notice::SignInStopped { tab: tab.id, site, scripted: scripted.tab });
        }
        scripted.is_none()
    }

    /// After the profile was used unseen, each site in its history or with a session's cookie may be the owner's.
    pub(crate) async fn review_profile(&self, browser: &Browser, visited: BTreeSet<String>) -> Result<()> {
        let mut cookies = browser.cookies().await?;
        cookies.retain(|cookie| tokens::is_worth_keeping(&cookie.name, &cookie.value));
        let with_cookies = cookies.iter().map(|cookie| format!("http://{}", cookie.domain.trim_start_matches('.')));
        let sites = &mut self.site_book.lock().sites;
        visited.into_iter().chain(with_cookies).for_each(|origin| sites.note_signed_in(&origin));
        sites.set_used_unseen(false)
    }
}

fn mark_scripted(browser: &Browser, documents: &[Document]) {
    for document in documents {
        browser.tab(document.tab).iter().for_each(|tab| tab.passwords().mark_scripted(document.id));
    }
}

impl Call<'_> {
    pub async fn survey_for_script(&self, tab: &Tab, document: &Document) -> Result<Survey> {
        let Some(site) = site_for_script(document) else { return Ok(Survey::default()) };
        let near = documents_near(&self.browser, tab);
        let (is_owners, is_tainted) = {
            let mut book = self.engine.site_book.lock();
            // The script could ask the owner's site in a frame or a popup for a token.
            let is_owners =
                |other: &Document| site_of(&other.origin).is_some_and(|site| book.sites.is_known_as_signed_in(&site));
            if near.iter().any(is_owners) {
                book.sites.note_signed_in(&document.origin);
            }
            (book.sites.may_be_signed_in(&site), book.taints.has(&site))
        };
        let mut survey = Survey::default();
        // On an agent's own site, a password that comes after its script is that script's.
        if is_owners || !self.engine.may_hold_script(tab) {
            survey.near_secret = self.is_near_secret(&site, &near, is_owners).await?;
        }
        if !is_tainted {
            survey.stored = tab.site_data().stored_items(document.id).await?;
            survey.stored.extend(self.readable_cookies(&site).await?);
        }
        Ok(survey)
    }

    async fn is_near_secret(&self, site: &str, near: &[Document], is_owners: bool) -> Result<bool> {
        let entries = self.engine.stored(false).await.unwrap_or_default();
        let is_bound = |origin: &String| site_of(origin).as_deref() == Some(site);
        let bound = entries.iter().filter(|entry| entry.binding.origins.iter().any(is_bound));
        let passwords = self.engine.secrets.lock().owners_passwords(bound);
        let shows = |text: &str| !passwords.find(text).is_empty();
        let must_search = is_owners && passwords.is_active();

        let own = near.iter().filter(|document| site_for_script(document).as_deref() == Some(site));
        let searches = own.map(async |document| {
            let Some(tab) = self.browser.tab(document.tab) else { return Result::Ok(false) };
            tab.power().wake_if_asleep();
            tab.passwords().check_passwords(document.id).await?;
            if !must_search {
                return Ok(false);
            }
            // Script could go back to an address with a password in it.
            if tab.navigator().history().await?.iter().any(|address| shows(address)) {
                tab.navigator().clear_history().await?;
            }
            Ok(shows(&tab.site_data().readable_text(document.id).await?))
        });
        let is_shown = join_all(searches).await.into_iter().any(|found| found.unwrap_or(true));
        let everywhere = documents_of(&self.browser, site);
        Ok(is_shown || everywhere.iter().any(|document| document.had_secret || must_search && shows(&document.url)))
    }

    /// As a document's items name them, for all of the site's hosts and paths.
    async fn readable_cookies(&self, site: &str) -> Result<Vec<String>> {
        let mut cookies = self.browser.cookies().await?;
        cookies.retain(|cookie| !cookie.http_only && is_cookie_of(cookie, site));
        Ok(cookies.iter().map(|cookie| format!("cookie {}={}", cookie.name, cookie.value)).collect())
    }

    pub async fn survey_for_secret(&self, tab: &Tab, document: &Document) -> Result<Survey> {
        let tainted = site_of(&document.origin).filter(|site| self.engine.site_book.lock().taints.has(site));
        let Some(site) = tainted.filter(|_| !document.origin.starts_with(EXTENSION_SCHEME)) else {
            return Ok(Survey::default());
        };
        tab.site_data().storage_checked(document.id).await?;
        let workers = self.browser.lasting_workers().await?;
        Ok(Survey {
            has_worker: workers.iter().any(|worker| site_of(worker).as_ref() == Some(&site)),
            stored: self.readable_cookies(&site).await?,
            near_secret: false,
        })
    }

    pub fn script_facts(&self, book: &SiteBook, document: &Document, survey: &Survey) -> ScriptFacts {
        let Some(site) = site_for_script(document) else {
            return ScriptFacts { standing: Standing::Free, ..ScriptFacts::default() };
        };
        let alive = documents_of(&self.browser, &site);
        let is_extension = document.origin.starts_with(EXTENSION_SCHEME);
        let standing = if is_extension { Standing::Free } else { book.sites.standing(&site) };
        let reached: BTreeSet<_> = alive.iter().filter(|other| book.is_reached(other)).map(|other| other.tab).collect();
        let exposure = if !document.has_own_address() {
            Exposure::NotServed
        } else if !reached.is_empty() {
            Exposure::Live(reached.iter().map(ToString::to_string).collect())
        } else if book.taints.has_changed_storage(&site) || survey.has_worker {
            Exposure::Storage
        } else {
            Exposure::None
        };
        // A secret may have been filled since the survey.
        let has_new_secret = standing != Standing::Free && alive.iter().any(|other| other.had_secret);
        ScriptFacts { site, standing, near_secret: survey.near_secret || has_new_secret, exposure }
    }

    /// It is on the disk before the script runs.
    pub fn note_script(&self, book: &mut SiteBook, document: &Document, survey: &Survey) -> Result<()> {
        let Some(site) = site_of(&document.origin) else { return Ok(()) };
        let alive = documents_of(&self.browser, &site);
        self.browser.watch_storage(&site);
        let is_unasked = book.sites.standing(&site) == Standing::Free;
        book.taints.script_runs(&site, &alive, &survey.stored, is_unasked);
        book.sites.note_scripted(&site, alive.iter().map(storage_key));
        mark_scripted(&self.browser, &alive);
        book.sites.save()
    }

    /// The document has been proved clean. If it sees all that script could have touched, so has the site.
    pub fn note_secret(&self, book: &mut SiteBook, document: &Document, survey: &Survey) -> Result<()> {
        let site = site_of(&document.origin).ok_or(Failure::Fault)?;
        let own_key = storage_key(document);
        let sees_all = book.sites.scripted_keys(&site).iter().all(|key| *key == own_key)
            && book.taints.tabs_of(&site).iter().all(|&tab| tab == document.tab || self.browser.tab(tab).is_none())
            && book.taints.had_before(&site, &survey.stored);
        if sees_all {
            book.lift(&site);
        }
        book.sites.note_signed_in(&document.origin);
        book.sites.save()
    }
}
