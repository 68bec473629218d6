//! One running browser and its list of tabs.

use crate::network::intercept::interception;
use crate::process::launch::stderr_tail;
use crate::process::setup::auto_attach;
use crate::process::storage::WatchedSites;
use crate::process::targets::TargetManager;
use crate::{
    Copied, Dialog, Document, Download, Error, HeldRequest, LaunchOptions, Result, Screen, Tab, TabId, Traffic,
};
use marlin_cdp::commands::*;
use marlin_cdp::{Connection, Session};
use marlin_os::{HiddenDesktop, Lock, ProcessTree};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::timeout;

const START_LIMIT: Duration = Duration::from_secs(25);
const EXIT_LIMIT: Duration = Duration::from_secs(8);

/// Something that happened without being asked for.
pub enum Event {
    Opened {
        tab: TabId,
        opener: Option<TabId>,
    },
    Closed {
        tab: TabId,
        opener: Option<TabId>,
    },
    /// The browser discarded a tab, and this empty one stands in its place. `Closed` follows.
    Replaced {
        tab: TabId,
        by: TabId,
    },
    /// An extension's page has been found, or has gone to another address.
    ExtensionPage(TabId),
    Crashed(TabId),
    Dialog(TabId, Dialog),
    Downloaded(Download),
    /// The content of a password field after a keystroke.
    PasswordTyped {
        content: String,
        by_agent: bool,
    },
    /// A document got a key or a press while no agent was acting.
    UsedByPerson {
        tab: TabId,
        origin: String,
    },
    /// One site has given another something that may be a sign-in. Each is an address or an origin.
    Passed {
        from: String,
        to: String,
    },
    /// A document of a watched site has begun, with these items in its storage. A served one came from its server.
    Arrived {
        document: Document,
        is_served: bool,
        items: Vec<String>,
    },
    /// A watched site has storage that cannot be compared.
    StorageChanged {
        origin: String,
    },
    Copied {
        tab: TabId,
        content: Copied,
    },
    Traffic(TabId, Traffic),
    RequestHeld(HeldRequest),
    Exited,
}

#[derive(Default)]
pub(crate) struct Tabs {
    pub open: BTreeMap<TabId, Arc<Tab>>,
    pub exited: bool,
}

pub struct Browser {
    connection: Connection,
    pub(crate) root: Session,
    pub(crate) held_hosts: tokio::sync::Mutex<Vec<String>>,
    pub(crate) watched: WatchedSites,
    tabs: watch::Sender<Tabs>,
    /// In this order, so that the desktop outlasts the browser.
    process: Mutex<Option<(ProcessTree, Option<HiddenDesktop>)>>,
    /// Why it runs headless, if it was to be hidden.
    pub no_desktop: Option<String>,
    pub(crate) is_visible: bool,
    downloads: PathBuf,
    lock: PathBuf,
    product: String,
}

impl Browser {
    /// `emit` is called on the thread that reads from the browser, before any reply that follows the event.
    pub async fn launch(options: LaunchOptions, emit: impl Fn(Event) + Send + 'static) -> Result<Browser> {
        let program = options.program.clone();
        let not_started = |output: String| Error::NotStarted { program: program.clone(), output };
        // A browser that lost its daemon may still be saving the profile.
        let lock = timeout(EXIT_LIMIT, Lock::take(&options.lock)).await;
        let lock = lock.map_err(|_| not_started("another browser is still using the profile".into()))??;
        let folder = options.lock.parent().unwrap_or(&options.profile);
        let desktop = (options.screen == Screen::Hidden).then(|| HiddenDesktop::create(folder)).transpose();
        let (no_desktop, desktop) = (desktop.as_ref().err().map(ToString::to_string), desktop.unwrap_or_default());
        let child = marlin_os::spawn_piped(options.driven_command(desktop.is_some())?, lock, desktop.as_ref());
        let child = child.map_err(|source| Error::Spawn { program: program.clone(), source })?;
        let words = stderr_tail(child.errors);

        let (connection, tabs) = (Connection::new(child.commands), watch::Sender::default());
        let watched = WatchedSites::new(&options.watched_sites);
        connection.listen(child.replies, TargetManager::new(&options, tabs.clone(), watched.clone(), Box::new(emit)));
        let (root, process) = (connection.root(), Mutex::new(Some((child.tree, desktop))));
        let mut browser = Browser {
            connection,
            root,
            held_hosts: Default::default(),
            watched,
            tabs,
            process,
            no_desktop,
            is_visible: options.screen == Screen::Visible,
            downloads: options.downloads,
            lock: options.lock,
            product: String::new(),
        };
        match timeout(START_LIMIT, browser.handshake()).await {
            Ok(Ok(product)) => browser.product = product,
            _ => {
                drop(browser);
                let words = timeout(Duration::from_secs(1), words).await;
                return Err(not_started(words.ok().and_then(|words| words.ok()).unwrap_or_default()));
            }
        }
        Ok(browser)
    }

