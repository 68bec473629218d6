//! Follows a run or a chat to its end, and says what was under way if it is cut short.

use super::wire::Order;
use crate::answer::Outcome;
use crate::lines;
use crate::link::Link;
use hyper::Request;
use marlin_engine::{Desk, Failure};
use marlin_tasks::{Ending, Event, IN_DOUBT, Remark, StepReport};
use serde_json::json;
use std::cell::Cell;
use std::pin::pin;
use std::time::{Duration, Instant};

/// How long the desk has to stop the work and tell how far it came.
const STOPPING_TIME: Duration = Duration::from_secs(3);

/// The desk may have begun a step that has not been heard of yet, so an interruption goes on
/// listening while it stops.
pub async fn follow(
    desk: &Desk,
    route: &str,
    order: &Order,
    interrupted: impl Future,
    mut on_event: impl FnMut(Event) -> Outcome<()>,
) -> Outcome<()> {
    let has_begun = Cell::new(false);
    let mut following = pin!(lines::follow(desk, route, order, |event| {
        has_begun.set(true);
        on_event(event)
    }));
    tokio::select! {
        biased;
        followed = &mut following => return followed.map(drop),
        _ = interrupted => {}
    }
    if !has_begun.get() {
        return Err(Failure::Cancelled.into());
    }
    let interrupting = async {
        if let Some(mut link) = Link::open(desk).await {
            drop(
                link.ask(
                    Request::post("/client/interrupt"),
                    json!(order.id).to_string().into(),
                )
                .await,
            );
        }
        std::future::pending::<()>().await
    };
    tokio::select! {
        followed = following => followed.map(drop),
        _ = tokio::time::timeout(STOPPING_TIME, interrupting) => Err(Failure::Cancelled.into()),
    }
}

/// The step, or the built-in agent's call, that has started and not ended.
#[derive(Default)]
pub enum UnderWay {
    #[default]
    Nothing,
    Step {
        step: usize,
        action: String,
        began: Instant,
    },
    Call(String),
}

impl UnderWay {
    pub fn on_event(&mut self, event: &Event) {
        *self = match event {
            Event::StepStarted { step, action } => Self::Step {
                step: *step,
                action: action.clone(),
                began: Instant::now(),
            },
            Event::Agent(Remark::Call { text }) => Self::Call(text.clone()),
            Event::StepEnded(_) | Event::Agent(_) => Self::Nothing,
            Event::Started { .. } | Event::Rows(_) | Event::Waiting { .. } | Event::Ended(_) => {
                return;
            }
        };
    }

    /// The event that stands in for the end that never came.
    pub fn cut_short(&mut self, ending: &mut Ending) -> Option<Event> {
        match std::mem::take(self) {
            Self::Nothing => None,
            Self::Step {
                step,
                action,
                began,
            } => {
                ending.failed_step = Some(step);
                Some(Event::StepEnded(StepReport {
                    step,
                    action,
                    failure: ending.failure.clone(),
                    may_have_taken_effect: true,
                    ms: began.elapsed().as_millis() as u64,
                    ..StepReport::default()
                }))
            }
            Self::Call(call) => Some(Event::Agent(Remark::Notice {
                text: format!("{IN_DOUBT}: {call}"),
            })),
        }
    }
}
