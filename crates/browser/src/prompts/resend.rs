//! Keeps a form from being sent a second time, unless somebody has said yes to that.
//!
//! Chromium's own question is a native window that nobody would see. So the tab gets a dialog of Marlin's, which is
//! answered like a page's.

use crate::tab::frames::Loading;
use crate::{Dialog, Result, Tab};
use marlin_cdp::commands::Reload;
use marlin_cdp::events::{Event, RequestSent};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

pub const RESEND: &str = "resend";
/// From a form's submission to its request, which may have to wait for a new process.
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

/// The method of a form that a document is the answer to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Get,
    Post,
}

#[derive(Default)]
struct FrameForms {
    shown: Option<Form>,
    /// Of the document that is on its way.
    coming: Option<Form>,
    /// The page has asked to submit a GET form here. Its request looks like any other.
    is_submitting: bool,
}

#[derive(Default)]
pub(crate) struct Resend {
    frames: HashMap<String, FrameForms>,
    /// Where the page's last GET form goes, and when it left. The browser does not say so if that is in another tab.
    pub leaving: Option<(String, Instant)>,
    /// The next reload may send the form.
    is_allowed: bool,
    /// Marlin is loading a lost page by itself, so there is nobody to ask.
    pub is_reviving: bool,
    /// Such a load, or the browser's own, was stopped, so the tab has an address and no page.
    pub was_stopped: bool,
}

impl Resend {
    fn frame(&mut self, id: &str) -> &mut FrameForms {
        self.frames.entry(id.to_owned()).or_default()
    }

    fn shown_in(&self, frame_id: &str) -> Option<Form> {
        self.frames.get(frame_id)?.shown
    }

    pub fn handle_event(&mut self, top_frame: &str, event: &Event) {
        match event {
            Event::NavigationRequested(asked) if asked.disposition == "currentTab" => {
                self.frame(&asked.frame_id).is_submitting = asked.reason == "formSubmissionGet";
            }
            // A redirect is a request of its own, and usually leads away from the form's answer.
            Event::RequestSent(sent) if sent.r#type == "Document" => {
                let frame = self.frame(&sent.frame_id);
                let is_submitting = std::mem::take(&mut frame.is_submitting);
                frame.coming =
                    if sent.request.method == "GET" { is_submitting.then_some(Form::Get) } else { Some(Form::Post) };
            }
            Event::Navigated(navigated) => {
                let has_request = navigated.frame.url.starts_with("http") || navigated.frame.unreachable_url.is_some();
                let frame = self.frame(&navigated.frame.id);
                frame.shown = frame.coming.take().filter(|_| has_request);
                if navigated.frame.id == top_frame {
                    self.frames.retain(|id, _| id == top_frame);
                    self.is_allowed = false;
                    self.was_stopped = false;
                }
            }
            // The browser forgets the body then, and would ask for the address with a GET.
            Event::NavigatedWithinDocument(moved) if moved.navigation_type == "historyApi" => {
                let shown = &mut self.frame(&moved.frame_id).shown;
                *shown = shown.map(|_| Form::Get);
            }
            Event::FrameDetached(detached) if detached.reason != "swap" && detached.frame_id != top_frame => {
                self.frames.remove(&detached.frame_id);
            }
            _ => {}
        }
    }
}

fn question(address: &str) -> Dialog {
    Dialog { kind: RESEND.into(), message: address.into(), suggestion: String::new() }
}

impl Tab {
    /// Whether the page is a server's answer to a form, so that loading it again would send that again.
    pub fn shows_form_result(&self) -> bool {
        self.state.borrow().resend.shown_in(&self.target_id).is_some()
    }

    /// Whether the browser would send a form's address again as it restored the tab. It does so for frames too, but
    /// never for a POST at the top.
    pub fn would_resend_if_restored(&self) -> bool {
        let resend = &self.state.borrow().resend;
        let would_resend = |(id, frame): (&String, &FrameForms)| {
            frame.shown.is_some_and(|form| form == Form::Get || *id != self.target_id)
        };
        resend.frames.iter().any(would_resend)
    }

    /// Marks a request for a document as a form's, if one of these tabs has just sent a form to its address.
    pub(crate) fn match_form<'t>(&self, sent: &RequestSent, mut tabs: impl Iterator<Item = &'t Arc<Tab>>) {
        let Some((address, _)) = sent.request.url.split_once('?').filter(|_| sent.r#type == "Document") else { return };
        let fits = |(action, left): &mut (String, Instant)| {
            left.elapsed() < TIME_TO_LEAVE && action.split(['?', '#']).next() == Some(address)
        };
        if tabs.any(|tab| tab.state.send_if_modified(|state| state.resend.leaving.take_if(fits).is_some())) {
            self.state.send_modify(|state| state.resend.frame(&sent.frame_id).is_submitting = true);
        }
    }

    /// On the answer to a POST, this only puts the question.
    pub async fn reload(&self) -> Result<()> {
        let shown = self.state.borrow().resend.shown_in(&self.target_id);
        // A service worker's page is loaded with no request that could be held.
        if shown == Some(Form::Post) {
            let dialog = question(&self.url());
            self.state.send_modify(|state| state.dialog = Some(dialog));
            return Ok(());
        }
        self.state.send_modify(|state| state.resend.frame(&self.target_id).is_submitting = shown.is_some());
        self.reload_unasked().await
    }

    pub(crate) async fn reload_unasked(&self) -> Result<()> {
        self.forgive_crash();
        self.expect_navigation();
        Ok(self.session.send(Reload {}).await.map(drop)?)
    }

    pub(crate) async fn answer_resend(&self, accept: bool) -> Result<()> {
        self.state.send_modify(|state| state.resend.is_allowed = accept);
        if accept { self.reload_unasked().await } else { Ok(()) }
    }

    /// Judges a POST for a document that is about to go out. A page can reload itself, and a restored tab's is unknown.
    pub(crate) fn stops_resend(&self, frame_id: &str, address: &str, emit: &dyn Fn(crate::Event)) -> bool {
        if !self.state.borrow().frames.get(frame_id).is_some_and(|frame| frame.is_reloading) {
            return false;
        } else if frame_id != self.target_id {
            return true;
        }
        let mut is_allowed = false;
        self.state.send_modify(|state| is_allowed = std::mem::take(&mut state.resend.is_allowed));
        if is_allowed {
            return false;
        }
        let has_page = {
            let state = self.state.borrow();
            !state.resend.is_reviving
                && state.frames.top().world.is_some()
                && state.frames.top().url.starts_with("http")
        };
        if has_page {
            emit(crate::Event::Dialog(self.id, question(address)));
        }
        self.state.send_modify(|state| {
            state.resend.frame(frame_id).shown = Some(Form::Post);
            state.resend.was_stopped = !has_page;
            state.dialog = has_page.then(|| question(address));
            state.frames.set_top(Loading::Idle);
        });
        true
    }
}
