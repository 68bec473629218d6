//! The process that owns a desk's browser and serves its HTTP door.

use crate::answer::{Answer, DoorError, Outcome};
use crate::console::Keys;
use crate::http::{self, Door};
use crate::state::State;
use axum::serve::ListenerExt;
use marlin_engine::settings::Settings;
use marlin_engine::{Desk, Engine};
use marlin_os::Lock;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// Held for as long as the daemon lives.
pub const DAEMON_LOCK: &str = "daemon.lock";

/// The first line of standard output tells the launcher how the start went.
pub async fn run(desk: Desk) -> Outcome {
    let level = if std::env::var_os("MARLIN_DEBUG").is_some() { tracing::Level::DEBUG } else { tracing::Level::INFO };
    let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).with_max_level(level).finish();
    // Libraries can log what they carry, which has not been scrubbed.
    let ours = tracing_subscriber::filter::Targets::new().with_target("marlin", level);
    tracing_subscriber::util::SubscriberInitExt::init(tracing_subscriber::layer::SubscriberExt::with(log, ours));

    let terminated = marlin_os::termination()?;
    let started = start(desk).await;
    let report = started.as_ref().map_or_else(Answer::clone, |_| Answer::success("ready"));
    drop(writeln!(io::stdout(), "{}", report.to_json()));
    let (lock, listener, door) = started?;
    tracing::info!("Marlin {} serves desk {} on port {}", crate::VERSION, door.desk.name, door.state.port);

    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server =
        axum::serve(listener, http::router(door.clone())).with_graceful_shutdown(door.stop.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    crate::console::panel::offer(&door).await;
    door.stop.run_until_cancelled(terminated).await;
    State::withdraw(&door.desk);
    door.stop.cancel();
    door.engine.stop().await;
    drop(tokio::time::timeout(Duration::from_secs(1), server).await);
    tracing::info!("stopped");
    // The system lets the lock go as this process ends, which is what `marlin stop` waits for.
    std::mem::forget(lock);
    Ok(Answer::success(""))
}

async fn start(desk: Desk) -> Outcome<(Lock, TcpListener, Arc<Door>)> {
    let mut settings = Settings::load(&desk)?;
    desk.create()?;
    let lock = Lock::try_take(&desk.file(DAEMON_LOCK))?.ok_or(DoorError::Daemon("the desk has a daemon already"))?;
    State::withdraw(&desk);
    // The daemon must not keep the folder of whoever started it in use.
    if settings.browser.contains(std::path::is_separator) {
        settings.browser = std::path::absolute(&settings.browser)?.to_string_lossy().into_owned();
    }
    std::env::set_current_dir(&desk.folder)?;

    let listener = listen(settings.port).await?;
    settings.port = listener.local_addr()?.port();
    let state = State::new(settings.port);
    let engine = Engine::start(desk.clone(), settings).await?;
    if let Err(failure) = state.publish(&desk) {
        engine.stop().await;
        return Err(failure.into());
    }
    Ok((lock, listener, Arc::new(Door { desk, state, engine, keys: Keys::new(), stop: CancellationToken::new() })))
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
