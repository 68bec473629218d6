//! The routes for tasks and chat, and what is sent to them.

use crate::answer::{Answer, Outcome, REQUEST_LIMIT};
use crate::http::{Door, Shared};
use crate::lines::stream;
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::{Extension, Json, Router};
use marlin_engine::tasks::{Message, Task};
use marlin_engine::{Caller, check_name};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

#[derive(Serialize, Deserialize)]
pub struct Order {
    /// What `/owner/interrupt` knows the work by.
    #[serde(default)]
    pub id: u64,
    /// A task file's content, or a message.
    text: String,
    agent: String,
    folder: Option<PathBuf>,
    /// A run's agent exists for that run only, and a chat forgets what was said before.
    is_new: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Excerpt {
    pub agent: Option<String>,
    pub last: Option<NonZero<usize>>,
}

/// The runs and chats that are at work, by the ids of their orders.
#[derive(Clone, Default)]
struct Orders(Arc<Mutex<HashMap<u64, CancellationToken>>>);

impl Orders {
    async fn while_listed<T>(&self, id: u64, cancel: CancellationToken, work: impl Future<Output = T>) -> T {
        self.0.lock().insert(id, cancel);
        let done = work.await;
        self.0.lock().remove(&id);
        done
    }
}

/// These need the owner's token.
pub fn owner_routes() -> Router<Arc<Door>> {
    let record = async |door: Shared, Json(Excerpt { agent, last })| -> Outcome {
        Ok(Answer::success("").with_data(door.engine.record(agent.as_deref(), last.map(NonZero::get)).await?))
    };
    Router::new()
        .route("/owner/run", post(run))
        .route("/owner/chat", post(chat))
        .route("/owner/record", post(record))
        .route("/owner/interrupt", post(interrupt))
        .layer(Extension(Orders::default()))
        .layer(DefaultBodyLimit::max(REQUEST_LIMIT))
}

async fn interrupt(Extension(Orders(orders)): Extension<Orders>, Json(id): Json<u64>) -> Answer {
    if let Some(cancel) = orders.lock().get(&id) {
        cancel.cancel();
    }
    Answer::success("")
}

async fn run(door: Shared, orders: Extension<Orders>, Json(order): Json<Order>) -> Outcome<Body> {
    let (task, caller) = (Task::parse(order.text.as_bytes())?, order.caller()?);
    Ok(stream(move |cancel, hear| async move {
        let running = door.engine.clone().run_task(task, caller, order.is_new, cancel.clone(), hear);
        orders.while_listed(order.id, cancel, running).await;
        Answer::success("")
    }))
}

async fn chat(door: Shared, orders: Extension<Orders>, Json(order): Json<Order>) -> Outcome<Body> {
    let caller = order.caller()?;
    let message = Message { text: order.text, tab: None, is_new: order.is_new };
    Ok(stream(move |cancel, hear| async move {
        let chatting = door.engine.clone().chat(caller, message, cancel.clone(), hear);
        let failure = orders.while_listed(order.id, cancel, chatting).await;
        failure.map_or(Answer::success(""), Answer::from)
    }))
}

impl Order {
    pub fn new(text: String, agent: String, is_new: bool) -> Self {
        let id = getrandom::u64().expect("the system has randomness");
        Self {
            id,
            text,
            agent,
            folder: std::env::current_dir().ok().filter(|folder| folder.to_str().is_some()),
            is_new,
        }
    }

    fn caller(&self) -> Outcome<Caller> {
        Ok(Caller { agent: check_name(&self.agent)?, working_folder: self.folder.clone() })
    }
}
