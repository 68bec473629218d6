//! Waits for the work that an action set off, and for nothing else.
//!
//! Navigations, requests, popups and downloads are known from the browser's events. Timers and animations are known
//! to each document, which is asked once its ready tasks have run.

use crate::network::Phase;
use crate::page::world::value;
use crate::tab::State;
use crate::tab::frames::Loading;
use crate::{Exchange, Result, Tab, TabId};
use marlin_cdp::commands::InterceptFileChooser;
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until, timeout_at};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// How long to wait, in all, after the input or after the page that it led to has arrived.
pub(crate) const LIMIT: Duration = ms(5000);
/// A longer pause than this is handed to the caller, who may look at the page in the meantime.
const LONG_PAUSE: f64 = 350.0;

/// How far ahead work counts as part of the action, in milliseconds. A page that is loading starts much that nobody
/// is waiting for, so it gets less.
struct Patience {
    timer: f64,
    /// Timers that set themselves again are followed until the action is this old.
    repetition: f64,
    animation: f64,
    request: Duration,
}

const AFTER_INPUT: Patience = Patience { timer: 1000.0, repetition: 1000.0, animation: 1500.0, request: LIMIT };
const AFTER_LOAD: Patience = Patience { timer: 400.0, repetition: 0.0, animation: 500.0, request: ms(1000) };
/// A timer up to this long may still bring the result, if the page looks unfinished.
const LATEST_TIMER: f64 = 3000.0;

/// A timer up to this long may still send something, as "undo send" does.
const LATEST_EFFECT: f64 = 60_000.0;

/// Things that the page has set in motion and the browser has yet to report, by when they were announced.
#[derive(Default)]
pub(crate) struct Expected {
    pub popup: Option<Instant>,
    pub download: Option<Instant>,
    /// The answer to a WebSocket message.
    pub message: Option<Instant>,
    pub last_download: Option<Instant>,
    /// When the last timer is due that an edit set for the next few seconds, as for an autosave.
    pub timer: Option<Instant>,
    pub downloads: HashMap<String, Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PendingWork {
    age: f64,
    timers: Vec<Timer>,
    animations: Vec<f64>,
    change_count: u64,
    download_asked: bool,
    print_asked: bool,
    /// The document was loaded during the action.
    is_new: bool,
}

#[derive(Deserialize)]
struct Timer {
    left: f64,
    delay: f64,
    repeats: bool,
    frame: bool,
}

/// What was still going on when the waiting stopped.
#[derive(Default)]
pub struct Unsettled {
    /// Work that belongs to the action is due after a long pause. Settle again to wait for it.
    pub paused: bool,
    /// The time to a timer that is too far off to be sure of.
    pub later: Option<Duration>,
    pub requests: Vec<Exchange>,
    pub is_loading: bool,
    pub is_downloading: bool,
    /// How often the documents have changed during the action.
    pub changes: Option<u64>,
}

/// The span from before an input until its effects have been seen.
pub struct Action {
    tab: Arc<Tab>,
    began: Instant,
    limit: Option<Instant>,
    /// Wait out long pauses, and the later timers and slower requests too.
    waits_longer: bool,
    waits_for_later: bool,
    changes_seen: Option<u64>,
    quiet_rounds: u32,
    download_noted: bool,
    /// A document has changed since it was last captured, or could not tell.
    pub page_changed: bool,
    /// A document has called `print`, which did nothing.
    pub print_asked: bool,
    /// When the last of the timers that the input set is due.
    pub last_timer: Option<Instant>,
    last_near_timer: Option<Instant>,
}

impl Tab {
    pub async fn begin_action(self: &Arc<Self>) -> Action {
        let mut action = self.follow(Instant::now());
        self.arm(&mut action).await;
        action
    }

    async fn arm(&self, action: &mut Action) {
        self.state.send_modify(|state| {
            state.network.begin_action();
            (state.chooser, state.aiming) = (None, false);
        });
        if self.dialog().is_none() {
            self.sessions().iter().for_each(|session| session.send_no_reply(InterceptFileChooser { enabled: true }));
            let answers = self
                .unless_leaving(
                    self.ask_all(|world| world.call::<bool>("begin", vec![value(world.facts.lock().has_shadow)])),
                )
                .await;
            action.page_changed =
                answers.is_none_or(|answers| answers.iter().any(|(_, changed)| *changed != Some(false)));
        }
    }

