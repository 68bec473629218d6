//! The frames of a tab, across all of its processes: how they nest, how far each has loaded, and its world.

use crate::page::world::World;
use crate::process::setup::WORLD_NAME;
use marlin_cdp::events::Event;
use marlin_cdp::types::FrameTree;
use marlin_cdp::{Session, SessionId};
use marlin_snapshot::DocumentId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Clone, Copy, Default, PartialEq)]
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
    is_pages_move: bool,
    /// The address that was last asked for, which is where a redirect comes from.
    requested: String,
    /// A navigation has brought a document that has not reported yet. A `javascript:` address makes one with none.
    has_navigated: bool,
    has_context: bool,
    /// The page's own world, until Marlin's has come to take it.
    main_context: Option<String>,
}

impl Frame {
    fn set(&mut self, loading: Loading) {
        (self.loading, self.since) = (loading, Some(Instant::now()));
    }
}

#[derive(Default)]
pub(crate) struct Frames {
    top: String,
    all: HashMap<String, Frame>,
}

impl Frames {
    pub fn new(top: &str, is_loading: bool) -> Self {
        let mut frames = Self { top: top.to_owned(), all: HashMap::new() };
        frames.entry(top).set(if is_loading { Loading::Expected } else { Loading::Idle });
        frames
    }

    pub fn contains(&self, id: &str) -> bool {
        self.all.contains_key(id)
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

    pub fn set_top(&mut self, loading: Loading) {
        self.entry(&self.top.clone()).set(loading);
    }

    /// The top frame comes first.
    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        let inner = self.all.iter().filter(|(id, _)| **id != self.top).map(|(_, frame)| frame);
        std::iter::once(self.top()).chain(inner)
    }

    pub fn worlds(&self) -> impl Iterator<Item = &Arc<World>> {
        self.iter().filter_map(|frame| frame.world.as_ref())
    }

    pub fn world_of(&self, document: DocumentId) -> Option<Arc<World>> {
        self.worlds().find(|world| world.document == document).cloned()
    }

    pub fn parent_world(&self, world: &World) -> Option<Arc<World>> {
        self.get(self.get(&world.frame_id)?.parent.as_ref()?)?.world.clone()
    }

    fn entry(&mut self, id: &str) -> &mut Frame {
        self.all.entry(id.to_owned()).or_default()
    }

    /// Notes a frame's request for a document, and gives the addresses that it comes from.
    pub fn begin_request(&mut self, id: &str, address: &str, is_redirect: bool) -> Vec<String> {
        let frame = self.entry(id);
        let earlier = std::mem::replace(&mut frame.requested, address.to_owned());
        match (is_redirect, std::mem::take(&mut frame.is_pages_move)) {
            (true, _) => vec![earlier],
            (false, true) => vec![frame.url.clone()],
            (false, false) => Vec::new(),
        }
    }

    /// True once for each navigation.
    pub fn take_navigation(&mut self, id: &str) -> bool {
        std::mem::take(&mut self.entry(id).has_navigated)
    }

    pub fn world_in(&self, session: &Session, context: i64) -> Option<Arc<World>> {
        self.worlds().find(|world| world.session == *session && world.context == context).cloned()
    }

    /// Takes in the frames that were there before we attached.
    pub fn adopt(&mut self, tree: FrameTree) {
        let frame = self.entry(&tree.frame.id);
        frame.parent = tree.frame.parent_id.or(frame.parent.take());
        if frame.url.is_empty() {
            frame.url = tree.frame.url;
        }
        tree.child_frames.into_iter().for_each(|child| self.adopt(child));
    }

    pub fn forget_session(&mut self, id: Option<&SessionId>) {
        self.forget_worlds(|world| world.session.id() == id);
    }

    fn forget_worlds(&mut self, gone: impl Fn(&World) -> bool) {
        self.all.values_mut().for_each(|frame| drop(frame.world.take_if(|world| gone(world))));
    }

    fn remove_children(&mut self, parent: &str) {
        let children: Vec<_> = self.all.extract_if(|_, frame| frame.parent.as_deref() == Some(parent)).collect();
        children.iter().for_each(|(id, _)| self.remove_children(id));
    }

