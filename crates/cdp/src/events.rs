//! The events that Marlin listens to. All others are dropped unparsed.

use crate::types::*;
use serde_json::Value;

macro_rules! events {
    ($($method:literal $name:ident $fields:tt)*) => {
        incoming! { $($name $fields)* }

        #[derive(Debug)]
        pub enum Event { $($name(Box<$name>)),* }

        impl Event {
            /// `None` for an event that Marlin does not listen to.
            pub fn parse(method: &str, params: &str) -> serde_json::Result<Option<Self>> {
                Ok(match method {
                    $($method => Some(Self::$name(serde_json::from_str(params)?)),)*
                    _ => None,
                })
            }
        }
    };
}

events! {
    "Target.attachedToTarget" Attached { session_id: SessionId, target_info: TargetInfo }
    "Target.detachedFromTarget" Detached { session_id: SessionId }
    "Target.targetInfoChanged" TargetChanged { target_info: TargetInfo }
    "Inspector.targetCrashed" Crashed {}

    "Browser.downloadWillBegin" DownloadBegan { frame_id: String, guid: String, url: String, suggested_filename: String }
    "Browser.downloadProgress" DownloadProgress { guid: String, state: String, received_bytes: f64, total_bytes: f64 }

    "Page.frameAttached" FrameAttached { frame_id: String, parent_frame_id: String }
    "Page.frameDetached" FrameDetached { frame_id: String, reason: String }
    "Page.frameRequestedNavigation" NavigationRequested { frame_id: String, url: String, disposition: String, reason: String }
    "Page.frameScheduledNavigation" NavigationScheduled { frame_id: String, delay: f64, reason: String }
    "Page.frameStartedNavigating" NavigationStarted { frame_id: String, navigation_type: String }
    "Page.frameNavigated" Navigated { frame: Frame }
    "Page.navigatedWithinDocument" NavigatedWithinDocument { frame_id: String, url: String, navigation_type: String }
    "Page.domContentEventFired" DocumentParsed {}
    "Page.frameStoppedLoading" LoadingStopped { frame_id: String }
    "Page.windowOpen" WindowRequested {}
    "Page.javascriptDialogOpening" DialogOpened { r#type: String, message: String, default_prompt: String }
    "Page.javascriptDialogClosed" DialogClosed {}
    "Page.fileChooserOpened" FileChooserOpened { backend_node_id: BackendNodeId, mode: String }

    "Page.screencastFrame" ScreencastFrame { data: String, metadata: FrameSize, session_id: i64 }

    "Runtime.executionContextCreated" ContextCreated { context: ExecutionContext }
    "Runtime.executionContextDestroyed" ContextDestroyed { execution_context_id: i64 }
    "Runtime.executionContextsCleared" ContextsCleared {}
    "Runtime.bindingCalled" BindingCalled { execution_context_id: i64, payload: String }
    "Runtime.consoleAPICalled" ConsoleCalled { r#type: String, args: Vec<RemoteObject> }
    "Runtime.exceptionThrown" ExceptionThrown { exception_details: ExceptionDetails }
    "Log.entryAdded" Logged { entry: LogEntry }

    "Network.requestWillBeSent" RequestSent {
        request_id: String, loader_id: String, frame_id: String, r#type: String, request: Request, initiator: Initiator,
        redirect_response: Option<Response>,
        #[serde(rename = "documentURL")] document_url: String,
    }
    "Network.requestWillBeSentExtraInfo" CookiesSent { associated_cookies: Vec<AssociatedCookie> }
    "Network.responseReceivedExtraInfo" HeadersReceived { headers: Headers }
    "Network.responseReceived" ResponseReceived { request_id: String, response: Response }
    "Network.dataReceived" DataReceived { request_id: String, data_length: u64 }
    "Network.loadingFinished" RequestFinished { request_id: String }
    "Network.loadingFailed" RequestFailed { request_id: String, cors_error_status: CorsStatus, error_text: String }
    "Network.webSocketCreated" SocketCreated { request_id: String, url: String }
    "Network.webSocketHandshakeResponseReceived" SocketOpened { request_id: String, response: Response }
    "Network.webSocketFrameSent" SocketSent { request_id: String, response: SocketFrame }
    "Network.webSocketFrameReceived" SocketReceived { request_id: String, response: SocketFrame }
    "Network.webSocketFrameError" SocketFailed { request_id: String }
    "Network.webSocketClosed" SocketClosed { request_id: String }
    "Network.eventSourceMessageReceived" StreamEvent { request_id: String, data: String }

    "Fetch.requestPaused" RequestPaused {
        request_id: String, frame_id: String, request: Request, resource_type: String, redirected_request_id: Option<String>,
        response_status_code: Option<u16>, response_error_reason: Option<String>, response_headers: Vec<HeaderEntry>,
    }
    "Fetch.authRequired" AuthRequired {
        request_id: String, frame_id: String, request: Request, resource_type: String, auth_challenge: AuthChallenge,
    }

    "WebMCP.toolsAdded" ToolsAdded { tools: Vec<WebTool> }
    "WebMCP.toolsRemoved" ToolsRemoved { tools: Vec<WebTool> }
    "WebMCP.toolResponded" ToolResponded {
        invocation_id: String, status: String, output: Value, error_text: String, exception: Option<RemoteObject>,
    }

    "Input.dragIntercepted" DragIntercepted { data: Value }
}