    pub fn has_timer_from_edit(&self) -> bool {
        self.state.borrow().expected.timer > Some(Instant::now())
    }

    /// Waits for those timers and what they set off, so that a later input is not credited with it.
    pub async fn let_timers_run(self: &Arc<Self>) -> Result<()> {
        let Some(due) = self.state.borrow().expected.timer else { return Ok(()) };
        let mut action = self.follow(Instant::now());
        sleep_until(due).await;
        action.settle(1).await.map(drop)
    }

    /// Follows the effects here of something that was done elsewhere, such as in the tab that opened this one.
    pub fn follow(self: &Arc<Self>, began: Instant) -> Action {
        self.state.send_modify(|state| state.network.phase = Phase::Following);
        Action {
            tab: self.clone(),
            began,
            limit: None,
            waits_longer: false,
            waits_for_later: false,
            changes_seen: None,
            quiet_rounds: 0,
            download_noted: false,
            page_changed: true,
            print_asked: false,
            last_timer: None,
            last_near_timer: None,
        }
    }
}

impl Drop for Action {
    fn drop(&mut self) {
        self.tab.state.send_modify(|state| state.network.phase = Phase::Idle);
        // The rest of an action that a dialog broke into is followed by the call that answers it.
        if self.tab.dialog().is_none() {
            self.tab.worlds().iter().for_each(|world| world.call_no_reply("end"));
            self.tab
                .sessions()
                .iter()
                .for_each(|session| session.send_no_reply(InterceptFileChooser { enabled: false }));
        }
    }
}

impl Action {
    /// The tab that the action opened.
    pub fn popup(&self) -> Option<TabId> {
        self.tab.popup_since(self.began)
    }

    /// The error that the page's script threw during the action.
    pub fn uncaught_error(&self) -> Option<String> {
        self.tab.state.borrow().console.uncaught.clone().filter(|(_, at)| *at >= self.began).map(|(message, _)| message)
    }

    /// Starts anew, for the next stage of an action that has several.
    pub async fn begin_again(&mut self) {
        let tab = self.tab.clone();
        // The old one must end before the new one begins.
        drop(std::mem::replace(self, tab.follow(Instant::now())));
        tab.arm(self).await;
    }

    /// Keeps an edit's timers for [`Tab::let_timers_run`]. A click's are not waited for, as one may take "Undo" away.
    pub fn keep_timers(&self) {
        self.tab.state.send_modify(|state| state.expected.timer = state.expected.timer.max(self.last_near_timer));
    }

    pub fn made_requests(&self) -> bool {
        self.tab.state.borrow().network.has_caused(self.began)
    }

    /// Whether the page sent a WebSocket message during the input.
    pub fn sent_message(&self) -> bool {
        self.tab.state.borrow().network.message_sent >= Some(self.began)
    }

    pub fn copied(&self) -> bool {
        self.tab.state.borrow().last_copy >= Some(self.began)
    }

    /// Whether the page asked the browser for a tab, a download, a file, a copy or a printout.
    pub fn reached_browser(&self) -> bool {
        let has_downloaded = self.tab.state.borrow().expected.last_download >= Some(self.began);
        has_downloaded || self.popup().is_some() || self.opened_file_chooser() || self.copied() || self.print_asked
    }

    /// How servers have answered what the action sent them.
    pub fn statuses_of_posts(&self) -> Vec<u16> {
        self.tab.state.borrow().network.statuses_of_posts(self.began)
    }

    pub fn opened_file_chooser(&self) -> bool {
        self.tab.state.borrow().chooser.is_some()
    }

    /// The request for the page that the action led to.
    pub fn document_exchange(&self) -> Option<Exchange> {
        self.tab.document_exchange(self.began)
    }

    /// Settles between two inputs of one action.
    pub async fn settle_step(&mut self) -> Result<()> {
        let settled = self.settle(1).await;
        self.limit = None;
        self.tab.state.send_modify(|state| state.network.phase = Phase::Input);
        settled.map(drop)
    }

