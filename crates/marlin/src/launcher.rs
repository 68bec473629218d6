//! Finds, starts and stops a desk's daemon from outside it.

use crate::answer::{Answer, Outcome, ServerError};
use crate::link::Link;
use crate::state::{DAEMON_LOCK, Phase, State, find_daemon};
use hyper::Request;
use marlin_engine::{Desk, Failure};
use marlin_os::{Lock, Signal};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use tokio::time::{interval, timeout};

const START_LIMIT: Duration = Duration::from_secs(40);
const STOP_LIMIT: Duration = Duration::from_secs(25);
const KILL_LIMIT: Duration = Duration::from_secs(5);
/// How long a daemon that has been woken has to answer.
const WAKE_LIMIT: Duration = Duration::from_secs(10);
/// Nothing announces a new `state.json`, or a new holder of a lock.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

const SILENT: ServerError =
    ServerError::Daemon("the desk's daemon does not answer, and `marlin stop` ends it");

pub enum Presence {
    Running(Link),
    /// It is starting or stopping.
    Between(Phase),
    Stopped,
}

/// Never starts a daemon. One that is suspended, or whose `state.json` is damaged, is brought back.
pub async fn find(desk: &Desk) -> Outcome<Presence> {
    if let Some(link) = Link::open(desk).await {
        return Ok(Presence::Running(link));
    }
    let waking = async {
        let mut polls = interval(POLL_INTERVAL);
        while let Some(daemon) = find_daemon(desk) {
            drop(daemon.signal(Signal::Wake));
            if let Some(phase) = Phase::read(desk) {
                return Presence::Between(phase);
            }
            polls.tick().await;
            if let Some(link) = Link::open(desk).await {
                return Presence::Running(link);
            }
        }
        Presence::Stopped
    };
    Ok(timeout(WAKE_LIMIT, waking).await.map_err(|_| SILENT)?)
}

pub async fn connect_or_start(desk: &Desk) -> Outcome<Link> {
    let link = timeout(START_LIMIT, reach(desk))
        .await
        .map_err(|_| SILENT)??;
    link.require_current()?;
    Ok(link)
}

async fn reach(desk: &Desk) -> Outcome<Link> {
    if let Presence::Running(link) = find(desk).await? {
        return Ok(link);
    }
    // Callers that race take turns, so the first starts the daemon and the others find it.
    desk.create()?;
    let path = desk.file("start.lock");
    let _turn = Lock::take(&path).await.map_err(Failure::file(&path))?;
    loop {
        if let Presence::Running(link) = find(desk).await? {
            return Ok(link);
        }
        // A daemon that holds the lock is still starting, or still stopping.
        if let Ok(free) = timeout(
            Duration::from_millis(200),
            Lock::take(&desk.file(DAEMON_LOCK)),
        )
        .await
        {
            drop(free?);
            spawn_daemon(desk).await?;
        }
    }
}

/// Returns when the daemon has said that it is ready, or why it cannot be.
async fn spawn_daemon(desk: &Desk) -> Outcome<()> {
    // A daemon that fails at every start never comes to sweep. A log that stays large is no reason
    // not to start.
    drop(desk.rotate_log());
    let log = marlin_os::append_private(&desk.log()).map_err(Failure::file(&desk.log()))?;
    let mut command = Command::new(marlin_os::own_program()?);
    command
        .args(["daemon", "--desk", &desk.name])
        .env("MARLIN_HOME", &desk.home)
        .env_remove("MARLIN_AGENT");
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    let mut daemon = marlin_os::spawn_detached(command)?;
    let (sender, first_answer) = tokio::sync::oneshot::channel();
    // The thread stays to reap the daemon, in case this process outlives it.
    std::thread::spawn(move || {
        let first_line = daemon
            .stdout
            .take()
            .and_then(|output| BufReader::new(output).lines().next()?.ok());
        drop(sender.send(first_line.and_then(|line| serde_json::from_str::<Answer>(&line).ok())));
        daemon.wait()
    });
    let answer = first_answer
        .await
        .ok()
        .flatten()
        .ok_or(ServerError::Daemon("the desk's daemon ended as it started"))?;
    if answer.ok { Ok(()) } else { Err(answer) }
}

/// Returns whether the desk was running, once nothing of it is left.
pub async fn stop(desk: &Desk) -> Outcome<bool> {
    if !desk.file(DAEMON_LOCK).exists() {
        return Ok(false);
    }
    let daemon = find_daemon(desk);
    let pid = daemon.as_ref().map(|daemon| daemon.id());
    let is_signalled = daemon.is_some_and(|daemon| daemon.signal(Signal::Stop).is_ok());
    let was_running = is_signalled || ask_to_stop(desk).await || pid.is_some();
    if let Ok(ended) = timeout(STOP_LIMIT, ended(desk, pid)).await {
        return ended.map(|()| was_running);
    }

    let not_stopped = || ServerError::Daemon("the desk's daemon did not stop");
    // It is looked up again, since by now the id could be another process's.
    find_daemon(desk)
        .filter(|daemon| Some(daemon.id()) == pid)
        .ok_or_else(not_stopped)?
        .kill()?;
    State::withdraw(desk);
    timeout(KILL_LIMIT, ended(desk, pid))
        .await
        .map_err(|_| not_stopped())??;
    // The browser follows when it finds its pipe closed.
    drop(timeout(KILL_LIMIT, Lock::take(&desk.file("browser.lock"))).await);
    Ok(true)
}

/// For a daemon that no signal reaches: an older one, or one outside this sandbox or session.
async fn ask_to_stop(desk: &Desk) -> bool {
    let Some(mut link) = Link::open(desk).await else {
        return false;
    };
    drop(link.ask(Request::post("/owner/stop"), Vec::new()).await);
    true
}

/// Returns when the daemon has let go of the desk, even if a waiting client has started the next
/// one at once.
async fn ended(desk: &Desk, pid: Option<u32>) -> Outcome<()> {
    let replaced = async {
        let mut polls = interval(POLL_INTERVAL);
        while find_daemon(desk).is_none_or(|daemon| Some(daemon.id()) == pid) {
            polls.tick().await;
        }
    };
    let lock = desk.file(DAEMON_LOCK);
    tokio::select! {
        free = Lock::take(&lock) => Ok(free.map(drop)?),
        () = replaced => Ok(()),
    }
}
