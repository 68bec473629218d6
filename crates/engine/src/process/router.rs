//! Passes each of the browser's events to the services that it concerns. It runs on the thread that
//! reads the pipe, so nothing here waits.

use super::current::CurrentBrowser;
use super::proxy::answer_proxy;
use crate::agents::Notice;
use crate::desk::audit;
use crate::guards::{Given, Outgoing, has_markup_in_address};
use crate::reply::Code;
use crate::services::Services;
use marlin_browser::{EXTENSION_SCHEME, Event, HeldRequest, Prompt, TabId, Traffic};
use marlin_policy::{may_receive_password, parse_origin, site_of};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Router {
    services: Arc<Services>,
    browser: Arc<CurrentBrowser>,
}

impl Router {
    pub fn new(services: Arc<Services>, browser: Arc<CurrentBrowser>) -> Self {
        Self { services, browser }
    }

    pub fn on_event(&self, event: Event) {
        let Services {
            agents,
            clipboard,
            pages,
            script_guard,
            secrets,
            wakeups,
            ..
        } = &*self.services;
        match event {
            // These come by the hundred, and are no news to the owner.
            Event::RequestHeld(request) => {
                let may_pass = self.may_pass(&request);
                if may_pass && request.is_post {
                    let sources = request.navigation.iter().flat_map(|moving| &moving.sources);
                    sources.for_each(|source| self.on_write(source, &request.url));
                }
                return request.decide(may_pass);
            }
            Event::ProxyChallenge(tab, held) => {
                let tab = self
                    .browser
                    .running()
                    .zip(tab)
                    .and_then(|(browser, tab)| browser.tab(tab));
                return drop(tokio::spawn(answer_proxy(self.services.clone(), tab, held)));
            }
            Event::Traffic(tab, traffic) => return self.on_traffic(tab, &traffic),
            Event::Passed { from, to } => return script_guard.sign_in_may_pass(&from, &to),
            Event::Wrote { from, to } => return self.on_write(&from, &to),
            Event::Navigated(tab) => {
                if let Some(browser) = self.browser.running()
                    && let Some(tab) = browser.tab(tab)
                {
                    script_guard.note_contacts(&browser, &tab);
                }
                return;
            }
            Event::StorageChanged { origin } => return script_guard.storage_changed(&origin),
            Event::Copied {
                tab,
                content,
                is_late,
            } => return clipboard.keep_copy(tab, content, is_late),
            Event::Showed { tab, address, text } => {
                return self.on_message_gone(tab, &address, text);
            }
            Event::Arrived {
                document,
                is_served,
                items,
            } => {
                if let Some(browser) = self.browser.running() {
                    script_guard.document_arrived(&browser, &document, is_served, &items);
                }
            }
            Event::UsedByPerson { tab, origin } => {
                let used = self.browser.running().and_then(|browser| browser.tab(tab));
                script_guard.note_owners_use(used.as_deref(), &origin);
                agents.mark_used_by_owner(tab);
            }
            Event::PasswordTyped { content, by_agent } => secrets.typed(&content, by_agent),
            Event::ExtensionPage(tab) => {
                drop(tokio::spawn(self.clone().look_for_wallet_request(tab)))
            }
            Event::Opened { tab, opener } => {
                pages.add_tab(tab);
                agents.tab_opened(tab, opener);
            }
            Event::Closed { tab, opener } => self.on_tab_closed(tab, opener),
            Event::Replaced { tab, by } => agents.tab_replaced(tab, by),
            Event::Crashed(tab) => agents.notify_about(tab, Notice::Crashed(tab)),
            Event::Dialog(tab, dialog) => agents.notify_about(tab, Notice::Dialog(tab, dialog)),
            Event::Prompt {
                tab,
                address,
                prompt,
            } => self.on_prompt(tab, &address, prompt),
            Event::Downloaded(download) => {
                agents.notify_about(download.tab, Notice::Downloaded(download))
            }
            Event::Exited => self.on_exit(),
        }
        wakeups.request_housekeeping();
        wakeups.notify_owner();
    }

    fn on_prompt(&self, tab: TabId, address: &str, prompt: Prompt) {
        let services = &self.services;
        // A wallet's fields may hold a recovery phrase, which the browser's message can quote.
        let may_quote_keys =
            matches!(prompt, Prompt::Invalid(_)) && address.starts_with(EXTENSION_SCHEME);
        if services.policy.may_read(address)
            && !may_quote_keys
            && !services.takeovers.owner_has(tab)
        {
            services
                .agents
                .notify_about(tab, Notice::Prompt(tab, prompt));
        }
    }

    fn on_tab_closed(&self, tab: TabId, opener: Option<TabId>) {
        let services = &self.services;
        services.agents.tab_closed(tab, opener);
        services.secrets.forget_tab(tab);
        services.wallet_requests.forget_tab(tab);
        services.script_guard.forget_tab(tab);
        services.refs.forget_tab(tab);
        services.pages.forget_tab(tab);
        services.editor_guard.forget_tab(tab);
        services.uploads.forget_tab(tab);
    }

