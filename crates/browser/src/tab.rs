//! A tab, what is known of it, and the one guard against waiting on it for ever.

pub(crate) mod console;
pub(crate) mod documents;
pub(crate) mod emulate;
pub(crate) mod frames;
pub(crate) mod navigation;
pub(crate) mod reports;
pub(crate) mod settle;
pub(crate) mod sleep;

use crate::network::Network;
use crate::prompts::resend::{RESEND, Resend};
use crate::tab::console::Console;
use crate::tab::frames::Frames;
use crate::tab::settle::Expected;
use crate::tab::sleep::PowerState;
use crate::{Error, Result, VideoFrame};
use marlin_cdp::Session;
use marlin_cdp::commands::{Evaluate, HandleDialog};
use marlin_cdp::events::FileChooserOpened;
use marlin_cdp::types::TargetInfo;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

/// A page whose main thread answers nothing for this long is stuck. Capturing 100,000 elements takes less.
const STUCK_AFTER: Duration = Duration::from_secs(10);
const PING_AFTER: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct TabId(pub u64);

impl fmt::Display for TabId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "t{}", self.0)
    }
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt`, `beforeunload`, or `resend` with the form's address as its message.
    pub kind: String,
    pub message: String,
    pub suggestion: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Lifecycle {
    #[default]
    Open,
    Crashed,
    Closed,
    BrowserClosed,
}

#[derive(Default)]
pub(crate) struct State {
    pub url: String,
    /// That of the document before this one.
    pub earlier_url: String,
    /// The address that failed, while the browser's error page shows.
    pub unreachable: Option<String>,
    pub title: String,
    pub lifecycle: Lifecycle,
    pub stuck: bool,
    /// How many of its frames with a process of their own have gone.
    pub sessions_ended: u64,
    pub last_copy: Option<Instant>,
    pub is_embedded: bool,
    /// Where an agent left the pointer.
    pub pointer: Option<crate::Point>,
    /// An element is being looked for, and the input for it has not been sent yet.
    pub aiming: bool,
    pub rest: PowerState,
    pub dialog: Option<Dialog>,
    pub frames: Frames,
    pub network: Network,
    pub console: Console,
    pub expected: Expected,
    /// The last tab that this one opened.
    pub popup: Option<(TabId, Instant)>,
    pub chooser: Option<(Session, FileChooserOpened)>,
    /// The data of a native drag that has begun.
    pub dragged: Option<serde_json::Value>,
    pub emulation: crate::Emulation,
    pub resend: Resend,
    /// What agents have typed into its password fields.
    pub agent_passwords: VecDeque<String>,
    /// When a person last sent it input from a console.
    pub remote_input: Option<Instant>,
}

pub struct Tab {
    pub id: TabId,
    pub opener: Option<TabId>,
    /// The same for all tabs whose scripts can get hold of each other's windows.
    pub group: TabId,
    /// Also the id of the top frame.
    pub(crate) target_id: String,
    pub(crate) session: Session,
    pub(crate) state: watch::Sender<State>,
    /// The newest frame, for whoever watches.
    pub(crate) pictures: watch::Sender<Option<Arc<VideoFrame>>>,
    turn: tokio::sync::Mutex<()>,
}

impl Tab {
    pub(crate) fn new(id: TabId, session: Session, info: &TargetInfo, opener: Option<&Tab>) -> Self {
        let frames = Frames::new(&info.target_id, opener.is_some() && info.url != "about:blank");
        let state = State { url: info.url.clone(), title: info.title.clone(), frames, ..State::default() };
        Self {
            id,
            opener: opener.map(|opener| opener.id),
            group: opener.filter(|_| info.can_access_opener).map_or(id, |opener| opener.group),
            target_id: info.target_id.clone(),
            session,
            state: watch::Sender::new(state),
            pictures: watch::Sender::default(),
            turn: Default::default(),
        }
    }

    pub(crate) fn describe(&self, info: &TargetInfo) {
        self.state.send_modify(|state| state.title.clone_from(&info.title));
    }

    /// What an address bar would show.
    pub fn url(&self) -> String {
        let state = self.state.borrow();
        let url = state.unreachable.as_ref().unwrap_or(&state.url);
        if url.is_empty() { "about:blank".into() } else { url.clone() }
    }

    pub fn title(&self) -> String {
        self.state.borrow().title.clone()
    }

    pub fn is_blank(&self) -> bool {
        self.url() == "about:blank"
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state.borrow().dialog.clone()
    }

    pub fn has_crashed(&self) -> bool {
        self.state.borrow().lifecycle == Lifecycle::Crashed
    }

    pub fn popup_since(&self, since: Instant) -> Option<TabId> {
        self.state.borrow().popup.filter(|(_, at)| *at >= since).map(|(id, _)| id)
    }

    /// Itself, its opener and its popups.
    pub fn is_linked_to(&self, other: &Tab) -> bool {
        other.id == self.id || other.opener == Some(self.id) || self.opener == Some(other.id)
    }

    pub fn is_downloading(&self) -> bool {
        !self.state.borrow().expected.downloads.is_empty()
    }

    pub fn is_stuck(&self) -> bool {
        self.state.borrow().stuck
    }

    /// Marks work that sends no input, so that a dialog which breaks into it is not taken for that input's effect.
    pub(crate) async fn while_aiming<T>(&self, work: impl Future<Output = T>) -> T {
        self.state.send_modify(|state| state.aiming = true);
        let found = work.await;
        self.state.send_modify(|state| state.aiming = false);
        found
    }

    pub fn was_aiming(&self) -> bool {
        self.state.borrow().aiming
    }

    /// Calls on one tab take turns, in the order in which they came.
    pub async fn take_turn(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.turn.lock().await
    }

    pub fn try_turn(&self) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        self.turn.try_lock().ok()
    }

    pub async fn answer_dialog(&self, accept: bool, prompt_text: Option<String>) -> Result<Dialog> {
        let dialog = self.dialog().ok_or(Error::NoDialog)?;
        let prompt_text = prompt_text.or_else(|| Some(dialog.suggestion.clone()));
        // Cleared first, because the page may open its next dialog before the answer is acknowledged.
        self.state.send_modify(|state| state.dialog = None);
        if dialog.kind == RESEND {
            self.answer_resend(accept).await?;
        } else {
            self.session.send(HandleDialog { accept, prompt_text }).await?;
        }
        Ok(dialog)
    }

    /// Waits until `check` finds something in the tab's state.
    pub(crate) async fn until<T>(&self, check: impl Fn(&State) -> Option<T>) -> T {
        let mut state = self.state.subscribe();
        loop {
            if let Some(found) = check(&state.borrow_and_update()) {
                return found;
            }
            state.changed().await.expect("the tab holds the sender");
        }
    }

    /// Runs work that needs the page, and gives it up as soon as the page cannot answer.
    pub async fn unless_blocked<T, E: From<Error>>(
        &self,
        work: impl Future<Output = std::result::Result<T, E>>,
    ) -> std::result::Result<T, E> {
        let blocked = self.until(|state| match state.lifecycle {
            Lifecycle::Open => state.dialog.clone().map(Error::Dialog),
            Lifecycle::Crashed if state.dialog.is_some() => state.dialog.clone().map(Error::Dialog),
            Lifecycle::Crashed => Some(Error::Crashed),
            Lifecycle::Closed => Some(Error::TabClosed),
            Lifecycle::BrowserClosed => Some(Error::BrowserClosed),
        });
        tokio::select! {
            biased;
            error = blocked => Err(error.into()),
            done = work => done,
            () = self.gets_stuck() => Err(Error::Unresponsive.into()),
        }
    }

    async fn gets_stuck(&self) {
        loop {
            if !self.is_stuck() {
                sleep(PING_AFTER).await;
            }
            if !self.answers_within(if self.is_stuck() { PING_AFTER } else { STUCK_AFTER }).await {
                return;
            }
        }
    }

    /// Chromium holds commands back while a navigation waits for its server, so that counts as an answer.
    pub(crate) async fn answers_within(&self, limit: Duration) -> bool {
        self.until(|state| (!state.frames.top_is_leaving()).then_some(())).await;
        let ping = self.session.send(Evaluate { expression: "0".into(), ..Evaluate::default() });
        let answers = timeout(limit, self.unless_leaving(ping)).await.is_ok();
        self.state.send_modify(|state| state.stuck = !answers);
        answers
    }

    /// Runs work in the present document, or gives `None` once the tab starts on its way to another.
    pub(crate) async fn unless_leaving<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.until(|state| state.frames.top_is_leaving().then_some(())) => None,
        }
    }
}
