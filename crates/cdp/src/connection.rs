//! Matches replies to commands and hands events on, in the order in which the browser sent them.

use crate::events::Event;
use crate::framing::{Subject, read_message, to_wire};
use crate::routes::Routes;
use crate::types::SessionId;
use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::io::{BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tokio::sync::oneshot;

const DEADLINE: Duration = Duration::from_secs(30);

/// A longer reply, such as the capture of a large page, takes milliseconds to parse and would hold
/// up an async worker.
const LONG_REPLY: usize = 256 << 10;

pub trait Command: Serialize {
    const METHOD: &'static str;
    type Reply: DeserializeOwned + Send + 'static;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the browser has closed")]
    Closed,
    #[error("the page or frame has gone")]
    Detached,
    #[error("the browser did not answer {0} in time")]
    Timeout(&'static str),
    #[error("the browser refused {method}: {message}")]
    Refused {
        method: &'static str,
        message: String,
    },
    #[error("the browser's answer to {method} was not understood: {source}")]
    Malformed {
        method: &'static str,
        source: serde_json::Error,
    },
}

/// Runs on the reading thread, so an event is handled before any reply that followed it. It must
/// not block.
pub trait Listener: Send + 'static {
    fn event(&mut self, session: Session, event: Event);
    fn closed(&mut self);
}

struct Waiter {
    session: Option<SessionId>,
    reply: oneshot::Sender<Vec<u8>>,
    /// A page's script decides how long the reply is.
    is_from_script: bool,
}

pub(crate) struct Outbox {
    last_id: u64,
    waiters: HashMap<u64, Waiter>,
    /// `None` once the connection is closed.
    pipe: Option<mpsc::Sender<Vec<u8>>>,
    pub routes: Routes,
}

impl Outbox {
    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    /// Chromium takes ids as positive 32-bit integers.
    pub fn next_id(&mut self) -> u64 {
        self.last_id = self.last_id % i32::MAX as u64 + 1;
        self.last_id
    }

    /// Returns whether the pipe took it.
    pub fn write(&self, command: &impl Serialize) -> bool {
        let message = serde_json::to_value(command)
            .ok()
            .map(|message| to_wire(&message));
        self.pipe
            .as_ref()
            .zip(message)
            .is_some_and(|(pipe, message)| pipe.send(message).is_ok())
    }
}

#[derive(Clone)]
pub struct Connection(Arc<Mutex<Outbox>>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a, C> {
    id: u64,
    method: &'static str,
    params: &'a C,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct Response<R> {
    result: Option<R>,
    #[serde(default)]
    error: Refusal,
}

#[derive(Deserialize, Default)]
struct Refusal {
    message: String,
}

impl Connection {
    pub fn new(mut commands: impl Write + Send + 'static) -> Self {
        let (pipe, queue) = mpsc::channel::<Vec<u8>>();
        std::thread::spawn(move || {
            for message in queue {
                if commands.write_all(&message).is_err() {
                    break;
                }
            }
        });
        Self(Arc::new(Mutex::new(Outbox {
            last_id: 0,
            waiters: HashMap::new(),
            pipe: Some(pipe),
            routes: Routes::default(),
        })))
    }

    /// Reads from the browser until it closes the pipe.
    pub fn listen(&self, replies: impl Read + Send + 'static, mut listener: impl Listener) {
        let connection = self.clone();
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            let _runtime = runtime.enter();
            let mut replies = BufReader::with_capacity(1 << 16, replies);
            while let Ok(message) =
                read_message(&mut replies, |subject| connection.wants_long(subject))
            {
                if let Err(error) = connection.receive(message, &mut listener) {
                    tracing::warn!("skipped a browser message: {:?} error", error.classify());
                }
            }
            listener.closed();
            connection.close();
        });
    }

    fn wants_long(&self, subject: &Subject) -> bool {
        match subject {
            Subject::Reply(id) => {
                let outbox = self.0.lock();
                let is_awaited = outbox
                    .waiters
                    .get(id)
                    .is_some_and(|waiter| !waiter.is_from_script);
                is_awaited || outbox.routes.is_for_a_client(Some(*id), None)
            }
            Subject::Event(method) => !method.starts_with("Runtime."),
        }
    }

    /// Fails every pending command and closes the pipe, which makes the browser exit.
    pub fn close(&self) {
        let mut outbox = self.0.lock();
        outbox.pipe = None;
        outbox.waiters.clear();
        outbox.routes = Routes::default();
    }

    pub(crate) fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.0.lock()
    }

    /// The session of the browser itself.
    pub fn root(&self) -> Session {
        Session {
            connection: self.clone(),
            id: None,
        }
    }

    fn receive(&self, message: Vec<u8>, listener: &mut impl Listener) -> serde_json::Result<()> {
        let envelope: Envelope = serde_json::from_slice(&message)?;
        if self
            .0
            .lock()
            .routes
            .is_for_a_client(envelope.id, envelope.session_id)
        {
            self.0.lock().routes.deliver(&message)?;
        } else if let Some(id) = envelope.id {
            if let Some(waiter) = self.0.lock().waiters.remove(&id) {
                let _ = waiter.reply.send(message);
            }
        } else if let (Some(method), Some(params)) = (envelope.method, envelope.params)
            && let Some(event) = Event::parse(method, params.get())?
        {
            let detached = match &event {
                Event::Detached(detached) => Some(detached.session_id.clone()),
                // That is a relay's first session.
                Event::Attached(attached) if attached.target_info.r#type == "browser" => {
                    return Ok(());
                }
                _ => None,
            };
            listener.event(
                Session {
                    connection: self.clone(),
                    id: envelope.session_id.map(Arc::from),
                },
                event,
            );
            if let Some(ended) = &detached {
                let mut outbox = self.0.lock();
                outbox
                    .waiters
                    .retain(|_, waiter| waiter.session != detached);
                outbox.routes.forget(ended);
            }
        }
        Ok(())
    }
}

