//! A tab's frames, and the way to their documents. A node or a document that has gone is never
//! taken for another.

use crate::error::{Error, Obstacle, Result};
use crate::page::call::PageCall;
use crate::page::world::{HANDLES, Handle, World};
use crate::tab::document::Document;
use crate::tab::frame_tree::{Frame, FrameTree, Loading};
use crate::tab::id::TabId;
use crate::tab::state_lock::{Observed, StateLock};
use futures_util::future::join_all;
use marlin_cdp::commands::{Evaluate, ReleaseObjectGroup, StopLoading};
use marlin_cdp::events::Event;
use marlin_cdp::{Command, Error as CdpError, Session, SessionId};
use marlin_snapshot::{DocumentId, NodeKey};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout, timeout_at};

/// How long a frame in another process may take to answer, so that it cannot hold up the whole
/// page.
pub(crate) const FRAME_LIMIT: Duration = Duration::from_secs(3);
/// How long a server may take to begin its answer to a navigation.
pub(crate) const SERVER_LIMIT: Duration = Duration::from_secs(25);

pub struct Frames {
    tab: TabId,
    top_id: String,
    session: Session,
    tree: Observed<FrameTree>,
}

/// Keeping the tree current.
impl Frames {
    pub(crate) fn new(
        lock: &StateLock,
        tab: TabId,
        session: Session,
        top_id: &str,
        is_loading: bool,
    ) -> Self {
        let tree = Observed::new(lock, FrameTree::new(top_id, is_loading));
        Self {
            tab,
            top_id: top_id.to_owned(),
            session,
            tree,
        }
    }

    pub(crate) fn handle_event(&self, session: &Session, event: &Event) {
        self.tree.update(|tree| tree.handle_event(session, event));
    }

    /// Takes in the frames that were there before we attached.
    pub(crate) fn adopt(&self, existing: marlin_cdp::types::FrameTree) {
        self.tree.update(|tree| tree.adopt(existing));
    }

    pub(crate) fn session_ended(&self, id: &SessionId) {
        self.tree.update(|tree| tree.session_ended(id));
    }

    /// See [`FrameTree::begin_request`].
    pub(crate) fn begin_request(
        &self,
        frame_id: &str,
        address: &str,
        is_redirect: bool,
    ) -> Vec<String> {
        self.tree
            .update(|tree| tree.begin_request(frame_id, address, is_redirect))
    }

    /// True once for each navigation of the frame.
    pub(crate) fn take_navigation(&self, frame_id: &str) -> bool {
        self.tree.update(|tree| tree.take_navigation(frame_id))
    }

    pub(crate) fn expect_navigation(&self) {
        self.tree.update(|tree| tree.set_top(Loading::Expected));
    }

    pub(crate) fn navigation_cancelled(&self) {
        self.tree.update(|tree| tree.set_top(Loading::Idle));
    }

    pub(crate) fn stop_loading(&self) {
        self.session.send_no_reply(StopLoading {});
        self.navigation_cancelled();
    }
}

/// What the tab shows now.
impl Frames {
    pub(crate) fn read<R>(&self, look: impl FnOnce(&FrameTree) -> R) -> R {
        self.tree.read(look)
    }

    /// The id of the top frame, which is also that of the tab's target.
    pub(crate) fn top_id(&self) -> &str {
        &self.top_id
    }

    /// That of the top frame.
    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    /// Each process of the tab, once.
    pub(crate) fn sessions(&self) -> Vec<Session> {
        let mut sessions = vec![self.session.clone()];
        for world in self.worlds() {
            if !sessions.contains(&world.session) {
                sessions.push(world.session.clone());
            }
        }
        sessions
    }

    pub(crate) fn contains(&self, frame_id: &str) -> bool {
        self.read(|tree| tree.get(frame_id).is_some())
    }

    /// Whether the top frame is waiting for the server of its next document.
    pub(crate) fn is_leaving(&self) -> bool {
        self.read(FrameTree::top_is_leaving)
    }

    /// Whether more of the top document's HTML is still to come.
    pub fn is_parsing(&self) -> bool {
        self.read(|tree| tree.top().loading == Loading::Parsing)
    }

    pub(crate) fn worlds(&self) -> Vec<Arc<World>> {
        self.read(|tree| tree.worlds().cloned().collect())
    }

    pub(crate) fn world_of(&self, document: DocumentId) -> Option<Arc<World>> {
        self.read(|tree| tree.world_of(document))
    }

    pub(crate) fn parent_world(&self, world: &World) -> Option<Arc<World>> {
        self.read(|tree| tree.parent_world(world))
    }

    pub(crate) fn current_top_world(&self) -> Option<Arc<World>> {
        self.read(|tree| tree.top().world.clone())
    }

    pub fn has_document(&self, document: DocumentId) -> bool {
        self.world_of(document).is_some()
    }

    /// The top one comes first.
    pub fn documents(&self) -> Vec<Document> {
        self.read(|tree| {
            tree.iter()
                .filter_map(|frame| self.document_in(tree, frame))
                .collect()
        })
    }

    fn document_in(&self, tree: &FrameTree, frame: &Frame) -> Option<Document> {
        let world = frame.world.as_ref()?;
        Some(Document {
            id: world.document,
            tab: self.tab,
            parent: tree.parent_world(world).map(|parent| parent.document),
            origin: frame.origin.clone(),
            ancestors: tree
                .ancestors(frame)
                .map(|ancestor| ancestor.origin.clone())
                .collect(),
            url: frame.url.clone(),
            had_secret: world.had_secret(),
        })
    }

