//! Requests as an HTTP Archive, version 1.2. It hides what `network` hides.

use marlin_browser::{Content, Exchange, Message};
use marlin_vault::{MASK, Scrubber, tokens};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use url::Url;

pub(super) fn archive(entries: Vec<Value>) -> Value {
    let creator = json!({ "name": "Marlin", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "entries": entries } })
}

pub(super) fn scrub_header(scrubber: &Scrubber, name: &str, value: &str) -> String {
    if tokens::is_secret_header(name, value) {
        MASK.into()
    } else {
        scrubber.scrub(value).into_owned()
    }
}

pub(super) fn scrub_body(scrubber: &Scrubber, exchange: &Exchange, body: &str) -> String {
    tokens::hide_if_issued(&exchange.url, &scrubber.scrub(body)).to_string()
}

pub(super) fn message(scrubber: &Scrubber, exchange: &Exchange, message: &Message) -> Value {
    let direction = if message.is_sent { "send" } else { "receive" };
    match &message.content {
        Content::Text(text) => {
            json!({ "type": direction, "data": scrub_body(scrubber, exchange, text) })
        }
        Content::Binary(size) => json!({ "type": direction, "size": size }),
        Content::Hidden => json!({ "type": direction, "data": MASK }),
    }
}

/// `body` is the response's, or why the entry has none.
pub(super) fn entry(scrubber: &Scrubber, exchange: &Exchange, body: Result<&str, &str>) -> Value {
    let pair = |name: &str, value: &str| json!({ "name": scrubber.scrub(name), "value": value });
    let listed = |headers: &BTreeMap<String, String>| -> Vec<_> {
        let scrubbed =
            |(name, value): (&String, &String)| pair(name, &scrub_header(scrubber, name, value));
        headers.iter().map(scrubbed).collect()
    };
    let header = |headers: &BTreeMap<String, String>, name: &str| {
        let value = headers.get(name).map_or("", String::as_str);
        scrub_header(scrubber, name, value)
    };
    let url = scrubber.scrub(&exchange.url);
    let mut query = Vec::new();
    if let Ok(url) = Url::parse(&url) {
        query.extend(
            url.query_pairs()
                .map(|(name, value)| pair(&name, &scrubber.scrub(&value))),
        );
    }
    let mut request = json!({
        "method": scrubber.scrub(&exchange.method), "url": url, "httpVersion": "", "cookies": [],
        "headers": listed(&exchange.request_headers), "queryString": query,
        "headersSize": -1, "bodySize": -1,
    });
    if let Some(sent) = &exchange.request_body {
        request["postData"] = json!({
            "mimeType": header(&exchange.request_headers, "content-type"),
            "text": scrub_body(scrubber, exchange, sent),
        });
    }
    // The true size would give the length of what is hidden.
    let mut content = match body.map(|body| scrub_body(scrubber, exchange, body)) {
        Ok(text) => json!({ "size": text.len(), "text": text }),
        Err(reason) => json!({ "size": 0, "comment": reason }),
    };
    content["mimeType"] = header(&exchange.response_headers, "content-type").into();
    let time = exchange.duration().as_millis() as u64;
    let started = jiff::Timestamp::now() - exchange.age();
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"), "time": time, "request": request,
        "response": {
            "status": exchange.status.unwrap_or(0), "statusText": "", "httpVersion": "",
            "cookies": [], "headers": listed(&exchange.response_headers), "content": content,
            "redirectURL": header(&exchange.response_headers, "location"),
            "headersSize": -1, "bodySize": -1,
        },
        "cache": {}, "timings": { "send": 0, "wait": time, "receive": 0 },
        "_resourceType": exchange.kind.to_lowercase(),
    });
    if let Some(failure) = &exchange.failure {
        entry["response"]["_error"] = json!(scrubber.scrub(failure));
    }
    entry
}
