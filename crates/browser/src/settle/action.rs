//! One action on a tab, from before its input until its effects have been seen. Dropping it ends
//! the action, however the call ended.

use crate::downloads::fetched::Fetched;
use crate::error::Result;
use crate::network::Network;
use crate::network::exchange::Exchange;
use crate::network::log::NetworkLog;
use crate::page::api::{BeginAction, EndAction, GetPendingWork};
use crate::page::types::PendingWork;
use crate::prompts::Prompts;
use crate::prompts::news::Prompt;
use crate::prompts::unseen;
use crate::settle::activity::{Activity, Phase};
use crate::settle::effects::Effects;
use crate::settle::schedule::{Circumstances, SETTLE_LIMIT, Schedule, loading_deadline};
use crate::tab::console::Console;

use crate::tab::frames::Frames;
use crate::tab::id::TabId;
use crate::tab::state_lock::StateLock;
use marlin_cdp::Session;
use marlin_cdp::commands::InterceptFileChooser;
use marlin_cdp::events::FileChooserOpened;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

/// A longer pause than this, in milliseconds, is handed to the caller, who may look at the page in
/// the meantime.
const LONG_PAUSE: f64 = 350.0;
/// How long a page that has just loaded may wait for each of its requests.
const REQUEST_WAIT_AFTER_LOAD: Duration = Duration::from_secs(1);
const LONGEST_PARSING: Duration = Duration::from_secs(10);
/// A chain of redirects by script is followed this far.
const MOST_NAVIGATIONS: u32 = 10;
/// After so many answers with no change, the documents count as standing still.
const QUIET_ROUNDS: u32 = 4;

/// Begins actions on one tab.
#[derive(Clone, Copy)]
pub struct Settler<'t> {
    pub(crate) lock: &'t StateLock,
    pub(crate) frames: &'t Arc<Frames>,
    pub(crate) prompts: &'t Arc<Prompts>,
    pub(crate) network: &'t Arc<Network>,
    pub(crate) console: &'t Arc<Console>,
    pub(crate) activity: &'t Arc<Activity>,
    pub(crate) effects: &'t Arc<Effects>,
}

impl Settler<'_> {
    pub async fn begin_action(self) -> Action {
        let mut action = self.follow(Instant::now());
        action.prepare_for_input().await;
        action
    }

    /// Follows the effects here of something that was done elsewhere, such as in the tab that
    /// opened this one.
    pub fn follow(self, began: Instant) -> Action {
        let tab = Services {
            lock: self.lock.clone(),
            frames: self.frames.clone(),
            prompts: self.prompts.clone(),
            network: self.network.clone(),
            console: self.console.clone(),
            activity: self.activity.clone(),
            effects: self.effects.clone(),
        };
        Action::new(Arc::new(tab), began)
    }

    /// Waits longer than a reply does for a page that began to load then, and for its first requests.
    pub async fn finish_loading(self, began: Instant) -> Result<()> {
        let mut action = self.follow(began);
        let mut changes = self.lock.subscribe();
        let limit = Instant::now() + LONGEST_PARSING;
        while self.frames.is_parsing()
            && timeout_at(limit, changes.changed())
                .await
                .is_ok_and(|changed| changed.is_ok())
        {}
        action.settle_fully(true).await.map(drop)
    }

    /// Waits for the timers of earlier edits and what they set off, so that a later input is not
    /// credited with it.
    pub async fn let_timers_run(self, also_until: Option<Instant>) -> Result<()> {
        let Some(due) = self.effects.edit_timer().max(also_until) else {
            return Ok(());
        };
        let mut action = self.follow(Instant::now());
        sleep_until(due).await;
        action.settle(1).await.map(drop)
    }
}

/// What an action needs of its tab. It owns these, so that it can be kept apart from the tab.
struct Services {
    lock: StateLock,
    frames: Arc<Frames>,
    prompts: Arc<Prompts>,
    network: Arc<Network>,
    console: Arc<Console>,
    activity: Arc<Activity>,
    effects: Arc<Effects>,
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
    /// The action has sent on a WebSocket that is still open.
    pub uses_socket: bool,
    pub has_busy_worker: bool,
    /// A loop that the action started is still changing the page.
    pub is_changing: bool,
    /// How often the documents have changed during the action.
    pub changes: Option<u64>,
}

impl Unsettled {
    /// Something that the action set off may still change the page.
    pub fn is_under_way(&self) -> bool {
        self.is_loading
            || self.uses_socket
            || self.has_busy_worker
            || self.later.is_some()
            || !self.requests.is_empty()
    }
}

