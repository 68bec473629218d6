//! Decides which of a page's timers, animations and loading frames belong to an action, and how
//! long to wait for them.

use crate::page::types::{PendingWork, Timer};
use crate::tab::frame_tree::{Frame, Loading};
use std::time::Duration;
use tokio::time::Instant;

/// How long to wait, in all, after the input or after the page that it led to has arrived.
pub(crate) const SETTLE_LIMIT: Duration = Duration::from_secs(5);

/// How far ahead work counts as part of the action, in milliseconds.
struct Horizon {
    timer: f64,
    /// Timers that set themselves again are followed until the action is this old.
    repetition: f64,
    animation: f64,
}

const AFTER_INPUT: Horizon = Horizon {
    timer: 1000.0,
    repetition: 1000.0,
    animation: 1500.0,
};
/// A page that is loading starts much that nobody is waiting for, so it gets less.
const AFTER_LOAD: Horizon = Horizon {
    timer: 400.0,
    repetition: 0.0,
    animation: 500.0,
};

/// A timer up to this long may still bring the result, if the page looks unfinished.
const LATEST_TIMER: f64 = 3000.0;
/// A timer up to this long may still send something, as "undo send" does.
const LATEST_EFFECT: f64 = 60_000.0;

/// A beat this soon after the start of an action may have come before its input.
const INPUT_TIME: f64 = 50.0;

/// Some libraries learn of a request's answer only at the next beat of an interval this quick.
const SLOWEST_PICKUP: f64 = 100.0;

/// How long a worker gets to answer, unless the page looks unfinished. Not every message has an
/// answer.
const WORKER_WAIT: f64 = 300.0;
/// Nothing tells the daemon of a worker's answer, so the document is asked this often.
const WORKER_POLL: f64 = 10.0;

/// The work that the documents have ahead. Times are in milliseconds from now.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) struct Schedule {
    /// The nearest work to wait for.
    pub next: Option<f64>,
    /// The nearest timer that is too far off to be sure of.
    pub later: Option<f64>,
    /// An animation frame is to be waited for.
    pub needs_frame: bool,
    /// The last of the timers that the input set.
    pub last_timer: Option<f64>,
    /// The last of those that were set for a few seconds at most.
    pub last_near_timer: Option<f64>,
    /// The longest period among the loops that the input started.
    pub loop_period: Option<f64>,
    pub has_busy_worker: bool,
}

/// What the action knows that the documents do not.
#[derive(Clone, Copy)]
pub(super) struct Circumstances {
    /// The documents have changed lately. A loop that changes nothing, as on a canvas, is not worth
    /// following.
    pub is_changing: bool,
    pub looks_unfinished: bool,
    /// The age of a later input of the same action.
    pub most_age: Option<f64>,
    /// How long ago the last of the action's requests for data was answered.
    pub answer_age: Option<f64>,
}

impl Schedule {
    pub fn of(documents: &[PendingWork], circumstances: Circumstances) -> Self {
        let mut schedule = Self::default();
        for work in documents {
            let horizon = if work.is_new {
                &AFTER_LOAD
            } else {
                &AFTER_INPUT
            };
            for timer in &work.timers {
                if !work.is_new && !timer.standing {
                    schedule.note_last(timer);
                }
                let age = circumstances
                    .most_age
                    .map_or(work.age, |most| most.min(work.age));
                schedule.add_timer(timer, age, horizon, circumstances);
            }
            if let Some(age) = work.worker_age {
                schedule.has_busy_worker = true;
                if age
                    < if circumstances.looks_unfinished {
                        LATEST_TIMER
                    } else {
                        WORKER_WAIT
                    }
                {
                    keep_earliest(&mut schedule.next, WORKER_POLL);
                }
            }
            for &left in &work.animations {
                if left <= horizon.animation {
                    keep_earliest(&mut schedule.next, left);
                }
            }
        }
        schedule
    }

    fn note_last(&mut self, timer: &Timer) {
        if timer.repeats && timer.delay <= AFTER_INPUT.timer {
            keep_latest(&mut self.loop_period, timer.delay);
        }
        if timer.repeats || timer.frame || timer.delay > LATEST_EFFECT {
            return;
        }
        let left = timer.left.clamp(0.0, LATEST_EFFECT);
        keep_latest(&mut self.last_timer, left);
        if timer.delay <= SETTLE_LIMIT.as_secs_f64() * 1000.0 {
            keep_latest(&mut self.last_near_timer, left);
        }
    }

