//! Listing, installing, opening, switching and removing extensions.

use super::prelude::*;
use crate::call::Call;
use crate::events::Notice;
use crate::extensions::Extension;
use marlin_browser::{EXTENSION_SCHEME, Tab};
use marlin_snapshot::text::length;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// List the installed extensions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Extensions {}

impl Tool for Extensions {
    const NAME: &str = "extensions";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Desk;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (call, mut data) = (&mut *grant.call, Vec::new());
        for extension in call.engine.extensions() {
            call.say(extension.to_string());
            let Extension { id, name, version, enabled, .. } = &extension;
            data.push(serde_json::json!({ "id": id, "name": name, "version": version, "enabled": enabled, "wallet": extension.is_wallet() }));
        }
        if length(&call.text) == 0 {
            call.say("No extension is installed");
        }
        call.data = Some(data.into());
        Ok(Show::Nothing)
    }
}

/// Install from a Web Store ID or URL, a wallet's name, or the path of a folder, .crx or .zip.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct InstallExtension {
    source: String,
}

impl Tool for InstallExtension {
    const NAME: &str = "install_extension";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        let (engine, working_folder) =
            (call.engine, call.caller.working_folder.as_deref().map(marlin_os::resolve_links));
        let staged = match call.staged.take() {
            Some(staged) => staged,
            None => engine.stage(&self.source, working_folder.as_deref(), |_, _| {}).await?,
        };
        let turn = engine.installing.clone().lock_owned().await;
        let mut candidate = engine.candidate(&staged, working_folder);
        let origin = format!("{EXTENSION_SCHEME}{}", candidate.id);
        candidate.has_secret = engine.bindings().await?.iter().any(|binding| binding.origins.contains(&origin));
        (call.secret, call.staged) = (Some(candidate.id.clone()), Some(staged));
        call.decide(&Intent::Install(candidate.into()), None, None).await?;
        let staged = call.staged.take().expect("it was just put there");
        // A cancelled call must not stop between moving the old files aside and the new ones in.
        let extension = engine.to_the_end(|engine| async move { (engine.install(staged, None).await, turn).0 }).await?;
        call.events.push_str(&format!("- installed {extension}\n"));
        call.say(format!("Installed {}; open_extension opens it", extension.label()));
        Ok(Show::Nothing)
    }
}

/// Open an extension's page and make it your current tab.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct OpenExtension {
    extension: String,
    mode: Option<Mode>,
    /// A path in it
    page: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Tab,
    Popup,
    Sidepanel,
}

impl Tool for OpenExtension {
    const NAME: &str = "open_extension";
    const EFFECT: Effect = Effect::Harmless;
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        match (self.mode, &self.page) {
            (Some(Mode::Popup | Mode::Sidepanel), Some(_)) => Err(Failure::argument("page goes only with mode tab")),
            _ => Ok(Intent::Arrange),
        }
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        let extension = call.enabled_extension(&self.extension)?;
        let manifest = call.engine.desk.manifest_of(&extension)?;
        let tab = match self.mode.unwrap_or(Mode::Tab) {
            Mode::Tab => call.extension_tab(&extension, self.page.as_deref(), false).await?,
            Mode::Popup if !manifest.has("action") => {
                return Err(Failure::argument("it has no toolbar button; use mode tab"));
            }
            Mode::Popup => {
                let current = call.agents().agent(call.agent()).current.and_then(|tab| call.browser.tab(tab));
                call.browser.extensions().open_popup(&extension.id, current.as_deref()).await?
            }
            Mode::Sidepanel => match call.own_tab_of(&extension, |tab| {
                tab.is_embedded() && manifest.side_panel().is_some_and(|page| tab.url().contains(page))
            }) {
                Some(open) => open,
                None => call.browser.extensions().open_side_panel(&extension.id).await?,
            },
        };
        call.agents().move_to(call.agent(), tab.id);
        Ok(Show::PageOf(tab))
    }
}

