//! A call from its start to its reply: attempts, the owner's answers between them, and the record.

use super::attempt::Attempt;
use super::guard::Guard;
use super::tool::{Effect, Request};
use super::visits::word_failure;
use crate::calls::{CallRecord, Milestone, TabState};
use crate::observe::Observer;
use crate::process::{Supervisor, end_if_hung, until_hung};
use crate::reply::{Code, Draft, Failure, Reply, Result, Waiting};
use crate::services::Services;
use marlin_browser::{Browser, Error as BrowserError, TabId};
use marlin_policy::{Principal, Question};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// Leaves a second of the promised 45 for the door. The owner's time to answer does not count.
const DEADLINE: Duration = Duration::from_secs(44);

/// Is told of each card that a call puts up.
pub(crate) type Announce<'a> = &'a (dyn Fn(Waiting) + Sync);

pub struct Completed {
    pub reply: Reply,
    pub record: CallRecord,
}

struct Call<'c> {
    services: &'c Arc<Services>,
    supervisor: &'c Arc<Supervisor>,
    principal: &'c Principal,
    request: Request,
    browser: Arc<Browser>,
    guard: Guard,
    reply: Draft,
}

pub(crate) async fn run(
    services: &Arc<Services>,
    supervisor: &Arc<Supervisor>,
    principal: &Principal,
    mut request: Request,
    announce: Announce<'_>,
) -> Completed {
    let _counted = services.load.count_call();
    let deadline = Instant::now() + DEADLINE;
    let record = begin_record(
        services,
        supervisor.running_browser().as_deref(),
        principal,
        &request,
    );
    let preparing = async {
        request.check(principal)?;
        services.secrets.end_of_typing();
        // Stored values must be known before anything is read. A tool that needs the vault reports
        // why it is shut.
        services.vault.refresh().await;
        supervisor.browser().await
    };
    let browser = match timeout_at(deadline, preparing)
        .await
        .unwrap_or(Err(Failure::NotReady))
    {
        Ok(browser) => browser,
        Err(failure) => {
            return Completed {
                record: CallRecord {
                    failure: Some(failure.code()),
                    ..record
                },
                reply: failure.into(),
            };
        }
    };
    let only_reads = request.effect == Effect::Reads;
    let guard = Guard::new(
        services.clone(),
        browser.clone(),
        principal.clone(),
        record,
        only_reads,
    );
    let reply = Draft::new(request.budget);
    let mut call = Call {
        services,
        supervisor,
        principal,
        request,
        browser,
        guard,
        reply,
    };
    if let Err(failure) = call.attempt_until_answered(deadline, announce).await {
        call.fail(failure).await;
    }
    call.finish().await
}

