//! The HTTP server, on 127.0.0.1 only.

use crate::answer::{Answer, Outcome, REQUEST_LIMIT, ServerError, parse_arguments};
use crate::server::{
    Bearer, DEFAULT_AGENT, SPENT_HEADER, Server, Shared, require_own_site, text_of,
};
use crate::version::VERSION;
use crate::{console, mcp};
use axum::body::Body;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

pub fn router(server: Arc<Server>) -> Router {
    let for_agents = Router::new()
        .route(
            "/tools",
            get(async || Json(json!({ "tools": mcp::tool_list() }))),
        )
        .route("/tools/{name}", post(call_tool))
        .route_service("/mcp", mcp::http_service(server.clone()))
        .route_layer(from_fn_with_state(server.clone(), require_agent));
    let for_own_clients = Router::new()
        .route("/client/agents/{name}", delete(release).get(lease))
        .merge(crate::tasks::client_routes())
        .route_layer(from_fn_with_state(
            (server.clone(), Bearer::OwnClient),
            require,
        ));
    let for_the_owner = Router::new()
        .route(
            "/owner/status",
            get(async |server: Shared| Answer::success("").with_data(server.engine.status().await)),
        )
        .route(
            "/owner/keys",
            get(async |server: Shared| Answer::success("").with_data(&server.keys)),
        )
        .route(
            "/owner/approvals",
            get(async |server: Shared| {
                Answer::success("").with_data(server.engine.for_owner().approvals().cards())
            }),
        )
        .route("/owner/approvals/{id}", post(answer_card))
        .route(
            "/owner/check",
            post(async |server: Shared, Json(account)| {
                Answer::from(server.dispatcher.check_account(account).await)
            }),
        )
        .route("/owner/extensions", post(crate::commands::extension::serve))
        .route("/owner/stop", post(stop))
        .route("/owner/sites", post(crate::commands::site::serve))
        .route("/owner/sites/import", crate::commands::site::import_route())
        .merge(crate::install::owner_routes())
        .route_layer(from_fn_with_state((server.clone(), Bearer::Owner), require));
    let no_route = async || Answer::from(ServerError::NoRoute);
    Router::new()
        .route("/health", get(health))
        .merge(console::routes())
        .merge(crate::install::open_routes())
        .merge(for_agents)
        .merge(for_own_clients)
        .merge(for_the_owner)
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(from_fn_with_state(
            (server.clone(), server.state.port),
            require_own_site,
        ))
        .with_state(server)
}

async fn require_agent(server: Shared, request: Request, next: Next) -> Outcome<Response> {
    if server.bearer(request.headers()).is_none() {
        return Err(ServerError::Unauthorized.into());
    }
    let (parts, body) = request.into_parts();
    let declared =
        text_of(&parts.headers, "content-length").and_then(|length| length.parse::<usize>().ok());
    if declared > Some(REQUEST_LIMIT) {
        // A client that waits for leave to send gets none.
        if !parts.headers.contains_key(header::EXPECT) {
            tokio::spawn(discard(body));
        }
        return Err(ServerError::TooLarge.into());
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// A client that is still sending would see a broken connection in place of the refusal.
async fn discard(body: Body) {
    drop(
        tokio::time::timeout(
            Duration::from_secs(5),
            body.into_data_stream().all(async |chunk| chunk.is_ok()),
        )
        .await,
    );
}

async fn require(
    State((server, least)): State<(Arc<Server>, Bearer)>,
    request: Request,
    next: Next,
) -> Outcome<Response> {
    if server.bearer(request.headers()) < Some(least) {
        return Err(ServerError::Forbidden("token").into());
    }
    Ok(next.run(request).await)
}

#[derive(Deserialize)]
struct Greeting {
    challenge: Option<String>,
}

async fn health(server: Shared, greeting: Query<Greeting>) -> Json<Value> {
    let mut health = json!({ "ok": true, "desk": server.desk.name, "version": VERSION });
    if let Some(challenge) = &greeting.challenge {
        health["proof"] = server.state.proof(challenge).into();
    }
    Json(health)
}

async fn call_tool(
    server: Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Outcome {
    let mut chunks = body.into_data_stream();
    let mut json = Vec::new();
    while let Some(chunk) = chunks.next().await {
        json.extend_from_slice(&chunk.map_err(std::io::Error::other)?);
        if json.len() > REQUEST_LIMIT {
            tokio::spawn(discard(Body::from_stream(chunks)));
            return Err(ServerError::TooLarge.into());
        }
    }
    let spent = text_of(&headers, SPENT_HEADER)
        .and_then(|spent| spent.parse().ok())
        .map_or(Duration::ZERO, Duration::from_millis);
    let principal = server.principal(&headers, DEFAULT_AGENT)?;
    Ok(server
        .dispatcher
        .call(principal, &name, parse_arguments(&json)?, spent)
        .await
        .into())
}

async fn stop(server: Shared) -> Answer {
    server.stop.cancel();
    Answer::success("")
}

async fn release(server: Shared, Path(name): Path<String>) -> Answer {
    server.dispatcher.release(&name);
    Answer::success("")
}

/// An answer that never ends. When its client goes, however that happens, the agent is released.
async fn lease(server: Shared, Path(name): Path<String>) -> Body {
    crate::lines::stream::<(), _>(async move |gone, _| {
        if server
            .stop
            .run_until_cancelled(gone.cancelled())
            .await
            .is_some()
            && !server.stop.is_cancelled()
        {
            server.dispatcher.release(&name);
        }
        Answer::success("")
    })
}

async fn answer_card(
    server: Shared,
    Path(id): Path<String>,
    Json(response): Json<marlin_engine::Response>,
) -> Answer {
    Answer::success("").with_data(server.engine.for_owner().approvals().answer(&id, response))
}
