//! Does one caller's work, be that a single call or a batch.

use crate::catalog::Work;
use crate::events::{Event, Listener};
use crate::runner::{Runner, Unheard};
use marlin_engine::Reply;
use std::sync::Arc;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(crate) struct Worker {
    runner: Runner,
    unheard: Arc<Unheard>,
    /// It is cancelled when the desk stops.
    stopping: CancellationToken,
    /// What a batch has done so far.
    progress: watch::Sender<String>,
}

impl Worker {
    pub fn new(runner: Runner, unheard: Arc<Unheard>, stopping: CancellationToken) -> Self {
        Self {
            runner,
            unheard,
            stopping,
            progress: watch::Sender::default(),
        }
    }

    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    pub fn watch_progress(&self) -> watch::Receiver<String> {
        self.progress.subscribe()
    }

    pub async fn work(&self, work: Work) -> Reply {
        let mut reply = match work {
            Work::Single(request) => self.runner.perform(*request).await,
            Work::Batch(batch) => {
                batch
                    .run(&self.runner, &self.progress, &self.unheard, &self.stopping)
                    .await
            }
        };
        if let Some(note) = self.take_unheard() {
            reply.set_postscript(&note, &self.runner.session().scrubber(None));
        }
        reply
    }

    /// How far the caller's last batch had come, if that was cancelled.
    pub fn take_unheard(&self) -> Option<String> {
        self.unheard.take(self.runner.session().agent())
    }

    /// Tells of each card that the work puts up. `None` if it is cancelled, or the desk stops.
    pub async fn attend<T>(
        &self,
        cancel: &CancellationToken,
        on_event: Listener<'_>,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut cards = self.runner.watch_card();
        let reporting = async {
            while cards.changed().await.is_ok() {
                let card = cards.borrow_and_update().clone();
                if let Some(card) = card {
                    on_event(Event::Waiting { approval: card.id });
                }
            }
        };
        tokio::select! {
            biased;
            () = cancel.cancelled() => None,
            () = self.stopping.cancelled() => None,
            done = work => Some(done),
            () = reporting => None,
        }
    }
}
