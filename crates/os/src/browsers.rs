//! Finds a Chromium-based browser on this machine.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

pub const INSTALL_ADVICE: &str = if cfg!(target_os = "macos") {
    "`marlin browser install` or `brew install --cask google-chrome`"
} else if cfg!(windows) {
    "`marlin browser install` or `winget install Google.Chrome`"
} else {
    "`marlin browser install` or `sudo apt install chromium`"
};

/// Who has a profile, by Chromium's own lock on it.
pub enum ProfileHolder {
    Process(u32),
    /// Chromium cannot tell whether that one still runs, and so never takes the profile over.
    OtherMachine {
        host: String,
        lock: PathBuf,
    },
}

/// Chrome, Edge, Chromium or Brave: the first that is installed.
pub fn find_browser() -> Option<PathBuf> {
    candidates()
        .into_iter()
        .find_map(|candidate| which::which(candidate).ok())
}

/// This machine in the words of Chrome for Testing's list of downloads.
pub fn testing_platform() -> &'static str {
    match (OS, ARCH) {
        ("macos", "aarch64") => "mac-arm64",
        ("macos", _) => "mac-x64",
        ("windows", "x86") => "win32",
        ("windows", _) => "win64",
        (_, "x86_64") => "linux64",
        (_, "aarch64") => "linux-arm64",
        _ => ARCH,
    }
}

/// The program in a folder into which Chrome for Testing's archive was unpacked.
pub fn testing_program(unpacked: &Path) -> PathBuf {
    unpacked
        .join(format!("chrome-{}", testing_platform()))
        .join(match OS {
            "macos" => "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
            "windows" => "chrome.exe",
            _ => "chrome",
        })
}

/// The newest Chrome for Testing in `folder`, where each is in a folder named for its version.
pub fn find_fetched_browser(folder: &Path) -> Option<PathBuf> {
    let versions = std::fs::read_dir(folder)
        .ok()?
        .flatten()
        .filter_map(|entry| {
            let version: Result<Vec<u32>, _> = entry
                .file_name()
                .to_str()?
                .split('.')
                .map(str::parse)
                .collect();
            Some((version.ok()?, testing_program(&entry.path())))
        });
    versions
        .filter(|(_, program)| program.is_file())
        .max()
        .map(|(_, program)| program)
}

#[cfg(target_os = "macos")]
fn candidates() -> Vec<PathBuf> {
    let folders = [PathBuf::from("/"), std::env::home_dir().unwrap_or_default()];
    let in_folders = |name| {
        folders
            .clone()
            .map(|folder| folder.join(format!("Applications/{name}.app/Contents/MacOS/{name}")))
    };
    [
        "Google Chrome",
        "Microsoft Edge",
        "Chromium",
        "Brave Browser",
    ]
    .into_iter()
    .flat_map(in_folders)
    .collect()
}

#[cfg(all(unix, not(target_os = "macos")))]
fn candidates() -> Vec<PathBuf> {
    let chrome = [
        "google-chrome-stable",
        "google-chrome",
        "/opt/google/chrome/chrome",
    ];
    let edge = [
        "microsoft-edge-stable",
        "microsoft-edge",
        "/opt/microsoft/msedge/msedge",
    ];
    let others = ["chromium", "chromium-browser", "brave-browser", "brave"];
    chrome
        .into_iter()
        .chain(edge)
        .chain(others)
        .map(PathBuf::from)
        .collect()
}

/// The registry's App Paths name what is installed. Portable and older installs are only in the
/// usual folders.
#[cfg(windows)]
fn candidates() -> Vec<PathBuf> {
    use windows_registry::{CURRENT_USER, LOCAL_MACHINE};
    let browsers = [
        (Some("chrome.exe"), r"Google\Chrome\Application\chrome.exe"),
        (Some("msedge.exe"), r"Microsoft\Edge\Application\msedge.exe"),
        (None, r"Chromium\Application\chrome.exe"),
        (
            Some("brave.exe"),
            r"BraveSoftware\Brave-Browser\Application\brave.exe",
        ),
    ];
    let places = |(name, path): (Option<&str>, &str)| {
        let registered = [CURRENT_USER, LOCAL_MACHINE].map(|root| {
            let key = root
                .open(format!(
                    r"Software\Microsoft\Windows\CurrentVersion\App Paths\{}",
                    name?
                ))
                .ok()?;
            Some(PathBuf::from(key.get_string("").ok()?.trim_matches('"')))
        });
        let usual = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"]
            .map(|folder| Some(PathBuf::from(std::env::var_os(folder)?).join(path)));
        registered.into_iter().chain(usual).flatten()
    };
    browsers.into_iter().flat_map(places).collect()
}
