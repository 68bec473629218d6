//! Does one caller's work, be that a single call, a batch or a saved task.

use crate::catalog::Work;
use crate::events::{Event, Listener};
use crate::format::Patience;
use crate::runner::{Runner, Steps, Unheard, plain_reply};
use crate::saved::{Job, SavedTasks};
use marlin_engine::Reply;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// How long a single call looks for an element that it names.
const NAMING_PATIENCE: Patience = Patience(Duration::from_secs(3));

pub(crate) struct Worker {
    runner: Runner,
    unheard: Arc<Unheard>,
    saved: Arc<SavedTasks>,
    /// It is cancelled when the desk stops.
    stopping: CancellationToken,
    /// What a batch has done so far.
    progress: watch::Sender<String>,
}

impl Worker {
    pub fn new(
        runner: Runner,
        unheard: Arc<Unheard>,
        saved: Arc<SavedTasks>,
        stopping: CancellationToken,
    ) -> Self {
        Self {
            runner,
            unheard,
            saved,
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
            Work::Single(request) => self.runner.perform(*request, &[]).await,
            Work::Named(step) => {
                let result = Steps::new(&self.runner, NAMING_PATIENCE, std::slice::from_ref(&step))
                    .run(&step)
                    .await;
                let mut reply = result.reply;
                reply.put_events(self.runner.take_events());
                reply
            }
            Work::Task(call) => {
                call.answer(&self.saved, self.job())
                    .await
                    .unwrap_or_else(|failure| {
                        plain_reply(&self.runner, Some(self.runner.failure(failure)), "")
                    })
            }
            Work::Batch(batch) => {
                batch
                    .run(&self.runner, &self.progress, &self.unheard, &self.stopping)
                    .await
            }
        };
        let notes = self
            .take_unheard()
            .into_iter()
            .chain(self.saved.news_for(self.runner.session()));
        let note = notes.collect::<Vec<_>>().join("\n... ");
        if !note.is_empty() {
            reply.set_postscript(&note, &self.runner.session().scrubber(None));
        }
        reply
    }

    pub fn job(&self) -> Job<'_> {
        Job {
            runner: &self.runner,
            progress: &self.progress,
            stopping: &self.stopping,
        }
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