impl Call<'_> {
    /// The tab is not held while the owner thinks, so the whole attempt is made again afterwards.
    async fn attempt_until_answered(
        &mut self,
        mut deadline: Instant,
        announce: Announce<'_>,
    ) -> Result<()> {
        loop {
            self.guard.set_deadline(deadline);
            let question = match timeout_at(deadline, self.attempt_on_a_live_browser()).await {
                Ok(Err(Failure::NeedsOwner(question))) => *question,
                ended => return ended.unwrap_or(Err(Failure::Deadline)),
            };
            self.ask_owner(&question, announce).await?;
            deadline = Instant::now() + DEADLINE;
            self.browser = timeout_at(deadline, self.supervisor.browser())
                .await
                .map_err(|_| Failure::NotReady)??;
            if let Question::ClearSite { site } = question {
                return Err(self.clear_site(site).await);
            }
            self.guard.add_approval(question);
        }
    }

    /// A browser that hangs or dies is replaced. The call goes on in the new one, unless it may
    /// have sent something.
    async fn attempt_on_a_live_browser(&mut self) -> Result<()> {
        let browser = self.browser.clone();
        let ended = tokio::select! {
            biased;
            ended = self.attempt() => Some(ended),
            () = until_hung(&browser) => None,
        };
        let has_begun = self.reply.effects.has_begun;
        match ended {
            None => browser.kill().await,
            Some(Err(Failure::Browser(BrowserError::Unresponsive)))
                if end_if_hung(&browser).await => {}
            // It had died just before the call.
            Some(Err(Failure::Browser(BrowserError::BrowserClosed))) if !has_begun => {}
            Some(ended) => return ended,
        }
        if has_begun && self.request.effect != Effect::Reads {
            return Err(BrowserError::BrowserHung.into());
        }
        self.browser = self.supervisor.browser().await?;
        self.reply.clear_text();
        self.attempt().await
    }

    async fn attempt(&mut self) -> Result<()> {
        let mut attempt = Attempt::new(
            self.services,
            &self.browser,
            self.principal,
            &mut self.guard,
            &mut self.reply,
        );
        // Unboxed, this future would be part of every future above it, and overflow the stack of a
        // debug build.
        Box::pin(attempt.run(&mut self.request)).await
    }

    async fn ask_owner(&mut self, question: &Question, announce: Announce<'_>) -> Result<()> {
        let tab = self.reply.tab.and_then(|tab| self.browser.tab(tab));
        match self
            .services
            .approvals
            .ask(self.principal.agent(), tab.as_deref(), question, announce)
            .await
        {
            Ok(credentials) => {
                self.request.tool().take_answer(question, credentials);
                Ok(())
            }
            Err(failure) => {
                if matches!(
                    (question, &failure),
                    (Question::Script { .. }, Failure::Expired(_))
                ) {
                    self.reply.say("... scripts need the owner's approval on sites where they may be signed in, unless they run `marlin site trust`");
                }
                self.guard.audit(Milestone::Failed(failure.code())).await?;
                Err(self
                    .request
                    .tool()
                    .failure_without_answer()
                    .unwrap_or(failure))
            }
        }
    }

    /// That closes the call's tab, so the call always fails.
    async fn clear_site(&mut self, site: String) -> Failure {
        let origin = self.guard.record().origin.clone().unwrap_or_default();
        let clearing = async {
            self.guard.audit(Milestone::Cleared).await?;
            self.services
                .script_guard
                .clear_site(&self.browser, &origin, &site)
                .await
        };
        clearing.await.err().unwrap_or(Failure::SiteCleared(site))
    }

    async fn fail(&mut self, mut failure: Failure) {
        if failure.code() == Code::Refused
            && let Err(unwritten) = self.guard.audit(Milestone::Failed(Code::Refused)).await
        {
            failure = unwritten;
        }
        if self.reply.effects.has_begun && self.request.may_send() && failure.is_interruption() {
            self.reply.mark_in_doubt();
        }
        self.reply
            .fail(word_failure(self.services, self.reply.tab, failure));
    }

    async fn finish(self) -> Completed {
        let Self {
            services,
            principal,
            request,
            browser,
            guard,
            mut reply,
            ..
        } = self;
        let mut record = guard.into_record();
        record.failure = reply.failure().map(|failed| failed.code);
        record.effects = reply.effects.clone();
        let current = services.agents.current_tab(principal.agent());
        let has_stayed = current == record.current_tab_before;
        let ended_in = record
            .before
            .tab
            .filter(|&tab| has_stayed && browser.tab(tab).is_some())
            .or(current);
        record.after = tab_state(services, Some(&browser), principal, ended_in);
        // A task's searches and checks are parts of its steps.
        if request.effect != Effect::Reads || request.arguments.is_some() {
            services.activity.add(&record);
        }

        // A reply that is full keeps late news for the next.
        if !reply.is_half_full() {
            Observer::new(services.clone(), browser.clone(), principal.agent())
                .collect_events(&mut reply)
                .await;
        }
        services.restore_guard.save_places_if_urgent(&browser).await;
        services.wakeups.request_housekeeping();
        if let Err(failure) = services
            .record
            .reserve(services.refs.next_number(), services.agents.next_tab())
            .await
        {
            return Completed {
                reply: failure.into(),
                record,
            };
        }
        let scrubber = if reply.may_show_tokens {
            Arc::new(services.secrets.passwords_in(reply.tab))
        } else {
            services.secrets.scrubber(reply.tab)
        };
        Completed {
            reply: reply.finish(&scrubber),
            record,
        }
    }
}

fn begin_record(
    services: &Services,
    browser: Option<&Browser>,
    principal: &Principal,
    request: &Request,
) -> CallRecord {
    let agent = principal.agent();
    let current = services.agents.current_tab(agent);
    let tab_of_refs = || Some(services.refs.place_of(*request.refs.first()?).ok()?.0);
    let elements = request
        .refs
        .iter()
        .filter_map(|&reference| Some((reference, services.refs.seen(agent, reference)?)));
    CallRecord {
        arguments: request.arguments.clone().unwrap_or_default(),
        elements: elements.collect(),
        current_tab_before: current,
        before: tab_state(
            services,
            browser,
            principal,
            request.tab.or_else(tab_of_refs).or(current),
        ),
        ..CallRecord::new(agent, request.name)
    }
}

fn tab_state(
    services: &Services,
    browser: Option<&Browser>,
    principal: &Principal,
    tab: Option<TabId>,
) -> TabState {
    let open = browser.zip(tab).and_then(|(browser, tab)| browser.tab(tab));
    TabState {
        tab,
        url: open
            .as_ref()
            .map(|tab| tab.url())
            .filter(|url| services.policy.may_read(url)),
        page: tab.and_then(|tab| services.pages.last_known(principal.agent(), tab)),
        dialog: open
            .and_then(|tab| tab.dialog())
            .map(|dialog| dialog.message),
        scrubber: services.secrets.scrubber(tab),
    }
}
