//! Pages that are no tabs, so that no tool and no person can reach them.

use crate::error::{Error, Result};
use crate::page::world::returned;
use marlin_cdp::Session;
use marlin_cdp::commands::{
    AttachToTarget, BypassServiceWorker, CloseTarget, CreateTarget, EnableNetwork, Evaluate,
    FulfillRequest, Navigate,
};
use marlin_cdp::events::RequestPaused;
use serde_json::{Value, json};
use std::sync::LazyLock;
use std::time::Duration;
use tokio::time::timeout;

pub(super) const PAGE_LIMIT: Duration = Duration::from_secs(15);

/// On any origin, Marlin itself answers for this path with an empty page. No page can guess it.
static EMPTY_PATH: LazyLock<String> = LazyLock::new(|| {
    format!(
        "/marlin-{:x}",
        getrandom::u64().expect("the system has randomness")
    )
});

/// The address of a page that has the origin's storage, and for which no server is asked.
pub(super) fn empty_page_at(origin: &str) -> String {
    format!("{origin}{}", *EMPTY_PATH)
}

pub(super) fn asks_for_empty_page(paused: &RequestPaused) -> bool {
    paused.request.url.ends_with(&*EMPTY_PATH)
}

pub(super) fn serve_empty_page(session: &Session, paused: &RequestPaused) {
    session.send_no_reply(FulfillRequest {
        request_id: paused.request_id.clone(),
        response_code: 200,
        response_headers: json!([{ "name": "Content-Type", "value": "text/html" }]),
        body: "",
    });
}

/// Calls a function in such a page.
pub(super) async fn run_unseen(
    root: &Session,
    address: &str,
    function: &str,
    argument: Value,
) -> Result<()> {
    let create = CreateTarget {
        url: "about:blank".into(),
        background: true,
        hidden: Some(true),
        browser_context_id: None,
    };
    let target_id = root.send(create).await?.target_id;
    let running = async {
        let attach = AttachToTarget {
            target_id: target_id.clone(),
            flatten: true,
        };
        let session = root.attached(root.send(attach).await?.session_id);
        let url = address.to_owned();
        if url.starts_with("http") {
            session.send(EnableNetwork::default()).await?;
            session.send(BypassServiceWorker { bypass: true }).await?;
        }
        if let Some(reason) = session
            .send(Navigate { url: url.clone() })
            .await?
            .error_text
        {
            return Err(Error::NavigationFailed { url, reason });
        }
        let call = Evaluate {
            expression: format!("({function})({argument})"),
            await_promise: true,
            user_gesture: true,
            ..Evaluate::default()
        };
        returned(session.send(call).await)
    };
    let ran = timeout(PAGE_LIMIT, running).await;
    root.send_no_reply(CloseTarget { target_id });
    ran.map_err(|_| Error::Unresponsive)?.map(drop)
}
