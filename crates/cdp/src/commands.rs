//! The commands that Marlin sends, with the protocol's own names.

use crate::Command;
use crate::types::*;
use serde::Serialize;
use serde_json::Value;

macro_rules! commands {
    ($($method:literal $name:ident {
        $($field:ident: $type:ty),* $(; $($optional:ident: $optional_type:ty),*)?
    } -> $reply:ty;)*) => {$(
        #[derive(Debug, Clone, Default, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $(pub $field: $type,)*
            $($(#[serde(skip_serializing_if = "Option::is_none")] pub $optional: Option<$optional_type>,)*)?
        }

        impl Command for $name {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    )*};
}

// Fields after a semicolon are optional.
commands! {
    "Browser.getVersion" GetVersion {} -> Version;
    "Browser.close" CloseBrowser {} -> Empty;
    "Browser.setPermission" SetPermission { permission: Value, setting: &'static str; origin: String, browser_context_id: String } -> Empty;
    "Browser.cancelDownload" CancelDownload { guid: String; browser_context_id: String } -> Empty;
    "Browser.setDownloadBehavior" SetDownloadBehavior {
        behavior: &'static str, download_path: String, events_enabled: bool; browser_context_id: String
    } -> Empty;

    "Target.setAutoAttach" SetAutoAttach { auto_attach: bool, wait_for_debugger_on_start: bool, flatten: bool, filter: Value } -> Empty;
    "Target.setDiscoverTargets" SetDiscoverTargets { discover: bool } -> Empty;
    "Target.getTargets" GetTargets {; filter: Value } -> Targets;
    "Target.createTarget" CreateTarget { url: String, background: bool; hidden: bool, browser_context_id: String } -> CreatedTarget;
    "Target.createBrowserContext" CreateContext {} -> CreatedContext;
    "Target.disposeBrowserContext" DisposeContext { browser_context_id: String } -> Empty;
    "Target.attachToTarget" AttachToTarget { target_id: String, flatten: bool } -> AttachedSession;
    "Target.activateTarget" ActivateTarget { target_id: String } -> Empty;
    "Target.closeTarget" CloseTarget { target_id: String } -> Empty;

    "Extensions.getExtensions" GetExtensions {} -> Extensions;
    "Extensions.loadUnpacked" LoadUnpacked { path: String } -> Extension;
    "Extensions.uninstall" UninstallExtension { id: String } -> Empty;
    "Extensions.triggerAction" TriggerAction { id: String, target_id: String } -> Empty;

    "Page.enable" EnablePage {} -> Empty;
    "Page.getFrameTree" GetFrameTree {} -> Frames;
    "Page.addScriptToEvaluateOnNewDocument" AddScript { source: String, run_immediately: bool; world_name: &'static str } -> Empty;
    "Page.navigate" Navigate { url: String } -> Navigation;
    "Page.reload" Reload { ignore_cache: bool } -> Empty;
    "Page.reload" ReloadWithScript { script_to_evaluate_on_load: String } -> Empty;
    "Page.stopLoading" StopLoading {} -> Empty;
    "Page.getNavigationHistory" GetHistory {} -> History;
    "Page.navigateToHistoryEntry" GoToHistoryEntry { entry_id: i64 } -> Empty;
    "Page.resetNavigationHistory" ResetHistory {} -> Empty;
    "Page.handleJavaScriptDialog" HandleDialog { accept: bool; prompt_text: String } -> Empty;
    "Page.captureScreenshot" CaptureScreenshot { optimize_for_speed: bool, capture_beyond_viewport: bool; clip: Clip } -> Data;
    "Page.printToPDF" PrintToPdf { print_background: bool } -> Data;
    "Page.startScreencast" StartScreencast {
        format: &'static str, quality: u8, max_width: u32, max_height: u32, every_nth_frame: u32
    } -> Empty;
    "Page.screencastFrameAck" AcknowledgeFrame { session_id: i64 } -> Empty;
    "Page.bringToFront" BringToFront {} -> Empty;
    "Page.stopScreencast" StopScreencast {} -> Empty;
    "Page.setWebLifecycleState" SetLifecycleState { state: &'static str } -> Empty;
    "Page.setInterceptFileChooserDialog" InterceptFileChooser { enabled: bool } -> Empty;

    "Runtime.enable" EnableRuntime {} -> Empty;
    "Runtime.runIfWaitingForDebugger" Resume {} -> Empty;
    "Runtime.addBinding" AddBinding { name: &'static str, execution_context_name: &'static str } -> Empty;
    "Runtime.evaluate" Evaluate {
        expression: String, await_promise: bool, repl_mode: bool, return_by_value: bool, user_gesture: bool;
        object_group: &'static str, unique_context_id: String
    } -> Evaluated;
    "Runtime.callFunctionOn" CallFunction {
        function_declaration: String, arguments: Vec<Argument>, return_by_value: bool, await_promise: bool;
        object_id: String, unique_context_id: String, object_group: &'static str, serialization_options: Serialization
    } -> Evaluated;
    "Runtime.releaseObject" ReleaseObject { object_id: String } -> Empty;
    "Runtime.releaseObjectGroup" ReleaseObjectGroup { object_group: &'static str } -> Empty;
    "Runtime.terminateExecution" TerminateExecution {} -> Empty;
    "HeapProfiler.collectGarbage" CollectGarbage {} -> Empty;
    "Log.enable" EnableLog {} -> Empty;

    "DOM.resolveNode" ResolveNode {
        backend_node_id: BackendNodeId; object_group: &'static str, execution_context_id: i64
    } -> Resolved;
    "DOM.getFrameOwner" GetFrameOwner { frame_id: String } -> FrameOwner;
    "DOM.getBoxModel" GetBoxModel { backend_node_id: BackendNodeId } -> Model;
    "DOM.setFileInputFiles" SetFileInputFiles { files: Vec<String>, backend_node_id: BackendNodeId } -> Empty;
    "DOMDebugger.getEventListeners" GetEventListeners { object_id: String, depth: i32, pierce: bool } -> Listeners;
    "Accessibility.getPartialAXTree" GetAxNode { backend_node_id: BackendNodeId, fetch_relatives: bool } -> AxNodes;

    "Network.enable" EnableNetwork { max_total_buffer_size: u32, max_resource_buffer_size: u32, max_post_data_size: u32 } -> Empty;
    "Network.emulateNetworkConditions" EmulateNetwork { offline: bool, latency: u32, download_throughput: i32, upload_throughput: i32 } -> Empty;
    "Network.getCookies" GetCookies {} -> Cookies;
    "Network.setBypassServiceWorker" BypassServiceWorker { bypass: bool } -> Empty;
    "Network.clearBrowserCache" ClearCache {} -> Empty;
    "Network.deleteCookies" DeleteCookie { name: String, domain: String, path: String; partition_key: Value } -> Empty;
    "Network.streamResourceContent" StreamContent { request_id: String } -> Buffered;
    "Network.getResponseBody" GetResponseBody { request_id: String } -> Body;

    "Storage.getCookies" GetAllCookies {; browser_context_id: String } -> Cookies;
    "Storage.setCookies" SetCookies { cookies: Vec<Value> } -> Empty;
    "Storage.clearDataForStorageKey" ClearStorage { storage_key: String, storage_types: &'static str } -> Empty;

    "Fetch.enable" EnableFetch { patterns: Vec<Value>, handle_auth_requests: bool } -> Empty;
    "Fetch.continueWithAuth" ContinueWithAuth { request_id: String, auth_challenge_response: Value } -> Empty;
    "Fetch.continueRequest" ContinueRequest { request_id: String } -> Empty;
    "Fetch.fulfillRequest" FulfillRequest { request_id: String, response_code: u16, response_headers: Value, body: &'static str } -> Empty;
    "Fetch.failRequest" FailRequest { request_id: String, error_reason: &'static str } -> Empty;

    "Emulation.setFocusEmulationEnabled" EmulateFocus { enabled: bool } -> Empty;
    "Emulation.setDeviceMetricsOverride" SetDeviceMetrics { width: u32, height: u32, device_scale_factor: f64, mobile: bool } -> Empty;
    "Emulation.clearDeviceMetricsOverride" ClearDeviceMetrics {} -> Empty;
    "Emulation.setTouchEmulationEnabled" EmulateTouch { enabled: bool, max_touch_points: u8 } -> Empty;
    "Emulation.setPageScaleFactor" SetPageScale { page_scale_factor: f64 } -> Empty;
    "Emulation.setGeolocationOverride" SetLocation { latitude: f64, longitude: f64, accuracy: f64 } -> Empty;
    "Emulation.clearGeolocationOverride" ClearLocation {} -> Empty;
    "Emulation.setLocaleOverride" SetLocale { locale: String } -> Empty;
    "Emulation.setTimezoneOverride" SetTimezone { timezone_id: String } -> Empty;
    "Emulation.setUserAgentOverride" SetUserAgent { user_agent: String; accept_language: String, user_agent_metadata: Value } -> Empty;
    "Emulation.setEmulatedMedia" SetEmulatedMedia { media: &'static str, features: Vec<MediaFeature> } -> Empty;

    "WebMCP.enable" EnableWebMcp {} -> Empty;
    "WebMCP.invokeTool" InvokeTool { frame_id: String, tool_name: String, input: Value } -> Invocation;

    "Input.dispatchMouseEvent" MouseEvent {
        r#type: &'static str, x: f64, y: f64, modifiers: u8, buttons: u8, click_count: u8, force: f64;
        button: &'static str, delta_x: f64, delta_y: f64
    } -> Empty;
    "Input.dispatchKeyEvent" KeyEvent {
        r#type: &'static str, key: String, code: String, text: String, windows_virtual_key_code: u8, modifiers: u8,
        location: u8, commands: Vec<&'static str>
    } -> Empty;
    "Input.dispatchTouchEvent" TouchEvent { r#type: &'static str, touch_points: Vec<Value> } -> Empty;
    "Input.insertText" InsertText { text: String } -> Empty;
    "Input.imeSetComposition" Compose { text: String, selection_start: usize, selection_end: usize } -> Empty;
    "Input.setInterceptDrags" InterceptDrags { enabled: bool } -> Empty;
    "Input.dispatchDragEvent" DragEvent { r#type: &'static str, x: f64, y: f64, data: Value } -> Empty;
}

incoming! {
    Version { product: String }
    Targets { target_infos: Vec<TargetInfo> }
    CreatedTarget { target_id: String }
    CreatedContext { browser_context_id: String }
    AttachedSession { session_id: SessionId }
    Extensions { extensions: Vec<Extension> }
    Extension { id: String }
    Frames { frame_tree: FrameTree }
    Navigation { error_text: Option<String>, is_download: bool }
    History { current_index: usize, entries: Vec<HistoryEntry> }
    Data { data: String }
    Evaluated { result: RemoteObject, exception_details: Option<ExceptionDetails> }
    Resolved { object: RemoteObject }
    FrameOwner { backend_node_id: BackendNodeId }
    Model { model: BoxModel }
    Listeners { listeners: Vec<EventListener> }
    AxNodes { nodes: Vec<AxNode> }
    Cookies { cookies: Vec<Cookie> }
    Invocation { invocation_id: String }
    Buffered { buffered_data: String }
    Body { body: String, base64_encoded: bool }
}
