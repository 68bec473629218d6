//! A desk in a temporary folder, for trying the browser without touching a real profile.

use crate::answer::Outcome;
use marlin_engine::settings::Settings;
use marlin_engine::{Desk, Engine, Failure};

pub struct Throwaway {
    pub desk: Desk,
    pub settings: Settings,
    _folder: tempfile::TempDir,
}

impl Throwaway {
    /// It uses the browser that `model` would use with these settings.
    pub fn like(model: &Desk, mut settings: Settings) -> Outcome<Self> {
        if settings.browser.is_empty() {
            settings.browser = model
                .find_browser()
                .ok_or(Failure::NoBrowser)?
                .to_string_lossy()
                .into_owned();
        }
        settings.browser_args.extend([
            "--disable-background-networking".into(),
            "--disable-component-update".into(),
        ]);
        let folder = tempfile::Builder::new().prefix("marlin-").tempdir()?;
        Ok(Self {
            desk: Desk::within(folder.path().into(), None)?,
            settings,
            _folder: folder,
        })
    }

    pub async fn start(&self) -> Outcome<Engine> {
        Ok(Engine::start(self.desk.clone(), self.settings.clone()).await?)
    }

    /// Starts the browser and stops it again.
    pub async fn try_browser(&self) -> Outcome<marlin_engine::Status> {
        let engine = self.start().await?;
        let status = engine.status().await;
        engine.stop().await;
        Ok(status)
    }
}