    /// Settles once more, through long pauses. A page that looks unfinished is also given a few frames, for the work
    /// that cannot be seen coming, and its later timers.
    pub async fn settle_fully(&mut self, looks_unfinished: bool) -> Result<Unsettled> {
        (self.waits_longer, self.waits_for_later) = (true, looks_unfinished);
        self.settle(if looks_unfinished { 2 } else { 0 }).await
    }

    pub async fn settle(&mut self, mut frames: u8) -> Result<Unsettled> {
        let tab = self.tab.clone();
        let mut limit = *self.limit.get_or_insert_with(|| Instant::now() + LIMIT);
        let mut navigations = 0;
        loop {
            if tab.state.borrow().frames.top_is_leaving() && navigations < 10 {
                tab.committed().await?;
                navigations += 1;
                limit = *self.limit.insert(Instant::now() + LIMIT);
            }
            if let Some(until) =
                self.awaited_in_browser().map(|until| until.min(limit)).filter(|&until| until > Instant::now())
            {
                // Input is over once its handlers have run, which the first answer from the documents proves.
                if tab.state.borrow().network.phase != Phase::Input {
                    let mut changes = tab.state.subscribe();
                    if self.awaited_in_browser().is_some() && !tab.state.borrow().frames.top_is_leaving() {
                        drop(timeout_at(until, changes.changed()).await);
                    }
                    continue;
                }
            }
            let mut changes = tab.state.subscribe();
            let asking = tab.ask_all(|world| world.call::<PendingWork>("pendingWork", vec![value(frames)]));
            let answers = timeout_at(limit.max(Instant::now() + ms(500)), tab.unless_leaving(asking)).await;
            tab.state.send_if_modified(|state| {
                std::mem::replace(&mut state.network.phase, Phase::Following) == Phase::Input
            });
            changes.mark_unchanged();
            let out_of_time = Instant::now() >= limit;
            let answers =
                answers.ok().flatten().filter(|answers| answers.first().is_some_and(|(_, work)| work.is_some()));
            let Some(answers) = answers else {
                if out_of_time {
                    return Ok(self.unsettled(false, None));
                }
                // The top document is being replaced.
                if !tab.state.borrow().frames.top_is_leaving() {
                    drop(timeout_at(Instant::now() + ms(20), changes.changed()).await);
                }
                continue;
            };
            let due = self.next_due(answers.into_iter().filter_map(|(_, work)| work).collect());
            frames = u8::from(due.frame);
            let later = due.later.map(|left| Duration::from_secs_f64(left.max(0.0) / 1000.0));
            let is_busy = self.awaited_in_browser().is_some() || tab.state.borrow().frames.top_is_leaving();
            match due.next {
                _ if out_of_time => return Ok(self.unsettled(false, later)),
                _ if is_busy || due.frame => {}
                None => return Ok(self.unsettled(false, later)),
                Some(left) if left > LONG_PAUSE && !self.waits_longer => return Ok(self.unsettled(true, later)),
                // Timers are often cleared early, so a long one is checked on the way.
                Some(left) => {
                    sleep_until(Instant::now() + Duration::from_secs_f64(left.clamp(0.0, 100.0) / 1000.0)).await
                }
            }
        }
    }

