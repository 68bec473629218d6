//! Runs work away from the call that wants it.

use crate::reply::{Failure, Result};

/// For work that waits on the disk or keeps a core busy, which on an async worker would hold up
/// other calls.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Failure::Fault)?
}

/// For work that must not be cut short when its call is cancelled.
pub(crate) async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(|_| Failure::Fault)?
}
