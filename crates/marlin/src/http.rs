//! The HTTP door, on 127.0.0.1 only.

use crate::answer::{Answer, DoorError, Outcome, REQUEST_LIMIT, parse_arguments};
use crate::console::{self, Keys};
use crate::state::{self, same_secret};
use crate::{VERSION, mcp};
use axum::body::Body;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use marlin_engine::{Caller, Desk, Engine, check_name};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

pub const AGENT_HEADER: &str = "marlin-agent";
pub const FOLDER_HEADER: &str = "marlin-folder";
/// Milliseconds of a call that went on starting the desk.
pub const SPENT_HEADER: &str = "marlin-spent";
/// The command line and HTTP are one agent unless they give names.
pub const DEFAULT_AGENT: &str = "default";

pub struct Door {
    pub desk: Desk,
    pub state: state::State,
    pub engine: Arc<Engine>,
    pub keys: Keys,
    pub stop: CancellationToken,
}

pub type Shared = State<Arc<Door>>;

pub fn router(door: Arc<Door>) -> Router {
    let for_agents = Router::new()
        .route("/tools", get(async || Json(json!({ "tools": mcp::tool_list() }))))
        .route("/tools/{name}", post(call_tool))
        .route_service("/mcp", mcp::http_service(door.clone()))
        .route_layer(from_fn_with_state(door.clone(), require_agent));
    let for_the_owner = Router::new()
        .route("/owner/status", get(async |door: Shared| Answer::success("").with_data(door.engine.status().await)))
        .route("/owner/keys", get(async |door: Shared| Answer::success("").with_data(&door.keys)))
        .route("/owner/approvals", get(async |door: Shared| Answer::success("").with_data(door.engine.cards())))
        .route("/owner/approvals/{id}", post(answer_card))
        .route(
            "/owner/check",
            post(async |door: Shared, Json(account)| Answer::from(door.engine.check_account(account).await)),
        )
        .route("/owner/extensions", post(crate::commands::extension::serve))
        .route("/owner/stop", post(stop))
        .route("/owner/agents/{name}", delete(release).get(lease))
        .route("/owner/sites", post(crate::commands::site::serve))
        .merge(crate::tasks::owner_routes())
        .merge(crate::install::owner_routes())
        .route_layer(from_fn_with_state(door.clone(), require_owner));
    let no_route = async || Answer::from(DoorError::NoRoute);
    Router::new()
        .route("/health", get(health))
        .merge(console::routes())
        .merge(crate::install::open_routes())
        .merge(for_agents)
        .merge(for_the_owner)
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(from_fn_with_state((door.clone(), door.state.port), require_own_site))
        .with_state(door)
}

impl IntoResponse for Answer {
    /// Work that failed is still a call that was served.
    fn into_response(self) -> Response {
        let status = match self.code.as_deref() {
            Some("unauthorized") => StatusCode::UNAUTHORIZED,
            Some("forbidden") => StatusCode::FORBIDDEN,
            Some("unknown_tool" | "not_found") => StatusCode::NOT_FOUND,
            Some("too_large") => StatusCode::PAYLOAD_TOO_LARGE,
            _ if self.is_wrong_call() => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        };
        (status, [(header::CACHE_CONTROL, "no-store")], Json(self)).into_response()
    }
}

pub fn text_of<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A page whose name resolves to this machine sends a foreign Host, and any other page a foreign Origin.
pub async fn require_own_site(
    State((door, port)): State<(Arc<Door>, u16)>,
    request: Request,
    next: Next,
) -> Outcome<Response> {
    let is_own = |authority: &str| {
        ["127.0.0.1", "localhost"].iter().any(|host| authority.eq_ignore_ascii_case(&format!("{host}:{port}")))
    };
    if !text_of(request.headers(), "host").is_some_and(is_own) {
        return Err(DoorError::Forbidden("Host").into());
    } else if !text_of(request.headers(), "origin").is_none_or(|origin| {
        origin.strip_prefix("http://").is_some_and(is_own)
            || console::panel::admits(&door, origin, request.uri().path())
    }) {
        return Err(DoorError::Forbidden("Origin").into());
    }
    Ok(next.run(request).await)
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = text_of(headers, "authorization").and_then(|value| value.split_once(' '));
    given.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && same_secret(given.trim(), token))
}

