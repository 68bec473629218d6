//! Lets other clients share the pipe. Each has a browser session of its own, which it takes for the
//! root.

use crate::connection::Outbox;
use crate::routes::{Message, OneSession};
use crate::{Command, Connection, Error, SessionId};
use serde::Serialize;
use serde_json::json;
use tokio::sync::mpsc;

/// A client that falls this many messages behind is let go.
const MOST_UNREAD: usize = 1 << 16;
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_SESSION: i32 = -32001;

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
        let sender = outbox.is_open().then_some(sender);
        outbox.routes.add_client(&session, sender);
        Ok(Relay {
            connection: self.clone(),
            session,
            unread,
        })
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
        let refusal = |id: Option<i64>, code: i32, message: &str| json!({ "id": id, "error": { "code": code, "message": message } });
        let refusal = match serde_json::from_str(command) {
            Ok(
                command @ Message {
                    id: Some(_),
                    method: Some(_),
                    ..
                },
            ) => match self.pass_on(&mut outbox, command) {
                Ok(()) => return,
                Err(id) => refusal(id, NO_SUCH_SESSION, "Session with given id not found."),
            },
            other => {
                let id = other.ok().and_then(|command| command.id);
                refusal(
                    id,
                    PARSE_ERROR,
                    "A command is JSON with an id and a method.",
                )
            }
        };
        outbox
            .routes
            .send_to_client(&self.session, refusal.to_string());
    }

    /// Gives the command's id back if its session is not one of this client's.
    fn pass_on(&self, outbox: &mut Outbox, command: Message) -> Result<(), Option<i64>> {
        let Message {
            id,
            method,
            params,
            session_id,
            ..
        } = command;
        let session = session_id
            .filter(|session| !session.is_empty())
            .unwrap_or_else(|| self.session.clone());
        if !outbox.routes.belongs_to(&session, &self.session) {
            return Err(id);
        }
        let own_id = id.ok_or(id)?;
        let id = outbox.next_id();
        let command = Message {
            id: Some(id as i64),
            method,
            params,
            session_id: Some(session.clone()),
            ..Message::default()
        };
        if outbox.write(&command) {
            outbox.routes.expect_reply(id, session, own_id);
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
        self.connection.root().send_no_reply(Detach(OneSession {
            session_id: self.session.clone(),
        }));
    }
}
