//! All that is done around a start of the browser, and before its stop.

use super::router::Router;
use crate::desk::settings::{Display, Settings};
use crate::desk::{Desk, DeskRecord, blocking};
use crate::reply::{Failure, Result};
use crate::services::Services;
use marlin_browser::{Browser, LaunchOptions, Screen};
use marlin_os::Lock;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

/// How long a browser that lost its daemon gets to finish writing the profile.
const PROFILE_PATIENCE: Duration = Duration::from_secs(8);
/// For all that is done between `stop` and the browser's own way out.
const LAST_WORK: Duration = Duration::from_secs(3);

/// No call gets a browser before the guards know what is in its profile.
pub(crate) struct Launcher {
    settings: Settings,
    services: Arc<Services>,
    router: Router,
}

impl Launcher {
    pub fn new(settings: Settings, services: Arc<Services>, router: Router) -> Self {
        Self {
            settings,
            services,
            router,
        }
    }

    pub(super) async fn launch(&self) -> Result<Arc<Browser>> {
        let Services {
            agents,
            desk,
            extensions,
            record,
            restore_guard,
            script_guard,
            ..
        } = &*self.services;
        drop(timeout(PROFILE_PATIENCE, Lock::take(&desk.file("browser.lock"))).await);
        restore_guard.forget_tabs_if_marked()?;
        let mut visited = None;
        if script_guard.was_profile_used_unseen() {
            let profile = desk.profile();
            visited = Some(
                blocking(move || {
                    marlin_browser::visited_origins(&profile).map_err(Failure::file(&profile))
                })
                .await?,
            );
        }
        let options = LaunchOptions {
            first_tab: agents.next_tab(),
            watched_sites: script_guard.scripted_sites(),
            ..launch_options(desk, &self.settings, record)?
        };
        let router = self.router.clone();
        let browser =
            Arc::new(Browser::launch(options, move |event| router.on_event(event)).await?);
        tracing::info!("started {}", browser.product());

        extensions.load_all(&browser).await;
        if let Some(visited) = visited {
            extensions.take_file_access_away(&browser).await;
            script_guard.review_profile(&browser, visited).await?;
        }
        restore_guard.take_in_restored_tabs(&browser).await?;
        Ok(browser)
    }

    pub(super) async fn close(&self, browser: &Browser) {
        let restore_guard = &self.services.restore_guard;
        restore_guard.save_places(browser).await;
        if browser.answers_within(LAST_WORK).await {
            drop(
                timeout(
                    LAST_WORK,
                    restore_guard.close_tabs_unfit_to_restore(browser),
                )
                .await,
            );
        } else {
            browser.kill().await;
        }
        browser.close().await;
    }
}

pub(super) fn launch_options(
    desk: &Desk,
    settings: &Settings,
    record: &DeskRecord,
) -> Result<LaunchOptions> {
    Ok(LaunchOptions {
        program: match settings.browser.as_str() {
            "" => desk.find_browser().ok_or(Failure::NoBrowser)?,
            chosen => PathBuf::from(chosen),
        },
        arguments: settings.browser_args.clone(),
        profile: desk.profile(),
        downloads: desk.downloads(),
        lock: desk.file("browser.lock"),
        password_store: record.read(|record| record.password_store.clone()),
        screen: match settings.display {
            Display::Hidden => Screen::Hidden,
            Display::Visible => Screen::Visible,
            Display::Headless => Screen::Headless,
        },
        low_memory: settings.low_memory,
        first_tab: record.read(|record| record.next_tab),
        watched_sites: Vec::new(),
    })
}
