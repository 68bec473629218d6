//! `marlin browser install`: fetches Chrome for Testing.

use super::{Throwaway, progress};
use crate::answer::{Answer, Outcome};
use crate::link::Link;
use marlin_engine::settings::Settings;
use marlin_engine::{Code, Desk, Failure};
use marlin_os::{Lock, testing_platform, testing_program};
use marlin_web::reqwest::Url;
use serde::Deserialize;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use zip::result::ZipError;

pub const LIST: &str = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const LARGEST_LIST: u64 = 4 << 20;
const LARGEST_ARCHIVE: u64 = 1 << 30;
const LARGEST_UNPACKED: u128 = 4 << 30;

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(
        "the list of browsers could not be fetched ({0}); check the network, or give a mirror with --from"
    )]
    NoList(marlin_web::Error),
    #[error("the list of browsers is not understood ({0})")]
    BadList(String),
    #[error(
        "Chrome for Testing has no build for {}; install Chromium from your system's packages",
        testing_platform()
    )]
    NoBuild,
    #[error("the download stopped ({0}); run this again, and it goes on from there")]
    Interrupted(marlin_web::Error),
    #[error("the download could not be unpacked ({0}) and has been deleted; run this again")]
    Damaged(ZipError),
    #[error("another `marlin browser install` is running; wait for it")]
    Busy,
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        Self::failure(Code::Download, problem)
    }
}

#[derive(Deserialize)]
struct List {
    channels: Channels,
}

#[derive(Deserialize)]
struct Channels {
    #[serde(rename = "Stable")]
    stable: Channel,
}

#[derive(Deserialize)]
struct Channel {
    version: String,
    downloads: Downloads,
}

#[derive(Deserialize)]
struct Downloads {
    chrome: Vec<Download>,
}

#[derive(Deserialize)]
struct Download {
    platform: String,
    url: String,
}

pub async fn install(desk: &Desk, list: Url) -> Outcome {
    let settings = Settings::load(desk)?;
    let folder = desk.fetched_browsers();
    let (version, address) = stable_download(list).await?;
    marlin_os::create_private_dir(&folder).map_err(Failure::file(&folder))?;
    let _turn = Lock::try_take(&desk.home.join("fetch.lock"))?.ok_or(Problem::Busy)?;
    let unpacked = folder.join(&version);
    let mut state = "was installed already";
    let program = testing_program(&unpacked);
    if !program.is_file() {
        let archive = folder.join(format!("{version}.zip.part"));
        let bar = progress::bar(format!("Chrome for Testing {version}"));
        marlin_web::resume(&address, &archive, LARGEST_ARCHIVE, bar)
            .await
            .map_err(Problem::Interrupted)?;
        let unpacking = unpack(&archive, &folder, &unpacked);
        std::fs::remove_file(&archive)?;
        unpacking.map_err(Problem::Damaged)?;
        state = "is installed";
    }

    let mut text = format!(
        "Chrome for Testing {version} {state} at {}",
        program.display()
    );
    let is_used = match settings.browser.as_str() {
        "" => desk.find_browser().as_ref() == Some(&program),
        chosen => Path::new(chosen) == program,
    };
    let trial = Throwaway::like(
        desk,
        Settings {
            browser: program.to_string_lossy().into_owned(),
            ..settings
        },
    )?;
    if let Err(failure) = trial.try_browser().await {
        return Err(Answer {
            text: format!("{}\n{text}, but does not start.", failure.text),
            ..failure
        });
    }
    remove_unused(desk, &folder, &unpacked).await?;
    if !is_used {
        text += "\nThis desk uses another browser. To change that, give this path to `marlin config browser`.";
    }
    Ok(Answer::success(text)
        .with_data(serde_json::json!({ "version": version, "program": program })))
}

/// The version, which is safe as a folder's name, and the address of this machine's archive.
async fn stable_download(list: Url) -> Result<(String, String), Problem> {
    let json = marlin_web::get(list.as_str(), LARGEST_LIST, |_, _| {})
        .await
        .map_err(Problem::NoList)?;
    let list: List = serde_json::from_slice(crate::answer::trim(&json))
        .map_err(|error| Problem::BadList(error.to_string()))?;
    let Channel { version, downloads } = list.channels.stable;
    if !version.split('.').all(|part| part.parse::<u32>().is_ok()) {
        return Err(Problem::BadList(format!("{version:?} is not a version")));
    }
    let download = downloads
        .chrome
        .into_iter()
        .find(|download| download.platform == testing_platform());
    Ok((version, download.ok_or(Problem::NoBuild)?.url))
}

/// `place` appears whole or not at all. Each file is checked against its checksum on the way.
fn unpack(archive: &Path, folder: &Path, place: &Path) -> Result<(), ZipError> {
    let scratch = tempfile::Builder::new()
        .prefix("unpacking-")
        .tempdir_in(folder)?;
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(archive)?))?;
    if archive.decompressed_size() > Some(LARGEST_UNPACKED) {
        return Err(ZipError::InvalidArchive(
            "it unpacks to more than 4 GB".into(),
        ));
    }
    archive.extract(&scratch)?;
    if !testing_program(scratch.path()).is_file() {
        return Err(ZipError::InvalidArchive("it holds no browser".into()));
    }
    if place.exists() {
        std::fs::remove_dir_all(place)?;
    }
    Ok(std::fs::rename(&scratch, place)?)
}

/// Older versions and their unfinished downloads go, unless a desk is running or has chosen one of
/// them.
async fn remove_unused(any: &Desk, folder: &Path, newest: &Path) -> Outcome<()> {
    let mut kept = vec![testing_program(newest)];
    for desk in any.siblings() {
        match Settings::load(&desk) {
            Ok(settings) if Link::open(&desk).await.is_none() => kept.push(settings.browser.into()),
            _ => return Ok(()),
        }
    }
    for path in std::fs::read_dir(folder)?
        .flatten()
        .map(|entry| entry.path())
    {
        if !kept.iter().any(|program| program.starts_with(&path)) {
            if path.is_dir() {
                std::fs::remove_dir_all(&path)
            } else {
                std::fs::remove_file(&path)
            }
            .map_err(Failure::file(&path))?;
        }
    }
    Ok(())
}
