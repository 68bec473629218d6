//! Prepares a tab or a frame's process for Marlin: the events to send, and the scripts for each
//! document.

use crate::page::api::BlockProgramFrames;
use crate::page::bundle::{ISOLATED_SCRIPT, MAIN_WORLD_SCRIPT};
use crate::page::call::as_source;
use crate::page::world::WORLD_NAME;
use crate::storage::watched::WatchedSites;
use crate::tab::Tab;
use marlin_cdp::commands::*;
use marlin_cdp::{Error, Session};
use std::sync::Arc;

const NETWORK: EnableNetwork = EnableNetwork {
    max_total_buffer_size: 32 << 20,
    max_resource_buffer_size: 16 << 20,
    max_post_data_size: 16 << 10,
};

/// A page holds these at their start even if we do not attach to them, so each must be attached and
/// let go.
pub(super) const WORKERS: [&str; 2] = ["worker", "worklet"];

/// Targets wait for us before they run, so no script or request of theirs is missed.
pub(super) fn auto_attach<'k>(kinds: impl IntoIterator<Item = &'k str>) -> SetAutoAttach {
    let filter = kinds
        .into_iter()
        .map(|kind| serde_json::json!({ "type": kind }))
        .collect();
    SetAutoAttach {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: true,
        filter,
    }
}

/// A worker's requests count as its tab's.
pub(super) fn set_up_worker(session: &Session) {
    session.send_no_reply(NETWORK);
    session.send_no_reply(auto_attach(WORKERS));
    session.send_no_reply(Resume {});
}

pub(super) fn set_up_page(
    tab: Arc<Tab>,
    session: Session,
    watched: WatchedSites,
    is_visible: bool,
) {
    let mut answer = send_setup(&tab, &session, &watched, is_visible);
    tokio::spawn(async move {
        loop {
            match answer.await {
                Ok(existing) => return tab.frames().adopt(existing.frame_tree),
                // A crash fails what was pending, at the moment when the tab gets a new process.
                Err(Error::Refused { message, .. }) if message == "Target crashed" => {
                    answer = send_setup(&tab, &session, &watched, is_visible);
                }
                Err(_) => return,
            }
        }
    });
}

fn send_setup(
    tab: &Tab,
    session: &Session,
    watched: &WatchedSites,
    is_visible: bool,
) -> impl Future<Output = Result<Frames, Error>> + use<> {
    let script = |source: &str, world_name| AddScript {
        source: source.to_owned(),
        run_immediately: true,
        world_name,
    };
    session.send_no_reply(EnablePage {});
    session.send_no_reply(EnableRuntime {});
    session.send_no_reply(AddBinding {
        name: "reportToMarlin",
        execution_context_name: WORLD_NAME,
    });
    session.send_no_reply(script(&MAIN_WORLD_SCRIPT, None));
    session.send_no_reply(script(&ISOLATED_SCRIPT, Some(WORLD_NAME)));
    // It cannot be lifted for a person who takes the tab over.
    if !is_visible {
        session.send_no_reply(script(&as_source(&BlockProgramFrames {}), Some(WORLD_NAME)));
    }
    watched.set_up(session);
    session.send_no_reply(EnableLog {});
    session.send_no_reply(EnableWebMcp {});
    session.send_no_reply(NETWORK);
    tab.emulator().set_up(session);
    session.send_no_reply(auto_attach(WORKERS.into_iter().chain(["iframe"])));
    let frames = session.send(GetFrameTree {});
    session.send_no_reply(Resume {});
    frames
}
