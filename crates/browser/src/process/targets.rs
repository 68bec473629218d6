//! Receives every event from the browser: attaches to tabs and frames, and passes each event to its
//! tab.
//!
//! It runs on the thread that reads the pipe. The engine is told of a dialog, a crash, or a tab's
//! start or end before the tab's own state changes, so that a call which that change ends can
//! report it.

use crate::contexts::PrivateContexts;
use crate::downloads::outcome::Download;
use crate::downloads::tracker::DownloadTracker;
use crate::event::Event;
use crate::network::traffic::{Handover, handover_in, traffic_in, write_in};
use crate::process::challenges::Challenges;
use crate::process::prompting::{audience_of, check_failure, check_navigation};
use crate::process::reports::handle_report;
use crate::process::requests::{handle_paused, handle_response, is_response};
use crate::process::setup::{WORKERS, set_up_page, set_up_worker};
use crate::process::tab_list::TabList;
use crate::process::unseen::{asks_for_empty_page, serve_empty_page};
use crate::prompts::dialog::Dialog;
use crate::settle::activity::Phase;
use crate::storage::watched::WatchedSites;
use crate::tab::Tab;
use crate::tab::health::Lifecycle;
use crate::tab::id::TabId;
use crate::tab::location::EXTENSION_SCHEME;
use marlin_cdp::commands::AttachToTarget;
use marlin_cdp::events::{Attached, DownloadBegan, Event as CdpEvent, RequestSent};
use marlin_cdp::types::TargetInfo;
use marlin_cdp::{Listener, Session, SessionId};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// A discarded tab closes within this time after the empty tab that takes its place has opened.
const REPLACEMENT_GAP: Duration = Duration::from_millis(200);

pub(super) struct TargetManager {
    tabs: TabList,
    contexts: PrivateContexts,
    /// A tab has one session for each of its processes and workers.
    sessions: HashMap<SessionId, Arc<Tab>>,
    next_tab: u64,
    /// The last tab that came with an address already, and when. It may replace one that is being
    /// discarded.
    possible_replacement: Option<(Arc<Tab>, Instant)>,
    /// The popups and side panels that we have asked to attach to.
    embedded: HashSet<String>,
    challenges: Challenges,
    downloads: DownloadTracker,
    watched: WatchedSites,
    /// A person can see the browser's window.
    is_visible: bool,
    emit: Box<dyn Fn(Event) + Send>,
}

impl Listener for TargetManager {
    fn event(&mut self, session: Session, event: CdpEvent) {
        match event {
            CdpEvent::Attached(attached) => self.attach(&session, *attached),
            CdpEvent::Detached(detached) => self.detach(&detached.session_id),
            CdpEvent::TargetChanged(changed) => self.target_changed(&session, changed.target_info),
            CdpEvent::DownloadBegan(began) => self.download_began(&session, *began),
            CdpEvent::DownloadProgress(progress) => {
                self.downloads
                    .progress(&session, &progress, &download_reporter(&self.emit));
            }
            CdpEvent::AuthRequired(asked) => {
                let tab = self.tab_with_frame(&asked.frame_id);
                if let Some(news) =
                    self.challenges
                        .handle(session, &asked, tab.as_deref(), self.is_visible)
                {
                    (self.emit)(news);
                }
            }
            CdpEvent::RequestPaused(paused) if asks_for_empty_page(&paused) => {
                serve_empty_page(&session, &paused)
            }
            CdpEvent::RequestPaused(paused) if is_response(&paused) => {
                let tab = self.tab_with_frame(&paused.frame_id);
                handle_response(
                    session,
                    &paused,
                    tab.as_deref(),
                    self.is_visible,
                    &self.emit,
                );
            }
            CdpEvent::RequestPaused(paused) => {
                let tab = self.tab_with_frame(&paused.frame_id);
                let opener = tab.as_ref().and_then(|tab| self.opener_of(tab));
                handle_paused(
                    session,
                    &paused,
                    tab.as_deref(),
                    opener.as_deref(),
                    &self.emit,
                );
            }
            event => {
                if let Some(tab) = self.tab_of(&session) {
                    self.tab_event(tab, &session, &event);
                }
            }
        }
    }

    fn closed(&mut self) {
        self.downloads.browser_ended(&download_reporter(&self.emit));
        (self.emit)(Event::Exited);
        for tab in self.tabs.mark_exited() {
            tab.health().set_lifecycle(Lifecycle::BrowserClosed);
        }
    }
}

