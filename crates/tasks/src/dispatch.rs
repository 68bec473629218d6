//! Where every door hands in its work. A call runs in a task of its own, and is kept if it outlasts
//! its caller's wait.

use crate::catalog::Work;
use crate::chat::{Chats, Message, Transcript};
use crate::events::{Ending, Event};
use crate::format::{Task, Values};
use crate::problem::Problem;
use crate::recorder::{Journal, Recording};
use crate::run::Run;
use crate::runner::{Runner, Unheard};
use crate::saved::{Library, RowsRun, SavedTasks};
use crate::worker::Worker;
use marlin_engine::{
    Account, CheckAccount, Draft, Engine, Failure, Principal, Reply, Request, Result, Waiting,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

/// When a call that waits for the owner answers `pending`.
const PATIENCE: Duration = Duration::from_secs(40);
/// For all of a call, whatever it waits for. The pipeline gives up sooner, and can then say more.
const LIMIT: Duration = Duration::from_millis(44_700);
/// Past this, the oldest result that nobody fetched is dropped.
const MOST_PARKED: usize = 100;

/// Dropping this cancels the call, which withdraws its card.
struct Running {
    agent: String,
    task: JoinHandle<Option<Reply>>,
    /// The card that the call has put up.
    approval: watch::Receiver<Option<Waiting>>,
    /// What a batch has done so far. A single call has its own deadline, and leaves this empty.
    progress: watch::Receiver<String>,
    /// As much of that as the caller has been told.
    reported: String,
    /// Those that `pending` replies have given for it.
    ids: Vec<String>,
    _cancel: DropGuard,
}

/// Every call is answered within 45 s, if only with `pending`.
pub struct Dispatcher {
    engine: Engine,
    journal: Arc<Journal>,
    unheard: Arc<Unheard>,
    saved: Arc<SavedTasks>,
    chats: Chats,
    /// Calls that answered `pending`.
    parked: Mutex<Vec<Running>>,
}

/// Calls.
impl Dispatcher {
    pub fn new(engine: Engine) -> Self {
        let journal = Arc::new(Journal::open(engine.desk()));
        Self {
            saved: Arc::new(SavedTasks::new(Library::of(engine.desk()), journal.clone())),
            engine,
            journal,
            unheard: Arc::default(),
            chats: Chats::default(),
            parked: Mutex::default(),
        }
    }

    fn worker(&self, principal: Principal, is_recorded: bool) -> Worker {
        let runner = Runner::new(
            self.engine.session(principal),
            is_recorded.then(|| self.journal.clone()),
        );
        Worker::new(
            runner,
            self.unheard.clone(),
            self.saved.clone(),
            self.engine.stopping(),
        )
    }

    /// Dropping the future cancels the call. `spent` is how much of its time went on starting the
    /// desk.
    pub async fn call(
        &self,
        principal: Principal,
        tool: &str,
        arguments: Value,
        spent: Duration,
    ) -> Reply {
        let work = match Work::parse(tool, arguments) {
            Ok(work) => work,
            Err(failure) => return failure.into(),
        };
        let mut patience = PATIENCE.saturating_sub(spent);
        let running = match &work {
            Work::Single(request) if let Some((id, wanted)) = &request.resumes => {
                let is_awaited = |parked: &mut Running| {
                    parked.agent == principal.agent() && parked.ids.contains(id)
                };
                let Some(running) = self.parked.lock().extract_if(.., is_awaited).next() else {
                    return Failure::argument(
                        "approval is not the id of a pending call of yours, or its result has been given",
                    )
                    .into();
                };
                patience = patience.min(wanted.unwrap_or(PATIENCE));
                running
            }
            // A saved task's steps are on file already.
            _ => self.start(self.worker(principal, !matches!(work, Work::Task(_))), work),
        };
        let attending =
            tokio::time::timeout(LIMIT.saturating_sub(spent), self.attend(running, patience));
        attending.await.unwrap_or_else(|_| Failure::Deadline.into())
    }

    /// Visits an account's page in a tab of its own. The reply's data is `ok` or `expired`.
    pub async fn check_account(&self, Account { page, account, .. }: Account) -> Reply {
        let principal = Principal::remote(format!(
            "check-{:x}",
            getrandom::u32().expect("the system has randomness")
        ));
        let start = |work| self.start(self.worker(principal.clone(), false), work);
        let visit = Work::Single(Box::new(Request::input(
            CheckAccount { page, account },
            None,
        )));
        let reply = self.attend(start(visit), PATIENCE).await;
        self.attend(
            start(Work::parse("close_tab", Value::Null).expect("a fixed call")),
            PATIENCE,
        )
        .await;
        self.release(principal.agent());
        reply
    }

    fn start(&self, worker: Worker, work: Work) -> Running {
        let cancelled = self.engine.stopping();
        Running {
            agent: worker.runner().session().agent().to_owned(),
            approval: worker.runner().watch_card(),
            progress: worker.watch_progress(),
            reported: String::new(),
            ids: Vec::new(),
            _cancel: cancelled.clone().drop_guard(),
            task: tokio::spawn(
                async move { cancelled.run_until_cancelled(worker.work(work)).await },
            ),
        }
    }

    async fn attend(&self, mut running: Running, patience: Duration) -> Reply {
        let is_pending = async {
            tokio::time::sleep(patience).await;
            // A batch may take any time, so it is parked whether or not it waits for the owner.
            let is_batch = !running.progress.borrow().is_empty();
            running
                .approval
                .wait_for(|card| is_batch || card.is_some())
                .await
                .ok()
                .map(|card| card.clone())
        };
        let card = tokio::select! {
            biased;
            ended = &mut running.task => return match ended {
                Ok(Some(reply)) => reply,
                Ok(None) => Failure::Cancelled.into(),
                Err(_) => Failure::Fault.into(),
            },
            Some(card) = is_pending => card,
        };
        let id = card
            .as_ref()
            .map(|card| card.id.clone())
            .or(running.ids.last().cloned());
        let id = id.unwrap_or_else(|| {
            format!(
                "b{:08x}",
                getrandom::u32().expect("the system has randomness")
            )
        });
        let failure = card.map_or_else(
            || Problem::StillRunning(id.clone()).into(),
            Failure::Pending,
        );
        let progress = running.progress.borrow().clone();
        let is_news = |line: &&str| !running.reported.lines().any(|told| told == *line);
        let news = progress
            .lines()
            .filter(is_news)
            .collect::<Vec<_>>()
            .join("\n");
        let reply = Draft::failed(failure, &news, &self.engine.scrubber());
        running.reported = progress;
        if running.ids.last() != Some(&id) {
            running.ids.push(id);
        }
        let mut parked = self.parked.lock();
        if parked.len() == MOST_PARKED {
            parked.remove(0);
        }
        parked.push(running);
        reply
    }

    /// Forgets an agent that has left, and cancels what it was waiting for.
    pub fn release(&self, agent: &str) {
        self.parked.lock().retain(|parked| parked.agent != agent);
        self.saved.forget_agent(agent);
        self.engine.release(agent);
    }
}

/// Tasks, recordings and chats.
impl Dispatcher {
    /// With `is_guest`, the caller exists for this run only, and its tabs are closed afterwards.
    pub async fn run_task(
        &self,
        task: Task,
        principal: Principal,
        is_guest: bool,
        cancel: CancellationToken,
        on_event: impl Fn(Event) + Sync,
    ) {
        // What the built-in agent works out is worth recording. Written steps are on file already.
        let worker = self.worker(principal, task.steps.is_empty());
        let ending = Run::new(&self.engine, &worker, &task, &on_event)
            .carry_out(&cancel)
            .await;
        if is_guest {
            self.dismiss(worker.runner()).await;
        }
        on_event(Event::Ended(ending));
    }

    /// Runs a task once for each row that its ledger has left to do.
    pub async fn run_rows(
        &self,
        run: RowsRun,
        principal: Principal,
        is_guest: bool,
        cancel: CancellationToken,
        on_event: impl Fn(Event) + Sync,
    ) {
        let worker = self.worker(principal, false);
        self.engine.vault().refresh().await;
        let ended = worker
            .attend(&cancel, &on_event, run.carry_out(worker.job(), &on_event))
            .await;
        let ending = match ended.unwrap_or(Err(Failure::Cancelled)) {
            Ok(None) => Ending {
                ok: true,
                ..Ending::default()
            },
            Ok(Some(failed)) => Ending::failed(failed.code, &failed),
            Err(failure) => {
                let failed = worker.runner().failure(failure);
                Ending::failed(failed.code, &failed)
            }
        };
        if is_guest {
            self.dismiss(worker.runner()).await;
        }
        on_event(Event::Ended(ending));
    }

    async fn dismiss(&self, runner: &Runner) {
        for tab in runner.session().own_tabs() {
            runner.call_tool("close_tab", json!({ "tab": tab.0 })).await;
        }
        self.release(runner.session().agent());
    }

    /// Keeps the agents' recent steps for the desk's next run.
    pub async fn keep_recordings(&self) {
        if let Err(failure) = self
            .journal
            .store(self.engine.desk(), &self.engine.scrubber())
            .await
        {
            tracing::error!("{failure}");
        }
    }

    /// A task that repeats the `last` steps of an agent, or of the one that acted last.
    pub async fn recording(&self, agent: Option<&str>, last: Option<usize>) -> Result<Recording> {
        self.engine.vault().refresh().await;
        self.journal
            .recording(
                agent,
                last,
                &Values::new(),
                &self.engine.scrubber(),
                (None, None),
            )
            .await
    }

    /// Works on one message until the model has no more calls to make. Gives the failure, if there
    /// is one.
    pub async fn chat(
        &self,
        principal: Principal,
        message: Message,
        cancel: CancellationToken,
        on_event: impl Fn(Event) + Sync,
    ) -> Option<Reply> {
        self.chats
            .answer(
                &self.engine,
                &self.worker(principal, true),
                message,
                cancel,
                &on_event,
            )
            .await
    }

    /// Returns when the agent has stopped. With `forget`, its next message begins a new
    /// conversation.
    pub async fn stop_chat(&self, agent: &str, forget: bool) {
        self.chats.stop(agent, forget).await;
        self.engine.wakeups().notify_owner();
    }

    pub fn transcript(&self, agent: &str) -> Transcript {
        self.chats.transcript(agent)
    }
}