    /// The origins of the tab's frames, the top one first.
    pub fn origins(&self) -> Vec<String> {
        self.read(|tree| tree.iter().map(|frame| frame.origin.clone()).collect())
    }

    pub(crate) fn origin_of(&self, frame_id: &str) -> Option<String> {
        self.read(|tree| Some(tree.get(frame_id)?.origin.clone()))
    }

    /// The security origin of a node's document. A sandboxed one has `://`.
    pub fn origin_at(&self, node: NodeKey) -> Option<String> {
        self.origin_of(&self.world_of(node.document)?.frame_id)
    }

    /// The addresses of the frames that show something other than an error page.
    pub fn frame_urls(&self) -> Vec<String> {
        let mut urls: Vec<_> =
            self.read(|tree| tree.iter().map(|frame| frame.url.clone()).collect());
        urls.retain(|url| !url.is_empty() && !url.starts_with("chrome-error:"));
        urls
    }

    /// The address of the frame that holds a node.
    pub fn url_of(&self, node: NodeKey) -> Option<String> {
        self.read(|tree| {
            let frame = tree.get(&tree.world_of(node.document)?.frame_id)?;
            // A blank frame belongs to whoever made it.
            let is_inherited = frame.url.starts_with("about:") && frame.origin != "://";
            Some(if is_inherited {
                frame.origin.clone()
            } else {
                frame.url.clone()
            })
        })
    }

    /// Whether somebody has typed into one of the documents, and submitted no form there since.
    pub fn has_unsaved_input(&self) -> bool {
        self.worlds().iter().any(|world| world.is_edited())
    }
}

/// Waiting for documents, and calling into them.
impl Frames {
    pub(crate) async fn until(&self, holds: impl Fn(&FrameTree) -> bool) {
        self.tree.until(holds).await;
    }

    /// Waits until the top frame has a document.
    pub(crate) async fn top_world(&self) -> Arc<World> {
        self.tree.until_some(|tree| tree.top().world.clone()).await
    }

    /// Waits until the tab is not on its way to another document. A server that takes too long is
    /// given up.
    pub async fn committed(&self) -> Result<()> {
        if timeout(SERVER_LIMIT, self.until(|tree| !tree.top_is_leaving()))
            .await
            .is_err()
        {
            self.stop_loading();
            return Err(Error::NavigationTimeout);
        }
        Ok(())
    }

    /// For the commands that Chromium refuses while it takes a new document over, which the
    /// document can report before that is done.
    pub(crate) async fn send_when_active<C: Command + Clone>(
        &self,
        command: C,
    ) -> Result<C::Reply> {
        let deadline = Instant::now() + FRAME_LIMIT;
        loop {
            match self.session.send(command.clone()).await {
                Err(CdpError::Refused { message, .. })
                    if message == "Not attached to an active page" && Instant::now() < deadline =>
                {
                    drop(timeout_at(deadline, self.ping()).await);
                }
                answer => return Ok(answer?),
            }
        }
    }

    /// Ends when the top document's main thread has answered.
    pub(crate) fn ping(&self) -> impl Future + use<> {
        self.session.send(Evaluate {
            expression: "0".into(),
            ..Evaluate::default()
        })
    }

    /// Runs work in the present document, or gives `None` once the tab starts on its way to
    /// another. Chromium holds all commands to a page back from then on.
    pub(crate) async fn unless_leaving<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.until(FrameTree::top_is_leaving) => None,
        }
    }

    pub(crate) async fn resolve(&self, key: NodeKey) -> Result<Handle> {
        let world = self
            .world_of(key.document)
            .ok_or(Error::Obstructed(key, Obstacle::Gone))?;
        world.resolve(key.node).await
    }

    /// Asks every frame at once. The answer is `None` for a frame that has gone or does not answer.
    pub(crate) async fn ask_all<C: PageCall>(
        &self,
        call_for: impl Fn(&World) -> C,
    ) -> Vec<(Arc<World>, Option<C::Reply>)> {
        let mut answers = Vec::new();
        for world in self.worlds() {
            let answer = world.call(call_for(&world));
            let is_top = world.frame_id == self.top_id;
            answers.push(async move {
                let answer = if is_top {
                    Some(answer.await)
                } else {
                    timeout(FRAME_LIMIT / 4, answer).await.ok()
                };
                (world, answer.and_then(Result::ok))
            });
        }
        join_all(answers).await
    }

    /// `None` if the document has gone.
    pub(crate) async fn ask_document<C: PageCall>(
        &self,
        document: DocumentId,
        call: C,
    ) -> Result<Option<C::Reply>> {
        let Some(world) = self.world_of(document) else {
            return Ok(None);
        };
        match timeout(FRAME_LIMIT, world.call(call)).await {
            Err(_) => Err(Error::Unresponsive),
            Ok(Err(Error::DocumentReplaced)) => Ok(None),
            Ok(answer) => answer.map(Some),
        }
    }

    /// Makes a call that waits for something in the top document. Another document ends the wait
    /// too.
    pub(crate) async fn wait_in_page(&self, call: impl PageCall<Reply = ()>) {
        drop(self.committed().await);
        let waiting = async { self.top_world().await.call(call).await };
        drop(self.unless_leaving(waiting).await);
    }

    /// Lets the page free the objects that a tool call looked at.
    pub fn release_handles(&self) {
        for session in self.sessions() {
            session.send_no_reply(ReleaseObjectGroup {
                object_group: HANDLES,
            });
        }
    }
}
