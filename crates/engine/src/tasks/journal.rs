//! What each agent has done of late, as steps. It holds typed text, so it is kept in memory only.

use super::action::needs_proof;
use super::proof::WATCH;
use super::propose::{LARGEST_STEP, Proposal, Scene, Sight, propose, url_check};
use super::traffic::Traffic;
use super::unheard::Unheard;
use super::{LARGEST_FILE, Problem, Runner};
use crate::pipeline::Request;
use crate::refs::Ref;
use crate::reply::Effects;
use crate::{Effect, Engine, Result};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use marlin_browser::TabId;
use marlin_snapshot::text::counted;
use marlin_snapshot::{Line, Page};
use marlin_vault::Scrubber;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

const STEPS_KEPT: usize = 200;
const AGENTS_KEPT: usize = 32;

/// Comparing two pages takes time, which no reply should wait for.
type Promised = Shared<BoxFuture<'static, Option<Proposal>>>;

#[derive(Default)]
pub(crate) struct Journal {
    /// The agent that acted last comes last.
    agents: VecDeque<History>,
    pub(super) unheard: Unheard,
}

#[derive(Clone, Default)]
struct History {
    agent: String,
    /// Each with the bytes of its arguments and addresses.
    steps: VecDeque<(Promised, usize)>,
    dropped: usize,
}

impl Journal {
    fn add(&mut self, agent: &str, step: Promised, size: usize) {
        let own = self.agents.iter().position(|history| history.agent == agent).and_then(|at| self.agents.remove(at));
        let mut history = own.unwrap_or_else(|| History { agent: agent.to_owned(), ..History::default() });
        history.steps.push_back((step, size));
        while history.steps.len() > STEPS_KEPT
            || history.steps.iter().map(|(_, size)| size).sum::<usize>() > LARGEST_FILE
        {
            history.steps.pop_front();
            history.dropped += 1;
        }
        if self.agents.len() == AGENTS_KEPT {
            self.agents.pop_front();
        }
        self.agents.push_back(history);
    }
}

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
    /// That of its tab, which the call may close or leave.
    scrubber: Arc<Scrubber>,
    traffic: Traffic,
}

pub(super) fn last_page(engine: &Engine, agent: &str, tab: TabId) -> Option<Arc<Page>> {
    let agents = engine.agents.lock();
    let used = agents.tabs.get(&tab)?;
    used.latest.clone().or_else(|| Some(used.views.get(agent)?.page.clone()))
}

impl Before {
    pub fn of(runner: &Runner, request: &Request, arguments: Value) -> Option<Self> {
        // A tab's id means nothing in a replay, so a change of tab is worked out from the steps around it.
        if request.effect == Effect::Reads && request.name != "wait" || request.name == "switch_tab" {
            return None;
        }
        let current = runner.current_tab();
        let tab = runner.tab_of(request).or(current);
        let url = runner.open_tab(tab).map(|tab| tab.url());
        let page = tab.and_then(|tab| last_page(&runner.engine, &runner.caller.agent, tab));
        let traffic =
            if needs_proof(request.name, &arguments) { runner.traffic_from_now(tab) } else { Traffic::default() };
        let scrubber = runner.engine.secrets.lock().scrubber(tab);
        let book = &runner.engine.agents.lock().refs;
        let element = |&reference: &Ref| {
            let (node, meaning) = (book.place_of(reference).ok()?.1, book.seen(&runner.caller.agent, reference)?);
            Some((reference, Line { node, meaning, ..Line::default() }))
        };
        let elements = request.refs.iter().filter_map(element).collect();
        Some(Self { tool: request.name, arguments, elements, tab, current, page, url, scrubber, traffic })
    }

