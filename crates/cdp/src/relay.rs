//! Lets other clients share the pipe. Each has a browser session of its own, which it takes for the root.

use crate::connection::Outbox;
use crate::{Command, Connection, Error, SessionId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use std::collections::HashMap;
use tokio::sync::mpsc;

/// A client that falls this many messages behind is let go.
const MOST_UNREAD: usize = 1 << 16;
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_SESSION: i32 = -32001;

/// Any message, in either direction. What is inside it passes unread.
#[derive(Serialize, Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    params: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    error: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<SessionId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OneSession {
    session_id: SessionId,
}

#[derive(Serialize)]
struct AttachToBrowser {}

impl Command for AttachToBrowser {
    const METHOD: &'static str = "Target.attachToBrowserTarget";
    type Reply = OneSession;
}

#[derive(Serialize)]
struct Detach(OneSession);

impl Command for Detach {
    const METHOD: &'static str = "Target.detachFromTarget";
    type Reply = serde::de::IgnoredAny;
}

/// Which client each message from the browser is for. A client is known by its browser session.
#[derive(Default)]
pub(crate) struct Routes {
    clients: HashMap<SessionId, mpsc::Sender<String>>,
    /// Each session's client. A session stays here until the browser has ended it, so that no late event goes astray.
    sessions: HashMap<SessionId, SessionId>,
    /// By the id on the pipe: the command's session and the client's own id. The browser refuses some commands
    /// without naming their session, so ids must be unique on the whole pipe.
    commands: HashMap<u64, (SessionId, i64)>,
}

impl Routes {
    pub fn is_for_a_client(&self, id: Option<u64>, session: Option<&str>) -> bool {
        id.is_some_and(|id| self.commands.contains_key(&id)) || session.is_some_and(|id| self.sessions.contains_key(id))
    }

    pub fn deliver(&mut self, message: &[u8]) -> serde_json::Result<()> {
        let mut message: Message = serde_json::from_slice(message)?;
        if let Some(id) = message.id {
            let Some((session, own_id)) = self.commands.remove(&(id as u64)) else { return Ok(()) };
            (message.session_id, message.id) = (Some(session), Some(own_id));
        }
        let Some(client) = message.session_id.as_ref().and_then(|id| self.sessions.get(id)).cloned() else {
            return Ok(());
        };
        let child = || serde_json::from_str::<OneSession>(message.params.map_or("", RawValue::get));
        match message.method.as_deref() {
            Some("Target.attachedToTarget") => drop(self.sessions.insert(child()?.session_id, client.clone())),
            Some("Target.detachedFromTarget") => self.forget(&child()?.session_id),
            _ => {}
        }
        message.session_id.take_if(|session| *session == client);
        self.send_to_client(&client, serde_json::to_string(&message)?);
        Ok(())
    }

    /// Forgets a session that has ended, and all of a client's if it is that client's first.
    pub fn forget(&mut self, ended: &SessionId) {
        self.clients.remove(ended);
        self.sessions.retain(|session, client| session != ended && client != ended);
        self.commands.retain(|_, (session, _)| self.sessions.contains_key(session));
    }

    fn send_to_client(&mut self, client: &SessionId, message: String) {
        if self.clients.get(client).is_some_and(|unread| unread.try_send(message).is_err()) {
            self.clients.remove(client);
        }
    }
}

/// One client's use of the pipe. Dropping it ends all of that client's sessions.
pub struct Relay {
    connection: Connection,
    session: SessionId,
    unread: mpsc::Receiver<String>,
}

impl Connection {
    pub async fn relay(&self) -> Result<Relay, Error> {
        let session = self.root().send(AttachToBrowser {}).await?.session_id;
        let (sender, unread) = mpsc::channel(MOST_UNREAD);
        let mut outbox = self.outbox();
        outbox.routes.sessions.insert(session.clone(), session.clone());
        if outbox.is_open() {
            outbox.routes.clients.insert(session.clone(), sender);
        }
        Ok(Relay { connection: self.clone(), session, unread })
    }
}

impl Relay {
    /// `None` once the browser has closed, or the client has fallen too far behind.
    pub async fn next(&mut self) -> Option<String> {
        self.unread.recv().await
    }

    /// Passes a command on, or answers it with an error as the browser would.
    pub fn send(&self, command: &str) {
        let mut outbox = self.connection.outbox();
        let (asked, code, message) = match serde_json::from_str(command) {
            Ok(command @ Message { id: Some(_), method: Some(_), .. }) => match self.pass_on(&mut outbox, command) {
                Ok(()) => return,
                Err(asked) => (asked, NO_SUCH_SESSION, "Session with given id not found."),
            },
            other => {
                (other.ok().and_then(|command| command.id), PARSE_ERROR, "A command is JSON with an id and a method.")
            }
        };
        let refusal = json!({ "id": asked, "error": { "code": code, "message": message } });
        outbox.routes.send_to_client(&self.session, refusal.to_string());
    }

    /// Gives the command's id back if its session is not one of this client's.
    fn pass_on(&self, outbox: &mut Outbox, command: Message) -> Result<(), Option<i64>> {
        let Message { id, method, params, session_id, .. } = command;
        let session = session_id.filter(|session| !session.is_empty()).unwrap_or_else(|| self.session.clone());
        let own_id = id.filter(|_| outbox.routes.sessions.get(&session) == Some(&self.session)).ok_or(id)?;
        let id = outbox.next_id();
        let command =
            Message { id: Some(id as i64), method, params, session_id: Some(session.clone()), ..Message::default() };
        if outbox.write(&command) {
            outbox.routes.commands.insert(id, (session, own_id));
        } else {
            let error = json!({ "code": PARSE_ERROR, "message": "A string is not valid Unicode." });
            let session = Some(session).filter(|session| *session != self.session);
            outbox.routes.send_to_client(
                &self.session,
                json!({ "id": own_id, "error": error, "sessionId": session }).to_string(),
            );
        }
        Ok(())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.connection.root().send_no_reply(Detach(OneSession { session_id: self.session.clone() }));
    }
}