    /// Downloads are followed by the names that this gives them.
    pub fn download_behavior(&self) -> SetDownloadBehavior {
        let download_path = self.downloads.to_string_lossy().into_owned();
        SetDownloadBehavior { behavior: "allowAndName", download_path, events_enabled: true }
    }

    async fn handshake(&self) -> Result<String> {
        self.root.send_no_reply(interception(&[]));
        self.root.send_no_reply(SetPermission {
            permission: serde_json::json!({ "name": "clipboard-read" }),
            setting: "denied",
        });
        self.root.send_no_reply(self.download_behavior());
        self.root.send_no_reply(SetDiscoverTargets { discover: true });
        self.root.send_no_reply(auto_attach(["page"]));
        let version = self.root.send(GetVersion {}).await?;
        // The blank tab from the command line opens after the restored ones.
        self.tab_where(|tab| tab.is_blank()).await?;
        Ok(version.product)
    }

    pub fn product(&self) -> &str {
        &self.product
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.lock().as_ref().map(|(process, _)| process.id())
    }

    pub fn has_exited(&self) -> bool {
        self.tabs.borrow().exited
    }

    /// Asks the browser's own process, which no page can hold up.
    pub async fn answers_within(&self, limit: Duration) -> bool {
        timeout(limit, self.root.send(GetVersion {})).await.is_ok()
    }

    /// Ends its processes at once.
    pub async fn kill(&self) {
        tracing::warn!("the browser does not answer, and is ended");
        let process = self.process.lock().take();
        drop(tokio::task::spawn_blocking(move || drop(process)).await);
        drop(timeout(EXIT_LIMIT, self.tabs.subscribe().wait_for(|tabs| tabs.exited)).await);
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.borrow().open.values().cloned().collect()
    }

    pub fn tab(&self, id: TabId) -> Option<Arc<Tab>> {
        self.tabs.borrow().open.get(&id).cloned()
    }

    /// Titles change without an event. This asks no page, so a stuck one cannot hold it up.
    pub async fn refresh_titles(&self) -> Result<()> {
        let targets = self.root.send(GetTargets::default()).await?.target_infos;
        for tab in self.tabs() {
            targets.iter().filter(|info| info.target_id == tab.target_id).for_each(|info| tab.describe(info));
        }
        Ok(())
    }

    /// Ends when a tab opens, closes or goes to another address.
    pub fn tabs_changed(&self) -> impl Future<Output = ()> + use<> {
        let mut tabs = self.tabs.subscribe();
        async move { drop(tabs.changed().await) }
    }

    pub(crate) async fn tab_where(&self, wanted: impl Fn(&Tab) -> bool) -> Result<Arc<Tab>> {
        let find = |tabs: &Tabs| tabs.open.values().find(|tab| wanted(tab)).cloned();
        let mut tabs = self.tabs.subscribe();
        let tabs = tabs.wait_for(|tabs| tabs.exited || find(tabs).is_some()).await;
        tabs.ok().and_then(|tabs| find(&tabs)).ok_or(Error::BrowserClosed)
    }

    /// Opens a blank tab behind the others, so that it takes nobody's focus.
    pub async fn new_tab(&self) -> Result<Arc<Tab>> {
        let created =
            self.root.send(CreateTarget { url: "about:blank".into(), background: true, hidden: None }).await?;
        self.tab_where(|tab| tab.target_id == created.target_id).await
    }

    pub async fn close_tab(&self, tab: &Tab) -> Result<()> {
        // The browser would exit with its last tab.
        if self.tabs.borrow().open.len() == 1 {
            self.new_tab().await?;
        }
        self.root.send(CloseTarget { target_id: tab.target_id.clone() }).await?;
        drop(self.tabs.subscribe().wait_for(|tabs| !tabs.open.contains_key(&tab.id)).await);
        Ok(())
    }

    /// Lets the browser save its cookies and tabs, and returns when none of its processes is left.
    pub async fn close(&self) {
        let Some(process) = self.process.lock().take() else { return };
        let orderly = async {
            // Each start adds a blank tab, so those are not saved.
            let tabs = self.tabs();
            for tab in tabs.iter().filter(|tab| tab.is_blank()).take(tabs.len().saturating_sub(1)) {
                drop(self.close_tab(tab).await);
            }
            self.root.send_no_reply(CloseBrowser {});
            process.0.exited().await;
        };
        if timeout(EXIT_LIMIT, orderly).await.is_err() {
            tracing::warn!("the browser did not exit in time and was killed");
        }
        self.connection.close();
        drop(process);
        drop(timeout(EXIT_LIMIT, Lock::take(&self.lock)).await);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.connection.close();
    }
}
