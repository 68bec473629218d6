//! Prepares a tab or a frame's process for Marlin: the events to send, and the scripts for each document.

use crate::Tab;
use crate::storage::WatchedSites;
use marlin_cdp::commands::*;
use marlin_cdp::{Error, Session};
use std::sync::{Arc, LazyLock};

pub(crate) const WORLD_NAME: &str = "marlin";

const ISOLATED_FILES: &str = concat!(
    include_str!("../page/tree.js"),
    include_str!("../page/reports.js"),
    include_str!("../page/passwords.js"),
    include_str!("../page/storage.js"),
    include_str!("../page/clipboard.js"),
    include_str!("../page/watch.js"),
    include_str!("../page/mirror.js"),
    include_str!("../page/patch.js"),
    include_str!("../page/reading.js"),
    include_str!("../page/pointer.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/scroll.js"),
    include_str!("../page/secrets.js"),
    include_str!("../page/wallet.js"),
);

static CHANNEL: LazyLock<u64> = LazyLock::new(|| getrandom::u64().expect("the system has randomness"));

fn main_script() -> String {
    let functions = [include_str!("../page/timers.js"), include_str!("../page/copy.js")];
    functions.map(|function| format!("({function})('c{:x}');", *CHANNEL)).concat()
}

/// A second run in the same world fails at its first line, which does no harm.
fn isolated_script() -> String {
    format!("const CHANNEL = 'c{:x}';{ISOLATED_FILES};listen();noteName()", *CHANNEL)
}

/// Targets wait for us before they run, so no script or request of theirs is missed. Workers are left alone.
pub(crate) fn auto_attach(kind: &str) -> SetAutoAttach {
    let filter = serde_json::json!([{ "type": kind }]);
    SetAutoAttach { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
}

pub(crate) fn set_up(tab: Arc<Tab>, session: Session, watched: WatchedSites) {
    let mut answer = send_setup(&session, &watched);
    tokio::spawn(async move {
        loop {
            match answer.await {
                Ok(frames) => return tab.state.send_modify(|state| state.frames.adopt(frames.frame_tree)),
                // A crash fails what was pending, at the moment when the tab gets a new process.
                Err(Error::Refused { message, .. }) if message == "Target crashed" => {
                    answer = send_setup(&session, &watched)
                }
                Err(_) => return,
            }
        }
    });
}

fn send_setup(session: &Session, watched: &WatchedSites) -> impl Future<Output = Result<Frames, Error>> + use<> {
    session.tell(EnablePage {});
    session.tell(EnableRuntime {});
    session.tell(AddBinding { name: "reportToMarlin", execution_context_name: WORLD_NAME });
    session.tell(AddScript { source: main_script(), run_immediately: true, world_name: None });
    session.tell(AddScript { source: isolated_script(), run_immediately: true, world_name: Some(WORLD_NAME) });
    watched.set_up(session);
    session.tell(EnableLog {});
    session.tell(EnableNetwork {
        max_total_buffer_size: 8 << 20,
        max_resource_buffer_size: 2 << 20,
        max_post_data_size: 16 << 10,
    });
    session.tell(auto_attach("iframe"));
    let frames = session.send(GetFrameTree {});
    session.tell(Resume {});
    frames
}
