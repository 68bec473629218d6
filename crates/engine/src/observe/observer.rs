//! Looks at pages for an agent. All that it gives has passed policy, and has had its secrets taken
//! out.

use super::events::Wording;
use super::page_tools;
use crate::agents::{Checked, Notice};
use crate::desk::blocking;
use crate::pdf::OpenPdf;
use crate::reply::{Draft, EventKind, Ref, Result};
use crate::services::Services;
use marlin_browser::{Browser, EXTENSION_SCHEME, Error as BrowserError, Prompt, Tab, TabId};
use marlin_snapshot::text::{clean, counted, quote_up_to};
use marlin_snapshot::{Cell, Dataset, Line, NodeKey, Page, Redaction, Refs, Scene, Wanted};
use marlin_vault::{MASK, Scrubber, tokens};
use std::sync::Arc;

/// From this many nodes on, a page is worked on away from the async workers. Below it the hop would
/// cost more.
const LARGE_PAGE: usize = 4000;
/// The events that do not fit into this wait for the next reply.
const EVENTS_ROOM: usize = 2000;

pub struct Observer {
    services: Arc<Services>,
    browser: Arc<Browser>,
    agent: String,
}

/// The elements that a call's refs stand for, in the page as it was when they were verified.
#[derive(Default)]
pub struct Targets {
    page: Arc<Page>,
    places: Vec<(Ref, usize)>,
}

impl Targets {
    pub fn page(&self) -> &Arc<Page> {
        &self.page
    }

    /// The place of a ref's line in that page.
    pub fn index(&self, reference: Ref) -> usize {
        self.places
            .iter()
            .find(|(other, _)| *other == reference)
            .expect("a tool lists all of its refs")
            .1
    }

    pub fn line(&self, reference: Ref) -> Line {
        self.page.lines[self.index(reference)].clone()
    }

    pub fn node(&self, reference: Ref) -> NodeKey {
        self.page.lines[self.index(reference)].node
    }

    /// The element that the call is aimed at.
    pub(crate) fn first(&self) -> Option<&Line> {
        self.places
            .first()
            .map(|(_, index)| &self.page.lines[*index])
    }
}

pub(crate) struct Reading {
    /// `None` if the element has gone.
    pub markdown: Option<String>,
    pub title: String,
    pub has_undrawn_rows: bool,
}

/// Pages.
impl Observer {
    pub(crate) fn new(services: Arc<Services>, browser: Arc<Browser>, agent: &str) -> Self {
        Self {
            services,
            browser,
            agent: agent.to_owned(),
        }
    }

    pub async fn capture(&self, tab: &Tab) -> Result<Scene> {
        self.work_on_capture(tab, |scene| scene).await
    }

