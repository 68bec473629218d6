//! Keeps a form from being sent a second time, unless somebody has said yes to that.
//!
//! Chromium's own question is a native window that nobody would see. So the tab gets a dialog of Marlin's, which is
//! answered like a page's.

use crate::frames::Loading;
use crate::{Dialog, Result, Tab};
use marlin_cdp::commands::Reload;
use marlin_cdp::events::Event;

pub const RESEND: &str = "resend";

/// How the top document was asked for, if that was by a form.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Get,
    Post,
}

#[derive(Default)]
pub(crate) struct Resend {
    /// Of the document that shows, and of the one that is on its way.
    pub shown: Option<Form>,
    coming: Option<Form>,
    /// The page has asked to submit a form whose method is GET.
    is_submitting: bool,
    /// The next reload may send it.
    is_allowed: bool,
    /// Marlin is loading a lost page by itself, so there is nobody to ask.
    pub is_reviving: bool,
}

impl Resend {
    pub fn hear(&mut self, top_frame: &str, event: &Event) {
        match event {
            Event::NavigationRequested(asked) if asked.frame_id == top_frame => {
                self.is_submitting = asked.reason == "formSubmissionGet" && asked.disposition == "currentTab";
            }
            // A redirect is a request of its own, and usually leads away from the form's answer.
            Event::RequestSent(sent) if sent.r#type == "Document" && sent.frame_id == top_frame => {
                let is_submitting = std::mem::take(&mut self.is_submitting);
                self.coming = match sent.request.method.as_str() {
                    "GET" => is_submitting.then_some(Form::Get),
                    _ => Some(Form::Post),
                };
            }
            Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                let has_request = navigated.frame.url.starts_with("http") || navigated.frame.unreachable_url.is_some();
                self.shown = self.coming.take().filter(|_| has_request);
                self.is_allowed = false;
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
        self.state.borrow().resend.shown.is_some()
    }

    /// The browser restores such a tab with a new request, which it never does for a POST.
    pub fn shows_get_form_result(&self) -> bool {
        self.state.borrow().resend.shown == Some(Form::Get)
    }

    /// On the answer to a POST, this only puts the question.
    pub async fn reload(&self) -> Result<()> {
        // A service worker's page is loaded with no request that could be held.
        if self.state.borrow().resend.shown == Some(Form::Post) {
            let dialog = question(&self.url());
            self.state.send_modify(|state| state.dialog = Some(dialog));
            return Ok(());
        }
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
    pub(crate) fn stops_resend(&self, frame_id: &str, address: &str, hear: &dyn Fn(crate::Event)) -> bool {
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
        self.state.send_modify(|state| {
            state.resend.shown = Some(Form::Post);
            state.frames.set_top(Loading::Idle);
        });
        if !self.state.borrow().resend.is_reviving {
            hear(crate::Event::Dialog(self.id, question(address)));
            self.state.send_modify(|state| state.dialog = Some(question(address)));
        }
        true
    }
}
