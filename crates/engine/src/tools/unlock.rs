//! Unlocks a wallet, or any extension that asks for one password.

use super::extensions::{Reuse, address_in, find_enabled, open_page, own_tab_of};
use super::prelude::*;
use super::secrets::{bound_to, fill};
use crate::extensions::{Extension, Extensions};
use crate::pipeline::Request;
use crate::secrets::{VaultCache, evidence};
use crate::wallets::WalletRequests;
use marlin_snapshot::Line;
use std::time::Duration;
use tokio::time::Instant;

/// Wallets are slow to derive their key on purpose.
const PATIENCE: Duration = Duration::from_secs(15);

/// Unlock a wallet or extension with the secret that is bound to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct UnlockExtension {
    extension: String,
    secret: Option<String>,
}

impl Tool for UnlockExtension {
    const NAME: &str = "unlock_extension";
    const EFFECT: Effect = Effect::Acts;
    type Uses = (Arc<Extensions>, Arc<WalletRequests>);

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl DeskTool for UnlockExtension {
    async fn run(
        &mut self,
        cx: &mut DeskContext<'_>,
        (extensions, requests): Self::Uses,
    ) -> Result<Next> {
        let extension = find_enabled(&extensions, &self.extension)?;
        // Unless a profile vouches for the field in a waiting page, it is the one on a home page
        // that nobody has touched. Elsewhere the same password may open the keys, or agree to a
        // request.
        let mut waiting = own_tab_of(cx, &extension, |tab| requests.is_waiting(tab.id));
        if let Some((tab, wallet)) = waiting.take().zip(extensions.wallet(&extension.id)) {
            waiting = wallet
                .state(&tab)
                .await
                .is_some_and(|state| state.may_unlock)
                .then_some(tab);
        }
        let is_untouched = waiting.is_none();
        let tab = match waiting {
            Some(tab) => tab,
            None => {
                open_page(
                    cx,
                    &extension,
                    address_in(&extensions, &extension, None)?,
                    Reuse::Never,
                )
                .await?
            }
        };
        let unlock = Unlock {
            id: extension.id,
            secret: self.secret.clone(),
            is_untouched,
        };
        Ok(Next::Run(Box::new(Request::input(unlock, Some(tab.id)))))
    }
}

/// The second half, which has the extension's tab. It is not in the catalog.
struct Unlock {
    id: String,
    is_untouched: bool,
    secret: Option<String>,
}

impl Tool for Unlock {
    const NAME: &str = UnlockExtension::NAME;
    const EFFECT: Effect = Effect::Acts;
    type Uses = (Arc<Extensions>, Arc<VaultCache>);

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl InputTool for Unlock {
    async fn run(
        &mut self,
        cx: &mut InputContext<'_>,
        (extensions, vault): Self::Uses,
    ) -> Result<Show> {
        let tab = cx.tab;
        let extension = extensions.find(&self.id)?;
        let Some(field) = unlock_field(cx, &extension).await? else {
            let state = match extensions.wallet(&self.id) {
                Some(wallet) => wallet.state(tab).await,
                None => None,
            };
            let is_open = state.is_some_and(|state| !state.is_locked && !state.is_new);
            let found = if is_open {
                "is unlocked already"
            } else {
                "asks for no password"
            };
            cx.reply.say(format!("{} {found}", extension.label()));
            return Ok(Show::Page);
        };
        let entry = bound_to(&vault, self.secret.as_deref(), &extension.origin()).await?.ok_or(Failure::NoSecret(
            "no secret is bound to it; ask the owner to run `marlin secret set NAME --extension EXTENSION`",
        ))?;
        if self.is_untouched {
            cx.guard.trust_unlock_field();
        }
        fill(cx, &vault, &entry, None, &field).await?;
        let before = cx.observer.look(tab).await?;
        tab.keyboard().press_named("Enter").await?;
        let limit = Instant::now() + PATIENCE;
        let complaint = loop {
            tab.changes()
                .next_mutation(Duration::from_millis(200))
                .await;
            let page = cx.observer.look(tab).await?;
            if page.lines_of(field.node).next().is_none() {
                cx.reply.say(format!("unlocked: {}", extension.label()));
                return Ok(Show::Page);
            }
            let complaint =
                evidence::complaint(&before, &page).map(|line| cx.quote(&line.meaning.name, 200));
            if complaint.is_some() || Instant::now() >= limit {
                break complaint;
            }
        };
        drop(tab.fields().clear_field(field.node).await);
        Err(complaint.map_or(
            Failure::SignInUnknown("it is still locked; look at the page"),
            |said| Failure::Rejected(format!("it says {said}")),
        ))
    }
}

async fn unlock_field(cx: &InputContext<'_>, extension: &Extension) -> Result<Option<Line>> {
    let tab = cx.tab;
    tab.changes().until_quiet(Duration::from_millis(120)).await;
    let page = cx.observer.look(tab).await?;
    let fields: Vec<_> = page.lines.iter().filter(|line| line.is_password).collect();
    Ok(match fields[..] {
        [only] if tab.extension().as_ref() == Some(&extension.id) => Some(only.clone()),
        _ => None,
    })
}
