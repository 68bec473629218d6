//! A page may send what a step did only after a pause, as an autosave does. Leaving it before then
//! would lose that.

use super::calls::Runner;
use super::proof::{AwaitTimers, refused_write};
use crate::evidence::traffic::Traffic;
use crate::format::request::describe;
use crate::problem::Problem;
use marlin_browser::TabId;
use marlin_engine::{Effects, Failed, Request};
use tokio::time::Instant;

/// A step that has sent nothing, and has left a timer running.
pub(super) struct LateWrite {
    tab: TabId,
    due: Instant,
    traffic: Traffic,
}

impl LateWrite {
    /// `earlier` is that of the steps before this one.
    pub fn after(
        earlier: Option<Self>,
        tab: Option<TabId>,
        effects: &Effects,
        traffic: &Traffic,
    ) -> Option<Self> {
        if traffic.may_have_written() || effects.sent_message {
            return None;
        }
        let own = tab.zip(effects.last_near_timer).map(|(tab, due)| Self {
            tab,
            due,
            traffic: traffic.clone(),
        });
        own.into_iter().chain(earlier).max_by_key(|late| late.due)
    }

    /// Gives a failure if the write came, and the site refused it.
    pub async fn wait(self, runner: &Runner) -> Option<Failed> {
        let page = runner.open_tab(Some(self.tab))?.url();
        if self.due > Instant::now() {
            let waiting = Request::reading(AwaitTimers(Some(self.due)), Some(self.tab));
            runner.call_aside(waiting).await;
        }
        let mut sent = self.traffic.all();
        sent.retain(|request| !request.is_from_standing_timer && !request.came_with_input);
        let refused = refused_write(&sent, &[], &page)?;
        let request = describe(refused, &|text| runner.scrub(text));
        Some(runner.failure(Problem::LateRefusal(request)))
    }
}