pub struct Action {
    tab: Arc<Services>,
    began: Instant,
    limit: Option<Instant>,
    waits_out_pauses: bool,
    /// Later timers and slower requests are waited for too.
    looks_unfinished: bool,
    changes_seen: Option<u64>,
    quiet_rounds: u32,
    /// When a document was last seen to have changed since the time before.
    last_change: Option<Instant>,
    /// As the documents last answered.
    schedule: Schedule,
    download_noted: bool,
    first_document: Option<marlin_snapshot::DocumentId>,
    /// A document has changed since it was last captured, or could not tell.
    pub page_changed: bool,
    /// A document has called `print`, which did nothing.
    pub print_asked: bool,
    /// The addresses of the requests that were stopped before the input, to close a prompt.
    pub stopped_requests: Vec<String>,
    /// When the last of the timers that the input set is due.
    pub last_timer: Option<Instant>,
    /// The same, of those that were set for a few seconds at most.
    pub last_near_timer: Option<Instant>,
    /// When the input began whose loops are followed, if that is not the action's first.
    later_input: Option<Instant>,
}

impl Drop for Action {
    fn drop(&mut self) {
        self.tab.activity.set_phase(Phase::Idle);
        // The rest of an action that a dialog broke into is followed by the call that answers it.
        if self.tab.prompts.dialog().is_none() {
            for world in self.tab.frames.worlds() {
                world.call_no_reply(EndAction {});
            }
            self.intercept_file_choosers(false);
        }
    }
}

/// What the action has led to so far.
impl Action {
    /// The tab that the action opened.
    pub fn popup(&self) -> Option<TabId> {
        self.tab.effects.popup_since(self.began)
    }

    /// The error that the page's script threw during the action.
    pub fn uncaught_error(&self) -> Option<String> {
        self.tab.console.uncaught_since(self.began)
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    pub fn made_requests(&self) -> bool {
        self.tab.network.read(|log| log.has_caused(self.began))
    }

    /// How servers have answered what the action sent them.
    pub fn statuses_of_posts(&self) -> Vec<u16> {
        self.tab
            .network
            .read(|log| log.statuses_of_posts(self.began))
    }

    /// The request for the page that the action led to.
    pub fn document_exchange(&self) -> Option<Exchange> {
        self.tab.network.document_exchange_since(self.began)
    }

    /// Whether the page sent a WebSocket message during the input.
    pub fn sent_message(&self) -> bool {
        self.tab.effects.sent_message_since(self.began)
    }

    /// The messages that the action brought up in a document which has gone since. They are not
    /// scrubbed.
    pub fn parting_words(&self) -> Vec<String> {
        match self.tab.effects.parting_since(self.began) {
            Some((document, texts)) if !self.tab.frames.has_document(document) => texts,
            _ => Vec::new(),
        }
    }

    pub fn copied(&self) -> bool {
        self.tab.effects.copied_since(self.began)
    }

    /// What the browser would have shown over the page.
    pub fn prompts(&self) -> Vec<Prompt> {
        self.tab.prompts.noted_since(self.began)
    }

    /// The last download that the action began.
    pub fn fetched(&self) -> Option<Arc<Fetched>> {
        self.tab.effects.fetched_since(self.began)
    }

    /// Whether the tab still has the document that it had before.
    pub fn kept_document(&self) -> bool {
        self.first_document
            .is_none_or(|document| self.tab.frames.has_document(document))
    }

    pub fn opened_file_chooser(&self) -> bool {
        self.tab.effects.has_file_chooser()
    }

    pub(crate) fn take_file_chooser(&self) -> Option<(Session, FileChooserOpened)> {
        self.tab.effects.take_file_chooser()
    }

    /// Whether the page asked the browser for a tab, a download, a file, a copy or a printout.
    pub fn reached_browser(&self) -> bool {
        let has_downloaded = self.tab.effects.began_download_since(self.began);
        has_downloaded
            || self.popup().is_some()
            || self.opened_file_chooser()
            || self.copied()
            || self.print_asked
            || self
                .prompts()
                .iter()
                .any(|prompt| matches!(prompt, Prompt::Waiting(_)))
    }

    /// Keeps an edit's timers for [`Settler::let_timers_run`]. A click's are not waited for, as one
    /// may take "Undo" away.
    pub fn keep_timers(&self) {
        self.tab.effects.extend_edit_timer(self.last_near_timer);
    }
}

/// Beginning and waiting.
impl Action {
    fn new(tab: Arc<Services>, began: Instant) -> Self {
        tab.activity.set_phase(Phase::Following);
        Self {
            first_document: tab.frames.documents().first().map(|top| top.id),
            tab,
            began,
            limit: None,
            waits_out_pauses: false,
            looks_unfinished: false,
            changes_seen: None,
            quiet_rounds: 0,
            last_change: None,
            schedule: Schedule::default(),
            download_noted: false,
            page_changed: true,
            print_asked: false,
            stopped_requests: Vec::new(),
            last_timer: None,
            last_near_timer: None,
            later_input: None,
        }
    }

