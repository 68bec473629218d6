//! Asks the pages what policy must know before script runs or a secret is filled.

use super::documents::{documents_in_context, documents_near, documents_of, site_for_script};
use super::script::{ScriptGuard, Survey};
use crate::reply::Result;
use crate::secrets::{VaultCache, is_cookie_of};
use futures_util::future::join_all;
use marlin_browser::{Browser, Document, EXTENSION_SCHEME, Tab};
use marlin_policy::site_of;
use marlin_vault::Scrubber;
use std::collections::BTreeSet;

pub(crate) async fn survey_for_script(
    guard: &ScriptGuard,
    vault: &VaultCache,
    browser: &Browser,
    tab: &Tab,
    document: &Document,
) -> Result<Survey> {
    let mut survey = Survey::default();
    if let Some(context) = tab.private_context() {
        let documents = documents_in_context(browser, context);
        let mut passwords = Scrubber::default();
        let sites: BTreeSet<_> = documents.iter().filter_map(site_for_script).collect();
        for site in &sites {
            if guard.is_owners(site, document, &[]) {
                passwords = passwords.and(&vault.owners_passwords(site).await);
            }
        }
        survey.near_secret = (passwords.is_active() || !guard.may_hold_script(tab))
            && is_near_secret(
                browser,
                &documents,
                || documents_in_context(browser, context),
                &passwords,
            )
            .await;
        return Ok(survey);
    }
    let Some(site) = site_for_script(document) else {
        return Ok(survey);
    };
    let near = documents_near(browser, tab);
    let is_owners = guard.is_owners(&site, document, &near);
    let is_first_script = !guard.is_tainted(&site);
    // On an agent's own site, a password that comes after its script is that script's.
    if is_owners || !guard.may_hold_script(tab) {
        let passwords = if is_owners {
            vault.owners_passwords(&site).await
        } else {
            Scrubber::default()
        };
        let mut own = near;
        own.retain(|document| site_for_script(document).as_ref() == Some(&site));
        survey.near_secret =
            is_near_secret(browser, &own, || documents_of(browser, &site), &passwords).await;
    }
    if is_first_script {
        survey.stored = tab.site_data().stored_items(document.id).await?;
        survey
            .stored
            .extend(readable_cookies(browser, &site).await?);
    }
    Ok(survey)
}

pub(crate) async fn survey_for_secret(
    guard: &ScriptGuard,
    browser: &Browser,
    tab: &Tab,
    document: &Document,
) -> Result<Survey> {
    let Some(site) = site_of(&document.origin) else {
        return Ok(Survey::default());
    };
    if tab.is_private() || !guard.is_tainted(&site) || document.origin.starts_with(EXTENSION_SCHEME)
    {
        return Ok(Survey::default());
    }
    tab.site_data().storage_checked(document.id).await?;
    let workers = browser.lasting_workers().await?;
    Ok(Survey {
        has_worker: workers
            .iter()
            .any(|worker| site_of(worker).as_ref() == Some(&site)),
        stored: readable_cookies(browser, &site).await?,
        near_secret: false,
    })
}

/// Whether one of `searched` shows one of these passwords, or one of `related` has had a secret in
/// a field. One that does not answer counts as showing one. The search can mark a document, so
/// `related` is read after it.
async fn is_near_secret(
    browser: &Browser,
    searched: &[Document],
    related: impl Fn() -> Vec<Document>,
    passwords: &Scrubber,
) -> bool {
    let searches = searched
        .iter()
        .map(|document| shows_password(browser, document, passwords));
    let found = join_all(searches).await;
    found.into_iter().any(|found| found.unwrap_or(true))
        || related()
            .iter()
            .any(|document| has_secret(document, passwords))
}

fn has_secret(document: &Document, passwords: &Scrubber) -> bool {
    document.had_secret || !passwords.find(&document.url).is_empty()
}

async fn shows_password(
    browser: &Browser,
    document: &Document,
    passwords: &Scrubber,
) -> Result<bool> {
    let Some(tab) = browser.tab(document.tab) else {
        return Ok(false);
    };
    tab.power().wake_if_asleep();
    tab.passwords().check_passwords(document.id).await?;
    if !passwords.is_active() {
        return Ok(false);
    }
    // Script could go back to an address with a password in it.
    if tab
        .navigator()
        .history()
        .await?
        .iter()
        .any(|address| !passwords.find(address).is_empty())
    {
        tab.navigator().clear_history().await?;
    }
    Ok(!passwords
        .find(&tab.site_data().readable_text(document.id).await?)
        .is_empty())
}

/// As a document's items name them, for all of the site's hosts and paths.
async fn readable_cookies(browser: &Browser, site: &str) -> Result<Vec<String>> {
    let mut cookies = browser.cookies().await?;
    cookies.retain(|cookie| !cookie.http_only && is_cookie_of(cookie, site));
    Ok(cookies
        .iter()
        .map(|cookie| format!("cookie {}={}", cookie.name, cookie.value))
        .collect())
}
