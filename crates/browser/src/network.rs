//! A tab's requests. The log is bounded, and holds no body that was sent while the tab had a
//! password.

pub(crate) mod exchange;
pub(crate) mod held;
pub(crate) mod intercept;
pub(crate) mod log;
pub(crate) mod messages;
pub(crate) mod traffic;

use crate::error::Result;
use crate::settle::activity::Activity;
use crate::settle::effects::Effects;
use crate::tab::frames::Frames;
use crate::tab::passwords::Passwords;
use crate::tab::state_lock::{Observed, StateLock};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use exchange::Exchange;
use log::NetworkLog;
use marlin_cdp::commands::{GetResponseBody, StreamContent};
use marlin_cdp::events::Event;
use messages::{Content, Message};
use std::sync::Arc;
use tokio::time::Instant;

pub struct Network {
    frames: Arc<Frames>,
    passwords: Arc<Passwords>,
    effects: Arc<Effects>,
    log: Observed<NetworkLog>,
}

impl Network {
    pub(crate) fn new(
        lock: &StateLock,
        frames: Arc<Frames>,
        passwords: Arc<Passwords>,
        effects: Arc<Effects>,
    ) -> Self {
        Self {
            frames,
            passwords,
            effects,
            log: Observed::new(lock, NetworkLog::default()),
        }
    }

    pub(crate) fn handle_event(&self, event: &Event, activity: &Activity) {
        let phase = activity.phase();
        // What a page sends after it has had a password may hold that in any form.
        let hides_body = || self.passwords.any_seen();
        match event {
            Event::RequestSent(sent) => {
                let hides_body = hides_body();
                let is_at_input = activity.is_at_input();
                self.log.update(|log| {
                    log.record(sent, phase, hides_body);
                    if let Some(exchange) = log.find(&sent.request_id) {
                        exchange.came_with_input = is_at_input;
                    }
                });
            }
            Event::SocketSent(sent) => {
                let content = if hides_body() {
                    Content::Hidden
                } else {
                    Content::of_frame(&sent.response)
                };
                self.log
                    .update(|log| log.add_message(&sent.request_id, true, content));
            }
            _ => self.log.update(|log| log.handle_event(event)),
        }
        if let Event::RequestFailed(failed) = event
            && let Some(began) = self.read(|log| log.began_if_download(&failed.request_id))
        {
            self.effects.navigation_became_download(began);
        }
    }

    pub(crate) fn begin_action(&self) {
        self.log.update(NetworkLog::begin_action);
    }

    pub(crate) fn read<R>(&self, look: impl FnOnce(&NetworkLog) -> R) -> R {
        self.log.read(look)
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.read(|log| log.iter().cloned().collect())
    }

    pub fn messages(&self, exchange: &Exchange) -> Vec<Message> {
        self.read(|log| log.messages_of(exchange))
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.read(|log| log.iter().all(|exchange| exchange.finished))
    }

    /// The last request for the top document.
    pub(crate) fn last_document_exchange(&self) -> Option<Exchange> {
        self.read(|log| log.last_document_in(self.frames.top_id()).cloned())
    }

    pub(crate) fn document_exchange_since(&self, since: Instant) -> Option<Exchange> {
        self.last_document_exchange()
            .filter(|exchange| exchange.began >= since)
    }

    /// As much of the body as has come. `None` if the browser no longer has it, or it is not text.
    pub async fn response_body(&self, exchange: &Exchange) -> Result<Option<String>> {
        let world = self
            .frames
            .read(|tree| tree.get(&exchange.frame_id)?.world.clone());
        let session = world
            .as_ref()
            .map_or(self.frames.session(), |world| &world.session);
        let request_id = exchange.request_id.clone();
        let decode = |data: String| String::from_utf8(STANDARD.decode(data).ok()?).ok();
        let body = if exchange.is_streaming() {
            let so_far = session.send(StreamContent { request_id }).await;
            so_far.map(|so_far| decode(so_far.buffered_data))
        } else {
            let whole = session.send(GetResponseBody { request_id }).await;
            whole.map(|whole| {
                if whole.base64_encoded {
                    decode(whole.body)
                } else {
                    Some(whole.body)
                }
            })
        };
        match body {
            Err(marlin_cdp::Error::Refused { .. }) => Ok(None),
            body => Ok(body?),
        }
    }
}
