//! Starts and stops a desk's daemon from outside it.

use crate::answer::{Answer, DoorError, Outcome};
use crate::client::Link;
use crate::daemon::DAEMON_LOCK;
use hyper::Request;
use marlin_engine::{Desk, Failure};
use marlin_os::Lock;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use tokio::time::timeout;

const START_LIMIT: Duration = Duration::from_secs(40);
const STOP_LIMIT: Duration = Duration::from_secs(25);
const LARGEST_LOG: u64 = 4 << 20;

/// Callers that race take turns, so the first starts the daemon and the others find it.
async fn take_turn(desk: &Desk) -> Outcome<Lock> {
    desk.create()?;
    let path = desk.file("start.lock");
    Ok(Lock::take(&path).await.map_err(Failure::file(&path))?)
}

pub async fn connect_or_start(desk: &Desk) -> Outcome<Link> {
    let link = reach(desk).await?;
    link.require_current()?;
    Ok(link)
}

async fn reach(desk: &Desk) -> Outcome<Link> {
    if let Some(link) = Link::open(desk).await {
        return Ok(link);
    }
    let starting = async {
        let _turn = take_turn(desk).await?;
        loop {
            if let Some(link) = Link::open(desk).await {
                return Ok(link);
            }
            // A daemon that holds the lock and does not answer is still starting, or still stopping.
            if let Ok(free) = timeout(Duration::from_millis(200), Lock::take(&desk.file(DAEMON_LOCK))).await {
                drop(free?);
                spawn_daemon(desk).await?;
            }
        }
    };
    timeout(START_LIMIT, starting).await.unwrap_or(Err(DoorError::Daemon("the desk's daemon does not answer").into()))
}

/// Returns when the daemon has said that it is ready, or why it cannot be.
async fn spawn_daemon(desk: &Desk) -> Outcome<()> {
    if desk.log().metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
        std::fs::rename(desk.log(), desk.file("marlin.log.1"))?;
    }
    let log = marlin_os::append_private(&desk.log()).map_err(Failure::file(&desk.log()))?;
    let mut command = Command::new(marlin_os::own_program()?);
    command.args(["daemon", "--desk", &desk.name]).env("MARLIN_HOME", &desk.home).env_remove("MARLIN_AGENT");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    let mut daemon = marlin_os::spawn_detached(command)?;
    let (tell, told) = tokio::sync::oneshot::channel();
    // The thread stays to reap the daemon, in case this process outlives it.
    std::thread::spawn(move || {
        let first_line = daemon.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        drop(tell.send(first_line.and_then(|line| serde_json::from_str::<Answer>(&line).ok())));
        daemon.wait()
    });
    let answer = told.await.ok().flatten().ok_or(DoorError::Daemon("the desk's daemon ended as it started"))?;
    if answer.ok { Ok(()) } else { Err(answer) }
}

/// Returns whether the desk was running, once nothing of it is left.
pub async fn stop(desk: &Desk) -> Outcome<bool> {
    let lock = desk.file(DAEMON_LOCK);
    if !lock.exists() {
        return Ok(false);
    }
    let _turn = take_turn(desk).await?;
    let mut link = Link::open(desk).await;
    if let Some(link) = &mut link {
        drop(link.ask(Request::post("/owner/stop"), Vec::new()).await);
    }
    timeout(STOP_LIMIT, Lock::take(&lock)).await.map_err(|_| DoorError::Daemon("the desk's daemon did not stop"))??;
    Ok(link.is_some())
}
