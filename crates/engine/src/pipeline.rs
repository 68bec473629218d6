//! The path of every call: parse, take the tab's turn, plan, decide, ask the owner, check again, audit,
//! act, settle, observe, scrub.

use crate::approvals::Waiting;
use crate::call::{Call, DEFAULT_BUDGET};
use crate::observe::Verified;
use crate::placing::Placed;
use crate::refs::Ref;
use crate::supervisor::{end_if_hung, until_hung};
use crate::tool::{Effect, Scope, Show, Tool};
use crate::wallets::{Move, Reach};
use crate::{Caller, Engine, Failure, Reply, Result};
use futures_util::future::{BoxFuture, FutureExt};
use marlin_browser::{Action, Error as BrowserError, Tab, TabId};
use marlin_policy::{Intent, Question};
use marlin_snapshot::{Line, NodeKey, Page};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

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

    /// Widens the grant by an intent that only comes up while the tool acts.
    pub async fn permit(&mut self, intent: &Intent, target: &Line) -> Result<()> {
        let tab = self.tab();
        self.call.engine.check_address(&tab.url())?;
        self.call.decide(intent, Some(tab), Some(target)).await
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
    pub name: &'static str,
    pub details: String,
    pub effect: Effect,
    pub resumes: Option<(String, Option<Duration>)>,
    tool: Box<dyn AnyTool>,
    scope: Scope,
    reach: Reach,
    pub refs: Vec<Ref>,
    pub budget: usize,
    pub tab: Option<TabId>,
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
    /// Refuses arguments that do not fit together, and does nothing.
    pub fn check(&self, caller: &Caller) -> Result<()> {
        self.tool.intent(caller).map(drop)
    }

    /// Whether its tool can submit or change something. Going to a page does neither.
    pub fn may_send(&self) -> bool {
        self.effect == Effect::Acts && self.scope != Scope::Leave
    }

    pub fn described_as(self, details: String) -> Self {
        Self { details, ..self }
    }

    pub fn new<T: Tool>((tool, tab): (T, Option<TabId>)) -> Self {
        let (refs, budget) = (tool.refs(), tool.max_chars().unwrap_or(DEFAULT_BUDGET));
        Self {
            name: T::NAME,
            details: String::new(),
            resumes: tool.resumes(),
            reach: tool.reach(),
            tool: Box::new(tool),
            effect: T::EFFECT,
            scope: T::SCOPE,
            refs,
            budget,
            tab,
        }
    }
}

/// `announce` gets the id of any card that the call puts up.
pub(crate) async fn run(
    engine: &Engine,
    caller: &Caller,
    request: &Request,
    announce: watch::Sender<Option<Waiting>>,
) -> Reply {
    let _counted = engine.count_call();
    let running = async {
        let mut intent = request.tool.intent(caller)?;
        let mut deadline = Instant::now() + DEADLINE;
        engine.secrets.lock().end_of_typing();
        let preparing = async {
            // Stored values must be known before anything is read. A tool that needs the vault reports why it is shut.
            drop(engine.stored(false).await);
            engine.browser().await
        };
        let browser = timeout_at(deadline, preparing).await.map_err(|_| Failure::NotReady)??;
        let mut call = Call::new(engine, caller, browser, request);
        let ended = loop {
            let passage = Passage { request, intent: &intent };
            let question = match timeout_at(deadline, passage.run_on_a_live_browser(&mut call)).await {
                Ok(Err(Failure::NeedsOwner(question))) => *question,
                ended => break ended.unwrap_or(Err(Failure::Deadline)),
            };
            // The tab is not held while the owner thinks, so the whole passage is made again afterwards.
            let answer = engine
                .ask_owner(call.agent(), call.tab_id, &question, |waiting| drop(announce.send_replace(Some(waiting))));
            match answer.await {
                Ok(credentials) => call.sign_in.take_answer(&question, credentials),
                Err(failure) => {
                    if matches!((&question, &failure), (Question::Script { .. }, Failure::Expired(_))) {
                        call.say("... script asks where the desk may be signed in as the owner, unless they run `marlin site trust`");
                    }
                    break call.audit(failure.code()).and(Err(call.sign_in.rejection().unwrap_or(failure)));
                }
            }
            if let Question::ClearSite { site } = &question {
                call.audit("cleared")?;
                let cleared = engine.clear_site(call.origin.as_deref().unwrap_or(site)).await;
                break cleared.and_then(|site| Err(Failure::SiteCleared(site)));
            }
            deadline = Instant::now() + DEADLINE;
            call.approved.push(question);
            call.browser = timeout_at(deadline, engine.browser()).await.map_err(|_| Failure::NotReady)??;
            intent = request.tool.intent(caller)?;
        };
        let code = ended.unwrap_or_else(|failure| Some(call.fail(failure)));
        if code == Some("refused") {
            call.audit("refused")?;
        }
        call.report_deed(code);
        call.into_reply(code).await
    };
    running.await.unwrap_or_else(Reply::from)
}

