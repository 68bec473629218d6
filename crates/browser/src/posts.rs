//! Holds requests that could change something at a site, until the engine has judged them.

use crate::{Browser, Result, TabId};
use marlin_cdp::Session;
use marlin_cdp::commands::{ContinueRequest, DisableFetch, EnableFetch, FailRequest};
use marlin_cdp::events::RequestPaused;
use serde_json::json;

/// A request that waits for [`Post::decide`].
pub struct Post {
    pub tab: Option<TabId>,
    pub url: String,
    /// Its `Origin` header, which no page can set.
    pub origin: String,
    request_id: String,
    session: Session,
}

impl Post {
    /// A request that only reads goes on at once.
    pub(crate) fn held(session: Session, paused: RequestPaused, tab: Option<TabId>) -> Option<Self> {
        let RequestPaused { request_id, request, .. } = paused;
        let origin = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("origin"));
        let origin = origin.map(|(_, origin)| origin.clone()).unwrap_or_default();
        let post = Self { tab, url: request.url, origin, request_id, session };
        if matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") {
            post.decide(true);
            return None;
        }
        Some(post)
    }

    pub fn decide(self, may_pass: bool) {
        let Self { request_id, session, .. } = self;
        if may_pass {
            session.tell(ContinueRequest { request_id });
        } else {
            session.tell(FailRequest { request_id, error_reason: "BlockedByClient" });
        }
    }
}

impl Browser {
    /// Holds posts to every address that has one of these hosts in it.
    pub async fn hold_posts(&self, hosts: Vec<String>) -> Result<()> {
        let mut held = self.held_hosts.lock().await;
        if hosts == *held {
            return Ok(());
        } else if hosts.is_empty() {
            self.root.send(DisableFetch {}).await?;
        } else {
            let patterns = hosts.iter().map(|host| json!({ "urlPattern": format!("*{host}*") })).collect();
            self.root.send(EnableFetch { patterns }).await?;
        }
        *held = hosts;
        Ok(())
    }
}
