//! Talks to a desk's daemon.

use crate::answer::{Answer, DoorError, Outcome, REQUEST_LIMIT};
use crate::http::{AGENT_HEADER, FOLDER_HEADER, SPENT_HEADER};
use crate::launcher;
use crate::state::{State, random_token, same_secret};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::http::request::Builder;
use hyper::{Request, header};
use marlin_engine::Desk;
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};
use tokio::net::TcpStream;
use tokio::time::timeout;

const GREETING_LIMIT: Duration = Duration::from_secs(3);
/// A little over the daemon's own limit for a call.
const CALL_LIMIT: Duration = Duration::from_secs(50);

/// A connection whose other end has proved to be this desk's daemon.
pub struct Link {
    sender: SendRequest<Full<Bytes>>,
    pub state: State,
    version: Option<semver::Version>,
}

async fn read_json<T: DeserializeOwned>(body: Incoming, limit: usize) -> Option<T> {
    serde_json::from_slice(&Limited::new(body, limit).collect().await.ok()?.to_bytes()).ok()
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
            let (mut link, challenge) = (Self { sender, state, version: None }, random_token());
            let health = link.send(Request::get(format!("/health?challenge={challenge}")), Vec::new()).await?;
            let health: Value = read_json(health, 4096).await?;
            link.version = health["version"].as_str()?.parse().ok();
            same_secret(health["proof"].as_str()?, &link.state.proof(&challenge)).then_some(link)
        };
        timeout(GREETING_LIMIT, greeting).await.ok().flatten()
    }

    async fn send(&mut self, request: Builder, body: Vec<u8>) -> Option<Incoming> {
        let request = request.header(header::HOST, format!("127.0.0.1:{}", self.state.port)).body(body.into()).ok()?;
        self.sender.ready().await.ok()?;
        Some(self.sender.send_request(request).await.ok()?.into_body())
    }

    /// An answer that comes piece by piece, for as long as the work takes. Dropping it cancels the work.
    pub async fn stream(&mut self, request: Builder, body: Vec<u8>) -> Outcome<Incoming> {
        let request = request
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, format!("Bearer {}", self.state.owner_token));
        Ok(self.send(request, body).await.ok_or(DoorError::DaemonLost)?)
    }

    pub async fn ask(&mut self, request: Builder, body: Vec<u8>) -> Outcome {
        let asking = async { read_json(self.stream(request, body).await.ok()?, usize::MAX).await };
        let answer = timeout(CALL_LIMIT, asking).await;
        Ok(answer.map_err(|_| DoorError::Daemon("the desk's daemon does not answer"))?.ok_or(DoorError::DaemonLost)?)
    }

    /// An older daemon lacks tools and guards that this program promises. A newer one serves older clients.
    pub fn require_current(&self) -> Result<(), DoorError> {
        match self.version.clone() {
            Some(version) if version < crate::install::own_version() => Err(DoorError::OldDaemon(version)),
            _ => Ok(()),
        }
    }

    /// The data of an answer to one of the owner's routes.
    pub async fn fetch<T: DeserializeOwned>(&mut self, request: Builder, body: Vec<u8>) -> Outcome<T> {
        let answer = self.ask(request, body).await?;
        if !answer.ok && answer.code.as_deref() != Some("not_found") {
            return Err(answer);
        }
        let data = answer.data.and_then(|data| serde_json::from_value(*data).ok());
        Ok(data.ok_or(DoorError::Daemon("the desk's daemon is of another version, so run `marlin stop`"))?)
    }
}

/// Calls tools as one agent, and starts the desk when it is not running.
pub struct Client {
    desk: Desk,
    agent: String,
    idle: Mutex<Vec<Link>>,
    /// For an agent that ends with this process: the token of the daemon that knows so, and the connection by which it does.
    lease: Option<Mutex<(String, Option<Incoming>)>>,
}

impl Client {
    pub fn new(desk: Desk, agent: String) -> Self {
        Self { desk, agent, idle: Mutex::default(), lease: None }
    }

    /// One whose tabs are freed when this process ends, even if it is killed.
    pub fn nameless(desk: Desk) -> Self {
        Self { lease: Some(Mutex::default()), ..Self::new(desk, format!("mcp-{}", std::process::id())) }
    }

    async fn renew_lease(&self, state: &State) {
        let Some(lease) = &self.lease else { return };
        if std::mem::replace(&mut lease.lock().0, state.token.clone()) == state.token {
            return;
        }
        if let Some(mut link) = Link::open(&self.desk).await {
            let held = link.stream(Request::get(format!("/owner/agents/{}", self.agent)), Vec::new()).await;
            lease.lock().1 = held.ok();
        }
    }

    /// Dropping the future closes its connection, which cancels the call.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Answer {
        let began = Instant::now();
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
            self.renew_lease(&link.state).await;
            let folder = std::env::current_dir().unwrap_or_default();
            let folder = utf8_percent_encode(&folder.to_string_lossy(), NON_ALPHANUMERIC).to_string();
            let request =
                Request::post(format!("/tools/{tool}")).header(AGENT_HEADER, &self.agent).header(FOLDER_HEADER, folder);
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
        idle.retain(|link| !link.sender.is_closed());
        idle.pop()
    }

    /// Frees a nameless agent's tabs before this process ends, so that the next client finds them free.
    pub async fn leave(&self) {
        if self.lease.is_some()
            && let Some(mut link) = Link::open(&self.desk).await
        {
            drop(link.ask(Request::delete(format!("/owner/agents/{}", self.agent)), Vec::new()).await);
        }
    }
}
