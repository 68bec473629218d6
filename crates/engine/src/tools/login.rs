//! A whole sign-in in one call.

mod http;

use super::prelude::*;
use super::secrets::{allow_use, bound_to, fill};
use crate::calls::Milestone;
use crate::owner::Credentials;
use crate::reply::Code;
use crate::secrets::evidence::{
    complaint, is_about_codes, is_about_passwords, may_want_more, says_no, sign_of_a_session,
};
use crate::secrets::sign_in::Form;
use crate::secrets::{NewSecret, VaultCache, unused_name};
use marlin_policy::Question;
use marlin_snapshot::{Changes, Line, Page, Purpose};
use marlin_vault::Entry;
use std::collections::HashSet;

const MOST_ASKS: u8 = 3;

/// Sign in on the current page with a stored secret, one-time code included. Asks the owner if there is none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Login {
    name: Option<String>,
    #[serde(skip)]
    progress: Progress,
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
struct Progress {
    /// What the owner typed, and the origin that the card showed.
    answer: Option<(Factor, String, Credentials)>,
    asks: u8,
    rejection: Option<(Factor, String)>,
    /// The owner's password, which the site has been sent and has not rejected. It is stored once it has signed in.
    unproved: Option<Entry>,
}

impl Progress {
    /// The request for the owner's form, unless it has been made often enough, or the page has no origin to bind to.
    fn ask(&mut self, origin: &str, question: Question) -> Option<Failure> {
        self.asks += 1;
        (self.asks <= MOST_ASKS && origin.starts_with("http"))
            .then(|| Failure::NeedsOwner(question.into()))
    }
}

impl Tool for Login {
    const NAME: &str = "login";
    const EFFECT: Effect = Effect::Acts;
    type Uses = Arc<VaultCache>;

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::SignIn)
    }

    fn take_answer(&mut self, question: &Question, typed: Option<Credentials>) {
        match (question, typed) {
            (Question::Credentials { origin, .. }, Some(typed)) => {
                self.progress.answer = Some((Factor::Password, origin.clone(), typed))
            }
            (Question::Code { origin }, Some(typed)) => {
                self.progress.answer = Some((Factor::Code, origin.clone(), typed))
            }
            _ => {}
        }
    }

    fn failure_without_answer(&mut self) -> Option<Failure> {
        let (factor, evidence) = self.progress.rejection.take()?;
        let what = if factor == Factor::Code {
            "one-time code"
        } else {
            "password"
        };
        Some(Failure::Rejected(format!(
            "{evidence}, and the owner gave no other {what}"
        )))
    }
}

impl InputTool for Login {
    async fn run(&mut self, cx: &mut InputContext<'_>, vault: Self::Uses) -> Result<Show> {
        let tab = cx.tab;
        let challenge = tab.prompts().authentication().challenge();
        if let Some(challenge) = challenge.as_ref().filter(|challenge| challenge.is_top) {
            return self.answer_challenge(cx, &vault, challenge).await;
        }
        let page = cx.observer.look(tab).await?;
        let Some(field) = Form::on(&page).main_field() else {
            let challenge = challenge.ok_or(Failure::NoSignInForm)?;
            return self.answer_challenge(cx, &vault, &challenge).await;
        };
        let origin = tab
            .frames()
            .origin_at(field.node)
            .ok_or(Failure::NoSignInForm)?;
        // A form that does not plainly sign in may confirm something else, such as deleting the
        // account.
        cx.allow(&Intent::Type, field).await?;
        let stored = bound_to(&vault, self.name.as_deref(), &origin).await?;
        let mut code = None;
        let offered = match self.progress.answer.take() {
            Some((Factor::Password, shown, typed)) => {
                Some(with_offer(&vault, typed, &shown, stored.clone(), &origin).await?)
            }
            Some((Factor::Code, shown, typed)) => {
                let digits = typed.password.replace(' ', "");
                if !digits.is_empty() && shown == origin {
                    code = Some(digits);
                }
                None
            }
            None => None,
        };
        let is_new = offered.is_some();
        let Some(entry) = offered
            .or_else(|| self.progress.unproved.clone())
            .or(stored)
        else {
            // The owner is not asked for a password that could not be filled in.
            cx.allow(
                &Intent::FillSecret {
                    origins: vec![origin.clone()],
                },
                field,
            )
            .await?;
            let question = Question::Credentials {
                origin: origin.clone(),
                username: None,
                was_rejected: false,
            };
            return Err(self
                .progress
                .ask(&origin, question)
                .unwrap_or(Failure::NoSecret("the owner gave no password")));
        };

        let marks = tab.site_data().session_marks().await?;
        let mut attempt = Attempt {
            vault: &vault,
            entry: &entry,
            code,
            page,
            filled: Vec::new(),
            marks,
        };
        let ending = attempt.run(cx).await;
        if !matches!(ending, Ok(Ending::SignedIn(_))) {
            for field in &attempt.filled {
                drop(tab.fields().clear_field(field.node).await);
            }
        }
        if is_new
            && (attempt.has_given(Purpose::Password) || attempt.has_given(Purpose::NewPassword))
        {
            self.progress.unproved = Some(entry.clone());
        }
        let ending = ending?;
        cx.guard
            .audit(match ending {
                Ending::SignedIn(_) => Milestone::SignedIn,
                Ending::Rejected(..) => Milestone::Failed(Code::Rejected),
                Ending::Unknown(_) => Milestone::Failed(Code::Unknown),
            })
            .await?;
        match ending {
            Ending::SignedIn(evidence) => {
                if let Some(proved) = self.progress.unproved.take() {
                    vault
                        .edit(move |vault| vault.add(vec![proved], true).map(drop))
                        .await?;
                }
                cx.reply.say(format!("signed in: {evidence}"));
                Ok(Show::Changes)
            }
            Ending::Unknown(reason) => {
                if self.progress.unproved.is_some() {
                    cx.reply.say("... the owner's password was not stored, since it was not seen to sign in; `marlin secret set` stores one");
                }
                Err(Failure::SignInUnknown(reason))
            }
            Ending::Rejected(factor, evidence) => {
                cx.reply.clear_text();
                self.progress
                    .unproved
                    .take_if(|_| factor == Factor::Password);
                self.progress.rejection = Some((factor, evidence.clone()));
                let username = entry.binding.username.clone();
                let question = match factor {
                    Factor::Password => Question::Credentials {
                        origin: origin.clone(),
                        username,
                        was_rejected: true,
                    },
                    Factor::Code => Question::Code {
                        origin: origin.clone(),
                    },
                };
                Err(self
                    .progress
                    .ask(&origin, question)
                    .unwrap_or(Failure::Rejected(evidence)))
            }
        }
    }
}

