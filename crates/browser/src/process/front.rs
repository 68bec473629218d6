//! Decides whether the tab in use may come to the front.

use crate::tab::Tab;
use std::sync::Arc;
use std::time::Duration;

/// How long a tab keeps the front, so that tabs which are used in turn do not swap places at each
/// call.
const KEEP_FRONT: Duration = Duration::from_secs(10);

/// Wakes a tab, and in front unless that would disturb another.
pub(super) fn wake_in_front(tab: &Tab, all: &[Arc<Tab>]) {
    if all.iter().any(|other| would_disturb(tab, other)) {
        tab.power().wake();
        return;
    }
    for other in all {
        if other.id != tab.id {
            other.power().leave_front();
        }
    }
    tab.power().bring_to_front();
}

fn would_disturb(tab: &Tab, other: &Tab) -> bool {
    // Popups close when the active tab changes, and a wallet may reject its request when the focus
    // leaves it.
    if other.extension().is_some() {
        return true;
    }
    let keeps_front = other
        .power()
        .in_front_since()
        .is_some_and(|since| since.elapsed() < KEEP_FRONT);
    other.id != tab.id && (keeps_front || other.dialog().is_some())
}
