//! `marlin site`, and the daemon's end of it.

use super::owner::require_terminal;
use crate::answer::{Answer, Outcome};
use crate::cli::SiteCommand;
use crate::launcher;
use crate::server::Shared;
use axum::Json;
use hyper::Request;
use marlin_engine::{Desk, ScriptRule, SiteSummary};

pub async fn run(desk: &Desk, command: SiteCommand) -> Outcome {
    match command {
        SiteCommand::List => {}
        SiteCommand::Trust { .. } => require_terminal("trusting a site")?,
        SiteCommand::Forget { .. } => require_terminal("taking back an answer")?,
        SiteCommand::Clear { .. } => require_terminal("erasing a site's cookies and storage")?,
    }
    let mut link = launcher::connect_or_start(desk).await?;
    link.ask(
        Request::post("/owner/sites"),
        serde_json::json!(command).to_string().into(),
    )
    .await
}

pub async fn serve(server: Shared, Json(command): Json<SiteCommand>) -> Outcome {
    let owner = server.engine.for_owner();
    Ok(Answer::success(match command {
        SiteCommand::List => return Ok(listing(owner.sites())),
        SiteCommand::Trust { site } => {
            format!(
                "Agents may run script on {} and its subdomains without asking",
                owner.trust_site(&site).await?
            )
        }
        SiteCommand::Forget { site } => {
            format!(
                "Nothing is allowed or declined for {} now",
                owner.forget_site(&site).await?
            )
        }
        SiteCommand::Clear { site } => {
            format!(
                "The cookies and storage of {} are erased",
                owner.clear_site(&site).await?
            )
        }
    }))
}

fn listing(sites: Vec<SiteSummary>) -> Answer {
    let describe = |SiteSummary {
                        site,
                        script,
                        declined,
                    }: &SiteSummary| {
        let script = script.map(|rule| {
            if rule == ScriptRule::Trusted {
                "script trusted"
            } else {
                "script declined"
            }
            .to_owned()
        });
        let answers: Vec<_> = script
            .into_iter()
            .chain(declined.iter().map(|kind| format!("{kind} declined")))
            .collect();
        format!("{site:<32} {}", answers.join(", "))
    };
    let lines: Vec<_> = sites.iter().map(describe).collect();
    let text = if lines.is_empty() {
        "Nothing is allowed or declined for any site".into()
    } else {
        lines.join("\n")
    };
    Answer::success(text).with_data(sites)
}
