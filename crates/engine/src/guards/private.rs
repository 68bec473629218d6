//! Script and sign-ins in private tabs. A private tab with its popups gets one or the other, and
//! never both. A new one costs nothing, so nothing there has to be proved clean or put to the
//! owner.

use marlin_browser::Browser;
use marlin_policy::{Exposure, ScriptFacts, Standing};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
struct History {
    has_script: bool,
    /// It has had a secret or the owner's input.
    has_session: bool,
}

/// By the id of the browser context.
#[derive(Default)]
pub(super) struct PrivateTabs(HashMap<String, History>);

impl PrivateTabs {
    pub fn has_script(&self, context: &str) -> bool {
        self.0
            .get(context)
            .is_some_and(|history| history.has_script)
    }

    pub fn facts(&self, context: &str, is_served: bool, near_secret: bool) -> ScriptFacts {
        let History {
            has_script,
            has_session,
        } = self.0.get(context).copied().unwrap_or_default();
        ScriptFacts {
            site: String::new(),
            standing: if has_session {
                Standing::PrivateSession
            } else {
                Standing::Free
            },
            near_secret: near_secret && !has_session,
            exposure: match (has_script, is_served) {
                (true, _) => Exposure::Private,
                (false, false) => Exposure::NotServed,
                (false, true) => Exposure::None,
            },
        }
    }

    pub fn note_script(&mut self, context: &str) {
        self.0.entry(context.to_owned()).or_default().has_script = true;
    }

    pub fn note_session(&mut self, context: &str) {
        self.0.entry(context.to_owned()).or_default().has_session = true;
    }

    pub fn forget_ended(&mut self, browser: &Browser) {
        let open = browser.private_contexts();
        self.0.retain(|context, _| open.contains(context));
    }
}
