//! `start`, `stop`, `status` and `logs`.

use crate::answer::{Answer, DoorError, Outcome};
use crate::client::Link;
use crate::launcher;
use hyper::Request;
use marlin_engine::text::counted;
use marlin_engine::{Desk, Failure, Status};
use serde_json::json;

pub async fn start(desk: &Desk) -> Outcome {
    describe(desk, launcher::connect_or_start(desk).await?).await
}

pub async fn stop(desk: &Desk) -> Outcome {
    let state = if launcher::stop(desk).await? { "has stopped" } else { "was not running" };
    Ok(Answer::success(format!("Desk {} {state}", desk.name)))
}

pub async fn status(desk: &Desk) -> Outcome {
    let Some(link) = Link::open(desk).await else {
        let text = format!("Desk {} is not running\nfolder   {}", desk.name, desk.folder.display());
        return Ok(
            Answer::success(text).with_data(json!({ "running": false, "desk": desk.name, "folder": desk.folder }))
        );
    };
    describe(desk, link).await
}

async fn describe(desk: &Desk, mut link: Link) -> Outcome {
    let mut data = *link.ask(Request::get("/owner/status"), Vec::new()).await?.data.ok_or(DoorError::DaemonLost)?;
    let status: Status = serde_json::from_value(data.clone())
        .map_err(|_| DoorError::Daemon("the daemon is of another version, so stop it"))?;
    let text = format!(
        "Desk {} is running\nfolder   {}\naddress  http://127.0.0.1:{}\npid      {}\nbrowser  {}\ndisplay  {}\nin use   {}, {}",
        desk.name,
        desk.folder.display(),
        link.state.port,
        link.state.pid,
        status.browser.as_deref().unwrap_or("ended; the next call starts it again"),
        status.display,
        counted(status.tabs, "tab"),
        counted(status.agents, "agent"),
    );
    let own = json!({ "running": true, "desk": desk.name, "folder": desk.folder, "port": link.state.port, "pid": link.state.pid });
    own.as_object().into_iter().flatten().for_each(|(key, value)| data[key] = value.clone());
    Ok(Answer::success(text).with_data(data))
}

pub fn logs(desk: &Desk, most: usize) -> Outcome {
    if !desk.log().exists() {
        return Ok(Answer::success(format!("Desk {} has no log yet", desk.name)));
    }
    let log = std::fs::read(desk.log()).map_err(Failure::file(&desk.log()))?;
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    Ok(Answer::success(lines[lines.len().saturating_sub(most)..].join("\n")))
}
