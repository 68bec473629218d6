//! `marlin site`, and the daemon's end of it.

use super::owner::require_terminal;
use crate::answer::{Answer, Outcome, REQUEST_LIMIT};
use crate::cli::SiteCommand;
use crate::launcher;
use crate::server::{Server, Shared};
use axum::Json;
use axum::extract::DefaultBodyLimit;
use axum::routing::{MethodRouter, post};
use hyper::Request;
use marlin_engine::text::counted;
use marlin_engine::{Desk, Failure, SavedSites, ScriptRule, SiteSummary};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
struct Import {
    saved: SavedSites,
    /// The command runs in a terminal.
    may_replace: bool,
}

pub async fn run(desk: &Desk, command: SiteCommand) -> Outcome {
    match command {
        SiteCommand::List => {}
        SiteCommand::Import { file } => return send_import(desk, &file).await,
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
        SiteCommand::Import { .. } => {
            return Err(Failure::argument("an import has a route of its own").into());
        }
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

async fn send_import(desk: &Desk, file: &Path) -> Outcome {
    let bytes = std::fs::read(file).map_err(Failure::file(file))?;
    let unfit = |problem: &str| Failure::argument(format!("{}: {problem}", file.display()));
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        return Err(unfit("it is not UTF-8 or UTF-16 text; save it as UTF-8").into());
    }
    let now = jiff::Timestamp::now().as_second() as f64;
    let import = Import {
        saved: SavedSites::parse(&text, now).map_err(|problem| unfit(&problem))?,
        may_replace: require_terminal("replacing a session").is_ok(),
    };
    let body = serde_json::json!(import).to_string();
    if body.len() > REQUEST_LIMIT {
        return Err(unfit("it holds more than 8 MB; import fewer sites at a time").into());
    }
    let mut link = launcher::connect_or_start(desk).await?;
    link.ask(Request::post("/owner/sites/import"), body.into())
        .await
}

pub fn import_route() -> MethodRouter<Arc<Server>> {
    post(serve_import).layer(DefaultBodyLimit::max(REQUEST_LIMIT))
}

async fn serve_import(
    server: Shared,
    Json(Import { saved, may_replace }): Json<Import>,
) -> Outcome {
    const MOST_NAMED: usize = 10;
    let report = server
        .engine
        .for_owner()
        .import_sites(&saved, may_replace)
        .await?;
    let sites = match report.sites.len() {
        ..=MOST_NAMED => report.sites.join(", "),
        many => counted(many, "site"),
    };
    let mut lines = vec![format!(
        "Imported {} and {} for {sites}. Script there now needs your leave",
        counted(report.cookies, "cookie"),
        counted(report.items, "stored item"),
    )];
    if saved.expired > 0 {
        lines.push(format!(
            "Left out {}",
            counted(saved.expired, "expired cookie")
        ));
    }
    if saved.has_databases {
        lines.push(
            "Left out the file's IndexedDB databases, so a sign-in that is kept there is missing"
                .into(),
        );
    }
    lines.extend(
        report
            .refused
            .iter()
            .map(|what| format!("The browser did not take {what}")),
    );
    if report.cookies + report.items == 0 {
        return Err(Failure::argument(lines[1..].join("\n")).into());
    }
    Ok(Answer::success(lines.join("\n")).with_data(report))
}

fn listing(sites: Vec<SiteSummary>) -> Answer {
    let describe = |SiteSummary {
                        site,
                        script,
                        declined,
                        allowed_pages,
                    }: &SiteSummary| {
        let script = script.map(|rule| {
            if rule == ScriptRule::Trusted {
                "script trusted"
            } else {
                "script declined"
            }
            .to_owned()
        });
        let pages = (*allowed_pages > 0).then(|| {
            format!(
                "{} may always get a password",
                counted(*allowed_pages, "page")
            )
        });
        let answers: Vec<_> = script
            .into_iter()
            .chain(pages)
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
