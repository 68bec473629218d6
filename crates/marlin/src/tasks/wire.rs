//! Both ends of the routes for tasks and chat. Long work answers with one event a line, and then an [`Answer`].

use crate::answer::{Answer, DoorError, Outcome, REQUEST_LIMIT};
use crate::http::{Door, Shared};
use crate::launcher;
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::{Json, Router};
use http_body_util::BodyExt;
use hyper::Request;
use marlin_engine::tasks::{Event, Message, Task};
use marlin_engine::{Caller, Desk, check_name};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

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

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Event(Box<Event>),
    Last(Answer),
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

/// The work is cancelled when the client goes.
fn stream<F>(work: impl FnOnce(CancellationToken, Box<dyn Fn(Event) + Send + Sync>) -> F) -> Body
where
    F: Future<Output = Answer> + Send + 'static,
{
    let (cancel, (sender, mut lines)) = (CancellationToken::new(), mpsc::unbounded_channel());
    let events = sender.clone();
    let working = work(cancel.clone(), Box::new(move |event| drop(events.send(Line::Event(event.into())))));
    tokio::spawn(async move { sender.send(Line::Last(working.await)).is_ok() });
    let guard = cancel.drop_guard();
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let _lives_as_long_as_the_body = &guard;
        lines
            .poll_recv(context)
            .map(|line| line.map(|line| Ok::<_, Infallible>(format!("{}\n", serde_json::json!(line)))))
    }))
}

impl Order {
    pub fn new(text: String, agent: String, is_new: bool) -> Self {
        Self { text, agent, folder: std::env::current_dir().ok().filter(|folder| folder.to_str().is_some()), is_new }
    }

    fn caller(&self) -> Outcome<Caller> {
        Ok(Caller { agent: check_name(&self.agent)?, working_folder: self.folder.clone() })
    }

    /// Starts the desk if need be. Dropping the future cancels the work.
    pub async fn follow(&self, desk: &Desk, route: &str, mut hear: impl FnMut(Event) -> Outcome<()>) -> Outcome<()> {
        let mut link = launcher::connect_or_start(desk).await?;
        let mut body = link.stream(Request::post(route), serde_json::json!(self).to_string().into()).await?;
        let mut unread = Vec::new();
        loop {
            let frame = body.frame().await.and_then(Result::ok);
            // A refusal is one answer with no line end.
            unread.extend(frame.as_ref().map_or(&b"\n"[..], |frame| frame.data_ref().map_or(&[], |data| data)));
            while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                match serde_json::from_slice(unread.drain(..=end).as_slice()).map_err(|_| DoorError::DaemonLost)? {
                    Line::Event(event) => hear(*event)?,
                    Line::Last(answer) => return if answer.ok { Ok(()) } else { Err(answer) },
                }
            }
        }
    }
}
