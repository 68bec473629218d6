//! The HTTP client for what Marlin itself fetches. Pages never come through here.

pub use reqwest;

use reqwest::StatusCode;
use reqwest::header::RANGE;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

const SILENCE_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", causes(.0))]
    Http(#[from] reqwest::Error),
    #[error("the download is larger than {} MB", .0 >> 20)]
    TooLarge(u64),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The first cause says only that a request failed, and the last says why.
fn causes(error: &reqwest::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

pub fn client() -> Result<reqwest::Client, Error> {
    let builder =
        reqwest::Client::builder().user_agent(concat!("Marlin/", env!("CARGO_PKG_VERSION")));
    Ok(builder
        .connect_timeout(Duration::from_secs(15))
        .read_timeout(SILENCE_LIMIT)
        .build()?)
}

/// Copies a body of at most `limit` bytes. `progress` hears how many have come, and how many will,
/// if that is known.
pub async fn receive(
    response: reqwest::Response,
    limit: u64,
    into: &mut impl Write,
    mut progress: impl FnMut(u64, Option<u64>),
) -> Result<(), Error> {
    let mut response = response.error_for_status()?;
    let total = response.content_length();
    let mut received = 0;
    while let Some(chunk) = response.chunk().await? {
        received += chunk.len() as u64;
        if received.max(total.unwrap_or_default()) > limit {
            return Err(Error::TooLarge(limit));
        }
        into.write_all(&chunk)?;
        progress(received, total);
    }
    Ok(())
}

/// A whole body of at most `limit` bytes.
pub async fn get(
    address: &str,
    limit: u64,
    progress: impl FnMut(u64, Option<u64>),
) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    receive(
        client()?.get(address).send().await?,
        limit,
        &mut body,
        progress,
    )
    .await?;
    Ok(body)
}

/// Completes a file that holds the start of a body, or nothing. A broken connection is made again
/// for as long as each brings the file further. What is at the address must never change.
pub async fn resume(
    address: &str,
    path: &Path,
    limit: u64,
    progress: impl Fn(u64, Option<u64>),
) -> Result<(), Error> {
    let client = client()?;
    let mut file = File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)?;
    loop {
        let had = file.metadata()?.len();
        let response = client
            .get(address)
            .header(RANGE, format!("bytes={had}-"))
            .send()
            .await?;
        let start = match response.status() {
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
            // The server takes no ranges.
            StatusCode::OK => 0,
            _ => had,
        };
        file.set_len(start)?;
        file.seek(SeekFrom::Start(start))?;
        let in_all = |received, total: Option<u64>| {
            progress(start + received, total.map(|total| start + total))
        };
        match receive(response, limit.saturating_sub(start), &mut file, in_all).await {
            Err(Error::Http(_)) if file.metadata()?.len() > had => {}
            ended => return ended,
        }
    }
}