impl Call<'_> {
    pub(super) fn enabled_extension(&self, typed: &str) -> Result<Extension> {
        let extension = self.engine.extension(typed)?;
        if extension.enabled { Ok(extension) } else { Err(Failure::ExtensionOff(extension.label())) }
    }

    /// The newest fitting page of an extension that is the caller's or nobody's.
    pub(super) fn own_tab_of(&self, extension: &Extension, fits: impl Fn(&Tab) -> bool) -> Option<Arc<Tab>> {
        let is_ours =
            |tab: &Arc<Tab>| tab.extension().as_ref() == Some(&extension.id) && fits(tab) && self.is_free(tab.id);
        self.browser.tabs().into_iter().rfind(is_ours)
    }

    /// A tab that shows the page, which is its home if none is given. With `anew` none is used again.
    pub(super) async fn extension_tab(
        &mut self,
        extension: &Extension,
        page: Option<&str>,
        anew: bool,
    ) -> Result<Arc<Tab>> {
        let manifest = self.engine.desk.manifest_of(extension)?;
        let home = extension
            .profile()
            .and_then(|profile| profile.pages.first())
            .map(String::as_str)
            .or(manifest.pages().first().copied());
        let wanted = page.or(home).ok_or_else(|| Failure::argument("its manifest names no page; give page"))?;
        let path = wanted.trim().trim_start_matches(&extension.origin()).trim_start_matches('/');
        let path = if path.starts_with('#') { format!("{}{path}", home.unwrap_or_default()) } else { path.to_owned() };
        let address = url::Url::parse(&format!("{}/{path}", extension.origin()))
            .map_err(|_| Failure::argument("page is not a path"))?;
        self.decide(&Intent::Visit(address.clone()), None, None).await?;

        let file = format!("{}{}", extension.origin(), address.path());
        let mut reusable = self.own_tab_of(extension, |tab| !tab.is_embedded() && tab.url().starts_with(&file));
        if let Some(old) = reusable.take_if(|_| anew) {
            self.browser.close_tab(&old).await?;
            self.agents()
                .agent(self.agent())
                .notices
                .retain(|notice| !matches!(notice, Notice::Closed { tab, .. } if *tab == old.id));
        }
        let (is_there, tab) = (
            reusable.is_some(),
            match reusable {
                Some(tab) => tab,
                None => self.blank_tab().await?,
            },
        );
        self.agents().move_to(self.agent(), tab.id);
        if !is_there || page.is_some() && tab.url() != address.as_str() {
            let _turn = self.take_turn(&tab).await?;
            self.ready(&tab).await?;
            let began = Instant::now();
            let loading = async {
                tab.navigator().navigate(address.as_str()).await?;
                tab.changes().until_quiet(Duration::ZERO).await;
                Ok(())
            };
            tab.navigator().load(loading).await?;
            // A new wallet's home page hands over to its onboarding.
            if let Some(next) = tab.effects().popup_since(began).and_then(|next| self.browser.tab(next)) {
                self.agents().move_to(self.agent(), next.id);
                return Ok(next);
            }
        }
        Ok(tab)
    }
}

/// Switch an extension on or off. Its data stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct EnableExtension {
    extension: String,
    enabled: bool,
}

impl Tool for EnableExtension {
    const NAME: &str = "enable_extension";
    const EFFECT: Effect = Effect::Harmless;
    const SCOPE: Scope = Scope::Desk;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let extension = grant.call.engine.extension(&self.extension)?;
        grant.call.engine.switch_extension(&extension.id, self.enabled).await?;
        grant.call.say(format!("{} is {}", extension.label(), if self.enabled { "on" } else { "off" }));
        Ok(Show::Nothing)
    }
}

/// Remove an extension and erase its data.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct UninstallExtension {
    id: String,
}

impl Tool for UninstallExtension {
    const NAME: &str = "uninstall_extension";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        let extension = call.engine.extension(&self.id)?;
        call.secret = Some(extension.id.clone());
        let (id, name) = (extension.id.clone(), extension.name.clone());
        call.decide(&Intent::Uninstall { id, name, is_wallet: extension.is_wallet() }, None, None).await?;
        let removed =
            call.engine.to_the_end(|engine| async move { engine.remove_extension(&extension.id).await }).await?;
        call.say(format!("Removed {}", removed.label()));
        Ok(Show::Nothing)
    }
}
