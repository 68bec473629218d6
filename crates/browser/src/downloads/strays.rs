//! Downloads of which the browser says nothing: an extension's, and those whose frame had gone when
//! the server answered. Only their files show them, and a file's name is the id that cancels it.

use crate::blocking::run_blocking;
use crate::downloads::burst::Burst;
use crate::downloads::folder::DownloadFolder;
use crate::downloads::limits::{self, DownloadLimit, DownloadUsage};
use crate::downloads::outcome::DownloadOutcome;
use crate::process::browser::Browser;
use marlin_cdp::commands::GetVersion;
use std::collections::{HashMap, HashSet};

pub struct StrayDownloads {
    folder: DownloadFolder,
    /// With the limit that each was cancelled for, if it was.
    running: HashMap<String, Option<DownloadLimit>>,
    /// The news of a partial file can come after its download has been reported.
    saved: HashSet<String>,
    burst: Burst,
    /// As of the last one's start.
    usage: DownloadUsage,
}

impl StrayDownloads {
    pub fn new(folder: DownloadFolder) -> Self {
        Self {
            folder,
            running: HashMap::new(),
            saved: HashSet::new(),
            burst: Burst::new(None),
            usage: DownloadUsage::default(),
        }
    }

    pub fn are_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// Takes up a download whose partial file has appeared, unless the browser has announced it.
    pub async fn notice(&mut self, browser: &Browser, guid: String) -> Option<DownloadOutcome> {
        // An announcement would come before this answer.
        browser.connection().root().send(GetVersion {}).await.ok()?;
        if self.running.contains_key(&guid)
            || self.saved.contains(&guid)
            || self.folder.is_marked(&guid)
        {
            return None;
        }
        if !self.folder.partial(&guid).exists() && !self.folder.finished(&guid).exists() {
            return None;
        }
        if self.burst.is_over() {
            self.burst = Burst::new(None);
        }
        let mut admitted = self.burst.admit(self.running.len());
        if admitted.is_ok() {
            let folder = self.folder.clone();
            self.usage = run_blocking(move || DownloadUsage::measure(folder.path())).await;
            admitted = self.usage.check_room(self.folder.path());
        }
        self.running.insert(guid.clone(), None);
        self.cancel(browser, guid, admitted.err()?)
    }

    /// Holds each to the limits of a download that nobody asked for, and gives the news.
    pub fn check(&mut self, browser: Option<&Browser>) -> Vec<DownloadOutcome> {
        let mut news = Vec::new();
        let mut usage = self.usage;
        for (guid, cancelled) in self.running.clone() {
            let partial = self.folder.partial(&guid).metadata().ok();
            let finished = self.folder.finished(&guid);
            let size = partial
                .clone()
                .or_else(|| finished.metadata().ok())
                .map_or(0, |file| file.len());
            usage = usage.plus(size);
            let verdict = limits::check_size(size, false)
                .and(usage.check())
                .and(limits::check_disk(self.folder.path(), 0));
            let limit = cancelled.or(verdict.err());
            let still_writing = if partial.is_some() { browser } else { None };
            match (still_writing, limit) {
                (Some(_), None) => {}
                (Some(browser), Some(limit)) => {
                    news.extend(self.cancel(browser, guid.clone(), limit));
                    // One that the browser no longer knows must not be watched for ever.
                    drop(std::fs::remove_file(self.folder.partial(&guid)));
                }
                (None, None) if finished.exists() => {
                    self.running.remove(&guid);
                    self.saved.insert(guid);
                    news.push(DownloadOutcome::StraySaved(finished));
                }
                (None, limit) => {
                    self.running.remove(&guid);
                    self.folder.discard(&guid);
                    news.extend(limit.and_then(|limit| self.report(limit)));
                }
            }
        }
        news
    }

    fn cancel(
        &mut self,
        browser: &Browser,
        guid: String,
        limit: DownloadLimit,
    ) -> Option<DownloadOutcome> {
        browser.cancel_download(&guid);
        self.running.insert(guid, Some(limit));
        self.report(limit)
    }

    fn report(&mut self, limit: DownloadLimit) -> Option<DownloadOutcome> {
        self.burst
            .should_report(limit)
            .then_some(DownloadOutcome::StrayStopped(limit))
    }
}
