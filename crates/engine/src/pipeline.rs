//! The path of every call: parse, take the tab's turn, plan, decide, audit, act, settle, observe, scrub.

use crate::call::{Call, DEFAULT_BUDGET};
use crate::observe::Verified;
use crate::placing::Placed;
use crate::refs::Ref;
use crate::tool::{Effect, Scope, Show, Tool};
use crate::{Caller, Engine, Failure, Reply, Result, audit, catalog};
use futures_util::future::{BoxFuture, FutureExt, join_all};
use marlin_browser::{Action, Error as BrowserError, Tab, TabId};
use marlin_policy::{Intent, PageFacts, Verdict, origin_of};
use marlin_snapshot::{Line, NodeKey, Page};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use url::Url;

/// Leaves a second of the promised 45 for the door.
const DEADLINE: Duration = Duration::from_secs(44);

/// Leave to act. Only this module can make one, and only after policy has allowed the call and it is on record.
pub(crate) struct Grant<'g, 'e> {
    pub call: &'g mut Call<'e>,
    /// The intent that was allowed.
    pub intent: &'g Intent,
    tab: Option<&'g Arc<Tab>>,
    action: Option<&'g mut Action>,
    verified: Option<Verified>,
}

impl<'g> Grant<'g, '_> {
    pub fn tab(&self) -> &'g Arc<Tab> {
        self.tab.expect("only tools of the desk's scope have no tab")
    }

    pub fn action(&mut self) -> &mut Action {
        self.action.as_mut().expect("only tools that act ask for the action")
    }

    pub fn located(&self, reference: Ref) -> (Arc<Page>, usize) {
        let (page, places) = self.verified.as_ref().expect("a tool lists its refs");
        (page.clone(), places.iter().find(|(other, _)| *other == reference).expect("a tool lists all of its refs").1)
    }

    pub fn line(&self, reference: Ref) -> Line {
        let (page, index) = self.located(reference);
        page.lines[index].clone()
    }

    pub fn node(&self, reference: Ref) -> NodeKey {
        self.line(reference).node
    }
}

/// A parsed call. It hides the tool's type, so that the pipeline is compiled once.
pub(crate) struct Request {
    tool: Box<dyn AnyTool>,
    effect: Effect,
    scope: Scope,
    refs: Vec<Ref>,
    budget: usize,
    tab: Option<TabId>,
}

trait AnyTool: Send + Sync {
    fn intent(&self, caller: &Caller) -> Result<Intent>;
    fn act<'a>(&'a self, grant: &'a mut Grant<'_, '_>) -> BoxFuture<'a, Result<Show>>;
}

impl<T: Tool> AnyTool for T {
    fn intent(&self, caller: &Caller) -> Result<Intent> {
        Tool::intent(self, caller)
    }

    fn act<'a>(&'a self, grant: &'a mut Grant<'_, '_>) -> BoxFuture<'a, Result<Show>> {
        Tool::act(self, grant).boxed()
    }
}

impl Request {
    pub fn new<T: Tool>((tool, tab): (T, Option<TabId>)) -> Self {
        let (refs, budget) = (tool.refs(), tool.max_chars().unwrap_or(DEFAULT_BUDGET));
        Self { tool: Box::new(tool), effect: T::EFFECT, scope: T::SCOPE, refs, budget, tab }
    }
}

impl Engine {
    /// Runs a call in a task of the engine's own. Dropping the future cancels it.
    pub async fn call(self: &Arc<Self>, caller: Caller, tool: &str, arguments: Value) -> Reply {
        let entry = match catalog::find(tool) {
            Ok(entry) => entry,
            Err(failure) => return failure.into(),
        };
        let (engine, cancelled): (_, CancellationToken) = (self.clone(), self.stopping.child_token());
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let task =
            tokio::spawn(async move { cancelled.run_until_cancelled((entry.run)(&engine, &caller, arguments)).await });
        let reply = task.await.map(|reply| reply.unwrap_or_else(|| Failure::Cancelled.into()));
        self.activity.notify_one();
        reply.unwrap_or_else(|_| Failure::Fault.into())
    }

    pub(crate) fn check_address(&self, address: &str) -> Result<()> {
        Ok(self.rules.check_address(&judged_url(address))?)
    }

