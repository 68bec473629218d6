//! The frames of a tab, across all of its processes: how they nest, how far each has loaded, and
//! its world. It is made from events alone, and always has the top frame.

use crate::page::world::{WORLD_NAME, World};
use marlin_cdp::events::Event;
use marlin_cdp::types::{self, ExecutionContext};
use marlin_cdp::{Session, SessionId};
use marlin_snapshot::DocumentId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Loading {
    #[default]
    Idle,
    /// The page has asked to navigate, which may come to nothing.
    Expected,
    /// Waiting for the server.
    Leaving,
    MovingWithinDocument,
    Parsing,
    /// Parsed, but images and frames are still coming.
    Finishing,
}

#[derive(Default)]
pub(crate) struct Frame {
    pub parent: Option<String>,
    pub url: String,
    pub origin: String,
    pub world: Option<Arc<World>>,
    pub loading: Loading,
    /// When `loading` began, or for a timed refresh, when it will.
    pub since: Option<Instant>,
    /// The navigation that last began is a reload.
    pub is_reloading: bool,
    /// The page asked for that navigation.
    is_page_initiated: bool,
    /// The address that was last asked for, which is where a redirect comes from.
    requested: String,
    /// A navigation has brought a document that has not reported yet. A `javascript:` address makes
    /// one with none.
    has_navigated: bool,
    has_context: bool,
    /// The page's own world, until Marlin's has come to take it.
    main_context: Option<String>,
}

impl Frame {
    fn set(&mut self, loading: Loading) {
        self.loading = loading;
        self.since = Some(Instant::now());
    }

    /// Goes on to another stage of loading, but only from one of these.
    fn advance(&mut self, from: &[Loading], to: Loading) {
        if from.contains(&self.loading) {
            self.set(to);
        }
    }

    fn add_context(&mut self, session: &Session, context: &ExecutionContext) {
        if context.aux_data.is_default {
            self.add_main_context(session, context);
        } else if context.name == WORLD_NAME {
            self.world = Some(Arc::new(World::new(
                session.clone(),
                context,
                self.main_context.take(),
            )));
        }
    }

    fn add_main_context(&mut self, session: &Session, context: &ExecutionContext) {
        // A navigation makes one context, so a second one is a document that no server sent.
        if self.has_context {
            self.has_navigated = false;
        }
        self.has_context = true;
        self.origin.clone_from(&context.origin);
        let waiting = self
            .world
            .as_ref()
            .filter(|world| world.session == *session);
        let is_taken =
            waiting.is_some_and(|world| world.main_context.set(context.unique_id.clone()).is_ok());
        self.main_context = if is_taken {
            None
        } else {
            Some(context.unique_id.clone())
        };
    }
}

pub(crate) struct FrameTree {
    top: String,
    all: HashMap<String, Frame>,
    sessions_ended: u64,
}

impl FrameTree {
    pub fn new(top: &str, is_loading: bool) -> Self {
        let mut tree = Self {
            top: top.to_owned(),
            all: HashMap::new(),
            sessions_ended: 0,
        };
        tree.entry(top).set(if is_loading {
            Loading::Expected
        } else {
            Loading::Idle
        });
        tree
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.all.get(id)
    }

    pub fn top(&self) -> &Frame {
        &self.all[&self.top]
    }

    pub fn top_is_leaving(&self) -> bool {
        self.top().loading == Loading::Leaving
    }

