//! Looks at a page for an agent, and words what is new to that agent.

use crate::call::Call;
use crate::events::Notice;
use crate::refs::Ref;
use crate::tool::Show;
use crate::{Failure, Result};
use marlin_browser::{Action, Error as BrowserError, Tab, Unsettled};
use marlin_snapshot::text::{counted, length};
use marlin_snapshot::{Changes, Kind, Line, Page, Printed, Redaction, Refs, Scene};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// How long the answer to a message within the browser may take. Nothing shows that one is on its way.
const MESSAGE_TIME: Duration = Duration::from_millis(400);

/// The page in which a call's refs were verified, and the place of each in it.
pub(crate) type Verified = (Arc<Page>, Vec<(Ref, usize)>);

/// A page as one agent last saw it.
pub(crate) struct View {
    pub page: Arc<Page>,
    header: String,
    printed: Vec<bool>,
}

impl Call<'_> {
    /// Every capture passes policy, because the page may have gone elsewhere since the call was allowed.
    pub async fn capture(&self, tab: &Tab) -> Result<Scene> {
        self.agents().tabs.entry(tab.id).and_modify(|used| used.latest = None);
        let address = tab.url();
        let mut scene = tab
            .capturer()
            .capture(|address| self.engine.may_read(address) && !self.engine.is_closed_frame(tab, address))
            .await?;
        tab.navigator().load_failure().map_or(Ok(()), Err)?;
        self.engine.check_address(&tab.url())?;
        if let Some(wallet) = self.engine.wallet_in(tab) {
            wallet.hide_keys(tab, &address, &mut scene).await?;
        } else if self.engine.is_closed_frame(tab, &address) {
            return Err(BrowserError::DocumentReplaced.into());
        }
        let scrubber = {
            let mut secrets = self.engine.secrets.lock();
            scene.passwords().into_iter().for_each(|content| secrets.found(tab.id, content));
            secrets.scrubber(Some(tab.id))
        };
        if scrubber.is_active() {
            scene.redact(&Redaction {
                find: &|text| scrubber.find(text),
                mask: marlin_vault::MASK,
                across_pieces: true,
            });
        }
        // Style sheets for print put a link's address after it.
        if tab.emulator().emulation().is_print() {
            let find = &marlin_vault::tokens::find_in_addresses;
            scene.redact(&Redaction { find, mask: marlin_vault::MASK, across_pieces: false });
        }
        self.agents().refs.sweep(tab.id, &scene);
        Ok(scene)
    }

    pub async fn look(&self, tab: &Tab) -> Result<Arc<Page>> {
        let page = Arc::new(self.capture(tab).await?.outline());
        self.agents().tabs.entry(tab.id).and_modify(|used| used.latest = Some(page.clone()));
        Ok(page)
    }

    /// Finds each ref in the page as it is now. The last capture serves if nothing has changed since.
    pub async fn verify(&self, tab: &Tab, refs: &[Ref], has_changed: bool) -> Result<Option<Verified>> {
        if refs.is_empty() {
            return Ok(None);
        }
        let nodes =
            refs.iter().map(|&reference| Ok(self.agents().refs.place_of(reference)?.1)).collect::<Result<Vec<_>>>()?;
        // Changes inside shadow roots are not observed.
        let is_watched = |page: &Arc<Page>| {
            nodes.iter().all(|&node| page.lines_of(node).next().is_some_and(|(_, line)| !line.in_shadow))
        };
        let latest = self.agents().tabs.get(&tab.id).and_then(|used| used.latest.clone());
        let page = match latest.filter(|page| !has_changed && is_watched(page)) {
            Some(page) => page,
            None => self.look(tab).await?,
        };
        let places =
            refs.iter().map(|&reference| Ok((reference, self.agents().refs.verify(self.agent(), reference, &page)?)));
        let places = places.collect::<Result<_>>()?;
        Ok(Some((page, places)))
    }

    /// Shows a tab other than the one whose turn the call began with. `since` is when something was set off there.
    pub async fn visit(&mut self, tab: &Arc<Tab>, show: Show, since: Option<Instant>) -> Result<()> {
        let _turn = self.take_turn(tab).await?;
        self.ready(tab).await?;
        let mut action = since.map(|since| tab.settler().follow(since));
        let shown = tab.unless_blocked(self.show(tab, show, action.as_mut())).await;
        tab.frames().release_handles();
        match shown {
            Err(Failure::Browser(BrowserError::Dialog(_))) if since.is_some() => Ok(()),
            other => other,
        }
    }

    /// A tab that an action opened becomes the agent's current one, as it would a person's.
    pub async fn enter_popup(&mut self, popup: &Arc<Tab>, since: Instant) -> Result<()> {
        self.agents().move_to(self.agent(), popup.id);
        match self.visit(popup, Show::Page, Some(since)).await {
            Err(Failure::Browser(BrowserError::TabClosed)) => {
                match popup.opener.and_then(|opener| self.browser.tab(opener)) {
                    Some(opener) => self.visit(&opener, Show::ChangesIfAny, Some(since)).await,
                    None => Ok(()),
                }
            }
            // The action itself worked, and must not be repeated.
            Err(failure) => {
                self.say(format!(
                    "... the action was done and opened {}, which cannot be shown: {}",
                    popup.id,
                    failure.sentence()
                ));
                Ok(())
            }
            Ok(()) => Ok(()),
        }
    }

    /// Shows the site whose request a wallet's window has answered.
    pub async fn return_to(&mut self, site: &Arc<Tab>, since: Instant) -> Result<()> {
        self.agents().move_to(self.agent(), site.id);
        for notice in &mut self.agents().agent(self.agent()).notices {
            if let Notice::Closed { back_to: Some(current), .. } = notice {
                *current = site.id;
            }
        }
        site.power().wake();
        site.changes().next_change(MESSAGE_TIME).await;
        self.visit(site, Show::Changes, Some(since)).await
    }

    /// Settles the action, if there is one, and adds the page or its changes to the reply.
    pub async fn show(&mut self, tab: &Tab, show: Show, mut action: Option<&mut Action>) -> Result<()> {
        if matches!(show, Show::Nothing) {
            return Ok(());
        }
        let view = self.agents().tabs.get_mut(&tab.id).and_then(|used| used.views.get(self.agent()).cloned());
        let mut unsettled = match &mut action {
            Some(action) => action.settle(0).await?,
            None => Unsettled::default(),
        };
        if tab.extension().is_some() {
            tab.changes().until_quiet(if action.is_some() { MESSAGE_TIME } else { Duration::ZERO }).await;
        }
        if let Some(wallet) = self.engine.wallet_in(tab) {
            self.engine.announce(&self.browser, &wallet, tab).await;
        }
        let mut page = self.look(tab).await?;
        let earlier = |page: &Page| view.as_ref().filter(|view| view.page.document == page.document);
        let mut passing = Vec::new();
        if let Some(action) = &mut action {
            let changes = earlier(&page).map(|view| Changes::between(&view.page, &page, &view.printed));
            let is_silent = changes.as_ref().is_some_and(Changes::is_empty) && matches!(show, Show::Changes);
            let is_busy = match &changes {
                Some(changes) => changes.added().any(|line| says_to_wait(line) || line.is("disabled")),
                None => page.lines.is_empty() || page.lines.iter().any(|line| line.on_screen && says_to_wait(line)),
            };
            let has_more = unsettled.later.is_some() || !unsettled.requests.is_empty();
            let is_unfinished = (is_silent || is_busy && has_more) && action.popup().is_none();
            if unsettled.paused || is_unfinished {
                passing.extend(
                    changes
                        .iter()
                        .flat_map(Changes::added)
                        .filter(|line| !says_to_wait(line))
                        .take(3)
                        .map(|line| line.meaning.name.clone()),
                );
                let first = std::mem::replace(&mut unsettled, action.settle_fully(is_unfinished).await?);
                if first.paused
                    || has_more
                    || first.changes != unsettled.changes
                    || !tab.frames().has_document(page.document)
                {
                    page = self.look(tab).await?;
                }
            }
        }

        if let Some(action) = &action {
            self.effects.reached_browser |= action.reached_browser();
            self.effects.sent_message |= action.sent_message();
            self.effects.last_timer = self.effects.last_timer.max(action.last_timer);
            if matches!(self.tool, "fill_form" | "select_option")
                || self.tool == "type" && tab.frames().has_unsaved_input()
            {
                action.keep_timers();
            }
            self.effects.passing.clone_from(&passing);
        }
        let view = earlier(&page);
        let notes =
            action.as_deref().map(|action| self.loose_ends(action, &unsettled, view.is_some())).unwrap_or_default();
        // A popup's page is still to come, and has the larger share of the reply.
        let is_last = action.as_ref().is_none_or(|action| action.popup().is_none());
        if is_last {
            self.collect_events().await;
        }
        let room = (self.room() / if is_last { 1 } else { 4 }).saturating_sub(length(&notes));
        match view.filter(|_| !matches!(show, Show::Page)) {
            Some(view) => self.print_changes(tab, view, page, room, &passing, matches!(show, Show::Changes)),
            None => self.print_page(tab, page, room),
        }
        self.text.push_str(&notes);
        Ok(())
    }

    /// Prints through `print`, giving out refs as it asks for them.
    pub fn with_refs<T>(&self, tab: &Tab, print: impl FnOnce(Refs) -> T) -> T {
        print(&mut |line| self.agents().refs.show(self.agent(), tab.id, line).0)
    }

    fn print_page(&mut self, tab: &Tab, page: Arc<Page>, room: usize) {
        let header = self.header(tab, &page.title);
        let printed =
            self.with_refs(tab, |refs| page.print(0..page.lines.len(), room.saturating_sub(length(&header) + 1), refs));
        self.say(&header);
        if page.is_veiled {
            self.say("... this screen shows a recovery phrase or a key, so the rest of it is hidden");
        } else if page.lines.is_empty() {
            self.say("... the page shows no text or controls");
        }
        self.keep(tab, View { printed: vec![false; page.lines.len()], page, header }, printed);
    }

    fn print_changes(
        &mut self,
        tab: &Tab,
        view: &View,
        page: Arc<Page>,
        room: usize,
        passing: &[String],
        says_if_none: bool,
    ) {
        let changes = Changes::between(&view.page, &page, &view.printed);
        if changes.outweigh_the_page() || page.is_veiled {
            return self.print_page(tab, page.clone(), room);
        }
        let header = self.header(tab, &page.title);
        let mut opening = match (header == view.header, changes.is_empty()) {
            (true, true) if !says_if_none => String::new(),
            (true, true) if passing.is_empty() => {
                self.effects.is_unchanged = true;
                format!("{}: nothing changed\n", tab.id)
            }
            (true, _) => format!("{} changed:\n", tab.id),
            (false, true) => format!("{header}\n... its content did not change\n"),
            (false, false) => format!("{header}\n"),
        };
        if !passing.is_empty() && changes.added().all(|line| !passing.contains(&line.meaning.name) && line.is_control())
        {
            let texts: Vec<_> = passing.iter().map(|text| self.quote(text, 150)).collect();
            opening.push_str(&format!("... for a moment it showed {}\n", texts.join(", ")));
        }
        let known = |line: &Line| self.agents().refs.known(tab.id, line.node).map(|known| known.0);
        let printed = self.with_refs(tab, |refs| changes.print(room.saturating_sub(length(&opening)), refs, &known));
        self.text.push_str(&opening);
        self.keep(tab, View { printed: changes.still_printed(&view.printed), page: page.clone(), header }, printed);
    }

    fn keep(&mut self, tab: &Tab, mut view: View, printed: Printed) {
        self.text.push_str(&printed.text);
        printed.lines.into_iter().for_each(|index| view.printed[index] = true);
        if let Some(used) = self.agents().tabs.get_mut(&tab.id) {
            used.views.insert(self.agent().to_owned(), Arc::new(view));
        }
    }

    /// What the reply could not wait for, and what the page does not show.
    fn loose_ends(&self, action: &Action, unsettled: &Unsettled, is_same_document: bool) -> String {
        let status = action.document_exchange().and_then(|exchange| exchange.status).filter(|&status| status >= 400);
        let requests = unsettled.requests.first().map(|first| {
            format!(
                "no answer yet to {}, such as {}; wait if you need it",
                counted(unsettled.requests.len(), "request"),
                self.quote(&first.url, 100)
            )
        });
        let later = unsettled.later.filter(|_| is_same_document);
        let error = action.uncaught_error().filter(|_| is_same_document);
        let broken = action
            .document_exchange()
            .and_then(|exchange| exchange.failure)
            .filter(|reason| !reason.ends_with("ABORTED"));
        let has_copied = action.copied() && self.agents().agent(self.agent()).clipboard.is_some();
        let notes = [
            broken.map(|reason| format!("the server's answer broke off ({reason}), so the page may not be whole")),
            status.map(|status| format!("the server answered with HTTP {status}")),
            unsettled.is_loading.then(|| "the page is still loading; wait if you need the rest".into()),
            requests,
            error.map(|error| {
                format!("the page's script threw {}", self.quote(error.lines().next().unwrap_or_default(), 150))
            }),
            later.map(|later| format!("a timer of the page is due in {:.1} s", later.as_secs_f64())),
            unsettled.is_downloading.then(|| "a download is running, and a later reply will give its path".into()),
            has_copied.then(|| "something was copied to your clipboard".into()),
            action.print_asked.then(|| "the page asked to be printed; pdf saves it".into()),
            action.opened_file_chooser().then(|| "the page asked for a file; use upload on the same ref".into()),
        ];
        notes.into_iter().flatten().map(|note| format!("... {note}\n")).collect()
    }
}

/// "Saving…" and its like, in any language.
fn says_to_wait(line: &Line) -> bool {
    let text = &line.meaning.name;
    let trails_off = (text.ends_with('…') || text.ends_with("...")) && text.split(' ').count() <= 3;
    line.meaning.role == "progressbar" || trails_off && (line.kind != Kind::Control || line.is("disabled"))
}
