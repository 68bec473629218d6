//! MCP, over standard input and output or over HTTP, for clients with and without `initialize`.

use crate::answer::{Answer, Outcome, REQUEST_LIMIT};
use crate::client::Client;
use crate::server::{DEFAULT_AGENT, Server, text_of};
use crate::stdio::Stdio;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_engine::Effect;
use marlin_engine::catalog::INSTRUCTIONS;
use marlin_tasks::specs;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub enum Handler {
    /// In a process of its own, which outlives any daemon.
    Stdio(Arc<Client>),
    /// In the daemon. A session with no name of its own gets one, for as long as it lasts.
    Http {
        server: Arc<Server>,
        session_agent: OnceLock<String>,
    },
}

pub fn tool_list() -> Vec<Tool> {
    let tool = |spec: &'static marlin_engine::Spec| {
        // A hint that is left out means the worst: it may destroy, and it reaches the open world.
        let annotations = ToolAnnotations::new().read_only(spec.effect == Effect::Reads);
        let annotations = if spec.effect == Effect::Harmless {
            annotations.destructive(false)
        } else {
            annotations
        };
        Tool::new(
            spec.name,
            spec.description.as_str(),
            Arc::new(spec.schema.clone()),
        )
        .with_annotations(annotations)
    };
    specs().iter().map(tool).collect()
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("marlin", crate::version::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tool_list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let calling = self.call(
            &request.name,
            request.arguments.map_or(Value::Null, Value::Object),
            &context,
        );
        let answer = context.ct.run_until_cancelled(calling).await.flatten();
        Ok(result_of(answer.ok_or_else(|| ErrorData::internal_error("cancelled", None))?).into())
    }
}

impl Handler {
    async fn call(
        &self,
        tool: &str,
        arguments: Value,
        context: &RequestContext<RoleServer>,
    ) -> Option<Answer> {
        let (server, session_agent) = match self {
            Self::Stdio(client) => return Some(client.call(tool, &arguments).await),
            Self::Http {
                server,
                session_agent,
            } => (server, session_agent),
        };
        let headers = &context
            .extensions
            .get::<axum::http::request::Parts>()?
            .headers;
        let name_session = |id: &str| {
            session_agent
                .get_or_init(|| format!("mcp-{}", id.get(..8).unwrap_or(id)))
                .as_str()
        };
        Some(
            match server.principal(
                headers,
                text_of(headers, "mcp-session-id").map_or(DEFAULT_AGENT, name_session),
            ) {
                Ok(principal) => server
                    .dispatcher
                    .call(principal, tool, arguments, Duration::ZERO)
                    .await
                    .into(),
                Err(refusal) => refusal,
            },
        )
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        if let Self::Http {
            server,
            session_agent,
        } = self
            && let Some(agent) = session_agent.get()
        {
            server.dispatcher.release(agent);
        }
    }
}

/// There is no structured content, because some clients then drop the text.
fn result_of(answer: Answer) -> CallToolResult {
    let mut content = vec![ContentBlock::text(answer.text)];
    content.extend(
        answer
            .picture
            .and_then(|path| std::fs::read(path).ok())
            .map(|png| ContentBlock::image(STANDARD.encode(png), "image/png")),
    );
    if answer.ok {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}

pub fn http_service(server: Arc<Server>) -> StreamableHttpService<Handler, LocalSessionManager> {
    let mut config = StreamableHttpServerConfig::default();
    config.cancellation_token = server.stop.child_token();
    config.max_request_body_bytes = REQUEST_LIMIT;
    let handler = move || {
        Ok(Handler::Http {
            server: server.clone(),
            session_agent: OnceLock::new(),
        })
    };
    StreamableHttpService::new(handler, Arc::default(), config)
}

/// Serves until the input closes.
pub async fn serve_stdio(client: Arc<Client>) -> Outcome<()> {
    let serving = async {
        if let Ok(service) = Handler::Stdio(client).serve(Stdio::open()).await {
            drop(service.waiting().await);
        }
    };
    let terminated = marlin_os::termination()?;
    tokio::select! {
        () = serving => Ok(()),
        () = terminated => Ok(()),
    }
}
