//! What the owner sees of a desk and does in it. No tool can read or call any of it.

use crate::calls::ActivityEntry;
use crate::desk::to_the_end;
use crate::extensions::{Extension, Progress};
use crate::guards::ScriptRule;
use crate::observe::describe_request;
use crate::owner::{Approvals, Card, Credentials, Takeovers};
use crate::process::Supervisor;
use crate::raw_cdp::RawClient;
use crate::reply::{Failure, Result};
use crate::secrets::SavedSites;
use crate::services::Services;
use marlin_browser::{Challenge, Dialog, Error as BrowserError, Tab, TabId};
use marlin_policy::{parse_origin, site_of};
use marlin_snapshot::text::{clean, cut};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A door takes this only for a caller with one of the owner's credentials.
#[derive(Clone)]
pub struct OwnerDesk {
    services: Arc<Services>,
    supervisor: Arc<Supervisor>,
}

/// What an import has put into the profile.
#[derive(Serialize)]
pub struct ImportReport {
    pub sites: Vec<String>,
    pub cookies: usize,
    /// Entries of local storage.
    pub items: usize,
    /// What the browser did not take, in words.
    pub refused: Vec<String>,
}

#[derive(Serialize)]
pub struct Overview {
    pub desk: String,
    pub tabs: Vec<TabSummary>,
    pub cards: Vec<Card>,
    pub activity: Vec<ActivityEntry>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TabSummary {
    id: TabId,
    title: String,
    url: String,
    agent: Option<String>,
    taken_over: bool,
    /// An agent's script may live in the page.
    scripted: bool,
    dialog: Option<Dialog>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SiteSummary {
    pub site: String,
    pub script: Option<ScriptRule>,
    /// The kinds of request that the owner has declined there, such as `upload`.
    pub declined: Vec<String>,
    /// How many pages the owner has said may always get a password.
    #[serde(rename = "allowedPages")]
    pub allowed_pages: usize,
}

/// The origin of an address or a bare host, and its site.
fn parse_site(typed: &str) -> Result<(String, String)> {
    let both = parse_origin(typed).and_then(|origin| Some((origin.clone(), site_of(&origin)?)));
    both.ok_or_else(|| Failure::argument(format!("{typed:?} is not a site such as example.org")))
}

/// The console answers with the suggestion, which tells what the owner saw.
fn request_as_dialog(tab: &Tab) -> Option<Dialog> {
    let request = tab.prompts().requests().waiting().into_iter().next()?;
    Some(Dialog {
        kind: "request".into(),
        message: request.kind.purpose().into(),
        suggestion: describe_request(&request),
    })
}

fn challenge_as_dialog(tab: &Tab) -> Option<Dialog> {
    let Challenge {
        origin,
        was_rejected,
        ..
    } = tab.prompts().authentication().challenge()?;
    Some(Dialog {
        kind: if was_rejected {
            "passwordAgain"
        } else {
            "password"
        }
        .into(),
        message: origin.clone(),
        suggestion: origin,
    })
}

/// A declined request is on record as its kind, its origin if it has one, and then its details.
fn kind_and_site(subject: &str) -> Option<(&str, String)> {
    let mut words = subject.split(' ');
    let kind = words.next().filter(|kind| *kind != "help")?;
    Some((kind, words.find_map(site_of)?))
}

/// The console.
impl OwnerDesk {
    pub(crate) fn new(services: Arc<Services>, supervisor: Arc<Supervisor>) -> Self {
        Self {
            services,
            supervisor,
        }
    }

    pub fn approvals(&self) -> &Approvals {
        &self.services.approvals
    }

    pub fn takeovers(&self) -> &Takeovers {
        &self.services.takeovers
    }

    pub async fn overview(&self) -> Overview {
        let Services {
            activity,
            agents,
            approvals,
            desk,
            extensions,
            script_guard,
            secrets,
            takeovers,
            ..
        } = &*self.services;
        let mut tabs = Vec::new();
        if let Some(browser) = self.supervisor.running_browser() {
            self.supervisor
                .briefly(&browser, browser.refresh_titles())
                .await;
            tabs = browser.tabs();
            tabs.retain(|tab| !extensions.is_own_page(tab));
        }
        let scrubber = secrets.scrubber(None);
        let shown = |text: &str| cut(&scrubber.scrub(text), 2000).to_owned();
        let summarize = |tab: &Arc<Tab>| TabSummary {
            id: tab.id,
            title: clean(&shown(&tab.title())),
            url: shown(&tab.url()),
            agent: agents.holder_of(tab.id),
            scripted: script_guard.may_hold_script(tab),
            taken_over: takeovers.is_taken_over(tab.id),
            dialog: tab
                .dialog()
                .or_else(|| request_as_dialog(tab))
                .or_else(|| challenge_as_dialog(tab))
                .map(|dialog| Dialog {
                    message: shown(&dialog.message),
                    ..dialog
                }),
        };
        Overview {
            desk: desk.name.clone(),
            tabs: tabs.iter().map(summarize).collect(),
            cards: approvals.cards(),
            activity: activity.entries(),
        }
    }

    /// A tab with a page in it, for the owner to look at.
    pub async fn tab(&self, id: TabId) -> Result<Arc<Tab>> {
        let tab = self
            .supervisor
            .browser()
            .await?
            .tab(id)
            .ok_or(Failure::UnknownTab(id))?;
        let agents = self.services.agents.clone();
        // A console that is slow to read must not keep the tab's turn.
        to_the_end(async move {
            if let Some(_turn) = tab.try_turn() {
                if tab.health().has_crashed() {
                    agents.mark_reloaded(id);
                }
                tab.power().wake();
                match tab.navigator().revive().await {
                    // The owner can still close it, leave it or reload it.
                    Err(BrowserError::FormResultLost) => {}
                    revived => revived?,
                }
            }
            Ok(tab)
        })
        .await
    }

    pub async fn open_tab(&self) -> Result<TabId> {
        let tab = self.supervisor.browser().await?.new_tab().await?;
        self.note_use(&tab, &tab.url());
        Ok(tab.id)
    }

    pub async fn close_tab(&self, tab: &Tab) -> Result<()> {
        Ok(self.supervisor.browser().await?.close_tab(tab).await?)
    }

    /// The owner may go anywhere. Tools still refuse what they may not read.
    pub async fn navigate(&self, tab: &Tab, address: &str) -> Result<()> {
        let url = marlin_policy::parse_address(address)
            .map_err(|error| Failure::argument(error.to_string()))?;
        self.note_use(tab, url.as_str());
        tab.navigator().prepare_to_leave().await;
        Ok(tab.navigator().navigate(url.as_str()).await?)
    }

    /// Answers the tab's dialog, or else its oldest request. With neither, it can dismiss a
    /// challenge.
    pub async fn answer_dialog(&self, tab: &Tab, accept: bool, text: Option<String>) -> Result<()> {
        let requests = tab.prompts().requests();
        match requests
            .waiting()
            .first()
            .filter(|_| tab.dialog().is_none())
        {
            None if tab.dialog().is_none() && !accept => tab.prompts().authentication().dismiss(),
            None => drop(tab.prompts().answer_dialog(accept, text).await?),
            Some(request) if !accept => requests.deny(request),
            Some(request) if text == Some(describe_request(request)) => {
                requests.allow(request).await?
            }
            Some(_) => return Err(BrowserError::NoDialog.into()),
        }
        Ok(())
    }

    /// The password is not stored.
    pub async fn answer_challenge(
        &self,
        tab: &Tab,
        origin: &str,
        credentials: &Credentials,
    ) -> Result<()> {
        let Credentials { username, password } = credentials;
        let authentication = tab.prompts().authentication();
        let challenge = authentication
            .challenge()
            .filter(|challenge| challenge.origin == origin)
            .ok_or(BrowserError::NoDialog)?;
        self.note_use(tab, origin);
        self.services.secrets.sent(username, password);
        let _offer = authentication.offer(&challenge, username, password);
        match tab
            .navigator()
            .load(tab.navigator().repeat_request(&challenge))
            .await
        {
            // The console asks again.
            Err(_) if authentication.challenge().is_some() => Ok(()),
            loaded => Ok(loaded?),
        }
    }

    /// For each of the owner's keys and clicks.
    pub fn note_input(&self, tab: &Tab) {
        self.note_use(tab, &tab.url());
        self.services.takeovers.note_input(tab.id);
    }

    /// From now on the desk may be signed in there as the owner.
    fn note_use(&self, tab: &Tab, address: &str) {
        self.services
            .script_guard
            .note_owners_use(Some(tab), address);
        self.services.agents.mark_used_by_owner(tab.id);
        self.services.wakeups.request_housekeeping();
    }

    pub async fn attach_raw_client(&self) -> Result<RawClient> {
        self.services
            .raw_clients
            .clone()
            .attach(self.supervisor.browser().await?)
            .await
    }
}

/// `marlin site`. Those that change something give the site's name.
impl OwnerDesk {
    pub fn sites(&self) -> Vec<SiteSummary> {
        let mut all = BTreeMap::<String, SiteSummary>::new();
        for (site, rule) in self.services.script_guard.rules() {
            all.entry(site).or_default().script = Some(rule);
        }
        for (site, count) in self.services.script_guard.allowed_page_counts() {
            all.entry(site).or_default().allowed_pages = count;
        }
        for subject in self.services.approvals.declined() {
            let Some((kind, site)) = kind_and_site(&subject) else {
                continue;
            };
            let declined = &mut all.entry(site).or_default().declined;
            declined.push(kind.to_owned());
            declined.dedup();
        }
        all.into_iter()
            .map(|(site, summary)| SiteSummary { site, ..summary })
            .collect()
    }

    pub async fn trust_site(&self, typed: &str) -> Result<String> {
        let (_, site) = parse_site(typed)?;
        self.services
            .script_guard
            .set_rule(&site, Some(ScriptRule::Trusted))
            .await?;
        Ok(site)
    }

    /// Takes back all that the owner has allowed or declined there.
    pub async fn forget_site(&self, typed: &str) -> Result<String> {
        let (_, site) = parse_site(typed)?;
        self.services.script_guard.forget_answers(&site).await?;
        let forgotten = site.clone();
        let is_there =
            move |subject: &str| kind_and_site(subject).is_some_and(|(_, site)| site == forgotten);
        self.services.approvals.lift_declined(is_there).await?;
        Ok(site)
    }

    /// Without `may_replace`, it takes only sites that are not the owner's yet.
    pub async fn import_sites(
        &self,
        saved: &SavedSites,
        may_replace: bool,
    ) -> Result<ImportReport> {
        // Its start may show that a site is the owner's.
        let browser = self.supervisor.browser().await?;
        self.services
            .script_guard
            .admit_import(&saved.addresses(), may_replace)
            .await?;
        let lost = browser.add_cookies(&saved.cookies).await?;
        let mut report = ImportReport {
            sites: saved.sites().into_iter().collect(),
            cookies: saved.cookies.len() - lost.len(),
            items: 0,
            refused: lost
                .iter()
                .map(|cookie| format!("the cookie {:?} of {}", cookie.name, cookie.domain))
                .collect(),
        };
        for (origin, items) in &saved.storage {
            match browser.add_local_storage(origin, items).await {
                Ok(()) => report.items += items.len(),
                Err(error @ (BrowserError::Script(_) | BrowserError::NavigationFailed { .. })) => {
                    let reason = error.to_string();
                    report.refused.push(format!(
                        "all of the local storage of {origin} ({})",
                        reason.lines().next().unwrap_or_default()
                    ));
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(report)
    }

    /// Closes the site's tabs, and erases its cookies and storage.
    pub async fn clear_site(&self, typed: &str) -> Result<String> {
        let (origin, site) = parse_site(typed)?;
        self.services
            .script_guard
            .clear_site(&*self.supervisor.browser().await?, &origin, &site)
            .await?;
        Ok(site)
    }
}

/// Extensions.
impl OwnerDesk {
    pub fn extensions(&self) -> Vec<Extension> {
        self.services.extensions.all()
    }

    /// With `wallet`, the source may also be an installed extension, of which only that changes.
    pub async fn install_extension(
        &self,
        source: &str,
        wallet: Option<&str>,
        progress: impl Progress,
    ) -> Result<Extension> {
        self.services
            .installer
            .install_for_owner(&*self.supervisor.browser().await?, source, wallet, progress)
            .await
    }

    /// Gives the new version, if its source has one.
    pub async fn update_extension(
        &self,
        typed: &str,
        progress: impl Progress,
    ) -> Result<Option<Extension>> {
        self.services
            .installer
            .update_for_owner(&*self.supervisor.browser().await?, typed, progress)
            .await
    }

    /// Erases its data too.
    pub async fn remove_extension(&self, typed: &str) -> Result<Extension> {
        self.services
            .installer
            .remove(&*self.supervisor.browser().await?, typed)
            .await
    }

    /// Loads one of Marlin's own, now and at each start of the browser. Gives its ID.
    pub async fn load_own_extension(&self, folder: PathBuf) -> Result<String> {
        self.services
            .extensions
            .load_own(&*self.supervisor.browser().await?, folder)
            .await
    }
}
