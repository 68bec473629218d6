//! Puts an intent to policy with the facts that it needs, and audits the verdict before anything is
//! done.

use crate::calls::{CallRecord, Milestone};
use crate::guards::{
    Digest, Given, Uploads, Visitor, judged_url, survey_for_script, survey_for_secret,
};
use crate::observe::Observer;
use crate::reply::{Failure, Result};
use crate::secrets::evidence::offers_sign_out;
use crate::secrets::sign_in::{self, Form};
use crate::services::Services;
use crate::wallets::{self, Move, Reach};
use marlin_browser::{Browser, Challenge, Document, Error as BrowserError, Tab};
use marlin_policy::wallet::WalletFacts;
use marlin_policy::{
    Action, FormFacts, Intent, PageFacts, Principal, Question, ScriptFacts, Target, Verdict,
    origin_of,
};
use marlin_snapshot::text::cut;
use marlin_snapshot::{DocumentId, Line, Purpose};
use serde_json::Value;
use std::sync::Arc;
use tokio::time::Instant;
use url::Url;

/// One call's guard. Nothing that acts is permitted before its line is in the audit log.
pub struct Guard {
    services: Arc<Services>,
    browser: Arc<Browser>,
    principal: Principal,
    record: CallRecord,
    /// A call that only reads is audited only if it is refused.
    only_reads: bool,
    /// What the owner has allowed for this call.
    approved: Vec<Question>,
    /// Where the call's input goes. `None` if it leaves the page.
    reach: Option<Reach>,
    /// The call has loaded a wallet's home page itself.
    is_unlocking: bool,
    /// When the attempt is cut short.
    deadline: Instant,
}

/// Leave to carry out one intent.
#[derive(Default)]
pub struct Permit {
    /// It rests on the owner's answer.
    pub(crate) is_approved: bool,
    /// The document that script or a secret may go into.
    pub(crate) document: Option<DocumentId>,
    /// Of the files to upload as the owner saw them, if the owner was asked.
    pub(crate) digests: Vec<Option<Digest>>,
    /// What is to be done about the input on a wallet's page.
    pub(super) wallet_move: Option<Move>,
}

/// The call as it goes on.
impl Guard {
    pub(super) fn new(
        services: Arc<Services>,
        browser: Arc<Browser>,
        principal: Principal,
        record: CallRecord,
        only_reads: bool,
    ) -> Self {
        Self {
            services,
            browser,
            principal,
            record,
            only_reads,
            approved: Vec::new(),
            reach: None,
            is_unlocking: false,
            deadline: Instant::now(),
        }
    }

    pub(super) fn set_browser(&mut self, browser: Arc<Browser>) {
        self.browser = browser;
    }

    pub(super) fn set_reach(&mut self, reach: Option<Reach>) {
        self.reach = reach;
    }

    pub(super) fn add_approval(&mut self, question: Question) {
        self.approved.push(question);
    }

    /// For a call that repeats an input, since an approval covers only one.
    pub(crate) fn spend_approvals(&mut self) {
        self.approved.clear();
    }

    pub(super) fn set_deadline(&mut self, deadline: Instant) {
        self.deadline = deadline;
    }

    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(super) fn record(&mut self) -> &mut CallRecord {
        &mut self.record
    }

    pub(super) fn into_record(self) -> CallRecord {
        self.record
    }

    /// Names the secret or the extension that the call uses, for the audit log.
    pub(crate) fn set_subject(&mut self, name: &str) {
        self.record.subject = Some(name.to_owned());
    }

    /// Says that the wallet's page is a home page that nobody has touched, so a lone password field
    /// there unlocks.
    pub(crate) fn trust_unlock_field(&mut self) {
        self.is_unlocking = true;
    }

    pub(crate) async fn audit(&self, milestone: Milestone) -> Result<()> {
        self.record.audit(&self.services.desk, milestone).await
    }
}

/// Verdicts. Each fails with `NeedsOwner` if only the owner can allow the intent.
impl Guard {
    /// For an intent that is about no page.
    pub(crate) async fn judge(&mut self, intent: &Intent) -> Result<()> {
        self.refresh_accounts(intent).await?;
        self.record.origin = None;
        let judged = match intent {
            Intent::Visit(url) => {
                self.services.extensions.check_wallet_address(url)?;
                self.set_origin(url);
                &Intent::Visit(judged_url(url.as_str()))
            }
            other => other,
        };
        let is_approved =
            self.accept(self.services.policy.decide(&self.principal, judged, None))?;

        self.audit_leave(is_approved).await
    }

