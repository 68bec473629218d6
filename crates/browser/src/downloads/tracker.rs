//! Follows each download that the browser announces, from its start to its end.

use crate::contexts::PrivateContexts;
use crate::downloads::burst::{Asked, Burst};
use crate::downloads::fetched::Fetched;
use crate::downloads::folder::DownloadFolder;
use crate::downloads::limits::{self, DownloadLimit, DownloadUsage};
use crate::downloads::outcome::{Download, DownloadOutcome};
use crate::tab::Tab;
use crate::tab::id::TabId;
use marlin_cdp::Session;
use marlin_cdp::events::{DownloadBegan, DownloadProgress};
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

const CLOSED_TABS_KEPT: usize = 1000;

struct Transfer {
    root: Session,
    /// The tab that is told of it, and whose closing cancels it.
    holder: Option<TabId>,
    /// The tab that started it, whose actions wait for it.
    origin: Option<Arc<Tab>>,
    fetched: Arc<Fetched>,
    asked: Asked,
    /// What it has announced, or what has come if that is more.
    size: u64,
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.fetched.end(None);
    }
}

impl Transfer {
    fn report(&self, others: usize, outcome: DownloadOutcome, emit: &dyn Fn(Download)) {
        if let DownloadOutcome::Saved(path) = &outcome {
            self.fetched.end(Some(path.clone()));
        }
        if let Some(tab) = self.holder {
            emit(Download {
                tab,
                name: self.fetched.name.clone(),
                others,
                outcome,
            });
        } else if let DownloadOutcome::Refused(limit) | DownloadOutcome::Stopped(limit) = outcome {
            tracing::warn!("a download of no known tab was stopped: {limit}");
        }
    }
}

pub(crate) struct DownloadTracker {
    folder: DownloadFolder,
    contexts: PrivateContexts,
    /// As of the last download's start, with those that have finished since.
    usage: DownloadUsage,
    running: BTreeMap<String, Transfer>,
    /// Those that the browser has yet to give up.
    cancelled: HashSet<String>,
    bursts: HashMap<Option<TabId>, Burst>,
    closed_tabs: VecDeque<TabId>,
}

impl DownloadTracker {
    /// Clears away what the last browser left, which blocks.
    pub fn new(folder: PathBuf, contexts: PrivateContexts) -> Self {
        let folder = DownloadFolder::new(folder);
        folder.clear_partials();
        Self {
            folder,
            contexts,
            usage: DownloadUsage::default(),
            running: BTreeMap::new(),
            cancelled: HashSet::new(),
            bursts: HashMap::new(),
            closed_tabs: VecDeque::new(),
        }
    }

    pub fn begin(
        &mut self,
        root: &Session,
        tab: Option<Arc<Tab>>,
        began: DownloadBegan,
        emit: &dyn Fn(Download),
    ) {
        let DownloadBegan {
            frame_id,
            guid,
            url,
            suggested_filename: name,
        } = began;
        let holder = tab.as_ref().map(|tab| tab.id);
        let running = self.held_by(holder).len();
        self.bursts.retain(|_, burst| !burst.is_over());
        let burst = self
            .bursts
            .entry(holder)
            .or_insert_with(|| Burst::new(tab.clone()));
        let admitted = burst.admit(running).and_then(|()| {
            if url.starts_with("file:") {
                return Err(DownloadLimit::LocalFile);
            }
            // The owner may have moved files away since.
            self.usage = DownloadUsage::measure(self.folder.path());
            self.usage.check_room(self.folder.path())
        });
        let asked = burst.was_asked(tab.as_deref(), &frame_id);
        let fetched = Arc::new(Fetched::new(url, name));
        let transfer = Transfer {
            root: root.clone(),
            holder,
            origin: tab.clone(),
            fetched: fetched.clone(),
            asked,
            size: 0,
        };
        self.folder.mark(&guid);
        match admitted {
            Ok(()) => drop(self.running.insert(guid.clone(), transfer)),
            Err(limit) => {
                if burst.should_report(limit) {
                    transfer.report(0, DownloadOutcome::Refused(limit), emit);
                }
                self.cancel(root, &guid);
            }
        }
        if let Some(tab) = tab {
            tab.effects().note_fetched(fetched);
            tab.effects().download_began(guid, admitted.is_ok());
        }
    }

