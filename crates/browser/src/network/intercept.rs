//! Tells the browser which requests to hold: each one for a document or a local file, and all to
//! some hosts.

use crate::error::Result;
use marlin_cdp::Session;
use marlin_cdp::commands::EnableFetch;
use serde_json::json;
use tokio::sync::Mutex;

/// Among the hosts, it stands for what pages' scripts send to any host.
pub const ANY_HOST: &str = "*";

pub(crate) struct Interceptor {
    root: Session,
    /// The lock is held until the browser has answered, so that this is always the list in force.
    hosts: Mutex<Vec<String>>,
}

impl Interceptor {
    pub fn start(root: Session) -> Self {
        root.send_no_reply(patterns_for(&[]));
        Self {
            root,
            hosts: Mutex::default(),
        }
    }

    pub async fn set_hosts(&self, hosts: Vec<String>) -> Result<()> {
        let mut in_force = self.hosts.lock().await;
        if hosts != *in_force {
            self.root.send(patterns_for(&hosts)).await?;
            *in_force = hosts;
        }
        Ok(())
    }
}

fn patterns_for(hosts: &[String]) -> EnableFetch {
    let to_hosts = hosts.iter().flat_map(|host| match host.as_str() {
        ANY_HOST => Vec::from(
            ["XHR", "Fetch"].map(|kind| json!({ "urlPattern": "http*", "resourceType": kind })),
        ),
        host => vec![json!({ "urlPattern": format!("*{host}*") })],
    });
    let always = [
        json!({ "urlPattern": "http*", "resourceType": "Document" }),
        json!({ "urlPattern": "http*", "resourceType": "Document", "requestStage": "Response" }),
        json!({ "urlPattern": "file:*" }),
    ];
    EnableFetch {
        patterns: to_hosts.chain(always).collect(),
        handle_auth_requests: true,
    }
}
