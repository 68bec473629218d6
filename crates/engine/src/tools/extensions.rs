//! Listing, installing, opening, switching and removing extensions.

use super::prelude::*;
use crate::desk::to_the_end;
use crate::extensions::{Extension, Extensions, Installer, Staged};
use crate::reply::EventKind;
use crate::secrets::VaultCache;
use marlin_browser::{EXTENSION_SCHEME, Tab};
use std::time::Duration;
use tokio::time::Instant;

/// List the installed extensions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ListExtensions {}

impl Tool for ListExtensions {
    const NAME: &str = "extensions";
    const EFFECT: Effect = Effect::Reads;
    type Uses = Arc<Extensions>;
}

impl DeskTool for ListExtensions {
    async fn run(&mut self, cx: &mut DeskContext<'_>, extensions: Self::Uses) -> Result<Next> {
        let mut data = Vec::new();
        for extension in extensions.all() {
            cx.reply.say(extension.to_string());
            let Extension {
                id,
                name,
                version,
                enabled,
                ..
            } = &extension;
            data.push(serde_json::json!({ "id": id, "name": name, "version": version, "enabled": enabled, "wallet": extension.is_wallet() }));
        }
        if data.is_empty() {
            cx.reply.say("No extension is installed");
        }
        cx.reply.data = Some(data.into());
        Ok(Next::Nothing)
    }
}

/// Install from a Web Store ID or URL, a wallet's name, or the path of a folder, .crx or .zip.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct InstallExtension {
    source: String,
    /// The package that the owner is being asked about.
    #[serde(skip)]
    staged: Option<Staged>,
}

