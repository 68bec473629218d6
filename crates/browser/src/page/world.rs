//! Marlin's isolated world in one document, and calls to the scripts that live in it.

use crate::capture::mirror::Mirror;
use crate::{Error, Obstacle, Result, Tab};
use marlin_cdp::Session;
use marlin_cdp::commands::*;
use marlin_cdp::types::{Argument, BackendNodeId, ExecutionContext, Serialization};
use marlin_snapshot::{DocumentId, Listeners, NodeKey};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use tokio::time::Instant;

/// Handles to page objects. They are let go at the end of each call.
pub(crate) const HANDLES: &str = "marlin";

/// What has been learnt about a document.
#[derive(Default)]
pub(crate) struct DocumentFacts {
    pub passwords: HashSet<BackendNodeId>,
    /// A password has been in one of its fields.
    pub had_password: bool,
    /// And no agent typed it.
    pub had_secret: bool,
    pub is_edited: bool,
    pub has_shadow: bool,
    /// Custom elements that turned out to declare no role.
    pub plain_elements: HashSet<BackendNodeId>,
    /// The element that holds this frame.
    pub owner: Option<BackendNodeId>,
    /// The document, as the page's own world sees it.
    pub document_object: Option<String>,
    pub mirror: Mirror,
    /// As of the last capture.
    pub listeners: Arc<HashMap<BackendNodeId, Listeners>>,
}

pub(crate) struct World {
    pub session: Session,
    /// Unique in its process only. The next process of the same session counts from 1 again.
    pub context: i64,
    unique_context: String,
    /// The page's own world. A process that Marlin joins late can report the two in either order.
    pub main_context: OnceLock<String>,
    pub frame_id: String,
    pub document: DocumentId,
    pub created: Instant,
    pub facts: Mutex<DocumentFacts>,
}

/// A node, as its own document's world sees it.
pub(crate) struct Handle {
    pub world: Arc<World>,
    pub key: NodeKey,
    pub object_id: String,
}

pub(crate) fn value(value: impl serde::Serialize) -> Argument {
    Argument::Value(serde_json::to_value(value).expect("arguments are plain data"))
}

impl World {
    pub fn new(session: Session, context: &ExecutionContext, main_context: Option<String>) -> Self {
        static DOCUMENTS: AtomicU64 = AtomicU64::new(1);
        Self {
            session,
            context: context.id,
            unique_context: context.unique_id.clone(),
            main_context: main_context.map(OnceLock::from).unwrap_or_default(),
            frame_id: context.aux_data.frame_id.clone(),
            document: DOCUMENTS.fetch_add(1, Ordering::Relaxed),
            created: Instant::now(),
            facts: Mutex::default(),
        }
    }

    fn invocation(&self, function: &str, arguments: Vec<Argument>) -> CallFunction {
        CallFunction {
            function_declaration: function.to_owned(),
            arguments,
            unique_context_id: Some(self.unique_context.clone()),
            await_promise: true,
            object_group: Some(HANDLES),
            ..CallFunction::default()
        }
    }

