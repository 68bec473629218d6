//! Puts an intent to policy with the facts that it needs, and records the verdict before anything is done.

use crate::call::Call;
use crate::evidence::offers_sign_out;
use crate::sign_in::Form;
use crate::wallets::Move;
use crate::{Engine, Failure, Result, audit};
use futures_util::future::join_all;
use marlin_browser::{EXTENSION_SCHEME, Tab};
use marlin_policy::{Deed, Intent, PageFacts, Refusal, Target, Verdict, origin_of};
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
        let (origins, tabs) = (tab.map(Tab::origins).unwrap_or_default(), self.browser.tabs());
        if let (Some(facts), Some(tab), Intent::RunScript) = (&mut facts, tab, intent) {
            let linked =
                tabs.iter().filter(|other| tab.is_linked_to(other) && !other.is_asleep() && other.dialog().is_none());
            facts.near_password = join_all(linked.map(|other| other.holds_password(&origins))).await.contains(&true);
        }
        let (intent, url) = match intent {
            Intent::Visit(url) => (&Intent::Visit(judged_url(url.as_str())), Some(url)),
            other => (other, facts.as_ref().map(|facts| &facts.frame)),
        };
        self.origin = url.map(|url| self.scrubber().scrub(&origin_of(url)).into_owned());

        if let Some(Move::Confirm(wallet, request)) = &self.wallet_move {
            self.origin = Some(cut(&request.origin, 200).to_owned());
            self.secret = Some(format!("{}: {}", wallet.name, request.meaning().action));
        }

        // Script and a secret each leave their mark before the other can be judged.
        let _alone = self.engine.exposure.lock();
        if let (Some(facts), Intent::RunScript | Intent::FillSecret { .. }) = (&mut facts, intent) {
            facts.near_password |= tabs.iter().any(|other| other.had_password(&origins));
            facts.near_script = tabs.iter().any(|other| other.is_scripted(std::slice::from_ref(&facts.origin)));
        }
        let verdict = self.engine.rules.read().decide(intent, facts.as_ref());
        self.was_approved = matches!(verdict, Verdict::Ask(_));
        match verdict {
            Verdict::Allow if self.only_reads => {}
            Verdict::Allow => self.audit("allowed")?,
            // An approval holds only if the question, worked out anew, is still the one that the owner saw.
            Verdict::Ask(question) if self.approved.take().as_ref() == Some(&question) => self.audit("approved")?,
            Verdict::Ask(question) => return Err(Failure::NeedsOwner(question.into())),
            Verdict::Refuse(refusal) => return Err(refusal.into()),
        }
        if let (Some(tab), Intent::RunScript | Intent::FillSecret { .. }) = (tab, intent) {
            let origin = facts.map(|facts| facts.origin).filter(|_| *intent != Intent::RunScript);
            self.agents().tabs.entry(tab.id).and_modify(|used| used.signing_in_at = origin);
        }
        match (intent, tab.zip(target)) {
            (Intent::RunScript, _) => tabs.iter().for_each(|other| other.mark_scripted(&origins)),
            (Intent::FillSecret { .. }, Some((tab, field))) => tab.mark_password_in(field.node),
            _ => {}
        }
        Ok(())
    }

    fn facts(&self, intent: &Intent, tab: &Tab, target: Option<&Line>) -> Result<PageFacts> {
        let url = judged_url(&tab.url());
        let frame =
            target.and_then(|line| tab.url_of(line.node)).map_or_else(|| url.clone(), |frame| judged_url(&frame));
        let mut reached = vec![url.clone(), frame.clone()];
        // Keys and clicks at a point may land in any frame.
        if !intent.only_reads() && target.is_none_or(|line| line.meaning.role == "iframe") {
            reached.extend(tab.frame_urls().iter().map(|frame| judged_url(frame)));
        }
        let read_only_account =
            if intent.only_reads() { None } else { self.engine.desk.read_only_account(&reached)? };
        let is_for_signing_in = |field: &Line| {
            let page = self.agents().tabs.get(&tab.id).and_then(|used| used.latest.clone());
            page.is_some_and(|page| {
                Some(Form::on(&page)).is_some_and(|form| form.has_field(field) && form.says_it_signs_in())
                    && !offers_sign_out(&page)
            })
        };
        let kind = match target {
            Some(line) if line.purpose == Purpose::Link => Target::Link,
            Some(line) if read_only_account.is_some() && is_for_signing_in(line) => Target::SignInField,
            _ => Target::Other,
        };
        let summary = format!("{} {}", self.tool, target.map(|line| line.meaning.to_string()).unwrap_or_default());
        let details = if target.is_some_and(|line| line.is_password) { String::new() } else { self.details.to_owned() };
        Ok(PageFacts {
            origin: target
                .map_or_else(|| tab.origins().into_iter().next(), |line| tab.origin_at(line.node))
                .unwrap_or_default(),
            wallet: None,
            near_wallet_frame: *intent != Intent::RunScript
                && reached.iter().any(|frame| self.engine.is_closed_frame(tab, frame.as_str())),
            url,
            frame,
            target: kind,
            read_only_account,
            deed: Deed { summary: summary.trim_end().to_owned(), details },
            near_password: false,
            near_script: false,
            near_raw_client: self.engine.has_raw_client(),
        })
    }

    pub fn audit(&self, outcome: &str) -> Result<()> {
        let (origin, name) = (self.origin.as_deref(), self.secret.as_deref());
        audit::record(&self.engine.desk, audit::Entry { agent: self.agent(), action: self.tool, origin, name, outcome })
    }
}
