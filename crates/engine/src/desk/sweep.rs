//! Keeps what Marlin writes within its bounds. Downloads are the owner's, and are never swept.

use super::audit;
use super::folder::Desk;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const FORMAT: u32 = 1;
const LEAST_INTERVAL: Duration = Duration::from_secs(60);
const LONGEST_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

const CAPTURES: Bounds = Bounds {
    count: 5000,
    bytes: 2_000_000_000,
};
const RUNS: Bounds = Bounds {
    count: 1000,
    bytes: u64::MAX,
};

/// Starts sweeps, on a thread that holds up neither a call nor the daemon's end.
#[derive(Default)]
pub(crate) struct Sweeper {
    last: Option<(Instant, JoinHandle<()>)>,
}

impl Sweeper {
    pub fn sweep_if_due(&mut self, desk: &Desk) {
        if self
            .last
            .as_ref()
            .is_none_or(|(began, sweep)| began.elapsed() > LEAST_INTERVAL && sweep.is_finished())
        {
            let desk = desk.clone();
            self.last = Some((Instant::now(), std::thread::spawn(move || sweep(&desk))));
        }
    }
}

fn sweep(desk: &Desk) {
    let runs: Vec<_> = entries(&desk.file("runs")).collect();
    let written = [
        desk.home.clone(),
        desk.folder.clone(),
        desk.captures(),
        desk.profile().join("Default"),
    ];
    for folder in written.iter().chain(&runs) {
        marlin_os::remove_abandoned_writes(folder);
    }

    let results = [
        ("captures and runs", remove_old_outputs(desk, runs)),
        ("the audit log", audit::rotate(desk)),
        ("the log", desk.rotate_log()),
    ];
    for (what, result) in results {
        result.unwrap_or_else(|error| tracing::warn!("{what} could not be swept: {error}"));
    }
}

fn remove_old_outputs(desk: &Desk, runs: Vec<PathBuf>) -> io::Result<()> {
    let since = sweeping_since(desk)?;
    let now = Timestamp::now();
    let captures = entries(&desk.captures())
        .filter_map(Output::capture)
        .collect();
    let runs = runs.into_iter().filter_map(Output::ended_run).collect();
    let captures = CAPTURES
        .excess(captures, since, now)
        .into_iter()
        .map(fs::remove_file);
    let runs = RUNS
        .excess(runs, since, now)
        .into_iter()
        .map(fs::remove_dir_all);
    // One that cannot be removed does not keep the others.
    let errors: Vec<_> = captures.chain(runs).filter_map(Result::err).collect();
    errors.into_iter().next().map_or(Ok(()), Err)
}

/// When this desk first ran a Marlin that sweeps. Earlier ones promised to delete nothing.
fn sweeping_since(desk: &Desk) -> io::Result<Timestamp> {
    #[derive(Serialize, Deserialize)]
    struct File {
        format: u32,
        since: Timestamp,
    }
    let path = desk.file("sweep.json");
    match marlin_os::read_versioned::<File>(&path, FORMAT) {
        Ok(Some(file)) => Ok(file.since),
        Err(error) if error.kind() != io::ErrorKind::InvalidData => Err(error),
        _ => {
            let since = Timestamp::now();
            marlin_os::write_json(
                &path,
                &File {
                    format: FORMAT,
                    since,
                },
            )
            .map(|()| since)
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// A capture or a run that still has the name that Marlin gave it.
struct Output {
    path: PathBuf,
    made: Timestamp,
    bytes: u64,
}

impl Output {
    /// `screenshot-20270131-143000.123-t2.png`
    fn capture(path: PathBuf) -> Option<Self> {
        let (made, tab) = parse_name(path.file_stem()?.to_str()?)?;
        tab.strip_prefix('t')?.parse::<u64>().ok()?;
        let bytes = path.metadata().ok()?.len();
        Some(Self { path, made, bytes })
    }

    /// `checkout-20270131-143000-PID`, whose report is the last thing written.
    fn ended_run(path: PathBuf) -> Option<Self> {
        let (made, pid) = parse_name(path.file_name()?.to_str()?)?;
        let is_running =
            marlin_os::is_alive(pid.parse().ok()?) && !path.join("report.html").exists();
        (!is_running).then_some(Self {
            path,
            made,
            bytes: 0,
        })
    }
}

/// The time in a name, which outlasts a copy as a file's own does not, and the word after it.
fn parse_name(name: &str) -> Option<(Timestamp, &str)> {
    let mut words = name.rsplit('-');
    let last = words.next()?;
    let time = words.next()?;
    let date = words.next()?;
    let made = Timestamp::strptime("%Y%m%d %H%M%S%.f %z", format!("{date} {time} +0000")).ok()?;
    Some((made, last))
}

struct Bounds {
    count: usize,
    bytes: u64,
}

impl Bounds {
    /// What is too old, or beyond the newest that fit. What was made before `since` neither goes
    /// nor counts.
    fn excess(&self, mut outputs: Vec<Output>, since: Timestamp, now: Timestamp) -> Vec<PathBuf> {
        outputs.retain(|output| output.made > since);
        outputs.sort_by_key(|output| std::cmp::Reverse(output.made));
        let mut bytes = 0;
        let fits = |output: &&Output| {
            bytes += output.bytes;
            bytes <= self.bytes && now.duration_since(output.made) <= LONGEST_KEPT
        };
        let kept = outputs.iter().take(self.count).take_while(fits).count();
        outputs.drain(kept..).map(|output| output.path).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_first_and_none_from_before_the_upgrade() {
        let day = |number: i64| Timestamp::from_second(number * 86_400).unwrap();
        let excess = |count: usize, bytes: u64| {
            let outputs = [95, 5, 60, 99, 90].map(|made| Output {
                path: made.to_string().into(),
                made: day(made),
                bytes: 10,
            });
            Bounds { count, bytes }.excess(outputs.into(), day(50), day(100))
        };
        assert_eq!(excess(9, 99), ["60"].map(PathBuf::from));
        assert_eq!(excess(2, 99), ["90", "60"].map(PathBuf::from));
        assert_eq!(excess(9, 19), ["95", "90", "60"].map(PathBuf::from));
    }

    #[test]
    fn a_name_gives_its_time() {
        let time = |text: &str| text.parse::<Timestamp>().unwrap();
        assert_eq!(
            parse_name("my-task-20270131-143000-77"),
            Some((time("2027-01-31T14:30:00Z"), "77"))
        );
        assert_eq!(
            parse_name("page-20270131-143000.250-t2"),
            Some((time("2027-01-31T14:30:00.25Z"), "t2"))
        );
        assert_eq!(parse_name("keep-this-one"), None);
    }
}
