//! The readings that have not come to their end.

use super::sheet::{Record, Sheet};
use super::trail::Trail;
use marlin_browser::TabId;
use marlin_snapshot::Source;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

/// Each holds an open file, so the oldest are given up.
const MOST_JOBS: usize = 32;

/// It is whole at every `await`, so a call may end at any of them and the next go on.
pub(crate) struct Job {
    pub source: Source,
    /// The name of the control that turns the page.
    pub next: Option<String>,
    /// `next` is one of a pager's numbers, and counts up with each page.
    pub is_numbered: bool,
    pub file_name: Option<String>,
    /// The name under which an earlier call has saved it, and where.
    pub earlier_file: Option<(String, PathBuf)>,
    pub sheet: Sheet,
    pub trail: Trail,
    /// Read from the page, and not yet in the sheet.
    pub waiting: VecDeque<Record>,
    /// The rows of pages that equal the one before them, until it shows that they are real.
    pub doubted: Vec<Record>,
    pub doubted_pages: usize,
    /// The address at which `next` was clicked, until the rows after that have been read.
    pub clicked_at: Option<String>,
    /// The last click led to another address.
    pub has_moved: bool,
    /// The page has been turned, and its rows are still to be read from their top.
    pub is_at_new_page: bool,
    pub turns: usize,
    /// In all calls.
    pub rows: usize,
}

type Shared = Arc<tokio::sync::Mutex<Job>>;

/// An agent has at most one in each tab.
#[derive(Default)]
pub(crate) struct Extractions(Mutex<VecDeque<(String, TabId, Shared)>>);

impl Extractions {
    pub fn begin(&self, agent: &str, tab: TabId, job: Job) -> Shared {
        self.end(agent, tab);
        let job = Arc::new(tokio::sync::Mutex::new(job));
        let mut jobs = self.0.lock();
        jobs.truncate(MOST_JOBS - 1);
        jobs.push_front((agent.to_owned(), tab, job.clone()));
        job
    }

    pub fn unfinished(&self, agent: &str, tab: TabId) -> Option<Shared> {
        let jobs = self.0.lock();
        let found = jobs.iter().find(|job| job.0 == agent && job.1 == tab);
        found.map(|job| job.2.clone())
    }

    pub fn end(&self, agent: &str, tab: TabId) {
        self.0.lock().retain(|job| job.0 != agent || job.1 != tab);
    }
}
