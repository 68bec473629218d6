//! The open tabs. The target manager changes the list, and everybody else reads it or waits on it.

use crate::error::{Error, Result};
use crate::tab::Tab;
use crate::tab::id::TabId;
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::sync::watch;

#[derive(Default)]
struct State {
    open: BTreeMap<TabId, Arc<Tab>>,
    has_exited: bool,
}

#[derive(Clone, Default)]
pub(super) struct TabList(watch::Sender<State>);

impl TabList {
    pub fn insert(&self, tab: Arc<Tab>) {
        self.0
            .send_modify(|state| drop(state.open.insert(tab.id, tab)));
    }

    pub fn remove(&self, id: TabId) {
        self.0.send_modify(|state| drop(state.open.remove(&id)));
    }

    /// Wakes those who wait for a tab with some address or title.
    pub fn announce_change(&self) {
        self.0.send_modify(|_| {});
    }

    /// Empties the list for good, and gives the tabs that were open.
    pub fn mark_exited(&self) -> Vec<Arc<Tab>> {
        let last = self.0.send_replace(State {
            has_exited: true,
            ..State::default()
        });
        last.open.into_values().collect()
    }

    pub fn has_exited(&self) -> bool {
        self.0.borrow().has_exited
    }

    /// The oldest comes first.
    pub fn all(&self) -> Vec<Arc<Tab>> {
        self.0.borrow().open.values().cloned().collect()
    }

    pub fn get(&self, id: TabId) -> Option<Arc<Tab>> {
        self.0.borrow().open.get(&id).cloned()
    }

    pub fn next_change(&self) -> impl Future<Output = ()> + use<> {
        let mut changes = self.0.subscribe();
        async move { drop(changes.changed().await) }
    }

    pub async fn wait_for_tab(&self, wanted: impl Fn(&Tab) -> bool) -> Result<Arc<Tab>> {
        loop {
            let change = self.next_change();
            if let Some(tab) = self.all().into_iter().find(|tab| wanted(tab)) {
                return Ok(tab);
            }
            if self.has_exited() {
                return Err(Error::BrowserClosed);
            }
            change.await;
        }
    }

    pub async fn wait_until_closed(&self, id: TabId) {
        drop(
            self.0
                .subscribe()
                .wait_for(|state| !state.open.contains_key(&id))
                .await,
        );
    }

    pub async fn wait_until_exited(&self) {
        drop(self.0.subscribe().wait_for(|state| state.has_exited).await);
    }
}
