//! Finds a Chromium-based browser on this machine.

use std::path::PathBuf;

pub const INSTALL_ADVICE: &str = if cfg!(target_os = "macos") {
    "`brew install --cask google-chrome`"
} else if cfg!(windows) {
    "`winget install Google.Chrome`"
} else {
    "`sudo apt install chromium`"
};

/// Chrome, Edge, Chromium or Brave: the first that is installed.
pub fn find_browser() -> Option<PathBuf> {
    candidates().into_iter().find_map(|candidate| which::which(candidate).ok())
}

#[cfg(target_os = "macos")]
fn candidates() -> Vec<PathBuf> {
    let folders = [PathBuf::from("/"), std::env::home_dir().unwrap_or_default()];
    let in_folders =
        |name| folders.clone().map(|folder| folder.join(format!("Applications/{name}.app/Contents/MacOS/{name}")));
    ["Google Chrome", "Microsoft Edge", "Chromium", "Brave Browser"].into_iter().flat_map(in_folders).collect()
}

#[cfg(all(unix, not(target_os = "macos")))]
fn candidates() -> Vec<PathBuf> {
    let chrome = ["google-chrome-stable", "google-chrome", "/opt/google/chrome/chrome"];
    let edge = ["microsoft-edge-stable", "microsoft-edge", "/opt/microsoft/msedge/msedge"];
    let others = ["chromium", "chromium-browser", "brave-browser", "brave"];
    chrome.into_iter().chain(edge).chain(others).map(PathBuf::from).collect()
}