    fn intercept_file_choosers(&self, enabled: bool) {
        for session in self.tab.frames.sessions() {
            session.send_no_reply(InterceptFileChooser { enabled });
        }
    }

    async fn prepare_for_input(&mut self) {
        let tab = &self.tab;
        tab.lock.atomically(|| {
            tab.activity.begin_action();
            tab.network.begin_action();
            tab.prompts.begin_action();
            tab.effects.take_file_chooser();
        });
        if tab.prompts.dialog().is_some() {
            return;
        }
        let unanswered = tab.network.read(NetworkLog::unanswered);
        if !unanswered.is_empty()
            && tab
                .frames
                .unless_leaving(unseen::close_if_open(&tab.frames))
                .await
                == Some(true)
        {
            self.stopped_requests = unanswered;
        }
        self.intercept_file_choosers(true);
        let asking = tab.frames.ask_all(|world| BeginAction {
            has_shadow: world.capture_cache.lock().has_shadow,
        });
        let answers = tab.frames.unless_leaving(asking).await;
        self.page_changed = answers
            .is_none_or(|answers| answers.iter().any(|(_, changed)| *changed != Some(false)));
    }

    /// Starts anew, for the next stage of an action that has several.
    pub async fn begin_again(&mut self) {
        // This drops the old action, which must end before the new one begins.
        *self = Self::new(self.tab.clone(), Instant::now());
        self.prepare_for_input().await;
    }

    /// Follows the next input as far as if it were the action's first.
    pub fn count_from_now(&mut self) {
        self.later_input = Some(Instant::now());
    }

    /// Settles between two inputs of one action.
    pub async fn settle_step(&mut self) -> Result<()> {
        let settled = self.settle(1).await;
        self.limit = None;
        self.tab.activity.set_phase(Phase::Input);
        settled.map(drop)
    }

    /// Settles once more, through long pauses. A page that looks unfinished is also given a few
    /// frames, for the work that cannot be seen coming, and its later timers.
    pub async fn settle_fully(&mut self, looks_unfinished: bool) -> Result<Unsettled> {
        self.waits_out_pauses = true;
        self.looks_unfinished = looks_unfinished;
        self.settle(if looks_unfinished { 2 } else { 0 }).await
    }

    /// Waits in turn for the browser and for the documents, until neither has work of this action
    /// left. The documents first let so many animation frames pass.
    pub async fn settle(&mut self, mut frames: u8) -> Result<Unsettled> {
        let tab = self.tab.clone();
        let mut limit = *self
            .limit
            .get_or_insert_with(|| Instant::now() + SETTLE_LIMIT);
        let mut navigations = 0;
        loop {
            if tab.frames.is_leaving() && navigations < MOST_NAVIGATIONS {
                tab.frames.committed().await?;
                navigations += 1;
                limit = Instant::now() + SETTLE_LIMIT;
                self.limit = Some(limit);
            }
            if self.wait_for_browser(limit).await {
                continue;
            }

            let documents = self.ask_documents(frames, limit).await;
            // Input is over once its handlers have run, which the first answer from the documents
            // proves.
            tab.activity.set_phase(Phase::Following);
            let mut changes = tab.lock.subscribe();
            let out_of_time = Instant::now() >= limit;
            let Some(documents) = documents else {
                if out_of_time {
                    return Ok(self.unsettled(false, None));
                }
                // The top document is being replaced.
                if !tab.frames.is_leaving() {
                    drop(timeout(Duration::from_millis(20), changes.changed()).await);
                }
                continue;
            };

            let schedule = self.take_in(&documents);
            frames = u8::from(schedule.needs_frame);
            let later = schedule.later.map(milliseconds);
            let is_busy = self.next_browser_deadline().is_some() || tab.frames.is_leaving();
            match schedule.next {
                _ if out_of_time => return Ok(self.unsettled(false, later)),
                _ if is_busy || schedule.needs_frame => {}
                None => return Ok(self.unsettled(false, later)),
                Some(left) if left > LONG_PAUSE && !self.waits_out_pauses => {
                    return Ok(self.unsettled(true, later));
                }
                // Timers are often cleared early, so a long one is checked on the way.
                Some(left) => sleep(milliseconds(left.min(100.0))).await,
            }
        }
    }

