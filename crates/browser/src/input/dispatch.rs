//! Sends input events to a tab, and waits until the page has had them.

use crate::error::Result;
use crate::tab::frame_tree::FrameTree;
use crate::tab::frames::Frames;
use futures_util::TryFutureExt;
use futures_util::future::try_join_all;
use marlin_cdp::Command;
use std::time::Duration;

/// How long the answers get once a frame has gone, since that may be another frame than the
/// input's.
const GRACE: Duration = Duration::from_secs(1);

/// The events go out together.
pub(super) async fn dispatch<C: Command>(
    frames: &Frames,
    events: impl IntoIterator<Item = C>,
) -> Result<()> {
    let answers = events
        .into_iter()
        .map(|event| frames.session().send(event).err_into());
    await_answers(frames, answers).await
}

/// The browser never answers for input whose frame is removed with its own process, so that ends
/// the wait too.
pub(super) async fn await_answers<T>(
    frames: &Frames,
    answers: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
) -> Result<()> {
    let ended_before = frames.read(FrameTree::sessions_ended);
    let frame_has_gone = async {
        frames
            .until(|tree| tree.sessions_ended() != ended_before)
            .await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        answers = try_join_all(answers) => answers.map(drop),
        () = frame_has_gone => Ok(()),
    }
}