    /// `target` is the element that input goes to.
    pub(super) async fn judge_on_page(
        &mut self,
        observer: &Observer,
        intent: &Intent,
        tab: &Tab,
        target: Option<&Line>,
    ) -> Result<Permit> {
        self.refresh_accounts(intent).await?;
        let mut permit = Permit::default();
        let mut facts = self.page_facts(intent, tab, target);
        if let Some((wallet, next)) = self.wallet_facts(observer, intent, tab, target).await? {
            facts.wallet = Some(wallet);
            permit.wallet_move = next;
        }
        self.set_origin(&facts.frame);
        if let Some(Move::Confirm(wallet, request)) = &permit.wallet_move {
            self.record.origin = Some(cut(&request.origin, 200).to_owned());
            self.record.subject = Some(format!("{}: {}", wallet.name, request.meaning().action));
        }

        if self.may_edit_secret(intent, tab) {
            self.judge_editing(intent, tab, &facts).await?;
        }

        match intent {
            Intent::RunScript => {
                self.admit(Visitor::Script, intent, tab, target, facts, &mut permit)
                    .await?
            }
            Intent::FillSecret { .. } => {
                self.admit(Visitor::Secret, intent, tab, target, facts, &mut permit)
                    .await?
            }
            _ => {
                let mut verdict =
                    self.services
                        .policy
                        .decide(&self.principal, intent, Some(&facts));
                // Only files that need the owner are read.
                if let Verdict::Ask(Question::Upload { files, digests, .. }) = &mut verdict {
                    *digests = Uploads::digests(files).await?;
                    permit.digests.clone_from(digests);
                }
                permit.is_approved = self.accept(verdict)?;
                let clipboard = self.services.clipboard.content(self.principal.agent());
                let copied = clipboard.as_ref().map_or("", |content| &content.text);
                // A drag's text is the page's own.
                if self.record.tool != "drag"
                    && let Some(given) = Given::by(intent, &self.record.arguments, copied)
                {
                    // Keys go to the focus, which may be in any frame.
                    let script_guard = &self.services.script_guard;
                    script_guard.note_given(&tab.frames().origins(), &given);
                    script_guard.save().await?;
                }
            }
        }
        self.audit_leave(permit.is_approved).await?;
        Ok(permit)
    }

    /// Whether the call gives a site's page input while there are secrets to guard. A wallet's page
    /// has rules of its own.
    pub(super) fn may_edit_secret(&self, intent: &Intent, tab: &Tab) -> bool {
        let gives_input = match intent {
            Intent::Click | Intent::Type | Intent::Input | Intent::Upload { .. } => true,
            // Tab moves the focus in a form, but is text in an editor.
            Intent::Browse => self.reach.is_some_and(|reach| reach.aimed.is_some()),
            _ => false,
        };
        gives_input
            && tab.dialog().is_none()
            && tab.navigator().load_failure().is_none()
            && self.services.extensions.wallet_in(tab).is_none()
            && self.services.secrets.scrubber(Some(tab.id)).is_active()
    }

    /// The owner's yes lasts as long as the document, and the input is then judged like any other.
    async fn judge_editing(&self, intent: &Intent, tab: &Tab, facts: &PageFacts) -> Result<()> {
        let Services {
            editor_guard,
            policy,
            ..
        } = &*self.services;
        let agent = self.principal.agent();
        if !editor_guard.bars(agent, tab).await? {
            return Ok(());
        }
        let facts = PageFacts {
            secret_in_editor: true,
            ..facts.clone()
        };
        self.accept(policy.decide(&self.principal, intent, Some(&facts)))?;
        editor_guard.allow(agent, tab.id);
        self.services.pages.set_latest(tab.id, None);
        self.audit(Milestone::Approved).await
    }

    /// For a secret that is bound to `origins`, and would answer HTTP authentication. It is judged
    /// by the origin that asks, whose page may be the browser's error page.
    pub(crate) async fn judge_challenge(
        &mut self,
        tab: &Tab,
        challenge: &Challenge,
        origins: Vec<String>,
    ) -> Result<()> {
        let intent = Intent::FillSecret { origins };
        let url = format!("{}/", challenge.origin);
        let facts = PageFacts {
            origin: challenge.origin.clone(),
            frame: judged_url(&url),
            ..self.page_facts(&intent, tab, None)
        };
        self.set_origin(&facts.frame);
        let top = document_of(tab, None).unwrap_or_default();
        let document = Document {
            origin: challenge.origin.clone(),
            url,
            tab: tab.id,
            ..top
        };
        let Services {
            policy,
            script_guard,
            ..
        } = &*self.services;
        let survey = survey_for_secret(script_guard, &self.browser, tab, &document).await?;
        let is_approved =
            script_guard.admit_to_server(&self.browser, &document, &survey, |script| {
                self.accept(policy.decide(
                    &self.principal,
                    &intent,
                    Some(&PageFacts { script, ..facts }),
                ))
            })?;
        script_guard.save().await?;
        self.audit_leave(is_approved).await
    }

