//! Listing stored secrets, and filling one in. No tool here or elsewhere gives a value.

use super::prelude::*;
use marlin_browser::Filled;
use marlin_policy::Refusal;
use marlin_snapshot::text::{self, counted, quote};
use marlin_snapshot::{Line, Purpose};
use marlin_vault::Entry;

/// List the stored secrets: names, usernames and sites, never values.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Secrets {
    filter: Option<String>,
}

impl Tool for Secrets {
    const NAME: &str = "secrets";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Desk;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (call, filter) = (&mut *grant.call, self.filter.as_deref().unwrap_or_default().to_lowercase());
        let describe = |entry: &Entry| {
            let username =
                entry.binding.username.as_ref().map(|name| format!(" username={}", quote(name))).unwrap_or_default();
            format!(
                "{}{username} {}{}",
                entry.binding.name,
                entry.binding.origins.join(" "),
                if entry.seed.is_some() { " with codes" } else { "" }
            )
        };
        let entries = call.engine.stored(true).await?;
        let lines: Vec<_> = entries.iter().map(describe).filter(|line| line.to_lowercase().contains(&filter)).collect();
        let fitting = text::fitting(&lines, call.room().saturating_sub(60));
        lines[..fitting].iter().for_each(|line| call.say(line));
        match lines.len() - fitting {
            0 if lines.is_empty() => call.say("No secret is stored for that; login asks the owner for one"),
            0 => {}
            more => call.say(format!("... {}: use filter", counted(more, "more secret"))),
        }
        Ok(Show::Nothing)
    }
}

/// Fill a stored password into a password field, or its current code into a code field.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct FillSecret {
    r#ref: Ref,
    name: String,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
}

impl Tool for FillSecret {
    const NAME: &str = "fill_secret";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Act;

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(if self.submit { Intent::Input } else { Intent::SignIn })
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let entry = named(grant, &self.name).await?;
        let field = grant.line(self.r#ref);
        fill(grant, &entry, &field).await?;
        if self.submit {
            grant.tab().keyboard().press_named("Enter").await?;
        }
        Ok(Show::Changes)
    }
}

/// The named secret, or else the only one for an origin.
pub(super) async fn bound_to(grant: &mut Grant<'_, '_>, name: Option<&str>, origin: &String) -> Result<Option<Entry>> {
    if let Some(name) = name {
        return named(grant, name).await.map(Some);
    }
    let entries = grant.call.engine.stored(true).await?;
    match entries.iter().filter(|entry| entry.binding.origins.contains(origin)).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        ref several => {
            let names: Vec<_> = several.iter().map(|entry| entry.binding.name.as_str()).collect();
            Err(Failure::argument(format!("several secrets are bound to {origin}; name one of {}", names.join(", "))))
        }
    }
}

async fn named(grant: &mut Grant<'_, '_>, name: &str) -> Result<Entry> {
    let entries = grant.call.engine.stored(true).await?;
    let entry = entries.iter().find(|entry| entry.binding.name.eq_ignore_ascii_case(name.trim()));
    entry.cloned().ok_or_else(|| Failure::NoSecret("no secret has that name; secrets lists them"))
}

/// Judges and records one use of a secret, for the frame that holds this field now.
pub(super) async fn clear_for(grant: &mut Grant<'_, '_>, entry: &Entry, field: &Line) -> Result<()> {
    grant.call.secret = Some(entry.binding.name.clone());
    grant.permit(&Intent::FillSecret { origins: entry.binding.origins.clone() }, field).await
}

/// Fills the password or the current code, and reads it back.
pub(super) async fn fill(grant: &mut Grant<'_, '_>, entry: &Entry, field: &Line) -> Result<()> {
    fill_with(grant, entry, None, field).await
}

/// As [`fill`], with a code from the owner if there is one.
pub(super) async fn fill_with(
    grant: &mut Grant<'_, '_>,
    entry: &Entry,
    code: Option<&str>,
    field: &Line,
) -> Result<()> {
    grant.call.secret = Some(entry.binding.name.clone());
    let is_code = field.purpose == Purpose::OneTimeCode;
    if !is_code && !field.is_password {
        return Err(Refusal::WrongField.into());
    }
    clear_for(grant, entry, field).await?;
    let code = code.map(str::to_owned).or_else(|| entry.code(jiff::Timestamp::now().as_second().unsigned_abs()));
    let text = match is_code {
        true => {
            code.as_deref().ok_or(Failure::NoSecret("that secret has no seed for one-time codes; use ask_human"))?
        }
        false => Some(entry.password.as_str())
            .filter(|password| !password.is_empty())
            .ok_or(Failure::NoSecret("that secret has only one-time codes"))?,
    };
    // It stays known to the scrubber even if the owner removes it from the vault.
    grant.call.engine.secrets.lock().used(text);
    match grant.tab().secret_fields().fill_secret(field.node, text, is_code, grant.call.was_approved).await? {
        Filled::Filled => Ok(()),
        Filled::WrongField => Err(Refusal::WrongField.into()),
        Filled::Differs => Err(Failure::SecretNotTaken),
    }
}