fn download_reporter(emit: &dyn Fn(Event)) -> impl Fn(Download) {
    move |download| emit(Event::Downloaded(download))
}

impl TargetManager {
    pub fn new(
        first_tab: u64,
        tabs: TabList,
        contexts: PrivateContexts,
        downloads: DownloadTracker,
        watched: WatchedSites,
        is_visible: bool,
        emit: Box<dyn Fn(Event) + Send>,
    ) -> Self {
        Self {
            tabs,
            contexts,
            sessions: HashMap::new(),
            next_tab: first_tab,
            possible_replacement: None,
            embedded: HashSet::new(),
            challenges: Challenges::default(),
            downloads,
            watched,
            is_visible,
            emit,
        }
    }

    fn tab_of(&self, session: &Session) -> Option<&Arc<Tab>> {
        self.sessions.get(session.id()?)
    }

    fn tab_where(&self, wanted: impl Fn(&Tab) -> bool) -> Option<Arc<Tab>> {
        self.sessions.values().find(|tab| wanted(tab)).cloned()
    }

    fn tab_with_frame(&self, frame_id: &str) -> Option<Arc<Tab>> {
        self.tab_where(|tab| tab.frames().contains(frame_id))
    }

    fn opener_of(&self, tab: &Tab) -> Option<Arc<Tab>> {
        self.tab_where(|other| Some(other.id) == tab.opener)
    }

    fn target_changed(&mut self, session: &Session, info: TargetInfo) {
        if let Some(tab) = self.tab_where(|tab| tab.frames().top_id() == info.target_id) {
            tab.location().set_title(&info.title);
            self.tabs.announce_change();
            return;
        }
        // A popup or a side panel becomes a page only after it has opened, so the browser does not
        // attach us to it.
        let is_embedded = session.id().is_none()
            && info.r#type == "page"
            && info.url.starts_with(EXTENSION_SCHEME);
        if is_embedded && !info.attached && self.embedded.insert(info.target_id.clone()) {
            session.send_no_reply(AttachToTarget {
                target_id: info.target_id,
                flatten: true,
            });
        }
    }

    fn download_began(&mut self, root: &Session, began: DownloadBegan) {
        let tab = self.tab_with_frame(&began.frame_id);
        // A popup that was opened only for the download never gets a page.
        let opener = tab
            .as_ref()
            .filter(|tab| tab.is_blank())
            .and_then(|tab| self.opener_of(tab));
        self.downloads
            .begin(root, opener.or(tab), began, &download_reporter(&self.emit));
    }

