//! Runs each call in a task of the engine's own, and keeps those that outlast their caller's wait for the owner.

use crate::approvals::Waiting;
use crate::pipeline::Request;
use crate::tasks::{Problem, Runner, Work};
use crate::tools::CheckAccount;
use crate::{Account, Caller, Engine, Failure, Reply};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::DropGuard;

/// When a call that waits for the owner answers `pending`.
const PATIENCE: Duration = Duration::from_secs(40);
/// For all of a call, whatever it waits for. The pipeline gives up sooner, and can then say more.
const LIMIT: Duration = Duration::from_millis(44_700);
/// Past this, the oldest result that nobody fetched is dropped.
const MOST_PARKED: usize = 100;

/// Dropping this cancels the call, which withdraws its card.
pub(crate) struct Running {
    agent: String,
    task: JoinHandle<Option<Reply>>,
    /// The card that the call has put up.
    approval: watch::Receiver<Option<Waiting>>,
    /// What a batch has done so far. A single call has its own deadline, and leaves this empty.
    progress: watch::Receiver<String>,
    /// Those that `pending` replies have given for it.
    ids: Vec<String>,
    _cancel: DropGuard,
}

impl Engine {
    /// Dropping the future cancels the call.
    pub async fn call(self: &Arc<Self>, caller: Caller, tool: &str, arguments: Value) -> Reply {
        self.call_after(caller, tool, arguments, Duration::ZERO).await
    }

    /// `spent` is how much of the call's time went on starting the desk.
    pub async fn call_after(self: &Arc<Self>, caller: Caller, tool: &str, arguments: Value, spent: Duration) -> Reply {
        let (running, patience) = match Work::parse(tool, arguments) {
            Err(failure) => return failure.into(),
            Ok(Work::Single(Request { resumes: Some((id, patience)), .. }, _)) => {
                let is_awaited = |parked: &mut Running| parked.agent == caller.agent && parked.ids.contains(&id);
                (self.parked.lock().extract_if(.., is_awaited).next(), patience.unwrap_or(PATIENCE).min(PATIENCE))
            }
            Ok(work) => (Some(self.start_call(Runner::new(self.clone(), caller), work)), PATIENCE),
        };
        let Some(running) = running else {
            return Failure::argument(
                "approval is not the id of a pending call of yours, or its result has been given",
            )
            .into();
        };
        let attending = self.attend(running, patience.min(PATIENCE.saturating_sub(spent)));
        tokio::time::timeout(LIMIT.saturating_sub(spent), attending).await.unwrap_or_else(|_| Failure::Deadline.into())
    }

    /// Visits an account's page in a tab of its own. The reply's data is `ok` or `expired`.
    pub async fn check_account(self: &Arc<Self>, Account { page, account, .. }: Account) -> Reply {
        let caller = Caller {
            agent: format!("check-{:x}", getrandom::u32().expect("the system has randomness")),
            working_folder: None,
        };
        let start = |work| self.start_call(Runner::new(self.clone(), caller.clone()).off_the_record(), work);
        let visit = Work::Single(Request::new((CheckAccount { page, account }, None)), Value::Null);
        let reply = self.attend(start(visit), PATIENCE).await;
        self.attend(start(Work::parse("close_tab", Value::Null).expect("a fixed call")), PATIENCE).await;
        self.release(&caller.agent);
        reply
    }

    fn start_call(&self, runner: Runner, work: Work) -> Running {
        let (agent, cancelled) = (runner.caller.agent.clone(), self.stopping.child_token());
        let (approval, progress) = (runner.approval.subscribe(), runner.progress.subscribe());
        let _cancel = cancelled.clone().drop_guard();
        let task = tokio::spawn(async move { cancelled.run_until_cancelled(runner.work(work)).await });
        Running { agent, task, approval, progress, ids: Vec::new(), _cancel }
    }

    async fn attend(&self, mut running: Running, patience: Duration) -> Reply {
        let is_pending = async {
            tokio::time::sleep(patience).await;
            // A batch may take any time, so it is parked whether or not it waits for the owner.
            let is_batch = !running.progress.borrow().is_empty();
            running.approval.wait_for(|card| is_batch || card.is_some()).await.ok().map(|card| card.clone())
        };
        let card = tokio::select! {
            biased;
            ended = &mut running.task => return ended.map_or(Err(Failure::Fault), |reply| reply.ok_or(Failure::Cancelled)).unwrap_or_else(Reply::from),
            Some(card) = is_pending => card,
        };
        let id = card.as_ref().map(|card| card.id.clone()).or(running.ids.last().cloned());
        let id = id.unwrap_or_else(|| format!("b{:08x}", getrandom::u32().expect("the system has randomness")));
        let failure = card.map_or_else(|| Problem::StillRunning(id.clone()).into(), Failure::Pending);
        let text = format!("{}\n{}", failure.sentence(), *running.progress.borrow());
        if running.ids.last() != Some(&id) {
            running.ids.push(id);
        }
        let mut parked = self.parked.lock();
        if parked.len() == MOST_PARKED {
            parked.remove(0);
        }
        parked.push(running);
        drop(parked);
        Reply::scrubbed(&self.secrets.lock().scrubber(None), &text, Some(failure.code()), None)
    }

    /// Forgets an agent that has left, and cancels what it was waiting for. A few of the tabs that agents
    /// have left stay open for the next.
    pub fn release(&self, agent: &str) {
        self.parked.lock().retain(|parked| parked.agent != agent);
        self.agents.lock().release(agent);
        self.activity.notify_one();
    }
}
