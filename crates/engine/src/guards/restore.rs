//! Records where each agent is, so that it finds its page again after a restart, and keeps some
//! pages from coming back.

use crate::agents::{Agents, Place, TabUse, is_nameless};
use crate::desk::{Desk, DeskRecord};
use crate::reply::{Failure, Result};
use crate::secrets::Secrets;
use marlin_browser::{Browser, Tab};
use marlin_vault::Scrubber;
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;

const LONGEST_ADDRESS: usize = 4000;

/// No tab is restored if that would send a form again, or show a secret that the next run does not
/// know.
pub(crate) struct RestoreGuard {
    profile: PathBuf,
    record: Arc<DeskRecord>,
    agents: Arc<Agents>,
    secrets: Arc<Secrets>,
    marker: Mutex<Marker>,
}

/// A file that is there while the browser's tabs must not be restored after a crash. A stop closes
/// only those concerned.
struct Marker {
    file: PathBuf,
    is_set: bool,
    /// A tab's history may hold a password, which the next run would not know to hide.
    has_password: bool,
}

impl Marker {
    fn set(&mut self, is_set: bool) {
        let changed = match (self.is_set, is_set) {
            (false, true) => marlin_os::append_private(&self.file).map(drop),
            (true, false) => std::fs::remove_file(&self.file),
            _ => return,
        };
        self.is_set = is_set;
        changed.unwrap_or_else(|error| tracing::error!("{:?}: {error}", self.file));
    }

    fn lift(&mut self) {
        self.has_password = false;
        self.set(false);
    }
}

impl RestoreGuard {
    pub fn open(
        desk: &Desk,
        record: Arc<DeskRecord>,
        agents: Arc<Agents>,
        secrets: Arc<Secrets>,
    ) -> Self {
        let file = desk.file("forget-tabs");
        let marker = Mutex::new(Marker {
            is_set: file.exists(),
            file,
            has_password: false,
        });
        Self {
            profile: desk.profile(),
            record,
            agents,
            secrets,
            marker,
        }
    }

    /// For the end of a call. That a tab shows a form's answer must be on the disk before a crash.
    pub async fn save_places_if_urgent(&self, browser: &Browser) {
        if self.note_places(browser) {
            self.save_places(browser).await;
        }
    }

    /// Notes the address of each agent's current tab, unless it holds a secret or a token.
    /// Returns whether one has just come to show a form's answer.
    fn note_places(&self, browser: &Browser) -> bool {
        let mut has_new_form = false;
        for tab in self
            .agents
            .current_tabs()
            .into_iter()
            .filter_map(|tab| browser.tab(tab))
        {
            let url = tab.url();
            let is_form_result = tab.prompts().shows_form_result();
            if tab.is_private() {
                self.agents.set_place(tab.id, None);
                continue;
            }
            let place = if is_form_result {
                Some(Place::FormResult(
                    marlin_policy::parse_origin(&url).unwrap_or_default(),
                ))
            } else if url.len() <= LONGEST_ADDRESS && self.secrets.address_of(&tab) == url {
                Some(Place::Address(url))
            } else {
                None
            };
            has_new_form |= self.agents.set_place(tab.id, place) && is_form_result;
            has_new_form |= tab.prompts().would_resend_if_restored() && !self.marker.lock().is_set;
        }
        has_new_form
    }

    pub async fn save_places(&self, browser: &Browser) {
        self.note_places(browser);
        let has_unfit = browser
            .ordinary_tabs()
            .iter()
            .any(|tab| tab.prompts().would_resend_if_restored() || self.has_token_in_path(tab));
        // The tabs of a browser that has ended are gone from the list, but not from its profile.
        let has_ended = browser.has_exited();
        {
            let mut marker = self.marker.lock();
            let is_needed = has_unfit || marker.has_password || marker.is_set && has_ended;
            marker.set(is_needed);
        }
        let left = self.addresses_left(browser);
        let agents = self.agents.clone();
        let saved = self.record.update(move |record| {
            // They are read in the writer's turn, so that a slower write cannot put back older
            // ones.
            record.places = agents.places();
            if !has_ended {
                record.left = left;
            }
        });
        saved
            .await
            .unwrap_or_else(|failure| tracing::error!("{failure}"));
    }

    /// Those of the tabs that agents have left, or will have once the browser ends.
    fn addresses_left(&self, browser: &Browser) -> Vec<String> {
        let is_left =
            |tab: TabUse| !tab.is_owners && tab.holder.as_deref().map_or(tab.was_left, is_nameless);
        let mut tabs = browser.ordinary_tabs();
        tabs.retain(|tab| self.agents.tab(tab.id).is_some_and(is_left));
        tabs.iter()
            .map(|tab| self.secrets.address_of(tab))
            .filter(|address| address.len() <= LONGEST_ADDRESS)
            .collect()
    }

    /// The next run would know a token among an address's parameters by its name, but not one in
    /// its path.
    fn has_token_in_path(&self, tab: &Tab) -> bool {
        let url = tab.url();
        if !url.starts_with("http") {
            return false;
        }
        let path = url.split('?').next().unwrap_or_default();
        !self
            .secrets
            .scrubber(Some(tab.id))
            .find(&Scrubber::default().scrub_address(path))
            .is_empty()
    }

    pub async fn take_in_restored_tabs(&self, browser: &Browser) -> Result<()> {
        let mut restored = browser.tabs();
        restored.retain(|tab| tab.url().starts_with("http"));
        if restored.is_empty() {
            return Ok(());
        }
        let jar = browser.cookies().await?;
        for tab in &restored {
            self.secrets.saw_restored(tab.id, tab.url(), &jar);
        }
        // A restored tab has a new id, so only its address tells whose it was.
        let mut left = self.record.read(|record| record.left.clone());
        for tab in &restored {
            let address = self.secrets.address_of(tab);
            self.agents.mark_reloaded(tab.id);
            if self.agents.return_to_named_agent(tab.id, &address) {
                continue;
            }
            if let Some(index) = left.iter().position(|other| *other == address) {
                left.swap_remove(index);
                self.agents.mark_left(tab.id);
            }
        }
        Ok(())
    }

    /// Takes each address that a tab asks for.
    pub fn check_for_passwords(&self, address: &str) {
        if !self.secrets.scrubber(None).find(address).is_empty() {
            let mut marker = self.marker.lock();
            marker.has_password = true;
            marker.set(true);
        }
    }

    /// For before the browser starts.
    pub fn forget_tabs_if_marked(&self) -> Result<()> {
        let mut marker = self.marker.lock();
        if marker.is_set {
            marlin_browser::forget_tabs(&self.profile).map_err(Failure::file(&self.profile))?;
            marker.lift();
        }
        Ok(())
    }

    /// The browser loads a restored tab before Marlin can stop it, which would send a form again.
    pub async fn close_tabs_unfit_to_restore(&self, browser: &Browser) -> Result<()> {
        let may_have_password = self.marker.lock().has_password;
        let passwords = self.secrets.scrubber(None);
        let has_password = |address: &String| !passwords.find(address).is_empty();
        for tab in browser.ordinary_tabs() {
            if tab.prompts().shows_form_result()
                || tab.prompts().would_resend_if_restored()
                || has_password(&tab.url())
                || self.has_token_in_path(&tab)
            {
                browser.close_tab(&tab).await?;
            } else if may_have_password && tab.navigator().history().await?.iter().any(has_password)
            {
                tab.navigator().clear_history().await?;
            }
        }
        self.marker.lock().lift();
        Ok(())
    }
}
