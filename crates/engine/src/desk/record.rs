//! `desk.json`: what a desk must know again after a restart.

use super::blocking::blocking;
use super::folder::Desk;
use super::id_mark::IdMark;
use crate::reply::{Failure, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

const FORMAT: u32 = 1;
/// Where a rebuilt record goes on if nothing tells how far the ids had come.
const UNLIKELY_IDS: (u64, u64) = (1_000_000, 10_000);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    format: u32,
    /// Chosen once. With another, Chromium would delete the profile's cookies.
    pub password_store: String,
    /// No ref or tab id from here on has been given out.
    pub next_ref: u64,
    pub next_tab: u64,
    /// Still true at the start if the last run was killed.
    pub running: bool,
    /// The address of each agent's current tab.
    pub places: BTreeMap<String, String>,
    /// The addresses of the tabs that agents have left, or will have once the browser ends.
    #[serde(default)]
    pub left: Vec<String>,
    /// What the owner has declined, and the Unix time until which that stands.
    pub declined: BTreeMap<String, i64>,
}

impl Record {
    fn new((next_ref, next_tab): (u64, u64)) -> Self {
        Self {
            format: FORMAT,
            password_store: "basic".into(),
            next_ref,
            next_tab,
            running: false,
            places: BTreeMap::new(),
            left: Vec::new(),
            declined: BTreeMap::new(),
        }
    }

    fn read(desk: &Desk) -> io::Result<Option<Self>> {
        marlin_os::read_versioned(&desk.record(), FORMAT)
    }

    fn ids(&self) -> (u64, u64) {
        (self.next_ref, self.next_tab)
    }
}

impl Desk {
    pub fn record(&self) -> PathBuf {
        self.file("desk.json")
    }

    /// Where a damaged record is set aside.
    pub fn damaged_record(&self) -> PathBuf {
        self.file("desk.json.damaged")
    }

    /// Reads the record and changes nothing.
    pub fn check_record(&self) -> io::Result<()> {
        Record::read(self).map(drop)
    }
}

/// The record never says more than the disk does, and reading it never waits for the disk.
pub(crate) struct DeskRecord {
    path: PathBuf,
    /// Held while the file is written.
    mark: Mutex<IdMark>,
    record: Mutex<Record>,
}

impl DeskRecord {
    /// A damaged record is set aside and begun anew. One from a newer Marlin is an error.
    pub fn open(desk: &Desk) -> Result<Self> {
        let path = desk.record();
        let mut mark = IdMark::find(&desk.folder);
        let mut record = match Record::read(desk) {
            Ok(record) => record.unwrap_or_else(|| Record::new((1, 1))),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let ids = mark.ids().unwrap_or(UNLIKELY_IDS);
                mark.set(ids).map_err(Failure::file(&desk.folder))?;
                std::fs::rename(&path, desk.damaged_record()).map_err(Failure::file(&path))?;
                tracing::warn!("desk.json was damaged ({error}), so it is set aside and rebuilt");
                Record::new(ids)
            }
            Err(error) => return Err(Failure::damaged(&path)(error)),
        };
        // The mark is ahead if the disk was full.
        if let Some((next_ref, next_tab)) = mark.ids() {
            record.next_ref = record.next_ref.max(next_ref);
            record.next_tab = record.next_tab.max(next_tab);
        }
        Ok(Self {
            path,
            mark: Mutex::new(mark),
            record: Mutex::new(record),
        })
    }

    pub fn read<T>(&self, read: impl FnOnce(&Record) -> T) -> T {
        read(&self.record.lock())
    }

    /// Writes the file only if something changed.
    pub async fn update(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Record) + Send + 'static,
    ) -> Result<()> {
        let this = self.clone();
        blocking(move || this.write_change(&mut this.mark.lock(), change)).await
    }

    fn write_change(&self, mark: &mut IdMark, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut record = self.read(Record::clone);
        change(&mut record);
        if self.read(|earlier| *earlier == record) {
            return Ok(());
        }
        self.write(&record)?;
        // The ids are on record already.
        drop(mark.set(record.ids()));
        *self.record.lock() = record;
        Ok(())
    }

    fn write(&self, record: &Record) -> Result<()> {
        marlin_os::write_json(&self.path, record).map_err(Failure::file(&self.path))
    }

    /// Writes the file, changed or not.
    pub fn save(&self) -> Result<()> {
        self.write(&self.read(Record::clone))
    }

    /// Puts ids aside in blocks, before they are shown, so that not even a crash leads to one being
    /// used twice.
    pub async fn reserve(self: &Arc<Self>, next_ref: u64, next_tab: u64) -> Result<()> {
        if self.read(|record| next_ref <= record.next_ref && next_tab <= record.next_tab) {
            return Ok(());
        }
        let this = self.clone();
        blocking(move || this.reserve_block(next_ref, next_tab)).await
    }

    fn reserve_block(&self, next_ref: u64, next_tab: u64) -> Result<()> {
        let mut mark = self.mark.lock();
        // Another call may have reserved more while this one waited.
        let ids = self.read(|record| {
            (
                record.next_ref.max(next_ref + 2000),
                record.next_tab.max(next_tab + 50),
            )
        });
        let advance = |record: &mut Record| {
            record.next_ref = ids.0;
            record.next_tab = ids.1;
        };
        if let Err(failure) = self.write_change(&mut mark, advance) {
            // On a full disk the mark alone keeps them, so that reading goes on.
            mark.set(ids).map_err(|_| failure)?;
            advance(&mut self.record.lock());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_outlast_a_record_that_is_damaged_or_cannot_be_written() {
        let home = tempfile::tempdir().unwrap();
        let desk = Desk::within(home.path().into(), None).unwrap();
        DeskRecord::open(&desk)
            .unwrap()
            .reserve_block(10, 2)
            .unwrap();
        std::fs::write(desk.record(), "").unwrap();
        let mut record = DeskRecord::open(&desk).unwrap();
        assert_eq!(record.read(Record::ids), (2010, 52));

        record.save().unwrap();
        record.path = desk.file("nowhere/desk.json");
        record.reserve_block(3000, 2).unwrap();
        assert_eq!(
            DeskRecord::open(&desk).unwrap().read(Record::ids),
            (5000, 52)
        );
    }
}
