//! One running browser. None of its processes outlives it.

use crate::blocking::run_blocking;
use crate::contexts::PrivateContexts;
use crate::downloads::tracker::DownloadTracker;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::network::intercept::Interceptor;
use crate::process::extensions::Extensions;
use crate::process::front::wake_in_front;
use crate::process::launch::{LaunchOptions, Screen, stderr_tail};
use crate::process::setup::auto_attach;
use crate::process::tab_list::TabList;
use crate::process::targets::TargetManager;
use crate::process::unseen::{empty_page_at, run_unseen};
use crate::storage::cookies::{NewCookie, flush_command};
use crate::storage::watched::WatchedSites;
use crate::tab::Tab;
use crate::tab::id::TabId;
use futures_util::future::join_all;
use marlin_cdp::commands::{
    CloseBrowser, CloseTarget, CreateContext, CreateTarget, GetAllCookies, GetTargets, GetVersion,
    SetCookies, SetDiscoverTargets, SetDownloadBehavior, SetPermission,
};
use marlin_cdp::types::Cookie;
use marlin_cdp::{Connection, Session};
use marlin_os::{HiddenDesktop, Lock, ProcessTree};
use parking_lot::Mutex;
use serde_json::json;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;

const START_LIMIT: Duration = Duration::from_secs(25);
const EXIT_LIMIT: Duration = Duration::from_secs(8);

/// Dropping it ends the processes. The desktop comes second, so that it outlasts them.
struct Process {
    tree: ProcessTree,
    _desktop: Option<HiddenDesktop>,
}

pub struct Browser {
    connection: Connection,
    root: Session,
    tabs: TabList,
    contexts: PrivateContexts,
    interceptor: Interceptor,
    watched: WatchedSites,
    process: Mutex<Option<Process>>,
    /// Why it runs headless, if it was to be hidden.
    pub no_desktop: Option<String>,
    is_visible: bool,
    downloads: PathBuf,
    lock: PathBuf,
    product: String,
}

impl Browser {
    /// `emit` is called on the thread that reads from the browser, before any reply that follows
    /// the event.
    pub async fn launch(
        options: LaunchOptions,
        emit: impl Fn(Event) + Send + 'static,
    ) -> Result<Browser> {
        let program = options.program.clone();
        let not_started = |output: String| Error::NotStarted {
            program: program.clone(),
            output,
        };
        // A browser that lost its daemon may still be saving the profile.
        let lock = timeout(EXIT_LIMIT, Lock::take(&options.lock)).await;
        let lock =
            lock.map_err(|_| not_started("another browser is still using the profile".into()))??;

        let mut desktop = None;
        let mut no_desktop = None;
        if options.screen == Screen::Hidden {
            match HiddenDesktop::create(options.lock.parent().unwrap_or(&options.profile)) {
                Ok(created) => desktop = Some(created),
                Err(error) => no_desktop = Some(error.to_string()),
            }
        }
        let child = marlin_os::spawn_piped(
            options.driven_command(desktop.is_some())?,
            lock,
            desktop.as_ref(),
        );
        let child = child.map_err(|source| Error::Spawn {
            program: program.clone(),
            source,
        })?;
        let process = Process {
            tree: child.tree,
            _desktop: desktop,
        };
        let last_output = stderr_tail(child.errors);

        let folder = options.downloads.clone();
        let contexts = PrivateContexts::default();
        let cancelled_in = contexts.clone();
        let downloads = run_blocking(move || DownloadTracker::new(folder, cancelled_in)).await;
        let tabs = TabList::default();
        let watched = WatchedSites::new(&options.watched_sites);
        let manager = TargetManager::new(
            options.first_tab,
            tabs.clone(),
            contexts.clone(),
            downloads,
            watched.clone(),
            options.screen == Screen::Visible,
            Box::new(emit),
        );
        let connection = Connection::new(child.commands);
        connection.listen(child.replies, manager);
        let mut browser = Browser {
            root: connection.root(),
            interceptor: Interceptor::start(connection.root()),
            connection,
            tabs,
            contexts,
            watched,
            process: Mutex::new(Some(process)),
            no_desktop,
            is_visible: options.screen == Screen::Visible,
            downloads: options.downloads,
            lock: options.lock,
            product: String::new(),
        };
        let Ok(Ok(product)) = timeout(START_LIMIT, browser.handshake()).await else {
            drop(browser);
            let output = timeout(Duration::from_secs(1), last_output).await;
            return Err(not_started(
                output
                    .ok()
                    .and_then(|output| output.ok())
                    .unwrap_or_default(),
            ));
        };
        browser.product = product;
        Ok(browser)
    }

