//! Calls tools on a desk from another process.

use crate::answer::{Answer, REQUEST_LIMIT, ServerError};
use crate::launcher;
use crate::link::{GREETING_LIMIT, Link};
use crate::server::{AGENT_HEADER, FOLDER_HEADER, SPENT_HEADER};
use crate::state::State;
use hyper::Request;
use hyper::body::Incoming;
use marlin_engine::Desk;
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::time::Instant;

/// Calls tools as one agent, and starts the desk when it is not running.
pub struct Client {
    desk: Desk,
    agent: String,
    idle: Mutex<Vec<Link>>,
    /// For an agent that ends with this process: the token of the daemon that knows so, and the
    /// connection by which it does.
    lease: Option<Mutex<(String, Option<Incoming>)>>,
}

impl Client {
    pub fn new(desk: Desk, agent: String) -> Self {
        Self {
            desk,
            agent,
            idle: Mutex::default(),
            lease: None,
        }
    }

    /// One whose tabs are freed when this process ends, even if it is killed.
    pub fn nameless(desk: Desk) -> Self {
        Self {
            lease: Some(Mutex::default()),
            ..Self::new(desk, format!("mcp-{}", std::process::id()))
        }
    }

    async fn renew_lease(&self, state: &State) {
        let Some(lease) = &self.lease else { return };
        if std::mem::replace(&mut lease.lock().0, state.token.clone()) == state.token {
            return;
        }
        if let Some(mut link) = Link::open(&self.desk).await {
            let held = link
                .stream(
                    Request::get(format!("/client/agents/{}", self.agent)),
                    Vec::new(),
                )
                .await;
            lease.lock().1 = held.ok();
        }
    }

    /// Dropping the future closes its connection, which cancels the call.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Answer {
        let began = Instant::now();
        let calling = async {
            let body = serde_json::to_vec(arguments).map_err(ServerError::BadJson)?;
            if body.len() > REQUEST_LIMIT {
                return Err(ServerError::TooLarge.into());
            }
            marlin_tasks::check_call(tool, arguments)?;
            let mut link = match self.idle_link() {
                Some(link) => link,
                None => launcher::connect_or_start(&self.desk).await?,
            };
            self.renew_lease(&link.state).await;
            let folder = std::env::current_dir().unwrap_or_default();
            let folder =
                utf8_percent_encode(&folder.to_string_lossy(), NON_ALPHANUMERIC).to_string();
            let request = Request::post(format!("/tools/{tool}"))
                .header(AGENT_HEADER, &self.agent)
                .header(FOLDER_HEADER, folder);
            let request = request.header(SPENT_HEADER, began.elapsed().as_millis() as u64);
            // A kept connection does not show that its daemon has been suspended.
            let waking = async {
                tokio::time::sleep(GREETING_LIMIT).await;
                drop(launcher::find(&self.desk).await);
                std::future::pending().await
            };
            let answer = tokio::select! {
                answer = link.ask(request, body) => answer?,
                never = waking => never,
            };
            self.idle.lock().push(link);
            Ok(answer)
        };
        calling.await.unwrap_or_else(|failure| failure)
    }

    fn idle_link(&self) -> Option<Link> {
        let mut idle = self.idle.lock();
        idle.retain(|link| !link.is_closed());
        idle.pop()
    }

    /// Frees a nameless agent's tabs before this process ends, so that the next client finds them
    /// free.
    pub async fn leave(&self) {
        if self.lease.is_some()
            && let Some(mut link) = Link::open(&self.desk).await
        {
            drop(
                link.ask(
                    Request::delete(format!("/client/agents/{}", self.agent)),
                    Vec::new(),
                )
                .await,
            );
        }
    }
}
