//! The sites whose documents report what they find in storage as they arrive. No session misses one
//! of them.

use crate::page::api::NoteArrival;
use crate::page::call::as_source;
use crate::page::world::WORLD_NAME;
use marlin_cdp::Session;
use marlin_cdp::commands::AddScript;
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Each document goes through the list, so past this all sites are watched.
const MOST_LISTED: usize = 500;

#[derive(Clone)]
pub(crate) struct WatchedSites(Arc<Mutex<BTreeSet<String>>>);

impl WatchedSites {
    pub fn new(sites: &[String]) -> Self {
        Self(Arc::new(Mutex::new(sites.iter().cloned().collect())))
    }

    /// Tells a new session of all the sites.
    pub fn set_up(&self, session: &Session) {
        let sites = self.0.lock();
        if sites.len() > MOST_LISTED {
            session.send_no_reply(arrival_script(None));
        } else if !sites.is_empty() {
            session.send_no_reply(arrival_script(Some(sites.iter().cloned().collect())));
        }
    }

    /// Tells the present sessions of one more site. They are listed under the lock, so none is set
    /// up in between.
    pub fn add(&self, site: &str, sessions: impl FnOnce() -> Vec<Session>) {
        let mut sites = self.0.lock();
        if sites.len() > MOST_LISTED || !sites.insert(site.to_owned()) {
            return;
        }
        for session in sessions() {
            session.send_no_reply(arrival_script(Some(vec![site.to_owned()])));
        }
    }
}

fn arrival_script(sites: Option<Vec<String>>) -> AddScript {
    AddScript {
        source: as_source(&NoteArrival { sites }),
        run_immediately: false,
        world_name: Some(WORLD_NAME),
    }
}
