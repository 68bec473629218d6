//! The requests that a tab's pages have made of the browser, and that wait for an answer. Unlike a
//! dialog, they stop neither the page nor input.

use super::kind::RequestKind;
use super::news::{PageRequest, Prompt};
use crate::error::{Error, Result};
use crate::page::api::AnswerPrompt;
use crate::page::world::World;
use crate::tab::frames::Frames;
use marlin_cdp::Session;
use marlin_cdp::commands::{Evaluate, SetPermission};
use marlin_snapshot::DocumentId;
use parking_lot::Mutex;
use serde_json::json;
use std::sync::Arc;

const MOST_WAITING: usize = 100;

/// Who can see the browser's own prompt.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    Nobody,
    /// The window is visible, but an agent is using the tab.
    Bystander,
    Person,
}

/// One call of a page's.
struct Call {
    request: PageRequest,
    document: DocumentId,
    id: i64,
}

/// An answer that the browser keeps until this is dropped.
struct Decision {
    root: Session,
    private_context: Option<String>,
    origin: String,
    permission: &'static str,
}

impl Decision {
    fn command(&self, setting: &'static str) -> SetPermission {
        SetPermission {
            permission: json!({ "name": self.permission }),
            setting,
            origin: Some(self.origin.clone()),
            browser_context_id: self.private_context.clone(),
        }
    }
}

impl Drop for Decision {
    fn drop(&mut self) {
        self.root.send_no_reply(self.command("prompt"));
    }
}

#[derive(Default)]
struct State {
    calls: Vec<Call>,
    decisions: Vec<Decision>,
}

pub struct PageRequests {
    frames: Arc<Frames>,
    private_context: Option<String>,
    state: Mutex<State>,
}

impl PageRequests {
    pub(super) fn new(frames: Arc<Frames>, private_context: Option<String>) -> Self {
        Self {
            frames,
            private_context,
            state: Mutex::default(),
        }
    }

    fn top_origin(&self) -> String {
        self.frames
            .origin_of(self.frames.top_id())
            .unwrap_or_default()
    }

    /// Holds a call, cancels it, or leaves it to the browser. Gives what the agent must be told.
    pub(crate) fn receive(
        &self,
        world: &World,
        id: i64,
        kind: RequestKind,
        detail: String,
        audience: Audience,
    ) -> Option<Prompt> {
        let answer = |answer| world.call_no_reply(AnswerPrompt { id, answer });
        if audience == Audience::Person {
            answer("native");
            return None;
        }
        let request = PageRequest {
            kind,
            origin: self.top_origin(),
        };
        // The browser keeps no answer for a file, or for a page with no origin.
        let has_host = request
            .origin
            .split_once("://")
            .is_some_and(|(_, host)| !host.is_empty());
        let can_wait = has_host && self.waiting().len() < MOST_WAITING;
        if !can_wait || !kind.can_be_allowed(audience == Audience::Bystander) {
            answer("cancel");
            return Some(Prompt::Cancelled { kind, detail });
        }
        self.state.lock().calls.push(Call {
            request: request.clone(),
            document: world.document,
            id,
        });
        answer("hold");
        Some(Prompt::Waiting(request))
    }

    /// The page has had its answer, or no longer wants one.
    pub(crate) fn end(&self, document: DocumentId, id: i64) {
        self.state
            .lock()
            .calls
            .retain(|call| (call.document, call.id) != (document, id));
    }

    /// An answer stands while the tab stays at its origin.
    pub(super) fn top_document_changed(&self) {
        let origin = self.top_origin();
        self.state
            .lock()
            .decisions
            .retain(|decision| decision.origin == origin);
    }

    pub(crate) fn tab_closed(&self) {
        *self.state.lock() = State::default();
    }

    /// The oldest comes first.
    pub fn waiting(&self) -> Vec<PageRequest> {
        let alive: Vec<_> = self
            .frames
            .worlds()
            .iter()
            .map(|world| world.document)
            .collect();
        let calls = &mut self.state.lock().calls;
        calls.retain(|call| alive.contains(&call.document));
        calls.iter().map(|call| call.request.clone()).collect()
    }

    /// Answers every call that makes this request.
    pub async fn allow(&self, request: &PageRequest) -> Result<()> {
        if !self.waiting().contains(request) {
            return Err(Error::NoDialog);
        }
        for command in self.decide(request, "granted") {
            self.frames.session().root().send(command).await?;
        }
        for (world, id) in self.take_calls(request) {
            // The click that led to the request is too long ago for the browser.
            world.session.send_no_reply(Evaluate {
                expression: "0".into(),
                user_gesture: true,
                unique_context_id: world.main_context.get().cloned(),
                ..Evaluate::default()
            });
            world.call_no_reply(AnswerPrompt {
                id,
                answer: "native",
            });
        }
        Ok(())
    }

    pub fn deny(&self, request: &PageRequest) {
        let calls = self.take_calls(request);
        if calls.is_empty() {
            return;
        }
        for command in self.decide(request, "denied") {
            self.frames.session().root().send_no_reply(command);
        }
        // The browser refuses a denied permission in its own way.
        let answer = if request.kind.is_permission() {
            "native"
        } else {
            "cancel"
        };
        for (world, id) in calls {
            world.call_no_reply(AnswerPrompt { id, answer });
        }
    }

    fn decide(&self, request: &PageRequest, setting: &'static str) -> Vec<SetPermission> {
        let decisions = &mut self.state.lock().decisions;
        let mut commands = Vec::new();
        for &permission in request.kind.permissions() {
            decisions.retain(|old| old.permission != permission);
            let decision = Decision {
                root: self.frames.session().root(),
                private_context: self.private_context.clone(),
                origin: request.origin.clone(),
                permission,
            };
            commands.push(decision.command(setting));
            decisions.push(decision);
        }
        commands
    }

    fn take_calls(&self, request: &PageRequest) -> Vec<(Arc<World>, i64)> {
        let calls: Vec<_> = self
            .state
            .lock()
            .calls
            .extract_if(.., |call| call.request == *request)
            .collect();
        calls
            .iter()
            .filter_map(|call| Some((self.frames.world_of(call.document)?, call.id)))
            .collect()
    }
}
