//! MCP's framing on standard input and output. Unlike the library's, it tells a client why a line
//! was refused.

use crate::answer::{Answer, REQUEST_LIMIT, ServerError};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};
use tokio::sync::mpsc;

/// A line is read this far to find its id, which some clients put last.
const LONGEST_READ: u64 = 256 << 20;

pub struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>);

#[derive(Deserialize, Default)]
struct Addressed {
    id: Option<Value>,
}

impl Stdio {
    pub fn open() -> Self {
        let (messages, received) = mpsc::channel(16);
        std::thread::spawn(move || -> io::Result<()> {
            let mut input = io::stdin().lock();
            loop {
                let mut line = Vec::new();
                match input
                    .by_ref()
                    .take(LONGEST_READ)
                    .read_until(b'\n', &mut line)? as u64
                {
                    0 => return Ok(()),
                    LONGEST_READ => drop(input.skip_until(b'\n')?),
                    _ => {}
                }
                if let Some(message) = parse_or_refuse(crate::answer::trim(&line))? {
                    messages.blocking_send(message).map_err(io::Error::other)?;
                }
            }
        });
        Self(received)
    }
}

fn parse_or_refuse(line: &[u8]) -> io::Result<Option<ClientJsonRpcMessage>> {
    let (code, message) = match (line.len() <= REQUEST_LIMIT).then(|| serde_json::from_slice(line))
    {
        _ if line.is_empty() => return Ok(None),
        Some(Ok(message)) => return Ok(Some(message)),
        Some(Err(error)) if error.is_data() => (
            ErrorCode::INVALID_REQUEST,
            "the line is not an MCP message".into(),
        ),
        Some(Err(error)) => (
            ErrorCode::PARSE_ERROR,
            format!("bad_json: {error}; send one JSON-RPC message a line"),
        ),
        None => (
            ErrorCode::INVALID_REQUEST,
            Answer::from(ServerError::TooLarge).text,
        ),
    };
    let Addressed { id } = serde_json::from_slice(line).unwrap_or_default();
    write_line(
        &json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }),
    )
    .map(|()| None)
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
