//! Keeps a page of another site, which an agent may have written itself, from posting as a read-only account.

use crate::{Engine, Result};
use marlin_browser::{Browser, HeldRequest};
use marlin_policy::is_on_site;
use url::Url;

impl Engine {
    /// Brings the browser up to date with the ledger, which the owner's commands write directly.
    pub(crate) async fn watch_posts(&self, browser: &Browser) -> Result<()> {
        let mut accounts = self.desk.ledger().accounts()?;
        accounts.retain(|account| account.desk == self.desk.name);
        self.site_book.lock().sites.set_accounts(accounts.iter().map(|account| &account.origin));
        let sites: Vec<_> =
            accounts.into_iter().filter(|account| !account.may_post).map(|account| account.origin).collect();
        let host = |site: &String| Some(Url::parse(site).ok()?.host_str()?.trim_start_matches("www.").to_owned());
        let hosts = sites.iter().filter_map(host).collect();
        *self.read_only_sites.lock() = sites;
        Ok(browser.hold_posts(hosts).await?)
    }

    /// Returns whether it may pass.
    pub(crate) fn judge_post(&self, post: &HeldRequest) -> bool {
        let is_on = |address: &str, site: &str| Url::parse(address).is_ok_and(|url| is_on_site(&url, site));
        let is_foreign = |site: &String| is_on(&post.url, site) && !is_on(&post.origin, site);
        let is_excused = |tab| {
            // A sign-in service posts its answer to the site.
            let is_innocent = self.agents.lock().tabs.get(&tab).is_some_and(|used| {
                used.owner.is_none() && used.actor.is_none() || used.signing_in_at.as_ref() == Some(&post.origin)
            });
            is_innocent || self.owner_has(tab).is_some()
        };
        let has_foreign_origin = post.is_post && self.read_only_sites.lock().iter().any(is_foreign);
        !has_foreign_origin || post.tab.is_some_and(is_excused)
    }
}
