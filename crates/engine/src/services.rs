//! Makes a desk's services, and hands each the others that it needs. There is no state and no rule
//! here.

use crate::agents::{Agents, Clipboard, Pages, Refs};
use crate::calls::{Activity, Load};
use crate::desk::settings::Settings;
use crate::desk::{Desk, DeskRecord};
use crate::extensions::{Extensions, Installer};
use crate::extraction::Extractions;
use crate::guards::{
    EditorGuard, FilledPasswords, Policy, PostGuard, RestoreGuard, ScriptGuard, Uploads,
};
use crate::owner::{Approvals, Takeovers};
use crate::raw_cdp::RawClients;
use crate::reply::Result;
use crate::secrets::{Secrets, VaultCache};
use crate::wakeups::Wakeups;
use crate::wallets::WalletRequests;
use marlin_vault::Entry;
use std::sync::Arc;

/// No service and no tool can reach this. It is for the code that passes a call or an event from
/// one to the next.
pub struct Services {
    pub(crate) desk: Arc<Desk>,
    pub(crate) record: Arc<DeskRecord>,
    pub(crate) wakeups: Arc<Wakeups>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) refs: Arc<Refs>,
    pub(crate) pages: Arc<Pages>,
    pub(crate) clipboard: Arc<Clipboard>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) vault: Arc<VaultCache>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) script_guard: Arc<ScriptGuard>,
    pub(crate) editor_guard: Arc<EditorGuard>,
    pub(crate) filled_passwords: FilledPasswords,
    pub(crate) post_guard: Arc<PostGuard>,
    pub(crate) restore_guard: Arc<RestoreGuard>,
    pub(crate) uploads: Arc<Uploads>,
    pub(crate) extensions: Arc<Extensions>,
    pub(crate) extractions: Arc<Extractions>,
    pub(crate) installer: Arc<Installer>,
    pub(crate) wallet_requests: Arc<WalletRequests>,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) takeovers: Arc<Takeovers>,
    pub(crate) raw_clients: Arc<RawClients>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) load: Arc<Load>,
}

impl Services {
    pub(crate) fn open(desk: Desk, settings: &Settings) -> Result<Self> {
        let record = Arc::new(DeskRecord::open(&desk)?);
        let wakeups = Arc::new(Wakeups::default());
        let agents = Arc::new(record.read(|record| Agents::new(record.next_tab, &record.places)));
        let pages = Arc::new(Pages::default());
        let secrets = Arc::new(Secrets::default());
        let policy = Arc::new(Policy::new(&desk, settings));
        let extensions = Arc::new(Extensions::open(desk.clone(), policy.clone())?);
        let script_guard = Arc::new(ScriptGuard::open(&desk)?);
        let takeovers = Arc::new(Takeovers::new(wakeups.clone()));

        let informed_guard = script_guard.clone();
        let on_vault_read = Box::new(move |entries: Option<&[Entry]>| {
            let origins =
                entries.map(|entries| entries.iter().flat_map(|entry| &entry.binding.origins));
            informed_guard.set_origins_with_secrets(origins);
        });
        Ok(Self {
            refs: Arc::new(Refs::new(record.read(|record| record.next_ref))),
            clipboard: Arc::new(Clipboard::new(
                agents.clone(),
                pages.clone(),
                secrets.clone(),
            )),
            extractions: Arc::default(),
            vault: Arc::new(VaultCache::new(
                desk.clone(),
                secrets.clone(),
                on_vault_read,
            )),
            editor_guard: Arc::new(EditorGuard::new(secrets.clone())),
            filled_passwords: FilledPasswords::default(),
            post_guard: Arc::new(PostGuard::new(desk.clone(), agents.clone())),
            restore_guard: Arc::new(RestoreGuard::open(
                &desk,
                record.clone(),
                agents.clone(),
                secrets.clone(),
            )),
            uploads: Arc::new(Uploads::open(&desk, secrets.clone())),
            installer: Arc::new(Installer::new(
                desk.clone(),
                settings.extension_store.clone(),
                policy.clone(),
                extensions.clone(),
            )),
            wallet_requests: Arc::new(WalletRequests::new(agents.clone())),
            approvals: Arc::new(Approvals::new(
                &desk,
                settings,
                record.clone(),
                secrets.clone(),
                script_guard.clone(),
                takeovers.clone(),
                wakeups.clone(),
            )),
            raw_clients: Arc::new(RawClients::new(wakeups.clone())),
            activity: Arc::new(Activity::new(wakeups.clone())),
            load: Arc::default(),
            desk: Arc::new(desk),
            record,
            wakeups,
            agents,
            pages,
            secrets,
            policy,
            script_guard,
            extensions,
            takeovers,
        })
    }
}

/// The services that a tool names as its `Uses`: none, one, or a tuple of them.
pub trait Uses: Send {
    fn take_from(services: &Services) -> Self;
}

/// Lists the services that are open to tools.
macro_rules! open_to_tools {
    ($($field:ident: $service:ty),*) => {$(
        impl Uses for Arc<$service> {
            fn take_from(services: &Services) -> Self {
                services.$field.clone()
            }
        }
    )*};
}

open_to_tools!(
    clipboard: Clipboard,
    desk: Desk,
    extensions: Extensions,
    extractions: Extractions,
    installer: Installer,
    uploads: Uploads,
    vault: VaultCache,
    wallet_requests: WalletRequests
);

impl Uses for () {
    fn take_from(_: &Services) {}
}

impl<A: Uses, B: Uses> Uses for (A, B) {
    fn take_from(services: &Services) -> Self {
        (A::take_from(services), B::take_from(services))
    }
}

impl<A: Uses, B: Uses, C: Uses> Uses for (A, B, C) {
    fn take_from(services: &Services) -> Self {
        (
            A::take_from(services),
            B::take_from(services),
            C::take_from(services),
        )
    }
}