async fn require_agent(door: Shared, request: Request, next: Next) -> Outcome<Response> {
    if ![&door.state.token, &door.state.owner_token].iter().any(|token| bears(request.headers(), token)) {
        return Err(DoorError::Unauthorized.into());
    }
    let (parts, body) = request.into_parts();
    let declared = text_of(&parts.headers, "content-length").and_then(|length| length.parse::<usize>().ok());
    if declared > Some(REQUEST_LIMIT) {
        // A client that waits for leave to send gets none.
        if !parts.headers.contains_key(header::EXPECT) {
            tokio::spawn(discard(body));
        }
        return Err(DoorError::TooLarge.into());
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// A client that is still sending would see a broken connection in place of the refusal.
async fn discard(body: Body) {
    drop(tokio::time::timeout(Duration::from_secs(5), body.into_data_stream().all(async |chunk| chunk.is_ok())).await);
}

async fn require_owner(door: Shared, request: Request, next: Next) -> Outcome<Response> {
    if !bears(request.headers(), &door.state.owner_token) {
        return Err(DoorError::Forbidden("token").into());
    }
    Ok(next.run(request).await)
}

#[derive(Deserialize)]
struct Greeting {
    challenge: Option<String>,
}

async fn health(door: Shared, greeting: Query<Greeting>) -> Json<Value> {
    let mut health = json!({ "ok": true, "desk": door.desk.name, "version": VERSION });
    if let Some(challenge) = &greeting.challenge {
        health["proof"] = door.state.proof(challenge).into();
    }
    Json(health)
}

impl Door {
    /// Only Marlin's own clients are believed about their working folder, or any caller could claim the whole disk.
    pub fn caller(&self, headers: &HeaderMap, unnamed: &str) -> Outcome<Caller> {
        let folder = text_of(headers, FOLDER_HEADER).filter(|_| bears(headers, &self.state.owner_token));
        let folder =
            folder.map(|folder| percent_encoding::percent_decode_str(folder).decode_utf8_lossy().into_owned().into());
        Ok(Caller { agent: check_name(text_of(headers, AGENT_HEADER).unwrap_or(unnamed))?, working_folder: folder })
    }
}

async fn call_tool(door: Shared, Path(name): Path<String>, headers: HeaderMap, body: Body) -> Outcome {
    let (mut chunks, mut json) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        json.extend_from_slice(&chunk.map_err(std::io::Error::other)?);
        if json.len() > REQUEST_LIMIT {
            tokio::spawn(discard(Body::from_stream(chunks)));
            return Err(DoorError::TooLarge.into());
        }
    }
    let spent = text_of(&headers, SPENT_HEADER)
        .and_then(|spent| spent.parse().ok())
        .map_or(Duration::ZERO, Duration::from_millis);
    Ok(door
        .engine
        .call_after(door.caller(&headers, DEFAULT_AGENT)?, &name, parse_arguments(&json)?, spent)
        .await
        .into())
}

async fn stop(door: Shared) -> Answer {
    door.stop.cancel();
    Answer::success("")
}

async fn release(door: Shared, Path(name): Path<String>) -> Answer {
    door.engine.release(&name);
    Answer::success("")
}

/// An answer that never ends. When its client goes, however that happens, the agent is released.
async fn lease(door: Shared, Path(name): Path<String>) -> Body {
    crate::lines::stream::<(), _>(async move |gone, _| {
        if door.stop.run_until_cancelled(gone.cancelled()).await.is_some() && !door.stop.is_cancelled() {
            door.engine.release(&name);
        }
        Answer::success("")
    })
}

async fn answer_card(door: Shared, Path(id): Path<String>, Json(response): Json<marlin_engine::Response>) -> Answer {
    Answer::success("").with_data(door.engine.answer_card(&id, response))
}
