//! Runs each call in a task of the engine's own, and keeps those that outlast their caller's wait for the owner.

use crate::approvals::Waiting;
use crate::pipeline::{self, Request};
use crate::tools::CheckAccount;
use crate::{Account, Caller, Engine, Failure, Reply, catalog};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::DropGuard;

/// When a call that waits for the owner answers `pending`.
const PATIENCE: Duration = Duration::from_secs(40);
/// Past this, the oldest result that nobody fetched is dropped.
const MOST_PARKED: usize = 100;

/// Dropping this cancels the call, which withdraws its card.
pub(crate) struct Running {
    agent: String,
    task: JoinHandle<Option<Reply>>,
    /// The card that the call has put up.
    approval: watch::Receiver<Option<Waiting>>,
    _cancel: DropGuard,
}

impl Engine {
    /// Dropping the future cancels the call.
    pub async fn call(self: &Arc<Self>, caller: Caller, tool: &str, arguments: Value) -> Reply {
        let request = match catalog::parse_call(tool, arguments) {
            Ok(request) => request,
            Err(failure) => return failure.into(),
        };
        let (running, patience) = match &request.resumes {
            None => (Some(self.start_call(caller, request)), PATIENCE),
            Some((id, patience)) => {
                let is_awaited = |parked: &mut Running| {
                    parked.agent == caller.agent
                        && parked.approval.borrow().as_ref().is_some_and(|waiting| waiting.id == *id)
                };
                (self.parked.lock().extract_if(.., is_awaited).next(), patience.unwrap_or(PATIENCE).min(PATIENCE))
            }
        };
        let Some(running) = running else {
            return Failure::argument(
                "approval is not the id of a pending call of yours, or its result has been given",
            )
            .into();
        };
        let reply = self.attend(running, patience).await;
        self.activity.notify_one();
        reply
    }

    /// Visits an account's page in a tab of its own. The reply's data is `ok` or `expired`.
    pub async fn check_account(self: &Arc<Self>, Account { page, account, .. }: Account) -> Reply {
        let caller = Caller {
            agent: format!("check-{:x}", getrandom::u32().expect("the system has randomness")),
            working_folder: None,
        };
        let reply = self
            .attend(self.start_call(caller.clone(), Request::new((CheckAccount { page, account }, None))), PATIENCE)
            .await;
        self.call(caller.clone(), "close_tab", Value::Null).await;
        self.release(&caller.agent);
        reply
    }

    fn start_call(self: &Arc<Self>, caller: Caller, request: Request) -> Running {
        let (engine, agent, cancelled) = (self.clone(), caller.agent.clone(), self.stopping.child_token());
        let (_cancel, (announce, approval)) = (cancelled.clone().drop_guard(), watch::channel(None));
        let task = tokio::spawn(async move {
            cancelled.run_until_cancelled(pipeline::run(&engine, &caller, &request, announce)).await
        });
        Running { agent, task, approval, _cancel }
    }

    async fn attend(&self, mut running: Running, patience: Duration) -> Reply {
        let is_pending = async {
            tokio::time::sleep(patience).await;
            running.approval.wait_for(Option::is_some).await.ok()?.clone()
        };
        let id = tokio::select! {
            biased;
            ended = &mut running.task => return ended.map_or(Err(Failure::Fault), |reply| reply.ok_or(Failure::Cancelled)).unwrap_or_else(Reply::from),
            Some(id) = is_pending => id,
        };
        let mut parked = self.parked.lock();
        if parked.len() == MOST_PARKED {
            parked.remove(0);
        }
        parked.push(running);
        Failure::Pending(id).into()
    }

    /// Forgets an agent that has left, and cancels what it was waiting for. Its tabs stay open for the next.
    pub fn release(&self, agent: &str) {
        self.parked.lock().retain(|parked| parked.agent != agent);
        self.agents.lock().release(agent);
        self.activity.notify_one();
    }
}
