//! Waits for a page to settle after an action, and words what is new to the agent.

use super::observer::Observer;
use super::pdf::PdfView;
use super::remarks::{Remarks, says_to_wait};
use super::site_check;
use crate::agents::View;
use crate::pdf::OpenPdf;
use crate::reply::{Draft, Failure, PartKind, Result};
use crate::services::Services;
use marlin_browser::{Action, Browser, Error as BrowserError, Tab, Unsettled};
use marlin_snapshot::text::{clean, length, quote_up_to};
use marlin_snapshot::{Changes, Line, Page, Printed};

use std::sync::Arc;
use std::time::Duration;

/// How long the answer to a message within the browser may take. Nothing shows that one is on its
/// way.
const MESSAGE_TIME: Duration = Duration::from_millis(400);

const MANY_LINES: usize = 2000;

pub(crate) const UNDRAWN_ROWS: &str =
    "... a list here draws only the rows near the screen: scroll, or extract them all";

/// What a reply shows after the tool's own words.
#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Nothing,
    Page,
    Changes,
    /// Changes, after an action that is not expected to make any.
    ChangesIfAny,
}

/// Each line that it prints is on record as seen by the agent.
pub(crate) struct Presenter<'p> {
    pub services: &'p Services,
    pub browser: &'p Browser,
    pub observer: &'p Observer,
    pub agent: &'p str,
    pub tab: &'p Tab,
    pub reply: &'p mut Draft,
}

/// A page once the waiting is over.
struct Settled {
    page: Arc<Page>,
    unsettled: Unsettled,
    /// Texts that showed during the wait.
    passing: Vec<String>,
}