    /// The top frame comes first.
    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        let inner = self
            .all
            .iter()
            .filter(|(id, _)| **id != self.top)
            .map(|(_, frame)| frame);
        std::iter::once(self.top()).chain(inner)
    }

    fn parent_of(&self, frame: &Frame) -> Option<&Frame> {
        self.get(frame.parent.as_ref()?)
    }

    /// The top frame comes last.
    pub fn ancestors(&self, frame: &Frame) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.parent_of(frame), |frame| self.parent_of(frame))
    }

    pub fn worlds(&self) -> impl Iterator<Item = &Arc<World>> {
        self.iter().filter_map(|frame| frame.world.as_ref())
    }

    pub fn world_of(&self, document: DocumentId) -> Option<Arc<World>> {
        self.worlds()
            .find(|world| world.document == document)
            .cloned()
    }

    pub fn world_in(&self, session: &Session, context: i64) -> Option<Arc<World>> {
        self.worlds()
            .find(|world| world.session == *session && world.context == context)
            .cloned()
    }

    pub fn parent_world(&self, world: &World) -> Option<Arc<World>> {
        self.parent_of(self.get(&world.frame_id)?)?.world.clone()
    }

    /// How many of its workers, and frames with a process of their own, have gone.
    pub fn sessions_ended(&self) -> u64 {
        self.sessions_ended
    }

    pub fn set_top(&mut self, loading: Loading) {
        self.entry(&self.top.clone()).set(loading);
    }

    /// Notes a frame's request for a document, and gives the addresses that it comes from.
    pub fn begin_request(&mut self, id: &str, address: &str, is_redirect: bool) -> Vec<String> {
        let frame = self.entry(id);
        let earlier = std::mem::replace(&mut frame.requested, address.to_owned());
        let is_page_initiated = std::mem::take(&mut frame.is_page_initiated);
        if is_redirect {
            vec![earlier]
        } else if is_page_initiated {
            vec![frame.url.clone()]
        } else {
            Vec::new()
        }
    }

    /// True once for each navigation.
    pub fn take_navigation(&mut self, id: &str) -> bool {
        std::mem::take(&mut self.entry(id).has_navigated)
    }

    /// Takes in the frames that were there before we attached.
    pub fn adopt(&mut self, existing: types::FrameTree) {
        let frame = self.entry(&existing.frame.id);
        if existing.frame.parent_id.is_some() {
            frame.parent = existing.frame.parent_id;
        }
        if frame.url.is_empty() {
            frame.url = existing.frame.url;
        }
        for child in existing.child_frames {
            self.adopt(child);
        }
    }

    pub fn session_ended(&mut self, id: &SessionId) {
        self.forget_worlds(|world| world.session.id() == Some(id));
        self.sessions_ended += 1;
    }

    pub fn handle_event(&mut self, session: &Session, event: &Event) {
        match event {
            Event::FrameAttached(attached) => {
                self.entry(&attached.frame_id).parent = Some(attached.parent_frame_id.clone());
            }
            // A swap moves the frame to another process, where it lives on.
            Event::FrameDetached(detached)
                if detached.reason != "swap" && detached.frame_id != self.top =>
            {
                self.remove_children(&detached.frame_id);
                self.all.remove(&detached.frame_id);
            }
            Event::Navigated(navigated) => self.commit(&navigated.frame),
            Event::ContextCreated(created) if !created.context.aux_data.frame_id.is_empty() => {
                self.entry(&created.context.aux_data.frame_id)
                    .add_context(session, &created.context);
            }
            Event::ContextDestroyed(destroyed) => {
                let context = destroyed.execution_context_id;
                self.forget_worlds(|world| world.session == *session && world.context == context);
            }
            Event::ContextsCleared(_) | Event::Crashed(_) => {
                self.forget_worlds(|world| world.session == *session)
            }
            _ => self.follow_loading(session, event),
        }
    }

    fn follow_loading(&mut self, session: &Session, event: &Event) {
        use Loading::*;
        match event {
            Event::NavigationRequested(asked) if asked.disposition == "currentTab" => {
                let Some(frame) = self.all.get_mut(&asked.frame_id) else {
                    return;
                };
                frame.advance(&[Idle, Finishing], Expected);
                frame.is_page_initiated = true;
            }
            Event::NavigationScheduled(refresh)
                if refresh.reason.ends_with("Refresh") && refresh.delay <= 1.0 =>
            {
                let frame = self.entry(&refresh.frame_id);
                frame.loading = Expected;
                frame.since =
                    Some(Instant::now() + Duration::from_secs_f64(refresh.delay.max(0.0)));
            }
            Event::NavigationStarted(started) => {
                let Some(frame) = self.all.get_mut(&started.frame_id) else {
                    return;
                };
                let kind = started.navigation_type.as_str();
                let is_within = matches!(kind, "sameDocument" | "historySameDocument");
                frame.set(if is_within {
                    MovingWithinDocument
                } else {
                    Leaving
                });
                frame.is_reloading = kind.starts_with("reload") || kind.starts_with("restore");
            }
            Event::NavigatedWithinDocument(moved) => {
                let Some(frame) = self.all.get_mut(&moved.frame_id) else {
                    return;
                };
                frame.advance(&[Expected, MovingWithinDocument], Idle);
            }
            Event::DocumentParsed(_)
                if self
                    .top()
                    .world
                    .as_ref()
                    .is_some_and(|world| world.session == *session) =>
            {
                self.entry(&self.top.clone()).advance(&[Parsing], Finishing);
            }
            Event::LoadingStopped(stopped) => {
                let Some(frame) = self.all.get_mut(&stopped.frame_id) else {
                    return;
                };
                frame.advance(&[Leaving, MovingWithinDocument, Parsing, Finishing], Idle);
                frame.has_navigated = false;
            }
            _ => {}
        }
    }

    /// A frame has got its new document.
    fn commit(&mut self, navigated: &types::Frame) {
        self.remove_children(&navigated.id);
        let frame = self.entry(&navigated.id);
        frame.parent.clone_from(&navigated.parent_id);
        frame.url.clone_from(&navigated.url);
        // A frame's first real document takes over the world of its blank one.
        if let Some(world) = &frame.world {
            world.forget_document_object();
        }
        frame.set(Loading::Parsing);
        frame.has_navigated = true;
        frame.has_context = false;
    }

    fn entry(&mut self, id: &str) -> &mut Frame {
        self.all.entry(id.to_owned()).or_default()
    }

    fn forget_worlds(&mut self, has_gone: impl Fn(&World) -> bool) {
        for frame in self.all.values_mut() {
            frame.world.take_if(|world| has_gone(world));
        }
    }

    fn remove_children(&mut self, parent: &str) {
        let children: Vec<_> = self
            .all
            .extract_if(|_, frame| frame.parent.as_deref() == Some(parent))
            .collect();
        for (id, _) in children {
            self.remove_children(&id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{event, navigated, session};
    use serde_json::json;

    fn apply(tree: &mut FrameTree, event: Event) {
        tree.handle_event(&session("page"), &event);
    }

    fn attached(frame: &str, parent: &str) -> Event {
        event(
            "Page.frameAttached",
            json!({ "frameId": frame, "parentFrameId": parent }),
        )
    }

    /// The page's own context has no name.
    fn context(frame: &str, id: i64, name: &str) -> Event {
        let data = json!({ "frameId": frame, "isDefault": name.is_empty() });
        let context =
            json!({ "id": id, "uniqueId": format!("u{id}"), "name": name, "auxData": data });
        event(
            "Runtime.executionContextCreated",
            json!({ "context": context }),
        )
    }

    #[test]
    fn a_navigation_goes_through_its_stages() {
        let mut tree = FrameTree::new("top", false);
        let asked = json!({ "frameId": "top", "disposition": "currentTab" });
        let steps = [
            (
                event("Page.frameRequestedNavigation", asked),
                Loading::Expected,
            ),
            (
                event("Page.frameStartedNavigating", json!({ "frameId": "top" })),
                Loading::Leaving,
            ),
            (navigated("top", None, "https://a.test/"), Loading::Parsing),
            (context("top", 2, WORLD_NAME), Loading::Parsing),
            (
                event("Page.domContentEventFired", json!({})),
                Loading::Finishing,
            ),
            (
                event("Page.frameStoppedLoading", json!({ "frameId": "top" })),
                Loading::Idle,
            ),
        ];
        for (event, stage) in steps {
            apply(&mut tree, event);
            assert_eq!(tree.top().loading, stage);
        }
    }

    #[test]
    fn frames_survive_a_swap_but_not_their_parents_navigation() {
        let mut tree = FrameTree::new("top", false);
        apply(&mut tree, attached("child", "top"));
        apply(&mut tree, attached("grandchild", "child"));
        apply(
            &mut tree,
            event(
                "Page.frameDetached",
                json!({ "frameId": "child", "reason": "swap" }),
            ),
        );
        assert_eq!(tree.ancestors(tree.get("grandchild").unwrap()).count(), 2);
        apply(&mut tree, navigated("top", None, "https://a.test/"));
        assert_eq!(tree.iter().count(), 1);
    }

    #[test]
    fn the_two_worlds_are_paired_in_either_order() {
        for names in [["", WORLD_NAME], [WORLD_NAME, ""]] {
            let mut tree = FrameTree::new("top", false);
            for name in names {
                apply(
                    &mut tree,
                    context("top", if name.is_empty() { 1 } else { 2 }, name),
                );
            }
            assert_eq!(
                tree.top()
                    .world
                    .as_ref()
                    .unwrap()
                    .main_context
                    .get()
                    .unwrap(),
                "u1"
            );
        }
    }

    #[test]
    fn a_context_id_counts_only_in_its_own_session() {
        let mut tree = FrameTree::new("top", false);
        apply(&mut tree, context("top", 2, WORLD_NAME));
        let destroyed = event(
            "Runtime.executionContextDestroyed",
            json!({ "executionContextId": 2 }),
        );
        tree.handle_event(&session("frame"), &destroyed);
        assert!(tree.top().world.is_some());
        apply(&mut tree, destroyed);
        assert!(tree.top().world.is_none());
    }

    #[test]
    fn only_the_first_document_of_a_navigation_counts_as_served() {
        for (contexts, is_served) in [(1, true), (2, false)] {
            let mut tree = FrameTree::new("top", false);
            apply(&mut tree, navigated("top", None, "https://a.test/"));
            for id in 0..contexts {
                apply(&mut tree, context("top", id, ""));
            }
            assert_eq!(tree.take_navigation("top"), is_served);
            assert!(!tree.take_navigation("top"));
        }
    }

    #[test]
    fn a_request_comes_from_the_page_or_redirect_that_led_to_it() {
        let mut tree = FrameTree::new("top", false);
        assert!(
            tree.begin_request("top", "https://a.test/", false)
                .is_empty()
        );
        apply(&mut tree, navigated("top", None, "https://a.test/"));
        let asked = json!({ "frameId": "top", "disposition": "currentTab" });
        apply(&mut tree, event("Page.frameRequestedNavigation", asked));
        assert_eq!(
            tree.begin_request("top", "https://b.test/", false),
            ["https://a.test/"]
        );
        assert_eq!(
            tree.begin_request("top", "https://c.test/", true),
            ["https://b.test/"]
        );
    }
}
