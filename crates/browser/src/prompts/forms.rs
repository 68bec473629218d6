//! Tracks which of a tab's documents are a server's answer to a form, so that loading them again
//! would resend it.

use marlin_cdp::events::Event;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;
use tokio::time::Instant;

/// From a form's submission to its request, which may have to wait for a new process.
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

/// As many as a tab's history has entries.
const MOST_ANSWERS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum FormMethod {
    Get,
    Post,
}

#[derive(Default)]
struct FrameForms {
    /// The form that the present document answers.
    shown: Option<FormMethod>,
    /// The form that the document on its way answers.
    coming: Option<FormMethod>,
    /// The page has asked to submit a GET form here. Its request looks like any other.
    is_submitting: bool,
}

pub(super) struct FormTracker {
    top: String,
    frames: HashMap<String, FrameForms>,
    /// Where the page's last GET form goes, and when it left. The browser does not say so if that
    /// is in another tab.
    last_get_form: Option<(String, Instant)>,
    /// The addresses of the latest answers to GET forms. Going back to one does not say what it is.
    get_answers: VecDeque<String>,
}

impl FormTracker {
    pub fn new(top: &str) -> Self {
        Self {
            top: top.to_owned(),
            frames: HashMap::new(),
            last_get_form: None,
            get_answers: VecDeque::new(),
        }
    }

    fn frame(&mut self, id: &str) -> &mut FrameForms {
        self.frames.entry(id.to_owned()).or_default()
    }

    pub fn shown_at_top(&self) -> Option<FormMethod> {
        self.frames.get(&self.top)?.shown
    }

    /// The browser resends the forms of a tab that it restores, in frames too, but never a POST at
    /// the top.
    pub fn would_resend_if_restored(&self) -> bool {
        self.frames.iter().any(|(id, frame)| match frame.shown {
            Some(FormMethod::Get) => true,
            Some(FormMethod::Post) => *id != self.top,
            None => false,
        })
    }

    /// For a restored tab, of which that shows only when it tries to load.
    pub fn mark_top_as_posted(&mut self) {
        self.frame(&self.top.clone()).shown = Some(FormMethod::Post);
    }

    /// Says whether the frame's next GET for a document is a form's.
    pub fn set_submitting(&mut self, frame_id: &str, is_submitting: bool) {
        self.frame(frame_id).is_submitting = is_submitting;
    }

    pub fn note_get_form(&mut self, action: String) {
        self.last_get_form = Some((action, Instant::now()));
    }

    /// Whether the page has just sent a GET form to this address, which has no query.
    pub fn sent_get_form_to(&self, address: &str) -> bool {
        let Some((action, left)) = &self.last_get_form else {
            return false;
        };
        left.elapsed() < TIME_TO_LEAVE && action.split(['?', '#']).next() == Some(address)
    }

    pub fn forget_get_form(&mut self) {
        self.last_get_form = None;
    }

    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::NavigationRequested(asked) if asked.disposition == "currentTab" => {
                self.set_submitting(&asked.frame_id, asked.reason == "formSubmissionGet");
            }
            // A redirect is a request of its own, and usually leads away from the form's answer.
            Event::RequestSent(sent) if sent.r#type == "Document" => {
                let frame = self.frame(&sent.frame_id);
                let is_submitting = std::mem::take(&mut frame.is_submitting);
                frame.coming = match sent.request.method.as_str() {
                    "GET" if is_submitting => Some(FormMethod::Get),
                    "GET" => None,
                    _ => Some(FormMethod::Post),
                };
            }
            Event::Navigated(navigated) => {
                let has_request = navigated.frame.url.starts_with("http")
                    || navigated.frame.unreachable_url.is_some();
                let coming = self.frame(&navigated.frame.id).coming.take();
                let mut shown = if has_request { coming } else { None };
                if self.get_answers.contains(&navigated.frame.url) {
                    shown.get_or_insert(FormMethod::Get);
                } else if shown == Some(FormMethod::Get) {
                    self.get_answers.push_front(navigated.frame.url.clone());
                    self.get_answers.truncate(MOST_ANSWERS);
                }
                self.frame(&navigated.frame.id).shown = shown;
                if navigated.frame.id == self.top {
                    self.frames.retain(|id, _| *id == self.top);
                }
            }
            // The browser forgets the body then, and would ask for the address with a GET.
            Event::NavigatedWithinDocument(moved) if moved.navigation_type == "historyApi" => {
                if let Some(method) = &mut self.frame(&moved.frame_id).shown {
                    *method = FormMethod::Get;
                }
            }
            Event::FrameDetached(detached)
                if detached.reason != "swap" && detached.frame_id != self.top =>
            {
                self.frames.remove(&detached.frame_id);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{event, navigated, request};
    use serde_json::json;

    const URL: &str = "https://shop.test/order";

    /// Loads a document through one request for each method. All but the first are redirects.
    fn load(forms: &mut FormTracker, frame: &str, methods: &[&str]) {
        for method in methods {
            forms.handle_event(&request("1", frame, "Document", method, URL));
        }
        forms.handle_event(&navigated(frame, None, URL));
    }

    #[test]
    fn the_answer_to_a_post_is_a_result_unless_it_redirects() {
        let mut forms = FormTracker::new("top");
        load(&mut forms, "top", &["POST"]);
        assert_eq!(forms.shown_at_top(), Some(FormMethod::Post));
        load(&mut forms, "top", &["POST", "GET"]);
        assert_eq!(forms.shown_at_top(), None);
    }

    #[test]
    fn a_get_is_a_form_only_if_the_page_said_so() {
        let mut forms = FormTracker::new("top");
        let asked =
            json!({ "frameId": "top", "disposition": "currentTab", "reason": "formSubmissionGet" });
        forms.handle_event(&event("Page.frameRequestedNavigation", asked));
        load(&mut forms, "top", &["GET"]);
        assert_eq!(forms.shown_at_top(), Some(FormMethod::Get));
        let next = "https://shop.test/next";
        forms.handle_event(&request("2", "top", "Document", "GET", next));
        forms.handle_event(&navigated("top", None, next));
        assert_eq!(forms.shown_at_top(), None);
        // Going back to the answer is a plain request.
        load(&mut forms, "top", &["GET"]);
        assert_eq!(forms.shown_at_top(), Some(FormMethod::Get));
    }

    #[test]
    fn a_restore_resends_all_but_a_post_at_the_top() {
        let mut forms = FormTracker::new("top");
        load(&mut forms, "child", &["POST"]);
        assert!(forms.would_resend_if_restored());
        load(&mut forms, "top", &["POST"]);
        assert!(!forms.would_resend_if_restored());
        let pushed = json!({ "frameId": "top", "navigationType": "historyApi" });
        forms.handle_event(&event("Page.navigatedWithinDocument", pushed));
        assert!(forms.would_resend_if_restored());
    }

    #[test]
    fn a_get_form_is_matched_by_its_address_without_the_query() {
        let mut forms = FormTracker::new("top");
        forms.note_get_form(format!("{URL}?old=1#part"));
        assert!(forms.sent_get_form_to(URL));
        assert!(!forms.sent_get_form_to("https://shop.test/"));
    }
}