    pub(crate) fn may_read(&self, address: &str) -> bool {
        self.check_address(address).is_ok()
    }
}

/// An address as policy must see it. One that cannot be parsed gets a scheme that is not allowed.
fn judged_url(address: &str) -> Url {
    let url = Url::parse(address).unwrap_or_else(|_| Url::parse("unknown:").expect("a fixed address"));
    let real_file = || Url::from_file_path(marlin_os::resolve_links(&url.to_file_path().ok()?)).ok();
    (url.scheme() == "file").then(real_file).flatten().unwrap_or(url)
}

pub(crate) fn run<'a>(
    engine: &'a Engine,
    caller: &'a Caller,
    name: &'static str,
    request: Result<Request>,
) -> BoxFuture<'a, Reply> {
    let running = async move {
        let (request, deadline) = (request?, Instant::now() + DEADLINE);
        let intent = request.tool.intent(caller)?;
        let (text, events) = Default::default();
        let mut call = Call {
            engine,
            caller,
            browser: engine.browser().await?,
            tab_id: None,
            budget: request.budget,
            text,
            events,
            data: None,
            picture: None,
        };
        let passage = Passage { name, request: &request, intent: &intent };
        let ended = timeout_at(deadline, passage.run(&mut call)).await.unwrap_or(Err(Failure::Deadline));
        let code = ended.unwrap_or_else(|failure| Some(call.fail(failure)));
        call.into_reply(code).await
    };
    running.map(|reply| reply.unwrap_or_else(Reply::from)).boxed()
}

struct Passage<'p> {
    name: &'static str,
    request: &'p Request,
    intent: &'p Intent,
}

