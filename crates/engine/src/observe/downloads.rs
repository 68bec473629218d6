//! What an agent is told of a download.

use marlin_browser::{Download, DownloadLimit, DownloadOutcome, unused_path};
use marlin_snapshot::text::{counted, quote, quote_up_to};
use marlin_vault::Scrubber;
use std::path::{Path, PathBuf};

/// `folder` is the desk's folder for downloads.
pub(super) fn describe_download(download: Download, scrubber: &Scrubber, folder: &Path) -> String {
    let Download {
        tab,
        name,
        others,
        outcome,
    } = download;
    let mut subject = format!(
        "{tab}: the download of {}",
        quote_up_to(&scrubber.scrub(&name), 100)
    );
    if others > 0 {
        subject.push_str(&format!(" (and {})", counted(others, "other")));
    }
    match outcome {
        DownloadOutcome::Saved(path) => match path_without_secret(&name, path, scrubber, folder) {
            Ok(path) => format!("{tab} downloaded to {}", show_path(&path)),
            Err(problem) => format!("{subject} finished, but {problem}"),
        },
        DownloadOutcome::Failed => format!("{subject} failed"),
        DownloadOutcome::Refused(limit) => {
            format!(
                "{subject} was refused, as any more will be: {limit}; {}",
                remedy(limit)
            )
        }
        DownloadOutcome::Stopped(limit) => format!(
            "{subject} was stopped and removed: {limit}; {}",
            remedy(limit)
        ),
        DownloadOutcome::TabClosed => format!("{subject} was cancelled, because the tab closed"),
        DownloadOutcome::HandedOver(opener) => {
            format!("{subject} goes on in {opener}; closing that tab cancels it")
        }
        DownloadOutcome::BrowserEnded => {
            format!("{subject} was lost when the browser ended, and nothing was kept")
        }
        DownloadOutcome::StraySaved(path) if path.exists() => {
            format!(
                "desk: a download of no open page was saved, without its name, to {}",
                show_path(&path)
            )
        }
        DownloadOutcome::StraySaved(_) => {
            "desk: a download of no open page finished, and has been moved since".into()
        }
        DownloadOutcome::StrayStopped(limit) => {
            format!(
                "desk: a download of no open page was stopped and removed: {limit}; {}",
                remedy(limit)
            )
        }
        DownloadOutcome::DeskEnded => {
            "desk: a download was still running when Marlin ended, and nothing of it was kept"
                .into()
        }
    }
}

/// A scrubbed path would lead nowhere, so a file with a secret in its name gets another.
fn path_without_secret(
    name: &str,
    path: PathBuf,
    scrubber: &Scrubber,
    folder: &Path,
) -> Result<PathBuf, &'static str> {
    if !path.exists() {
        return Err("its file has been moved or deleted since");
    }
    let has_secret = |text: &str| !scrubber.find(text).is_empty();
    // The file's name may be a cut or altered form of the page's, in which the scrubber would miss
    // the secret.
    if !has_secret(name) && !has_secret(&file_name(&path)) {
        return Ok(path);
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let scrubbed = scrubber.scrub(name);
    let is_harmless = !extension.is_empty() && scrubbed.ends_with(&format!(".{extension}"));
    let plain = if is_harmless {
        format!("download.{extension}")
    } else {
        "download".into()
    };
    let renamed = unused_path(folder, &plain);
    std::fs::rename(&path, &renamed)
        .map_err(|_| "its name holds a secret, and it could not be renamed")?;
    Ok(renamed)
}

fn remedy(limit: DownloadLimit) -> &'static str {
    match limit {
        DownloadLimit::Size => "the owner can fetch it with `marlin browse`",
        DownloadLimit::UnaskedSize | DownloadLimit::InARow(_) => {
            "if you want it, click its link or navigate to it"
        }
        DownloadLimit::LocalFile => "use it where it is",
        DownloadLimit::AtOnce => "wait for them, or close the tab to cancel them",
        DownloadLimit::Folder | DownloadLimit::Disk { .. } => "ask the owner to make room",
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// A name that could be read as words is in quotes, as all text from a page is.
fn show_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if is_plain(&file_name(path)) {
        text.into_owned()
    } else {
        quote(&text)
    }
}

/// Such as `report_1.pdf`, or the `report_1 (2).pdf` that we make of a second one.
fn is_plain(name: &str) -> bool {
    let is_word = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    let Some((stem, rest)) = name.split_once(" (") else {
        return is_word(name);
    };
    let Some((number, extension)) = rest.split_once(')') else {
        return false;
    };
    let is_extension = extension.is_empty() || extension.starts_with('.') && is_word(extension);
    is_word(stem) && number.bytes().all(|byte| byte.is_ascii_digit()) && is_extension
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_name_goes_without_quotes() {
        for name in ["a.txt", "Q3_report-v2.tar.gz", "a (2).txt", "README (12)"] {
            assert_eq!(show_path(Path::new(name)), name);
        }
        for name in [
            "a.txt was blocked",
            "a;b",
            "报告.txt",
            "a (upload).txt",
            "a (2) now.txt",
            "a (2)now",
            "a (2",
        ] {
            assert_eq!(show_path(Path::new(name)), format!("\"{name}\""));
        }
    }
}
