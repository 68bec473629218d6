//! The daemon's copy of the vault. It is read again whenever the file changes, since the owner's
//! commands write that directly.

use super::known::Secrets;
use crate::desk::{Desk, blocking, check_name};
use crate::reply::{Failure, Result};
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
            (extension
                .map(|id| format!("{EXTENSION_SCHEME}{id}"))
                .or_else(|| marlin_policy::parse_origin(typed)))
            .ok_or_else(|| {
                Failure::argument(format!(
                    "{typed:?} is not an origin such as https://example.org"
                ))
            })
        };
        let mut origins = self
            .origins
            .iter()
            .map(origin)
            .collect::<Result<Vec<_>>>()?;
        origins.dedup();
        if origins.is_empty() {
            return Err(Failure::argument("a secret needs at least one origin"));
        }
        let username = self
            .username
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty());
        Ok(Entry::new(
            Binding {
                name: check_name(&self.name)?,
                origins,
                username,
            },
            self.password,
            self.seed,
        )?)
    }
}

/// A name made from a title, which none of the others has.
pub fn unused_name(title: &str, taken: impl Fn(&str) -> bool) -> String {
    let words: Vec<_> = title
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let stem: String = if words.is_empty() {
        "site".into()
    } else {
        words.join("-").to_lowercase().chars().take(50).collect()
    };
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    names
        .find(|name| !taken(name))
        .expect("the numbers do not end")
}

/// The file's time and size.
type Stamp = Option<(SystemTime, u64)>;
/// Hears the entries after each reading, or `None` if the vault could not be opened.
type Listener = Box<dyn Fn(Option<&[Entry]>) + Send + Sync>;

/// No entry leaves it before the scrubbers know its values.
pub struct VaultCache {
    desk: Desk,
    secrets: Arc<Secrets>,
    on_read: Listener,
    state: tokio::sync::Mutex<State>,
    /// For each secret, the last two one-time codes that were filled.
    codes: parking_lot::Mutex<std::collections::HashMap<String, [String; 2]>>,
}

#[derive(Default)]
struct State {
    /// Of the file as it was last read, or tried.
    stamp: Stamp,
    /// When a call that only needs to scrub may try again, after a read that failed.
    retry_at: Option<Instant>,
    entries: Arc<Vec<Entry>>,
}

impl VaultCache {
    pub(crate) fn new(desk: Desk, secrets: Arc<Secrets>, on_read: Listener) -> Self {
        Self {
            desk,
            secrets,
            codes: Default::default(),
            on_read,
            state: Default::default(),
        }
    }

    /// A vault that could not be opened is tried again each time, since its key store may have been
    /// unlocked.
    pub async fn entries(&self) -> Result<Arc<Vec<Entry>>> {
        self.read(true).await
    }

    /// For work that goes on with a locked vault. A key store that was slow to refuse, as one that
    /// asks a person is, is left alone for a while.
    pub async fn refresh(&self) -> Arc<Vec<Entry>> {
        self.read(false).await.unwrap_or_default()
    }

    async fn read(&self, insist: bool) -> Result<Arc<Vec<Entry>>> {
        let mut state = self.state.lock().await;
        let vault = self.desk.vault();
        let stamp = vault
            .path()
            .metadata()
            .ok()
            .and_then(|file| Some((file.modified().ok()?, file.len())));
        let began = Instant::now();
        if stamp != state.stamp || state.retry_at.is_some_and(|at| insist || at <= began) {
            let read = blocking(move || Ok(vault.entries()?)).await;
            let rest = if began.elapsed() > SLOW_REFUSAL {
                REST
            } else {
                Duration::ZERO
            };
            state.stamp = stamp;
            state.retry_at = read.is_err().then(|| Instant::now() + rest);
            (self.on_read)(read.as_deref().ok());
            state.entries = Arc::new(read?);
            self.secrets.stored(&state.entries);
        }
        Ok(state.entries.clone())
    }

    pub async fn bindings(&self) -> Result<Vec<Binding>> {
        Ok(self
            .entries()
            .await?
            .iter()
            .map(|entry| entry.binding.clone())
            .collect())
    }

    pub async fn edit(
        &self,
        edit: impl FnOnce(Vault) -> std::result::Result<(), marlin_vault::Error> + Send + 'static,
    ) -> Result<()> {
        let vault = self.desk.vault();
        blocking(move || Ok(edit(vault)?)).await?;
        // An edit within the same instant may leave the stamp as it was.
        self.state.lock().await.retry_at = Some(Instant::now());
        self.entries().await.map(drop)
    }

    /// Knows those that the owner has typed or had filled in anywhere, and those that are stored
    /// for this site.
    pub(crate) async fn owners_passwords(&self, site: &str) -> marlin_vault::Scrubber {
        let entries = self.refresh().await;
        let is_on_site = |origin: &String| marlin_policy::site_of(origin).as_deref() == Some(site);
        self.secrets.owners_passwords(
            entries
                .iter()
                .filter(|entry| entry.binding.origins.iter().any(is_on_site)),
        )
    }

    /// For just before a secret answers HTTP authentication. Gives the username.
    pub(crate) fn note_sent<'e>(&self, entry: &'e Entry) -> &'e str {
        let username = entry.binding.username.as_deref().unwrap_or_default();
        self.secrets.sent(username, &entry.password);
        username
    }

    /// For just before a secret goes into a page.
    pub(crate) fn note_filled(&self, secret: &str) {
        self.secrets.filled(secret);
    }

    pub(crate) fn note_code(&self, name: &str, code: &str) {
        let mut codes = self.codes.lock();
        let [earlier, last] = codes.entry(name.to_owned()).or_default();
        *earlier = std::mem::replace(last, code.to_owned());
    }

    /// Most sites take a code only once.
    pub(crate) fn has_repeated_code(&self, name: &str) -> bool {
        let codes = self.codes.lock();
        codes
            .get(name)
            .is_some_and(|[earlier, last]| earlier == last)
    }
}
