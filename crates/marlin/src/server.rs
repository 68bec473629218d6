//! What every route of a running desk shares, and who may use it.

use crate::answer::{Answer, Outcome, ServerError};
use crate::state::{self, random_token, same_secret};
use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use marlin_engine::{Code, Desk, Engine, Principal, check_name};
use marlin_tasks::Dispatcher;
use serde::{Deserialize, Serialize};
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub const CONSOLE_SOCKET: &str = "/console/socket";
pub const AGENT_HEADER: &str = "marlin-agent";
pub const FOLDER_HEADER: &str = "marlin-folder";
/// Milliseconds of a call that went on starting the desk.
pub const SPENT_HEADER: &str = "marlin-spent";
/// The command line and HTTP are one agent unless they give names.
pub const DEFAULT_AGENT: &str = "default";

pub struct Server {
    pub desk: Desk,
    pub state: state::State,
    pub engine: Engine,
    pub dispatcher: Dispatcher,
    pub keys: Keys,
    pub stop: CancellationToken,
}

pub type Shared = State<Arc<Server>>;

/// The console's keys. They last for one run of the daemon. Neither calls tools, and the agents'
/// token opens neither socket.
#[derive(Serialize, Deserialize)]
pub struct Keys {
    pub control: String,
    pub view: String,
    #[serde(skip)]
    panel: OnceLock<Pass>,
}

impl Keys {
    pub fn new() -> Self {
        Self {
            control: random_token(),
            view: random_token(),
            panel: OnceLock::new(),
        }
    }

    pub fn admit_panel(&self, origin: String, key: String) {
        self.panel.get_or_init(|| Pass { origin, key });
    }

    pub fn is_panel(&self, origin: &str, key: &str) -> bool {
        self.panel
            .get()
            .is_some_and(|pass| pass.origin == origin && same_secret(key, &pass.key))
    }

    fn is_panels_origin(&self, origin: &str) -> bool {
        self.panel.get().is_some_and(|pass| pass.origin == origin)
    }
}

/// What the side panel shows to be let in.
struct Pass {
    origin: String,
    key: String,
}

impl IntoResponse for Answer {
    /// Work that failed is still a call that was served.
    fn into_response(self) -> Response {
        let status = match self.known_code() {
            Some(Code::Unauthorized) => StatusCode::UNAUTHORIZED,
            Some(Code::Forbidden) => StatusCode::FORBIDDEN,
            Some(Code::UnknownTool | Code::NotFound) => StatusCode::NOT_FOUND,
            Some(Code::TooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
            _ if self.is_wrong_call() => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        };
        (status, [(header::CACHE_CONTROL, "no-store")], Json(self)).into_response()
    }
}

pub fn text_of<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

/// A page whose name resolves to this machine sends a foreign Host, and any other page a foreign
/// Origin.
pub async fn require_own_site(
    State((server, port)): State<(Arc<Server>, u16)>,
    request: Request,
    next: Next,
) -> Outcome<Response> {
    let is_own = |authority: &str| {
        ["127.0.0.1", "localhost"]
            .iter()
            .any(|host| authority.eq_ignore_ascii_case(&format!("{host}:{port}")))
    };
    if !text_of(request.headers(), "host").is_some_and(is_own) {
        return Err(ServerError::Forbidden("Host").into());
    } else if !text_of(request.headers(), "origin").is_none_or(|origin| {
        origin.strip_prefix("http://").is_some_and(is_own)
            || request.uri().path() == CONSOLE_SOCKET && server.keys.is_panels_origin(origin)
    }) {
        return Err(ServerError::Forbidden("Origin").into());
    }
    Ok(next.run(request).await)
}

/// Whose token a request has. Each may do all that the ones before it may.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Bearer {
    Agent,
    /// `marlin mcp`, `tool`, `run`, `record` or `chat`.
    OwnClient,
    Owner,
}

impl Server {
    pub fn bearer(&self, headers: &HeaderMap) -> Option<Bearer> {
        let (scheme, token) = text_of(headers, "authorization")?.split_once(' ')?;
        let is =
            |known: &str| scheme.eq_ignore_ascii_case("bearer") && same_secret(token.trim(), known);
        if is(&self.state.token) {
            Some(Bearer::Agent)
        } else if is(&self.state.client_token()) {
            Some(Bearer::OwnClient)
        } else {
            is(&self.state.owner_token).then_some(Bearer::Owner)
        }
    }

    /// Only Marlin's own clients are believed about their working folder, or any caller could claim
    /// the whole disk.
    pub fn principal(&self, headers: &HeaderMap, unnamed: &str) -> Outcome<Principal> {
        let agent = check_name(text_of(headers, AGENT_HEADER).unwrap_or(unnamed))?;
        if self.bearer(headers).ok_or(ServerError::Unauthorized)? == Bearer::Agent {
            return Ok(Principal::remote(agent));
        }
        let folder = text_of(headers, FOLDER_HEADER)
            .map(|folder| percent_encoding::percent_decode_str(folder).decode_utf8_lossy());
        Ok(local_principal(
            agent,
            folder.as_deref().map(std::path::Path::new),
        ))
    }
}

pub fn local_principal(agent: String, working_folder: Option<&std::path::Path>) -> Principal {
    Principal::local(
        agent,
        working_folder
            .filter(|folder| folder.is_absolute())
            .map(marlin_os::resolve_links),
    )
}

/// A port that is taken means the next free one.
pub async fn listen(first: u16) -> io::Result<TcpListener> {
    for port in (first..=u16::MAX).take(100) {
        if let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            return Ok(listener);
        }
    }
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await
}
