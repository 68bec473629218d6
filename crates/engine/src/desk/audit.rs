//! `audit.jsonl`: one line for each call that acts, and for each that is refused. It holds no
//! values and no typed text.

use super::folder::Desk;
use crate::reply::{Failure, Result};
use serde::Serialize;
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
const FILE: &str = "audit.jsonl";
const LONGEST_LINE: u64 = 1024;
const LARGEST_FILE: u64 = 10_000_000;
const EARLIER_FILES: usize = 9;

#[derive(Serialize)]
pub(crate) struct Entry {
    pub agent: String,
    pub action: &'static str,
    pub origin: Option<String>,
    /// Of the secret, extension or wallet request that was to be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub outcome: String,
}

#[derive(Serialize)]
struct Line {
    format: u32,
    time: jiff::Timestamp,
    #[serde(flatten)]
    entry: Entry,
}

/// The file is opened for each line, so the owner may move it away at any time.
pub(crate) fn record(desk: &Desk, entry: Entry) -> Result<()> {
    let mut line = serde_json::to_vec(&Line {
        format: FORMAT,
        time: jiff::Timestamp::now(),
        entry,
    })
    .expect("an entry is plain data");
    line.push(b'\n');
    append(&desk.file(FILE), line).map_err(Failure::Audit)
}

fn append(path: &Path, mut line: Vec<u8>) -> io::Result<()> {
    let mut file = marlin_os::append_private(path)?;
    // A crash or a full disk may have cut the last line short.
    if read_end(&mut file, 1)?
        .first()
        .is_some_and(|&last| last != b'\n')
    {
        line.insert(0, b'\n');
    }
    file.write_all(&line)
}

fn read_end(file: &mut File, most: u64) -> io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(most);
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(most).read_to_end(&mut end)?;
    Ok(end)
}

/// `audit.jsonl`, `audit.jsonl.1` and so on, newest first.
fn files(desk: &Desk) -> Vec<PathBuf> {
    let earlier = (1..=EARLIER_FILES).map(|number| desk.file(&format!("{FILE}.{number}")));
    std::iter::once(desk.file(FILE)).chain(earlier).collect()
}

/// Begins a new file if the present one is full. The oldest then goes.
pub(crate) fn rotate(desk: &Desk) -> io::Result<()> {
    let files = files(desk);
    if !files[0]
        .metadata()
        .is_ok_and(|present| present.len() > LARGEST_FILE)
    {
        return Ok(());
    }
    // Only those before the first gap move, so a rotation that failed halfway loses nothing when it
    // is tried again.
    let gap = files
        .iter()
        .position(|path| !path.exists())
        .unwrap_or(EARLIER_FILES);
    files[..=gap]
        .windows(2)
        .rev()
        .try_for_each(|pair| std::fs::rename(&pair[0], &pair[1]))
}

/// Marlin 0.1 wrote the next entry straight after a torn one, so a line is read from its last
/// beginning.
fn parse(line: &str) -> Option<Value> {
    serde_json::from_str(&line[line.rfind("{\"format\":").unwrap_or(0)..])
        .ok()
        .filter(Value::is_object)
}

impl Desk {
    /// The last entries, oldest first. One that was cut short is passed over.
    pub fn audit_entries(&self, most: usize) -> Result<Vec<Value>> {
        let mut entries = Vec::new();
        for path in files(self) {
            let wanted = most - entries.len();
            let room = (wanted as u64).saturating_mul(LONGEST_LINE);
            let end = match File::open(&path).and_then(|mut file| read_end(&mut file, room)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                end => end.map_err(Failure::file(&path))?,
            };
            entries.extend(
                String::from_utf8_lossy(&end)
                    .lines()
                    .rev()
                    .filter_map(parse)
                    .take(wanted),
            );
            // Going on from a file that was not read to its start would leave a gap.
            if end.len() as u64 == room {
                break;
            }
        }
        entries.reverse();
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_keeps_ten_files_in_order() {
        let home = tempfile::tempdir().unwrap();
        let desk = Desk::within(home.path().into(), None).unwrap();
        for number in 0..12 {
            let agent = number.to_string();
            record(
                &desk,
                Entry {
                    agent,
                    action: "click",
                    origin: None,
                    name: None,
                    outcome: "allowed".into(),
                },
            )
            .unwrap();
            let line = std::fs::read(desk.file(FILE)).unwrap();
            File::options()
                .write(true)
                .open(desk.file(FILE))
                .unwrap()
                .set_len(LARGEST_FILE + 1)
                .unwrap();
            rotate(&desk).unwrap();
            std::fs::write(desk.file("audit.jsonl.1"), line).unwrap();
        }
        let agents = |most| {
            desk.audit_entries(most)
                .unwrap()
                .into_iter()
                .map(|entry| entry["agent"].clone())
        };
        assert_eq!(
            Vec::from_iter(agents(100)),
            ["3", "4", "5", "6", "7", "8", "9", "10", "11"]
        );
        assert_eq!(Vec::from_iter(agents(2)), ["10", "11"]);
    }
}