    /// Changes how far a known frame has loaded, if it was at one of these stages.
    fn advance(&mut self, id: &str, from: &[Loading], to: Loading) {
        if let Some(frame) = self.all.get_mut(id).filter(|frame| from.is_empty() || from.contains(&frame.loading)) {
            frame.set(to);
        }
    }

    pub fn handle_event(&mut self, session: &Session, event: &Event) {
        use Loading::*;
        match event {
            Event::FrameAttached(attached) => {
                self.entry(&attached.frame_id).parent = Some(attached.parent_frame_id.clone())
            }
            // A swap moves the frame to another process, where it lives on.
            Event::FrameDetached(detached) if detached.reason != "swap" && detached.frame_id != self.top => {
                self.remove_children(&detached.frame_id);
                self.all.remove(&detached.frame_id);
            }
            Event::NavigationRequested(asked) if asked.disposition == "currentTab" => {
                self.advance(&asked.frame_id, &[Idle, Finishing], Expected);
                self.all.entry(asked.frame_id.clone()).and_modify(|frame| frame.is_pages_move = true);
            }
            Event::NavigationScheduled(refresh) if refresh.reason.ends_with("Refresh") && refresh.delay <= 1.0 => {
                let frame = self.entry(&refresh.frame_id);
                (frame.loading, frame.since) =
                    (Expected, Some(Instant::now() + Duration::from_secs_f64(refresh.delay.max(0.0))));
            }
            Event::NavigationStarted(started) => {
                let within = matches!(started.navigation_type.as_str(), "sameDocument" | "historySameDocument");
                self.advance(&started.frame_id, &[], if within { MovingWithinDocument } else { Leaving });
                let is_reload = ["reload", "restore"].iter().any(|kind| started.navigation_type.starts_with(kind));
                self.all.entry(started.frame_id.clone()).and_modify(|frame| frame.is_reloading = is_reload);
            }
            Event::Navigated(navigated) => {
                self.remove_children(&navigated.frame.id);
                let frame = self.entry(&navigated.frame.id);
                (frame.parent, frame.url) = (navigated.frame.parent_id.clone(), navigated.frame.url.clone());
                // A frame's first real document takes over the world of its blank one.
                frame.world.iter().for_each(|world| world.facts.lock().document_object = None);
                frame.set(Parsing);
                frame.has_navigated = true;
                frame.has_context = false;
            }
            Event::NavigatedWithinDocument(moved) => {
                self.advance(&moved.frame_id, &[Expected, MovingWithinDocument], Idle)
            }
            Event::DocumentParsed(_) if self.top().world.as_ref().is_some_and(|world| world.session == *session) => {
                self.advance(&self.top.clone(), &[Parsing], Finishing);
            }
            Event::LoadingStopped(stopped) => {
                self.advance(&stopped.frame_id, &[Leaving, MovingWithinDocument, Parsing, Finishing], Idle);
                self.all.entry(stopped.frame_id.clone()).and_modify(|frame| frame.has_navigated = false);
            }
            Event::ContextCreated(created) if !created.context.aux_data.frame_id.is_empty() => {
                let context = &created.context;
                let frame = self.entry(&context.aux_data.frame_id);
                if context.aux_data.is_default {
                    // A navigation makes one context.
                    frame.has_navigated &= !std::mem::replace(&mut frame.has_context, true);
                    frame.origin.clone_from(&context.origin);
                    let waiting = frame.world.as_ref().filter(|world| world.session == *session);
                    let is_taken =
                        waiting.is_some_and(|world| world.main_context.set(context.unique_id.clone()).is_ok());
                    frame.main_context = (!is_taken).then(|| context.unique_id.clone());
                } else if context.name == WORLD_NAME {
                    frame.world = Some(Arc::new(World::new(session.clone(), context, frame.main_context.take())));
                }
            }
            Event::ContextDestroyed(destroyed) => {
                self.forget_worlds(|world| {
                    world.session == *session && world.context == destroyed.execution_context_id
                });
            }
            Event::ContextsCleared(_) | Event::Crashed(_) => self.forget_session(session.id()),
            _ => {}
        }
    }
}
