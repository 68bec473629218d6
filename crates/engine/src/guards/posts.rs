//! Judges the requests that write, where a page may have been led to send one somewhere that it
//! should not.

use crate::agents::Agents;
use crate::desk::{Account, Desk, blocking};
use crate::reply::Result;
use marlin_browser::{Browser, HeldRequest, Tab};
use marlin_policy::is_on_site;
use parking_lot::Mutex;
use std::sync::Arc;
use url::Url;

/// No other site posts as an account that may only read.
pub(crate) struct PostGuard {
    desk: Desk,
    agents: Arc<Agents>,
    read_only: Mutex<Vec<Account>>,
}

impl PostGuard {
    pub fn new(desk: Desk, agents: Arc<Agents>) -> Self {
        Self {
            desk,
            agents,
            read_only: Mutex::default(),
        }
    }

    /// Brings the guard up to date with the ledger, which the owner's commands write directly.
    /// Gives the desk's accounts.
    pub async fn refresh(&self, browser: &Browser) -> Result<Vec<Account>> {
        let ledger = self.desk.ledger();
        let mut accounts = blocking(move || ledger.accounts()).await?;
        accounts.retain(|account| account.desk == self.desk.name);
        *self.read_only.lock() = accounts
            .iter()
            .filter(|account| !account.may_post)
            .cloned()
            .collect();
        self.hold_posts(browser).await?;
        Ok(accounts)
    }

    /// Has the browser hold the posts that are to be judged. While a page has had a secret, that is
    /// all of them.
    pub async fn hold_posts(&self, browser: &Browser) -> Result<()> {
        let host = |account: &Account| {
            Some(
                Url::parse(&account.origin)
                    .ok()?
                    .host_str()?
                    .trim_start_matches("www.")
                    .to_owned(),
            )
        };
        let mut hosts: Vec<_> = self.read_only.lock().iter().filter_map(host).collect();
        if browser.tabs().iter().any(|tab| has_had_secret(tab)) {
            hosts.push(marlin_browser::ANY_HOST.into());
        }
        Ok(browser.hold_posts(hosts).await?)
    }

    /// Of several accounts on a site, one that may only read decides.
    pub fn read_only_account(&self, pages: &[Url]) -> Option<String> {
        let is_here =
            |account: &&Account| pages.iter().any(|page| is_on_site(page, &account.origin));
        let accounts = self.read_only.lock();
        accounts
            .iter()
            .find(is_here)
            .map(|account| format!("{} on {}", account.account, account.platform))
    }

    /// Whether a page of another site, which an agent may have written itself, posts as a read-only
    /// account.
    pub fn is_forged(&self, request: &HeldRequest) -> bool {
        let is_on =
            |address: &str, site: &str| Url::parse(address).is_ok_and(|url| is_on_site(&url, site));
        let is_foreign = |account: &Account| {
            is_on(&request.url, &account.origin) && !is_on(&request.origin, &account.origin)
        };
        if !request.is_post || !self.read_only.lock().iter().any(is_foreign) {
            return false;
        }
        let Some(tab) = request.tab.and_then(|tab| self.agents.tab(tab)) else {
            return true;
        };
        let has_no_agent = tab.holder.is_none() && tab.actor.is_none();
        // A sign-in service posts its answer to the site.
        let is_from_sign_in = tab.signing_in_at.as_ref() == Some(&request.origin);
        !has_no_agent && !is_from_sign_in
    }
}

fn has_had_secret(tab: &Tab) -> bool {
    let documents = tab.frames().documents();
    documents
        .iter()
        .any(|document| document.had_secret && document.origin.starts_with("http"))
}