    async fn work_on_capture<T: Send + 'static>(
        &self,
        tab: &Tab,
        work: impl FnOnce(Scene) -> T + Clone + Send + 'static,
    ) -> Result<T> {
        let scene = self.unconfirmed_capture(tab).await?;
        let (holds, result) =
            tokio::join!(biased; tab.capturer().confirm(), work_on(scene, work.clone()));
        if holds {
            return result;
        }
        work_on(self.unconfirmed_capture(tab).await?, work).await
    }

    /// Every capture passes policy, because the page may have gone elsewhere since the call was
    /// allowed.
    async fn unconfirmed_capture(&self, tab: &Tab) -> Result<Scene> {
        let Services {
            editor_guard,
            extensions,
            pages,
            refs,
            secrets,
            ..
        } = &*self.services;
        pages.set_latest(tab.id, None);
        tab.emulator().zoom_out().await?;
        let address = tab.url();
        let is_open =
            |address: &str| self.may_read(address) && !extensions.is_closed_frame(tab, address);
        let mut scene = tab
            .capturer()
            .anew_if(extensions.may_change_pages())
            .capture(is_open)
            .await?;
        if let Some(failure) = tab.navigator().load_failure() {
            return Err(failure.into());
        }
        self.check_address(&tab.url())?;
        if let Some(wallet) = extensions.wallet_in(tab) {
            wallet.hide_keys(tab, &address, &mut scene).await?;
        } else if extensions.is_closed_frame(tab, &address) {
            return Err(BrowserError::DocumentReplaced.into());
        }
        for content in scene.passwords() {
            secrets.found(tab.id, &content);
        }
        refs.sweep(tab.id, &scene);

        let scrubber = self.scrubber(tab);
        let is_print = tab.emulator().emulation().is_print();
        if !scrubber.is_active() && !is_print {
            return Ok(scene);
        }
        editor_guard.inspect(&self.agent, tab, &mut scene).await?;
        let redact = move |mut scene: Scene| {
            scene.redact(&Redaction {
                find: &|text| scrubber.find(text),
                mask: MASK,
                across_pieces: true,
            });
            // Style sheets for print put a link's address after it.
            if is_print {
                scene.redact(&Redaction {
                    find: &tokens::find_in_addresses,
                    mask: MASK,
                    across_pieces: false,
                });
            }
            scene
        };
        work_on(scene, redact).await
    }

    /// The page as it is now.
    pub async fn look(&self, tab: &Tab) -> Result<Arc<Page>> {
        let outline = |scene: Scene| {
            let documents: Vec<_> = scene.frames.iter().map(|frame| frame.document).collect();
            (scene.outline(), documents)
        };
        let (mut page, documents) = self.work_on_capture(tab, outline).await?;
        // A frame that policy has left out of the capture offers nothing, and a wallet's own
        // controls are the only way into it.
        let mut tools = tab.page_tools().all();
        tools.retain(|tool| {
            let is_extensions = tab
                .frames()
                .origin_at(tool.key)
                .is_none_or(|origin| origin.starts_with(EXTENSION_SCHEME));
            documents.contains(&tool.key.document) && !is_extensions && tab.extension().is_none()
        });
        if !tools.is_empty() {
            page.prepend(page_tools::lines_for(tools, &self.scrubber(tab)));
        }
        let page = Arc::new(page);
        self.services.pages.set_latest(tab.id, Some(page.clone()));
        Ok(page)
    }

    /// The page's text, or that of one line's element.
    pub(crate) async fn markdown(&self, tab: &Tab, root: Option<Line>) -> Result<Reading> {
        self.work_on_capture(tab, move |scene| Reading {
            markdown: scene.markdown(root.as_ref()),
            title: scene.title().to_owned(),
            has_undrawn_rows: scene.has_undrawn_rows(),
        })
        .await
    }

    /// The rows of a table, a grid or a list of cards. Their links may still hold tokens. With them
    /// comes the page's title.
    pub(crate) async fn dataset(
        &self,
        tab: &Tab,
        wanted: Wanted,
    ) -> Result<(Option<Dataset>, String)> {
        self.work_on_capture(tab, move |scene| {
            (scene.dataset(&wanted), scene.title().to_owned())
        })
        .await
    }

    /// The PDF that the tab's last action downloaded.
    pub(crate) fn open_pdf(&self, tab: &Tab) -> Option<Arc<OpenPdf>> {
        self.services
            .pages
            .pdf(tab.id)
            .filter(|pdf| pdf.is_current(tab))
    }

    /// The PDF that the tab was sent to, and that stands in place of its page.
    pub(crate) fn pdf_in_front(&self, tab: &Tab) -> Option<Arc<OpenPdf>> {
        self.open_pdf(tab).filter(|pdf| pdf.replaces_page)
    }

    /// Notes what a reply has told of the tab's layout and errors, and gives what the last one had.
    pub(super) fn swap_checked(&self, tab: &Tab, checked: Checked) -> Checked {
        self.services.pages.swap_checked(tab.id, checked)
    }

    /// For a page that cannot be looked at now, as behind a dialog.
    pub fn last_page(&self, tab: &Tab) -> Option<Arc<Page>> {
        self.services.pages.last_known(&self.agent, tab.id)
    }

    /// The tab's document as it was at the first look.
    pub fn first_page(&self, tab: &Tab) -> Option<Arc<Page>> {
        self.services.pages.first(tab.id)
    }

    /// Finds each ref in the page as it is now. The last outline serves if nothing has changed
    /// since.
    pub(crate) async fn verify(
        &self,
        tab: &Tab,
        wanted: &[Ref],
        has_changed: bool,
    ) -> Result<Targets> {
        if wanted.is_empty() {
            return Ok(Targets::default());
        }
        let Services { pages, refs, .. } = &*self.services;
        let nodes = wanted
            .iter()
            .map(|&reference| Ok(refs.place_of(reference)?.1))
            .collect::<Result<Vec<_>>>()?;
        // Changes inside shadow roots are not observed.
        let is_watched = |page: &Page| {
            nodes.iter().all(|&node| {
                page.lines_of(node)
                    .next()
                    .is_some_and(|(_, line)| !line.in_shadow)
            })
        };
        let page = match pages.latest(tab.id) {
            Some(page) if !has_changed && is_watched(&page) => page,
            _ => self.look(tab).await?,
        };
        let is_wanted = |cell: &Cell| nodes.contains(&cell.node());
        let page = match page.cells.iter().any(is_wanted) {
            true => Arc::new(page.with_cells(is_wanted)),
            false => page,
        };
        let places = wanted
            .iter()
            .map(|&reference| Ok((reference, refs.verify(&self.agent, reference, &page)?)));
        let places = places.collect::<Result<_>>()?;
        Ok(Targets { page, places })
    }

    /// Prints through `print`, giving out refs as it asks for them.
    pub fn with_refs<T>(&self, tab: &Tab, print: impl FnOnce(Refs) -> T) -> T {
        print(&mut |line| self.services.refs.show(&self.agent, tab.id, line).0)
    }

    pub fn check_address(&self, address: &str) -> Result<()> {
        self.services.policy.check_address(address)
    }

    pub fn may_read(&self, address: &str) -> bool {
        self.services.policy.may_read(address)
    }

    pub fn is_wallet(&self, tab: &Tab) -> bool {
        self.services.extensions.wallet_in(tab).is_some()
    }
}