    pub fn progress(
        &mut self,
        root: &Session,
        progress: &DownloadProgress,
        emit: &dyn Fn(Download),
    ) {
        let guid = &progress.guid;
        let has_ended = progress.state != "inProgress";
        // A small file is complete before its cancellation arrives.
        if has_ended && self.cancelled.remove(guid) {
            self.folder.discard(guid);
            self.folder.unmark(guid);
            return;
        }
        let Some(transfer) = self.running.get_mut(guid) else {
            return;
        };
        let received = progress.received_bytes as u64;
        transfer.size = received.max(progress.total_bytes as u64);

        let transfer = &self.running[guid];
        let outcome = match (
            self.check(transfer, received, has_ended),
            progress.state.as_str(),
        ) {
            (Err(limit), _) => DownloadOutcome::Stopped(limit),
            (Ok(()), "inProgress") => return,
            (Ok(()), "completed") => self
                .folder
                .keep(guid, &transfer.fetched.name)
                .map_or(DownloadOutcome::Failed, DownloadOutcome::Saved),
            (Ok(()), _) => DownloadOutcome::Failed,
        };
        match outcome {
            DownloadOutcome::Saved(_) => self.usage = self.usage.plus(received),
            _ if has_ended => self.folder.discard(guid),
            _ => self.cancel(root, guid),
        }
        if has_ended {
            self.folder.unmark(guid);
        }
        self.running[guid].report(0, outcome, emit);
        self.forget(guid);
    }

    fn check(
        &self,
        transfer: &Transfer,
        received: u64,
        has_ended: bool,
    ) -> Result<(), DownloadLimit> {
        match transfer.asked.get() {
            Some(&was_asked) => limits::check_size(transfer.size, was_asked)?,
            // A page that is slow to answer loses nothing by it, and one that never does gains
            // nothing.
            None => limits::check_size(received, has_ended)?,
        }
        self.running
            .values()
            .fold(self.usage, |usage, other| usage.plus(other.size))
            .check()?;
        limits::check_disk(self.folder.path(), transfer.size - received)
    }

    pub fn tab_closed(&mut self, tab: &Tab, emit: &dyn Fn(Download)) {
        self.bursts.remove(&Some(tab.id));
        if self.closed_tabs.len() == CLOSED_TABS_KEPT {
            self.closed_tabs.pop_front();
        }
        self.closed_tabs.push_back(tab.id);

        // Many sites download through a popup that then closes itself, and the browser does not say
        // who closed a tab.
        if let Some(opener) = tab
            .opener
            .filter(|opener| !self.closed_tabs.contains(opener))
        {
            let mut own = self.held_by(Some(tab.id));
            own.retain(|guid| {
                self.running[guid]
                    .origin
                    .as_ref()
                    .is_some_and(|origin| origin.id == tab.id)
            });
            self.report_together(&own, DownloadOutcome::HandedOver(opener), emit);
            for guid in own {
                self.running
                    .entry(guid)
                    .and_modify(|transfer| transfer.holder = Some(opener));
            }
        }
        let held = self.held_by(Some(tab.id));
        self.report_together(&held, DownloadOutcome::TabClosed, emit);
        for guid in held {
            let root = self.running[&guid].root.clone();
            self.cancel(&root, &guid);
            self.forget(&guid);
        }
    }

    /// The marks stay, for the next daemon in case this one is ending too.
    pub fn browser_ended(&mut self, emit: &dyn Fn(Download)) {
        for guid in self.running.keys().chain(&self.cancelled) {
            self.folder.discard(guid);
        }
        let holders: HashSet<_> = self
            .running
            .values()
            .map(|transfer| transfer.holder)
            .collect();
        for holder in holders {
            self.report_together(&self.held_by(holder), DownloadOutcome::BrowserEnded, emit);
        }
        self.running.clear();
        self.bursts.clear();
    }

    fn held_by(&self, holder: Option<TabId>) -> Vec<String> {
        let held = self
            .running
            .iter()
            .filter(|(_, transfer)| transfer.holder == holder);
        held.map(|(guid, _)| guid.clone()).collect()
    }

    fn report_together(&self, guids: &[String], outcome: DownloadOutcome, emit: &dyn Fn(Download)) {
        if let Some((first, others)) = guids.split_first() {
            self.running[first].report(others.len(), outcome, emit);
        }
    }

    fn cancel(&mut self, root: &Session, guid: &str) {
        self.contexts.cancel_download(root, guid);
        self.cancelled.insert(guid.to_owned());
    }

    /// Comes after the report, so that a call which was waiting for the download has that in its
    /// reply.
    fn forget(&mut self, guid: &str) {
        if let Some(tab) = self
            .running
            .remove(guid)
            .and_then(|mut transfer| transfer.origin.take())
        {
            tab.effects().download_ended(guid);
        }
    }
}
