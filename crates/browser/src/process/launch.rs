//! The browser's command line and first preferences.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Screen {
    /// A desktop of its own where the system has one, and otherwise headless.
    Hidden,
    Visible,
    Headless,
}

pub struct LaunchOptions {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub profile: PathBuf,
    pub downloads: PathBuf,
    /// Held for as long as any process of the browser lives.
    pub lock: PathBuf,
    /// Chromium deletes every cookie if this differs from the last run, so the profile's owner
    /// records it.
    pub password_store: String,
    pub screen: Screen,
    pub low_memory: bool,
    /// Tab ids count on from here, so that none is used twice.
    pub first_tab: u64,
    /// As for [`Browser::watch_storage`](crate::Browser::watch_storage).
    pub watched_sites: Vec<String>,
}

const PLAIN_FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--disable-default-apps",
    "--disable-sync",
    "--hide-crash-restore-bubble",
    // This is what keeps session cookies, as well as tabs.
    "--restore-last-session",
];

const DRIVEN_FLAGS: &[&str] = &[
    "--disable-infobars",
    "--disable-breakpad",
    // Older browsers load extensions over the pipe only with this.
    "--enable-unsafe-extension-debugging",
    // Agents work in tabs that are not in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    // A scroll is complete when its command returns.
    "--disable-smooth-scrolling",
    // Input is not dropped before the first frame of a new page.
    "--allow-pre-commit-input",
    // A page that is left is gone, and so are its refs.
    "--disable-back-forward-cache",
    // Marlin asks in its place.
    "--disable-prompt-on-repost",
    // Whether the page scrolls to `#:~:text=` would tell an agent each word of a hidden passphrase.
    "--disable-scroll-to-text-fragment",
    // A sign-in that is kept in local storage is on the disk within a second, and not five.
    "--enable-aggressive-domstorage-flushing",
    // With the toolbar, this leaves a viewport of 1280x720.
    "--window-size=1280,807",
];

const DISABLED_FEATURES: &[&str] = &[
    // It holds the page's reaction to input back for a frame.
    "DeferRendererTasksAfterInput",
    "PaintHolding",
    "CalculateNativeWinOcclusion",
    // One stuck tab must not stop another of the same site.
    "ProcessPerSiteUpToMainFrameThreshold",
    "Prerender2",
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "AutofillServerCommunication",
    // Each of these runs a renderer for a part of the toolbar.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "InitialWebUI",
];

const LEAN_DISABLED_FEATURES: [&str; 2] =
    ["SpareRendererForSitePerProcess", "AudioServiceOutOfProcess"];

/// PDFs download instead of opening in a viewer, and the browser neither keeps nor fills in
/// passwords.
const FIRST_PREFERENCES: &str = r#"{
  "plugins": {"always_open_pdf_externally": true},
  "credentials_enable_service": false,
  "autofill": {"profile_enabled": false, "credit_card_enabled": false},
  "profile": {"password_manager_leak_detection": false, "default_content_setting_values": {"automatic_downloads": 1}}
}"#;

impl LaunchOptions {
    /// The browser on this profile, as a person would start it.
    pub fn plain_command(&self) -> io::Result<Command> {
        prepare_profile(&self.profile)?;
        let mut command = Command::new(&self.program);
        let mut profile = std::ffi::OsString::from("--user-data-dir=");
        profile.push(&self.profile);
        command
            .args(PLAIN_FLAGS)
            .args(&self.arguments)
            .arg(profile)
            .arg(format!("--password-store={}", self.password_store));
        if marlin_os::is_root() {
            // The second flag spares every page a bar that warns of the first.
            command.args(["--no-sandbox", "--test-type"]);
        }
        if self.screen == Screen::Visible {
            marlin_os::join_owners_session(&mut command);
        }
        Ok(command)
    }

    pub(crate) fn driven_command(&self, has_desktop: bool) -> io::Result<Command> {
        let mut command = self.plain_command()?;
        let mut disabled = DISABLED_FEATURES.to_vec();
        command.args(DRIVEN_FLAGS);
        if self.low_memory {
            command.arg("--disable-component-extensions-with-background-pages");
            disabled.extend(LEAN_DISABLED_FEATURES);
        }
        if self.screen != Screen::Visible {
            // The second is for the prompts that Marlin cannot hold, which nobody would see.
            command.args(["--mute-audio", "--deny-permission-prompts"]);
            if !has_desktop {
                command.args(["--headless", "--screen-info={1920x1080}"]);
            }
        }
        // On Linux the last selection is a second clipboard of the owner's, which a middle click
        // pastes.
        let settings = vec!["middleClickPasteAllowed=false"];
        // A window's name can hold a token, and would go along to wherever an agent navigates.
        let mut enabled = vec!["ClearCrossSiteCrossBrowsingContextGroupWindowName"];
        // Pages can offer tools of their own only with this.
        enabled.push("WebMCP");
        // Chromium keeps only the last of a repeated flag, so the owner's list joins ours.
        for (flag, mut items) in [
            ("--disable-features=", disabled),
            ("--enable-features=", enabled),
            ("--blink-settings=", settings),
        ] {
            items.extend(
                self.arguments
                    .iter()
                    .filter_map(|argument| argument.strip_prefix(flag)),
            );
            command.arg(format!("{flag}{}", items.join(",")));
        }
        command.arg("about:blank");
        Ok(command)
    }
}

fn prepare_profile(profile: &Path) -> io::Result<()> {
    let preferences = profile.join("Default").join("Preferences");
    if !preferences.exists() {
        marlin_os::create_private_dir(&profile.join("Default"))?;
        marlin_os::write_atomically(&preferences, FIRST_PREFERENCES.as_bytes())?;
    }
    Ok(())
}

/// Drains the browser's error output and ends with its last lines. They are not logged, as they can
/// quote pages.
pub(crate) fn stderr_tail(
    errors: impl Read + Send + 'static,
) -> tokio::sync::oneshot::Receiver<String> {
    let (done, words) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        let mut last = std::collections::VecDeque::new();
        for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
            last.push_back(
                String::from_utf8_lossy(&line)
                    .chars()
                    .take(300)
                    .collect::<String>(),
            );
            if last.len() > 3 {
                last.pop_front();
            }
        }
        done.send(Vec::from(last).join(" "))
    });
    words
}
