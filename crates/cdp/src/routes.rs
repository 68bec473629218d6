//! Tells the messages of relayed clients from Marlin's own, and delivers them.

use crate::types::SessionId;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::HashMap;
use tokio::sync::mpsc;

/// Any message, in either direction. What is inside it passes unread.
#[derive(Serialize, Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub params: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub result: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OneSession {
    pub session_id: SessionId,
}

/// Which client each message from the browser is for. A client is known by its browser session.
#[derive(Default)]
pub(crate) struct Routes {
    clients: HashMap<SessionId, mpsc::Sender<String>>,
    /// Each session's client. A session stays here until the browser has ended it, so that no late
    /// event goes astray.
    sessions: HashMap<SessionId, SessionId>,
    /// By the id on the pipe: the command's session and the client's own id. The browser refuses
    /// some commands without naming their session, so ids must be unique on the whole pipe.
    commands: HashMap<u64, (SessionId, i64)>,
}

impl Routes {
    pub fn is_for_a_client(&self, id: Option<u64>, session: Option<&str>) -> bool {
        id.is_some_and(|id| self.commands.contains_key(&id))
            || session.is_some_and(|id| self.sessions.contains_key(id))
    }

    /// A client with no `unread` gets no messages, as after the browser has closed.
    pub fn add_client(&mut self, session: &SessionId, unread: Option<mpsc::Sender<String>>) {
        self.sessions.insert(session.clone(), session.clone());
        if let Some(unread) = unread {
            self.clients.insert(session.clone(), unread);
        }
    }

    pub fn belongs_to(&self, session: &SessionId, client: &SessionId) -> bool {
        self.sessions.get(session) == Some(client)
    }

    pub fn expect_reply(&mut self, id: u64, session: SessionId, clients_id: i64) {
        self.commands.insert(id, (session, clients_id));
    }

    pub fn deliver(&mut self, message: &[u8]) -> serde_json::Result<()> {
        let mut message: Message = serde_json::from_slice(message)?;
        if let Some(id) = message.id {
            let Some((session, own_id)) = self.commands.remove(&(id as u64)) else {
                return Ok(());
            };
            message.session_id = Some(session);
            message.id = Some(own_id);
        }
        let Some(client) = message
            .session_id
            .as_ref()
            .and_then(|id| self.sessions.get(id))
            .cloned()
        else {
            return Ok(());
        };
        let child = || serde_json::from_str::<OneSession>(message.params.map_or("", RawValue::get));
        match message.method.as_deref() {
            Some("Target.attachedToTarget") => {
                drop(self.sessions.insert(child()?.session_id, client.clone()))
            }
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
        self.sessions
            .retain(|session, client| session != ended && client != ended);
        self.commands
            .retain(|_, (session, _)| self.sessions.contains_key(session));
    }

    pub fn send_to_client(&mut self, client: &SessionId, message: String) {
        if self
            .clients
            .get(client)
            .is_some_and(|unread| unread.try_send(message).is_err())
        {
            self.clients.remove(client);
        }
    }
}