    fn attach(
        &mut self,
        parent: &Session,
        Attached {
            session_id,
            target_info,
        }: Attached,
    ) {
        let session = parent.attached(session_id.clone());
        let Some(tab) = self.tab_of(parent).cloned() else {
            if target_info.r#type == "page" {
                self.open_tab(session_id, session, &target_info);
            }
            return;
        };
        if WORKERS.contains(&target_info.r#type.as_str()) {
            self.sessions.insert(session_id, tab);
            set_up_worker(&session);
        } else {
            let has_opener = self.find_opener(&target_info).is_some();
            self.add_session(session_id, session, &tab, has_opener);
        }
    }

    fn add_session(&mut self, id: SessionId, session: Session, tab: &Arc<Tab>, has_opener: bool) {
        self.sessions.insert(id, tab.clone());
        set_up_page(tab.clone(), session, self.watched.clone(), self.is_visible);
        if has_opener {
            tab.power().wake();
        }
    }

    fn find_opener(&self, info: &TargetInfo) -> Option<Arc<Tab>> {
        let opener = self.tab_where(|tab| Some(tab.frames().top_id()) == info.opener_id.as_deref());
        if opener.is_some() || self.embedded.contains(&info.target_id) {
            return opener;
        }
        // A tab that an extension makes has no opener, so its page at which an agent is acting
        // stands in.
        self.tab_where(|tab| {
            let Some(extension) = tab.extension() else {
                return false;
            };
            info.url
                .starts_with(&format!("{EXTENSION_SCHEME}{extension}/"))
                && tab.activity().phase() != Phase::Idle
        })
    }

    fn open_tab(&mut self, session_id: SessionId, session: Session, info: &TargetInfo) {
        let opener = self.find_opener(info);
        let is_embedded = self.embedded.remove(&info.target_id);
        let tab = Arc::new(Tab::new(
            TabId(self.next_tab),
            session.clone(),
            info,
            opener.as_deref(),
            is_embedded,
            self.contexts.has(&info.browser_context_id),
        ));
        self.next_tab += 1;
        self.add_session(session_id, session, &tab, opener.is_some());
        self.others_leave_front(&tab);
        let may_replace = opener.is_none() && !tab.is_blank();
        self.possible_replacement = may_replace.then(|| (tab.clone(), Instant::now()));
        (self.emit)(Event::Opened {
            tab: tab.id,
            opener: tab.opener,
        });
        self.tabs.insert(tab.clone());
        if let Some(opener) = opener {
            opener.effects().popup_opened(tab.id);
        }
    }

    /// The browser brings a new tab to the front, and one that opens a dialog.
    fn others_leave_front(&self, tab: &Tab) {
        for other in self.sessions.values() {
            if other.id != tab.id {
                other.power().leave_front();
            }
        }
    }

    fn detach(&mut self, session_id: &SessionId) {
        let Some(tab) = self.sessions.remove(session_id) else {
            return;
        };
        if tab.frames().session().id() != Some(session_id) {
            tab.frames().session_ended(session_id);
            return;
        }
        self.sessions.retain(|_, other| other.id != tab.id);
        let replaces = |(other, opened): &mut (Arc<Tab>, Instant)| {
            other.id != tab.id
                && other.private_context() == tab.private_context()
                && other.url() == tab.url()
                && opened.elapsed() < REPLACEMENT_GAP
        };
        if let Some((other, _)) = self.possible_replacement.take_if(replaces) {
            (self.emit)(Event::Replaced {
                tab: tab.id,
                by: other.id,
            });
        }
        self.downloads
            .tab_closed(&tab, &download_reporter(&self.emit));
        (self.emit)(Event::Closed {
            tab: tab.id,
            opener: tab.opener,
        });
        self.tabs.remove(tab.id);
        tab.prompts().requests().tab_closed();
        tab.health().set_lifecycle(Lifecycle::Closed);
        if let Some(context) = tab.private_context()
            && self
                .tab_where(|other| other.private_context() == Some(context))
                .is_none()
        {
            self.contexts
                .dispose(&tab.frames().session().root(), context);
        }
    }

    fn tab_event(&self, tab: &Tab, session: &Session, event: &CdpEvent) {
        for traffic in traffic_in(event) {
            (self.emit)(Event::Traffic(tab.id, traffic));
        }
        if let Some(Handover { from, to }) = write_in(event) {
            (self.emit)(Event::Wrote { from, to });
        }
        if !tab.is_private()
            && let Some(Handover { from, to }) = handover_in(event)
        {
            (self.emit)(Event::Passed { from, to });
        }
        match event {
            CdpEvent::ScreencastFrame(frame) => return tab.screencaster().handle_frame(frame),
            CdpEvent::BindingCalled(called) => {
                if let Some(news) =
                    handle_report(tab, session, called, audience_of(tab, self.is_visible))
                {
                    (self.emit)(news);
                }
                return;
            }
            CdpEvent::RequestSent(sent) => self.match_get_form(tab, sent),
            CdpEvent::NavigationRequested(asked) => {
                if let Some(news) = check_navigation(tab, asked, audience_of(tab, self.is_visible))
                {
                    (self.emit)(news);
                }
            }
            CdpEvent::RequestFailed(failed) => {
                if let Some(news) = check_failure(tab, failed) {
                    (self.emit)(news);
                }
            }
            CdpEvent::DialogOpened(opened) => {
                self.others_leave_front(tab);
                (self.emit)(Event::Dialog(tab.id, Dialog::of_page(opened)));
            }
            CdpEvent::Crashed(_) if session == tab.frames().session() => {
                (self.emit)(Event::Crashed(tab.id))
            }
            _ => {}
        }
        tab.handle_event(session, event);
        if matches!(event, CdpEvent::ContextCreated(_)) {
            (self.emit)(Event::Navigated(tab.id));
        }
        let may_have_moved = matches!(
            event,
            CdpEvent::ContextCreated(_) | CdpEvent::NavigatedWithinDocument(_)
        );
        if may_have_moved && tab.extension().is_some() {
            (self.emit)(Event::ExtensionPage(tab.id));
        }
    }

    /// Marks a request for a document as a form's, if any tab has just sent a GET form to its
    /// address.
    fn match_get_form(&self, tab: &Tab, sent: &RequestSent) {
        if sent.r#type == "Document"
            && let Some((address, _)) = sent.request.url.split_once('?')
            && self
                .sessions
                .values()
                .any(|sender| sender.prompts().take_get_form_to(address))
        {
            tab.prompts().expect_get_form(&sent.frame_id);
        }
    }
}
