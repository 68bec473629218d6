//! Listing stored secrets, and filling one in. No tool here or elsewhere gives a value.

use super::prelude::*;
use crate::pipeline::Permit;
use crate::secrets::VaultCache;
use marlin_browser::Filled;
use marlin_policy::Refusal;
use marlin_snapshot::Line;
use marlin_snapshot::text::{self, counted, quote};
use marlin_vault::Entry;

/// List the stored secrets: names, usernames and sites, never values.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ListSecrets {
    filter: Option<String>,
}

impl Tool for ListSecrets {
    const NAME: &str = "secrets";
    const EFFECT: Effect = Effect::Reads;
    type Uses = Arc<VaultCache>;
}

impl DeskTool for ListSecrets {
    async fn run(&mut self, cx: &mut DeskContext<'_>, vault: Self::Uses) -> Result<Next> {
        let filter = self.filter.as_deref().unwrap_or_default().to_lowercase();
        let describe = |entry: &Entry| {
            let username = entry
                .binding
                .username
                .as_ref()
                .map(|name| format!(" username={}", quote(name)))
                .unwrap_or_default();
            format!(
                "{}{username} {}{}",
                entry.binding.name,
                entry.binding.origins.join(" "),
                if entry.seed.is_some() {
                    " with codes"
                } else {
                    ""
                }
            )
        };
        let entries = vault.entries().await?;
        let lines: Vec<_> = entries
            .iter()
            .map(describe)
            .filter(|line| line.to_lowercase().contains(&filter))
            .collect();
        let fitting = text::fitting(&lines, cx.reply.room().saturating_sub(60));
        for line in &lines[..fitting] {
            cx.reply.say(line);
        }
        match lines.len() - fitting {
            0 if lines.is_empty() => cx
                .reply
                .say("No secret is stored for that; login asks the owner for one"),
            0 => {}
            more => cx
                .reply
                .say(format!("... {}: use filter", counted(more, "more secret"))),
        }
        Ok(Next::Nothing)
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
    type Uses = Arc<VaultCache>;

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(if self.submit {
            Intent::Input
        } else {
            Intent::SignIn
        })
    }
}

impl InputTool for FillSecret {
    async fn run(&mut self, cx: &mut InputContext<'_>, vault: Self::Uses) -> Result<Show> {
        let entry = named(&vault, &self.name).await?;
        let field = cx.targets.line(self.r#ref);
        fill(cx, &vault, &entry, None, &field).await?;
        if self.submit {
            cx.tab.keyboard().press_named("Enter").await?;
        }
        Ok(Show::Changes)
    }
}

/// The named secret, or else the only one for an origin.
pub(super) async fn bound_to(
    vault: &VaultCache,
    name: Option<&str>,
    origin: &String,
) -> Result<Option<Entry>> {
    if let Some(name) = name {
        return named(vault, name).await.map(Some);
    }
    let entries = vault.entries().await?;
    match entries
        .iter()
        .filter(|entry| entry.binding.origins.contains(origin))
        .collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        ref several => {
            let names: Vec<_> = several
                .iter()
                .map(|entry| entry.binding.name.as_str())
                .collect();
            Err(Failure::argument(format!(
                "several secrets are bound to {origin}; name one of {}",
                names.join(", ")
            )))
        }
    }
}

async fn named(vault: &VaultCache, name: &str) -> Result<Entry> {
    let entries = vault.entries().await?;
    let entry = entries
        .iter()
        .find(|entry| entry.binding.name.eq_ignore_ascii_case(name.trim()));
    entry
        .cloned()
        .ok_or_else(|| Failure::NoSecret("no secret has that name; secrets lists them"))
}

/// Judges and records one use of a secret, for the frame that holds this field now.
pub(super) async fn allow_use(
    cx: &mut InputContext<'_>,
    entry: &Entry,
    field: &Line,
) -> Result<Permit> {
    cx.guard.set_subject(&entry.binding.name);
    cx.allow(
        &Intent::FillSecret {
            origins: entry.binding.origins.clone(),
        },
        field,
    )
    .await
}

/// Fills the password or a one-time code, and reads it back. `code` is the owner's, in place of the seed's.
pub(super) async fn fill(
    cx: &mut InputContext<'_>,
    vault: &VaultCache,
    entry: &Entry,
    code: Option<&str>,
    field: &Line,
) -> Result<()> {
    cx.guard.set_subject(&entry.binding.name);
    let is_code = field.purpose.may_be_one_time_code();
    if !is_code && !field.is_password {
        return Err(Refusal::WrongField.into());
    }
    let permit = allow_use(cx, entry, field).await?;
    let code = code
        .map(str::to_owned)
        .or_else(|| entry.code(jiff::Timestamp::now().as_second().unsigned_abs()));
    let text = match is_code {
        true => code.as_deref().ok_or(Failure::NoSecret(
            "that secret has no seed for one-time codes; use ask_human",
        ))?,
        false => Some(entry.password.as_str())
            .filter(|password| !password.is_empty())
            .ok_or(Failure::NoSecret("that secret has only one-time codes"))?,
    };
    vault.note_filled(text);
    if is_code {
        vault.note_code(&entry.binding.name, text);
    } else {
        cx.guard.confine_password(cx.tab, text, &entry.binding);
    }
    match cx
        .tab
        .secret_fields()
        .fill_secret(field.node, text, is_code, permit.is_approved)
        .await?
    {
        Filled::Filled => Ok(()),
        Filled::WrongField => Err(Refusal::WrongField.into()),
        Filled::Differs => Err(Failure::SecretNotTaken),
    }
}
