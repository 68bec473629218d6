//! What each agent has done of late, as steps. It holds typed text, so it is kept in memory only.

use super::propose::{Proposal, Scene, Sight, propose, url_check};
use super::{Problem, Runner};
use crate::pipeline::Request;
use crate::refs::Ref;
use crate::{Effect, Engine, Result};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use marlin_browser::TabId;
use marlin_snapshot::{Line, Page};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

const STEPS_KEPT: usize = 200;
const AGENTS_KEPT: usize = 32;

/// Comparing two pages takes time, which no reply should wait for.
type Promised = Shared<BoxFuture<'static, Option<Proposal>>>;

/// The agent that acted last comes last.
#[derive(Default)]
pub(crate) struct Journal(VecDeque<(String, VecDeque<Promised>)>);

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub agent: String,
    pub task: Value,
    /// What its author should look at before trusting it.
    pub warnings: Vec<String>,
}

/// How things stood when a call began.
pub(super) struct Before {
    tool: &'static str,
    arguments: Value,
    /// Each ref's element, as the agent knew it.
    elements: HashMap<Ref, Line>,
    tab: Option<TabId>,
    current: Option<TabId>,
    page: Option<Arc<Page>>,
    url: Option<String>,
}

fn last_page(runner: &Runner, tab: TabId) -> Option<Arc<Page>> {
    let agents = runner.engine.agents.lock();
    let used = agents.tabs.get(&tab)?;
    used.latest.clone().or_else(|| Some(used.views.get(&runner.caller.agent)?.page.clone()))
}

impl Before {
    pub async fn of(runner: &Runner, request: &Request, arguments: Value) -> Option<Self> {
        // A tab's id means nothing in a replay, so a change of tab is worked out from the steps around it.
        if request.effect == Effect::Reads && request.name != "wait" || request.name == "switch_tab" {
            return None;
        }
        let current = runner.current_tab();
        let tab = runner.tab_of(request).or(current);
        let url = runner.engine.running_browser().zip(tab).and_then(|(browser, tab)| Some(browser.tab(tab)?.url()));
        let page = tab.and_then(|tab| last_page(runner, tab));
        let book = &runner.engine.agents.lock().refs;
        let element = |&reference: &Ref| {
            let (node, meaning) = (book.place_of(reference).ok()?.1, book.seen(&runner.caller.agent, reference)?);
            Some((reference, Line { node, meaning, ..Line::default() }))
        };
        let elements = request.refs.iter().filter_map(element).collect();
        Some(Self { tool: request.name, arguments, elements, tab, current, page, url })
    }

    pub async fn record(self, runner: &Runner) {
        let Self { tool, arguments, elements, tab, current, page, url } = self;
        let Some(browser) = runner.engine.running_browser() else { return };
        let stayed = tab.filter(|_| runner.current_tab() == current).and_then(|tab| browser.tab(tab));
        let ended_in = stayed.or_else(|| browser.tab(runner.current_tab()?));
        let readable = |url: String| runner.engine.may_read(&url).then_some(url);
        let after = ended_in.as_ref().map_or_else(Sight::default, |tab| Sight {
            tab: Some(tab.id),
            page: last_page(runner, tab.id),
            url: readable(tab.url()),
        });
        let scene = Scene {
            tool,
            arguments,
            elements,
            dialog: ended_in.and_then(|tab| tab.dialog()).map(|dialog| dialog.message),
            scrubber: runner.engine.secrets.lock().scrubber(after.tab),
            before: Sight { tab, page, url: url.and_then(readable) },
            after,
        };
        let promised = tokio::task::spawn_blocking(move || propose(scene)).map(|made| made.ok().flatten());

        let Journal(agents) = &mut *runner.engine.journal.lock();
        let own = agents.iter().position(|(agent, _)| *agent == runner.caller.agent).and_then(|at| agents.remove(at));
        let (agent, mut steps) = own.unwrap_or_else(|| (runner.caller.agent.clone(), VecDeque::new()));
        steps.drain(..(steps.len() + 1).saturating_sub(STEPS_KEPT));
        steps.push_back(promised.boxed().shared());
        agents.drain(..(agents.len() + 1).saturating_sub(AGENTS_KEPT));
        agents.push_back((agent, steps));
    }
}

impl Engine {
    /// A task that repeats the `last` steps of an agent, or of the one that acted last.
    pub async fn record(&self, agent: Option<&str>, last: Option<usize>) -> Result<Recording> {
        let nothing = || Problem::NothingRecorded(agent.map_or("any agent".into(), |name| format!("agent {name}")));
        let is_wanted = |(name, _): &&(String, _)| agent.is_none_or(|agent| agent == name);
        let (agent, promised) = self.journal.lock().0.iter().rfind(is_wanted).cloned().ok_or_else(nothing)?;
        let mut proposals: Vec<_> = join_all(promised).await.into_iter().flatten().collect();
        proposals.drain(..proposals.len().saturating_sub(last.unwrap_or(usize::MAX)));
        // A replay closes its own tabs, and needs a page for `done_when`.
        while proposals.pop_if(|last| last.action["action"] == "close_tab").is_some() {}
        let (Some(first), Some(end)) = (proposals.first(), proposals.last()) else { return Err(nothing().into()) };

        let is_opening = matches!(first.action["action"].as_str(), Some("navigate" | "new_tab"));
        let start = if is_opening { first.action.get("url").cloned() } else { first.from.1.clone().map(Value::from) };
        let mut done_when = end.checks.clone();
        if !done_when.iter().any(|check| check["type"] == "url") {
            done_when.extend(end.to.1.as_deref().map(url_check));
        }
        let (mut steps, mut warnings, mut tab) = (Vec::new(), Vec::new(), None);
        for (index, Proposal { action, checks, warning, from, to }) in proposals.iter().enumerate() {
            let opens_a_tab = matches!(action["action"].as_str(), Some("new_tab" | "wait_for_tab"));
            if let (true, Some(url)) = (tab.is_some() && from.0 != tab && !opens_a_tab, &from.1) {
                let address = url.split(['?', '#']).next();
                steps.push(json!({ "do": { "action": "wait_for_tab", "match": address }, "check": [url_check(url)] }));
            }
            tab = to.0;
            if index > 0 || !is_opening || proposals.len() == 1 {
                steps.push(json!({ "do": action, "check": checks }));
                warnings.extend(warning.map(|warning| format!("step {}: {warning}", steps.len())));
            }
        }
        let mut task = json!({ "format": super::format::FORMAT, "id": "recorded", "goal": format!("Repeat the steps of {agent}") });
        start.into_iter().for_each(|start| task["start"] = start);
        (task["steps"], task["done_when"]) = (steps.into(), done_when.into());
        // The vault may have learnt of a secret since a step was made.
        drop(self.stored(false).await);
        super::propose::scrub_texts(&self.secrets.lock().scrubber(None), &mut task);
        Ok(Recording { agent, task, warnings })
    }
}
