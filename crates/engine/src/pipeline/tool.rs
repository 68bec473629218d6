//! What a tool is: its arguments, whose doc comments are its description, [`Tool`], and the trait
//! of one of four kinds.

use super::context::{DeskContext, InputContext, ReadContext, TabContext};
use crate::observe::Show;
use crate::owner::Credentials;
use crate::reply::{DEFAULT_BUDGET, Failure, Ref, Result};
use crate::services::{Services, Uses};
use crate::wallets::Reach;
use futures_util::future::{BoxFuture, FutureExt};
use marlin_browser::{Tab, TabId};
use marlin_policy::{Intent, Principal, Question};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

/// What a tool can do to the world. MCP's annotations are drawn from this.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Changes what is shown or adds something, and loses nothing.
    Harmless,
    /// May submit, delete or lose something.
    Acts,
}

pub trait Tool: Send + Sync + 'static {
    const NAME: &'static str;
    const EFFECT: Effect;
    /// The services that it needs beside its context.
    type Uses: Uses;

    /// The refs among the arguments. They are verified before the tool acts.
    fn refs(&self) -> Vec<Ref> {
        Vec::new()
    }

    /// Where the input goes if no ref says so, and whether it is one plain press.
    fn reach(&self) -> Reach {
        Reach::default()
    }

    fn max_chars(&self) -> Option<usize> {
        None
    }

    /// The pending call that this one takes up again, and how long to wait for it.
    fn resumes(&self) -> Option<(String, Option<Duration>)> {
        None
    }

    /// What the call means to do. Arguments that do not fit together are refused here.
    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(match Self::EFFECT {
            Effect::Reads => Intent::Read,
            Effect::Harmless => Intent::Browse,
            Effect::Acts => Intent::Input,
        })
    }

    /// Takes the owner's answer to a question that the call has raised. The tool is then run again.
    fn take_answer(&mut self, _: &Question, _: Option<Credentials>) {}

    /// A failure that says more than that the owner declined or did not answer.
    fn failure_without_answer(&mut self) -> Option<Failure> {
        None
    }
}

/// It needs no tab.
pub trait DeskTool: Tool {
    fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        uses: Self::Uses,
    ) -> impl Future<Output = Result<Next>> + Send;
}

/// It needs a tab, but waits neither for its turn nor for its page.
pub trait TabTool: Tool {
    fn run(
        &mut self,
        cx: &mut TabContext<'_>,
        uses: Self::Uses,
    ) -> impl Future<Output = Result<Show>> + Send;
}

/// It reads the page.
pub trait ReadTool: Tool {
    fn run(
        &mut self,
        cx: &mut ReadContext<'_>,
        uses: Self::Uses,
    ) -> impl Future<Output = Result<Show>> + Send;
}

/// It acts on the page, and the reply waits for what follows.
pub trait InputTool: Tool {
    const START: Start = Start::OnPage;

    /// For a tool whose arguments decide that.
    fn start(&self) -> Start {
        Self::START
    }

    fn run(
        &mut self,
        cx: &mut InputContext<'_>,
        uses: Self::Uses,
    ) -> impl Future<Output = Result<Show>> + Send;

    /// Whether it has edited a field, whose timers may bring an autosave or a preview later.
    fn has_edited(&self, _: &Tab) -> bool {
        false
    }
}

/// What an input tool needs of the page that is there when it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    OnPage,
    /// It sets the tab up, so an error page will do, and so will a new blank tab.
    OnAnyPage,
    /// A dialog blocks the page.
    InDialog,
    /// It leaves the page, so nothing about that page holds it up.
    Leaving,
    InNewTab,
    InPrivateTab,
}

/// What the pipeline does after a tool that needs no tab.
pub enum Next {
    Nothing,
    ShowPage(Arc<Tab>),
    /// Its changes, if there are any. The call does not fail if the page cannot be shown.
    ShowChanges(Arc<Tab>),
    /// The second half of the call.
    Run(Box<Request>),
}

/// A parsed call. It hides the tool's type, so that the pipeline is compiled once.
pub struct Request {
    pub name: &'static str,
    pub effect: Effect,
    pub tab: Option<TabId>,
    pub refs: Vec<Ref>,
    pub resumes: Option<(String, Option<Duration>)>,
    /// As the caller gave them. `None` for a tool that is in no catalog.
    pub(crate) arguments: Option<Value>,
    pub(super) reach: Reach,
    pub(super) budget: usize,
    pub(super) tool: AnyTool,
}

