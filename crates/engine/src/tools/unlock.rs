//! Unlocks a wallet, or any extension that asks for one password.

use super::prelude::*;
use super::secrets::{bound_to, fill};
use crate::call::Call;
use crate::extensions::Extension;
use crate::pipeline::Request;
use marlin_browser::Tab;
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
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        let extension = call.enabled_extension(&self.extension)?;
        // Unless a profile vouches for the field in a waiting page, it is the one on a home page that nobody has touched.
        // Elsewhere the same password may open the keys, or agree to a request.
        let mut waiting = call.own_tab_of(&extension, |tab| call.engine.requests.lock().is_waiting(tab.id));
        if let Some((tab, wallet)) = waiting.take().zip(call.engine.wallet(&extension.id)) {
            waiting = wallet.state(&tab).await.is_some_and(|state| state.may_unlock).then_some(tab);
        }
        let is_untouched = waiting.is_none();
        let tab = match waiting {
            Some(tab) => tab,
            None => call.extension_tab(&extension, None, true).await?,
        };
        let unlock = Unlock { id: extension.id, secret: self.secret.clone(), is_untouched };
        Ok(Show::Then(Box::new(Request::new((unlock, Some(tab.id))))))
    }
}

/// The second half, which has the extension's tab. It is not in the catalog.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Unlock {
    id: String,
    is_untouched: bool,
    secret: Option<String>,
}

impl Tool for Unlock {
    const NAME: &str = UnlockExtension::NAME;
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Act;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, extension) = (grant.tab(), grant.call.engine.extension(&self.id)?);
        let Some(field) = unlock_field(grant.call, tab, &extension).await? else {
            let state = match grant.call.engine.wallet(&self.id) {
                Some(wallet) => wallet.state(tab).await,
                None => None,
            };
            let is_open = state.is_some_and(|state| !state.is_locked && !state.is_new);
            let found = if is_open { "is unlocked already" } else { "asks for no password" };
            grant.call.say(format!("{} {found}", extension.label()));
            return Ok(Show::Page);
        };
        let entry = bound_to(grant, self.secret.as_deref(), &extension.origin()).await?.ok_or(Failure::NoSecret(
            "no secret is bound to it; ask the owner to run `marlin secret set NAME --extension EXTENSION`",
        ))?;
        grant.call.is_unlocking = self.is_untouched;
        fill(grant, &entry, &field).await?;
        let before = grant.call.look(tab).await?;
        tab.keyboard().press_named("Enter").await?;
        let limit = Instant::now() + PATIENCE;
        let complaint = loop {
            tab.changes().next_mutation(Duration::from_millis(200)).await;
            let page = grant.call.look(tab).await?;
            if page.lines_of(field.node).next().is_none() {
                grant.call.say(format!("unlocked: {}", extension.label()));
                return Ok(Show::Page);
            }
            let complaint =
                crate::evidence::complaint(&before, &page).map(|line| grant.call.quote(&line.meaning.name, 200));
            if complaint.is_some() || Instant::now() >= limit {
                break complaint;
            }
        };
        drop(tab.fields().clear_field(field.node).await);
        Err(complaint.map_or(Failure::SignInUnknown("it is still locked; look at the page"), |said| {
            Failure::Rejected(format!("it says {said}"))
        }))
    }
}

async fn unlock_field(call: &Call<'_>, tab: &Tab, extension: &Extension) -> Result<Option<Line>> {
    tab.changes().until_quiet(Duration::from_millis(120)).await;
    let page = call.look(tab).await?;
    let mut fields = page.lines.iter().filter(|line| line.is_password);
    Ok(fields.next().filter(|_| fields.next().is_none() && tab.extension().as_ref() == Some(&extension.id)).cloned())
}