    fn on_message_gone(&self, tab: TabId, address: &str, text: String) {
        let Services {
            agents,
            pages,
            policy,
            takeovers,
            ..
        } = &*self.services;
        let is_for_agents = policy.may_read(address) && !takeovers.owner_has(tab);
        if is_for_agents && !pages.any_view(tab, |page| page.has_message(&text)) {
            agents.notify_about(tab, Notice::Showed { tab, text });
        }
    }

    fn on_exit(&self) {
        let services = &self.services;
        services.agents.browser_ended();
        services.secrets.forget_tabs();
        services.refs.forget_tabs();
        services.pages.forget_tabs();
        services.editor_guard.forget_tabs();
        services.uploads.forget_tabs();
    }

    fn on_traffic(&self, tab: TabId, traffic: &Traffic) {
        self.services.secrets.saw(tab, traffic);
        match traffic {
            Traffic::Address(address) => {
                self.services.restore_guard.check_for_passwords(address);
                if has_markup_in_address(address) {
                    self.note_markup(address);
                }
            }
            // Housekeeping gets cookies onto the disk.
            Traffic::Headers(headers)
                if headers
                    .keys()
                    .any(|name| name.eq_ignore_ascii_case("set-cookie")) =>
            {
                self.services.wakeups.request_housekeeping()
            }
            _ => {}
        }
    }

    /// An agent or a hostile page may have written the sender, and so all that it sends.
    fn on_write(&self, from: &str, to: &str) {
        if parse_origin(to).is_some_and(|to| !may_receive_password(from, &to)) {
            self.note_markup(to);
        }
    }

    fn note_markup(&self, address: &str) {
        let origin = parse_origin(address);
        let script_guard = &self.services.script_guard;
        if script_guard.note_given(origin.as_slice(), &Given::Markup) {
            self.services.wakeups.request_housekeeping();
        }
    }

    /// A site's own script may send its password to any server, as many do for signing in.
    fn stops_password(&self, request: &HeldRequest) -> bool {
        if !request.is_document && !request.is_redirect {
            return false;
        }
        let outgoing = Outgoing {
            url: &request.url,
            body: &request.body,
            referrer: &request.referrer,
            sources: match &request.navigation {
                Some(navigation) => &navigation.sources,
                None => std::slice::from_ref(&request.origin),
            },
            is_redirect: request.is_redirect,
        };
        let Services {
            agents,
            desk,
            filled_passwords,
            ..
        } = &*self.services;
        let Some(stray) = filled_passwords.find_stray(&outgoing) else {
            return false;
        };
        let tab = request.tab.unwrap_or(stray.tab);
        let entry = audit::Entry {
            agent: agents.audience_of(tab).unwrap_or_default(),
            action: "send_password",
            origin: Some(stray.origin.clone()),
            name: Some(stray.secret),
            outcome: Code::Refused.to_string(),
        };
        let desk = desk.clone();
        tokio::task::spawn_blocking(move || {
            if let Err(failure) = audit::record(&desk, entry) {
                tracing::error!("{failure}");
            }
        });
        agents.notify_about(
            tab,
            Notice::PasswordStopped {
                tab,
                site: stray.origin,
            },
        );
        true
    }

    fn may_pass(&self, request: &HeldRequest) -> bool {
        let Services {
            agents,
            policy,
            post_guard,
            script_guard,
            takeovers,
            ..
        } = &*self.services;
        let is_owners = request.tab.is_some_and(|tab| takeovers.owner_has(tab));
        // An extension can lead a tab to any file, the profile's included.
        let is_closed_file = request.url.starts_with("file:") && !policy.may_read(&request.url);
        if !is_owners
            && (is_closed_file || post_guard.is_forged(request) || self.stops_password(request))
        {
            return false;
        }
        let Some(browser) = self.browser.running() else {
            return true;
        };
        let Some(tab) = request.tab.and_then(|tab| browser.tab(tab)) else {
            return true;
        };
        let Some(scripted) = script_guard.find_eavesdropper(&browser, request, &tab) else {
            return true;
        };
        let site = site_of(&request.url).unwrap_or_default();
        agents.notify_about(
            tab.id,
            Notice::SignInStopped {
                tab: tab.id,
                site,
                scripted,
            },
        );
        false
    }

    /// An extension's page has opened, or has gone to another route.
    async fn look_for_wallet_request(self, tab: TabId) {
        if let Some(browser) = self.browser.running()
            && let Some(tab) = browser.tab(tab)
            && let Some(wallet) = self.services.extensions.wallet_in(&tab)
        {
            self.services
                .wallet_requests
                .announce(&browser, &wallet, &tab)
                .await;
        }
    }
}
