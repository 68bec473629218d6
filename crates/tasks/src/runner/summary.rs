//! The one reply to work of several calls.

use super::calls::Runner;
use crate::format::action::BATCH;
use marlin_browser::TabId;
use marlin_engine::{
    DeskContext, DeskTool, Draft, Effect, Event, EventKind, Failed, Failure, Next, Principal,
    Reply, Request, Result, Tool,
};
use marlin_snapshot::text::{self, counted};
use tokio_util::sync::CancellationToken;

const EVENTS_ROOM: usize = 1200;

/// Gives the text, the events of all the calls, and what has changed in `tab`.
pub(crate) async fn summarise(
    runner: &Runner,
    failure: Option<Failed>,
    text: String,
    tab: Option<TabId>,
    stopping: &CancellationToken,
) -> Reply {
    let summary = Summary {
        failure: failure.clone(),
        text: text.clone(),
        events: runner.take_events(),
        tab,
        current_tab: runner.session().current_tab(),
    };
    let closed = stopping
        .run_until_cancelled(runner.call(Request::on_desk(summary)))
        .await;
    let reply = closed.unwrap_or_else(|| Failure::Cancelled.into());
    // What the steps did stands, whatever has become of the last call.
    match reply.failure().filter(|own| Some(*own) != failure.as_ref()) {
        Some(own) => plain_reply(runner, failure, &format!("{text}\n... {own}")),
        None => reply,
    }
}

pub(crate) fn plain_reply(runner: &Runner, failure: Option<Failed>, text: &str) -> Reply {
    let mut draft = Draft::new(usize::MAX);
    if let Some(failed) = failure {
        draft.fail(failed);
    }
    draft.say(text);
    draft.finish(&runner.session().scrubber(None))
}

/// Each step is a call of its own. This is the last call, which gives the reply.
struct Summary {
    failure: Option<Failed>,
    text: String,
    events: Vec<Event>,
    tab: Option<TabId>,
    current_tab: Option<TabId>,
}

impl Tool for Summary {
    const NAME: &str = BATCH;
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<marlin_policy::Intent> {
        Ok(marlin_policy::Intent::Arrange)
    }
}

impl DeskTool for Summary {
    async fn run(&mut self, cx: &mut DeskContext<'_>, (): ()) -> Result<Next> {
        if let Some(failed) = &self.failure {
            cx.reply.fail(failed.clone());
        }
        cx.reply.say(&self.text);
        // A dialog that is still open is told of below.
        self.events.retain(|event| event.kind != EventKind::Dialog);
        let current = self.tab.or(self.current_tab);
        for event in &mut self.events {
            // A later step may have left that tab.
            if matches!(event.kind, EventKind::Entered(tab) | EventKind::Returned(tab) if Some(tab) != current)
            {
                event.kind = EventKind::Other;
            }
        }
        let lines: Vec<_> = self.events.iter().map(Event::to_string).collect();
        let fitting = text::fitting(&lines, EVENTS_ROOM);
        for event in &self.events[..fitting] {
            cx.reply.add_event(event.kind, event.text.clone());
        }
        if lines.len() > fitting {
            cx.reply.add_event(
                EventKind::Other,
                format!("{} left out", counted(lines.len() - fitting, "more event")),
            );
        }
        Ok(self
            .tab
            .and_then(|tab| cx.tabs.get(tab).ok())
            .map_or(Next::Nothing, Next::ShowChanges))
    }
}