pub(super) enum AnyTool {
    Desk(Box<dyn AnyDeskTool>),
    Tab(Box<dyn AnyTabTool>),
    Read(Box<dyn AnyReadTool>),
    Input(Start, Box<dyn AnyInputTool>),
}

pub(super) trait AnyKind: Send + Sync {
    fn intent(&self, principal: &Principal) -> Result<Intent>;
    fn take_answer(&mut self, question: &Question, credentials: Option<Credentials>);
    fn failure_without_answer(&mut self) -> Option<Failure>;
}

pub(super) trait AnyDeskTool: AnyKind {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut DeskContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Next>>;
}

pub(super) trait AnyTabTool: AnyKind {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut TabContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>>;
}

pub(super) trait AnyReadTool: AnyKind {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut ReadContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>>;
}

pub(super) trait AnyInputTool: AnyKind {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut InputContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>>;
    fn has_edited(&self, tab: &Tab) -> bool;
}

impl<T: Tool> AnyKind for T {
    fn intent(&self, principal: &Principal) -> Result<Intent> {
        Tool::intent(self, principal)
    }

    fn take_answer(&mut self, question: &Question, credentials: Option<Credentials>) {
        Tool::take_answer(self, question, credentials);
    }

    fn failure_without_answer(&mut self) -> Option<Failure> {
        Tool::failure_without_answer(self)
    }
}

impl<T: DeskTool> AnyDeskTool for T {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut DeskContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Next>> {
        DeskTool::run(self, cx, T::Uses::take_from(services)).boxed()
    }
}

impl<T: TabTool> AnyTabTool for T {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut TabContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>> {
        TabTool::run(self, cx, T::Uses::take_from(services)).boxed()
    }
}

impl<T: ReadTool> AnyReadTool for T {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut ReadContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>> {
        ReadTool::run(self, cx, T::Uses::take_from(services)).boxed()
    }
}

impl<T: InputTool> AnyInputTool for T {
    fn run<'r>(
        &'r mut self,
        cx: &'r mut InputContext<'_>,
        services: &Services,
    ) -> BoxFuture<'r, Result<Show>> {
        InputTool::run(self, cx, T::Uses::take_from(services)).boxed()
    }

    fn has_edited(&self, tab: &Tab) -> bool {
        InputTool::has_edited(self, tab)
    }
}

impl Request {
    pub fn on_desk(tool: impl DeskTool) -> Self {
        Self::new(tool, None, |tool| AnyTool::Desk(tool))
    }

    /// With no tab, these three work in that of the tool's refs, or else in the agent's current
    /// one.
    pub fn beside_page(tool: impl TabTool, tab: Option<TabId>) -> Self {
        Self::new(tool, tab, |tool| AnyTool::Tab(tool))
    }

    pub fn reading(tool: impl ReadTool, tab: Option<TabId>) -> Self {
        Self::new(tool, tab, |tool| AnyTool::Read(tool))
    }

    pub fn input<T: InputTool>(tool: T, tab: Option<TabId>) -> Self {
        Self::new(tool, tab, |tool| AnyTool::Input(tool.start(), tool))
    }

    fn new<T: Tool>(tool: T, tab: Option<TabId>, hide_type: fn(Box<T>) -> AnyTool) -> Self {
        Self {
            name: T::NAME,
            effect: T::EFFECT,
            tab,
            refs: tool.refs(),
            resumes: tool.resumes(),
            arguments: None,
            reach: tool.reach(),
            budget: tool.max_chars().unwrap_or(DEFAULT_BUDGET),
            tool: hide_type(Box::new(tool)),
        }
    }

    pub(super) fn tool(&mut self) -> &mut dyn AnyKind {
        match &mut self.tool {
            AnyTool::Desk(tool) => &mut **tool,
            AnyTool::Tab(tool) => &mut **tool,
            AnyTool::Read(tool) => &mut **tool,
            AnyTool::Input(_, tool) => &mut **tool,
        }
    }

    /// Refuses arguments that do not fit together, and does nothing.
    pub fn check(&mut self, principal: &Principal) -> Result<()> {
        self.tool().intent(principal).map(drop)
    }

    pub fn arguments(&self) -> Option<&Value> {
        self.arguments.as_ref()
    }

    /// Whether its tool can submit or change something. Going to a page does neither.
    pub(super) fn may_send(&self) -> bool {
        self.effect == Effect::Acts && !matches!(self.tool, AnyTool::Input(Start::Leaving, _))
    }
}