    /// Calls one of the functions in `page/`. Like every command, the call is sent before it is awaited.
    pub fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Vec<Argument>,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let called = self.session.send(CallFunction { return_by_value: true, ..self.invocation(function, arguments) });
        async move {
            serde_json::from_value(returned(called.await)?.value).map_err(|error| Error::Script(error.to_string()))
        }
    }

    pub fn call_no_reply(&self, function: &str) {
        self.call_no_reply_with(function, Vec::new());
    }

    pub fn call_no_reply_with(&self, function: &str, arguments: Vec<Argument>) {
        self.session.send_no_reply(self.invocation(function, arguments));
    }

    /// Calls a function that returns lists of nodes, and gives the browser's description of each.
    pub fn call_for_details(&self, function: &str) -> impl Future<Output = Result<Vec<Vec<Value>>>> + use<> {
        let serialization_options = Some(Serialization { serialization: "deep", max_depth: 2 });
        let called = self.session.send(CallFunction { serialization_options, ..self.invocation(function, Vec::new()) });
        async move {
            let items = |list: Value| match list {
                Value::Array(items) => items.into_iter().map(|mut item| item["value"].take()).collect(),
                _ => Vec::new(),
            };
            Ok(items(returned(called.await)?.deep_serialized_value["value"].take()).into_iter().map(items).collect())
        }
    }

    pub fn call_for_nodes(&self, function: &str) -> impl Future<Output = Result<Vec<Vec<BackendNodeId>>>> + use<> {
        let called = self.call_for_details(function);
        let ids =
            |nodes: Vec<Value>| nodes.iter().filter_map(|node| Some(node["backendNodeId"].as_i64()? as i32)).collect();
        async move { Ok(called.await?.into_iter().map(ids).collect()) }
    }

    pub async fn document_object(&self) -> Result<String> {
        if let Some(known) = self.facts.lock().document_object.clone() {
            return Ok(known);
        }
        // With no object group, the listeners come without their source.
        let find = Evaluate {
            expression: "document".into(),
            unique_context_id: self.main_context.get().cloned(),
            ..Evaluate::default()
        };
        let found = returned(self.session.send(find).await)?.object_id.ok_or(Error::DocumentReplaced)?;
        Ok(self.facts.lock().document_object.insert(found).clone())
    }

    pub async fn resolve(self: &Arc<Self>, node: BackendNodeId) -> Result<Handle> {
        let key = NodeKey { document: self.document, node };
        let object_id = self.object_of(key, Some(self.context)).await?;
        Ok(Handle { world: self.clone(), key, object_id })
    }

    /// Without a context, the object belongs to the page's own world.
    pub async fn object_of(&self, key: NodeKey, execution_context_id: Option<i64>) -> Result<String> {
        let resolve = ResolveNode { backend_node_id: key.node, object_group: Some(HANDLES), execution_context_id };
        match self.session.send(resolve).await {
            Ok(Resolved { object }) => object.object_id.ok_or(Error::Obstructed(key, Obstacle::Gone)),
            Err(marlin_cdp::Error::Refused { .. } | marlin_cdp::Error::Detached) => {
                Err(Error::Obstructed(key, Obstacle::Gone))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The element in `parent` that holds this world's frame.
    pub async fn owner_in(&self, parent: &World) -> Result<BackendNodeId> {
        if let Some(owner) = self.facts.lock().owner {
            return Ok(owner);
        }
        let owner = parent.session.send(GetFrameOwner { frame_id: self.frame_id.clone() }).await?.backend_node_id;
        Ok(*self.facts.lock().owner.insert(owner))
    }
}

/// Chromium refuses a call into our world only when that world has gone.
pub(crate) fn returned(
    reply: std::result::Result<Evaluated, marlin_cdp::Error>,
) -> Result<marlin_cdp::types::RemoteObject> {
    match reply {
        Ok(Evaluated { exception_details: Some(details), .. }) => Err(Error::Script(details.message())),
        Ok(Evaluated { result, .. }) => Ok(result),
        Err(marlin_cdp::Error::Refused { .. }) => Err(Error::DocumentReplaced),
        Err(error) => Err(error.into()),
    }
}

impl Handle {
    pub fn argument(&self) -> Argument {
        Argument::ObjectId(self.object_id.clone())
    }

    /// Calls a function with this node as its first argument.
    pub async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        rest: impl IntoIterator<Item = Argument>,
    ) -> Result<T> {
        match self.world.call(function, std::iter::once(self.argument()).chain(rest).collect()).await {
            Err(Error::DocumentReplaced) => Err(self.obstructed(Obstacle::Gone)),
            other => other,
        }
    }

    pub fn obstructed(&self, obstacle: Obstacle) -> Error {
        Error::Obstructed(self.key, obstacle)
    }
}

impl Tab {
    pub(crate) fn world_of(&self, key: NodeKey) -> Result<Arc<World>> {
        self.state.borrow().frames.world_of(key.document).ok_or(Error::Obstructed(key, Obstacle::Gone))
    }

    pub(crate) async fn resolve(&self, key: NodeKey) -> Result<Handle> {
        self.world_of(key)?.resolve(key.node).await
    }

    pub(crate) async fn top_world(&self) -> Arc<World> {
        self.until(|state| state.frames.top().world.clone()).await
    }

    pub(crate) fn worlds(&self) -> Vec<Arc<World>> {
        self.state.borrow().frames.worlds().cloned().collect()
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

    /// Lets the page free the objects that a call looked at.
    pub fn release_handles(&self) {
        self.sessions().iter().for_each(|session| session.send_no_reply(ReleaseObjectGroup { object_group: HANDLES }));
    }

    pub fn has_document(&self, document: DocumentId) -> bool {
        self.state.borrow().frames.world_of(document).is_some()
    }
}
