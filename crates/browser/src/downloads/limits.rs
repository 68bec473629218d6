//! How much may be downloaded. Each limit is above real use, and far below what a hostile page
//! would like.

use crate::downloads::names::PARTIAL_EXTENSION;
use marlin_os::DiskSpace;
use marlin_snapshot::text::count;
use std::fmt;
use std::path::Path;

const MB: u64 = 1_000_000;
const GB: u64 = 1000 * MB;

const LARGEST_FILE: u64 = 10 * GB;
const LARGEST_UNASKED_FILE: u64 = 200 * MB;
/// For one tab, from one input to the next. A page that has had input may be working through a
/// "download all".
const MOST_IN_A_ROW: usize = 100;
const MOST_UNASKED_IN_A_ROW: usize = 10;
const MOST_AT_ONCE: usize = 20;
const LARGEST_FOLDER: u64 = 50 * GB;
const MOST_FILES: usize = 20_000;
/// On a small disk, a tenth of it.
const KEPT_FREE: u64 = GB;

/// The limit that a download ran into.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DownloadLimit {
    Size,
    UnaskedSize,
    InARow(usize),
    AtOnce,
    /// Its copy could be uploaded without the owner's leave.
    LocalFile,
    Folder,
    Disk {
        kept_free: u64,
    },
}

impl fmt::Display for DownloadLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Size => write!(out, "it is over {} GB", LARGEST_FILE / GB),
            Self::UnaskedSize => write!(
                out,
                "it is over {} MB, and no input asked for it",
                LARGEST_UNASKED_FILE / MB
            ),
            Self::InARow(most) => write!(out, "{most} downloads have started with no new input"),
            Self::AtOnce => write!(out, "{MOST_AT_ONCE} downloads of this tab are running"),
            Self::LocalFile => write!(out, "it is a local file"),
            Self::Folder => {
                write!(
                    out,
                    "the downloads folder takes at most {} GB and {} files",
                    LARGEST_FOLDER / GB,
                    count(MOST_FILES)
                )
            }
            Self::Disk { kept_free } => write!(
                out,
                "downloads leave {} MB of the disk free",
                kept_free / MB
            ),
        }
    }
}

type Verdict = Result<(), DownloadLimit>;

fn refuse_if(is_over: bool, limit: DownloadLimit) -> Verdict {
    if is_over { Err(limit) } else { Ok(()) }
}

/// The counts are of a tab's other downloads.
pub(super) fn check_count(in_a_row: usize, running: usize, page_had_input: bool) -> Verdict {
    let most = if page_had_input {
        MOST_IN_A_ROW
    } else {
        MOST_UNASKED_IN_A_ROW
    };
    refuse_if(in_a_row >= most, DownloadLimit::InARow(most))?;
    refuse_if(running >= MOST_AT_ONCE, DownloadLimit::AtOnce)
}

pub(super) fn check_size(bytes: u64, was_asked: bool) -> Verdict {
    refuse_if(bytes > LARGEST_FILE, DownloadLimit::Size)?;
    refuse_if(
        !was_asked && bytes > LARGEST_UNASKED_FILE,
        DownloadLimit::UnaskedSize,
    )
}

/// `to_come` is what a download has announced and not yet written.
pub(super) fn check_disk(folder: &Path, to_come: u64) -> Verdict {
    DiskSpace::at(folder).map_or(Ok(()), |disk| check_space(disk, to_come))
}

fn check_space(disk: DiskSpace, to_come: u64) -> Verdict {
    let kept_free = KEPT_FREE.min(disk.total / 10);
    refuse_if(
        disk.free.saturating_sub(to_come) < kept_free,
        DownloadLimit::Disk { kept_free },
    )
}

/// The finished files directly in the downloads folder.
#[derive(Debug, Default, Clone, Copy)]
pub struct DownloadUsage {
    pub files: usize,
    pub bytes: u64,
}

impl DownloadUsage {
    pub fn measure(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let finished = entries.filter(|entry| {
            !entry
                .file_name()
                .to_string_lossy()
                .ends_with(PARTIAL_EXTENSION)
        });
        let files = finished
            .filter_map(|entry| entry.metadata().ok())
            .filter(|metadata| metadata.is_file());
        files.fold(Self::default(), |usage, file| usage.plus(file.len()))
    }

    pub(super) fn plus(self, file_size: u64) -> Self {
        Self {
            files: self.files + 1,
            bytes: self.bytes.saturating_add(file_size),
        }
    }

    pub(super) fn check(self) -> Verdict {
        refuse_if(
            self.files > MOST_FILES || self.bytes > LARGEST_FOLDER,
            DownloadLimit::Folder,
        )
    }

    /// Whether the folder and its disk take even one more byte.
    pub fn check_room(self, folder: &Path) -> Verdict {
        self.plus(1).check()?;
        check_disk(folder, 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_raises_the_limits_but_does_not_lift_them() {
        assert_eq!(check_size(GB, true), Ok(()));
        assert_eq!(check_size(GB, false), Err(DownloadLimit::UnaskedSize));
        assert_eq!(check_size(11 * GB, true), Err(DownloadLimit::Size));
        assert_eq!(check_count(9, 0, false), Ok(()));
        assert_eq!(check_count(10, 0, false), Err(DownloadLimit::InARow(10)));
        assert_eq!(check_count(99, 19, true), Ok(()));
        assert_eq!(check_count(100, 0, true), Err(DownloadLimit::InARow(100)));
        assert_eq!(check_count(0, 20, true), Err(DownloadLimit::AtOnce));
    }

    #[test]
    fn a_gigabyte_stays_free_or_a_tenth_of_a_small_disk() {
        let large = DiskSpace {
            free: 3 * GB,
            total: 500 * GB,
        };
        assert_eq!(check_space(large, 2 * GB), Ok(()));
        assert_eq!(
            check_space(large, 2 * GB + 1),
            Err(DownloadLimit::Disk { kept_free: GB })
        );
        let small = DiskSpace {
            free: 300 * MB,
            total: 500 * MB,
        };
        assert_eq!(check_space(small, 250 * MB), Ok(()));
        assert_eq!(
            check_space(small, u64::MAX),
            Err(DownloadLimit::Disk { kept_free: 50 * MB })
        );
    }

    #[test]
    fn the_folder_is_bounded_by_count_and_by_size() {
        let usage = DownloadUsage {
            files: MOST_FILES - 1,
            bytes: 49 * GB,
        };
        assert_eq!(usage.plus(GB).check(), Ok(()));
        assert_eq!(usage.plus(GB + 1).check(), Err(DownloadLimit::Folder));
        assert_eq!(usage.plus(0).plus(0).check(), Err(DownloadLimit::Folder));
    }
}
