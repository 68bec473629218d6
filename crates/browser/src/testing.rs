//! Events and sessions for unit tests, with no browser behind them.

use marlin_cdp::events::Event;
use marlin_cdp::{Connection, Session};
use serde_json::{Value, json};

/// Its commands go nowhere. Sessions with the same id are equal.
pub fn session(id: &str) -> Session {
    Connection::new(std::io::sink()).root().attached(id.into())
}

/// Parameters that are left out have their defaults.
pub fn event(method: &str, params: Value) -> Event {
    Event::parse(method, &params.to_string())
        .unwrap()
        .expect("Marlin listens to this event")
}

pub fn navigated(frame: &str, parent: Option<&str>, url: &str) -> Event {
    event(
        "Page.frameNavigated",
        json!({ "frame": { "id": frame, "parentId": parent, "url": url, "loaderId": url } }),
    )
}

pub fn request(id: &str, frame: &str, kind: &str, method: &str, url: &str) -> Event {
    let request = json!({ "method": method, "url": url });
    let params = json!({ "requestId": id, "frameId": frame, "loaderId": "loader", "type": kind, "request": request });
    event("Network.requestWillBeSent", params)
}
