//! What has become of each row of a file. A row is on disk as begun before its first step, so no
//! crash can make it look untouched.

use super::rows::Row;
use crate::events::Tally;
use marlin_engine::{Failure, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use tokio::task::block_in_place;

const FORMAT: u32 = 1;
pub const LEDGER: &str = "rows.jsonl";
pub const RESULTS: &str = "results.csv";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Passed,
    /// It passed, but nothing showed that one of its steps worked.
    Unproved,
    /// It changed nothing.
    Failed,
    /// It was begun, and may have gone through.
    Unsure,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    format: u32,
    /// Of the row's values, so that it is known again after the file has been edited or sorted.
    key: String,
    state: State,
    failure: Option<String>,
}

/// Only one run at a time holds a folder's ledger. Dropping it writes the results.
pub(super) struct Ledger {
    folder: PathBuf,
    file: File,
    /// Each row's line and key.
    rows: Vec<(u64, String)>,
    entries: HashMap<String, Entry>,
    /// How many of `rows` are in each state.
    counts: HashMap<Option<State>, usize>,
    earlier: usize,
    _lock: marlin_os::Lock,
}

impl Ledger {
    pub fn open(folder: &Path, rows: &[Row]) -> Result<Self> {
        let path = folder.join(LEDGER);
        std::fs::create_dir_all(folder).map_err(Failure::file(folder))?;
        let lock =
            marlin_os::Lock::try_take(&folder.join("rows.lock")).map_err(Failure::file(folder))?;
        let lock = lock.ok_or_else(|| Failure::argument("these rows are being run already"))?;
        let mut file = marlin_os::append_private(&path).map_err(Failure::file(&path))?;
        let written = std::fs::read(&path).map_err(Failure::file(&path))?;
        // A torn line either began a row that was then not run, or ended one that still reads as
        // begun.
        let lines = written.split(|&byte| byte == b'\n');
        let entries: Vec<Entry> = lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        if entries.iter().any(|entry| entry.format != FORMAT) {
            return Err(Failure::argument(format!(
                "{path:?} is from a newer Marlin; update this one"
            )));
        }
        if written.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(Failure::file(&path))?;
        }
        let mut seen = HashMap::<_, usize>::new();
        let key_of = |row: &Row| {
            let hash =
                hex::encode(&Sha256::digest(serde_json::json!(row.values).to_string())[..16]);
            let count = seen.entry(hash.clone()).or_default();
            *count += 1;
            (row.line, format!("{hash}-{count}"))
        };
        let mut ledger = Self {
            folder: folder.to_owned(),
            file,
            rows: rows.iter().map(key_of).collect(),
            entries: entries
                .into_iter()
                .map(|entry| (entry.key.clone(), entry))
                .collect(),
            counts: HashMap::new(),
            earlier: 0,
            _lock: lock,
        };
        for row in 0..rows.len() {
            *ledger.counts.entry(ledger.state(row)).or_default() += 1;
        }
        ledger.earlier = ledger.tally().passed;
        Ok(ledger)
    }

    fn entry(&self, row: usize) -> Option<&Entry> {
        self.entries.get(&self.rows[row].1)
    }

    fn state(&self, row: usize) -> Option<State> {
        self.entry(row).map(|entry| entry.state)
    }

    fn in_state(&self, state: Option<State>) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(move |&row| self.state(row) == state)
    }

    /// Those that failed before come last, so that one bad row does not hold up the others.
    pub fn to_do(&self) -> Vec<usize> {
        self.in_state(None)
            .chain(self.in_state(Some(State::Failed)))
            .collect()
    }

    pub fn note(&mut self, row: usize, state: State, failure: Option<String>) -> Result<()> {
        let entry = Entry {
            format: FORMAT,
            key: self.rows[row].1.clone(),
            state,
            failure,
        };
        let line = format!("{}\n", serde_json::json!(entry));
        let written = block_in_place(|| {
            self.file.write_all(line.as_bytes())?;
            self.file.sync_data()
        });
        written.map_err(Failure::file(&self.folder.join(LEDGER)))?;
        self.counts
            .entry(self.state(row))
            .and_modify(|count| *count -= 1);
        *self.counts.entry(Some(state)).or_default() += 1;
        self.entries.insert(entry.key.clone(), entry);
        Ok(())
    }

    pub fn tally(&self) -> Tally {
        let count = |state| self.counts.get(&state).copied().unwrap_or(0);
        Tally {
            passed: count(Some(State::Passed)) + count(Some(State::Unproved)),
            unproved: count(Some(State::Unproved)),
            earlier: self.earlier,
            failed: count(Some(State::Failed)),
            unsure: count(Some(State::Unsure)),
            left: count(None),
        }
    }

    /// A failure starts with its code, so no spreadsheet takes it for a formula.
    fn results(&self) -> csv::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["line", "result", "failure"])?;
        for (row, (line, _)) in self.rows.iter().enumerate() {
            let entry = self.entry(row);
            let result = match entry.map(|entry| entry.state) {
                Some(State::Passed) => "passed",
                Some(State::Unproved) => "unproved",
                Some(State::Failed) => "failed",
                Some(State::Unsure) => "may have gone through",
                None => "not run",
            };
            let failure = entry.and_then(|entry| entry.failure.as_deref());
            writer.write_record([&line.to_string(), result, failure.unwrap_or_default()])?;
        }
        Ok(writer.into_inner().map_err(|error| error.into_error())?)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        let write = |results: Vec<u8>| {
            Ok(marlin_os::write_atomically(
                &self.folder.join(RESULTS),
                &results,
            )?)
        };
        if let Err(error) = block_in_place(|| self.results().and_then(write)) {
            tracing::error!("cannot write {RESULTS}: {error}");
        }
    }
}
