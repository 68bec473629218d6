//! Puts an intent to policy with the facts that it needs, and records the verdict before anything is done.

use crate::call::Call;
use crate::evidence::offers_sign_out;
use crate::exposure::Survey;
use crate::sign_in::Form;
use crate::wallets::Move;
use crate::{Engine, Failure, Result, audit};
use marlin_browser::{Document, EXTENSION_SCHEME, Error as BrowserError, HeldRequest, Tab};
use marlin_policy::{Deed, FormFacts, Intent, PageFacts, Question, Refusal, ScriptFacts, Target, Verdict, origin_of};
use marlin_snapshot::text::cut;
use marlin_snapshot::{Line, Purpose};
use url::Url;

impl Engine {
    pub(crate) fn check_address(&self, address: &str) -> Result<()> {
        Ok(self.rules.read().check_address(&judged_url(address))?)
    }

    /// A wallet's guards go by a tab's top page, so its frames in other pages are out of bounds.
    pub(crate) fn is_closed_frame(&self, tab: &Tab, address: &str) -> bool {
        marlin_browser::extension_id(address).is_some_and(|id| {
            tab.extension().as_deref() != Some(id) && (self.wallet(id).is_some() || !self.may_read(address))
        })
    }

    fn check_wallet_address(&self, url: &Url) -> Result<()> {
        let id = url.host_str().filter(|_| url.as_str().starts_with(EXTENSION_SCHEME));
        let Some((id, wallet)) = id.and_then(|id| Some((id, self.wallet(id)?))) else { return Ok(()) };
        let manifest = self.desk.manifest_of(&self.extension(id)?)?;
        if wallet.profile.may_open(url, &manifest.pages()) { Ok(()) } else { Err(Refusal::WalletAddress.into()) }
    }

