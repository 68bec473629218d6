//! Where each agent is, so that it finds its page again after a restart, and which pages must not come back.

use crate::{Desk, Engine, Failure, Result};
use marlin_browser::{Browser, Tab};
use marlin_vault::Scrubber;
use std::path::PathBuf;
use std::sync::Arc;

/// Starts the place of an agent whose page is the answer to a form. The origin follows.
pub(crate) const FORM_RESULT: &str = "form:";

/// A file that is there while the browser's tabs must not be restored after a crash. A stop closes only those concerned.
pub(crate) struct RestoreBar {
    file: PathBuf,
    is_set: bool,
    /// A tab's history may hold a password, which the next run would not know to hide.
    has_password: bool,
}

impl RestoreBar {
    pub fn open(desk: &Desk) -> Self {
        let file = desk.file("forget-tabs");
        Self { is_set: file.exists(), file, has_password: false }
    }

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

impl Engine {
    /// The browser's share of a round of housekeeping.
    pub(crate) async fn tend(&self, browser: &Arc<Browser>) {
        self.remember_places(browser);
        self.site_book.lock().sites.save().unwrap_or_else(|failure| tracing::error!("{failure}"));
        self.briefly(browser, self.save_cookies(browser)).await;
        self.briefly(browser, self.close_left_tabs(browser)).await;
    }

    /// Notes the address of each agent's current tab, unless it holds a secret or a token.
    /// Returns whether one has just come to show a form's answer, which must be on the disk before a crash.
    pub(crate) fn note_places(&self, browser: &Browser) -> bool {
        let currents: Vec<_> =
            self.agents.lock().all.values().filter_map(|agent| browser.tab(agent.current?)).collect();
        let mut has_new_form = false;
        for tab in currents {
            let url = tab.url();
            has_new_form |= tab.prompts().would_resend_if_restored() && !self.restore_bar.lock().is_set;
            let place = if tab.prompts().shows_form_result() {
                Some(format!("{FORM_RESULT}{}", marlin_policy::parse_origin(&url).unwrap_or_default()))
            } else {
                Some(url).filter(|url| url.len() <= 4000 && self.address_of(&tab) == *url)
            };
            for agent in self.agents.lock().all.values_mut().filter(|agent| agent.current == Some(tab.id)) {
                has_new_form |= agent.place != place && tab.prompts().shows_form_result();
                agent.place.clone_from(&place);
            }
        }
        has_new_form
    }

    pub(crate) fn remember_places(&self, browser: &Browser) {
        self.note_places(browser);
        let places = self.agents.lock().places();
        let left = self.addresses_left(browser);
        let saved = self.memory.lock().update(|record| {
            record.places = places;
            if !browser.has_exited() {
                record.left = left;
            }
        });
        saved.unwrap_or_else(|failure| tracing::error!("{failure}"));
        let has_unfit =
            browser.tabs().iter().any(|tab| tab.prompts().would_resend_if_restored() || self.has_token_in_path(tab));
        let mut bar = self.restore_bar.lock();
        // The tabs of a browser that has ended are gone from the list, but not from its profile.
        let is_needed = has_unfit || bar.has_password || bar.is_set && browser.has_exited();
        bar.set(is_needed);
    }

    /// The next run would know a token among an address's parameters by its name, but not one in its path.
    fn has_token_in_path(&self, tab: &Tab) -> bool {
        let url = tab.url();
        let path = url.split('?').next().filter(|_| url.starts_with("http")).unwrap_or_default();
        !self.secrets.lock().scrubber(Some(tab.id)).find(&Scrubber::default().scrub_address(path)).is_empty()
    }

    pub(crate) async fn take_in_restored_tabs(&self, browser: &Browser) -> Result<()> {
        let mut restored = browser.tabs();
        restored.retain(|tab| tab.url().starts_with("http"));
        if !restored.is_empty() {
            let jar = browser.cookies().await?;
            restored.iter().for_each(|tab| self.secrets.lock().saw_restored(tab.id, tab.url(), &jar));
            self.recognise_left(&restored);
        }
        Ok(())
    }

    pub(crate) fn check_address_for_passwords(&self, address: &str) {
        if !self.secrets.lock().scrubber(None).find(address).is_empty() {
            let mut bar = self.restore_bar.lock();
            bar.has_password = true;
            bar.set(true);
        }
    }

    /// For before the browser starts.
    pub(crate) fn forget_tabs_if_barred(&self) -> Result<()> {
        let mut bar = self.restore_bar.lock();
        if bar.is_set {
            let profile = self.desk.profile();
            marlin_browser::forget_tabs(&profile).map_err(Failure::file(&profile))?;
            bar.lift();
        }
        Ok(())
    }

    /// The browser loads a restored tab before Marlin can stop it, which would send a form again.
    pub(crate) async fn close_tabs_unfit_to_restore(&self, browser: &Browser) -> Result<()> {
        let may_have_password = self.restore_bar.lock().has_password;
        let passwords = self.secrets.lock().scrubber(None);
        let has_password = |address: &String| !passwords.find(address).is_empty();
        for tab in browser.tabs() {
            if tab.prompts().shows_form_result()
                || tab.prompts().would_resend_if_restored()
                || has_password(&tab.url())
                || self.has_token_in_path(&tab)
            {
                browser.close_tab(&tab).await?;
            } else if may_have_password && tab.navigator().history().await?.iter().any(has_password) {
                tab.navigator().clear_history().await?;
            }
        }
        self.restore_bar.lock().lift();
        Ok(())
    }
}
