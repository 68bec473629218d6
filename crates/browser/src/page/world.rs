//! Marlin's isolated world in one document, and handles to that document's nodes.

use crate::capture::cache::CaptureCache;
use crate::error::{Error, Obstacle, Result};
use crate::page::call::{Invocation, NodeRef, PageCall, plain_json};
use marlin_cdp::Session;
use marlin_cdp::commands::*;
use marlin_cdp::types::{BackendNodeId, ExecutionContext, RemoteObject, Serialization};
use marlin_snapshot::{DocumentId, NodeKey};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use tokio::time::Instant;

pub(crate) const WORLD_NAME: &str = "marlin";

/// The object group of handles to page objects. They are released at the end of each tool call.
pub(crate) const HANDLES: &str = "marlin";

/// What has been learnt about a document.
#[derive(Default)]
struct DocumentFacts {
    had_password: bool,
    had_secret: bool,
    is_edited: bool,
    /// The element that holds this frame.
    owner: Option<BackendNodeId>,
    /// The document, as the page's own world sees it.
    document_object: Option<String>,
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
    facts: Mutex<DocumentFacts>,
    /// It is kept here so that it goes when the document does.
    pub capture_cache: Mutex<CaptureCache>,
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
            capture_cache: Mutex::default(),
        }
    }

    /// Like every command, the call is sent at once, and not when it is first awaited.
    pub fn call<C: PageCall>(&self, call: C) -> impl Future<Output = Result<C::Reply>> + use<C> {
        let mut command = self.command_for(&call);
        if C::RETURNS_NODES {
            command.serialization_options = Some(Serialization {
                serialization: "deep",
                max_depth: 2,
            });
        } else {
            command.return_by_value = true;
        }
        let called = self.session.send(command);
        async move {
            let result = returned(called.await)?;
            parse_result(if C::RETURNS_NODES {
                plain_json(result.deep_serialized_value)
            } else {
                result.value
            })
        }
    }

    pub fn call_no_reply(&self, call: impl PageCall) {
        self.session.send_no_reply(self.command_for(&call));
    }

    fn command_for(&self, call: &impl PageCall) -> CallFunction {
        let invocation = Invocation::of(call);
        CallFunction {
            function_declaration: invocation.function,
            arguments: invocation.arguments,
            unique_context_id: Some(self.unique_context.clone()),
            await_promise: true,
            object_group: Some(HANDLES),
            ..CallFunction::default()
        }
    }

    /// Notes for good that a password has been in one of its fields. It is a secret unless an agent
    /// typed it.
    pub fn note_password(&self, is_secret: bool) {
        let mut facts = self.facts.lock();
        facts.had_password = true;
        facts.had_secret |= is_secret;
    }

    pub fn had_password(&self) -> bool {
        self.facts.lock().had_password
    }

    pub fn had_secret(&self) -> bool {
        self.facts.lock().had_secret
    }

    /// Whether somebody has typed here, and submitted no form since.
    pub fn is_edited(&self) -> bool {
        self.facts.lock().is_edited
    }

    pub fn set_edited(&self, is_edited: bool) {
        self.facts.lock().is_edited = is_edited;
    }

    /// The id of `document` in the page's own world.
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
        let found = returned(self.session.send(find).await)?
            .object_id
            .ok_or(Error::DocumentReplaced)?;
        self.facts.lock().document_object = Some(found.clone());
        Ok(found)
    }

    pub fn forget_document_object(&self) {
        self.facts.lock().document_object = None;
    }

    pub async fn resolve(self: &Arc<Self>, node: BackendNodeId) -> Result<Handle> {
        let key = NodeKey {
            document: self.document,
            node,
        };
        let object_id = self.object_of(key, Some(self.context)).await?;
        Ok(Handle {
            world: self.clone(),
            key,
            object_id,
        })
    }

    /// Without a context, the object belongs to the page's own world.
    pub async fn object_of(
        &self,
        key: NodeKey,
        execution_context_id: Option<i64>,
    ) -> Result<String> {
        let resolve = ResolveNode {
            backend_node_id: key.node,
            object_group: Some(HANDLES),
            execution_context_id,
        };
        match self.session.send(resolve).await {
            Ok(Resolved { object }) => object
                .object_id
                .ok_or(Error::Obstructed(key, Obstacle::Gone)),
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
        let owner = parent
            .session
            .send(GetFrameOwner {
                frame_id: self.frame_id.clone(),
            })
            .await?
            .backend_node_id;
        self.facts.lock().owner = Some(owner);
        Ok(owner)
    }
}

/// What a script returned. Chromium refuses a call into our world only when that world has gone.
pub(crate) fn returned(
    reply: std::result::Result<Evaluated, marlin_cdp::Error>,
) -> Result<RemoteObject> {
    match reply {
        Ok(Evaluated {
            exception_details: Some(details),
            ..
        }) => Err(Error::Script(details.message())),
        Ok(Evaluated { result, .. }) => Ok(result),
        Err(marlin_cdp::Error::Refused { .. }) => Err(Error::DocumentReplaced),
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn parse_result<T: DeserializeOwned>(result: Value) -> Result<T> {
    serde_json::from_value(result).map_err(|error| Error::Script(error.to_string()))
}

/// A node, as its own document's world sees it.
pub(crate) struct Handle {
    pub world: Arc<World>,
    pub key: NodeKey,
    object_id: String,
}

impl Handle {
    pub fn node(&self) -> NodeRef {
        NodeRef {
            object_id: self.object_id.clone(),
        }
    }

    /// Makes a call about this node. If its document has gone, the error says that the node has.
    pub async fn call<C: PageCall>(&self, call: C) -> Result<C::Reply> {
        match self.world.call(call).await {
            Err(Error::DocumentReplaced) => Err(self.obstructed(Obstacle::Gone)),
            other => other,
        }
    }

    pub fn obstructed(&self, obstacle: Obstacle) -> Error {
        Error::Obstructed(self.key, obstacle)
    }
}
