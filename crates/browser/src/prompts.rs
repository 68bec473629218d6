//! A tab's open dialog. No form is sent a second time unless somebody has said yes to that.
//!
//! Chromium's own question before a resend is a native window that nobody would see. So the tab
//! gets a dialog of Marlin's, which is answered like a page's.

pub(crate) mod authentication;
pub(crate) mod certificate;
pub(crate) mod challenge;
pub(crate) mod dialog;
mod forms;
pub(crate) mod kind;
pub(crate) mod news;
pub(crate) mod programs;
pub(crate) mod requests;
pub(crate) mod unseen;

use crate::error::{Error, Result};
use crate::tab::frames::Frames;
use crate::tab::health::Health;
use crate::tab::state_lock::{Observed, StateLock};
use authentication::Authentication;
use dialog::{Dialog, RESEND};
use forms::{FormMethod, FormTracker};
use marlin_cdp::Session;
use marlin_cdp::commands::HandleDialog;
use marlin_cdp::events::Event;
use news::Prompt;
use requests::PageRequests;
use std::sync::Arc;
use tokio::time::Instant;

/// How many prompts an agent is told of between two actions. A page can make any number.
const MOST_TOLD: usize = 10;

struct State {
    dialog: Option<Dialog>,
    forms: FormTracker,
    /// The next reload may send the form.
    resend_allowed: bool,
    /// Marlin is loading a lost page by itself, so there is nobody to ask.
    is_reviving: bool,
    stopped_a_load: bool,
    /// The prompts since the last action began.
    told: Vec<(Prompt, Instant)>,
}

pub struct Prompts {
    frames: Arc<Frames>,
    health: Arc<Health>,
    requests: PageRequests,
    authentication: Authentication,
    state: Observed<State>,
}

impl Prompts {
    pub(crate) fn new(
        lock: &StateLock,
        frames: Arc<Frames>,
        health: Arc<Health>,
        private_context: Option<String>,
    ) -> Self {
        let state = State {
            dialog: None,
            forms: FormTracker::new(frames.top_id()),
            resend_allowed: false,
            is_reviving: false,
            stopped_a_load: false,
            told: Vec::new(),
        };
        Self {
            authentication: Authentication::default(),
            requests: PageRequests::new(frames.clone(), private_context),
            frames,
            health,
            state: Observed::new(lock, state),
        }
    }

    pub(crate) fn handle_event(&self, session: &Session, event: &Event) {
        if let Event::ContextCreated(created) = event
            && created.context.aux_data.frame_id == self.frames.top_id()
        {
            self.requests.top_document_changed();
        }
        if let Event::NavigationStarted(started) = event
            && !started
                .navigation_type
                .to_lowercase()
                .ends_with("samedocument")
        {
            let is_top = started.frame_id == self.frames.top_id();
            self.authentication
                .forget_challenge(&started.frame_id, is_top);
        }
        self.state.update(|state| {
            state.forms.handle_event(event);
            match event {
                Event::DialogOpened(opened) => state.dialog = Some(Dialog::of_page(opened)),
                Event::DialogClosed(_) => state.dialog = None,
                Event::Crashed(_) if session == self.frames.session() => state.dialog = None,
                Event::Navigated(navigated) if navigated.frame.id == self.frames.top_id() => {
                    state.resend_allowed = false;
                    state.stopped_a_load = false;
                    state.dialog.take_if(|dialog| dialog.kind == RESEND);
                }
                _ => {}
            }
        });
    }

    pub fn requests(&self) -> &PageRequests {
        &self.requests
    }

    pub fn authentication(&self) -> &Authentication {
        &self.authentication
    }

    pub(crate) fn begin_action(&self) {
        self.state.update(|state| state.told.clear());
    }

    /// Records a prompt, and tells whether it is news.
    pub(crate) fn note(&self, prompt: &Prompt) -> bool {
        self.state.update(|state| {
            let is_news =
                state.told.len() < MOST_TOLD && state.told.iter().all(|(old, _)| old != prompt);
            if is_news {
                state.told.push((prompt.clone(), Instant::now()));
            }
            is_news
        })
    }

