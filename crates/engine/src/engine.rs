//! One desk at work: its browser, its agents, and what it remembers.

use crate::activity::Deed;
use crate::agents::Agents;
use crate::approvals::Open;
use crate::events::Notice;
use crate::exposure::SiteBook;
use crate::extensions::Extensions;
use crate::holds::Hold;
use crate::memory::{Memory, Record};
use crate::places::RestoreBar;
use crate::running::Running;
use crate::secrets::Secrets;
use crate::settings::{Display, Settings};
use crate::supervisor::{BrowserState, Supervisor};
use crate::wallets::Requests;
use crate::{Desk, Failure, Result};
use marlin_browser::{Event, LaunchOptions, Screen, TabId, Traffic};
use marlin_policy::Rules;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

pub struct Engine {
    pub(crate) desk: Desk,
    pub(crate) settings: Settings,
    pub(crate) rules: RwLock<Rules>,
    pub(crate) extensions: Mutex<Extensions>,
    /// Held while the extensions are changed.
    pub(crate) installing: Arc<tokio::sync::Mutex<()>>,
    pub(crate) requests: Mutex<Requests>,
    pub(crate) agents: Mutex<Agents>,
    pub(crate) secrets: Mutex<Secrets>,
    pub(crate) stored: tokio::sync::Mutex<crate::stored::Stored>,
    pub(crate) site_book: Mutex<SiteBook>,
    pub(crate) read_only_sites: Mutex<Vec<String>>,
    pub(crate) restore_bar: Mutex<RestoreBar>,
    pub(crate) memory: Mutex<Memory>,
    pub(crate) approvals: Mutex<Vec<Open>>,
    /// Calls that answered `pending`.
    pub(crate) parked: Mutex<Vec<Running>>,
    pub(crate) journal: Mutex<crate::tasks::Journal>,
    pub(crate) chats: crate::tasks::Chats,
    /// How many raw DevTools clients are attached.
    pub(crate) raw_clients: AtomicUsize,
    pub(crate) calls: Mutex<crate::work::Calls>,
    pub(crate) holds: Mutex<HashMap<TabId, Hold>>,
    pub(crate) deeds: Mutex<VecDeque<Deed>>,
    /// Wakes the consoles, and calls that wait for the owner.
    pub(crate) news: watch::Sender<()>,
    /// Wakes the housekeeping.
    pub(crate) activity: Notify,
    pub(crate) stopping: CancellationToken,
    pub(crate) supervisor: Supervisor,
    pub(crate) this: Weak<Engine>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// `None` between the browser's end and the next call.
    pub browser: Option<String>,
    pub browser_pid: Option<u32>,
    #[serde(default)]
    pub browser_state: BrowserState,
    pub display: String,
    pub tabs: usize,
    pub agents: usize,
}

impl Engine {
    /// Starts the desk's browser. The caller sees to it that only one engine runs for a desk.
    pub async fn start(desk: Desk, settings: Settings) -> Result<Arc<Self>> {
        desk.create()?;
        desk.check_not_browsed()?;
        let mut memory = Memory::open(&desk)?;
        let mut agents = Agents::new(memory.record.next_ref, memory.record.next_tab, &memory.record.places);
        if memory.record.running {
            agents.all.values_mut().for_each(|agent| agent.tell(Notice::DeskRestarted));
        }
        let resolved = |path: &Path| marlin_os::resolve_links(path);
        let extensions = Extensions::open(&desk)?;
        let mut site_book = SiteBook::open(&desk)?;
        // Before there is a profile, which would otherwise seem to be from an earlier release.
        site_book.sites.save()?;
        drop(std::fs::remove_dir_all(desk.uploads()));
        let rules = Rules {
            extensions: extensions.installed.iter().map(|extension| extension.id.clone()).collect(),
            sign_policy: settings.sign_policy,
            extension_policy: settings.extension_policy,
            port: settings.port,
            home: resolved(&desk.home),
            user_home: resolved(&std::env::home_dir().unwrap_or("/".into())),
            outputs: vec![resolved(&desk.downloads()), resolved(&desk.captures())],
            file_folders: settings.file_folders.iter().map(|folder| resolved(folder)).collect(),
        };
        // The password store is on record before a browser has used it.
        memory.update(|record| record.running = true)?;
        let engine = Arc::new_cyclic(|this| Self {
            restore_bar: Mutex::new(RestoreBar::open(&desk)),
            desk,
            settings,
            rules: RwLock::new(rules),
            extensions: Mutex::new(extensions),
            installing: Arc::default(),
            requests: Mutex::default(),
            agents: Mutex::new(agents),
            secrets: Mutex::default(),
            stored: Default::default(),
            site_book: Mutex::new(site_book),
            read_only_sites: Mutex::default(),
            memory: Mutex::new(memory),
            approvals: Mutex::default(),
            parked: Mutex::default(),
            journal: Mutex::default(),
            chats: Default::default(),
            raw_clients: AtomicUsize::new(0),
            calls: Mutex::default(),
            holds: Mutex::default(),
            deeds: Mutex::default(),
            news: watch::Sender::default(),
            activity: Notify::new(),
            stopping: CancellationToken::new(),
            supervisor: Supervisor::default(),
            this: this.clone(),
        });
        if let Err(failure) = engine.launch_browser().await {
            engine.stop().await;
            return Err(failure);
        }
        tokio::spawn(engine.clone().keep_house());
        Ok(engine)
    }