impl Passage<'_> {
    /// Gives the code of a failure that is already in the reply.
    async fn run(&self, call: &mut Call<'_>) -> Result<Option<&'static str>> {
        let Request { scope, refs, tab, .. } = self.request;
        // An address is judged before a tab is opened for it.
        if *scope == Scope::Desk || matches!(self.intent, Intent::Visit(_)) {
            self.decide(call, None).await?;
        }
        let (show, tab) = if *scope == Scope::Desk {
            (self.act(call, None, None, None).await?, None)
        } else {
            let placed = call.place(*scope, *tab, refs).await?;
            let tab = placed.tab.clone();
            call.tab_id = Some(tab.id);
            if *scope != Scope::Aside {
                return self.in_turn(call, placed).await;
            }
            self.decide(call, Some(&tab)).await?;
            (self.act(call, Some(&tab), None, None).await?, Some(tab))
        };
        match (show, tab) {
            (Show::PageOf(tab), _) => call.visit(&tab, Show::Page, None).await?,
            (Show::Nothing, _) | (_, None) => {}
            (show, Some(tab)) => call.visit(&tab, show, None).await?,
        }
        Ok(None)
    }

    async fn in_turn(
        &self,
        call: &mut Call<'_>,
        Placed { tab, reopen, is_reloaded }: Placed,
    ) -> Result<Option<&'static str>> {
        let (scope, began) = (self.request.scope, Instant::now());
        let turn = tab.take_turn().await;
        let mut is_lost = is_reloaded;
        // A page that crashed is not loaded again only to be left, since it may crash again.
        if matches!(self.intent, Intent::Visit(_)) && tab.has_crashed() {
            call.touch(&tab);
            tab.forgive_crash();
        } else {
            is_lost |= call.ready(&tab).await?;
        }
        if let Some(address) = reopen {
            let mut loading = tab.follow(began);
            tab.unless_blocked(async { tab.navigate(&address).await.and(loading.settle_fully(false).await) }).await?;
        }
        match scope {
            Scope::Leave | Scope::Open => tab.prepare_to_leave().await,
            Scope::Act if is_lost => {
                let code = call.fail(Failure::Recovered);
                return tab.unless_blocked(call.show(&tab, Show::Page, None)).await.map(|()| Some(code));
            }
            Scope::Answer => {}
            _ => tab.unless_blocked(tab.committed()).await?,
        }

        let mut acted = false;
        let outcome = self.on_page(call, &tab, &mut acted).await;
        tab.release_handles();
        drop(turn);
        match outcome {
            // A dialog or the tab's closing is what the action led to, and the events tell of it.
            Err(Failure::Browser(BrowserError::Dialog(_))) if acted && !tab.was_aiming() => {
                call.say(format!("{} is waiting on a dialog", tab.id));
            }
            Err(Failure::Browser(BrowserError::TabClosed)) if acted => {
                if let Some(opener) = tab.opener.and_then(|opener| call.browser.tab(opener)) {
                    call.visit(&opener, Show::Changes, Some(began)).await?;
                }
            }
            Ok(None) if acted => {
                if let Some(popup) = tab.popup_since(began).and_then(|popup| call.browser.tab(popup)) {
                    call.enter_popup(&popup, began).await?;
                }
            }
            other => return other,
        }
        Ok(None)
    }

    async fn on_page(&self, call: &mut Call<'_>, tab: &Arc<Tab>, acted: &mut bool) -> Result<Option<&'static str>> {
        let scope = self.request.scope;
        let mut action = match scope {
            Scope::Look => None,
            Scope::Answer => Some(tab.begin_action().await),
            _ => Some(tab.unless_blocked(tab.begin_action().map(Result::Ok)).await?),
        };
        let acting = async {
            if !matches!(self.intent, Intent::Visit(_)) {
                self.decide(call, Some(tab)).await?;
            }
            let verified =
                call.verify(tab, &self.request.refs, action.as_ref().is_none_or(|action| action.page_changed)).await?;
            *acted = action.is_some();
            if *acted {
                call.agents().tabs.entry(tab.id).and_modify(|used| used.actor = Some(call.agent().to_owned()));
            }
            self.act(call, Some(tab), action.as_mut(), verified).await
        };
        let (show, code) = match if scope == Scope::Answer { acting.await } else { tab.unless_blocked(acting).await } {
            Ok(show) => (show, None),
            Err(failure) if failure.is_explained_by_the_page() => (Show::ChangesIfAny, Some(call.fail(failure))),
            Err(failure) => return Err(failure),
        };
        match tab.unless_blocked(call.show(tab, show, action.as_mut())).await {
            Err(failure) if code.is_none() => Err(failure),
            _ => Ok(code),
        }
    }

    async fn act(
        &self,
        call: &mut Call<'_>,
        tab: Option<&Arc<Tab>>,
        action: Option<&mut Action>,
        verified: Option<Verified>,
    ) -> Result<Show> {
        self.request.tool.act(&mut Grant { call, intent: self.intent, tab, action, verified }).await
    }

    /// Asks policy, and records its verdict before anything is done.
    async fn decide(&self, call: &Call<'_>, tab: Option<&Tab>) -> Result<()> {
        let mut facts = tab.map(|tab| PageFacts { url: judged_url(&tab.url()), near_password: true });
        if let (Some(facts), Some(tab), Intent::RunScript) = (&mut facts, tab, self.intent) {
            let (origins, tabs) = (tab.origins(), call.browser.tabs());
            let asking = tabs.iter().map(|other| other.holds_password(&origins, other.id == tab.id));
            facts.near_password = join_all(asking).await.contains(&true);
        }
        let (intent, url) = match self.intent {
            Intent::Visit(url) => (&Intent::Visit(judged_url(url.as_str())), Some(url)),
            other => (other, facts.as_ref().map(|facts| &facts.url)),
        };
        let decided = match call.engine.rules.decide(intent, facts.as_ref()) {
            Verdict::Allow => Ok(()),
            Verdict::Ask(question) => Err(Failure::NeedsOwner(question)),
            Verdict::Refuse(refusal) => Err(refusal.into()),
        };
        if decided.is_err() || self.request.effect != Effect::Reads {
            let origin = url.map(|url| call.scrubber().scrub(&origin_of(url)).into_owned());
            let outcome = if decided.is_ok() { "allowed" } else { "refused" };
            audit::record(
                &call.engine.desk,
                audit::Entry { agent: call.agent(), action: self.name, origin: origin.as_deref(), outcome },
            )?;
        }
        decided?;
        // The browser's error page is its own, with buttons that go round its warnings.
        let failure =
            tab.and_then(Tab::load_failure).filter(|_| matches!(self.request.scope, Scope::Look | Scope::Act));
        Ok(failure.map_or(Ok(()), Err)?)
    }
}