    pub(crate) fn noted_since(&self, since: Instant) -> Vec<Prompt> {
        self.state.read(|state| {
            let recent = state.told.iter().filter(|(_, at)| *at >= since);
            recent.map(|(prompt, _)| prompt.clone()).collect()
        })
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state.read(|state| state.dialog.clone())
    }

    pub async fn answer_dialog(&self, accept: bool, prompt_text: Option<String>) -> Result<Dialog> {
        // It is cleared first, because the page may open its next dialog before the answer is
        // acknowledged.
        let dialog = self
            .state
            .update(|state| state.dialog.take())
            .ok_or(Error::NoDialog)?;
        if dialog.kind == RESEND {
            self.state.update(|state| state.resend_allowed = accept);
            if accept {
                self.health.restart_page(false).await?;
            }
        } else {
            let prompt_text = prompt_text.unwrap_or_else(|| dialog.suggestion.clone());
            self.frames
                .session()
                .send(HandleDialog {
                    accept,
                    prompt_text: Some(prompt_text),
                })
                .await?;
        }
        Ok(dialog)
    }

    /// Whether the page is a server's answer to a form, so that loading it again would send that
    /// again.
    pub fn shows_form_result(&self) -> bool {
        self.state
            .read(|state| state.forms.shown_at_top().is_some())
    }

    /// Whether the browser would send a form again as it restored the tab.
    pub fn would_resend_if_restored(&self) -> bool {
        self.state
            .read(|state| state.forms.would_resend_if_restored())
    }

    /// Opens the resend dialog if the page answers a POST, and tells whether it did. This cannot
    /// wait for the reload's request, because a service worker's page is loaded with none that
    /// could be held.
    pub(crate) fn ask_before_reload(&self, address: &str) -> bool {
        self.state.update(|state| {
            let shown = state.forms.shown_at_top();
            if shown == Some(FormMethod::Post) {
                state.dialog = Some(Dialog::resend(address));
                return true;
            }
            state
                .forms
                .set_submitting(self.frames.top_id(), shown.is_some());
            false
        })
    }

    /// Judges a POST for a document that is about to go out, as when a page reloads itself or a tab
    /// is restored. `announce` gets the dialog, if there is one, before any waiting call can see
    /// it.
    pub(crate) fn stops_resend(
        &self,
        frame_id: &str,
        address: &str,
        announce: impl FnOnce(Dialog),
    ) -> bool {
        let is_reload = self
            .frames
            .read(|tree| tree.get(frame_id).is_some_and(|frame| frame.is_reloading));
        if !is_reload {
            return false;
        }
        if frame_id != self.frames.top_id() {
            return true;
        }
        if self
            .state
            .update(|state| std::mem::take(&mut state.resend_allowed))
        {
            return false;
        }
        let has_page = self
            .frames
            .read(|tree| tree.top().world.is_some() && tree.top().url.starts_with("http"));
        let can_ask = has_page && !self.state.read(|state| state.is_reviving);
        if can_ask {
            announce(Dialog::resend(address));
        }
        self.state.update(|state| {
            state.forms.mark_top_as_posted();
            state.stopped_a_load = !can_ask;
            state.dialog = can_ask.then(|| Dialog::resend(address));
            self.frames.navigation_cancelled();
        });
        true
    }

    /// Whether a resend was stopped with nobody to ask, so that the tab has an address and no page.
    pub(crate) fn stopped_a_load(&self) -> bool {
        self.state.read(|state| state.stopped_a_load)
    }

    pub(crate) fn set_reviving(&self, is_reviving: bool) {
        self.state.update(|state| state.is_reviving = is_reviving);
    }

    /// The page has submitted a GET form, whose answer may come in any tab.
    pub(crate) fn note_get_form(&self, action: String) {
        self.state.update(|state| state.forms.note_get_form(action));
    }

    /// True once, if the page has just sent a GET form to this address.
    pub(crate) fn take_get_form_to(&self, address: &str) -> bool {
        let has_sent = self
            .state
            .read(|state| state.forms.sent_get_form_to(address));
        if has_sent {
            self.state.update(|state| state.forms.forget_get_form());
        }
        has_sent
    }

    /// The frame's next request for a document is a GET form's.
    pub(crate) fn expect_get_form(&self, frame_id: &str) {
        self.state
            .update(|state| state.forms.set_submitting(frame_id, true));
    }
}
