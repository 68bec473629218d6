//! `desk.json`: what a desk must know again after a restart.

use crate::{Desk, Failure, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

const FORMAT: u32 = 1;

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
    /// What the owner has declined, and the Unix time until which that stands.
    pub declined: BTreeMap<String, i64>,
}

pub(crate) struct Memory {
    path: PathBuf,
    pub record: Record,
}

impl Memory {
    pub fn open(desk: &Desk) -> Result<Self> {
        let path = desk.file("desk.json");
        let record =
            marlin_os::read_versioned(&path, FORMAT).map_err(Failure::damaged(&path))?.unwrap_or_else(|| Record {
                format: FORMAT,
                password_store: "basic".into(),
                next_ref: 1,
                next_tab: 1,
                running: false,
                places: BTreeMap::new(),
                declined: BTreeMap::new(),
            });
        Ok(Self { path, record })
    }

    /// Writes the file only if something changed.
    pub fn update(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let earlier = self.record.clone();
        change(&mut self.record);
        if self.record == earlier { Ok(()) } else { self.save().inspect_err(|_| self.record = earlier) }
    }

    pub fn save(&self) -> Result<()> {
        marlin_os::write_json(&self.path, &self.record).map_err(Failure::file(&self.path))
    }

    /// Puts ids aside in blocks, before they are shown, so that not even a crash leads to one being used twice.
    pub fn reserve(&mut self, next_ref: u64, next_tab: u64) -> Result<()> {
        if next_ref <= self.record.next_ref && next_tab <= self.record.next_tab {
            return Ok(());
        }
        self.update(|record| (record.next_ref, record.next_tab) = (next_ref + 2000, next_tab + 50))
    }
}