impl Presenter<'_> {
    /// Gives a site time to hear from a wallet that has just answered it.
    pub async fn await_message(site: &Tab) {
        site.power().wake();
        site.changes().next_change(MESSAGE_TIME).await;
    }

    /// Settles the action, if there is one, and adds the page or its changes to the reply.
    pub async fn show(mut self, show: Show, mut action: Option<&mut Action>) -> Result<()> {
        if show == Show::Nothing {
            return Ok(());
        }
        let view = self.services.pages.view(self.agent, self.tab.id);
        let settled = match &mut action {
            Some(action) => self.settle(action, view.as_deref(), show).await?,
            None => {
                let page = self.look_when_quiet(Duration::ZERO).await?;
                Settled {
                    page,
                    unsettled: Unsettled::default(),
                    passing: Vec::new(),
                }
            }
        };
        // A snapshot is asked for to see everything.
        let last_view = view
            .clone()
            .filter(|_| show != Show::Page || action.is_some());
        let view = view.filter(|view| view.page.document == settled.page.document);
        // The events tell of a prompt, which is what the action led to.
        let has_prompted = action
            .as_ref()
            .is_some_and(|action| !action.prompts().is_empty());
        let show = if show == Show::Changes && has_prompted {
            Show::ChangesIfAny
        } else {
            show
        };
        let mut notes = Vec::new();
        let is_whole = show == Show::Page || view.is_none();
        let checked = site_check::findings(self.observer, self.tab, is_whole).await;
        // The check lists every error, so the one that an action threw needs no note of its own.
        let tells_errors = checked.is_some();
        notes.extend(
            checked
                .into_iter()
                .flatten()
                .map(|note| (PartKind::Finding, note)),
        );
        if let Some(action) = &action {
            if let Some(parting) = self.parting_words(action) {
                let texts: Vec<_> = parting
                    .lines
                    .iter()
                    .map(|line| quote_up_to(line.text(), 150))
                    .collect();
                notes.push((
                    PartKind::Finding,
                    format!(
                        "before it was replaced, the page showed {}",
                        texts.join(", ")
                    ),
                ));
                self.reply.effects.parting = Some(Arc::new(parting));
            }

            let effects = &mut self.reply.effects;
            effects.reached_browser |= action.reached_browser();
            effects.sent_message |= action.sent_message();
            effects.last_timer = effects.last_timer.max(action.last_timer);
            effects.last_near_timer = effects.last_near_timer.max(action.last_near_timer);
            let is_loading = settled.unsettled.is_loading
                || settled
                    .unsettled
                    .requests
                    .iter()
                    .any(|request| request.status.is_none());
            effects.unfinished_load =
                (is_loading && !action.kept_document()).then(|| (self.tab.id, action.began()));
            effects.passing.clone_from(&settled.passing);
            effects.unedited_page =
                (settled.unsettled.changes == Some(0)).then(|| settled.page.clone());
            let remarks = Remarks {
                observer: self.observer,
                tab: self.tab,
                action,
                is_same_document: view.is_some(),
            };
            notes.extend(
                remarks
                    .findings(&self.services.clipboard, self.agent, tells_errors)
                    .map(|note| (PartKind::Finding, note)),
            );
            notes.extend(
                remarks
                    .loose_ends(&settled.unsettled, &settled.page)
                    .map(|note| (PartKind::LooseEnd, note)),
            );
        }

        match self.follow_pdf(show, action.as_deref()).await {
            Some(pdf) if pdf.replaces_page => return self.print_pdf(&pdf).await,
            Some(pdf) => {
                let name = self.observer.quote(self.tab, &pdf.fetched.name, 100);
                let note =
                    format!("read_text reads the PDF {name} until you act or take a snapshot");
                notes.push((PartKind::LooseEnd, note));
            }
            None if show == Show::Page && action.as_deref().is_some_and(is_only_download) => {
                let note = "the address is a download, so this is still the page from before";
                notes.push((PartKind::LooseEnd, note.into()));
            }
            None => {}
        }

        let write_status = action
            .as_ref()
            .and_then(|action| action.statuses_of_posts().into_iter().max());
        // A popup's page is still to come, and has the larger share of the reply.
        let has_popup = action.is_some_and(|action| action.popup().is_some());
        if !has_popup {
            self.observer.collect_events(self.reply).await;
        }
        let share = if has_popup {
            self.reply.room() / 4
        } else {
            self.reply.room()
        };
        let room = share.saturating_sub(
            notes
                .iter()
                .map(|(_, note)| length(note) + "... \n".len())
                .sum(),
        );
        let has_news = match &view {
            Some(view) if show != Show::Page => {
                self.print_changes(view, settled, room, show == Show::Changes)
                    .await
            }
            _ => {
                self.print_page(settled.page, last_view.as_deref(), room);
                true
            }
        };
        drop(last_view);
        // Without this an agent would take the action for lost, and send it again.
        if !has_news
            && show == Show::Changes
            && let Some(status) = write_status
        {
            notes.push((
                PartKind::Finding,
                format!("the page sent a write, which its server answered with HTTP {status}"),
            ));
        }
        for (kind, note) in notes {
            self.reply.add_line(kind, format!("... {note}"));
        }
        // Freeing a large outline takes milliseconds, which the reply need not wait for.
        if view
            .as_ref()
            .is_some_and(|view| view.page.lines.len() > MANY_LINES)
        {
            tokio::task::spawn_blocking(move || drop(view));
        }
        Ok(())
    }

    /// Opens the PDF that an action has downloaded, and closes the one before. Gives the PDF that
    /// this reply must tell of.
    async fn follow_pdf(&self, show: Show, action: Option<&Action>) -> Option<Arc<OpenPdf>> {
        let pdf = match action {
            None if show == Show::Page => self.observer.pdf_in_front(self.tab),
            None => return None,
            // What an extension saves, such as a wallet's backup, is not for tools.
            Some(action) => match action.fetched().filter(|_| self.tab.extension().is_none()) {
                Some(fetched) => {
                    let replaces_page = show == Show::Page && action.kept_document();
                    OpenPdf::of(fetched, self.tab, replaces_page)
                        .await
                        .map(Arc::new)
                }
                None => None,
            },
        };
        self.services.pages.set_pdf(self.tab.id, pdf.clone());
        pdf
    }

    /// The file is there even if it cannot be read, so that is no failure of the call.
    async fn print_pdf(self, pdf: &OpenPdf) -> Result<()> {
        let view = PdfView::of(pdf, self.observer, self.tab).await;
        self.observer.collect_events(self.reply).await;
        let text = match view {
            Ok(view) => view.print(0, self.reply.room())?,
            Err(Failure::Other { message, .. }) => format!("{}: {message}", self.tab.id),
            Err(failure) => return Err(failure),
        };
        self.reply.add_line(PartKind::Page, text);
        Ok(())
    }

    /// An extension's page gets its content in messages, for which it is given `patience`.
    async fn look_when_quiet(&self, patience: Duration) -> Result<Arc<Page>> {
        if self.tab.extension().is_some() {
            self.tab.changes().until_quiet(patience).await;
        }
        if let Some(wallet) = self.services.extensions.wallet_in(self.tab) {
            self.services
                .wallet_requests
                .announce(self.browser, &wallet, self.tab)
                .await;
        }
        match self.observer.look(self.tab).await {
            // The action has been done, and a frame that it removed has gone by now.
            Err(Failure::Browser(BrowserError::DocumentReplaced)) => {
                self.observer.look(self.tab).await
            }
            looked => looked,
        }
    }

    /// Waits for what is due soon, and for the rest too if the page then looks unfinished.
    async fn settle(
        &self,
        action: &mut Action,
        view: Option<&View>,
        show: Show,
    ) -> Result<Settled> {
        let first = action.settle(0).await?;
        let page = self.look_when_quiet(MESSAGE_TIME).await?;
        let view = view.filter(|view| view.page.document == page.document);
        let changes = view.map(|view| Changes::between(&view.page, &page, &view.printed));
        let is_silent = show == Show::Changes && changes.as_ref().is_some_and(Changes::is_empty);
        let is_busy = match &changes {
            Some(changes) => changes
                .added()
                .any(|line| says_to_wait(line) || line.is("disabled")),
            None => {
                page.lines.is_empty()
                    || page
                        .lines
                        .iter()
                        .any(|line| line.on_screen && says_to_wait(line))
            }
        };
        let has_more = first.later.is_some() || !first.requests.is_empty() || first.has_busy_worker;
        let is_unfinished = (is_silent || is_busy && has_more) && action.popup().is_none();
        if !first.paused && !is_unfinished {
            return Ok(Settled {
                page,
                unsettled: first,
                passing: Vec::new(),
            });
        }

        let news = changes
            .iter()
            .flat_map(Changes::added)
            .filter(|line| !says_to_wait(line));
        let passing = news.take(3).map(|line| line.meaning.name.clone()).collect();
        let mut unsettled = action.settle_fully(is_unfinished).await?;
        let may_have_changed = first.paused
            || has_more
            || first.changes != unsettled.changes
            || !self.tab.frames().has_document(page.document);
        let page = if may_have_changed {
            self.observer.look(self.tab).await?
        } else {
            page
        };
        // A loop that has changed no line so far, as a caret's blinking, is nothing to wait for.
        unsettled.is_changing = unsettled.is_changing
            && view
                .is_none_or(|view| !Changes::between(&view.page, &page, &view.printed).is_empty());
        Ok(Settled {
            page,
            unsettled,
            passing,
        })
    }

    /// Such as "Saved", just before the page is loaded again.
    fn parting_words(&self, action: &Action) -> Option<Page> {
        let scrubber = self.observer.scrubber(self.tab);
        let line_of = |text: &String| {
            let mut line = Line::default();
            line.meaning.name = clean(&scrubber.scrub(text));
            line
        };
        let page: Page = action
            .parting_words()
            .iter()
            .map(line_of)
            .filter(|line| !says_to_wait(line))
            .collect();
        (!page.lines.is_empty()).then_some(page)
    }

    /// What an action did that no line shows.
    async fn unlisted_change(&self, page: &Page) -> Option<String> {
        let redraw = self.tab.changes().redraw().await;
        // A part of a secret is not known to the scrubber.
        let may_quote = !page.shows_secret_as_text() && self.tab.extension().is_none();
        let change = if !redraw.selected.is_empty() && may_quote {
            format!(
                "but {} is selected",
                self.observer.quote(self.tab, &redraw.selected, 200)
            )
        } else if redraw.is_restyled {
            "but the page's look may have; screenshot shows it".into()
        } else if redraw.is_on_canvas {
            "and only screenshot shows what a canvas draws".into()
        } else if !redraw.selected.is_empty() {
            "but the selection did".into()
        } else {
            return None;
        };
        Some(format!(
            "{}: no text or control changed, {change}",
            self.tab.id
        ))
    }

    fn print_page(&mut self, page: Arc<Page>, last: Option<&View>, room: usize) {
        let header = self.observer.header(self.tab, &page.title);
        let undrawn = page.has_undrawn_rows.then_some(UNDRAWN_ROWS);
        let room =
            room.saturating_sub(length(&header) + 1 + undrawn.map_or(0, |note| note.len() + 1));
        let printed = self.observer.with_refs(self.tab, |refs| match last {
            Some(last) => {
                page.print_unfamiliar(&page.familiar_from(&last.page, &last.printed), room, refs)
            }
            None => page.print(0..page.lines.len(), room, refs),
        });
        self.reply.add_line(PartKind::Page, &header);
        if page.is_veiled {
            self.reply.add_line(
                PartKind::Page,
                "... this screen shows a recovery phrase or a key, so the rest of it is hidden",
            );
        } else if page.lines.is_empty() {
            self.reply
                .add_line(PartKind::Page, "... the page shows no text or controls");
        } else if let Some(note) = undrawn {
            self.reply.add_line(PartKind::Page, note);
        }
        self.add_printed(
            View {
                printed: vec![false; page.lines.len()],
                page,
                header,
            },
            printed,
        );
    }

    /// Gives whether there was a line to tell of.
    async fn print_changes(
        &mut self,
        view: &View,
        Settled {
            page,
            passing,
            unsettled,
        }: Settled,
        room: usize,
        says_if_none: bool,
    ) -> bool {
        let tab = self.tab;
        let changes = Changes::between(&view.page, &page, &view.printed);
        if changes.outweigh_the_page() || page.is_veiled {
            self.print_page(page.clone(), Some(view), room);
            return true;
        }
        let header = self.observer.header(tab, &page.title);
        let has_news = header != view.header || !changes.is_empty() || !passing.is_empty();
        let opening = match (header == view.header, changes.is_empty()) {
            (true, true) if !says_if_none => String::new(),
            (true, true) if passing.is_empty() => match self.unlisted_change(&page).await {
                Some(change) => {
                    self.reply.add_line(PartKind::Finding, change);
                    String::new()
                }
                None => {
                    self.reply.effects.is_unchanged = true;
                    let yet = if unsettled.is_under_way() { " yet" } else { "" };
                    format!("{}: nothing changed{yet}\n", tab.id)
                }
            },
            (true, _) => format!("{} changed:\n", tab.id),
            (false, true) => format!("{header}\n... its content did not change\n"),
            (false, false) => format!("{header}\n"),
        };
        let mut moment = String::new();
        if !passing.is_empty()
            && changes
                .added()
                .all(|line| !passing.contains(&line.meaning.name) && line.is_control())
        {
            let texts: Vec<_> = passing
                .iter()
                .map(|text| self.observer.quote(tab, text, 150))
                .collect();
            moment = format!("... for a moment it showed {}\n", texts.join(", "));
        }
        let room = room.saturating_sub(length(&opening) + length(&moment));
        let known = |line: &Line| {
            self.services
                .refs
                .known(tab.id, line.node)
                .map(|known| known.0)
        };
        let printed = self
            .observer
            .with_refs(tab, |refs| changes.print(room, refs, &known));
        self.reply.add(PartKind::Page, opening);
        self.reply.add(PartKind::Finding, moment);
        self.add_printed(
            View {
                printed: changes.still_printed(&view.printed),
                page: page.clone(),
                header,
            },
            printed,
        );
        has_news
    }

    fn add_printed(&mut self, mut view: View, printed: Printed) {
        self.reply.add(PartKind::Page, printed.text);
        for index in printed.lines {
            view.printed[index] = true;
        }
        self.services
            .pages
            .set_view(self.agent, self.tab.id, Arc::new(view));
    }
}

fn is_only_download(action: &Action) -> bool {
    action.fetched().is_some() && action.kept_document()
}
