//! One pass of a call through its stages, on one browser. It ends early if the owner must be asked.

use super::context::{DeskContext, InputContext, ReadContext, TabContext};
use super::guard::{Guard, Permit};
use super::tool::{
    AnyDeskTool, AnyInputTool, AnyReadTool, AnyTabTool, AnyTool, Next, Request, Start,
};
use super::visits::{Visits, word_failure};
use crate::observe::{AgentTabs, Chosen, Observer, Presenter, Purpose, Show, Targets};
use crate::reply::{Draft, EventKind, Failure, Ref, Result};
use crate::services::Services;
use crate::wallets::{Confirmation, Move};
use marlin_browser::{Action, Browser, Error as BrowserError, Tab, TabId};
use marlin_policy::{Intent, Principal};
use std::sync::Arc;
use tokio::time::Instant;

pub(super) struct Attempt<'a> {
    services: &'a Services,
    browser: &'a Arc<Browser>,
    principal: &'a Principal,
    tabs: AgentTabs,
    observer: Observer,
    guard: &'a mut Guard,
    reply: &'a mut Draft,
}

/// What a call means to do, and where.
struct Plan<'p> {
    intent: Intent,
    tab: Option<TabId>,
    refs: &'p [Ref],
}

/// The four kinds of tool.
impl<'a> Attempt<'a> {
    pub fn new(
        services: &'a Arc<Services>,
        browser: &'a Arc<Browser>,
        principal: &'a Principal,
        guard: &'a mut Guard,
        reply: &'a mut Draft,
    ) -> Self {
        guard.set_browser(browser.clone());
        let tabs = AgentTabs::new(services.clone(), browser.clone(), principal.agent());
        let observer = Observer::new(services.clone(), browser.clone(), principal.agent());
        Self {
            services,
            browser,
            principal,
            tabs,
            observer,
            guard,
            reply,
        }
    }

    pub async fn run(&mut self, request: &mut Request) -> Result<()> {
        let intent = request.tool().intent(self.principal)?;
        // After the owner's answer, the call goes on in the tab that it was in.
        let earlier_tab = self
            .reply
            .tab
            .filter(|&tab| self.browser.tab(tab).is_some());
        let plan = Plan {
            intent,
            tab: request.tab.or(earlier_tab),
            refs: &request.refs,
        };
        let leaves_page = matches!(
            request.tool,
            AnyTool::Input(Start::Leaving | Start::InNewTab | Start::InPrivateTab, _)
        );
        self.guard
            .set_reach((!leaves_page).then_some(request.reach));
        match &mut request.tool {
            AnyTool::Desk(tool) => self.run_on_desk(&mut **tool, &plan).await,
            AnyTool::Tab(tool) => self.run_beside_page(&mut **tool, &plan).await,
            AnyTool::Read(tool) => self.run_reading(&mut **tool, &plan).await,
            AnyTool::Input(start, tool) => self.run_input(&mut **tool, *start, &plan).await,
        }
    }

    async fn run_on_desk(&mut self, tool: &mut dyn AnyDeskTool, plan: &Plan<'_>) -> Result<()> {
        self.guard.judge(&plan.intent).await?;
        self.reply.effects.has_begun = true;
        let Self {
            principal,
            browser,
            tabs,
            observer,
            guard,
            reply,
            services,
        } = self;
        match tool
            .run(
                &mut DeskContext {
                    principal,
                    browser,
                    tabs,
                    observer,
                    guard,
                    reply,
                },
                services,
            )
            .await?
        {
            Next::Nothing => Ok(()),
            Next::ShowPage(tab) => self.visits().visit(&tab, Show::Page, None).await,
            Next::ShowChanges(tab) => {
                self.set_tab(&tab);
                if let Err(failure) = self.visits().visit(&tab, Show::ChangesIfAny, None).await {
                    let failed = word_failure(self.services, self.reply.tab, failure);
                    self.reply
                        .say(format!("... {} cannot be shown: {failed}", tab.id));
                }
                Ok(())
            }
            Next::Run(mut second_half) => Box::pin(self.run(&mut second_half)).await,
        }
    }

