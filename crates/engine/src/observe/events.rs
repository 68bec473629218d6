//! Words an agent's notices for the "Browser events" of a reply.

use super::downloads::describe_download;
use super::prompts::describe_prompt;
use crate::agents::Notice;
use crate::reply::{Event, EventKind, describe_dialog};
use crate::services::Services;
use marlin_browser::{Browser, Prompt, TabId};
use marlin_snapshot::text::{clean, quote_up_to};
use marlin_vault::Scrubber;

pub(super) struct Wording<'w> {
    pub services: &'w Services,
    pub browser: &'w Browser,
    /// The tab that the reply is about.
    pub reply_tab: Option<TabId>,
    pub current_tab: Option<TabId>,
}

impl Wording<'_> {
    /// `None` for a notice that has been overtaken.
    pub fn event_for(&self, notice: Notice) -> Option<Event> {
        let kind = match notice {
            Notice::Dialog(..) => EventKind::Dialog,
            Notice::Opened { tab, .. } | Notice::Wallet { tab, .. }
                if self.current_tab == Some(tab) =>
            {
                EventKind::Entered(tab)
            }
            Notice::Closed {
                back_to: Some(tab), ..
            } if self.current_tab == Some(tab) => EventKind::Returned(tab),
            _ => EventKind::Other,
        };
        Some(Event {
            kind,
            text: self.text_for(notice)?,
        })
    }

    /// For text from this tab, in a reply that may be about another.
    fn scrubber(&self, tab: TabId) -> Scrubber {
        let secrets = &self.services.secrets;
        Scrubber::clone(&secrets.scrubber(Some(tab))).and(&secrets.scrubber(self.reply_tab))
    }

    fn text_for(&self, notice: Notice) -> Option<String> {
        let quote = |tab, text: &str, most| quote_up_to(&self.scrubber(tab).scrub(text), most);
        Some(match notice {
            Notice::Opened { tab, opener } => {
                let by = if self.reply_tab == Some(opener) {
                    "this page".into()
                } else {
                    opener.to_string()
                };
                let readable = self
                    .browser
                    .tab(tab)
                    .filter(|tab| self.services.policy.may_read(&tab.url()));
                let title = readable.map(|open| {
                    format!(
                        ": {}",
                        quote(tab, &self.services.secrets.title_of(&open), 100)
                    )
                });
                format!("{tab} opened by {by}{}", title.unwrap_or_default())
            }
            Notice::Closed { tab, .. } => format!("{tab} closed"),
            Notice::Discarded { tab, by } => {
                format!("{tab} was discarded by the browser; its page is in {by} now, loaded anew")
            }
            Notice::Crashed(tab) => {
                format!(
                    "{tab} crashed and lost its unsaved input; a call on it loads its page again, unless a form led there"
                )
            }
            Notice::Dialog(tab, mut dialog) => {
                self.browser
                    .tab(tab)?
                    .dialog()
                    .filter(|open| *open == dialog)?;
                dialog.message = self.scrubber(tab).scrub(&dialog.message).into_owned();
                format!(
                    "{tab} shows {}; answer it with handle_dialog",
                    describe_dialog(&dialog)
                )
            }
            Notice::Prompt(tab, prompt) => {
                if let Prompt::Waiting(request) = &prompt
                    && !self
                        .browser
                        .tab(tab)?
                        .prompts()
                        .requests()
                        .waiting()
                        .contains(request)
                {
                    return None;
                }
                if matches!(prompt, Prompt::Password(_)) {
                    self.browser
                        .tab(tab)?
                        .prompts()
                        .authentication()
                        .challenge()?;
                }
                describe_prompt(tab, &prompt, &self.scrubber(tab))
            }
            Notice::Downloaded(download) => {
                let scrubber = self.scrubber(download.tab);
                describe_download(download, &scrubber, &self.services.desk.downloads())
            }
            Notice::Wallet { tab, news } => format!("{tab} {news}"),
            Notice::Reclaimed { tab, address } => {
                format!(
                    "{tab} was unused for long, and made room for other tabs; it was at {}",
                    quote(tab, &address, 200)
                )
            }
            Notice::TookUp(tab) => {
                format!(
                    "{tab} is a page that you did not open; you had no tab, so you were given it"
                )
            }
            Notice::NotCopied { tab, reason } => {
                format!("{tab}: nothing was copied, because {reason}")
            }
            Notice::SignInStopped {
                tab,
                site,
                scripted,
            } => format!(
                "{tab} was kept from loading {site}, because a script from evaluate could capture the owner's session there; reload {scripted} first"
            ),
            Notice::PasswordStopped { tab, site } => format!(
                "{tab}: a form, link or redirect would have taken a password to {site}, so Marlin stopped it"
            ),
            Notice::Showed { tab, text } => format!(
                "{tab} showed {} for a while",
                quote(tab, &clean(&self.scrubber(tab).scrub(&text)), 200)
            ),
            Notice::Copied(tab) => format!("{tab} copied something to your clipboard"),
            Notice::BrowserRestarted => {
                "desk: the browser ended and was restarted; refs and unsaved input are lost".into()
            }
            Notice::DeskRestarted => {
                "desk: Marlin ended unexpectedly and was restarted; refs and unsaved input are lost"
                    .into()
            }
        })
    }
}
