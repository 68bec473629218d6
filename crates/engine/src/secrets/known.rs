//! The passwords and tokens that replies are scrubbed of. They are kept in memory only.

use marlin_browser::{Cookie, Tab, TabId, Traffic};
use marlin_vault::{Entry, Scrubber, tokens};
use parking_lot::Mutex;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use url::Url;

/// Of agents' own passwords, and apart from those, of the owner's. Each keystroke of a call of its
/// own makes one.
const MOST_TYPED: usize = 5000;
/// The newest passwords have a finder of their own, so that a keystroke does not rebuild that of
/// all the others.
const MOST_RECENT: usize = 100;
const MOST_FOUND: usize = 40;
const MOST_TOKENS: usize = 100;
const MOST_SITES: usize = 100;
const LONGEST: usize = 1024;
/// The shortest secrets that are scrubbed. The owner has vouched for stored ones.
const SHORTEST_TYPED: usize = 6;
const SHORTEST_STORED: usize = 4;

/// Whatever it has learnt, every scrubber that it gives from then on hides.
#[derive(Default)]
pub(crate) struct Secrets(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// Built once for each reading of the vault, since that can have thousands of entries.
    stored: Scrubber,
    /// Those of the stored secrets, which `secrets` lists. A password may be the same.
    usernames: Vec<String>,
    /// What the owner typed and what was filled in. Nothing that an agent does pushes these out.
    owners: Typed,
    agents: Typed,
    tabs: HashMap<TabId, InTab>,
    /// The tokens that tabs have seen while they were on each site. The site that was used last
    /// comes last.
    sites: VecDeque<(String, VecDeque<String>)>,
    passwords: Option<Arc<Scrubber>>,
}

#[derive(Default)]
struct Typed {
    all: VecDeque<String>,
    /// It knows all but the last `recent`.
    settled: Scrubber,
    recent: usize,
    /// No call has begun since the last keystroke, so that keystroke's content has been seen by
    /// nobody.
    is_typing: bool,
}

/// What counts in one tab alone, or a page could blot out another's words.
#[derive(Default)]
struct InTab {
    /// What pages put into their own password fields.
    found: VecDeque<String>,
    tokens: VecDeque<String>,
    /// Those that its site has yet to be told of.
    new_tokens: Vec<String>,
    site: Option<String>,
    shows_data: bool,
    scrubber: Option<Arc<Scrubber>>,
}

pub(crate) fn is_cookie_of(cookie: &Cookie, site: &str) -> bool {
    marlin_policy::site_of(&format!("http://{}", cookie.domain.trim_start_matches('.'))).as_deref()
        == Some(site)
}

/// A one-time code is spent, and six digits turn up by chance.
fn is_code(secret: &str) -> bool {
    secret.len() <= 8 && secret.parse::<u32>().is_ok()
}

/// Returns whether the secret is new. One that is met again is the last to be pushed out.
fn keep(list: &mut VecDeque<String>, most: usize, secret: &str) -> bool {
    let known = list
        .iter()
        .position(|other| other == secret)
        .and_then(|index| list.remove(index));
    let is_new = known.is_none();
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push_back(known.unwrap_or_else(|| secret.to_owned()));
    is_new
}

impl Typed {
    /// Within one run of typing only the last content is kept, since the start of a password is
    /// often an ordinary word.
    fn add(&mut self, content: &str) {
        if self.is_typing
            && self
                .all
                .pop_back_if(|earlier| content.starts_with(earlier.as_str()))
                .is_some()
        {
            self.recent -= 1;
        }
        self.is_typing = content.len() <= LONGEST && !self.all.iter().any(|other| other == content);
        if !self.is_typing {
            return;
        } else if self.recent == MOST_RECENT {
            self.all.drain(..self.all.len().saturating_sub(MOST_TYPED));
            self.settled = Scrubber::new(&self.all, SHORTEST_TYPED);
            self.recent = 0;
        }
        self.all.push_back(content.to_owned());
        self.recent += 1;
    }

    fn scrubber(&self) -> Scrubber {
        Scrubber::new(self.all.iter().rev().take(self.recent), SHORTEST_TYPED).and(&self.settled)
    }
}

