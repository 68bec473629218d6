//! A tab's requests. The log is bounded, and holds no body that was sent while the tab had a
//! password.

pub(crate) mod held;
pub(crate) mod intercept;
pub(crate) mod log;
pub(crate) mod traffic;

use crate::error::Result;
use crate::settle::activity::Phase;
use crate::settle::effects::Effects;
use crate::tab::frames::Frames;
use crate::tab::passwords::Passwords;
use crate::tab::state_lock::{Observed, StateLock};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use log::{Exchange, NetworkLog};
use marlin_cdp::commands::GetResponseBody;
use marlin_cdp::events::Event;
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

    pub(crate) fn handle_event(&self, event: &Event, phase: Phase) {
        if let Event::RequestSent(sent) = event {
            // What a page sends after it has had a password may hold that in any form.
            let hides_body = self.passwords.any_seen();
            self.log.update(|log| log.record(sent, phase, hides_body));
            return;
        }
        self.log.update(|log| log.handle_event(event));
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

    /// `None` if the browser no longer has the body, or it is not text.
    pub async fn response_body(&self, exchange: &Exchange) -> Result<Option<String>> {
        let world = self
            .frames
            .read(|tree| tree.get(&exchange.frame_id)?.world.clone());
        let session = world
            .as_ref()
            .map_or(self.frames.session(), |world| &world.session);
        match session
            .send(GetResponseBody {
                request_id: exchange.request_id.clone(),
            })
            .await
        {
            Ok(body) if body.base64_encoded => Ok(STANDARD
                .decode(body.body)
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok())),
            Ok(body) => Ok(Some(body.body)),
            Err(marlin_cdp::Error::Refused { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
