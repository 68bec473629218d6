//! Holds a step back while its page loads. A form that is sent before script has filled it loses
//! those values, and nobody reads the reply that says so.

use marlin_engine::{Effect, ReadContext, ReadTool, Result, Show, Tool};
use tokio::time::Instant;

pub(super) struct FinishLoading {
    pub began: Instant,
}

impl Tool for FinishLoading {
    const NAME: &str = "check";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl ReadTool for FinishLoading {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        cx.tab.settler().finish_loading(self.began).await?;
        Ok(Show::Nothing)
    }
}