    /// An extension can lead a tab to any file, the profile's included. Returns whether the request may pass.
    pub(crate) fn judge_file(&self, request: &HeldRequest) -> bool {
        let is_by_owner = request.tab.is_some_and(|tab| self.owner_has(tab).is_some());
        !request.url.starts_with("file:") || self.may_read(&request.url) || is_by_owner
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

/// The document that script or a secret would go to.
fn document_for(intent: &Intent, tab: &Tab, target: Option<&Line>) -> Option<Document> {
    if !matches!(intent, Intent::RunScript | Intent::FillSecret { .. }) {
        return None;
    }
    let is_meant = |document: &Document| match target {
        Some(line) => document.id == line.node.document,
        None => document.ancestors.is_empty(),
    };
    tab.frames().documents().into_iter().find(is_meant)
}

impl Call<'_> {
    /// Fails unless the intent is allowed. `target` is the element that input goes to.
    pub async fn decide(&mut self, intent: &Intent, tab: Option<&Tab>, target: Option<&Line>) -> Result<()> {
        if !intent.only_reads() {
            self.engine.watch_posts(&self.browser).await?;
        }
        let mut facts = tab.map(|tab| self.facts(intent, tab, target)).transpose()?;
        if let Some((facts, tab)) = facts.as_mut().zip(tab) {
            facts.wallet = self.judged_wallet(intent, tab, target).await?;
        }
        if let Intent::Visit(url) = intent {
            self.engine.check_wallet_address(url)?;
        }
        let document = tab.and_then(|tab| document_for(intent, tab, target));
        let survey = match (intent, tab.zip(document.as_ref())) {
            (Intent::RunScript | Intent::FillSecret { .. }, None) => return Err(BrowserError::DocumentReplaced.into()),
            (Intent::RunScript, Some((tab, document))) => self.survey_for_script(tab, document).await?,
            (_, Some((tab, document))) => self.survey_for_secret(tab, document).await?,
            _ => Survey::default(),
        };
        if let (Intent::FillSecret { .. }, Some(facts), Some(tab), Some(field)) = (intent, &mut facts, tab, target)
            && field.is_password
            && tab.extension().is_none()
        {
            facts.form = tab.secret_fields().form_around(field.node).await?;
            facts.form.signs_in = self.is_for_signing_in(tab, field);
            let page = self.agents().tabs.get(&tab.id).and_then(|used| used.latest.clone());
            facts.form.is_prompt = page.as_ref().is_some_and(|page| crate::sign_in::is_prompt(page, field));
            facts.form.is_for_choosing = page.is_some_and(|page| crate::sign_in::is_for_choosing(&page, field));
        }
        let digests = match intent {
            Intent::Upload { files, .. } => self.digests_if_asked(intent, facts.as_ref(), files).await?,
            _ => Vec::new(),
        };
        let (intent, url) = match intent {
            Intent::Visit(url) => (&Intent::Visit(judged_url(url.as_str())), Some(url)),
            other => (other, facts.as_ref().map(|facts| &facts.frame)),
        };
        self.origin = url.map(|url| self.scrubber().scrub(&origin_of(url)).into_owned());

        if let Some(Move::Confirm(wallet, request)) = &self.wallet_move {
            self.origin = Some(cut(&request.origin, 200).to_owned());
            self.secret = Some(format!("{}: {}", wallet.name, request.meaning().action));
        }

        let mut book = self.engine.site_book.lock();
        if let Some((facts, document)) = facts.as_mut().zip(document.as_ref()) {
            facts.script = self.script_facts(&book, document, &survey);
        }
        let mut verdict = self.engine.rules.read().decide(intent, facts.as_ref());
        if let Verdict::Ask(Question::Upload { digests: shown, .. }) = &mut verdict {
            shown.clone_from(&digests);
        }
        self.upload_digests = digests;
        self.was_approved = matches!(verdict, Verdict::Ask(_));
        match verdict {
            Verdict::Allow if self.only_reads => {}
            Verdict::Allow => self.audit("allowed")?,
            // The pipeline clears the site once the owner agrees, and no answer lets the secret in without that.
            Verdict::Ask(question @ Question::ClearSite { .. }) => return Err(Failure::NeedsOwner(question.into())),
            // An approval holds only if the question, worked out anew, is still the one that the owner saw.
            Verdict::Ask(question) if self.approved.contains(&question) => self.audit("approved")?,
            Verdict::Ask(question) => return Err(Failure::NeedsOwner(question.into())),
            Verdict::Refuse(refusal) => return Err(refusal.into()),
        }
        let Some((tab, document)) = tab.zip(document) else { return Ok(()) };
        let is_script = *intent == Intent::RunScript;
        if is_script {
            self.note_script(&mut book, &document, &survey)?;
        } else {
            self.note_secret(&mut book, &document, &survey)?;
            target.iter().for_each(|field| tab.passwords().mark_password_in(field.node));
        }
        drop(book);
        self.document = Some(document.id);
        let signing_in_at = (!is_script).then_some(document.origin);
        self.agents().tabs.entry(tab.id).and_modify(|used| used.signing_in_at = signing_in_at);
        Ok(())
    }

    fn facts(&self, intent: &Intent, tab: &Tab, target: Option<&Line>) -> Result<PageFacts> {
        let url = judged_url(&tab.url());
        let frame = target
            .and_then(|line| tab.frames().url_of(line.node))
            .map_or_else(|| url.clone(), |frame| judged_url(&frame));
        let mut reached = vec![url.clone(), frame.clone()];
        // Keys and clicks at a point may land in any frame.
        if !intent.only_reads() && target.is_none_or(|line| line.meaning.role == "iframe") {
            reached.extend(tab.frames().frame_urls().iter().map(|frame| judged_url(frame)));
        }
        let read_only_account =
            if intent.only_reads() { None } else { self.engine.desk.read_only_account(&reached)? };
        let kind = match target {
            Some(line) if line.purpose == Purpose::Link => Target::Link,
            Some(line) if read_only_account.is_some() && self.is_for_signing_in(tab, line) => Target::SignInField,
            _ => Target::Other,
        };
        let summary = format!("{} {}", self.tool, target.map(|line| line.meaning.to_string()).unwrap_or_default());
        let is_password = *intent != Intent::RunScript && target.is_some_and(|line| line.is_password);
        let details = if is_password { String::new() } else { self.details.to_owned() };
        Ok(PageFacts {
            origin: target
                .map_or_else(|| tab.frames().origins().into_iter().next(), |line| tab.frames().origin_at(line.node))
                .unwrap_or_default(),
            wallet: None,
            near_wallet_frame: *intent != Intent::RunScript
                && reached.iter().any(|frame| self.engine.is_closed_frame(tab, frame.as_str())),
            url,
            frame,
            target: kind,
            read_only_account,
            deed: Deed { summary: summary.trim_end().to_owned(), details },
            script: ScriptFacts::default(),
            form: FormFacts::default(),
            near_raw_client: self.engine.has_raw_client(),
        })
    }

    fn is_for_signing_in(&self, tab: &Tab, field: &Line) -> bool {
        let Some(page) = self.agents().tabs.get(&tab.id).and_then(|used| used.latest.clone()) else { return false };
        let form = Form::on(&page);
        form.has_field(field) && form.says_it_signs_in() && !offers_sign_out(&page)
    }

    pub fn audit(&self, outcome: &str) -> Result<()> {
        let (origin, name) = (self.origin.as_deref(), self.secret.as_deref());
        audit::record(&self.engine.desk, audit::Entry { agent: self.agent(), action: self.tool, origin, name, outcome })
    }
}
