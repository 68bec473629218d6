//! `marlin doctor`: what is wrong with this machine or desk, and the fix. It changes nothing.

mod browser;
mod clients;
mod desk;
mod finding;
mod storage;

use crate::answer::{Answer, Outcome};
use crate::link::Link;
use crate::state::find_daemon;
use finding::{Finding, Level, fail, ok};
use marlin_engine::Code;
use marlin_engine::Desk;
use marlin_engine::settings::Settings;
use marlin_engine::text::counted;
use serde::Serialize;

#[derive(Serialize)]
struct Check {
    check: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

pub async fn run(desk: &Desk) -> Outcome {
    let mut link = Link::open(desk).await;
    let (settings, loaded) = match Settings::load(desk) {
        Ok(settings) => (
            settings,
            ok(format!("desk {} in {}", desk.name, desk.folder.display())),
        ),
        Err(failure) => (
            Settings::default(),
            fail(
                failure.to_string(),
                "correct it there; the checks below use the defaults",
            ),
        ),
    };
    let (browser, display) = browser::check(desk, &settings, link.as_mut()).await;
    let mut findings = vec![
        ("settings", loaded),
        ("daemon", desk::daemon(desk, link.as_ref())),
        ("browser", browser),
    ];
    findings.extend(display.map(|display| ("display", display)));
    findings.extend([
        ("key store", desk::key_store(desk)),
        (
            "port",
            desk::port(
                desk,
                settings.port,
                link.as_ref().map(|link| link.state.port),
            )
            .await,
        ),
        ("raw CDP", desk::raw_cdp(desk, &settings)),
        (
            "profile",
            desk::profile(desk, link.is_some() || find_daemon(desk).is_some()),
        ),
        ("disk", storage::disk(desk)),
        ("downloads", storage::downloads(desk)),
    ]);
    findings.extend(
        storage::files(desk)
            .into_iter()
            .map(|finding| ("files", finding)),
    );
    findings.extend(
        desk::extensions(desk)
            .into_iter()
            .map(|finding| ("extensions", finding)),
    );
    findings.extend(clients::check(desk));
    Ok(report(
        findings
            .into_iter()
            .map(|(check, finding)| Check { check, finding })
            .collect(),
    ))
}

fn report(checks: Vec<Check>) -> Answer {
    let describe = |Check { check, finding }: &Check| {
        let level = match finding.level {
            Level::Ok => "ok",
            Level::Warn => "warn",
            Level::Fail => "FAIL",
        };
        let fix = finding
            .fix
            .as_ref()
            .map(|fix| format!("\nfix: {fix}"))
            .unwrap_or_default();
        format!("{level:<5} {check:<12} {}{fix}", finding.text)
            .replace('\n', &format!("\n{:19}", ""))
    };
    let table = checks.iter().map(describe).collect::<Vec<_>>().join("\n");
    match checks
        .iter()
        .filter(|check| check.finding.level == Level::Fail)
        .count()
    {
        0 => Answer::success(table),
        failed => Answer::failure(
            Code::Doctor,
            format!("{} failed\n{table}", counted(failed, "check")),
        ),
    }
    .with_data(checks)
}