    async fn run_beside_page(&mut self, tool: &mut dyn AnyTabTool, plan: &Plan<'_>) -> Result<()> {
        let Chosen { tab, .. } = self.choose_tab(Purpose::Working, plan).await?;
        // An owner who has the tab already is the very one to be asked.
        if !matches!(plan.intent, Intent::AskOwner(_)) {
            self.tabs.wait_for_owner(&tab, self.reply).await?;
        }
        self.guard
            .judge_on_page(&self.observer, &plan.intent, &tab, None)
            .await?;
        self.reply.effects.has_begun = true;
        let Self {
            tabs,
            observer,
            reply,
            services,
            ..
        } = self;
        match tool
            .run(
                &mut TabContext {
                    tab: &tab,
                    tabs,
                    observer,
                    reply,
                },
                services,
            )
            .await?
        {
            Show::Nothing => Ok(()),
            show => self.visits().visit(&tab, show, None).await,
        }
    }

    async fn run_reading(&mut self, tool: &mut dyn AnyReadTool, plan: &Plan<'_>) -> Result<()> {
        let chosen = self.choose_tab(Purpose::Reading, plan).await?;
        let tab = &chosen.tab;
        let _turn = self.tabs.take_turn(tab, self.reply).await?;
        self.restore_page(&chosen, Start::OnPage, plan).await?;
        tab.unless_blocked(tab.frames().committed()).await?;
        let reading = async {
            self.check_page(tab)?;
            let (targets, _) = self.verify_and_judge(tab, plan, true).await?;
            if tab.frames().is_parsing() && matches!(plan.intent, Intent::Read) {
                let text = format!("{} is still loading, so this may not be all of it", tab.id);
                self.reply.add_event(EventKind::Other, text);
            }
            self.reply.effects.has_begun = true;
            let Self {
                observer,
                reply,
                services,
                ..
            } = self;
            tool.run(
                &mut ReadContext {
                    tab,
                    targets,
                    observer,
                    reply,
                },
                services,
            )
            .await
        };
        let read = tab.unless_blocked(reading).await;
        let shown = self.show_result(tab, read, None).await;
        tab.frames().release_handles();
        shown
    }

    async fn run_input(
        &mut self,
        tool: &mut dyn AnyInputTool,
        start: Start,
        plan: &Plan<'_>,
    ) -> Result<()> {
        let is_visit = matches!(plan.intent, Intent::Visit(_));
        // An address is judged before a tab is opened for it.
        if is_visit {
            self.guard.judge(&plan.intent).await?;
        }
        let purpose = match start {
            Start::OnPage | Start::InDialog => Purpose::Working,
            Start::Leaving if is_visit => Purpose::Visiting,
            Start::Leaving | Start::OnAnyPage => Purpose::Leaving,
            Start::InNewTab => Purpose::Opening,
            Start::InPrivateTab => Purpose::OpeningPrivately,
        };
        let chosen = self.choose_tab(purpose, plan).await?;
        let tab = &chosen.tab;
        let turn = self.tabs.take_turn(tab, self.reply).await?;
        let began = Instant::now();
        let was_lost = self.restore_page(&chosen, start, plan).await?;
        match start {
            Start::OnPage if was_lost => {
                self.fail(Failure::Recovered);
                return tab
                    .unless_blocked(self.presenter(tab).show(Show::Page, None))
                    .await;
            }
            Start::OnPage | Start::OnAnyPage => {
                tab.unless_blocked(tab.frames().committed()).await?
            }
            Start::InDialog => {}
            Start::Leaving | Start::InNewTab | Start::InPrivateTab => {
                tab.navigator().prepare_to_leave().await
            }
        }

        let requester = self.services.wallet_requests.requester(tab.id);
        let mut has_acted = false;
        let ended = self
            .act_and_show(tool, start, plan, tab, &mut has_acted)
            .await;
        tab.frames().release_handles();
        drop(turn);
        if has_acted {
            self.visits()
                .follow_to_other_tab(tab, ended, requester, began)
                .await
        } else {
            ended
        }
    }
}

