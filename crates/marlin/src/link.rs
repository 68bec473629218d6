//! A connection to a desk's daemon.

use crate::answer::{Answer, Outcome, ServerError};
use crate::state::{State, random_token, same_secret};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::http::request::Builder;
use hyper::{Request, header};
use marlin_engine::{Code, Desk};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::net::Ipv4Addr;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;

pub const GREETING_LIMIT: Duration = Duration::from_secs(3);
/// A little over the daemon's own limit for a call.
const CALL_LIMIT: Duration = Duration::from_secs(50);

const OTHER_VERSION: ServerError =
    ServerError::Daemon("the desk's daemon is of another version, so run `marlin stop`");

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
    /// `None` if the desk is not running. No token is sent until the other end has shown that it
    /// knows one.
    pub async fn open(desk: &Desk) -> Option<Self> {
        let state = State::read(desk)?;
        let greeting = async {
            let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, state.port))
                .await
                .ok()?;
            stream.set_nodelay(true).ok()?;
            let (sender, connection) =
                handshake(hyper_util::rt::TokioIo::new(stream)).await.ok()?;
            tokio::spawn(connection);
            let mut link = Self {
                sender,
                state,
                version: None,
            };
            let challenge = random_token();
            let health = link
                .send(
                    Request::get(format!("/health?challenge={challenge}")),
                    Vec::new(),
                )
                .await?;
            let health: Value = read_json(health, 4096).await?;
            link.version = health["version"].as_str()?.parse().ok();
            same_secret(health["proof"].as_str()?, &link.state.proof(&challenge)).then_some(link)
        };
        timeout(GREETING_LIMIT, greeting).await.ok().flatten()
    }

    pub fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    async fn send(&mut self, request: Builder, body: Vec<u8>) -> Option<Incoming> {
        let request = request
            .header(header::HOST, format!("127.0.0.1:{}", self.state.port))
            .body(body.into())
            .ok()?;
        self.sender.ready().await.ok()?;
        Some(self.sender.send_request(request).await.ok()?.into_body())
    }

    /// An answer that comes piece by piece, for as long as the work takes. Dropping it cancels the
    /// work.
    pub async fn stream(&mut self, request: Builder, body: Vec<u8>) -> Outcome<Incoming> {
        let is_for_owner = request
            .uri_ref()
            .is_some_and(|uri| uri.path().starts_with("/owner/"));
        let token = if is_for_owner {
            self.state.owner_token.clone()
        } else {
            self.state.client_token()
        };
        let request = request
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, format!("Bearer {token}"));
        Ok(self
            .send(request, body)
            .await
            .ok_or(ServerError::DaemonLost)?)
    }

    pub async fn ask(&mut self, request: Builder, body: Vec<u8>) -> Outcome {
        let asking = async { read_json(self.stream(request, body).await.ok()?, usize::MAX).await };
        let answer = timeout(CALL_LIMIT, asking).await;
        let answer: Option<Answer> =
            answer.map_err(|_| ServerError::Daemon("the desk's daemon does not answer"))?;
        let answer = answer.ok_or(ServerError::DaemonLost)?;
        // The daemon has proved to be this desk's, so it can only be one that has other routes or
        // tokens.
        if matches!(
            answer.known_code(),
            Some(Code::NotFound | Code::Unauthorized)
        ) {
            return Err(OTHER_VERSION.into());
        }
        Ok(answer)
    }

    /// An older daemon lacks tools and guards that this program promises. A newer one serves older
    /// clients.
    pub fn require_current(&self) -> Result<(), ServerError> {
        match self.version.clone() {
            Some(version) if version < crate::version::own_version() => {
                Err(ServerError::OldDaemon(version))
            }
            _ => Ok(()),
        }
    }

    /// The data of an answer to one of the owner's routes.
    pub async fn fetch<T: DeserializeOwned>(
        &mut self,
        request: Builder,
        body: Vec<u8>,
    ) -> Outcome<T> {
        let answer = self.ask(request, body).await?;
        if !answer.ok {
            return Err(answer);
        }
        let data = answer
            .data
            .and_then(|data| serde_json::from_value(*data).ok());
        Ok(data.ok_or(OTHER_VERSION)?)
    }
}
