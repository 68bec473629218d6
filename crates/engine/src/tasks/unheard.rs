//! How far a batch had come when its caller cancelled it. That caller got no reply, so its next one says.

use super::Runner;
use std::collections::VecDeque;

const AGENTS_KEPT: usize = 256;

/// One note for each agent, the oldest first.
#[derive(Default)]
pub(super) struct Unheard(VecDeque<(String, String)>);

impl Unheard {
    fn take(&mut self, agent: &str) -> Option<String> {
        let at = self.0.iter().position(|(name, _)| name == agent)?;
        self.0.remove(at).map(|(_, note)| note)
    }

    fn leave(&mut self, agent: &str, note: String) {
        self.take(agent);
        if self.0.len() == AGENTS_KEPT {
            self.0.pop_front();
        }
        self.0.push_back((agent.to_owned(), note));
    }
}

/// Leaves its note if it is dropped with one, as it is when the batch's future is.
pub(super) struct CancelGuard<'r> {
    pub runner: &'r Runner,
    pub note: Option<String>,
}

impl Drop for CancelGuard<'_> {
    fn drop(&mut self) {
        let Some(note) = self.note.take() else { return };
        let Runner { engine, caller, .. } = self.runner;
        engine.journal.lock().unheard.leave(&caller.agent, note);
        engine.report_failure(&caller.agent, "batch", None, "", "cancelled");
    }
}

impl Runner {
    pub(super) fn take_unheard(&self) -> Option<String> {
        self.engine.journal.lock().unheard.take(&self.caller.agent)
    }
}
