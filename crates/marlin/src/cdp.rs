//! The raw DevTools endpoint: a WebSocket on a port of its own, relayed over the browser's pipe.

use crate::answer::{Answer, Outcome};
use crate::commands::owner::require_terminal;
use crate::launcher;
use crate::server::{Server, require_own_site};
use crate::state::{random_token, same_secret};
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use hyper::Request;
use marlin_engine::Code;
use marlin_engine::Desk;
use marlin_engine::raw_cdp::{RawClient, WARNING};
use marlin_engine::settings::Settings;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::Arc;
use tokio::sync::OnceCell;

/// Below the 100 MB at which Chromium gives the pipe up.
const MESSAGE_LIMIT: usize = 64 << 20;

/// The setting is read each time, so turning it off keeps new clients out at once.
fn settings_if_on(desk: &Desk) -> Outcome<Settings> {
    let settings = Settings::load(desk)?;
    let advice =
        "raw CDP is off for this desk; the owner turns it on with `marlin config cdp true`";
    if settings.cdp {
        Ok(settings)
    } else {
        Err(Answer::failure(
            Code::Refused,
            format!("{advice}. {WARNING}"),
        ))
    }
}

pub async fn print_endpoint(desk: &Desk) -> Outcome {
    require_terminal("printing the raw DevTools endpoint")?;
    settings_if_on(desk)?;
    let mut link = launcher::connect_or_start(desk).await?;
    let address: String = link.fetch(Request::post("/owner/cdp"), Vec::new()).await?;
    writeln!(
        std::io::stderr(),
        "{WARNING} Keep this address to yourself. It lasts until the desk stops."
    )?;
    Ok(Answer::success(&address).with_data(json!({ "endpoint": address })))
}

/// Nothing listens until the owner first asks for the address.
#[derive(Default)]
pub struct Endpoint(OnceCell<String>);

struct Gate {
    server: Arc<Server>,
    token: String,
    address: String,
}

impl Endpoint {
    pub async fn open(&self, server: Arc<Server>) -> Outcome {
        let first_port = settings_if_on(&server.desk)?.cdp_port;
        Ok(Answer::success("").with_data(
            self.0
                .get_or_try_init(|| listen(server, first_port))
                .await?,
        ))
    }
}

async fn listen(server: Arc<Server>, first_port: u16) -> Outcome<String> {
    let listener = crate::server::listen(first_port).await?;
    let port = listener.local_addr()?.port();
    let token = random_token();
    // The token is in the path, as not every client can send a header.
    let address = format!("ws://127.0.0.1:{port}/{token}");
    let stop = server.stop.clone().cancelled_owned();
    let router = Router::new()
        .route("/{token}", get(connect))
        .route("/{token}/json/version", get(version))
        .route("/{token}/json/version/", get(version))
        .fallback(async || unauthorized())
        .layer(from_fn_with_state((server.clone(), port), require_own_site))
        .with_state(Arc::new(Gate {
            server,
            token,
            address: address.clone(),
        }));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(
        axum::serve(listener, router)
            .with_graceful_shutdown(stop)
            .into_future(),
    );
    Ok(address)
}

fn unauthorized() -> Answer {
    Answer::failure(
        Code::Unauthorized,
        "use the whole address that `marlin cdp` prints; it changes when the desk restarts",
    )
}

impl Gate {
    fn admit(&self, token: &str) -> Outcome<()> {
        if !same_secret(token, &self.token) {
            return Err(unauthorized());
        }
        settings_if_on(&self.server.desk)
            .map(drop)
            .map_err(|_| Answer::failure(Code::Forbidden, "raw CDP has been turned off"))
    }
}

/// For clients that are given an `http:` address, and look the socket's up.
async fn version(gate: State<Arc<Gate>>, token: Path<String>) -> Outcome<Json<Value>> {
    gate.admit(&token)?;
    let product = gate.server.engine.status().await.browser;
    Ok(Json(
        json!({ "Browser": product, "Protocol-Version": "1.3", "webSocketDebuggerUrl": gate.address }),
    ))
}

async fn connect(
    gate: State<Arc<Gate>>,
    token: Path<String>,
    upgrade: WebSocketUpgrade,
) -> Outcome<Response> {
    gate.admit(&token)?;
    let client = gate.server.engine.for_owner().attach_raw_client().await?;
    let stop = gate.server.stop.clone();
    let upgrade = upgrade
        .max_message_size(MESSAGE_LIMIT)
        .max_frame_size(MESSAGE_LIMIT);
    Ok(upgrade.on_upgrade(async move |socket| {
        drop(stop.run_until_cancelled(relay(client, socket)).await)
    }))
}

async fn relay(mut client: RawClient, mut socket: WebSocket) -> Result<(), axum::Error> {
    loop {
        tokio::select! {
            message = client.next() => match message {
                Some(message) => socket.send(message.into()).await?,
                None => break,
            },
            command = socket.recv() => match command.transpose()? {
                Some(Message::Text(command)) => if let Some(last) = client.send(&command).break_value() {
                    socket.send(last.into()).await?;
                    break;
                },
                Some(Message::Close(_)) | None => break,
                Some(_) => {}
            },
        }
    }
    drop(client);
    // This also answers the client's own request to close.
    futures_util::SinkExt::close(&mut socket).await
}
