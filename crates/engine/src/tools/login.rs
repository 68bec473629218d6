//! A whole sign-in in one call, and the check of whether one still stands.

use super::prelude::*;
use super::secrets::{bound_to, clear_for, fill_with};
use crate::Credentials;
use crate::evidence::{complaint, is_about_codes, is_about_passwords, may_want_more, says_no, sign_of_a_session};
use crate::sign_in::Form;
use crate::stored::{NewSecret, unused_name};
use marlin_policy::Question;
use marlin_snapshot::{Changes, Line, Page, Purpose};
use marlin_vault::Entry;
use std::collections::HashSet;
use std::sync::Arc;

const MOST_ASKS: u8 = 3;

/// Sign in on the current page with a stored secret, one-time code included. Asks the owner if there is none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Login {
    name: Option<String>,
}

enum Ending {
    SignedIn(&'static str),
    Rejected(Factor, String),
    Unknown(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Factor {
    Password,
    Code,
}

/// What a sign-in keeps while the owner is asked.
#[derive(Default)]
pub(crate) struct SignIn {
    /// What the owner typed, and the origin that the card showed.
    answer: Option<(Factor, String, Credentials)>,
    asks: u8,
    rejection: Option<(Factor, String)>,
    /// The owner's password, which the site has been sent and has not rejected. It is stored once it has signed in.
    unproved: Option<Entry>,
}

impl SignIn {
    pub fn take_answer(&mut self, question: &Question, typed: Option<Credentials>) {
        match (question, typed) {
            (Question::Credentials { origin, .. }, Some(typed)) => {
                self.answer = Some((Factor::Password, origin.clone(), typed))
            }
            (Question::Code { origin }, Some(typed)) => self.answer = Some((Factor::Code, origin.clone(), typed)),
            _ => {}
        }
    }

    /// The failure to give if the owner declines or does not answer.
    pub fn rejection(&mut self) -> Option<Failure> {
        let (factor, evidence) = self.rejection.take()?;
        let what = if factor == Factor::Code { "one-time code" } else { "password" };
        Some(Failure::Rejected(format!("{evidence}, and the owner gave no other {what}")))
    }

    /// The request for the owner's form, unless it has been made often enough, or the page has no origin to bind to.
    fn ask(&mut self, origin: &str, question: Question) -> Option<Failure> {
        self.asks += 1;
        (self.asks <= MOST_ASKS && origin.starts_with("http")).then(|| Failure::NeedsOwner(question.into()))
    }
}

impl Tool for Login {
    const NAME: &str = "login";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Act;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::SignIn)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.tab();
        let page = grant.call.look(tab).await?;
        let field = Form::on(&page).main_field().ok_or(Failure::NoSignInForm)?;
        let origin = tab.frames().origin_at(field.node).ok_or(Failure::NoSignInForm)?;
        // A form that does not plainly sign in may confirm something else, such as deleting the account.
        grant.permit(&Intent::Type, field).await?;
        let stored = bound_to(grant, self.name.as_deref(), &origin).await?;
        let mut code = None;
        let offered = match grant.call.sign_in.answer.take() {
            Some((Factor::Password, shown, typed)) => {
                Some(with_offer(grant, typed, &shown, stored.clone(), &origin).await?)
            }
            Some((Factor::Code, shown, typed)) => {
                code = Some(typed.password.replace(' ', "")).filter(|code| !code.is_empty() && shown == origin);
                None
            }
            None => None,
        };
        let is_new = offered.is_some();
        let Some(entry) = offered.or_else(|| grant.call.sign_in.unproved.clone()).or(stored) else {
            // The owner is not asked for a password that could not be filled in.
            grant.permit(&Intent::FillSecret { origins: vec![origin.clone()] }, field).await?;
            let question = Question::Credentials { origin: origin.clone(), username: None, was_rejected: false };
            return Err(grant
                .call
                .sign_in
                .ask(&origin, question)
                .unwrap_or(Failure::NoSecret("the owner gave no password")));
        };

        let marks = tab.site_data().session_marks().await?;
        let mut attempt = Attempt { entry: &entry, code, page, filled: Vec::new(), marks };
        let ending = attempt.run(grant).await;
        if !matches!(ending, Ok(Ending::SignedIn(_))) {
            for field in &attempt.filled {
                drop(tab.fields().clear_field(field.node).await);
            }
        }
        if is_new && (attempt.has_given(Purpose::Password) || attempt.has_given(Purpose::NewPassword)) {
            grant.call.sign_in.unproved = Some(entry.clone());
        }
        let ending = ending?;
        grant.call.audit(match ending {
            Ending::SignedIn(_) => "signed in",
            Ending::Rejected(..) => "rejected",
            Ending::Unknown(_) => "unknown",
        })?;
        let call = &mut *grant.call;
        match ending {
            Ending::SignedIn(evidence) => {
                if let Some(proved) = call.sign_in.unproved.take() {
                    call.engine.edit_vault(move |vault| vault.add(vec![proved], true).map(drop)).await?;
                }
                call.say(format!("signed in: {evidence}"));
                Ok(Show::Changes)
            }
            Ending::Unknown(reason) => {
                if call.sign_in.unproved.is_some() {
                    call.say("... the owner's password was not stored, since it was not seen to sign in; `marlin secret set` stores one");
                }
                Err(Failure::SignInUnknown(reason))
            }
            Ending::Rejected(factor, evidence) => {
                call.text.clear();
                call.sign_in.unproved.take_if(|_| factor == Factor::Password);
                call.sign_in.rejection = Some((factor, evidence.clone()));
                let username = entry.binding.username.clone();
                let question = match factor {
                    Factor::Password => Question::Credentials { origin: origin.clone(), username, was_rejected: true },
                    Factor::Code => Question::Code { origin: origin.clone() },
                };
                Err(call.sign_in.ask(&origin, question).unwrap_or(Failure::Rejected(evidence)))
            }
        }
    }
}

/// The owner's answer is good only for the origin that the form showed, wherever the tab has gone since.
async fn with_offer(
    grant: &Grant<'_, '_>,
    offered: Credentials,
    shown: &str,
    stored: Option<Entry>,
    origin: &str,
) -> Result<Entry> {
    let is_same_user = |stored: &Entry| {
        offered.username.trim().is_empty()
            || stored.binding.username.as_deref().is_none_or(|name| name == offered.username.trim())
    };
    let stored = stored.filter(|stored| shown == origin && is_same_user(stored));
    let all = grant.call.engine.stored(true).await?;
    let name = || {
        unused_name(shown.split("://").last().unwrap_or_default(), |name| {
            all.iter().any(|entry| entry.binding.name.eq_ignore_ascii_case(name))
        })
    };
    NewSecret {
        name: stored.as_ref().map_or_else(name, |stored| stored.binding.name.clone()),
        origins: stored.as_ref().map_or_else(|| vec![shown.to_owned()], |stored| stored.binding.origins.clone()),
        username: Some(offered.username.clone())
            .filter(|name| !name.trim().is_empty())
            .or(stored.as_ref().and_then(|stored| stored.binding.username.clone())),
        password: offered.password,
        seed: stored.and_then(|stored| stored.seed.as_deref().cloned()),
    }
    .into_entry()
}

struct Attempt<'a> {
    entry: &'a Entry,
    /// The owner's, in place of the seed's.
    code: Option<String>,
    page: Arc<Page>,
    filled: Vec<Line>,
    /// The site's cookies and stored keys before the last submission.
    marks: HashSet<u64>,
}