    pub(crate) fn hear(&self, event: Event) {
        match event {
            // These come by the hundred, and are no news to the owner.
            Event::RequestHeld(request) => {
                let may_pass =
                    self.judge_file(&request) && self.judge_post(&request) && self.judge_navigation(&request);
                return request.decide(may_pass);
            }
            Event::Traffic(tab, traffic) => return self.hear_traffic(tab, &traffic),
            Event::Passed { from, to } => return self.sign_in_may_pass(&from, &to),
            Event::StorageChanged { origin } => return self.storage_changed(&origin),
            Event::Copied { tab, content } => return self.keep_copy(tab, content),
            Event::Arrived { document, is_served, items } => self.document_arrived(&document, is_served, &items),
            Event::UsedByPerson { tab, origin } => self.note_owner_used(tab, &origin),
            Event::PasswordTyped { content, by_agent } => self.secrets.lock().typed(&content, by_agent),
            Event::ExtensionPage(tab) => {
                drop(self.this.upgrade().map(|engine| tokio::spawn(engine.look_for_request(tab))))
            }
            Event::Closed { tab, .. } => {
                self.secrets.lock().forget_tab(tab);
                self.requests.lock().forget_tab(tab);
                self.site_book.lock().taints.forget_tab(tab);
                self.agents.lock().hear(event);
            }
            Event::Exited => {
                self.secrets.lock().forget_tabs();
                self.agents.lock().hear(event);
            }
            event => self.agents.lock().hear(event),
        }
        self.activity.notify_one();
        self.tell_owner();
    }

    fn hear_traffic(&self, tab: TabId, traffic: &Traffic) {
        self.secrets.lock().saw(tab, traffic);
        match traffic {
            Traffic::Address(address) => self.check_address_for_passwords(address),
            Traffic::Headers(headers) if headers.keys().any(|name| name.eq_ignore_ascii_case("set-cookie")) => {
                self.activity.notify_one()
            }
            _ => {}
        }
    }

    pub async fn status(&self) -> Status {
        let browser = self.running_browser();
        let display = match (self.settings.display, browser.as_ref().and_then(|browser| browser.no_desktop.as_ref())) {
            (_, Some(reason)) => format!("headless, because {reason}"),
            (display, None) => format!("{display:?}").to_lowercase(),
        };
        let browser_state = self.browser_state().await;
        let agents = self.agents.lock();
        Status {
            browser: browser.as_ref().map(|browser| browser.product().to_owned()),
            browser_pid: browser.and_then(|browser| browser.process_id()),
            browser_state,
            display,
            tabs: agents.tabs.len(),
            agents: agents.all.values().filter(|agent| agent.has_called).count(),
        }
    }

    /// Ends all calls, and returns when the browser has saved its state and gone.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.close_browser().await;
        let (next_ref, next_tab) = self.next_ids();
        let saved = self
            .memory
            .lock()
            .update(|record| (record.running, record.next_ref, record.next_tab) = (false, next_ref, next_tab));
        saved.and(self.site_book.lock().sites.save()).unwrap_or_else(|failure| tracing::error!("{failure}"));
    }

    /// Runs work that must not be cut short when its call is cancelled.
    pub(crate) async fn to_the_end<T: Send + 'static, F>(&self, work: impl FnOnce(Arc<Self>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        tokio::spawn(work(self.this.upgrade().ok_or(Failure::Cancelled)?)).await.map_err(|_| Failure::Fault)?
    }

    pub(crate) fn next_ids(&self) -> (u64, u64) {
        let agents = self.agents.lock();
        (agents.refs.next, agents.next_tab)
    }
}

pub(crate) fn launch_options(desk: &Desk, settings: &Settings, record: &Record) -> Result<LaunchOptions> {
    Ok(LaunchOptions {
        program: match settings.browser.as_str() {
            "" => desk.find_browser().ok_or(Failure::NoBrowser)?,
            chosen => PathBuf::from(chosen),
        },
        arguments: settings.browser_args.clone(),
        profile: desk.profile(),
        downloads: desk.downloads(),
        lock: desk.file("browser.lock"),
        password_store: record.password_store.clone(),
        screen: match settings.display {
            Display::Hidden => Screen::Hidden,
            Display::Visible => Screen::Visible,
            Display::Headless => Screen::Headless,
        },
        low_memory: settings.low_memory,
        first_tab: record.next_tab,
        watched_sites: Vec::new(),
    })
}
