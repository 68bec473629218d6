//! The browser and its display, judged by starting them.

use super::finding::{Finding, fail, ok, warn};
use crate::install::Throwaway;
use crate::link::Link;
use hyper::Request;
use marlin_engine::settings::{Display, Settings};
use marlin_engine::{BrowserState, Desk, Status};
use marlin_os::INSTALL_ADVICE;

const OLDEST_TESTED: u32 = 156;

/// There is no finding on the display if the browser does not start without one either.
pub async fn check(
    desk: &Desk,
    settings: &Settings,
    link: Option<&mut Link>,
) -> (Finding, Option<Finding>) {
    if let Some(link) = link
        && let Ok(
            status @ Status {
                browser: Some(_), ..
            },
        ) = link.fetch(Request::get("/owner/status"), Vec::new()).await
    {
        let browser = match status.browser_state {
            BrowserState::Silent => fail(
                "it is running but does not answer",
                "wait 10 s; Marlin replaces it if that lasts",
            ),
            _ => version(&status, "is running"),
        };
        return (browser, Some(display(&status)));
    }
    let mut trial = match Throwaway::like(desk, settings.clone()) {
        Ok(trial) => trial,
        Err(failure) => return (fail(failure.text, format!("run {INSTALL_ADVICE}")), None),
    };
    let starts = format!("starts from {}", trial.settings.browser);
    let failure = match trial.try_browser().await {
        Ok(status) => return (version(&status, &starts), Some(display(&status))),
        Err(failure) => failure,
    };
    if std::mem::replace(&mut trial.settings.display, Display::Headless) != Display::Headless
        && let Ok(status) = trial.try_browser().await
    {
        let fix = format!(
            "check DISPLAY, or run `marlin config display headless{}`",
            desk.flag()
        );
        return (
            version(&status, &starts),
            Some(fail("the browser starts only without a window", fix)),
        );
    }
    let fix = format!(
        "install the libraries or allow the sandbox, if it names those; or run {INSTALL_ADVICE}"
    );
    (fail(failure.text, fix), None)
}

fn version(status: &Status, state: &str) -> Finding {
    let product = status.browser.as_deref().unwrap_or_default();
    let major = product
        .split(['/', '.'])
        .nth(1)
        .and_then(|major| major.parse::<u32>().ok());
    let text = format!("{product} {state}");
    if major < Some(OLDEST_TESTED) {
        warn(
            format!("{text}, but Marlin is tested from version {OLDEST_TESTED} on"),
            "update the browser",
        )
    } else if marlin_os::is_root() {
        warn(
            format!("{text}, with no sandbox, because you are root"),
            "use Marlin as an ordinary user",
        )
    } else {
        ok(text)
    }
}

/// The status gives a reason only where a hidden desktop was wanted and could not be had.
fn display(status: &Status) -> Finding {
    match marlin_os::DESKTOP_ADVICE {
        Some(fix) if status.display.contains(',') => warn(
            &status.display,
            format!("{fix}; some sites refuse a headless browser"),
        ),
        _ => ok(&status.display),
    }
}
