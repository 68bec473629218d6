//! The routes for tasks and chat, and what is sent to them.

use crate::answer::{Answer, Outcome, REQUEST_LIMIT};
use crate::http::{Door, Shared};
use crate::lines::stream;
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::{Json, Router};
use marlin_engine::tasks::{Message, Task};
use marlin_engine::{Caller, check_name};
use serde::{Deserialize, Serialize};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Order {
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

/// These need the owner's token.
pub fn owner_routes() -> Router<Arc<Door>> {
    let record = async |door: Shared, Json(Excerpt { agent, last })| -> Outcome {
        Ok(Answer::success("").with_data(door.engine.record(agent.as_deref(), last.map(NonZero::get)).await?))
    };
    Router::new()
        .route("/owner/run", post(run))
        .route("/owner/chat", post(chat))
        .route("/owner/record", post(record))
        .layer(DefaultBodyLimit::max(REQUEST_LIMIT))
}

async fn run(door: Shared, Json(order): Json<Order>) -> Outcome<Body> {
    let (task, caller) = (Task::parse(order.text.as_bytes())?, order.caller()?);
    Ok(stream(move |cancel, hear| async move {
        door.engine.clone().run_task(task, caller, order.is_new, cancel, hear).await;
        Answer::success("")
    }))
}

async fn chat(door: Shared, Json(order): Json<Order>) -> Outcome<Body> {
    let caller = order.caller()?;
    let message = Message { text: order.text, tab: None, is_new: order.is_new };
    Ok(stream(move |cancel, hear| async move {
        let failure = door.engine.clone().chat(caller, message, cancel, hear).await;
        failure.map_or(Answer::success(""), Answer::from)
    }))
}

impl Order {
    pub fn new(text: String, agent: String, is_new: bool) -> Self {
        Self { text, agent, folder: std::env::current_dir().ok().filter(|folder| folder.to_str().is_some()), is_new }
    }

    fn caller(&self) -> Outcome<Caller> {
        Ok(Caller { agent: check_name(&self.agent)?, working_folder: self.folder.clone() })
    }
}
