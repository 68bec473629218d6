//! Puts a call's intent to policy with the facts that it needs, and records the verdict before anything is done.

use crate::call::Call;
use crate::{Engine, Result, audit};
use futures_util::future::join_all;
use marlin_browser::Tab;
use marlin_policy::{Intent, PageFacts, Question, Verdict, origin_of};
use marlin_snapshot::NodeKey;
use url::Url;

impl Engine {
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

impl Call<'_> {
    /// Gives the question that the owner has yet to answer, if there is one. `target` is the node that input goes to.
    pub async fn decide(
        &mut self,
        intent: &Intent,
        tab: Option<&Tab>,
        target: Option<NodeKey>,
    ) -> Result<Option<Question>> {
        let mut facts = tab.map(|tab| {
            let frame = target.and_then(|node| tab.url_of(node)).unwrap_or_else(|| tab.url());
            PageFacts { url: judged_url(&tab.url()), frame: judged_url(&frame), near_password: true }
        });
        if let (Some(facts), Some(tab), Intent::RunScript) = (&mut facts, tab, intent) {
            let (origins, tabs) = (tab.origins(), self.browser.tabs());
            let is_linked = |other: &Tab| tab.is_linked_to(other) && !other.is_asleep() && other.dialog().is_none();
            let asking = tabs.iter().map(|other| other.holds_password(&origins, is_linked(other)));
            facts.near_password = join_all(asking).await.contains(&true);
        }
        let (intent, url) = match intent {
            Intent::Visit(url) => (&Intent::Visit(judged_url(url.as_str())), Some(url)),
            other => (other, facts.as_ref().map(|facts| &facts.frame)),
        };
        self.origin = url.map(|url| self.scrubber().scrub(&origin_of(url)).into_owned());
        match self.engine.rules.decide(intent, facts.as_ref()) {
            Verdict::Allow if self.only_reads => Ok(None),
            Verdict::Allow => self.audit("allowed").map(|()| None),
            // An approval holds only if the question, worked out anew, is still the one that the owner saw.
            Verdict::Ask(question) if self.approved.take().as_ref() == Some(&question) => {
                self.audit("approved").map(|()| None)
            }
            Verdict::Ask(question) => Ok(Some(question)),
            Verdict::Refuse(refusal) => Err(refusal.into()),
        }
    }

    pub fn audit(&self, outcome: &str) -> Result<()> {
        audit::record(
            &self.engine.desk,
            audit::Entry { agent: self.agent(), action: self.tool, origin: self.origin.as_deref(), outcome },
        )
    }
}
