//! Dialogs and scripts.

use super::prelude::*;
use super::save::SaveAs;
use crate::desk::Desk;
use crate::observe::describe_request;
use crate::reply::{describe_dialog, scrub_json};
use marlin_browser::{Error as BrowserError, PageRequest, RESEND, Returned, Tab};
use marlin_policy::{Certificate, parse_origin};
use marlin_snapshot::text::{count, cut, length, one_line_of_json};

/// A script's string is saved to these as it is, and not as JSON.
const TEXT_FILES: &[&str] = &["txt", "md", "csv"];

/// Answer the page's dialog, its permission or passkey request, or whether to send a form again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct HandleDialog {
    accept: bool,
    /// For a prompt
    text: Option<Text>,
    /// The request that is being accepted, which may take the owner's answer.
    #[serde(skip)]
    accepting: Option<(Arc<Tab>, PageRequest)>,
}

impl HandleDialog {
    async fn answer_warning(&self, cx: &mut InputContext<'_>) -> Result<Show> {
        let tab = cx.tab;
        let warning = tab
            .unless_blocked(tab.navigator().certificate_warning())
            .await?;
        let Some(warning) = warning else {
            // A warning with no way on is the tab's failure.
            return Err(match tab.navigator().load_failure() {
                Some(BrowserError::NavigationFailed { reason, .. })
                    if reason.contains("_CERT_") =>
                {
                    Failure::NoWayPastWarning
                }
                _ => BrowserError::NoDialog.into(),
            });
        };
        let origin = parse_origin(&warning.url).ok_or(BrowserError::NoDialog)?;
        if !self.accept {
            cx.reply
                .say(format!("The certificate of {origin} stays untrusted"));
            return Ok(Show::Nothing);
        }
        let certificate = Certificate {
            origin: origin.clone(),
            problem: warning.problem.clone(),
            subject: warning.subject.clone(),
            issuer: warning.issuer.clone(),
            fingerprint: warning.fingerprint.clone(),
        };
        cx.allow_in_tab(&Intent::Trust(certificate.into())).await?;
        warning.proceed().await?;
        cx.reply
            .say(format!("The owner trusts this certificate of {origin}"));
        Ok(Show::Page)
    }

    async fn answer_request(
        &mut self,
        cx: &mut InputContext<'_>,
        request: PageRequest,
    ) -> Result<Show> {
        let requests = cx.tab.prompts().requests();
        let described = describe_request(&request);
        if self.accept {
            self.accepting = Some((cx.tab.clone(), request.clone()));
            let is_lasting = request.kind.is_permission();
            if !request.kind.is_harmless() {
                let permit = Intent::Permit {
                    origin: request.origin.clone(),
                    purpose: request.kind.purpose(),
                    is_lasting,
                };
                cx.allow_in_tab(&permit).await?;
            }
            requests.allow(&request).await?;
            let next = if is_lasting {
                ""
            } else {
                "; the browser's prompt is the owner's to finish, so wait for the page before any input"
            };
            cx.reply.say(format!("Accepted {described}{next}"));
        } else {
            requests.deny(&request);
            cx.reply.say(format!("Dismissed {described}"));
        }
        if let Some(next) = requests.waiting().first() {
            cx.reply
                .say(format!("... {} still waits", describe_request(next)));
        }
        Ok(Show::ChangesIfAny)
    }
}

impl Tool for HandleDialog {
    const NAME: &str = "handle_dialog";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    /// The page must not wait for ever for an owner who has not said yes.
    fn failure_without_answer(&mut self) -> Option<Failure> {
        let (tab, request) = self.accepting.take()?;
        tab.prompts().requests().deny(&request);
        None
    }
}

impl InputTool for HandleDialog {
    const START: Start = Start::InDialog;

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        if cx.tab.dialog().is_none() {
            let waiting = cx.tab.prompts().requests().waiting();
            let request = match self.accepting.take() {
                // The owner's yes is not for a request that came in the meantime.
                Some((_, asked)) => Some(asked).filter(|asked| waiting.contains(asked)),
                None => waiting.into_iter().next(),
            };
            return match request {
                Some(request) => self.answer_request(cx, request).await,
                None => self.answer_warning(cx).await,
            };
        }
        let mut dialog = cx
            .tab
            .prompts()
            .answer_dialog(self.accept, self.text.clone().map(|text| text.0))
            .await?;
        dialog.message = cx
            .observer
            .scrubber(cx.tab)
            .scrub(&dialog.message)
            .into_owned();
        cx.reply.say(format!(
            "{} {}",
            if self.accept { "Accepted" } else { "Dismissed" },
            describe_dialog(&dialog)
        ));
        Ok(if dialog.kind == RESEND && !self.accept {
            Show::Nothing
        } else {
            Show::Changes
        })
    }
}

/// Run JavaScript in the page and return its result as JSON. A ref's element is `el`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Evaluate {
    expression: String,
    r#ref: Option<Ref>,
    save: Option<SaveAs>,
}

impl Tool for Evaluate {
    const NAME: &str = "evaluate";
    const EFFECT: Effect = Effect::Acts;
    type Uses = Arc<Desk>;

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::RunScript)
    }
}

impl InputTool for Evaluate {
    async fn run(&mut self, cx: &mut InputContext<'_>, desk: Self::Uses) -> Result<Show> {
        let document = cx.permit.document.ok_or(Failure::Fault)?;
        let node = self.r#ref.map(|reference| cx.targets.node(reference));
        let result = cx
            .tab
            .evaluator()
            .uncut(self.save.is_some())
            .evaluate(&self.expression, document, node)
            .await?;
        let passwords = cx.observer.passwords(cx.tab);
        cx.reply.may_show_tokens = true;
        let (json, whole) = match result {
            Returned::Undefined => ("undefined".into(), None),
            Returned::Value(mut value) => {
                scrub_json(&passwords, &mut value);
                (cx.reply.data.insert(value).to_string(), None)
            }
            Returned::Cut {
                start,
                length: Some(whole),
            } => (passwords.scrub(&start).into_owned(), Some(whole)),
            Returned::Lost => {
                cx.reply
                    .say("... the page was left while the script ran, so there is no result");
                return Ok(Show::ChangesIfAny);
            }
            Returned::Cut { length: None, .. } => {
                cx.reply
                    .say("... the script ran, but its result is over 16 MB: return less at a time");
                return Ok(Show::ChangesIfAny);
            }
        };
        if let Some(save) = &self.save {
            let text = match json.as_str() {
                "undefined" => "null".into(),
                _ if !TEXT_FILES.iter().any(|kind| save.has_extension(kind)) => json,
                _ => serde_json::from_str(&json).unwrap_or(json),
            };
            let kinds = [&["json"], TEXT_FILES].concat();
            save.write_text(&desk, &kinds, text, cx.reply).await?;
            return Ok(Show::ChangesIfAny);
        }
        let json = one_line_of_json(&json);
        let shown = cut(&json, cx.reply.room() * 3 / 4);
        cx.reply.say(shown);
        if shown.len() < json.len() {
            let left = whole
                .unwrap_or_else(|| length(&json))
                .saturating_sub(length(shown));
            cx.reply.say(format!(
                "... {} more characters: return less at a time, or use save",
                count(left)
            ));
        }
        Ok(Show::ChangesIfAny)
    }
}
