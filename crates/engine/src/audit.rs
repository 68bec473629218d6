//! `audit.jsonl`: one line for each call that acts, and for each that is refused. It holds no values and no typed text.

use crate::{Desk, Failure, Result};
use serde::Serialize;
use std::io::Write;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    pub agent: &'a str,
    pub action: &'a str,
    pub origin: Option<&'a str>,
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
    marlin_os::append_private(&desk.file("audit.jsonl"))
        .and_then(|mut file| file.write_all(&line))
        .map_err(Failure::Audit)
}