/// The stages.
impl Attempt<'_> {
    async fn choose_tab(&mut self, purpose: Purpose, plan: &Plan<'_>) -> Result<Chosen> {
        let chosen = self.tabs.choose(purpose, plan.tab, plan.refs).await?;
        self.set_tab(&chosen.tab);
        Ok(chosen)
    }

    fn set_tab(&mut self, tab: &Tab) {
        self.reply.tab = Some(tab.id);
        self.guard.record().tab = Some(tab.id);
    }

    /// Sees to it that the tab has a page. Returns whether that is another than the agent last saw
    /// there.
    async fn restore_page(&self, chosen: &Chosen, start: Start, plan: &Plan<'_>) -> Result<bool> {
        let tab = &chosen.tab;
        let mut was_lost = chosen.is_reloaded;
        // A page that crashed is not loaded again only to be left, since it may crash again.
        if matches!(plan.intent, Intent::Visit(_)) && tab.health().has_crashed() {
            self.tabs.wake(tab);
            tab.health().forgive_crash();
        } else {
            match self.tabs.revive(tab).await {
                Err(Failure::Browser(BrowserError::FormResultLost))
                    if matches!(start, Start::Leaving | Start::InDialog) =>
                {
                    tab.health().forgive_crash()
                }
                revived => was_lost |= revived?,
            }
        }
        if let Some(address) = &chosen.reopen {
            tab.navigator()
                .load(tab.navigator().navigate(address))
                .await?;
        } else if was_lost && matches!(start, Start::OnPage | Start::InDialog) {
            tab.navigator().finish_loading().await?;
            // The browser's own attempt to restore it may only just have been stopped.
            if start == Start::OnPage {
                tab.navigator().revive().await?;
            }
        }
        Ok(was_lost)
    }

    /// Refuses a page that tools may not use.
    fn check_page(&mut self, tab: &Tab) -> Result<()> {
        self.guard.record().origin = marlin_policy::parse_origin(&tab.url());
        self.observer.check_address(&tab.url())?;
        // The browser's error page is its own, with buttons that go round its warnings.
        tab.navigator()
            .load_failure()
            .map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// The refs come first, so that the owner is not asked about a stale one.
    async fn verify_and_judge(
        &mut self,
        tab: &Tab,
        plan: &Plan<'_>,
        has_changed: bool,
    ) -> Result<(Targets, Permit)> {
        let targets = self.observer.verify(tab, plan.refs, has_changed).await?;
        let is_click = self.guard.record().tool == "click";
        if let Some(tool) = plan
            .refs
            .iter()
            .find(|&&reference| !is_click && targets.node(reference).is_tool())
            && plan.intent != Intent::Read
        {
            return Err(Failure::argument(format!(
                "{tool} is a tool of the page, and no element; call it with click and input"
            )));
        }
        self.guard.record().target = targets
            .first()
            .map(|line| (line.clone(), targets.page().viewport));
        // A secret may have come into an editor since the last look.
        if has_changed && plan.refs.is_empty() && self.guard.may_edit_secret(&plan.intent, tab) {
            self.observer.look(tab).await?;
        }
        let permit = self
            .guard
            .judge_on_page(&self.observer, &plan.intent, tab, targets.first())
            .await?;
        Ok((targets, permit))
    }

    /// Sets `has_acted` just before the input, since a dialog or the tab's closing can end this at
    /// any point.
    async fn act_and_show(
        &mut self,
        tool: &mut dyn AnyInputTool,
        start: Start,
        plan: &Plan<'_>,
        tab: &Arc<Tab>,
        has_acted: &mut bool,
    ) -> Result<()> {
        let is_in_dialog = start == Start::InDialog;
        let mut action = if is_in_dialog {
            tab.settler().begin_action().await
        } else {
            tab.unless_blocked(async { Result::Ok(tab.settler().begin_action().await) })
                .await?
        };
        let acting = async {
            let _wallets_turn = match self.services.extensions.wallet_in(tab) {
                Some(wallet) => Some(wallet.turn.lock_owned().await),
                None => None,
            };
            // A refusal with no body shows as the browser's error page.
            let answers_challenge =
                plan.intent == Intent::SignIn && plan.refs.is_empty() && has_top_challenge(tab);
            if start == Start::OnPage && !answers_challenge {
                self.check_page(tab)?;
            }
            let (targets, permit) = match plan.intent {
                Intent::Visit(_) => Default::default(),
                _ => {
                    self.verify_and_judge(tab, plan, action.page_changed)
                        .await?
                }
            };
            *has_acted = true;
            self.act(tool, &plan.intent, tab, targets, permit, &mut action)
                .await
        };
        let acted = if is_in_dialog {
            acting.await
        } else {
            tab.unless_blocked(acting).await
        };

        self.show_result(tab, acted, Some(&mut action)).await?;
        if tool.has_edited(tab) {
            action.keep_timers();
        }

        Ok(())
    }

    async fn act(
        &mut self,
        tool: &mut dyn AnyInputTool,
        intent: &Intent,
        tab: &Arc<Tab>,
        targets: Targets,
        mut permit: Permit,
        action: &mut Action,
    ) -> Result<Show> {
        let Self {
            browser,
            tabs,
            observer,
            guard,
            reply,
            services,
            principal,
        } = self;
        services.agents.mark_acted(principal.agent(), tab.id);
        reply.effects.has_begun = true;
        match permit.wallet_move.take() {
            Some(Move::Confirm(wallet, request)) => {
                let confirmation = Confirmation {
                    wallet: &wallet,
                    tab,
                    request: &request,
                    is_approved_by_owner: permit.is_approved,
                };
                confirmation
                    .carry_out(
                        &services.wallet_requests,
                        &services.desk,
                        guard.record(),
                        reply,
                    )
                    .await?;
                return Ok(Show::Changes);
            }
            Some(Move::Close) => {
                reply.say("Closed the wallet's page in place of that button; closing a request's window rejects it");
                browser.close_tab(tab).await?;
                return Ok(Show::Nothing);
            }
            Some(Move::Gated(gate)) => tab.wallet_page().arm_gate(&gate).await?,
            None => {}
        }
        let mut cx = InputContext {
            principal,
            tab,
            targets,
            action,
            intent,
            permit,
            browser,
            tabs,
            observer,
            guard,
            reply,
        };
        tool.run(&mut cx, services).await
    }

    /// A failure that the page explains goes into the reply together with the page's changes.
    async fn show_result(
        &mut self,
        tab: &Tab,
        result: Result<Show>,
        action: Option<&mut Action>,
    ) -> Result<()> {
        let has_acted = action.is_some() && self.reply.effects.has_begun;
        let shown = match result {
            Ok(show) => {
                tab.unless_blocked(self.presenter(tab).show(show, action))
                    .await
            }
            Err(failure) if failure.is_explained_by_the_page() => {
                self.fail(failure);
                drop(
                    tab.unless_blocked(self.presenter(tab).show(Show::ChangesIfAny, action))
                        .await,
                );
                Ok(())
            }
            Err(failure) => Err(failure),
        };
        match shown {
            // An event tells of the challenge, which is no fault of the action's.
            Err(Failure::Browser(BrowserError::NavigationFailed { .. }))
                if has_acted && has_top_challenge(tab) =>
            {
                self.reply.say(self.observer.header(tab, ""));
                self.reply
                    .say("... the server asks for a password, and sent no page");
                Ok(())
            }
            shown => shown,
        }
    }

    fn visits(&mut self) -> Visits<'_> {
        Visits {
            services: self.services,
            browser: self.browser,
            agent: self.principal.agent(),
            tabs: &self.tabs,
            observer: &self.observer,
            reply: self.reply,
        }
    }

    fn presenter<'p>(&'p mut self, tab: &'p Tab) -> Presenter<'p> {
        let Self {
            services,
            browser,
            observer,
            principal,
            reply,
            ..
        } = self;
        Presenter {
            services,
            browser,
            observer,
            agent: principal.agent(),
            tab,
            reply,
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.reply
            .fail(word_failure(self.services, self.reply.tab, failure));
    }
}

/// Whether the tab's own address asks for HTTP authentication.
fn has_top_challenge(tab: &Tab) -> bool {
    let challenge = tab.prompts().authentication().challenge();
    challenge.is_some_and(|challenge| challenge.is_top)
}
