//! Brings the tab in use to the front. There it draws with no screencast, which spares a copy of each frame.

use crate::tab::sleep::PowerState;
use crate::{Browser, Tab};
use marlin_cdp::commands::BringToFront;
use std::time::Duration;
use tokio::time::Instant;

/// Tabs that are used in turn do not swap places at each call.
const HOLD: Duration = Duration::from_secs(10);

impl Browser {
    /// Wakes a tab for a call, in front unless that would disturb anyone.
    pub fn attend(&self, tab: &Tab) {
        let tabs = self.tabs();
        // Popups close when the active tab changes, and a wallet may reject its request when the focus leaves it.
        let minds = |other: &Tab| {
            let holds_the_front = matches!(other.rest(), PowerState::InFront(since) if since.elapsed() < HOLD);
            other.extension().is_some() || other.id != tab.id && (holds_the_front || other.dialog().is_some())
        };
        if self.is_visible || tabs.iter().any(|other| minds(other)) {
            return tab.wake();
        }
        tabs.iter().filter(|other| other.id != tab.id).for_each(|other| other.leave_front());
        // Each time, since a page can take the front for another and nothing tells of it.
        tab.session.send_no_reply(BringToFront {});
        tab.rouse(PowerState::InFront(Instant::now()));
    }
}

impl Tab {
    /// For when another tab may come to the front.
    pub(crate) fn leave_front(&self) {
        if matches!(self.rest(), PowerState::InFront(_)) {
            self.wake();
        }
    }
}
