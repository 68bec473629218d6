//! What a page has set off outside its documents: popups, downloads, socket messages, copies and
//! file choosers. Each is kept with its time, so that an action counts only what came after it
//! began.

use crate::downloads::fetched::Fetched;
use crate::settle::activity::Phase;
use crate::settle::schedule::SETTLE_LIMIT;
use crate::settle::sockets::Sockets;
use crate::tab::id::TabId;
use crate::tab::state_lock::{Observed, StateLock};
use marlin_cdp::Session;
use marlin_cdp::events::{Event, FileChooserOpened};
use marlin_snapshot::DocumentId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

const POPUP_WAIT: Duration = Duration::from_millis(500);
const DOWNLOAD_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct State {
    /// These two were announced at that time, and the browser has yet to report them.
    expected_popup: Option<Instant>,
    expected_download: Option<Instant>,
    sockets: Sockets,

    last_popup: Option<(TabId, Instant)>,
    last_download: Option<Instant>,
    last_fetched: Option<Arc<Fetched>>,
    last_socket_message: Option<Instant>,
    last_copy: Option<Instant>,
    /// The messages that a document showed as it began to leave.
    last_parting: Option<(DocumentId, Vec<String>, Instant)>,
    /// When each began, by its id.
    running_downloads: HashMap<String, Instant>,
    file_chooser: Option<(Session, FileChooserOpened)>,
    /// When the last timer is due that an edit set for the next few seconds, as for an autosave.
    edit_timer: Option<Instant>,
}

pub struct Effects {
    state: Observed<State>,
}

impl Effects {
    pub(crate) fn new(lock: &StateLock) -> Self {
        Self {
            state: Observed::new(lock, State::default()),
        }
    }

    pub(crate) fn handle_event(&self, session: &Session, event: &Event, phase: Phase) {
        self.state.update(|state| {
            state.sockets.handle_event(event, phase, Instant::now());
            match event {
                Event::WindowRequested(_) => state.expected_popup = Some(Instant::now()),
                Event::NavigationRequested(asked) if asked.disposition != "currentTab" => {
                    state.expected_popup = Some(Instant::now());
                }
                Event::SocketSent(_) if phase == Phase::Input => {
                    state.last_socket_message = Some(Instant::now());
                }

                Event::FileChooserOpened(opened) => {
                    state.file_chooser = Some((session.clone(), (**opened).clone()))
                }
                _ => {}
            }
        });
    }

    /// When to stop waiting for each thing that has been announced or begun since then, and has not
    /// ended.
    pub(super) fn deadlines(&self, since: Instant) -> Vec<Instant> {
        self.state.read(|state| {
            let announced = [
                (state.expected_popup, POPUP_WAIT),
                (state.expected_download, DOWNLOAD_WAIT),
            ];
            let downloads = state
                .running_downloads
                .values()
                .map(|&began| (Some(began), SETTLE_LIMIT));
            let mut deadlines: Vec<_> = state.sockets.deadlines(since).collect();
            for (began, wait) in announced.into_iter().chain(downloads) {
                if let Some(began) = began
                    && began >= since
                {
                    deadlines.push(began + wait);
                }
            }
            deadlines
        })
    }

    pub(crate) fn note_parting(&self, document: DocumentId, texts: Vec<String>) {
        self.state
            .update(|state| state.last_parting = Some((document, texts, Instant::now())));
    }

    pub(super) fn parting_since(&self, since: Instant) -> Option<(DocumentId, Vec<String>)> {
        let (document, texts, at) = self.state.read(|state| state.last_parting.clone())?;
        (at >= since).then_some((document, texts))
    }

    pub(crate) fn popup_opened(&self, popup: TabId) {
        self.state.update(|state| {
            state.expected_popup = None;
            state.last_popup = Some((popup, Instant::now()));
        });
    }

    /// The last tab that this one has opened since then.
    pub fn popup_since(&self, since: Instant) -> Option<TabId> {
        let (popup, at) = self.state.read(|state| state.last_popup)?;
        (at >= since).then_some(popup)
    }

    pub(super) async fn until_popup(&self, since: Instant) {
        self.state
            .lock()
            .until(|| self.popup_since(since).is_some())
            .await;
    }

    /// A navigation that began then has turned into a download, which the browser may have reported
    /// already.
    pub(crate) fn navigation_became_download(&self, began: Instant) {
        self.state.update(|state| {
            if state.last_download < Some(began) {
                state.expected_download = Some(Instant::now());
            }
        });
    }

    /// A document says that the action which began then asked for a download.
    pub(super) fn download_asked(&self, began: Instant) {
        self.state.update(|state| {
            let has_begun = state.last_download >= Some(began);
            state.expected_download = if has_begun {
                None
            } else {
                Some(Instant::now())
            };
        });
    }

    /// One that was not admitted is cancelled at once, so it is not waited for.
    pub(crate) fn download_began(&self, guid: String, is_admitted: bool) {
        self.state.update(|state| {
            state.expected_download = None;
            state.last_download = Some(Instant::now());
            if is_admitted {
                state.running_downloads.insert(guid, Instant::now());
            }
        });
    }

    pub(crate) fn note_fetched(&self, fetched: Arc<Fetched>) {
        self.state
            .update(|state| state.last_fetched = Some(fetched));
    }

    pub(super) fn fetched_since(&self, since: Instant) -> Option<Arc<Fetched>> {
        let last = self.state.read(|state| state.last_fetched.clone());
        last.filter(|fetched| fetched.began >= since)
    }

    pub(crate) fn download_ended(&self, guid: &str) {
        self.state
            .update(|state| state.running_downloads.remove(guid));
    }

    pub fn is_downloading(&self) -> bool {
        self.state.read(|state| !state.running_downloads.is_empty())
    }

    pub(super) fn is_downloading_since(&self, since: Instant) -> bool {
        self.state.read(|state| {
            state
                .running_downloads
                .values()
                .any(|&began| began >= since)
        })
    }

    pub(super) fn began_download_since(&self, since: Instant) -> bool {
        self.state.read(|state| state.last_download >= Some(since))
    }

    pub(super) fn sent_message_since(&self, since: Instant) -> bool {
        self.state
            .read(|state| state.last_socket_message >= Some(since))
    }

    pub(super) fn uses_socket_since(&self, since: Instant) -> bool {
        self.state.read(|state| state.sockets.any_used_since(since))
    }

    pub(crate) fn note_copy(&self) {
        self.state
            .update(|state| state.last_copy = Some(Instant::now()));
    }

    pub(super) fn copied_since(&self, since: Instant) -> bool {
        self.state.read(|state| state.last_copy >= Some(since))
    }

    pub(super) fn has_file_chooser(&self) -> bool {
        self.state.read(|state| state.file_chooser.is_some())
    }

    /// Gives the chooser that the page asked for, with the session of its frame.
    pub(super) fn take_file_chooser(&self) -> Option<(Session, FileChooserOpened)> {
        self.state.update(|state| state.file_chooser.take())
    }

    pub(super) fn edit_timer(&self) -> Option<Instant> {
        self.state.read(|state| state.edit_timer)
    }

    pub(super) fn extend_edit_timer(&self, due: Option<Instant>) {
        self.state
            .update(|state| state.edit_timer = state.edit_timer.max(due));
    }

    pub fn has_timer_from_edit(&self) -> bool {
        self.edit_timer() > Some(Instant::now())
    }
}