/// The owner's answer is good only for the origin that the form showed, wherever the tab has gone since.
async fn with_offer(
    vault: &VaultCache,
    offered: Credentials,
    shown: &str,
    stored: Option<Entry>,
    origin: &str,
) -> Result<Entry> {
    let is_same_user = |stored: &Entry| {
        offered.username.trim().is_empty()
            || stored
                .binding
                .username
                .as_deref()
                .is_none_or(|name| name == offered.username.trim())
    };
    let stored = stored.filter(|stored| shown == origin && is_same_user(stored));
    let all = vault.entries().await?;
    let name = || {
        unused_name(shown.split("://").last().unwrap_or_default(), |name| {
            all.iter()
                .any(|entry| entry.binding.name.eq_ignore_ascii_case(name))
        })
    };
    NewSecret {
        name: stored
            .as_ref()
            .map_or_else(name, |stored| stored.binding.name.clone()),
        origins: stored.as_ref().map_or_else(
            || vec![shown.to_owned()],
            |stored| stored.binding.origins.clone(),
        ),
        username: Some(offered.username.clone())
            .filter(|name| !name.trim().is_empty())
            .or(stored
                .as_ref()
                .and_then(|stored| stored.binding.username.clone())),
        password: offered.password,
        seed: stored.and_then(|stored| stored.seed.as_deref().cloned()),
    }
    .into_entry()
}