    fn next_due(&mut self, documents: Vec<PendingWork>) -> Due {
        let changes = documents.iter().map(|work| work.change_count).sum();
        // A loop that changes nothing in the document, such as a canvas animation, is not worth following.
        self.quiet_rounds = if self.changes_seen.replace(changes) == Some(changes) { self.quiet_rounds + 1 } else { 0 };
        let is_changing = self.quiet_rounds < 4;
        let mut due = Due::default();
        self.last_timer = None;
        self.last_near_timer = None;
        for work in documents {
            if work.download_asked && !std::mem::replace(&mut self.download_noted, true) {
                self.tab.state.send_modify(|state| {
                    state.expected.download = (state.expected.last_download < Some(self.began)).then(Instant::now);
                });
            }
            self.print_asked |= work.print_asked;
            let patience = if work.is_new { &AFTER_LOAD } else { &AFTER_INPUT };
            for Timer { left, delay, repeats, frame } in work.timers {
                if !repeats && !frame && !work.is_new && delay <= LATEST_EFFECT {
                    let at = Instant::now() + Duration::from_secs_f64(left.clamp(0.0, LATEST_EFFECT) / 1000.0);
                    self.last_timer = self.last_timer.max(Some(at));
                    if delay <= LIMIT.as_secs_f64() * 1000.0 {
                        self.last_near_timer = self.last_near_timer.max(Some(at));
                    }
                }
                let is_followed = work.age + left <= patience.repetition && (is_changing || !frame);
                match (repeats, frame) {
                    // Frames do not come to a frame that is off screen.
                    (_, true) => due.frame |= left > -100.0 && (!repeats || is_followed),
                    (true, _) if is_followed => earliest(&mut due.next, left),
                    (true, _) if self.waits_for_later && work.age + left <= LATEST_TIMER && work.age < delay => {
                        earliest(&mut due.next, left)
                    }
                    (true, _) => {}
                    _ if delay <= patience.timer || self.waits_for_later && delay <= LATEST_TIMER => {
                        earliest(&mut due.next, left)
                    }
                    _ if delay <= LATEST_TIMER => earliest(&mut due.later, left),
                    _ => {}
                }
            }
            work.animations
                .into_iter()
                .filter(|&left| left <= patience.animation)
                .for_each(|left| earliest(&mut due.next, left));
        }
        due
    }

    fn request_patience(&self, state: &State) -> Duration {
        let has_loaded = state.frames.top().world.as_ref().is_some_and(|world| world.created >= self.began);
        if has_loaded && !self.waits_for_later { AFTER_LOAD.request } else { AFTER_INPUT.request }
    }

    /// When to stop waiting for the first of the things that the browser will report, if there is any.
    fn awaited_in_browser(&self) -> Option<Instant> {
        let state = self.tab.state.borrow();
        let frames = state.frames.iter().filter_map(|frame| {
            let patience = match (frame.loading, frame.parent.is_none()) {
                (Loading::Idle, _) | (Loading::Leaving, true) => return None,
                (Loading::Expected | Loading::MovingWithinDocument, _) => ms(500),
                (Loading::Parsing, true) => LIMIT,
                (Loading::Finishing, _) => ms(1000),
                (Loading::Leaving | Loading::Parsing, false) => ms(2000),
            };
            Some((frame.since?, patience))
        });
        let expected = &state.expected;
        let announced = [(expected.popup, ms(500)), (expected.download, ms(2000)), (expected.message, ms(500))];
        let announced = announced.into_iter().filter_map(|(since, patience)| Some((since?, patience)));
        let downloads = expected.downloads.values().map(|&since| (since, LIMIT));
        let others = frames.chain(announced).chain(downloads).filter(|&(since, _)| since >= self.began);
        let requests = state.network.awaited(self.began, self.request_patience(&state)).map(|(_, until)| until);
        let now = Instant::now();
        others.map(|(since, patience)| since + patience).chain(requests).filter(|&until| until > now).min()
    }

    fn unsettled(&self, paused: bool, later: Option<Duration>) -> Unsettled {
        let state = self.tab.state.borrow();
        let open = state
            .network
            .awaited(self.began, LIMIT)
            .filter(|&(exchange, until)| exchange.status.is_none() || until > Instant::now())
            .map(|(exchange, _)| exchange)
            .chain(state.network.open_posts(self.began));
        Unsettled {
            paused,
            changes: self.changes_seen,
            later,
            requests: open.filter(|exchange| !exchange.is_image()).cloned().collect(),
            is_loading: state.frames.top().loading == Loading::Parsing,
            is_downloading: state.expected.downloads.values().any(|&since| since >= self.began),
        }
    }
}

/// The nearest work in the documents, in milliseconds from now.
#[derive(Default)]
struct Due {
    next: Option<f64>,
    later: Option<f64>,
    frame: bool,
}

fn earliest(slot: &mut Option<f64>, left: f64) {
    *slot = Some(slot.map_or(left, |other| other.min(left)));
}
