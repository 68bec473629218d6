//! `audit.jsonl`: one line for each call that acts, and for each that is refused. It holds no values and no typed text.

use crate::{Desk, Failure, Result};
use serde::Serialize;
use std::io::{Read, Seek, SeekFrom, Write};

const FORMAT: u32 = 1;
const FILE: &str = "audit.jsonl";
const LONGEST_LINE: u64 = 1024;

#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    pub agent: &'a str,
    pub action: &'a str,
    pub origin: Option<&'a str>,
    /// Of the secret that was to be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    pub outcome: &'a str,
}

#[derive(Serialize)]
struct Line<'a> {
    format: u32,
    time: jiff::Timestamp,
    #[serde(flatten)]
    entry: Entry<'a>,
}

/// The file is opened for each line, so the owner may move it away at any time.
pub(crate) fn record(desk: &Desk, entry: Entry) -> Result<()> {
    let mut line = serde_json::to_vec(&Line { format: FORMAT, time: jiff::Timestamp::now(), entry })
        .expect("an entry is plain data");
    line.push(b'\n');
    marlin_os::append_private(&desk.file(FILE)).and_then(|mut file| file.write_all(&line)).map_err(Failure::Audit)
}

impl Desk {
    /// The last entries, oldest first. A line that a crash cut short is passed over.
    pub fn audit_entries(&self, most: usize) -> Result<Vec<serde_json::Value>> {
        let path = self.file(FILE);
        let read_end = || {
            let mut file = std::fs::File::open(&path)?;
            let start = file.metadata()?.len().saturating_sub((most as u64).saturating_mul(LONGEST_LINE));
            let mut end = Vec::new();
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut end)).map(|_| end)
        };
        let end = if path.exists() { read_end().map_err(Failure::file(&path))? } else { Vec::new() };
        let entries = end
            .rsplit(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok().filter(serde_json::Value::is_object));
        Ok(entries.take(most).collect::<Vec<_>>().into_iter().rev().collect())
    }
}
