//! The daemon's copy of the vault. It is read again whenever the file changes, since the owner's commands write that directly.

use crate::{Desk, Engine, Failure, Result, check_name};
use marlin_browser::EXTENSION_SCHEME;
use marlin_vault::{Binding, Entry, Vault};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

const SLOW_REFUSAL: Duration = Duration::from_secs(1);
const REST: Duration = Duration::from_secs(60);

/// What the owner gives for a new secret.
#[derive(serde::Deserialize)]
pub struct NewSecret {
    pub name: String,
    pub origins: Vec<String>,
    pub username: Option<String>,
    pub password: String,
    pub seed: Option<String>,
}

impl NewSecret {
    pub fn into_entry(self) -> Result<Entry> {
        let origin = |typed: &String| {
            let extension = typed
                .trim()
                .strip_prefix(EXTENSION_SCHEME)
                .and_then(|id| marlin_package::id_in(id.trim_end_matches('/')));
            (extension.map(|id| format!("{EXTENSION_SCHEME}{id}")).or_else(|| marlin_policy::parse_origin(typed)))
                .ok_or_else(|| Failure::argument(format!("{typed:?} is not an origin such as https://example.org")))
        };
        let mut origins = self.origins.iter().map(origin).collect::<Result<Vec<_>>>()?;
        origins.dedup();
        if origins.is_empty() {
            return Err(Failure::argument("a secret needs at least one origin"));
        }
        let username = self.username.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        Ok(Entry::new(Binding { name: check_name(&self.name)?, origins, username }, self.password, self.seed)?)
    }
}

/// A name made from a title, which none of the others has.
pub fn unused_name(title: &str, taken: impl Fn(&str) -> bool) -> String {
    let words: Vec<_> =
        title.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String =
        if words.is_empty() { "site".into() } else { words.join("-").to_lowercase().chars().take(50).collect() };
    let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| !taken(name)).expect("the numbers do not end")
}

impl Desk {
    pub fn vault(&self) -> Vault {
        Vault::in_folder(self.folder.clone())
    }
}

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub(crate) struct Stored {
    /// Of the file as it was last read, or tried.
    stamp: Stamp,
    /// When a call that only needs to scrub may try again, after a read that failed.
    retry_at: Option<Instant>,
    entries: Arc<Vec<Entry>>,
}

impl Engine {
    /// Every entry. A vault that could not be opened is tried again each time, since its key store may have been
    /// unlocked. Without `insist`, a store that was slow to refuse, as one that asks a person is, gets a rest.
    pub(crate) async fn stored(&self, insist: bool) -> Result<Arc<Vec<Entry>>> {
        let (mut stored, vault) = (self.stored.lock().await, self.desk.vault());
        let stamp = vault.path().metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        let began = Instant::now();
        if stamp != stored.stamp || stored.retry_at.is_some_and(|at| insist || at <= began) {
            let read = tokio::task::spawn_blocking(move || vault.entries()).await.map_err(|_| Failure::Fault)?;
            let rest = if began.elapsed() > SLOW_REFUSAL { REST } else { Duration::ZERO };
            stored.stamp = stamp;
            stored.retry_at = read.is_err().then(|| Instant::now() + rest);
            let origins = read.as_ref().ok().map(|entries| entries.iter().flat_map(|entry| &entry.binding.origins));
            self.site_book.lock().sites.set_secrets(origins);
            stored.entries = Arc::new(read?);
            self.secrets.lock().stored(&stored.entries);
        }
        Ok(stored.entries.clone())
    }

    pub async fn bindings(&self) -> Result<Vec<Binding>> {
        Ok(self.stored(true).await?.iter().map(|entry| entry.binding.clone()).collect())
    }

    /// Changes the vault off the runtime's threads, since the key store may be slow.
    pub async fn edit_vault(
        &self,
        edit: impl FnOnce(Vault) -> std::result::Result<(), marlin_vault::Error> + Send + 'static,
    ) -> Result<()> {
        let vault = self.desk.vault();
        tokio::task::spawn_blocking(move || edit(vault)).await.map_err(|_| Failure::Fault)??;
        self.stored.lock().await.retry_at = Some(Instant::now());
        self.stored(true).await.map(drop)
    }
}