impl InTab {
    fn learn(&mut self, token: &str) {
        if keep(&mut self.tokens, MOST_TOKENS, token) {
            self.new_tokens.push(token.to_owned());
            self.scrubber = None;
        }
    }

    fn learn_if_named(&mut self, name: &str, value: &str) {
        if tokens::is_worth_keeping(name, value) {
            self.learn(value);
        }
    }

    fn learn_header(&mut self, name: &str, value: &str) {
        if !name.eq_ignore_ascii_case("set-cookie") {
            // The last word, as after "Bearer".
            return self.learn_if_named(name, value.rsplit(' ').next().unwrap_or_default());
        }
        for line in value.lines() {
            let Some((name, value)) = line.split(';').next().and_then(|pair| pair.split_once('='))
            else {
                continue;
            };
            self.learn_cookie(name, value, line.to_ascii_lowercase().contains("httponly"));
        }
    }

    fn learn_cookie(&mut self, name: &str, value: &str, http_only: bool) {
        let value = value.trim().trim_matches('"');
        if tokens::is_session_cookie(name, value, http_only) {
            self.learn(value);
        }
    }
}

impl Known {
    fn forget_scrubbers(&mut self) {
        self.passwords = None;
        for in_tab in self.tabs.values_mut() {
            in_tab.scrubber = None;
        }
    }

    fn end_of_typing(&mut self) {
        self.owners.is_typing = false;
        self.agents.is_typing = false;
    }

    /// A site's other tabs, and its later ones, show what the same session holds.
    fn share_tokens(&mut self, tab: TabId) {
        let Some(in_tab) = self
            .tabs
            .get_mut(&tab)
            .filter(|in_tab| !in_tab.new_tokens.is_empty())
        else {
            return;
        };
        let Some(site) = in_tab.site.clone() else {
            return;
        };
        let known = self
            .sites
            .iter()
            .position(|(other, _)| *other == site)
            .and_then(|index| self.sites.remove(index));
        let mut tokens = known.map(|(_, tokens)| tokens).unwrap_or_default();
        for token in in_tab.new_tokens.drain(..) {
            keep(&mut tokens, MOST_TOKENS, &token);
        }
        for other in self
            .tabs
            .values_mut()
            .filter(|other| other.site.as_ref() == Some(&site))
        {
            other.scrubber = None;
        }
        self.sites
            .drain(..(self.sites.len() + 1).saturating_sub(MOST_SITES));
        self.sites.push_back((site, tokens));
    }

    fn scrubber(&mut self, tab: Option<TabId>) -> Arc<Scrubber> {
        let build = || {
            Arc::new(
                self.owners
                    .scrubber()
                    .and(&self.agents.scrubber())
                    .and(&self.stored),
            )
        };
        let passwords = self.passwords.get_or_insert_with(build);
        let Some(in_tab) = tab.and_then(|tab| self.tabs.get_mut(&tab)) else {
            return passwords.clone();
        };
        let build = || {
            let of_site = self
                .sites
                .iter()
                .filter(|(site, _)| Some(site) == in_tab.site.as_ref())
                .flat_map(|(_, tokens)| tokens);
            let known = Scrubber::new(&in_tab.found, SHORTEST_TYPED)
                .and(&Scrubber::of_tokens(in_tab.tokens.iter().chain(of_site)))
                .and(passwords);
            Arc::new(if in_tab.shows_data {
                known.and_by_form()
            } else {
                known
            })
        };
        in_tab.scrubber.get_or_insert_with(build).clone()
    }
}

/// Learning.
impl Secrets {
    /// Takes a password field's content after each keystroke.
    pub fn typed(&self, content: &str, by_agent: bool) {
        let known = &mut *self.0.lock();
        let typed = if by_agent {
            &mut known.agents
        } else {
            &mut known.owners
        };
        typed.add(content);
        known.forget_scrubbers();
    }

    pub fn end_of_typing(&self) {
        self.0.lock().end_of_typing();
    }

    /// Takes all that the vault holds.
    pub fn stored(&self, entries: &[Entry]) {
        let stored = Scrubber::new(entries.iter().flat_map(Entry::values), SHORTEST_STORED);
        let mut known = self.0.lock();
        known.stored = stored;
        known.usernames = entries
            .iter()
            .filter_map(|entry| entry.binding.username.clone())
            .collect();
        known.forget_scrubbers();
    }

