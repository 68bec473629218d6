//! A desk's stored files, its downloads and its disk. The settings, the vault and the extensions
//! have checks of their own.

use super::finding::{Finding, fail, ok, warn};
use marlin_engine::text::{count, counted};
use marlin_engine::{Desk, DownloadLimit, DownloadUsage};
use marlin_os::DiskSpace;
use serde::de::IgnoredAny;
use std::io::ErrorKind;

/// With less than this, the browser cannot save its profile.
const LEAST_FREE: u64 = 10_000_000;

pub fn files(desk: &Desk) -> Vec<Finding> {
    let faults: Vec<_> = [
        record(desk),
        set_aside_record(desk),
        ledger(desk),
        sites(desk),
    ]
    .into_iter()
    .flatten()
    .collect();
    if faults.is_empty() {
        vec![ok("the desk's records can be read")]
    } else {
        faults
    }
}

fn record(desk: &Desk) -> Option<Finding> {
    let error = desk.check_record().err()?;
    let fix = match error.kind() {
        ErrorKind::InvalidData => format!(
            "run `marlin stop{}`; it is rebuilt by the next start",
            desk.flag()
        ),
        ErrorKind::Unsupported => "update Marlin".into(),
        _ => "make it a file that you can read".into(),
    };
    Some(fail(
        format!("{:?} cannot be read ({error})", desk.record()),
        fix,
    ))
}

fn set_aside_record(desk: &Desk) -> Option<Finding> {
    let path = desk.damaged_record();
    let text = "desk.json was damaged and has been rebuilt, without the agents' current URLs and the requests that you declined";
    path.exists()
        .then(|| warn(text, format!("delete {path:?}")))
}

fn ledger(desk: &Desk) -> Option<Finding> {
    let failure = desk.ledger().accounts().err()?;
    Some(fail(
        failure.to_string(),
        "restore it from a backup, or move it away and add each account again",
    ))
}

fn sites(desk: &Desk) -> Option<Finding> {
    let path = desk.file("sites.json");
    let error = marlin_os::read_versioned::<IgnoredAny>(&path, 1).err()?;
    let fix = match error.kind() {
        ErrorKind::Unsupported => "update Marlin",
        _ => {
            "restore it from a backup; if you move it away, Marlin forgets where the desk is signed in as you"
        }
    };
    Some(fail(format!("{path:?} cannot be read ({error})"), fix))
}

pub fn disk(desk: &Desk) -> Finding {
    match DiskSpace::at(&desk.folder) {
        Ok(DiskSpace { free, .. }) if free < LEAST_FREE => fail(
            format!("the disk is full, with {} free", megabytes(free)),
            format!(
                "make room on the disk that holds {:?}; until then, calls that write fail",
                desk.folder
            ),
        ),
        Ok(DiskSpace { free, .. }) => ok(format!("{} free", megabytes(free))),
        Err(error) => warn(
            format!("its free space is unknown ({error})"),
            "see to it yourself that it does not fill up",
        ),
    }
}

pub fn downloads(desk: &Desk) -> Finding {
    let folder = desk.downloads();
    let usage = DownloadUsage::measure(&folder);
    let held = format!(
        "{}, {}",
        counted(usage.files, "file"),
        megabytes(usage.bytes)
    );
    let Err(limit) = usage.check_room(&folder) else {
        return ok(held);
    };
    let fix = match limit {
        DownloadLimit::Folder => format!("move or delete files in {folder:?}; Marlin deletes none"),
        _ => format!("make room on the disk that holds {folder:?}"),
    };
    warn(
        format!("{held}; new ones are refused, because {limit}"),
        fix,
    )
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", count((bytes / 1_000_000) as usize))
}
