//! Words what an action has brought about that its page does not show.

use super::observer::Observer;
use crate::agents::Clipboard;
use marlin_browser::{Action, Tab, Unsettled};
use marlin_snapshot::text::counted;
use marlin_snapshot::{Kind, Line, Page};

pub(super) struct Remarks<'r> {
    pub observer: &'r Observer,
    pub tab: &'r Tab,
    pub action: &'r Action,
    pub is_same_document: bool,
}

impl Remarks<'_> {
    /// What has happened that the page does not show.
    pub fn findings(
        &self,
        clipboard: &Clipboard,
        agent: &str,
        has_told_errors: bool,
    ) -> impl Iterator<Item = String> + use<> {
        let Self {
            action,
            is_same_document,
            ..
        } = *self;
        let mut notes = Vec::new();
        if let Some(exchange) = action.document_exchange() {
            if let Some(reason) = exchange
                .failure
                .filter(|reason| !reason.ends_with("ABORTED"))
            {
                notes.push(format!(
                    "the server's answer broke off ({reason}), so the page may not be whole"
                ));
            }
            if let Some(status @ 400..) = exchange.status {
                notes.push(format!("the server answered with HTTP {status}"));
            }
        }
        if is_same_document && let Some(first) = action.stopped_requests.first() {
            notes.push(format!(
                "a prompt of the browser's was taking all input, so Marlin first stopped {}, such as {}; if that needs HTTP authentication, navigate to it, call login, and come back",
                counted(action.stopped_requests.len(), "unanswered request"),
                self.observer.quote_address(self.tab, first, 200)
            ));
        }
        if action.copied()
            && let Some(copied) = clipboard.content(agent)
        {
            // An extension's page can copy a wallet's keys, which no scrubber knows.
            let is_shown = self.tab.extension().is_none() && !copied.text.is_empty();
            let what = if is_shown {
                self.observer.quote(self.tab, &copied.text, 500)
            } else {
                "something".into()
            };
            notes.push(format!("{what} was copied to your clipboard"));
        }
        if is_same_document
            && !has_told_errors
            && let Some(error) = action.uncaught_error()
        {
            let first_line = error.lines().next().unwrap_or_default();
            notes.push(format!(
                "the page's script threw {}",
                self.observer.quote(self.tab, first_line, 150)
            ));
        }
        notes.into_iter()
    }

    /// What the reply could not wait for, and what the page asked the browser for.
    pub fn loose_ends(
        &self,
        unsettled: &Unsettled,
        page: &Page,
    ) -> impl Iterator<Item = String> + use<> {
        let Self {
            action,
            is_same_document,
            ..
        } = *self;
        let mut notes = Vec::new();
        let says_it_loads = |line: &Line| {
            line.on_screen
                && says_to_wait(line)
                && line.meaning.name.to_lowercase().starts_with("load")
        };
        if !is_same_document && !unsettled.is_under_way() && page.lines.iter().any(says_it_loads) {
            notes.push("the page says that it is loading; wait if you need the rest".into());
        }
        if unsettled.is_loading {
            notes.push("the page is still loading; wait if you need the rest".into());
        }
        let (streams, unanswered): (Vec<_>, Vec<_>) = unsettled
            .requests
            .iter()
            .partition(|request| request.is_streaming());
        if let Some(first) = unanswered.first() {
            let requests = counted(unanswered.len(), "request");
            let example = self.observer.quote_address(self.tab, &first.url, 100);
            notes.push(format!(
                "no answer yet to {requests}, such as {example}; wait if you need it"
            ));
        }
        if let Some(stream) = streams.first() {
            let address = self.observer.quote_address(self.tab, &stream.url, 100);
            notes.push(format!(
                "the answer from {address} is a stream that has not ended, so more may come"
            ));
        } else if unsettled.uses_socket {
            notes.push("more may come over the page's WebSocket".into());
        } else if unsettled.is_changing {
            notes.push("the page is still changing; wait if you need the rest".into());
        }
        if unsettled.has_busy_worker {
            notes.push("a worker of the page has not answered yet; wait if you need it".into());
        }
        if is_same_document && let Some(later) = unsettled.later {
            notes.push(format!(
                "a timer of the page is due in {:.1} s",
                later.as_secs_f64()
            ));
        }
        if unsettled.is_downloading {
            notes.push("a download is running, and a later reply will give its path".into());
        }
        if action.print_asked {
            notes.push("the page asked to be printed; pdf saves it".into());
        }
        if action.opened_file_chooser() {
            notes.push("the page asked for a file; use upload on the same ref".into());
        }
        notes.into_iter()
    }
}

/// "Saving…" and its like, in any language.
pub(super) fn says_to_wait(line: &Line) -> bool {
    let text = &line.meaning.name;
    let trails_off = (text.ends_with('…') || text.ends_with("...")) && text.split(' ').count() <= 3;
    line.meaning.role == "progressbar"
        || trails_off && (line.kind != Kind::Control || line.is("disabled"))
}
