//! `marlin update`, and the console's news of a release.

mod release;

use crate::answer::{Answer, Outcome};
use crate::launcher;
use crate::link::Link;
use crate::version::VERSION;
use crate::version::own_version;
use hyper::Request;
use marlin_engine::Code;
use marlin_engine::settings::Settings;
use marlin_engine::{Busy, Desk};
use release::{Problem, Release, program_name};
use semver::Version;
use serde_json::json;
use std::cmp::Ordering;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub async fn run(desk: &Desk, install: bool) -> Outcome {
    let release = Release::newest().await?;
    let newest = &release.version;
    let text = match (newest.cmp_precedence(&own_version()), install) {
        (Ordering::Greater, true) => replace_program(desk, &release).await?,
        (Ordering::Greater, false) => {
            format!("Marlin {newest} is out, and this is {VERSION}. Run `marlin update --install`.")
        }
        (Ordering::Less, true) => return Err(Problem::Downgrade(release.version).into()),
        (Ordering::Less, false) => {
            format!("Marlin {VERSION} is newer than the last release, {newest}")
        }
        (Ordering::Equal, _) => format!("Marlin {VERSION} is up to date"),
    };
    Ok(Answer::success(text).with_data(json!({ "version": VERSION, "newest": newest })))
}

async fn replace_program(any: &Desk, release: &Release) -> Outcome<String> {
    let own = marlin_os::own_program()?;
    let unwritable = |error| Problem::Unwritable(own.clone(), error);
    // Beside the program, since the system's temporary folder may not allow running one.
    let folder = own.parent().unwrap_or(Path::new("."));
    let staging = tempfile::Builder::new()
        .prefix(".marlin-update-")
        .tempdir_in(folder)
        .map_err(unwritable)?;
    let staged = staging.path().join(program_name());
    marlin_os::write_atomically(&staged, &release.program().await?).map_err(unwritable)?;
    std::fs::set_permissions(&staged, own.metadata()?.permissions())?;
    let version = ask(Command::new(&staged).arg("version"))
        .ok()
        .and_then(|answer| answer.data);
    if version.is_none_or(|data| data["version"] != release.version.to_string()) {
        return Err(Problem::DoesNotRun(release.version.clone()).into());
    }

    let desks = any.siblings();
    for desk in &desks {
        require_idle(desk).await?;
    }
    // The program goes first, or an agent's call could start the old one again.
    self_replace::self_replace(&staged).map_err(unwritable)?;
    let mut lines = vec![format!(
        "Marlin {} is installed at {}",
        release.version,
        own.display()
    )];
    let mut all_restarted = true;
    for desk in &desks {
        match restart(desk, &own).await {
            Ok(false) => {}
            Ok(true) => lines.push(format!("Desk {} has been restarted", desk.name)),
            Err(failure) => {
                all_restarted = false;
                lines.push(format!(
                    "Desk {} was not restarted: {}",
                    desk.name, failure.text
                ));
            }
        }
    }
    if all_restarted {
        Ok(lines.join("\n"))
    } else {
        Err(Answer::failure(Code::Daemon, lines.join("\n")))
    }
}

/// Runs a command of the new program's.
fn ask(command: &mut Command) -> Outcome {
    let output = command.arg("--json").stdin(Stdio::null()).output()?;
    let answer: Answer = serde_json::from_slice(&output.stdout).map_err(io::Error::from)?;
    if answer.ok { Ok(answer) } else { Err(answer) }
}

async fn work_of(desk: &Desk) -> Outcome<Option<Busy>> {
    let Some(mut link) = Link::open(desk).await else {
        return Ok(None);
    };
    Ok(link
        .fetch::<Vec<Busy>>(Request::get("/owner/work"), Vec::new())
        .await?
        .pop())
}

/// An agent that has only just finished is told from one at work by whether it calls again.
async fn require_idle(desk: &Desk) -> Outcome<()> {
    let mut work = work_of(desk).await?;
    if let Some(Busy::Thinking(time_left)) = work {
        writeln!(
            io::stderr(),
            "Waiting {:.0} s to see if the agents of desk {} have finished",
            time_left.as_secs_f32().ceil(),
            desk.name
        )?;
        tokio::time::sleep(time_left).await;
        work = work_of(desk).await?;
    }
    work.map_or(Ok(()), |work| {
        Err(Problem::Busy(desk.name.clone(), work).into())
    })
}

/// Returns whether the desk was running.
async fn restart(desk: &Desk, program: &Path) -> Outcome<bool> {
    if let Some(work) = work_of(desk).await? {
        return Err(Answer::failure(
            Code::Busy,
            format!(
                "{work}; run `marlin stop --desk {}` when it is idle",
                desk.name
            ),
        ));
    }
    let was_running = launcher::stop(desk).await?;
    if was_running {
        ask(Command::new(program).args(["start", "--desk", &desk.name]))?;
    }
    Ok(was_running)
}

/// Looks for a release when a console asks, at most once a day.
#[derive(Default)]
pub struct Lookout(tokio::sync::Mutex<Option<(SystemTime, Option<Version>)>>);

impl Lookout {
    /// The data is the version of a newer release, if there is one.
    pub async fn news(&self, desk: &Desk) -> Outcome {
        if !Settings::load(desk)?.update_check {
            return Ok(Answer::success(""));
        }
        let mut last = self.0.lock().await;
        last.take_if(|(time, _)| !time.elapsed().is_ok_and(|age| age < DAY));
        let (_, newest) = match &mut *last {
            Some(last) => last,
            none => none.insert((
                SystemTime::now(),
                Release::newest().await.ok().map(|release| release.version),
            )),
        };
        Ok(
            Answer::success("")
                .with_data(newest.as_ref().filter(|newest| **newest > own_version())),
        )
    }
}
