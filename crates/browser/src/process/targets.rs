//! Hears every event from the browser: attaches to tabs and frames, and keeps their state current.

use crate::downloads::Downloads;
use crate::network::Phase;
use crate::process::browser::Tabs;
use crate::process::storage::WatchedSites;
use crate::tab::Lifecycle;
use crate::{Dialog, EXTENSION_SCHEME, Event, HeldRequest, LaunchOptions, Tab, TabId, process::setup};
use marlin_cdp::commands::AttachToTarget;
use marlin_cdp::events::{Attached, Event as CdpEvent};
use marlin_cdp::types::TargetInfo;
use marlin_cdp::{Listener, Session, SessionId};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) struct TargetManager {
    tabs: watch::Sender<Tabs>,
    sessions: HashMap<SessionId, Arc<Tab>>,
    next_tab: u64,
    /// The last tab that came with an address and a title already, and when.
    stand_in: Option<(Arc<Tab>, Instant)>,
    /// The popups and side panels that we have asked to attach to.
    embedded: HashSet<String>,
    downloads: Downloads,
    watched: WatchedSites,
    emit: Box<dyn Fn(Event) + Send>,
}

impl Listener for TargetManager {
    fn event(&mut self, session: Session, event: CdpEvent) {
        match event {
            CdpEvent::Attached(attached) => self.attach(&session, *attached),
            CdpEvent::Detached(detached) => self.detach(&detached.session_id),
            CdpEvent::TargetChanged(changed) => {
                if let Some(tab) = self.tab_where(|tab| tab.target_id == changed.target_info.target_id) {
                    tab.describe(&changed.target_info);
                    self.tabs.send_modify(|_| {});
                } else {
                    self.adopt_embedded(&session, changed.target_info);
                }
            }
            CdpEvent::DownloadBegan(began) => {
                let tab = self.tab_where(|tab| tab.state.borrow().frames.contains(&began.frame_id));
                let opener = tab.as_ref().filter(|tab| tab.is_blank()).and_then(|tab| tab.opener);
                let opener = opener.and_then(|id| self.tab_where(|tab| tab.id == id));
                self.downloads.begin(&session, opener.or(tab), *began, &self.emit);
            }
            CdpEvent::RequestPaused(paused) => {
                let tab = self.tab_where(|tab| tab.state.borrow().frames.contains(&paused.frame_id));
                let opener = tab.as_ref().and_then(|tab| self.tab_where(|other| Some(other.id) == tab.opener));
                HeldRequest::hold(session, *paused, tab.as_deref(), opener.as_deref(), &self.emit);
            }
            CdpEvent::BindingCalled(called) => {
                let reporting = || {
                    let tab = self.sessions.get(session.id()?)?;
                    let world = tab.state.borrow().frames.world_in(&session, called.execution_context_id)?;
                    tab.receive_report(&world, serde_json::from_str(&called.payload).ok()?)
                };
                reporting().into_iter().for_each(&self.emit);
            }
            CdpEvent::DownloadProgress(progress) => self.downloads.progress(&session, &progress, &self.emit),
            CdpEvent::ScreencastFrame(frame) => {
                session.id().and_then(|id| self.sessions.get(id)).into_iter().for_each(|tab| tab.receive_frame(&frame))
            }
            event => {
                if let Some(tab) = session.id().and_then(|id| self.sessions.get(id)) {
                    tab.traffic_in(&event).into_iter().for_each(&self.emit);
                    if let CdpEvent::RequestSent(sent) = &event {
                        tab.match_form(sent, self.sessions.values());
                    }
                    let may_have_moved =
                        matches!(event, CdpEvent::ContextCreated(_) | CdpEvent::NavigatedWithinDocument(_));
                    self.update(tab, &session, event);
                    if may_have_moved && tab.extension().is_some() {
                        (self.emit)(Event::ExtensionPage(tab.id));
                    }
                }
            }
        }
    }

    fn closed(&mut self) {
        self.downloads.browser_ended(&self.emit);
        (self.emit)(Event::Exited);
        let tabs = self.tabs.send_replace(Tabs { exited: true, ..Tabs::default() });
        tabs.open.values().for_each(|tab| tab.state.send_modify(|state| state.lifecycle = Lifecycle::BrowserClosed));
    }
}

impl TargetManager {
    pub fn new(
        options: &LaunchOptions,
        tabs: watch::Sender<Tabs>,
        watched: WatchedSites,
        emit: Box<dyn Fn(Event) + Send>,
    ) -> Self {
        let downloads = Downloads::new(options.downloads.clone());
        Self {
            tabs,
            sessions: HashMap::new(),
            next_tab: options.first_tab,
            stand_in: None,
            embedded: HashSet::new(),
            downloads,
            watched,
            emit,
        }
    }

    fn tab_where(&self, wanted: impl Fn(&Tab) -> bool) -> Option<Arc<Tab>> {
        self.sessions.values().find(|tab| wanted(tab)).cloned()
    }

    /// A popup or a side panel becomes a page only after it has opened, so the browser does not attach us to it.
    fn adopt_embedded(&mut self, session: &Session, info: TargetInfo) {
        let is_ours = session.id().is_none() && info.r#type == "page" && info.url.starts_with(EXTENSION_SCHEME);
        if is_ours && !info.attached && self.embedded.insert(info.target_id.clone()) {
            session.send_no_reply(AttachToTarget { target_id: info.target_id, flatten: true });
        }
    }