impl Attempt<'_> {
    fn has_given(&self, purpose: Purpose) -> bool {
        self.filled.iter().any(|field| field.purpose == purpose)
    }

    /// Each kind of field is filled once at most, so a wrong password is never tried twice.
    async fn run(&mut self, grant: &mut Grant<'_, '_>) -> Result<Ending> {
        loop {
            let before = self.page.clone();
            let form = Form::on(&before);
            if form.code.is_some() && form.password.is_none() && self.entry.seed.is_none() {
                return Ok(Ending::Unknown("the site wants a one-time code and the secret has no seed; use ask_human"));
            }
            if let Some(field) = form.password.filter(|_| !self.filled.is_empty()) {
                grant.permit(&Intent::Type, field).await?;
            }
            if let Some((field, name)) = form
                .username
                .zip(self.entry.binding.username.as_ref())
                .filter(|_| form.code.is_none() || form.password.is_some())
            {
                clear_for(grant, self.entry, field).await?;
                grant.tab().fields().type_text(field.node, name, true).await?;
                self.filled.push(Line { purpose: Purpose::Username, ..field.clone() });
            } else if form.username.is_some_and(|field| field.value.is_empty()) && form.code.is_none() {
                return Err(Failure::NoSecret("that secret has no username; type it first, then call login again"));
            }
            self.marks = grant.tab().site_data().session_marks().await?;
            grant.action().begin_again().await;
            for field in form.password.into_iter().chain(form.code.filter(|_| self.entry.seed.is_some())) {
                fill_with(grant, self.entry, self.code.as_deref(), field).await?;
                self.filled.push(field.clone());
            }
            let is_busy = self.submit(grant, form).await?;
            if let Some(ending) = self.judge(grant, &before, is_busy).await? {
                return Ok(ending);
            }
        }
    }

    /// Presses Enter, and the form's button if that does nothing. Returns whether the page is still at work.
    async fn submit(&mut self, grant: &mut Grant<'_, '_>, form: Form<'_>) -> Result<bool> {
        let tab = grant.tab();
        grant.action().settle_step().await?;
        let filled = grant.call.look(tab).await?;
        let is_still_there =
            |page: &Page| form.main_field().is_some_and(|field| page.lines_of(field.node).next().is_some());
        // A complete code may have submitted itself.
        if is_still_there(&filled) {
            grant.action().begin_again().await;
            match form.button.filter(|_| form.enter_misses) {
                Some(button) => tab.mouse().click(button.node, &Default::default()).await?,
                None => tab.keyboard().press_named("Enter").await?,
            }
        }
        let mut unsettled = grant.action().settle_fully(true).await?;
        self.page = grant.call.look(tab).await?;
        let is_ignored = is_still_there(&self.page)
            && !grant.action().made_requests()
            && Changes::in_content(&filled, &self.page).is_empty();
        if let Some(button) = form.button.filter(|_| is_ignored && !form.enter_misses) {
            grant.action().begin_again().await;
            tab.mouse().click(button.node, &Default::default()).await?;
            unsettled = grant.action().settle_fully(true).await?;
            self.page = grant.call.look(tab).await?;
        }
        Ok(unsettled.is_loading || !unsettled.requests.is_empty())
    }

    /// `None` if the page has moved on to another step.
    async fn judge(&self, grant: &mut Grant<'_, '_>, before: &Page, is_busy: bool) -> Result<Option<Ending>> {
        let form = Form::on(&self.page);
        let has_proved = self.filled.iter().any(|field| field.purpose != Purpose::Username);
        let asks_again = form.password.is_some() && has_proved
            || form.code.is_some() && self.has_given(Purpose::OneTimeCode)
            || !has_proved && form.password.is_none() && form.code.is_none();
        let session = sign_of_a_session(&self.page, self.entry.binding.username.as_deref())
            .filter(|_| form.main_field().is_none());
        // A page that comes back with the same complaint as last time has nothing new on it.
        let standing =
            self.page.lines.iter().find(|line| asks_again && says_no(line)).filter(|_| grant.action().made_requests());
        // Once the form has gone, "2 builds failed" is no complaint about the password.
        let is_back = form.main_field().is_some();
        let said = complaint(before, &self.page)
            .or(standing)
            .filter(|line| is_back || is_about_passwords(line) || !has_proved);
        // Where one step takes both, only the complaint can tell which was wrong.
        let sent = Form::on(before);
        let blames_code = said.is_some_and(|line| is_about_codes(line) && !is_about_passwords(line));
        let is_code = sent.code.is_some() && self.entry.seed.is_some() && (sent.password.is_none() || blames_code);
        let factor = if is_code { Factor::Code } else { Factor::Password };
        let said = said.map(|line| format!("the page says {}", grant.call.quote(&line.meaning.name, 200)));
        let page_status = grant.action().document_exchange().and_then(|page| page.status);
        let posts = if is_back { grant.action().statuses_of_posts() } else { Vec::new() };
        let answered = |wanted: fn(u16) -> bool| posts.iter().copied().chain(page_status).any(wanted);
        let denied = answered(|status| matches!(status, 401 | 403)).then(|| "the server denied the request".to_owned());
        Ok(Some(match (session, said.or(denied)) {
            (Some(evidence), _) if has_proved => Ending::SignedIn(evidence),
            _ if !asks_again && (form.password.is_some() || form.code.is_some()) => return Ok(None),
            _ if is_busy => Ending::Unknown("the site has not answered yet; wait, then look at the page"),
            _ if answered(|status| status == 429 || status >= 500) => {
                Ending::Unknown("the server is busy or failed; try again later")
            }
            (_, Some(evidence)) => Ending::Rejected(factor, evidence),
            _ if is_back => {
                Ending::Unknown("the form is still there and says nothing that Marlin knows; look at the page")
            }
            _ if page_status >= Some(400) => Ending::Unknown("the server answered with an error; look at the page"),
            _ if !has_proved || may_want_more(&self.page) => {
                Ending::Unknown("the form is gone, but the site may want more; look at the page, or use ask_human")
            }
            _ if !grant.tab().site_data().session_marks().await?.is_subset(&self.marks) => {
                Ending::SignedIn("the form is gone and the site has set a session")
            }
            _ => Ending::Unknown("the form is gone, but nothing shows a session; look at the page"),
        }))
    }
}

/// Not in the catalog. It is the owner's, and goes through the same pipeline.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct CheckAccount {
    pub page: String,
    pub account: String,
}

impl Tool for CheckAccount {
    const NAME: &str = "check_account";
    const EFFECT: Effect = Effect::Harmless;
    const SCOPE: Scope = Scope::Open;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        super::go::visit(&self.page)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.tab();
        let visiting = async {
            super::go::go(grant).await?;
            grant.action().settle_fully(true).await?;
            let failed =
                grant.action().document_exchange().and_then(|page| page.status).filter(|&status| status >= 500);
            failed.map_or(Ok(()), |_| Err(Failure::SignInUnknown("the server answered with an error")))?;
            grant.call.look(tab).await
        };
        let page = visiting.await?;
        let is_signed_in =
            Form::on(&page).password.is_none() && sign_of_a_session(&page, Some(&self.account)).is_some();
        grant.call.data = Some(if is_signed_in { "ok" } else { "expired" }.into());
        Ok(Show::Nothing)
    }
}
