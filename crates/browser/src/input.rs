//! Sends input events to a tab.

pub(crate) mod clipboard;
pub(crate) mod drag;
pub(crate) mod fields;
pub(crate) mod keys;
pub(crate) mod mouse;
pub(crate) mod pointer;
pub(crate) mod remote;
pub(crate) mod scroll;
pub(crate) mod secrets;
pub(crate) mod upload;

use crate::{Result, Tab};
use futures_util::TryFutureExt;
use futures_util::future::try_join_all;
use marlin_cdp::Command;
use std::time::Duration;

/// How long the answers get once a frame has gone, since that may be another frame than the input's.
const GRACE: Duration = Duration::from_secs(1);

impl Tab {
    /// The events go out together.
    pub(crate) async fn send_input<C: Command>(&self, events: impl IntoIterator<Item = C>) -> Result<()> {
        self.input_answered(events.into_iter().map(|event| self.session.send(event).err_into())).await
    }

    /// The browser never answers for input whose frame is removed with its own process.
    pub(crate) async fn input_answered<T>(
        &self,
        answers: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
    ) -> Result<()> {
        let earlier = self.state.borrow().sessions_ended;
        let frame_has_gone = async {
            self.until(|state| (state.sessions_ended != earlier).then_some(())).await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            biased;
            answers = try_join_all(answers) => answers.map(drop),
            () = frame_has_gone => Ok(()),
        }
    }
}