    /// A secret that has been filled in stays known even if the owner removes it from the vault.
    pub fn filled(&self, secret: &str) {
        let mut known = self.0.lock();
        known.end_of_typing();
        known.owners.add(secret);
        known.end_of_typing();
        known.forget_scrubbers();
    }

    /// For HTTP authentication. Its header holds the two joined and encoded, and is hidden whole.
    pub fn sent(&self, username: &str, password: &str) {
        self.filled(password);
        self.filled(&format!("{username}:{password}"));
    }

    /// Takes what a page has put into one of its own password fields.
    pub fn found(&self, tab: TabId, content: &str) {
        let mut known = self.0.lock();
        let in_tab = known.tabs.entry(tab).or_default();
        if content.len() <= LONGEST && keep(&mut in_tab.found, MOST_FOUND, content) {
            in_tab.scrubber = None;
        }
    }

    /// Learns the tokens in what a tab sends and gets.
    pub fn saw(&self, tab: TabId, traffic: &Traffic) {
        let mut known = self.0.lock();
        let in_tab = known.tabs.entry(tab).or_default();
        match traffic {
            Traffic::Address(address) => {
                let Ok(url) = Url::parse(address) else { return };
                let in_fragment =
                    url::form_urlencoded::parse(url.fragment().unwrap_or_default().as_bytes());
                for (name, value) in url.query_pairs().chain(in_fragment) {
                    in_tab.learn_if_named(&name, &value);
                }
            }
            Traffic::Headers(headers) => {
                for (name, value) in headers {
                    in_tab.learn_header(name, value);
                }
            }
            Traffic::Message(text) => {
                for (name, value) in tokens::named_in(text) {
                    in_tab.learn_if_named(name, value);
                }
            }
            Traffic::Cookies(cookies) => {
                for cookie in cookies {
                    in_tab.learn_cookie(&cookie.name, &cookie.value, cookie.http_only);
                }
            }
            Traffic::Page { address, is_data } => {
                let site = marlin_policy::site_of(address);
                if site != in_tab.site || *is_data != in_tab.shows_data {
                    in_tab.site = site;
                    in_tab.shows_data = *is_data;
                    in_tab.scrubber = None;
                }
            }
        }
        known.share_tokens(tab);
    }

    /// A restored tab has loaded its page before any of its traffic could be heard.
    pub fn saw_restored(&self, tab: TabId, address: String, jar: &[Cookie]) {
        let Some(site) = marlin_policy::site_of(&address) else {
            return;
        };
        self.saw(
            tab,
            &Traffic::Page {
                address: address.clone(),
                is_data: false,
            },
        );
        self.saw(tab, &Traffic::Address(address));
        self.saw(
            tab,
            &Traffic::Cookies(
                jar.iter()
                    .filter(|cookie| is_cookie_of(cookie, &site))
                    .cloned()
                    .collect(),
            ),
        );
    }

    /// Learns the tokens among a document's cookies and stored entries.
    pub fn saw_stored(&self, tab: TabId, items: &[String]) {
        let mut known = self.0.lock();
        let in_tab = known.tabs.entry(tab).or_default();
        for item in items {
            let Some((store, entry)) = item.split_once(' ') else {
                continue;
            };
            if store == "state" {
                continue;
            }
            let Some((name, value)) = entry.split_once('=') else {
                continue;
            };
            in_tab.learn_if_named(name, value.trim_matches('"'));
            for span in tokens::find(value) {
                in_tab.learn_if_named("token", &value[span]);
            }
        }
        known.share_tokens(tab);
    }

    pub fn forget_tab(&self, tab: TabId) {
        self.0.lock().tabs.remove(&tab);
    }

    pub fn forget_tabs(&self) {
        self.0.lock().tabs.clear();
    }
}

/// Scrubbing.
impl Secrets {
    /// Knows all passwords, and with a tab, the tokens of that tab and its site.
    pub fn scrubber(&self, tab: Option<TabId>) -> Arc<Scrubber> {
        self.0.lock().scrubber(tab)
    }