    /// If the browser has something of this action to report, waits for its next event and returns
    /// true.
    async fn wait_for_browser(&self, limit: Instant) -> bool {
        let Some(deadline) = self.next_browser_deadline() else {
            return false;
        };
        let deadline = deadline.min(limit);
        if deadline <= Instant::now() || self.tab.activity.phase() == Phase::Input {
            return false;
        }
        let mut changes = self.tab.lock.subscribe();
        // The event may have come just before the subscription.
        if self.next_browser_deadline().is_some() && !self.tab.frames.is_leaving() {
            drop(timeout_at(deadline, changes.changed()).await);
        }
        true
    }

    /// `None` if the top document does not answer.
    async fn ask_documents(&self, frames: u8, limit: Instant) -> Option<Vec<PendingWork>> {
        let asking = self
            .tab
            .frames
            .unless_leaving(self.tab.frames.ask_all(|_| GetPendingWork { frames }));
        let deadline = limit.max(Instant::now() + Duration::from_millis(500));
        let answers = timeout_at(deadline, asking).await.ok()??;
        let (_, top_answer) = answers.first()?;
        top_answer.as_ref()?;
        Some(answers.into_iter().filter_map(|(_, work)| work).collect())
    }

    /// Notes what the documents have answered, and works out what to wait for.
    fn take_in(&mut self, documents: &[PendingWork]) -> Schedule {
        let changes = Some(documents.iter().map(|work| work.change_count).sum());
        self.quiet_rounds = if self.changes_seen == changes {
            self.quiet_rounds + 1
        } else {
            0
        };
        if self.changes_seen.is_some() && self.changes_seen != changes {
            self.last_change = Some(Instant::now());
        }
        self.changes_seen = changes;
        self.print_asked |= documents.iter().any(|work| work.print_asked);
        if !self.download_noted && documents.iter().any(|work| work.download_asked) {
            self.download_noted = true;
            self.tab.effects.download_asked(self.began);
        }
        let age = |moment: Instant| moment.elapsed().as_secs_f64() * 1000.0;
        let circumstances = Circumstances {
            is_changing: self.quiet_rounds < QUIET_ROUNDS,
            looks_unfinished: self.looks_unfinished,
            most_age: self.later_input.map(age),
            answer_age: (self.tab.network.read(|log| log.last_answer(self.began))).map(age),
        };
        let schedule = Schedule::of(documents, circumstances);
        let from_now = |left| Instant::now() + milliseconds(left);
        self.last_timer = schedule.last_timer.map(from_now);
        self.last_near_timer = schedule.last_near_timer.map(from_now);
        self.schedule = schedule;
        schedule
    }

    /// When to stop waiting for the first of the things that the browser will report, if there is
    /// any.
    fn next_browser_deadline(&self) -> Option<Instant> {
        let tab = &self.tab;
        tab.lock.atomically(|| {
            let has_loaded = tab
                .frames
                .current_top_world()
                .is_some_and(|world| world.created >= self.began);
            let wait = if has_loaded && !self.looks_unfinished {
                REQUEST_WAIT_AFTER_LOAD
            } else {
                SETTLE_LIMIT
            };
            let mut deadlines = tab.effects.deadlines(self.began);
            tab.frames.read(|tree| {
                deadlines.extend(
                    tree.iter()
                        .filter_map(|frame| loading_deadline(frame, self.began)),
                )
            });
            tab.network.read(|log| {
                deadlines.extend(log.awaited(self.began, wait).map(|(_, deadline)| deadline))
            });
            let now = Instant::now();
            deadlines
                .into_iter()
                .filter(|&deadline| deadline > now)
                .min()
        })
    }

    fn is_changed_by_loop(&self) -> bool {
        let (Some(period), Some(last_change)) = (self.schedule.loop_period, self.last_change)
        else {
            return false;
        };
        last_change.elapsed() < milliseconds(period + LONG_PAUSE)
    }

    fn unsettled(&self, paused: bool, later: Option<Duration>) -> Unsettled {
        let tab = &self.tab;
        tab.lock.atomically(|| Unsettled {
            paused,
            later,
            changes: self.changes_seen,
            uses_socket: tab.effects.uses_socket_since(self.began),
            has_busy_worker: self.schedule.has_busy_worker,
            is_changing: self.is_changed_by_loop(),
            requests: tab
                .network
                .read(|log| log.still_open(self.began, SETTLE_LIMIT)),
            is_loading: tab.frames.is_parsing(),
            is_downloading: tab.effects.is_downloading_since(self.began),
        })
    }
}

/// A time that is overdue counts as none.
fn milliseconds(time: f64) -> Duration {
    Duration::from_secs_f64(time.max(0.0) / 1000.0)
}