    pub fn record(self, runner: &Runner, effects: &Effects) {
        let Self { tool, arguments, elements, tab, current, page, url, scrubber, traffic } = self;
        let Some(browser) = runner.engine.running_browser() else { return };
        let stayed = tab.filter(|_| runner.current_tab() == current).and_then(|tab| browser.tab(tab));
        let ended_in = stayed.or_else(|| browser.tab(runner.current_tab()?));
        let readable = |url: String| runner.engine.may_read(&url).then_some(url);
        let after = ended_in.as_ref().map_or_else(Sight::default, |tab| Sight {
            tab: Some(tab.id),
            page: last_page(&runner.engine, &runner.caller.agent, tab.id),
            url: readable(tab.url()),
        });
        let addresses: usize = [&url, &after.url].into_iter().flatten().map(String::len).sum();
        let size = arguments.to_string().len().min(LARGEST_STEP) + addresses;
        let scene = Scene {
            effects: effects.clone(),
            tool,
            arguments,
            elements,
            dialog: ended_in.and_then(|tab| tab.dialog()).map(|dialog| dialog.message),
            scrubber: Arc::new(Scrubber::clone(&scrubber).and(&runner.engine.secrets.lock().scrubber(after.tab))),
            before: Sight { tab, page, url: url.and_then(readable) },
            after,
        };
        let sent = traffic.sent();
        let engine = runner.engine.clone();
        let promised = tokio::spawn(async move {
            let mut proposal = tokio::task::spawn_blocking(move || propose(scene)).await.ok()??;
            if proposal.is_unseen && !sent.is_empty() {
                // A poll is known for one only when it comes again.
                tokio::time::sleep(WATCH).await;
                let mut sent = traffic.revise(&sent);
                sent.retain(|request| engine.may_read(&request.url));
                let scrubber = engine.secrets.lock().scrubber(tab);
                proposal.prove_by_request(&sent, &scrubber);
            }
            Some(proposal)
        });
        let promised = promised.map(|made| made.ok().flatten()).boxed().shared();
        runner.engine.journal.lock().add(&runner.caller.agent, promised, size);
    }
}

impl Engine {
    /// A task that repeats the `last` steps of an agent, or of the one that acted last.
    pub async fn record(&self, agent: Option<&str>, last: Option<usize>) -> Result<Recording> {
        let nothing = || Problem::NothingRecorded(agent.map_or("any agent".into(), |name| format!("agent {name}")));
        let is_wanted = |history: &&History| agent.is_none_or(|agent| agent == history.agent);
        let history = self.journal.lock().agents.iter().rfind(is_wanted).cloned().ok_or_else(nothing)?;
        let History { agent, steps: promised, dropped } = history;
        let made = join_all(promised.into_iter().map(|(step, _)| step)).await;
        let mut proposals: Vec<_> = made.into_iter().flatten().collect();
        let mut warnings = Vec::new();
        if dropped > 0 && last.is_none_or(|last| last > proposals.len()) {
            warnings.push(format!(
                "the start: it lacks {} that the desk no longer keeps",
                counted(dropped, "earlier step")
            ));
        }
        proposals.drain(..proposals.len().saturating_sub(last.unwrap_or(usize::MAX)));
        // A replay closes its own tabs, and needs a page for `done_when`.
        while proposals.pop_if(|last| last.action["action"] == "close_tab").is_some() {}
        let (Some(first), Some(end)) = (proposals.first(), proposals.last()) else { return Err(nothing().into()) };

        let is_opening = matches!(first.action["action"].as_str(), Some("navigate" | "new_tab"));
        let start = if is_opening { first.action.get("url").cloned() } else { first.from.1.clone().map(Value::from) };
        let mut done_when = end.checks.clone();
        done_when.retain(|check| check["type"] != "request");
        if !done_when.iter().any(|check| check["type"] == "url") {
            done_when.extend(end.to.1.as_deref().map(url_check));
        }
        let mut steps = Vec::new();
        let mut tab = None;
        for (index, Proposal { action, checks, warning, is_unproved, from, to, .. }) in proposals.iter().enumerate() {
            let opens_a_tab = matches!(action["action"].as_str(), Some("new_tab" | "wait_for_tab"));
            if let (true, Some(url)) = (tab.is_some() && from.0 != tab && !opens_a_tab, &from.1) {
                let address = url.split(['?', '#']).next();
                steps.push(json!({ "do": { "action": "wait_for_tab", "match": address }, "check": [url_check(url)] }));
            }
            tab = to.0;
            if index > 0 || !is_opening || proposals.len() == 1 {
                let mut step = json!({ "do": action, "check": checks });
                if *is_unproved {
                    step["unproved"] = true.into();
                }
                steps.push(step);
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