/// Text from pages.
impl Observer {
    pub fn scrubber(&self, tab: &Tab) -> Arc<Scrubber> {
        self.scrubber_of(tab.id)
    }

    pub fn scrubber_of(&self, tab: TabId) -> Arc<Scrubber> {
        self.services.secrets.scrubber(Some(tab))
    }

    /// Knows passwords, and no tokens.
    pub(crate) fn passwords(&self, tab: &Tab) -> Scrubber {
        self.services.secrets.passwords_in(Some(tab.id))
    }

    /// Also knows the tokens that the tab has stored, and hides what only looks like one.
    pub(crate) async fn strict_scrubber(&self, tab: &Tab) -> Scrubber {
        let can_answer =
            tab.dialog().is_none() && !tab.health().is_stuck() && !tab.power().is_asleep();
        if can_answer && let Some(top) = tab.frames().documents().first() {
            let stored = tab
                .site_data()
                .stored_items(top.id)
                .await
                .unwrap_or_default();
            self.services.secrets.saw_stored(tab.id, &stored);
        }
        Scrubber::clone(&self.scrubber(tab)).and_by_form()
    }

    /// It is scrubbed before it is cut, since the start of a secret would no longer be known for
    /// one.
    pub fn quote(&self, tab: &Tab, text: &str, most: usize) -> String {
        quote_up_to(&self.scrubber(tab).scrub(text), most)
    }

    /// Also hides whatever in it has the name or the form of a token.
    pub fn quote_address(&self, tab: &Tab, address: &str, most: usize) -> String {
        self.quote(tab, &self.scrubber(tab).scrub_address(address), most)
    }

    pub fn address_of(&self, tab: &Tab) -> String {
        self.services.secrets.address_of(tab)
    }

    pub fn title_of(&self, tab: &Tab) -> String {
        self.services.secrets.title_of(tab)
    }

    /// With no title, which the browser reports late.
    pub fn whereabouts(&self, tab: &Tab) -> String {
        self.tab_line(tab, "is at")
    }

    /// `t2 "Checkout" https://shop.example/pay`
    pub fn header(&self, tab: &Tab, title: &str) -> String {
        self.tab_line(
            tab,
            &self.quote(tab, &clean(&self.scrubber(tab).scrub(title)), 150),
        )
    }

    fn tab_line(&self, tab: &Tab, words: &str) -> String {
        if !self.may_read(&tab.url()) {
            return format!("{}, which tools cannot use", tab.id);
        }
        let url = self.address_of(tab);
        let is_plain = url.len() <= 300 && !url.contains([' ', '"']) && !url.contains("[e");
        format!(
            "{}{} {words} {}",
            tab.id,
            if tab.is_private() { " private" } else { "" },
            if is_plain {
                url
            } else {
                quote_up_to(&url, 200)
            }
        )
    }

    /// Moves the agent's news into the reply. It is worded only now, when a new tab has its title.
    pub async fn collect_events(&self, reply: &mut Draft) {
        let agents = &self.services.agents;
        if agents.has_notice_of_new_tab(&self.agent) {
            drop(self.browser.refresh_titles().await);
        }
        let dropped = agents.take_dropped_count(&self.agent);
        if dropped > 0 {
            reply.add_event(
                EventKind::Other,
                format!("{} not kept; see tabs", counted(dropped, "earlier event")),
            );
        }
        let wording = Wording {
            services: &self.services,
            browser: &self.browser,
            reply_tab: reply.tab,
            current_tab: agents.current_tab(&self.agent),
        };
        while reply.events_length() < EVENTS_ROOM
            && let Some(notice) = agents.next_notice(&self.agent)
        {
            reply.effects.stopped_form |=
                matches!(notice, Notice::Prompt(tab, Prompt::Invalid(_)) if Some(tab) == reply.tab);
            if let Some(event) = wording.event_for(notice) {
                reply.add_event(event.kind, event.text);
            }
        }
    }
}

async fn work_on<T: Send + 'static>(
    scene: Scene,
    work: impl FnOnce(Scene) -> T + Send + 'static,
) -> Result<T> {
    if scene
        .captures
        .iter()
        .map(|capture| capture.size())
        .sum::<usize>()
        < LARGE_PAGE
    {
        return Ok(work(scene));
    }
    blocking(move || Ok(work(scene))).await
}