struct Attempt<'a> {
    vault: &'a VaultCache,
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
    async fn run(&mut self, cx: &mut InputContext<'_>) -> Result<Ending> {
        loop {
            let before = self.page.clone();
            let form = Form::on(&before);
            if form.code.is_some() && form.password.is_none() && self.entry.seed.is_none() {
                return Ok(Ending::Unknown(
                    "the site wants a one-time code and the secret has no seed; use ask_human",
                ));
            }
            if let Some(field) = form.password.or(form.code)
                && !self.filled.is_empty()
            {
                cx.allow(&Intent::Type, field).await?;
            }
            let is_code_step = form.code.is_some() && form.password.is_none();
            if !is_code_step
                && let Some((field, name)) = form.username.zip(self.entry.binding.username.as_ref())
            {
                allow_use(cx, self.entry, field).await?;
                cx.tab.fields().type_text(field.node, name, true).await?;
                self.filled.push(Line {
                    purpose: Purpose::Username,
                    ..field.clone()
                });
            } else if form.username.is_some_and(|field| field.value.is_empty())
                && form.code.is_none()
            {
                return Err(Failure::NoSecret(
                    "that secret has no username; type it first, then call login again",
                ));
            }
            self.marks = cx.tab.site_data().session_marks().await?;
            cx.action.begin_again().await;
            let code_field = if self.entry.seed.is_some() {
                form.code
            } else {
                None
            };
            for field in form.password.into_iter().chain(code_field) {
                fill(cx, self.vault, self.entry, self.code.as_deref(), field).await?;
                self.filled.push(field.clone());
            }
            let is_busy = self.submit(cx, form).await?;
            if let Some(ending) = self.judge(cx, &before, is_busy).await? {
                return Ok(ending);
            }
        }
    }

    /// Presses Enter, and the form's button if that does nothing. Returns whether the page is still at work.
    async fn submit(&mut self, cx: &mut InputContext<'_>, form: Form<'_>) -> Result<bool> {
        let tab = cx.tab;
        cx.action.settle_step().await?;
        let filled = cx.observer.look(tab).await?;
        let is_still_there = |page: &Page| {
            form.main_field()
                .is_some_and(|field| page.lines_of(field.node).next().is_some())
        };
        // A complete code may have submitted itself.
        if is_still_there(&filled) {
            cx.action.begin_again().await;
            match form.button {
                Some(button) if form.enter_misses => {
                    tab.mouse().click(button.node, &Default::default()).await?
                }
                _ => tab.keyboard().press_named("Enter").await?,
            }
        }
        let mut unsettled = cx.action.settle_fully(true).await?;
        self.page = cx.observer.look(tab).await?;
        let is_ignored = is_still_there(&self.page)
            && !cx.action.made_requests()
            && !cx.action.reached_browser()
            && !cx.action.sent_message()
            && Changes::in_content(&filled, &self.page).is_empty();
        if is_ignored
            && !form.enter_misses
            && let Some(button) = form.button
        {
            cx.action.begin_again().await;
            tab.mouse().click(button.node, &Default::default()).await?;
            unsettled = cx.action.settle_fully(true).await?;
            self.page = cx.observer.look(tab).await?;
        }
        Ok(unsettled.is_loading || !unsettled.requests.is_empty())
    }

    /// `None` if the page has moved on to another step.
    async fn judge(
        &self,
        cx: &mut InputContext<'_>,
        before: &Page,
        is_busy: bool,
    ) -> Result<Option<Ending>> {
        let form = Form::on(&self.page);
        let has_proved = self
            .filled
            .iter()
            .any(|field| field.purpose != Purpose::Username);
        let asks_again = form.password.is_some() && has_proved
            || form.code.is_some()
                && (self.filled.iter()).any(|field| field.purpose.may_be_one_time_code())
            || !has_proved && form.password.is_none() && form.code.is_none();
        let is_back = form.main_field().is_some();
        let session = if is_back {
            None
        } else {
            sign_of_a_session(&self.page, self.entry.binding.username.as_deref())
        };
        // A page that comes back with the same complaint as last time has nothing new on it.
        let standing = if asks_again && cx.action.made_requests() {
            self.page.lines.iter().find(|line| says_no(line))
        } else {
            None
        };
        // Once the form has gone, "2 builds failed" is no complaint about the password.
        let said = complaint(before, &self.page)
            .or(standing)
            .filter(|line| is_back || is_about_passwords(line) || !has_proved);
        // Where one step takes both, only the complaint can tell which was wrong.
        let sent = Form::on(before);
        let blames_code =
            said.is_some_and(|line| is_about_codes(line) && !is_about_passwords(line));
        let is_code = sent.code.is_some()
            && self.entry.seed.is_some()
            && (sent.password.is_none() || blames_code);
        let factor = if is_code {
            Factor::Code
        } else {
            Factor::Password
        };
        let said = said.map(|line| format!("the page says {}", cx.quote(&line.meaning.name, 200)));
        let page_status = cx.action.document_exchange().and_then(|page| page.status);
        let posts = if is_back {
            cx.action.statuses_of_posts()
        } else {
            Vec::new()
        };
        let answered =
            |wanted: fn(u16) -> bool| posts.iter().copied().chain(page_status).any(wanted);
        let denied = answered(|status| matches!(status, 401 | 403))
            .then(|| "the server denied the request".to_owned());
        Ok(Some(match (session, said.or(denied)) {
            (Some(evidence), _) if has_proved => Ending::SignedIn(evidence),
            _ if !asks_again && (form.password.is_some() || form.code.is_some()) => {
                return Ok(None);
            }
            _ if is_busy => {
                Ending::Unknown("the site has not answered yet; wait, then look at the page")
            }
            _ if answered(|status| status == 429 || status >= 500) => {
                Ending::Unknown("the server is busy or failed; try again later")
            }
            (_, Some(_))
                if is_code
                    && self.code.is_none()
                    && self.vault.has_repeated_code(&self.entry.binding.name) =>
            {
                Ending::Unknown(
                    "the site refused a one-time code that it had just been sent; wait 30 s, then call login again",
                )
            }
            (_, Some(evidence)) => Ending::Rejected(factor, evidence),
            _ if is_back => Ending::Unknown(
                "the page still shows a sign-in form, with no error that Marlin recognizes; look at the page",
            ),
            _ if page_status >= Some(400) => {
                Ending::Unknown("the server answered with an error; look at the page")
            }
            _ if !has_proved || may_want_more(&self.page) => Ending::Unknown(
                "the form is gone, but the site may want more; look at the page, or use ask_human",
            ),
            _ if !cx
                .tab
                .site_data()
                .session_marks()
                .await?
                .is_subset(&self.marks) =>
            {
                Ending::SignedIn("the form is gone and the site has set a session")
            }
            _ => Ending::Unknown("the form is gone, but nothing shows a session; look at the page"),
        }))
    }
}