    /// Gives the browser's name and version.
    async fn handshake(&self) -> Result<String> {
        self.root.send_no_reply(deny_clipboard(None));
        self.root.send_no_reply(self.download_behavior());
        self.root
            .send_no_reply(SetDiscoverTargets { discover: true });
        self.root.send_no_reply(auto_attach(["page"]));
        let version = self.root.send(GetVersion {}).await?;
        // The blank tab from the command line opens after the restored ones.
        self.tabs.wait_for_tab(Tab::is_blank).await?;
        Ok(version.product)
    }

    /// Downloads are followed by the names that this gives them.
    pub fn download_behavior(&self) -> SetDownloadBehavior {
        let download_path = self.downloads.to_string_lossy().into_owned();
        SetDownloadBehavior {
            behavior: "allowAndName",
            download_path,
            events_enabled: true,
            browser_context_id: None,
        }
    }

    pub fn product(&self) -> &str {
        &self.product
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process
            .lock()
            .as_ref()
            .map(|process| process.tree.id())
    }

    pub fn has_exited(&self) -> bool {
        self.tabs.has_exited()
    }

    /// Asks the browser's own process, which no page can hold up.
    pub async fn answers_within(&self, limit: Duration) -> bool {
        timeout(limit, self.root.send(GetVersion {})).await.is_ok()
    }

    /// Ends its processes at once.
    pub async fn kill(&self) {
        tracing::warn!("the browser does not answer, and is ended");
        let process = self.process.lock().take();
        run_blocking(move || drop(process)).await;
        drop(timeout(EXIT_LIMIT, self.tabs.wait_until_exited()).await);
    }

    /// Lets the browser save its cookies and tabs, and returns when none of its processes is left.
    pub async fn close(&self) {
        let Some(process) = self.process.lock().take() else {
            return;
        };
        let orderly = async {
            // Each start adds a blank tab, so those are not saved.
            let tabs = self.ordinary_tabs();
            for tab in tabs
                .iter()
                .filter(|tab| tab.is_blank())
                .take(tabs.len().saturating_sub(1))
            {
                drop(self.close_tab(tab).await);
            }
            self.root.send_no_reply(CloseBrowser {});
            process.tree.exited().await;
        };
        if timeout(EXIT_LIMIT, orderly).await.is_err() {
            tracing::warn!("the browser did not exit in time and was killed");
        }
        self.connection.close();
        run_blocking(move || drop(process)).await;
        drop(timeout(EXIT_LIMIT, Lock::take(&self.lock)).await);
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.all()
    }

