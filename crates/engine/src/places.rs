//! Where each agent is, so that it finds its page again after a restart, and which pages must not come back.

use crate::{Engine, Failure, Result};
use marlin_browser::Browser;
use std::sync::Arc;

/// Starts the place of an agent whose page is the answer to a form. The origin follows.
pub(crate) const FORM_RESULT: &str = "form:";
/// This file is there while a tab's history may hold a password, which the next run would not know to hide.
const PASSWORD_MARKER: &str = "forget-tabs";

impl Engine {
    /// The browser's share of a round of housekeeping.
    pub(crate) async fn tend(&self, browser: &Arc<Browser>) {
        self.remember_places(browser);
        self.site_book.lock().sites.save().unwrap_or_else(|failure| tracing::error!("{failure}"));
        self.briefly(browser, self.save_cookies(browser)).await;
        self.briefly(browser, self.close_left_tabs(browser)).await;
    }

    /// Notes the address of each agent's current tab, unless it holds a secret or a token.
    pub(crate) fn note_places(&self, browser: &Browser) {
        let currents: Vec<_> =
            self.agents.lock().all.values().filter_map(|agent| browser.tab(agent.current?)).collect();
        for tab in currents {
            let url = tab.url();
            let place = if tab.shows_form_result() {
                Some(format!("{FORM_RESULT}{}", marlin_policy::parse_origin(&url).unwrap_or_default()))
            } else {
                Some(url).filter(|url| url.len() <= 4000 && self.address_of(&tab) == *url)
            };
            let mut agents = self.agents.lock();
            agents
                .all
                .values_mut()
                .filter(|agent| agent.current == Some(tab.id))
                .for_each(|agent| agent.place.clone_from(&place));
        }
    }

    pub(crate) fn remember_places(&self, browser: &Browser) {
        self.note_places(browser);
        let places = self.agents.lock().places();
        self.memory
            .lock()
            .update(|record| record.places = places)
            .unwrap_or_else(|failure| tracing::error!("{failure}"));
    }

    pub(crate) fn check_address_for_passwords(&self, address: &str) {
        let marker = self.desk.file(PASSWORD_MARKER);
        if !self.secrets.lock().scrubber(None).find(address).is_empty()
            && let Err(error) = marlin_os::append_private(&marker)
        {
            tracing::error!("{marker:?}: {error}");
        }
    }

    /// For after a crash. A stop closes only the tabs concerned.
    pub(crate) fn forget_tabs_with_passwords(&self) -> Result<()> {
        let marker = self.desk.file(PASSWORD_MARKER);
        if marker.exists() {
            let profile = self.desk.profile();
            marlin_browser::forget_tabs(&profile).map_err(Failure::file(&profile))?;
            std::fs::remove_file(&marker).map_err(Failure::file(&marker))?;
        }
        Ok(())
    }

    /// The browser loads a restored tab before Marlin can stop it, which would send a form again.
    pub(crate) async fn close_tabs_unfit_to_restore(&self, browser: &Browser) -> Result<()> {
        let marker = self.desk.file(PASSWORD_MARKER);
        let passwords = self.secrets.lock().scrubber(None);
        let has_password = |address: &String| !passwords.find(address).is_empty();
        for tab in browser.tabs() {
            if tab.shows_form_result() || has_password(&tab.url()) {
                browser.close_tab(&tab).await?;
            } else if marker.exists() && tab.history().await?.iter().any(has_password) {
                tab.clear_history().await?;
            }
        }
        drop(std::fs::remove_file(marker));
        Ok(())
    }
}