    /// Judges script or a secret for one document, and marks the site before either goes in.
    async fn admit(
        &self,
        visitor: Visitor,
        intent: &Intent,
        tab: &Tab,
        target: Option<&Line>,
        mut facts: PageFacts,
        permit: &mut Permit,
    ) -> Result<()> {
        let Services {
            agents,
            policy,
            post_guard,
            script_guard,
            vault,
            ..
        } = &*self.services;
        let document = document_of(tab, target).ok_or(BrowserError::DocumentReplaced)?;
        let survey = match visitor {
            Visitor::Script => {
                survey_for_script(script_guard, vault, &self.browser, tab, &document).await?
            }
            Visitor::Secret => {
                survey_for_secret(script_guard, &self.browser, tab, &document).await?
            }
        };
        let field = if visitor == Visitor::Secret {
            target
        } else {
            None
        };
        let mut pages = Vec::new();
        if let Some(field) = field
            && field.is_password
            && tab.extension().is_none()
        {
            facts.form = self.form_facts(tab, field).await?;
            if let Intent::FillSecret { origins } = intent {
                let near = script_guard.pages_near(&self.browser, tab, &document.origin, origins);
                facts.form.planted = near.planted;
                pages = near.others;
            }
        }
        permit.is_approved =
            script_guard.admit(visitor, &self.browser, &document, &survey, |script| {
                let is_approved = self.accept(policy.decide(
                    &self.principal,
                    intent,
                    Some(&PageFacts { script, ..facts }),
                ))?;
                if let Some(field) = field {
                    tab.passwords().mark_password_in(field.node);
                }
                Ok(is_approved)
            })?;
        permit.document = Some(document.id);
        script_guard.note_password_pages(&document.origin, &pages);
        agents.mark_signing_in(
            tab.id,
            (visitor == Visitor::Secret).then_some(document.origin),
        );
        post_guard.hold_posts(&self.browser).await?;
        script_guard.save().await
    }

    /// From now on the password goes only to these origins, and to one that the owner has allowed
    /// for this call.
    pub(crate) fn confine_password(
        &self,
        tab: &Tab,
        password: &str,
        secret: &marlin_vault::Binding,
    ) {
        let mut origins = secret.origins.clone();
        for question in &self.approved {
            if let Question::Fill { target, .. } = question {
                origins.extend(target.clone());
            }
        }
        self.services
            .filled_passwords
            .note(tab.id, &secret.name, password, origins);
    }

    /// Gives whether the leave rests on the owner's answer.
    fn accept(&self, verdict: Verdict) -> Result<bool> {
        match verdict {
            Verdict::Allow => Ok(false),
            // The pipeline clears the site once the owner agrees, and no answer lets the secret in
            // without that.
            Verdict::Ask(question @ Question::ClearSite { .. }) => {
                Err(Failure::NeedsOwner(question.into()))
            }
            // An approval holds only if the question, worked out anew, is still the one that the
            // owner saw.
            Verdict::Ask(question) if self.approved.contains(&question) => Ok(true),
            Verdict::Ask(question) => Err(Failure::NeedsOwner(question.into())),
            Verdict::Refuse(refusal) => Err(refusal.into()),
        }
    }

    async fn audit_leave(&self, is_approved: bool) -> Result<()> {
        match is_approved {
            true => self.audit(Milestone::Approved).await,
            false if self.only_reads => Ok(()),
            false => self.audit(Milestone::Allowed).await,
        }
    }

    fn set_origin(&mut self, url: &Url) {
        self.record.origin = Some(
            self.services
                .secrets
                .scrubber(self.record.tab)
                .scrub(&origin_of(url))
                .into_owned(),
        );
    }
}

/// Facts.
impl Guard {
    async fn refresh_accounts(&self, intent: &Intent) -> Result<()> {
        if !intent.only_reads() {
            let accounts = self.services.post_guard.refresh(&self.browser).await?;
            self.services
                .script_guard
                .set_origins_with_accounts(accounts.iter().map(|account| &account.origin));
        }
        Ok(())
    }

