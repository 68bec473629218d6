//! Where each agent is, so that it finds its page again after a restart.

use crate::Engine;
use marlin_browser::Browser;

impl Engine {
    /// The browser's share of a round of housekeeping.
    pub(crate) async fn tend(&self, browser: &Browser) {
        self.remember_places(browser);
    }

    /// Notes the address of each agent's current tab, unless it holds a secret.
    pub(crate) fn note_places(&self, browser: &Browser) {
        let scrubber = self.secrets.lock().scrubber(None);
        for agent in self.agents.lock().all.values_mut() {
            if let Some(tab) = agent.current.and_then(|current| browser.tab(current)) {
                agent.place = Some(tab.url()).filter(|url| url.len() <= 4000 && scrubber.scrub(url) == *url);
            }
        }
    }

    pub(crate) fn remember_places(&self, browser: &Browser) {
        self.note_places(browser);
        let places = self
            .agents
            .lock()
            .all
            .iter()
            .filter_map(|(name, agent)| Some((name.clone(), agent.place.clone()?)))
            .collect();
        self.memory
            .lock()
            .update(|record| record.places = places)
            .unwrap_or_else(|failure| tracing::error!("{failure}"));
    }
}
