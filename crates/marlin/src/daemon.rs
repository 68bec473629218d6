//! The process that owns a desk's browser and serves its HTTP door.

use crate::answer::{Answer, Outcome, ServerError};
use crate::http;
use crate::server::{Keys, Server, listen};
use crate::state::{DAEMON_LOCK, PID_FILE, Phase, State};
use axum::serve::ListenerExt;
use marlin_engine::settings::Settings;
use marlin_engine::{Desk, Engine, Failure};
use marlin_os::{Lock, PidFile, Signal, Signals};
use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// Another process may hold the lock for a moment, to see whether it is free.
const LOCK_LIMIT: Duration = Duration::from_secs(1);
/// A browser that is almost up when the stop comes is closed in order, and any other is killed.
const START_GRACE: Duration = Duration::from_secs(2);

/// The first line of standard output tells the launcher how the start went.
pub async fn run(desk: Desk) -> Outcome {
    start_logging();
    // Both are heard before anybody can find this process to signal it.
    let stop = stop_on_signal()?;
    let mut wakes = Signals::listen(Signal::Wake)?;

    let started = start_unless_stopped(desk, &stop).await;
    let report = started
        .as_ref()
        .map_or_else(Answer::clone, |_| Answer::success("ready"));
    drop(writeln!(io::stdout(), "{}", report.to_json()));
    let (listener, server) = started?;
    tracing::info!(
        "Marlin {} serves desk {} on port {}",
        crate::version::VERSION,
        server.desk.name,
        server.state.port
    );

    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, http::router(server.clone()))
        .with_graceful_shutdown(stop.clone().cancelled_owned());
    let serving = tokio::spawn(serving.into_future());
    stop.run_until_cancelled(crate::console::panel::offer(&server))
        .await;
    while stop.run_until_cancelled(wakes.next()).await.is_some() {
        server
            .state
            .publish(&server.desk)
            .unwrap_or_else(|failure| tracing::error!("{failure}"));
    }
    shut_down(&server).await;
    drop(timeout(Duration::from_secs(1), serving).await);
    tracing::info!("stopped");
    Ok(Answer::success(""))
}

fn start_logging() {
    let level = if std::env::var_os("MARLIN_DEBUG").is_some() {
        tracing::Level::DEBUG
    } else {
        tracing::Level::INFO
    };
    let log = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(level);
    // It would report a failed write on standard error, and so panic on a full disk.
    let log = log.log_internal_errors(false).finish();
    // Libraries can log what they carry, which has not been scrubbed.
    let ours = tracing_subscriber::filter::Targets::new().with_target("marlin", level);
    tracing_subscriber::util::SubscriberInitExt::init(
        tracing_subscriber::layer::SubscriberExt::with(log, ours),
    );
}

fn stop_on_signal() -> io::Result<CancellationToken> {
    let terminated = marlin_os::termination()?;
    let mut requests = Signals::listen(Signal::Stop)?;
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            () = terminated => {}
            () = requests.next() => {}
        }
        drop(guard);
    });
    Ok(stop)
}

async fn start_unless_stopped(
    desk: Desk,
    stop: &CancellationToken,
) -> Outcome<(TcpListener, Arc<Server>)> {
    let mut starting = pin!(start(desk, stop.clone()));
    tokio::select! {
        started = &mut starting => return started,
        () = stop.cancelled() => {}
    }
    if let Ok(Ok((_, server))) = timeout(START_GRACE, starting).await {
        shut_down(&server).await;
    }
    Err(ServerError::Daemon("the desk was stopped while it started").into())
}

async fn shut_down(server: &Server) {
    Phase::mark(&server.desk, Some(Phase::Stopping));
    State::withdraw(&server.desk);
    // The browser cancels its downloads as it closes, when no agent can hear of it. The next daemon
    // tells them.
    let downloads = server.desk.download_folder();
    let running = downloads.marked();
    server.dispatcher.keep_recordings().await;
    server.engine.stop().await;
    for guid in running.iter() {
        downloads.mark(guid);
    }
}

/// Makes this process the desk's daemon until it ends, which is what `marlin stop` waits for.
async fn claim(desk: &Desk) -> Outcome<()> {
    let lock = timeout(LOCK_LIMIT, Lock::take(&desk.file(DAEMON_LOCK))).await;
    let lock = lock.map_err(|_| ServerError::Daemon("the desk has a daemon already"))??;
    State::withdraw(desk);
    Phase::mark(desk, Some(Phase::Starting));
    let path = desk.file(PID_FILE);
    let pid_file = PidFile::hold(&path).map_err(Failure::file(&path))?;
    std::mem::forget((lock, pid_file));
    Ok(())
}

async fn start(desk: Desk, stop: CancellationToken) -> Outcome<(TcpListener, Arc<Server>)> {
    let mut settings = Settings::load(&desk)?;
    desk.create()?;
    claim(&desk).await?;
    // The daemon must not keep the folder of whoever started it in use.
    if settings.browser.contains(std::path::is_separator) {
        settings.browser = std::path::absolute(&settings.browser)?
            .to_string_lossy()
            .into_owned();
    }
    std::env::set_current_dir(&desk.folder)?;

    let listener = listen(settings.port).await?;
    settings.port = listener.local_addr()?.port();
    let state = State::new(settings.port);
    let lost_a_download = !desk.download_folder().marked().is_empty();
    let engine = Engine::start(desk.clone(), settings).await?;
    if lost_a_download {
        engine.report_lost_download();
    }
    if let Err(failure) = state.publish(&desk) {
        engine.stop().await;
        return Err(failure.into());
    }
    Phase::mark(&desk, None);
    Ok((
        listener,
        Arc::new(Server {
            desk,
            state,
            dispatcher: marlin_tasks::Dispatcher::new(engine.clone()),
            engine,
            keys: Keys::new(),
            stop,
        }),
    ))
}