    fn attach(&mut self, parent: &Session, Attached { session_id, target_info }: Attached) {
        let session = parent.attached(session_id.clone());
        let holder = parent.id().and_then(|id| self.sessions.get(id)).cloned();
        if holder.is_none() && target_info.r#type != "page" {
            return;
        } else if let Some(tab) = holder.as_ref().filter(|_| setup::WORKERS.contains(&target_info.r#type.as_str())) {
            self.sessions.insert(session_id, tab.clone());
            return setup::set_up_worker(&session);
        }
        let opener = self.tab_where(|tab| Some(&tab.target_id) == target_info.opener_id.as_ref());
        // A tab that an extension makes has no opener, so its page at which an agent is acting stands in.
        let is_maker = |tab: &Tab| {
            tab.extension().is_some_and(|id| target_info.url.starts_with(&format!("{EXTENSION_SCHEME}{id}/")))
                && tab.state.borrow().network.phase != Phase::Idle
        };
        let opener =
            opener.or_else(|| self.tab_where(is_maker).filter(|_| !self.embedded.contains(&target_info.target_id)));
        let is_tab = holder.is_none();
        let tab = holder.unwrap_or_else(|| {
            self.next_tab += 1;
            Arc::new(Tab::new(TabId(self.next_tab - 1), session.clone(), &target_info, opener.as_deref()))
        });
        self.sessions.insert(session_id, tab.clone());

        setup::set_up(tab.clone(), session, self.watched.clone());
        if opener.is_some() {
            tab.wake();
        }
        if is_tab {
            self.sessions.values().for_each(|other| other.leave_front());
            let is_embedded = self.embedded.remove(&tab.target_id);
            tab.state.send_modify(|state| state.is_embedded = is_embedded);
            self.stand_in = (opener.is_none() && !tab.is_blank()).then(|| (tab.clone(), Instant::now()));
            (self.emit)(Event::Opened { tab: tab.id, opener: tab.opener });
            self.tabs.send_modify(|tabs| drop(tabs.open.insert(tab.id, tab.clone())));
            if let Some(opener) = opener {
                opener.state.send_modify(|state| {
                    state.expected.popup = None;
                    state.popup = Some((tab.id, Instant::now()));
                });
            }
        }
    }

    fn detach(&mut self, session_id: &SessionId) {
        let Some(tab) = self.sessions.remove(session_id) else { return };
        if tab.session.id() != Some(session_id) {
            return tab.state.send_modify(|state| {
                state.frames.forget_session(Some(session_id));
                state.sessions_ended += 1;
            });
        }
        self.sessions.retain(|_, other| other.id != tab.id);
        let replaces = |(other, came): &mut (Arc<Tab>, Instant)| {
            other.id != tab.id && other.url() == tab.url() && came.elapsed().as_millis() < 200
        };
        if let Some((other, _)) = self.stand_in.take_if(replaces) {
            (self.emit)(Event::Replaced { tab: tab.id, by: other.id });
        }
        self.downloads.tab_closed(&tab, &self.emit);
        (self.emit)(Event::Closed { tab: tab.id, opener: tab.opener });
        self.tabs.send_modify(|tabs| drop(tabs.open.remove(&tab.id)));
        tab.state.send_modify(|state| state.lifecycle = Lifecycle::Closed);
    }

    fn update(&self, tab: &Tab, session: &Session, event: CdpEvent) {
        // Told first, so that a call which this event ends can report it.
        let dialog = match &event {
            CdpEvent::DialogOpened(opened) => Some(Dialog {
                kind: opened.r#type.clone(),
                message: opened.message.clone(),
                suggestion: opened.default_prompt.clone(),
            }),
            _ => None,
        };
        match (&event, &dialog) {
            (_, Some(dialog)) => {
                self.sessions.values().filter(|other| other.id != tab.id).for_each(|other| other.leave_front());
                (self.emit)(Event::Dialog(tab.id, dialog.clone()));
            }
            (CdpEvent::Crashed(_), _) if *session == tab.session => (self.emit)(Event::Crashed(tab.id)),
            _ => {}
        }
        tab.state.send_modify(|state| {
            state.frames.handle_event(session, &event);
            let mut event = event;
            // What a page sends after it has had a password may hold that in any form.
            if let CdpEvent::RequestSent(sent) = &mut event
                && state.frames.worlds().any(|world| world.facts.lock().had_password)
            {
                sent.request.post_data.iter_mut().for_each(|body| *body = "[hidden]".into());
            }
            state.network.handle_event(&event, &mut state.expected);
            state.console.handle_event(session, &event);
            state.resend.handle_event(&tab.target_id, &event);
            match event {
                CdpEvent::DialogOpened(_) | CdpEvent::DialogClosed(_) => state.dialog = dialog,
                CdpEvent::Crashed(_) if *session == tab.session => {
                    (state.lifecycle, state.dialog) = (Lifecycle::Crashed, None)
                }
                CdpEvent::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                    let url = navigated.frame.url + &navigated.frame.url_fragment;
                    state.earlier_url = std::mem::replace(&mut state.url, url);
                    state.unreachable = navigated.frame.unreachable_url;
                    state.lifecycle = Lifecycle::Open;
                    state.dialog.take_if(|dialog| dialog.kind == crate::RESEND);
                }
                CdpEvent::NavigatedWithinDocument(moved) if moved.frame_id == tab.target_id => state.url = moved.url,
                CdpEvent::WindowRequested(_) => state.expected.popup = Some(Instant::now()),
                CdpEvent::NavigationRequested(requested) if requested.disposition != "currentTab" => {
                    state.expected.popup = Some(Instant::now());
                }
                CdpEvent::FileChooserOpened(opened) => state.chooser = Some((session.clone(), *opened)),
                CdpEvent::DragIntercepted(intercepted) => state.dragged = Some(intercepted.data),
                _ => {}
            }
        });
    }
}