/// The browser, a page, or a frame that has its own process.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    id: Option<SessionId>,
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Session {
    pub fn id(&self) -> Option<&SessionId> {
        self.id.as_ref()
    }

    pub fn attached(&self, id: SessionId) -> Session {
        Session {
            connection: self.connection.clone(),
            id: Some(id),
        }
    }

    /// The browser's own session.
    pub fn root(&self) -> Session {
        self.connection.root()
    }

    /// Sends at once, not when first polled, so commands can be pipelined in a known order.
    pub fn send<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<C::Reply, Error>> + use<C> {
        let (reply, answer) = oneshot::channel();
        let pending = Pending {
            connection: self.connection.clone(),
            id: self.write(&command, Some(reply)),
        };
        async move {
            let method = C::METHOD;
            let message = tokio::time::timeout(DEADLINE, answer)
                .await
                .map_err(|_| Error::Timeout(method))?;
            let message = message.map_err(|_| pending.why_unanswered())?;
            let response = parse_response(message)
                .await
                .map_err(|source| Error::Malformed { method, source })?;
            response.result.ok_or(Error::Refused {
                method,
                message: response.error.message,
            })
        }
    }

    /// Sends a command whose answer does not matter.
    pub fn send_no_reply<C: Command>(&self, command: C) {
        self.write(&command, None);
    }

    fn write<C: Command>(&self, params: &C, reply: Option<oneshot::Sender<Vec<u8>>>) -> u64 {
        let mut outbox = self.connection.0.lock();
        let id = outbox.next_id();
        if outbox.write(&Request {
            id,
            method: C::METHOD,
            params,
            session_id: self.id.as_deref(),
        }) && let Some(reply) = reply
        {
            outbox.waiters.insert(
                id,
                Waiter {
                    session: self.id.clone(),
                    reply,
                    is_from_script: C::METHOD.starts_with("Runtime."),
                },
            );
        }
        id
    }
}

async fn parse_response<R: DeserializeOwned + Send + 'static>(
    message: Vec<u8>,
) -> serde_json::Result<Response<R>> {
    if message.len() < LONG_REPLY {
        return serde_json::from_slice(&message);
    }
    let parsing = tokio::task::spawn_blocking(move || serde_json::from_slice(&message));
    parsing
        .await
        .map_err(|error| serde_json::Error::io(error.into()))?
}

/// Forgets a command when its caller stops waiting.
struct Pending {
    connection: Connection,
    id: u64,
}

impl Pending {
    fn why_unanswered(&self) -> Error {
        if self.connection.0.lock().is_open() {
            Error::Detached
        } else {
            Error::Closed
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.connection.0.lock().waiters.remove(&self.id);
    }
}
