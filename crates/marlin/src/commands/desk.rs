//! `start`, `stop`, `status`, `logs`, `audit` and `desk`.

use super::owner::{prompt, require_terminal};
use crate::answer::{Answer, Outcome};
use crate::launcher::{self, Presence};
use crate::link::Link;
use hyper::Request;
use marlin_engine::text::{clean, counted};
use marlin_engine::{BrowserState, Desk, Failure, Status};
use serde_json::json;

pub async fn start(desk: &Desk) -> Outcome {
    describe(desk, launcher::connect_or_start(desk).await?).await
}

pub async fn stop(desk: &Desk) -> Outcome {
    let state = if launcher::stop(desk).await? {
        "has stopped"
    } else {
        "was not running"
    };
    Ok(Answer::success(format!("Desk {} {state}", desk.name)))
}

pub async fn status(desk: &Desk) -> Outcome {
    let state = match launcher::find(desk).await? {
        Presence::Running(link) => return describe(desk, link).await,
        Presence::Between(phase) => phase.word(),
        Presence::Stopped => "not running",
    };
    let text = format!(
        "Desk {} is {state}\nfolder   {}",
        desk.name,
        desk.folder.display()
    );
    Ok(Answer::success(text).with_data(
        json!({ "running": false, "state": state, "desk": desk.name, "folder": desk.folder }),
    ))
}

async fn describe(desk: &Desk, mut link: Link) -> Outcome {
    link.require_current()?;
    let status: Status = link
        .fetch(Request::get("/owner/status"), Vec::new())
        .await?;
    let text = format!(
        "Desk {} is running\nfolder   {}\naddress  http://127.0.0.1:{}\npid      {}\nbrowser  {}\ndisplay  {}\nin use   {}, {}",
        desk.name,
        desk.folder.display(),
        link.state.port,
        link.state.pid,
        match status.browser_state {
            BrowserState::Running => status.browser.as_deref().unwrap_or_default(),
            BrowserState::Starting => "starting",
            BrowserState::Silent => "not answering; it is replaced if that lasts",
            BrowserState::Ended => "ended; the next call starts it again",
        },
        status.display,
        counted(status.tabs, "tab"),
        counted(status.agents, "agent"),
    );
    let mut data = json!({
        "running": true, "state": "running", "desk": desk.name, "folder": desk.folder,
        "port": link.state.port, "pid": link.state.pid,
    });
    for (key, value) in json!(status).as_object().into_iter().flatten() {
        data[key] = value.clone();
    }
    Ok(Answer::success(text).with_data(data))
}

pub fn logs(desk: &Desk, most: usize) -> Outcome {
    let log = desk.read_log()?;
    if log.is_empty() {
        return Ok(Answer::success(format!(
            "Desk {} has no log yet",
            desk.name
        )));
    }
    let lines: Vec<_> = log.lines().collect();
    Ok(Answer::success(
        lines[lines.len().saturating_sub(most)..].join("\n"),
    ))
}

pub fn audit(desk: &Desk, most: usize) -> Outcome {
    let entries = desk.audit_entries(most)?;
    let describe = |entry: &serde_json::Value| {
        let [time, agent, action, outcome, origin, name] =
            ["time", "agent", "action", "outcome", "origin", "name"]
                .map(|key| clean(entry[key].as_str().unwrap_or_default()));
        format!(
            "{}Z {agent:<14} {action:<14} {outcome:<10} {origin} {name}",
            time.get(..19).unwrap_or_default()
        )
        .trim_end()
        .to_owned()
    };
    let text = if entries.is_empty() {
        "The audit log is empty".into()
    } else {
        entries.iter().map(describe).collect::<Vec<_>>().join("\n")
    };
    Ok(Answer::success(text).with_data(entries))
}

pub async fn list(any: &Desk) -> Outcome {
    let mut lines = Vec::new();
    let mut data = Vec::new();
    for desk in any.siblings() {
        let (port, state) = match launcher::find(&desk).await {
            Ok(Presence::Running(link)) => (
                Some(link.state.port),
                format!("running on port {}", link.state.port),
            ),
            Ok(Presence::Between(phase)) => (None, phase.word().into()),
            Ok(Presence::Stopped) => (None, "stopped".into()),
            Err(_) => (None, "does not answer".into()),
        };
        lines.push(format!("{:<16} {state}", desk.name));
        data.push(json!({ "desk": desk.name, "folder": desk.folder, "running": port.is_some(), "port": port }));
    }
    Ok(Answer::success(lines.join("\n")).with_data(data))
}

pub async fn remove(desk: &Desk) -> Outcome {
    let refuse =
        |problem: &str| Err(Failure::BadArgument(format!("desk {} {problem}", desk.name)).into());
    if desk.is_default() {
        return refuse("holds the others and cannot be removed");
    } else if !desk.folder.exists() {
        return refuse("does not exist; `marlin desk list` shows those that do");
    }
    require_terminal("removing a desk")?;
    if prompt(&format!(
        "Delete desk {} with its sign-ins, secrets and downloads? [y/N]",
        desk.name
    ))? != Some(true)
    {
        return Ok(Answer::success("Nothing was removed"));
    }
    desk.check_not_browsed()?;
    launcher::stop(desk).await?;
    desk.ledger().edit(|accounts| {
        accounts.retain(|account| account.desk != desk.name);
        Outcome::Ok(())
    })?;
    std::fs::remove_dir_all(&desk.folder).map_err(Failure::file(&desk.folder))?;
    Ok(Answer::success(format!(
        "Desk {} has been removed",
        desk.name
    )))
}
