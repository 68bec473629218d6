//! The tools that a tab's pages offer through WebMCP, and calls to them.

use crate::error::{Error, Obstacle, Result};
use crate::page::api::NextFrames;
use crate::tab::frames::Frames;
use crate::tab::state_lock::{Observed, StateLock};
use marlin_cdp::commands::InvokeTool;
use marlin_cdp::events::{Event, ToolResponded};
use marlin_cdp::types::WebTool;
use marlin_snapshot::NodeKey;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

const MOST_TOOLS: usize = 200;
const MOST_RESPONSES: usize = 8;
const ANSWER_LIMIT: Duration = Duration::from_secs(20);

/// All but the key is the page's text, and is not scrubbed.
pub struct PageTool {
    /// Its node is negative, which no element's is.
    pub key: NodeKey,
    pub name: String,
    pub description: String,
    pub schema: Value,
}

pub enum ToolOutcome {
    Returned(Value),
    Failed(String),
    /// The tool is a form that fills itself in, and leaves sending it to the user.
    AwaitsSubmit,
    /// Its document went before it answered.
    Left,
    /// It is still running.
    Late,
}

struct Entry {
    number: i32,
    tool: WebTool,
    /// Frameworks remove and add their tools at each render, so a name keeps its number.
    is_offered: bool,
}

#[derive(Default)]
struct State {
    entries: Vec<Entry>,
    count: i32,
    /// Those since the start of the call that is under way, if one is.
    responses: Option<Vec<ToolResponded>>,
}

impl State {
    fn entry_for(&mut self, tool: &WebTool) -> Option<&mut Entry> {
        let is_same = |entry: &&mut Entry| {
            entry.tool.name == tool.name && entry.tool.frame_id == tool.frame_id
        };
        self.entries.iter_mut().find(is_same)
    }

    fn add(&mut self, tool: WebTool) {
        if let Some(entry) = self.entry_for(&tool) {
            (entry.tool, entry.is_offered) = (tool, true);
            return;
        }
        if self.entries.len() == MOST_TOOLS {
            self.entries.retain(|entry| entry.is_offered);
        }
        if self.entries.len() < MOST_TOOLS {
            self.count = self.count.saturating_add(1);
            self.entries.push(Entry {
                number: self.count,
                tool,
                is_offered: true,
            });
        }
    }

    fn forget_frame(&mut self, frame_id: &str) {
        self.entries.retain(|entry| entry.tool.frame_id != frame_id);
    }
}

pub struct PageTools {
    frames: Arc<Frames>,
    state: Observed<State>,
}

impl PageTools {
    pub(crate) fn new(lock: &StateLock, frames: Arc<Frames>) -> Self {
        Self {
            frames,
            state: Observed::new(lock, State::default()),
        }
    }

    pub(crate) fn handle_event(&self, event: &Event) {
        match event {
            Event::ToolsAdded(added) => self.state.update(|state| {
                for tool in &added.tools {
                    state.add(tool.clone());
                }
            }),
            Event::ToolsRemoved(removed) => self.state.update(|state| {
                for tool in &removed.tools {
                    if let Some(entry) = state.entry_for(tool) {
                        entry.is_offered = false;
                    }
                }
            }),
            Event::ToolResponded(responded) => self.state.update(|state| {
                if let Some(responses) = &mut state.responses {
                    responses.truncate(MOST_RESPONSES - 1);
                    responses.insert(0, (**responded).clone());
                }
            }),
            // No event tells that a document's tools have gone with it.
            Event::Navigated(navigated) => {
                self.state.update(|state| match navigated.frame.parent_id {
                    Some(_) => state.forget_frame(&navigated.frame.id),
                    None => state.entries.clear(),
                })
            }
            Event::FrameDetached(detached) if detached.reason != "swap" => self
                .state
                .update(|state| state.forget_frame(&detached.frame_id)),
            _ => {}
        }
    }

    fn offered(&self) -> Vec<(NodeKey, WebTool)> {
        self.state.read(|state| {
            let keyed = |entry: &Entry| {
                let document = self
                    .frames
                    .read(|tree| Some(tree.get(&entry.tool.frame_id)?.world.as_ref()?.document))?;
                Some((
                    NodeKey {
                        document,
                        node: -entry.number,
                    },
                    entry.tool.clone(),
                ))
            };
            state
                .entries
                .iter()
                .filter(|entry| entry.is_offered)
                .filter_map(keyed)
                .collect()
        })
    }

    pub fn all(&self) -> Vec<PageTool> {
        let listed = |(key, tool): (NodeKey, WebTool)| PageTool {
            key,
            name: tool.name,
            description: tool.description,
            schema: tool.input_schema,
        };
        self.offered().into_iter().map(listed).collect()
    }

    /// The caller has the tab's turn.
    pub async fn call(&self, key: NodeKey, input: Value) -> Result<ToolOutcome> {
        let gone = || Error::Obstructed(key, Obstacle::Gone);
        let (_, tool) = self
            .offered()
            .into_iter()
            .find(|(other, _)| *other == key)
            .ok_or_else(gone)?;
        let world = self.frames.world_of(key.document).ok_or_else(gone)?;
        let awaits_submit = tool.backend_node_id.is_some() && !tool.annotations.autosubmit;
        self.state
            .update(|state| state.responses = Some(Vec::new()));
        let invoke = InvokeTool {
            frame_id: tool.frame_id,
            tool_name: tool.name,
            input,
        };
        let id = match world.session.send(invoke).await {
            Ok(invocation) => invocation.invocation_id,
            Err(marlin_cdp::Error::Refused { .. }) => return Err(gone()),
            Err(error) => return Err(error.into()),
        };
        let answered = self.state.until_some(|state| {
            state
                .responses
                .iter()
                .flatten()
                .find(|response| response.invocation_id == id)
                .map(outcome_of)
        });
        let outcome = tokio::select! {
            biased;
            outcome = timeout(ANSWER_LIMIT, answered) => outcome.unwrap_or(ToolOutcome::Late),
            () = self.frames.until(|tree| tree.world_of(key.document).is_none()) => ToolOutcome::Left,
            // A form that refuses its input has done so by the next frame.
            _ = async { world.call(NextFrames { count: 2 }).await }, if awaits_submit => ToolOutcome::AwaitsSubmit,
        };
        self.state.update(|state| state.responses = None);
        Ok(outcome)
    }
}

fn outcome_of(response: &ToolResponded) -> ToolOutcome {
    match (response.status.as_str(), &response.exception) {
        ("Completed", _) => ToolOutcome::Returned(response.output.clone()),
        (_, Some(exception)) => ToolOutcome::Failed(exception.to_string()),
        (status, None) if response.error_text.is_empty() => ToolOutcome::Failed(status.to_owned()),
        _ => ToolOutcome::Failed(response.error_text.clone()),
    }
}
