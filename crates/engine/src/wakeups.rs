//! Tells those who wait that something has happened on the desk.

use tokio::sync::{Notify, watch};

#[derive(Default)]
pub struct Wakeups {
    consoles: watch::Sender<()>,
    housekeeping: Notify,
}

impl Wakeups {
    /// Something that the owner sees has changed. Calls that wait for the owner look again too.
    pub fn notify_owner(&self) {
        self.consoles.send_replace(());
    }

    /// Ends at the next change to what the owner sees, other than a title.
    pub fn next_change(&self) -> impl Future<Output = ()> + use<> {
        let mut changes = self.consoles.subscribe();
        async move { changes.changed().await.unwrap_or_default() }
    }

    pub(crate) fn request_housekeeping(&self) {
        self.housekeeping.notify_one();
    }

    pub(crate) async fn housekeeping_requested(&self) {
        self.housekeeping.notified().await;
    }
}
