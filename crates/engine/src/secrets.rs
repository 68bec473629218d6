//! The passwords that replies are scrubbed of. They are kept in memory only.

use marlin_browser::TabId;
use marlin_vault::{Entry, Scrubber};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

const MOST_TYPED: usize = 500;
const MOST_IN_A_TAB: usize = 40;
const LONGEST: usize = 1024;
/// The shortest secrets that are scrubbed. The owner has vouched for stored ones.
const SHORTEST_TYPED: usize = 6;
const SHORTEST_STORED: usize = 4;

#[derive(Default)]
pub(crate) struct Secrets {
    /// Built once for each reading of the vault, since that can have thousands of entries.
    stored: Scrubber,
    typed: VecDeque<String>,
    /// No call has begun since the last keystroke, so that keystroke's content has been seen by nobody.
    is_typing: bool,
    /// What pages put into their own password fields. It counts in that tab alone, or a page could blot out another's words.
    found: HashMap<TabId, VecDeque<String>>,
    scrubbers: HashMap<Option<TabId>, Arc<Scrubber>>,
}

fn keep(list: &mut VecDeque<String>, most: usize, secret: String) {
    if secret.len() <= LONGEST && !list.contains(&secret) {
        list.drain(..(list.len() + 1).saturating_sub(most));
        list.push_back(secret);
    }
}

impl Secrets {
    /// Takes a password field's content after each keystroke. Within one run of typing only the last is kept, since the
    /// start of a password is often an ordinary word.
    pub fn typed(&mut self, content: String) {
        self.typed.pop_back_if(|earlier| self.is_typing && content.starts_with(earlier.as_str()));
        self.is_typing = !self.typed.contains(&content);
        keep(&mut self.typed, MOST_TYPED, content);
        self.scrubbers.clear();
    }

    pub fn stored(&mut self, entries: &[Entry]) {
        self.stored = Scrubber::new(entries.iter().flat_map(Entry::values), SHORTEST_STORED);
        self.scrubbers.clear();
    }

    pub fn used(&mut self, secret: &str) {
        self.end_of_typing();
        self.typed(secret.to_owned());
        self.end_of_typing();
    }

    pub fn end_of_typing(&mut self) {
        self.is_typing = false;
    }

    pub fn found(&mut self, tab: TabId, content: String) {
        if !self.typed.contains(&content) && !self.found.get(&tab).is_some_and(|found| found.contains(&content)) {
            keep(self.found.entry(tab).or_default(), MOST_IN_A_TAB, content);
            self.scrubbers.remove(&Some(tab));
        }
    }

    pub fn forget_tab(&mut self, tab: TabId) {
        self.found.remove(&tab);
        self.scrubbers.remove(&Some(tab));
    }

    pub fn scrubber(&mut self, tab: Option<TabId>) -> Arc<Scrubber> {
        let found = tab.and_then(|tab| self.found.get(&tab));
        let build = || {
            Arc::new(
                Scrubber::new(self.typed.iter().chain(found.into_iter().flatten()), SHORTEST_TYPED).and(&self.stored),
            )
        };
        self.scrubbers.entry(tab.filter(|_| found.is_some())).or_insert_with(build).clone()
    }
}
