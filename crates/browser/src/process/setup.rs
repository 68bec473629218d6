//! Prepares a tab or a frame's process for Marlin: the events to send, and the scripts for each document.

use crate::Tab;
use crate::process::storage::WatchedSites;
use marlin_cdp::commands::*;
use marlin_cdp::{Error, Session};
use std::sync::{Arc, LazyLock};

pub(crate) const WORLD_NAME: &str = "marlin";

const ISOLATED_FILES: &str = concat!(
    include_str!("../../page/tree.js"),
    include_str!("../../page/reports.js"),
    include_str!("../../page/passwords.js"),
    include_str!("../../page/storage.js"),
    include_str!("../../page/print.js"),
    include_str!("../../page/clipboard.js"),
    include_str!("../../page/watch.js"),
    include_str!("../../page/styles.js"),
    include_str!("../../page/mirror.js"),
    include_str!("../../page/patch.js"),
    include_str!("../../page/reading.js"),
    include_str!("../../page/pointer.js"),
    include_str!("../../page/fields.js"),
    include_str!("../../page/scroll.js"),
    include_str!("../../page/secrets.js"),
    include_str!("../../page/wallet.js"),
);

const NETWORK: EnableNetwork =
    EnableNetwork { max_total_buffer_size: 8 << 20, max_resource_buffer_size: 2 << 20, max_post_data_size: 16 << 10 };

static CHANNEL: LazyLock<u64> = LazyLock::new(|| getrandom::u64().expect("the system has randomness"));

fn main_script() -> String {
    let functions = [include_str!("../../page/timers.js"), include_str!("../../page/copy.js")];
    functions.map(|function| format!("({function})('c{:x}');", *CHANNEL)).concat()
}

/// How a second run of the script in the same world fails, which does no harm.
pub(crate) const SECOND_RUN: &str = "Identifier 'CHANNEL' has already been declared";

fn isolated_script() -> String {
    format!("const CHANNEL = 'c{:x}';{ISOLATED_FILES};listen();noteName()", *CHANNEL)
}

/// A page holds these at their start even if we do not attach to them, so each must be attached and let go.
pub(crate) const WORKERS: [&str; 2] = ["worker", "worklet"];

/// Targets wait for us before they run, so no script or request of theirs is missed.
pub(crate) fn auto_attach<'k>(kinds: impl IntoIterator<Item = &'k str>) -> SetAutoAttach {
    let filter = kinds.into_iter().map(|kind| serde_json::json!({ "type": kind })).collect();
    SetAutoAttach { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
}

/// A worker's requests count as its tab's.
pub(crate) fn set_up_worker(session: &Session) {
    session.send_no_reply(NETWORK);
    session.send_no_reply(auto_attach(WORKERS));
    session.send_no_reply(Resume {});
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
    session.send_no_reply(EnablePage {});
    session.send_no_reply(EnableRuntime {});
    session.send_no_reply(AddBinding { name: "reportToMarlin", execution_context_name: WORLD_NAME });
    session.send_no_reply(AddScript { source: main_script(), run_immediately: true, world_name: None });
    session.send_no_reply(AddScript { source: isolated_script(), run_immediately: true, world_name: Some(WORLD_NAME) });
    watched.set_up(session);
    session.send_no_reply(EnableLog {});
    session.send_no_reply(NETWORK);
    session.send_no_reply(auto_attach(WORKERS.into_iter().chain(["iframe"])));
    let frames = session.send(GetFrameTree {});
    session.send_no_reply(Resume {});
    frames
}