impl Tool for InstallExtension {
    const NAME: &str = "install_extension";
    const EFFECT: Effect = Effect::Acts;
    type Uses = (Arc<Installer>, Arc<VaultCache>);

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl DeskTool for InstallExtension {
    async fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        (installer, vault): Self::Uses,
    ) -> Result<Next> {
        let staged = match self.staged.take() {
            Some(staged) => staged,
            None => {
                installer
                    .stage(
                        cx.browser,
                        &self.source,
                        cx.principal.working_folder(),
                        |_, _| {},
                    )
                    .await?
            }
        };
        let turn = installer.take_turn().await;
        let mut candidate = installer.candidate(&staged);
        let origin = format!("{EXTENSION_SCHEME}{}", candidate.id);
        candidate.has_secret = vault
            .bindings()
            .await?
            .iter()
            .any(|binding| binding.origins.contains(&origin));
        cx.guard.set_subject(&candidate.id);
        if let Err(failure) = cx.guard.judge(&Intent::Install(candidate.into())).await {
            self.staged = Some(staged);
            return Err(failure);
        }
        // A cancelled call must not stop between moving the old files aside and the new ones in.
        let browser = cx.browser.clone();
        let extension =
            to_the_end(async move { installer.install(turn, &browser, staged, None).await })
                .await?;
        cx.reply
            .add_event(EventKind::Other, format!("installed {extension}"));
        cx.reply.say(format!(
            "Installed {}; open_extension opens it",
            extension.label()
        ));
        Ok(Next::Nothing)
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
    type Uses = Arc<Extensions>;

    fn intent(&self, _: &Principal) -> Result<Intent> {
        match (self.mode, &self.page) {
            (Some(Mode::Popup | Mode::Sidepanel), Some(_)) => {
                Err(Failure::argument("page goes only with mode tab"))
            }
            _ => Ok(Intent::Arrange),
        }
    }
}

impl DeskTool for OpenExtension {
    async fn run(&mut self, cx: &mut DeskContext<'_>, extensions: Self::Uses) -> Result<Next> {
        let extension = find_enabled(&extensions, &self.extension)?;
        let manifest = extensions.manifest_of(&extension)?;
        let tab = match self.mode.unwrap_or(Mode::Tab) {
            Mode::Tab => {
                let address = address_in(&extensions, &extension, self.page.as_deref())?;
                let reuse = if self.page.is_some() {
                    Reuse::AtAddress
                } else {
                    Reuse::AsItIs
                };
                open_page(cx, &extension, address, reuse).await?
            }
            Mode::Popup if !manifest.has("action") => {
                return Err(Failure::argument("it has no toolbar button; use mode tab"));
            }
            Mode::Popup => {
                cx.browser
                    .extensions()
                    .open_popup(&extension.id, cx.tabs.current().as_deref())
                    .await?
            }
            Mode::Sidepanel => {
                let is_panel = |tab: &Tab| {
                    tab.is_embedded()
                        && manifest
                            .side_panel()
                            .is_some_and(|page| tab.url().contains(page))
                };
                match own_tab_of(cx, &extension, is_panel) {
                    Some(open) => open,
                    None => {
                        cx.browser
                            .extensions()
                            .open_side_panel(&extension.id)
                            .await?
                    }
                }
            }
        };
        cx.tabs.move_to(&tab);
        Ok(Next::ShowPage(tab))
    }
}

pub(super) fn find_enabled(extensions: &Extensions, typed: &str) -> Result<Extension> {
    let extension = extensions.find(typed)?;
    if extension.enabled {
        Ok(extension)
    } else {
        Err(Failure::ExtensionOff(extension.label()))
    }
}

/// The newest fitting page of an extension that is the caller's or nobody's.
pub(super) fn own_tab_of(
    cx: &DeskContext,
    extension: &Extension,
    fits: impl Fn(&Tab) -> bool,
) -> Option<Arc<Tab>> {
    let is_ours = |tab: &Arc<Tab>| {
        tab.extension().as_ref() == Some(&extension.id) && fits(tab) && cx.tabs.is_free(tab)
    };
    cx.browser.tabs().into_iter().rfind(is_ours)
}

/// The address of one of an extension's pages, or with none, of its home page.
pub(super) fn address_in(
    extensions: &Extensions,
    extension: &Extension,
    page: Option<&str>,
) -> Result<url::Url> {
    let manifest = extensions.manifest_of(extension)?;
    let home = extension
        .profile()
        .and_then(|profile| profile.pages.first())
        .map(String::as_str)
        .or(manifest.pages().first().copied());
    let wanted = page
        .or(home)
        .ok_or_else(|| Failure::argument("its manifest names no page; give page"))?;
    let path = wanted
        .trim()
        .trim_start_matches(&extension.origin())
        .trim_start_matches('/');
    let path = if path.starts_with('#') {
        format!("{}{path}", home.unwrap_or_default())
    } else {
        path.to_owned()
    };
    url::Url::parse(&format!("{}/{path}", extension.origin()))
        .map_err(|_| Failure::argument("page is not a path"))
}

/// What becomes of a tab that has the same file open already.
#[derive(PartialEq)]
pub(super) enum Reuse {
    AsItIs,
    /// It is led to the route that was asked for.
    AtAddress,
    /// It is closed.
    Never,
}

pub(super) async fn open_page(
    cx: &mut DeskContext<'_>,
    extension: &Extension,
    address: url::Url,
    reuse: Reuse,
) -> Result<Arc<Tab>> {
    cx.guard.judge(&Intent::Visit(address.clone())).await?;
    let file = format!("{}{}", extension.origin(), address.path());
    let tab = match own_tab_of(cx, extension, |tab| {
        !tab.is_embedded() && tab.url().starts_with(&file)
    }) {
        Some(open) if reuse == Reuse::Never => {
            cx.tabs.close(&open).await?;
            cx.tabs.blank_tab().await?
        }
        Some(open) => {
            cx.tabs.move_to(&open);
            if reuse == Reuse::AsItIs || open.url() == address.as_str() {
                return Ok(open);
            }
            open
        }
        None => cx.tabs.blank_tab().await?,
    };
    let _turn = cx.tabs.take_turn(&tab, cx.reply).await?;
    cx.tabs.revive(&tab).await?;
    let began = Instant::now();
    let loading = async {
        tab.navigator().navigate(address.as_str()).await?;
        tab.changes().until_quiet(Duration::ZERO).await;
        Ok(())
    };
    tab.navigator().load(loading).await?;
    // A new wallet's home page hands over to its onboarding.
    let Some(next) = tab
        .effects()
        .popup_since(began)
        .and_then(|next| cx.browser.tab(next))
    else {
        return Ok(tab.clone());
    };
    cx.tabs.move_to(&next);
    Ok(next)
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
    type Uses = (Arc<Extensions>, Arc<Installer>);
}

impl DeskTool for EnableExtension {
    async fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        (extensions, installer): Self::Uses,
    ) -> Result<Next> {
        let extension = extensions.find(&self.extension)?;
        installer
            .switch(cx.browser, &extension.id, self.enabled)
            .await?;
        cx.reply.say(format!(
            "{} is {}",
            extension.label(),
            if self.enabled { "on" } else { "off" }
        ));
        Ok(Next::Nothing)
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
    type Uses = (Arc<Extensions>, Arc<Installer>);

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl DeskTool for UninstallExtension {
    async fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        (extensions, installer): Self::Uses,
    ) -> Result<Next> {
        let extension = extensions.find(&self.id)?;
        cx.guard.set_subject(&extension.id);
        let intent = Intent::Uninstall {
            id: extension.id.clone(),
            name: extension.name.clone(),
            is_wallet: extension.is_wallet(),
        };
        cx.guard.judge(&intent).await?;
        let browser = cx.browser.clone();
        let removed =
            to_the_end(async move { installer.remove(&browser, &extension.id).await }).await?;
        cx.reply.say(format!("Removed {}", removed.label()));
        Ok(Next::Nothing)
    }
}