    fn page_facts(&self, intent: &Intent, tab: &Tab, target: Option<&Line>) -> PageFacts {
        let Services {
            extensions,
            post_guard,
            raw_clients,
            ..
        } = &*self.services;
        let url = judged_url(&tab.url());
        let frame = target
            .and_then(|line| tab.frames().url_of(line.node))
            .map_or_else(|| url.clone(), |frame| judged_url(&frame));
        let mut reached = vec![url.clone(), frame.clone()];
        // Keys and clicks at a point may land in any frame.
        if !intent.only_reads() && target.is_none_or(|line| line.meaning.role == "iframe") {
            reached.extend(
                tab.frames()
                    .frame_urls()
                    .iter()
                    .map(|frame| judged_url(frame)),
            );
        }
        let read_only_account = if intent.only_reads() {
            None
        } else {
            post_guard.read_only_account(&reached)
        };
        let kind = match target {
            Some(line) if line.purpose == Purpose::Link => Target::Link,
            Some(line) if read_only_account.is_some() && self.is_for_signing_in(tab, line) => {
                Target::SignInField
            }
            _ => Target::Other,
        };
        let origin = match target {
            Some(line) => tab.frames().origin_at(line.node),
            None => tab.frames().origins().into_iter().next(),
        };
        let is_script = *intent == Intent::RunScript;
        let summary = match target {
            Some(line) => format!("{} {}", self.record.tool, line.meaning),
            None => self.record.tool.to_owned(),
        };
        let is_password = !is_script && target.is_some_and(|line| line.is_password);
        let details = if is_password {
            String::new()
        } else {
            describe(&self.record.arguments)
        };
        PageFacts {
            origin: origin.unwrap_or_default(),
            wallet: None,
            near_wallet_frame: !is_script
                && reached
                    .iter()
                    .any(|frame| extensions.is_closed_frame(tab, frame.as_str())),
            url,
            frame,
            target: kind,
            read_only_account,
            secret_in_editor: false,
            action: Action { summary, details },
            script: ScriptFacts::default(),
            form: FormFacts::default(),
            near_raw_client: raw_clients.any(),
        }
    }

    /// `None` unless the call does something to a wallet's page.
    async fn wallet_facts(
        &self,
        observer: &Observer,
        intent: &Intent,
        tab: &Tab,
        target: Option<&Line>,
    ) -> Result<Option<(WalletFacts, Option<Move>)>> {
        if matches!(intent, Intent::Read | Intent::Arrange | Intent::AskOwner(_)) {
            return Ok(None);
        }
        let Some((wallet, reach)) = self.services.extensions.wallet_in(tab).zip(self.reach) else {
            return Ok(None);
        };
        let input = wallets::Input {
            reach,
            target,
            is_unlocking: self.is_unlocking,
        };
        let (facts, next) = wallets::judge_input(
            &wallet,
            tab,
            input,
            observer.look(tab),
            &observer.scrubber(tab),
        )
        .await?;
        let presses_nothing =
            matches!(intent, Intent::Browse | Intent::Inspect | Intent::RunScript);
        Ok(Some((facts, if presses_nothing { None } else { next })))
    }

    async fn form_facts(&self, tab: &Tab, field: &Line) -> Result<FormFacts> {
        let mut form: FormFacts = tab.secret_fields().form_around(field.node).await?;
        form.signs_in = self.is_for_signing_in(tab, field);
        if let Some(page) = self.services.pages.latest(tab.id) {
            form.is_prompt = sign_in::is_prompt(&page, field, offers_sign_out(&page));
            form.is_for_choosing = sign_in::is_for_choosing(&page, field);
        }
        Ok(form)
    }

    fn is_for_signing_in(&self, tab: &Tab, field: &Line) -> bool {
        let Some(page) = self.services.pages.latest(tab.id) else {
            return false;
        };
        let form = Form::on(&page);
        form.has_field(field) && form.says_it_signs_in() && !offers_sign_out(&page)
    }
}

/// That of the element, or with none the top one.
fn document_of(tab: &Tab, target: Option<&Line>) -> Option<Document> {
    tab.frames()
        .documents()
        .into_iter()
        .find(|document| match target {
            Some(line) => document.id == line.node.document,
            None => document.ancestors.is_empty(),
        })
}

/// A call's arguments, in words for the owner.
fn describe(arguments: &Value) -> String {
    let mut words = Vec::new();
    for (key, value) in arguments.as_object().into_iter().flatten() {
        match (key.as_str(), value) {
            ("ref" | "tab", _) => {}
            // A line's end must show, since it ends a comment.
            ("expression", Value::String(script)) => words.push(
                script
                    .trim()
                    .replace(['\n', '\r', '\u{2028}', '\u{2029}'], " ⏎ "),
            ),
            _ => words.push(format!("{key}: {value}")),
        }
    }
    words.join(", ")
}