    /// Those that are not private.
    pub fn ordinary_tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.tabs();
        tabs.retain(|tab| !tab.is_private());
        tabs
    }

    pub fn tab(&self, id: TabId) -> Option<Arc<Tab>> {
        self.tabs.get(id)
    }

    /// Ends when a tab opens, closes or goes to another address.
    pub fn tabs_changed(&self) -> impl Future<Output = ()> + use<> {
        self.tabs.next_change()
    }

    /// Titles change without an event. This asks no page, so a stuck one cannot hold it up.
    pub async fn refresh_titles(&self) -> Result<()> {
        let targets = self.root.send(GetTargets::default()).await?.target_infos;
        for tab in self.tabs() {
            if let Some(info) = targets
                .iter()
                .find(|info| info.target_id == tab.frames().top_id())
            {
                tab.location().set_title(&info.title);
            }
        }
        Ok(())
    }

    /// Opens a blank tab behind the others, so that it takes nobody's focus.
    pub async fn new_tab(&self) -> Result<Arc<Tab>> {
        self.new_tab_in(None).await
    }

    /// Opens a blank tab in a new context, which ends with the last of its tabs.
    pub async fn new_private_tab(&self) -> Result<Arc<Tab>> {
        let id = self.root.send(CreateContext {}).await?.browser_context_id;
        self.contexts.add(&id);
        let opening = async {
            self.root.send(deny_clipboard(Some(id.clone()))).await?;
            let downloads = SetDownloadBehavior {
                browser_context_id: Some(id.clone()),
                ..self.download_behavior()
            };
            self.root.send(downloads).await?;
            self.new_tab_in(Some(id.clone())).await
        };
        opening
            .await
            .inspect_err(|_| self.contexts.dispose(&self.root, &id))
    }

    async fn new_tab_in(&self, browser_context_id: Option<String>) -> Result<Arc<Tab>> {
        let create = CreateTarget {
            url: "about:blank".into(),
            background: true,
            hidden: None,
            browser_context_id,
        };
        let created = self.root.send(create).await?;
        self.tabs
            .wait_for_tab(|tab| tab.frames().top_id() == created.target_id)
            .await
    }

    pub async fn close_tab(&self, tab: &Tab) -> Result<()> {
        // The browser would exit with its last tab, and a private one can close by itself.
        if !tab.is_private() && self.ordinary_tabs().len() == 1 {
            self.new_tab().await?;
        }
        self.root
            .send(CloseTarget {
                target_id: tab.frames().top_id().to_owned(),
            })
            .await?;
        self.tabs.wait_until_closed(tab.id).await;
        Ok(())
    }

    /// Wakes a tab for a call. In a window that a person can see, it stays where it is.
    pub fn attend(&self, tab: &Tab) {
        if self.is_visible {
            tab.power().wake();
        } else {
            wake_in_front(tab, &self.tabs());
        }
    }

    pub fn extensions(&self) -> Extensions<'_> {
        Extensions::new(&self.root, &self.tabs)
    }

    /// Holds posts to every address that has one of these hosts in it.
    pub async fn hold_posts(&self, hosts: Vec<String>) -> Result<()> {
        self.interceptor.set_hosts(hosts).await
    }

    /// From now on the site's documents report what they find in storage. `site` is a host, with
    /// its subdomains.
    pub fn watch_storage(&self, site: &str) {
        self.watched.add(site, || {
            self.tabs()
                .iter()
                .flat_map(|tab| tab.frames().sessions())
                .collect()
        });
    }

    pub(crate) fn cancel_download(&self, guid: &str) {
        self.contexts.cancel_download(&self.root, guid);
    }

    /// Those of the profile.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(self.root.send(GetAllCookies::default()).await?.cookies)
    }

    /// The ids of those that have not ended.
    pub fn private_contexts(&self) -> Vec<String> {
        self.contexts.all()
    }

    pub async fn private_cookies(&self) -> Result<Vec<Cookie>> {
        let mut cookies = Vec::new();
        for id in self.contexts.all() {
            let browser_context_id = Some(id);
            match self.root.send(GetAllCookies { browser_context_id }).await {
                Ok(jar) => cookies.extend(jar.cookies),
                // The context has just ended.
                Err(marlin_cdp::Error::Refused { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(cookies)
    }

    /// Gives those that the browser has not kept.
    pub async fn add_cookies<'c>(&self, cookies: &'c [NewCookie]) -> Result<Vec<&'c NewCookie>> {
        // One command for all would fail as a whole, and some are dropped without an error.
        let add = |cookie| {
            self.root.send(SetCookies {
                cookies: vec![json!(cookie)],
            })
        };
        join_all(cookies.iter().map(add)).await;
        let jar = self.cookies().await?;
        let kept: HashSet<_> = jar
            .iter()
            .map(|cookie| {
                (
                    cookie.domain.trim_start_matches('.'),
                    &cookie.name,
                    &cookie.value,
                )
            })
            .collect();
        self.save_cookies().await?;
        let is_lost = |cookie: &&NewCookie| {
            !kept.contains(&(
                cookie.domain.trim_start_matches('.'),
                &cookie.name,
                &cookie.value,
            ))
        };
        Ok(cookies.iter().filter(is_lost).collect())
    }

    /// Takes names and values. The site gets no request, and none of its script runs.
    pub async fn add_local_storage(&self, origin: &str, items: &[(String, String)]) -> Result<()> {
        let script = "([origin, items]) => {
            if (location.origin !== origin) throw new Error(`the browser went to ${location.origin}`);
            for (const [name, value] of items) localStorage.setItem(name, value);
        }";
        run_unseen(
            &self.root,
            &empty_page_at(origin),
            script,
            json!([origin, items]),
        )
        .await
    }

    /// Has the browser write its cookies now, so that a crash does not undo a sign-in.
    pub async fn save_cookies(&self) -> Result<()> {
        self.root.send(flush_command()).await?;
        Ok(())
    }

    /// The addresses of the profile's workers that can outlive a document.
    pub async fn lasting_workers(&self) -> Result<Vec<String>> {
        let filter = Some(json!([{ "type": "shared_worker" }, { "type": "service_worker" }]));
        let mut workers = self.root.send(GetTargets { filter }).await?.target_infos;
        workers.retain(|worker| !self.contexts.has(&worker.browser_context_id));
        Ok(workers.into_iter().map(|worker| worker.url).collect())
    }
}

fn deny_clipboard(browser_context_id: Option<String>) -> SetPermission {
    SetPermission {
        permission: json!({ "name": "clipboard-read" }),
        setting: "denied",
        origin: None,
        browser_context_id,
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.connection.close();
    }
}
