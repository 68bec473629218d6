//! One call in progress, and the reply that grows with it.

use crate::agents::Agents;
use crate::extensions::Staged;
use crate::pipeline::Request;
use crate::reply::Effects;
use crate::uploads::Digest;
use crate::wallets::{Move, Reach};
use crate::{Caller, Effect, Engine, Failure, Reply, Result};
use marlin_browser::{Browser, Error as BrowserError, Tab, TabId};
use marlin_policy::Question;
use marlin_snapshot::text::{clean, counted, cut_at_line, length, quote_up_to};
use marlin_snapshot::{DocumentId, Line, Rect};
use marlin_vault::Scrubber;
use parking_lot::MutexGuard;
use serde_json::Value;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) const DEFAULT_BUDGET: usize = 8000;

const IN_DOUBT: &str = "it had started, and may have taken effect; check before you repeat it";

const EVENTS_HEADING: &str = "\nBrowser events\n";

pub(crate) struct Call<'e> {
    pub engine: &'e Engine,
    pub caller: &'e Caller,
    pub browser: Arc<Browser>,
    pub tool: &'static str,
    /// Its arguments, in words for the owner.
    pub details: &'e str,
    pub only_reads: bool,
    /// Its tool can submit or change something.
    pub may_send: bool,
    /// The tool has been given leave to act.
    pub has_begun: bool,
    /// The name of the secret, extension or wallet request that it uses.
    pub secret: Option<String>,
    pub sign_in: crate::tools::SignIn,
    /// The document that script or a secret has been allowed into.
    pub document: Option<DocumentId>,
    /// Of the files that the owner has allowed.
    pub upload_digests: Vec<Option<Digest>>,
    /// The reply has a script's result, which on an agent's own site or with the owner's leave may hold tokens.
    pub may_show_tokens: bool,
    /// The site that the call is about, once policy has seen it.
    pub origin: Option<String>,
    /// What the owner has allowed for this call.
    pub approved: Vec<Question>,
    /// The last verdict rested on that.
    pub was_approved: bool,
    /// Where its input goes, unless it leaves the page, and what is to be done about that on a wallet's page.
    pub reach: Option<Reach>,
    pub wallet_move: Option<Move>,
    /// It has loaded a wallet's home page itself, so a lone password field there unlocks.
    pub is_unlocking: bool,
    /// The package that the owner is being asked about.
    pub staged: Option<Staged>,
    /// The element that the call is aimed at, and the viewport that it was seen in.
    pub target: Option<(Line, Rect)>,
    /// The tab that the call is aimed at.
    pub tab_id: Option<TabId>,
    pub budget: usize,
    /// Whole lines.
    pub text: String,
    pub events: String,
    pub data: Option<Value>,
    pub picture: Option<PathBuf>,
    pub effects: Effects,
}

impl<'e> Call<'e> {
    pub fn new(engine: &'e Engine, caller: &'e Caller, browser: Arc<Browser>, request: &'e Request) -> Self {
        let (tool, only_reads, budget) = (request.name, request.effect == Effect::Reads, request.budget);
        let (origin, approved, target, tab_id, text, events, data, picture) = Default::default();
        Self {
            engine,
            caller,
            browser,
            tool,
            details: &request.details,
            only_reads,
            may_send: request.may_send(),
            has_begun: false,
            secret: None,
            sign_in: Default::default(),
            document: None,
            upload_digests: Vec::new(),
            may_show_tokens: false,
            was_approved: false,
            reach: None,
            wallet_move: None,
            is_unlocking: false,
            staged: None,
            origin,
            approved,
            target,
            tab_id,
            budget,
            text,
            events,
            data,
            picture,
            effects: Effects::default(),
        }
    }

    pub fn agent(&self) -> &'e str {
        &self.caller.agent
    }

    pub fn agents(&self) -> MutexGuard<'e, Agents> {
        self.engine.agents.lock()
    }

    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.engine.secrets.lock().scrubber(self.tab_id)
    }

    pub fn passwords(&self) -> Scrubber {
        self.engine.secrets.lock().passwords_in(self.tab_id)
    }

    /// For text from a tab that may not be the call's own.
    pub fn scrub_from(&self, tab: TabId, text: &str) -> String {
        self.engine.secrets.lock().scrubber(Some(tab)).scrub(text).into_owned()
    }

    /// Text from a page, scrubbed before it is cut.
    pub fn quote(&self, text: &str, most: usize) -> String {
        quote_up_to(&self.scrubber().scrub(text), most)
    }

    pub fn say(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// The characters that the reply can still take.
    pub fn room(&self) -> usize {
        self.budget.saturating_sub(length(&self.text) + length(&self.events) + EVENTS_HEADING.len())
    }

    /// `t2 "Checkout" https://shop.example/pay`
    pub fn header(&self, tab: &Tab, title: &str) -> String {
        if !self.engine.may_read(&tab.url()) {
            return format!("{}, which tools cannot use", tab.id);
        }
        let (url, title) = (self.engine.address_of(tab), self.scrub_from(tab.id, title));
        let is_plain = url.len() <= 300 && !url.contains([' ', '"']) && !url.contains("[e");
        format!(
            "{} {} {}",
            tab.id,
            self.quote(&clean(&title), 150),
            if is_plain { url } else { quote_up_to(&url, 200) }
        )
    }

    /// Puts a failure into words that an agent can use, at the head of the reply.
    pub fn fail(&mut self, mut failure: Failure) -> &'static str {
        if let Failure::Browser(BrowserError::Obstructed(node, obstacle)) = failure {
            let known = self.tab_id.and_then(|tab| self.agents().refs.known(tab, node));
            failure = Failure::Obstructed {
                reference: known.map_or("the element".into(), |known| known.to_string()),
                obstacle,
            };
        }
        let scrubber = self.scrubber();
        failure.redact(|text| scrubber.scrub(text).into_owned());
        let is_in_doubt = self.has_begun && self.may_send && failure.is_interruption();
        let doubt = if is_in_doubt { format!("... {IN_DOUBT}\n") } else { String::new() };
        self.text.insert_str(0, &format!("{}\n{doubt}", failure.sentence()));
        failure.code()
    }

    pub async fn into_reply(mut self, code: Option<&'static str>) -> Result<Reply> {
        // A reply that is full keeps late news for the next.
        if self.room() > self.budget / 2 {
            self.collect_events().await;
        }
        if self.engine.note_places(&self.browser) {
            self.engine.remember_places(&self.browser);
        }
        let (next_ref, next_tab) = self.engine.next_ids();
        self.engine.memory.lock().reserve(next_ref, next_tab)?;
        // Tools fit their own output. This holds the limit against their remarks as well.
        let excess =
            (length(self.text.trim_end()) + length(&self.events) + EVENTS_HEADING.len()).saturating_sub(self.budget);
        if excess > 0 {
            let whole = self.scrubber().scrub(&self.text).into_owned();
            let kept = cut_at_line(&whole, length(&self.text).saturating_sub(excess + 80));
            self.text = format!(
                "{kept}\n... {} did not fit: see snapshot\n",
                counted(length(&whole[kept.len()..]), "more character")
            );
        }
        if !self.events.is_empty() {
            self.text.extend([EVENTS_HEADING, &self.events]);
        }
        let scrubber = if self.may_show_tokens { Arc::new(self.passwords()) } else { self.scrubber() };
        let reply = Reply::scrubbed(&scrubber, self.text.trim_start_matches('\n'), code, self.data);
        Ok(Reply { picture: self.picture, did_nothing: !self.has_begun, effects: self.effects, ..reply })
    }
}
