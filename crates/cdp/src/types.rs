//! Data that commands and events share. Fields that Marlin does not use are left out and ignored.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Declares structs that the browser sends.
macro_rules! incoming {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Default, serde::Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        pub struct $name { $($(#[$meta])* pub $field: $type),* }
    )*};
}
pub(crate) use incoming;

pub type SessionId = std::sync::Arc<str>;
pub type Headers = BTreeMap<String, String>;
pub type BackendNodeId = i32;

incoming! {
    Empty {}
    TargetInfo {
        target_id: String,
        r#type: String,
        title: String,
        url: String,
        attached: bool,
        opener_id: Option<String>,
        can_access_opener: bool,
        browser_context_id: String,
    }
    Frame {
        id: String,
        parent_id: Option<String>,
        url: String,
        url_fragment: String,
        loader_id: String,
        mime_type: String,
        unreachable_url: Option<String>,
    }
    FrameTree { frame: Frame, child_frames: Vec<FrameTree> }
    RemoteObject {
        r#type: String,
        subtype: Option<String>,
        value: Value,
        description: Option<String>,
        object_id: Option<String>,
        preview: Option<Preview>,
        deep_serialized_value: Value,
    }
    Preview { overflow: bool, properties: Vec<PreviewProperty> }
    PreviewProperty { name: String, value: String }
    ExceptionDetails {
        text: String, exception: Option<RemoteObject>, url: String, line_number: i64, column_number: i64,
    }
    SocketFrame { opcode: u8, payload_data: String }
    ExecutionContext { id: i64, unique_id: String, name: String, origin: String, aux_data: ContextFrame }
    ContextFrame { frame_id: String, is_default: bool }
    Request { url: String, url_fragment: String, method: String, headers: Headers, post_data: Option<String> }
    Response { url: String, status: u16, from_disk_cache: bool, headers: Headers }
    Cookie { name: String, value: String, domain: String, path: String, http_only: bool, partition_key: Option<Value> }
    AuthChallenge { source: String, origin: String, realm: String }
    CorsStatus { cors_error: String }
    HeaderEntry { name: String, value: String }
    AssociatedCookie { cookie: Cookie }
    Initiator { stack: Stack }
    Stack { call_frames: Vec<CallFrame> }
    CallFrame { function_name: String, line_number: i64, column_number: i64 }
    LogEntry { level: String, text: String, url: Option<String> }
    EventListener { r#type: String, backend_node_id: BackendNodeId }
    BoxModel { content: [f64; 8] }
    FrameSize { device_width: f64, device_height: f64 }
    HistoryEntry { id: i64, url: String, transition_type: String }
    WebTool {
        name: String, description: String, input_schema: Value, frame_id: String, annotations: ToolAnnotations,
        backend_node_id: Option<BackendNodeId>,
    }
    ToolAnnotations { autosubmit: bool }
    AxValue { value: Value }
    AxProperty { name: String, value: AxValue }
    AxNode { role: AxValue, name: AxValue, properties: Vec<AxProperty> }
}

impl ExceptionDetails {
    /// A syntax error with no stack comes from the script's own text, so none of the script has
    /// run.
    pub fn is_parse_error(&self) -> bool {
        let message = self.message();
        message.starts_with("SyntaxError") && !message.contains("\n    at ")
    }

    pub fn message(&self) -> String {
        self.exception
            .as_ref()
            .map_or_else(|| self.text.clone(), RemoteObject::to_string)
    }
}

impl std::fmt::Display for RemoteObject {
    /// Close to what the DevTools console prints.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.value, &self.preview, &self.description) {
            (Value::String(text), ..) => out.write_str(text),
            (_, Some(preview), _)
                if self.subtype.is_none() || self.subtype.as_deref() == Some("array") =>
            {
                let is_array = self.subtype.is_some();
                let item = |PreviewProperty { name, value }: &PreviewProperty| {
                    if is_array {
                        value.clone()
                    } else {
                        format!("{name}: {value}")
                    }
                };
                let items = preview
                    .properties
                    .iter()
                    .map(item)
                    .chain(preview.overflow.then(|| "…".into()));
                let items = items.collect::<Vec<_>>().join(", ");
                if is_array {
                    write!(out, "[{items}]")
                } else {
                    write!(out, "{{{items}}}")
                }
            }
            (_, _, Some(description)) => out.write_str(description),
            _ if self.r#type == "undefined" => out.write_str("undefined"),
            (value, ..) => value.fmt(out),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Argument {
    Value(Value),
    ObjectId(String),
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Serialization {
    pub serialization: &'static str,
    pub max_depth: u8,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scale: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct MediaFeature {
    pub name: &'static str,
    pub value: &'static str,
}
