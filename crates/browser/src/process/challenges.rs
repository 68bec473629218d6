//! Sends each demand for a password to whoever can answer it.

use crate::event::Event;
use crate::process::prompting::{announce, audience_of};
use crate::prompts::challenge::HeldChallenge;
use crate::prompts::news::Prompt;
use crate::prompts::requests::Audience;
use crate::tab::Tab;
use marlin_cdp::Session;
use marlin_cdp::events::AuthRequired;
use std::collections::VecDeque;

const MOST_REMEMBERED: usize = 500;

#[derive(Default)]
pub(super) struct Challenges {
    /// The requests for which the engine has been asked for a proxy's password.
    asked_for: VecDeque<String>,
}

impl Challenges {
    pub fn handle(
        &mut self,
        session: Session,
        asked: &AuthRequired,
        tab: Option<&Tab>,
        is_visible: bool,
    ) -> Option<Event> {
        let mut held = HeldChallenge::new(session, asked, tab.map(|tab| tab.frames().top_id()));
        if let Some(tab) = tab {
            held = tab.prompts().authentication().answer(held)?;
        }
        if held.challenge.is_proxy {
            if !self.asked_for.contains(&held.request_id) {
                self.asked_for.truncate(MOST_REMEMBERED);
                self.asked_for.push_front(held.request_id.clone());
                return Some(Event::ProxyChallenge(tab.map(|tab| tab.id), held));
            }
            held.challenge.was_rejected = true;
        }
        match tab {
            Some(tab) if audience_of(tab, is_visible) == Audience::Person => {
                held.leave_to_browser()
            }
            Some(tab) => {
                let prompt = Prompt::Password(held.challenge.clone());
                tab.prompts().authentication().postpone(held);
                return announce(tab, &asked.frame_id, prompt);
            }
            None => held.cancel(),
        }
        None
    }
}
