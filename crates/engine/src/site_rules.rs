//! What the owner does with `marlin site`.

use crate::exposure::{documents_of, is_cookie_of};
use crate::sites::ScriptRule;
use crate::{Engine, Failure, Result};
use marlin_policy::{parse_origin, site_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SiteSummary {
    pub site: String,
    pub script: Option<ScriptRule>,
    /// The kinds of request that the owner has declined there, such as `upload`.
    pub declined: Vec<String>,
}

/// The origin of an address or a bare host, and its site.
fn parse_site(typed: &str) -> Result<(String, String)> {
    let both = parse_origin(typed).and_then(|origin| Some((origin.clone(), site_of(&origin)?)));
    both.ok_or_else(|| Failure::argument(format!("{typed:?} is not a site such as example.org")))
}

/// A declined request is on record as its kind, its origin if it has one, and then its details.
fn kind_and_site(subject: &str) -> Option<(&str, String)> {
    let mut words = subject.split(' ');
    let kind = words.next().filter(|kind| *kind != "help")?;
    Some((kind, words.find_map(site_of)?))
}

impl Engine {
    pub fn list_sites(&self) -> Vec<SiteSummary> {
        let mut all = BTreeMap::<String, SiteSummary>::new();
        for (site, rule) in self.site_book.lock().sites.rules() {
            all.entry(site.clone()).or_default().script = Some(rule);
        }
        let now = jiff::Timestamp::now().as_second();
        for (subject, _) in self.memory.lock().record.declined.iter().filter(|(_, until)| **until > now) {
            let Some((kind, site)) = kind_and_site(subject) else { continue };
            let declined = &mut all.entry(site).or_default().declined;
            declined.push(kind.to_owned());
            declined.dedup();
        }
        all.into_iter().map(|(site, summary)| SiteSummary { site, ..summary }).collect()
    }

    /// Each of these three gives the site's name.
    pub fn trust_site(&self, typed: &str) -> Result<String> {
        let (_, site) = parse_site(typed)?;
        self.site_book.lock().sites.set_rule(&site, Some(ScriptRule::Trusted))?;
        Ok(site)
    }

    /// Takes back all that the owner has allowed or declined there.
    pub fn forget_site(&self, typed: &str) -> Result<String> {
        let (_, site) = parse_site(typed)?;
        self.site_book.lock().sites.set_rule(&site, None)?;
        let is_elsewhere = |subject: &String| kind_and_site(subject).is_none_or(|(_, other)| other != site);
        self.memory.lock().update(|record| record.declined.retain(|subject, _| is_elsewhere(subject)))?;
        Ok(site)
    }

    /// Closes the site's tabs, and erases its cookies and the storage of this origin and of all that had script.
    pub async fn clear_site(&self, typed: &str) -> Result<String> {
        let (origin, site) = parse_site(typed)?;
        let browser = self.browser().await?;
        let eraser = browser.new_tab().await?;
        // Script may open more tabs while these close.
        loop {
            let mut tabs = self.site_book.lock().taints.tabs_of(&site);
            tabs.extend(documents_of(&browser, &site).iter().map(|document| document.tab));
            let is_on_site = |tab: &&_| site_of(&marlin_browser::Tab::url(tab)).as_ref() == Some(&site);
            tabs.extend(browser.tabs().iter().map(|tab| &**tab).filter(is_on_site).map(|tab| tab.id));
            let Some(tab) = tabs.into_iter().find_map(|tab| browser.tab(tab)) else { break };
            browser.close_tab(&tab).await?;
        }
        let mut keys = self.site_book.lock().sites.scripted_keys(&site);
        keys.push(format!("{origin}/"));
        let mut cookies = browser.cookies().await?;
        cookies.retain(|cookie| is_cookie_of(cookie, &site));
        eraser.site_data().erase_storage(&keys, cookies).await?;
        let mut book = self.site_book.lock();
        book.lift(&site);
        book.sites.save()?;
        Ok(site)
    }
}
