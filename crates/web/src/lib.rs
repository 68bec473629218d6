//! The HTTP client for what Marlin itself fetches. Pages never come through here.

pub use reqwest;

use std::io::Write;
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
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub fn client() -> Result<reqwest::Client, Error> {
    let builder = reqwest::Client::builder().user_agent(concat!("Marlin/", env!("CARGO_PKG_VERSION")));
    Ok(builder.connect_timeout(Duration::from_secs(15)).read_timeout(SILENCE_LIMIT).build()?)
}

/// Copies a body of at most `limit` bytes. `progress` hears how many have come, and how many will, if that is known.
pub async fn receive(
    response: reqwest::Response,
    limit: u64,
    into: &mut impl Write,
    mut progress: impl FnMut(u64, Option<u64>),
) -> Result<(), Error> {
    let mut response = response.error_for_status()?;
    let (total, mut received) = (response.content_length(), 0);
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
