//! The passwords that have been typed in this run. They are kept in memory only, to be scrubbed from replies.

use marlin_vault::Scrubber;
use std::collections::VecDeque;
use std::sync::Arc;

const MOST_KEPT: usize = 500;
const LONGEST: usize = 1024;

#[derive(Default)]
pub(crate) struct Secrets {
    typed: VecDeque<String>,
    scrubber: Option<Arc<Scrubber>>,
}

impl Secrets {
    /// Takes a password field's content after each keystroke. What it held a keystroke earlier is forgotten, since
    /// the start of a password is often an ordinary word.
    pub fn learn(&mut self, content: String) {
        if content.len() > LONGEST {
            return;
        }
        self.typed.pop_back_if(|earlier| content.starts_with(earlier.as_str()));
        if self.typed.len() == MOST_KEPT {
            self.typed.pop_front();
        }
        self.typed.push_back(content);
        self.scrubber = None;
    }

    pub fn scrubber(&mut self) -> Arc<Scrubber> {
        self.scrubber.get_or_insert_with(|| Arc::new(Scrubber::new(self.typed.iter().map(String::as_str)))).clone()
    }
}