    fn add_timer(
        &mut self,
        timer: &Timer,
        age: f64,
        horizon: &Horizon,
        circumstances: Circumstances,
    ) {
        let age_when_due = age + timer.left;
        let loop_is_young = age_when_due <= horizon.repetition;
        if timer.frame {
            // A frame that is off screen gets no animation frames, so one that is long overdue will
            // not come.
            let may_come = timer.left > -100.0;
            self.needs_frame |=
                may_come && (!timer.repeats || loop_is_young && circumstances.is_changing);
        } else if timer.standing {
            let is_first_beat = timer.left > 0.0 && age_when_due <= timer.delay + INPUT_TIME;
            if circumstances.looks_unfinished && is_first_beat {
                keep_earliest(&mut self.next, timer.left);
            }
        } else if timer.repeats {
            let first_round_may_help = age_when_due <= LATEST_TIMER && age < timer.delay;
            let has_answer_to_pick_up = timer.delay <= SLOWEST_PICKUP
                && (circumstances.answer_age).is_some_and(|age| age < timer.delay - timer.left);
            if loop_is_young
                || has_answer_to_pick_up
                || circumstances.looks_unfinished && first_round_may_help
            {
                keep_earliest(&mut self.next, timer.left);
            }
        } else if timer.delay <= horizon.timer
            || circumstances.looks_unfinished && timer.delay <= LATEST_TIMER
        {
            keep_earliest(&mut self.next, timer.left);
        } else if timer.delay <= LATEST_TIMER {
            keep_earliest(&mut self.later, timer.left);
        }
    }
}

fn keep_earliest(slot: &mut Option<f64>, left: f64) {
    *slot = Some(slot.map_or(left, |other| other.min(left)));
}

fn keep_latest(slot: &mut Option<f64>, left: f64) {
    *slot = Some(slot.map_or(left, |other| other.max(left)));
}

/// When to stop waiting for a frame's present stage of loading, if that began after `since`.
pub(super) fn loading_deadline(frame: &Frame, since: Instant) -> Option<Instant> {
    let is_top = frame.parent.is_none();
    let wait = match frame.loading {
        Loading::Idle => return None,
        // The wait for the top frame's server has a limit of its own.
        Loading::Leaving if is_top => return None,
        Loading::Parsing if is_top => SETTLE_LIMIT,
        Loading::Leaving | Loading::Parsing => Duration::from_secs(2),
        Loading::Finishing => Duration::from_secs(1),
        Loading::Expected | Loading::MovingWithinDocument => Duration::from_millis(500),
    };
    let began = frame.since?;
    (began >= since).then(|| began + wait)
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Circumstances = Circumstances {
        most_age: None,
        answer_age: None,
        is_changing: true,
        looks_unfinished: false,
    };

    fn timeout(delay: f64) -> Timer {
        Timer {
            left: delay,
            delay,
            repeats: false,
            standing: false,
            frame: false,
        }
    }

    fn schedule(timer: Timer, age: f64, circumstances: Circumstances) -> Schedule {
        Schedule::of(
            &[PendingWork {
                age,
                timers: vec![timer],
                ..PendingWork::default()
            }],
            circumstances,
        )
    }

    #[test]
    fn a_far_timer_is_waited_for_only_if_the_page_looks_unfinished() {
        assert_eq!(schedule(timeout(300.0), 0.0, USUAL).next, Some(300.0));
        let usual = schedule(timeout(2000.0), 0.0, USUAL);
        assert_eq!(usual.next, None);
        assert_eq!(usual.later, Some(2000.0));
        let unfinished = Circumstances {
            looks_unfinished: true,
            ..USUAL
        };
        assert_eq!(
            schedule(timeout(2000.0), 0.0, unfinished).next,
            Some(2000.0)
        );
    }

    #[test]
    fn a_timer_that_may_send_something_is_noted_and_not_waited_for() {
        let expected = Schedule {
            last_timer: Some(10_000.0),
            ..Schedule::default()
        };
        assert_eq!(schedule(timeout(10_000.0), 0.0, USUAL), expected);
    }

    #[test]
    fn a_loop_is_followed_for_a_second_and_only_while_it_changes_the_page() {
        let interval = || Timer {
            repeats: true,
            ..timeout(100.0)
        };
        assert_eq!(schedule(interval(), 500.0, USUAL).next, Some(100.0));
        assert_eq!(schedule(interval(), 950.0, USUAL).next, None);
        let frames = || Timer {
            repeats: true,
            frame: true,
            ..timeout(0.0)
        };
        assert!(schedule(frames(), 500.0, USUAL).needs_frame);
        assert!(
            !schedule(
                frames(),
                500.0,
                Circumstances {
                    is_changing: false,
                    ..USUAL
                }
            )
            .needs_frame
        );
    }

    #[test]
    fn a_new_page_gets_less_time() {
        let work = PendingWork {
            is_new: true,
            timers: vec![timeout(600.0)],
            animations: vec![600.0],
            ..Default::default()
        };
        assert_eq!(
            Schedule::of(&[work], USUAL),
            Schedule {
                later: Some(600.0),
                ..Schedule::default()
            }
        );
    }
}