struct Passage<'p> {
    request: &'p Request,
    intent: &'p Intent,
}

impl Passage<'_> {
    /// A browser that hangs or dies is replaced. The call goes on in the new one, unless it may have sent something.
    async fn run_on_a_live_browser(&self, call: &mut Call<'_>) -> Result<Option<&'static str>> {
        let browser = call.browser.clone();
        let ended = tokio::select! {
            biased;
            ended = self.run(call) => Some(ended),
            () = until_hung(&browser) => None,
        };
        match ended {
            None => browser.kill().await,
            Some(Err(Failure::Browser(BrowserError::Unresponsive))) if end_if_hung(&browser).await => {}
            // It had died just before the call.
            Some(Err(Failure::Browser(BrowserError::BrowserClosed))) if !call.has_begun => {}
            Some(ended) => return ended,
        }
        if call.has_begun && !call.only_reads {
            return Err(BrowserError::BrowserHung.into());
        }
        call.browser = call.engine.browser().await?;
        call.text.clear();
        Box::pin(self.run(call)).await
    }

    /// Gives the code of a failure that is already in the reply.
    async fn run(&self, call: &mut Call<'_>) -> Result<Option<&'static str>> {
        let Request { scope, refs, tab, reach, .. } = self.request;
        (call.reach, call.wallet_move) = (Some(*reach).filter(|_| !matches!(scope, Scope::Leave | Scope::Open)), None);
        // An address is judged before a tab is opened for it.
        if *scope == Scope::Desk || matches!(self.intent, Intent::Visit(_)) {
            self.permit(call, None, true).await?;
        }
        let (show, tab) = if *scope == Scope::Desk {
            (self.act(call, None, None, None).await?, None)
        } else {
            let placed = call
                .place(
                    *scope,
                    tab.or(call.tab_id.filter(|&id| call.browser.tab(id).is_some())),
                    refs,
                    matches!(self.intent, Intent::Visit(_)),
                )
                .await?;
            let tab = placed.tab.clone();
            call.tab_id = Some(tab.id);
            if *scope != Scope::Aside {
                return self.in_turn(call, placed).await;
            }
            // An owner who has the tab already is the very one to be asked.
            if !matches!(self.intent, Intent::AskOwner(_)) {
                call.wait_for_owner(&tab).await?;
            }
            self.permit(call, Some(&tab), true).await?;
            (self.act(call, Some(&tab), None, None).await?, Some(tab))
        };
        match (show, tab) {
            (Show::Then(request), _) => {
                let intent = request.tool.intent(call.caller)?;
                return Box::pin(Passage { request: &request, intent: &intent }.run(call)).await;
            }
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
        let turn = call.take_turn(&tab).await?;
        let (scope, began) = (self.request.scope, Instant::now());
        let mut is_lost = is_reloaded;
        // A page that crashed is not loaded again only to be left, since it may crash again.
        if matches!(self.intent, Intent::Visit(_)) && tab.health().has_crashed() {
            call.touch(&tab);
            tab.health().forgive_crash();
        } else {
            match call.ready(&tab).await {
                Err(Failure::Browser(BrowserError::FormResultLost))
                    if matches!(scope, Scope::Leave | Scope::Answer) =>
                {
                    tab.health().forgive_crash()
                }
                ready => is_lost |= ready?,
            }
        }
        if let Some(address) = reopen {
            tab.navigator().load(tab.navigator().navigate(&address)).await?;
        } else if is_lost && !matches!(scope, Scope::Leave | Scope::Open) {
            tab.navigator().finish_loading().await?;
            // The browser's own attempt to restore it may only just have been stopped.
            if scope != Scope::Answer {
                tab.navigator().revive().await?;
            }
        }
        match scope {
            Scope::Leave | Scope::Open => tab.navigator().prepare_to_leave().await,
            Scope::Act if is_lost => {
                let code = call.fail(Failure::Recovered);
                return tab.unless_blocked(call.show(&tab, Show::Page, None)).await.map(|()| Some(code));
            }
            Scope::Answer => {}
            _ => tab.unless_blocked(tab.frames().committed()).await?,
        }

        let (mut acted, requester) = (false, call.engine.requests.lock().requester(tab.id));
        let outcome = self.on_page(call, &tab, &mut acted).await;
        tab.frames().release_handles();
        drop(turn);
        match outcome {
            // A dialog or the tab's closing is what the action led to, and the events tell of it.
            Err(Failure::Browser(BrowserError::Dialog(_))) if acted && !tab.activity().was_aiming() => {
                call.say(format!("{} is waiting on a dialog", tab.id));
            }
            Err(Failure::Browser(BrowserError::TabClosed)) if acted => {
                if let Some(site) = requester.and_then(|site| call.browser.tab(site)) {
                    call.return_to(&site, began).await?;
                } else if let Some(opener) = tab.opener.and_then(|opener| call.browser.tab(opener)) {
                    call.visit(&opener, Show::Changes, Some(began)).await?;
                }
            }
            Ok(None) if acted => match tab.effects().popup_since(began).map(|popup| call.browser.tab(popup)) {
                Some(Some(popup)) => call.enter_popup(&popup, began).await?,
                // It has closed already, and may have left a download or a message for its opener.
                Some(None) => call.visit(&tab, Show::ChangesIfAny, Some(began)).await?,
                None => {}
            },
            other => return other,
        }
        Ok(None)
    }

    async fn on_page(&self, call: &mut Call<'_>, tab: &Arc<Tab>, acted: &mut bool) -> Result<Option<&'static str>> {
        let scope = self.request.scope;
        let mut action = match scope {
            Scope::Look => None,
            Scope::Answer => Some(tab.settler().begin_action().await),
            _ => Some(tab.unless_blocked(tab.settler().begin_action().map(Result::Ok)).await?),
        };
        let acting = async {
            let _wallets_turn = match call.engine.wallet_in(tab).filter(|_| scope != Scope::Look) {
                Some(wallet) => Some(wallet.turn.lock_owned().await),
                None => None,
            };
            let verified = match self.intent {
                Intent::Visit(_) => None,
                _ => self.permit(call, Some(tab), action.as_ref().is_none_or(|action| action.page_changed)).await?,
            };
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
        let showing = async {
            call.show(tab, show, action.as_mut()).await?;
            if *acted {
                call.move_caret_out_of_secret(tab).await;
            }
            Ok(())
        };
        match tab.unless_blocked(showing).await {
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
        call.has_begun = true;
        match call.wallet_move.take().zip(tab) {
            Some((Move::Confirm(wallet, request), tab)) => {
                return call.confirm(&wallet, tab, &request).await.map(|()| Show::Changes);
            }
            Some((Move::Close, tab)) => {
                call.say("Closed the wallet's page in place of that button; closing a request's window rejects it");
                return Ok(call.browser.close_tab(tab).await.map(|()| Show::Nothing)?);
            }
            Some((Move::Gated(gate), tab)) => tab.wallet_page().arm_gate(&gate).await?,
            None => {}
        }
        self.request.tool.act(&mut Grant { call, intent: self.intent, tab, action, verified }).await
    }

    /// Ends the passage unless the call is allowed and its refs hold. The owner is not asked about a stale one.
    async fn permit(&self, call: &mut Call<'_>, tab: Option<&Tab>, page_changed: bool) -> Result<Option<Verified>> {
        let Request { refs, scope, .. } = self.request;
        if let Some(tab) = tab.filter(|_| matches!(scope, Scope::Look | Scope::Act)) {
            call.origin = marlin_policy::parse_origin(&tab.url());
            call.engine.check_address(&tab.url())?;
            // The browser's error page is its own, with buttons that go round its warnings.
            tab.navigator().load_failure().map_or(Ok(()), Err)?;
        }
        let verified = match tab {
            Some(tab) => call.verify(tab, refs, page_changed).await?,
            None => None,
        };
        let target = verified.as_ref().map(|(page, places)| (&page.lines[places[0].1], page.viewport));
        call.target = target.map(|(line, viewport)| (line.clone(), viewport));
        call.decide(self.intent, tab, target.map(|(line, _)| line)).await?;
        Ok(verified)
    }
}
