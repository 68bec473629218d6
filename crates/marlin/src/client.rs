//! Talks to a desk's daemon.

use crate::answer::{Answer, DoorError, Outcome, REQUEST_LIMIT};
use crate::http::{AGENT_HEADER, FOLDER_HEADER};
use crate::launcher;
use crate::state::{State, random_token, same_secret};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::http::request::Builder;
use hyper::{Request, header};
use marlin_engine::Desk;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::net::Ipv4Addr;
use std::sync::Mutex;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;

const GREETING_LIMIT: Duration = Duration::from_secs(3);
/// A little over the daemon's own limit for a call.
const CALL_LIMIT: Duration = Duration::from_secs(50);

/// A connection whose other end has proved to be this desk's daemon.
pub struct Link {
    sender: SendRequest<Full<Bytes>>,
    pub state: State,
}

impl Link {
    /// `None` if the desk is not running. No token is sent until the other end has shown that it knows one.
    pub async fn open(desk: &Desk) -> Option<Self> {
        let state = State::read(desk)?;
        let greeting = async {
            let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, state.port)).await.ok()?;
            stream.set_nodelay(true).ok()?;
            let (sender, connection) = handshake(hyper_util::rt::TokioIo::new(stream)).await.ok()?;
            tokio::spawn(connection);
            let (mut link, challenge) = (Self { sender, state }, random_token());
            let health =
                link.exchange(Request::get(format!("/health?challenge={challenge}")), Vec::new(), 4096).await?;
            let health: Value = serde_json::from_slice(&health).ok()?;
            same_secret(health["proof"].as_str()?, &link.state.proof(&challenge)).then_some(link)
        };
        timeout(GREETING_LIMIT, greeting).await.ok().flatten()
    }

    async fn exchange(&mut self, request: Builder, body: Vec<u8>, limit: usize) -> Option<Bytes> {
        let request = request.header(header::HOST, format!("127.0.0.1:{}", self.state.port)).body(body.into()).ok()?;
        self.sender.ready().await.ok()?;
        let response = self.sender.send_request(request).await.ok()?;
        Some(Limited::new(response.into_body(), limit).collect().await.ok()?.to_bytes())
    }

    pub async fn ask(&mut self, request: Builder, body: Vec<u8>) -> Outcome {
        let request = request
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, format!("Bearer {}", self.state.owner_token));
        let answer = timeout(CALL_LIMIT, self.exchange(request, body, usize::MAX)).await;
        let answer = answer.map_err(|_| DoorError::Daemon("the desk's daemon does not answer"))?;
        Ok(answer.and_then(|json| serde_json::from_slice(&json).ok()).ok_or(DoorError::DaemonLost)?)
    }

    /// The data of an answer to one of the owner's routes.
    pub async fn fetch<T: DeserializeOwned>(&mut self, request: Builder, body: Vec<u8>) -> Outcome<T> {
        let data = self.ask(request, body).await?.data.and_then(|data| serde_json::from_value(*data).ok());
        Ok(data.ok_or(DoorError::Daemon("the desk's daemon is of another version, so run `marlin stop`"))?)
    }
}

/// Calls tools as one agent, and starts the desk when it is not running.
pub struct Client {
    desk: Desk,
    agent: String,
    idle: Mutex<Vec<Link>>,
}

impl Client {
    pub fn new(desk: Desk, agent: String) -> Self {
        Self { desk, agent, idle: Mutex::default() }
    }

    /// Dropping the future closes its connection, which cancels the call.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Answer {
        let calling = async {
            let body = serde_json::to_vec(arguments).map_err(DoorError::BadJson)?;
            if body.len() > REQUEST_LIMIT {
                return Err(DoorError::TooLarge.into());
            }
            marlin_engine::check_call(tool, arguments)?;
            let mut link = match self.idle_link() {
                Some(link) => link,
                None => launcher::connect_or_start(&self.desk).await?,
            };
            let folder = std::env::current_dir().unwrap_or_default();
            let folder = utf8_percent_encode(&folder.to_string_lossy(), NON_ALPHANUMERIC).to_string();
            let request =
                Request::post(format!("/tools/{tool}")).header(AGENT_HEADER, &self.agent).header(FOLDER_HEADER, folder);
            let answer = link.ask(request, body).await?;
            self.idle.lock().expect("no holder panics").push(link);
            Ok(answer)
        };
        calling.await.unwrap_or_else(|failure| failure)
    }

    fn idle_link(&self) -> Option<Link> {
        let mut idle = self.idle.lock().expect("no holder panics");
        idle.retain(|link| !link.sender.is_closed());
        idle.pop()
    }

    /// Frees this agent's tabs for others.
    pub async fn leave(&self) {
        if let Some(mut link) = Link::open(&self.desk).await {
            drop(link.ask(Request::delete(format!("/owner/agents/{}", self.agent)), Vec::new()).await);
        }
    }
}
