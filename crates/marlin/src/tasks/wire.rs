//! The routes for tasks and chat, and what is sent to them.

use crate::answer::{Answer, Outcome, REQUEST_LIMIT};
use crate::lines::stream;
use crate::server::{Server, Shared, local_principal};
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::{Extension, Json, Router};
use futures_util::future::Either;
use marlin_engine::{Principal, check_name};
use marlin_tasks::{Message, RowsRun, Template, Values, read_rows};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

#[derive(Serialize, Deserialize)]
pub struct Order {
    /// What `/client/interrupt` knows the work by.
    #[serde(default)]
    pub id: u64,
    /// A task file's content, or a message.
    text: String,
    agent: String,
    folder: Option<PathBuf>,
    /// A run's agent exists for that run only, and a chat forgets what was said before.
    is_new: bool,
    #[serde(default)]
    values: Values,
    rows: Option<Table>,
}

/// A CSV file, to run a task for each of its rows.
#[derive(Serialize, Deserialize)]
pub struct Table {
    pub path: PathBuf,
    pub content: String,
    /// Where its ledger is.
    pub folder: PathBuf,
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
    async fn while_listed<T>(
        &self,
        id: u64,
        cancel: CancellationToken,
        work: impl Future<Output = T>,
    ) -> T {
        self.0.lock().insert(id, cancel);
        let done = work.await;
        self.0.lock().remove(&id);
        done
    }
}

/// These need the token of Marlin's own clients.
pub fn client_routes() -> Router<Arc<Server>> {
    let record = async |server: Shared, Json(Excerpt { agent, last })| -> Outcome {
        Ok(Answer::success("").with_data(
            server
                .dispatcher
                .recording(agent.as_deref(), last.map(NonZero::get))
                .await?,
        ))
    };
    Router::new()
        .route("/client/run", post(run))
        .route("/client/chat", post(chat))
        .route("/client/record", post(record))
        .route("/client/interrupt", post(interrupt))
        .layer(Extension(Orders::default()))
        .layer(DefaultBodyLimit::max(REQUEST_LIMIT))
}

async fn interrupt(Extension(Orders(orders)): Extension<Orders>, Json(id): Json<u64>) -> Answer {
    if let Some(cancel) = orders.lock().get(&id) {
        cancel.cancel();
    }
    Answer::success("")
}

async fn run(server: Shared, orders: Extension<Orders>, Json(order): Json<Order>) -> Outcome<Body> {
    let template = Template::parse(order.text.as_bytes())?;
    let principal = order.principal()?;
    let work = match order.rows {
        Some(Table {
            path,
            content,
            folder,
        }) => {
            let session = server.engine.session(principal.clone());
            session.check_download(&path).await?;
            let rows = read_rows(content.as_bytes(), &template, &order.values)?;
            Either::Left(RowsRun {
                template,
                rows,
                folder,
            })
        }
        None => Either::Right(template.fill(&order.values)?),
    };
    Ok(stream(move |cancel, on_event| async move {
        let dispatcher = &server.dispatcher;
        let token = cancel.clone();
        let running = async {
            match work {
                Either::Left(rows) => {
                    dispatcher
                        .run_rows(rows, principal, order.is_new, token, on_event)
                        .await
                }
                Either::Right(task) => {
                    dispatcher
                        .run_task(task, principal, order.is_new, token, on_event)
                        .await
                }
            }
        };
        orders.while_listed(order.id, cancel, running).await;
        Answer::success("")
    }))
}

async fn chat(
    server: Shared,
    orders: Extension<Orders>,
    Json(order): Json<Order>,
) -> Outcome<Body> {
    let principal = order.principal()?;
    let message = Message {
        text: order.text,
        tab: None,
        is_new: order.is_new,
    };
    Ok(stream(move |cancel, on_event| async move {
        let chatting = server
            .dispatcher
            .chat(principal, message, cancel.clone(), on_event);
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
            folder: std::env::current_dir()
                .ok()
                .filter(|folder| folder.to_str().is_some()),
            is_new,
            values: Values::new(),
            rows: None,
        }
    }

    pub fn with_values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    pub fn with_rows(self, table: Table) -> Self {
        Self {
            rows: Some(table),
            ..self
        }
    }

    fn principal(&self) -> Outcome<Principal> {
        Ok(local_principal(
            check_name(&self.agent)?,
            self.folder.as_deref(),
        ))
    }
}
