//! How far a batch had come when its caller cancelled it. That caller got no reply, so its next one
//! says.

use parking_lot::Mutex;
use std::collections::VecDeque;

const AGENTS_KEPT: usize = 256;

/// One note for each agent, the oldest first.
#[derive(Default)]
pub(crate) struct Unheard(Mutex<VecDeque<(String, String)>>);

impl Unheard {
    pub fn take(&self, agent: &str) -> Option<String> {
        let mut notes = self.0.lock();
        let at = notes.iter().position(|(name, _)| name == agent)?;
        notes.remove(at).map(|(_, note)| note)
    }

    pub fn leave(&self, agent: &str, note: String) {
        let mut notes = self.0.lock();
        notes.retain(|(name, _)| name != agent);
        if notes.len() == AGENTS_KEPT {
            notes.pop_front();
        }
        notes.push_back((agent.to_owned(), note));
    }
}