    /// Knows passwords, and no tokens.
    pub fn passwords_in(&self, tab: Option<TabId>) -> Scrubber {
        let mut known = self.0.lock();
        let found = tab
            .and_then(|tab| known.tabs.get(&tab))
            .into_iter()
            .flat_map(|in_tab| &in_tab.found);
        Scrubber::new(found, SHORTEST_TYPED).and(&known.scrubber(None))
    }

    /// Knows the passwords, and the tokens of every site. It takes a while to build.
    pub fn of_all_sites(&self, jar: &[Cookie]) -> Scrubber {
        let sessions = jar.iter().filter(|cookie| {
            tokens::is_session_cookie(&cookie.name, &cookie.value, cookie.http_only)
        });
        let seen: Vec<_> = self
            .0
            .lock()
            .sites
            .iter()
            .flat_map(|(_, tokens)| tokens.clone())
            .collect();
        Scrubber::of_tokens(seen.iter().chain(sessions.map(|cookie| &cookie.value)))
            .and(&self.scrubber(None))
    }

    /// Knows what an agent's script must never see: the owner's passwords, and these stored ones.
    pub fn owners_passwords<'e>(&self, stored: impl Iterator<Item = &'e Entry>) -> Scrubber {
        let known = self.0.lock();

        let typed = known.owners.all.iter().filter(|typed| !is_code(typed));
        Scrubber::new(typed, SHORTEST_TYPED).and(&Scrubber::new(
            stored.flat_map(Entry::values),
            SHORTEST_STORED,
        ))
    }

    /// Whether a text that is scrubbed would tell an agent nothing.
    pub fn is_known_to_agents(&self, text: &str) -> bool {
        let known = self.0.lock();
        let is_same = |other: &String| other.eq_ignore_ascii_case(text);
        let is_stored = !known.stored.find(text).is_empty();
        known.usernames.iter().any(is_same)
            || !is_stored && (is_code(text) || known.agents.all.iter().any(is_same))
    }

    /// A tab's address, without secrets and without what looks like a token.
    pub fn address_of(&self, tab: &Tab) -> String {
        self.scrubber(Some(tab.id)).scrub_address(&tab.url())
    }

    /// The browser's title for a page with none is its address.
    pub fn title_of(&self, tab: &Tab) -> String {
        Scrubber::clone(&self.scrubber(Some(tab.id)))
            .and_by_form()
            .scrub(&tab.title())
            .into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hides(secrets: &Secrets, tab: u64, text: &str) -> bool {
        !secrets
            .scrubber(Some(TabId(tab)))
            .scrub(text)
            .contains(text)
    }

    #[test]
    fn more_typing_pushes_no_password_out() {
        let secrets = Secrets::default();
        secrets.typed("the owner's own", false);
        secrets.typed("an agent's first", true);
        for number in 0..600 {
            secrets.end_of_typing();
            secrets.typed(&format!("{number}-flood"), true);
        }
        assert!(
            ["the owner's own", "an agent's first", "599-flood"]
                .iter()
                .all(|text| hides(&secrets, 1, text))
        );
    }

    #[test]
    fn the_start_of_a_password_is_not_kept() {
        let secrets = Secrets::default();
        for content in ["garden", "garden-", "garden-7"].iter() {
            secrets.typed(content, true);
        }
        assert!(hides(&secrets, 1, "garden-7") && !hides(&secrets, 1, "garden"));
    }

    #[test]
    fn a_token_is_hidden_in_the_tabs_of_its_own_site_alone() {
        let secrets = Secrets::default();
        for (tab, address) in [
            (1, "https://shop.example"),
            (2, "https://other.example"),
            (3, "https://m.shop.example"),
        ] {
            secrets.saw(
                TabId(tab),
                &Traffic::Page {
                    address: address.into(),
                    is_data: false,
                },
            );
        }
        let headers = [(
            "Set-Cookie".into(),
            "lang=en-US\nsid=ab12cd34ef; HttpOnly".into(),
        )];
        secrets.saw(TabId(1), &Traffic::Headers(headers.into()));
        assert!(hides(&secrets, 1, "ab12cd34ef") && hides(&secrets, 3, "ab12cd34ef"));
        assert!(!hides(&secrets, 1, "en-US") && !hides(&secrets, 2, "ab12cd34ef"));
    }
}
