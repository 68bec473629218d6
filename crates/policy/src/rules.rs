//! The verdict on an intent.

use crate::wallet::{self, Meaning};
use crate::{Candidate, Deed, Intent, PageFacts, Target, origin_of};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use url::{Host, Url};

/// What an agent may confirm in a wallet by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignPolicy {
    #[default]
    Smart,
    Ask,
    Allow,
}

/// Whether the owner is asked before an extension with reach is installed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExtensionPolicy {
    #[default]
    Ask,
    Allow,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Allow,
    Ask(Question),
    Refuse(Refusal),
}

/// Something that only the owner may allow.
#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// Some of the files are hidden, or outside the caller's working folder.
    Upload {
        files: Vec<PathBuf>,
        origin: String,
        /// Of each file's content as the owner is asked. The engine fills them in.
        digests: Vec<Option<[u8; 32]>>,
    },
    /// Script on a site where the desk may be signed in as the owner.
    Script {
        site: String,
        script: String,
    },
    /// Erasing a site's cookies and storage, so that a secret can go there after an agent's script.
    ClearSite {
        site: String,
    },
    /// A password for a form that is sent to another site, or has these other fields.
    Fill {
        origin: String,
        target: Option<String>,
        fields: Vec<String>,
    },
    /// A one-time code, after the site rejected the one from the stored seed.
    Code {
        origin: String,
    },
    Help(String),
    /// Something beyond reading, as an account that may only read.
    Act {
        account: String,
        origin: String,
        deed: Deed,
    },
    /// A password for a site that has none in the vault, or that rejected the last.
    Credentials {
        origin: String,
        username: Option<String>,
        was_rejected: bool,
    },
    Sign {
        wallet: String,
        meaning: Meaning,
        /// The same if the same is asked again.
        subject: String,
        /// Of this one request or screen.
        fingerprint: String,
    },
    Install(Box<Candidate>),
    RemoveWallet {
        id: String,
        name: String,
    },
}

impl Question {
    /// What a "no" covers. A file is not offered to a site again, alone or in other company.
    pub fn subjects(&self) -> Vec<String> {
        match self {
            Self::Upload { files, origin, .. } => {
                files.iter().map(|file| format!("upload {origin} {}", file.display())).collect()
            }
            Self::Act { origin, deed, .. } => vec![format!("act {origin} {}", deed.summary)],
            Self::Credentials { origin, .. } => vec![format!("credentials {origin}")],
            Self::Fill { origin, target, fields } => {
                vec![format!("fill {origin} {}", target.clone().unwrap_or_else(|| fields.len().to_string()))]
            }
            Self::Code { origin } => vec![format!("code {origin}")],
            Self::ClearSite { site } => vec![format!("clear https://{site}")],
            // That answer is kept with the site.
            Self::Script { .. } => Vec::new(),
            Self::Sign { subject, .. } => vec![format!("sign {subject}")],
            Self::Install(new) => vec![format!("install {} {}", new.id, new.version)],
            Self::RemoveWallet { id, .. } => vec![format!("remove {id}")],
            Self::Help(message) => vec![format!("help {message}")],
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("tools do not work on {0}: pages; navigate to an http or https address")]
    Scheme(String),
    #[error("tools open file: pages only in folders that the owner has listed in the fileFolders setting")]
    LocalFile,
    #[error("tools cannot reach Marlin's console, which is the owner's")]
    Console,
    #[error(
        "script may not run while a page of this site holds or shows a password, also in its address or its storage; \
        navigate away from it, or close its tab"
    )]
    ScriptNearPassword,
    #[error("the owner has said no to script on {0}; use the other tools, or ask them to run `marlin site forget {0}`")]
    ScriptDeclined(String),
    #[error("the secret is bound to {}, and this field is in {found}; do not try it elsewhere", .bound.join(", "))]
    WrongOrigin { bound: Vec<String>, found: String },
    #[error(
        "script from evaluate may still live on {site}, in {}; close that site's other tabs, reload this one, and fill again",
        .tabs.join(", ")
    )]
    SecretNearScript { site: String, tabs: Vec<String> },
    #[error(
        "a secret goes only into a page that the site's server sent, and script made this one; navigate to the sign-in page"
    )]
    NotServed,
    #[error("this text shows a secret, so it cannot be edited or dragged in part; replace all of it with type")]
    PartOfSecret,
    #[error(
        "{0:?} holds a password or a token of this desk's, or is an archive that cannot be searched, so no page gets it; ask the owner to send it"
    )]
    SecretInFile(PathBuf),
    #[error(
        "a password goes only into a password field, and a code only into a one-time-code field; choose another ref"
    )]
    WrongField,
    #[error("no secret is filled while a raw DevTools client is attached; ask the owner to disconnect it")]
    RawClient,
    #[error("{0:?} belongs to Marlin; of its files only single downloads and captures can be used")]
    DeskFile(PathBuf),
    #[error("tools work only on extensions that were installed through Marlin; extensions lists them")]
    UnknownExtension,
    #[error("script does not run on an extension's page; use the other tools")]
    ScriptInExtension,
    #[error("a wallet's script, console and requests are closed to tools; use its page")]
    WalletInternals,
    #[error("tools open only a wallet's own pages and their harmless screens; use open_extension with no page")]
    WalletAddress,
    #[error("a wallet's password goes only into its unlock and create-password fields; use unlock_extension")]
    WalletPassword,
    #[error("this screen shows a recovery phrase or a key, which is for the owner alone; leave it, or use ask_human")]
    WalletKeys,
    #[error("on a wallet's request, only its confirming and rejecting buttons work; click one of them")]
    WalletRequest,
    #[error("this page holds a wallet's frame, which takes no input from tools; use a ref outside it")]
    WalletFrame,
    #[error("only a current package from the Web Store, or the owner, can install under a wallet's ID")]
    WalletId,
    #[error("a secret is bound to that extension's ID, so only a signed package, or the owner, can install under it")]
    SecretsId,
}

/// All paths are absolute, with links resolved.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// The folder that holds every desk.
    pub home: PathBuf,
    pub user_home: PathBuf,
    /// This desk's downloads and captures.
    pub outputs: Vec<PathBuf>,
    /// Where the owner allows `file:` pages.
    pub file_folders: Vec<PathBuf>,
    /// Where this desk serves its console.
    pub port: u16,
    /// The IDs of the extensions whose pages tools may use.
    pub extensions: Vec<String>,
    pub sign_policy: SignPolicy,
    pub extension_policy: ExtensionPolicy,
}

impl Rules {
    pub fn decide(&self, intent: &Intent, page: Option<&PageFacts>) -> Verdict {
        self.weigh(intent, page).unwrap_or_else(Verdict::Refuse)
    }

    fn weigh(&self, intent: &Intent, page: Option<&PageFacts>) -> Result<Verdict, Refusal> {
        match (intent, page) {
            (Intent::Visit(url), _) => self.check_address(url)?,
            (Intent::Arrange, _) | (_, None) => {}
            (_, Some(page)) => self.check_address(&page.url)?,
        }
        if let Some(PageFacts { wallet: Some(wallet), deed, .. }) = page
            && let question @ Verdict::Ask(_) = wallet::weigh(intent, wallet, deed, self.sign_policy)?
        {
            // No card for a screen says which files would go.
            return if matches!(intent, Intent::Upload { .. }) { Err(Refusal::WalletRequest) } else { Ok(question) };
        }
        let verdict = match (intent, page) {
            (_, Some(page)) if page.near_wallet_frame && goes_beyond_reading(intent, Target::Other) => {
                return Err(Refusal::WalletFrame);
            }
            (Intent::RunScript, Some(page))
                if page.wallet.is_none() && page.origin.starts_with("chrome-extension:") =>
            {
                return Err(Refusal::ScriptInExtension);
            }
            (Intent::Install(new), _) => self.weigh_install(new)?,
            (Intent::Uninstall { id, name, is_wallet: true }, _) => {
                Verdict::Ask(Question::RemoveWallet { id: id.clone(), name: name.clone() })
            }
            (Intent::RunScript, None) => return Err(Refusal::ScriptNearPassword),
            (Intent::RunScript, Some(page)) => page.script.weigh_script(&page.deed.details)?,
            (Intent::FillSecret { origins }, _) if page.is_none_or(|page| !origins.contains(&page.origin)) => {
                let found = page.map(|page| page.origin.clone()).filter(|origin| origin != "://");
                return Err(Refusal::WrongOrigin {
                    bound: origins.clone(),
                    found: found.unwrap_or("a page with no origin".into()),
                });
            }
            (Intent::FillSecret { .. }, Some(page)) if page.near_raw_client => return Err(Refusal::RawClient),
            (Intent::FillSecret { origins }, Some(page)) => match page.script.weigh_fill()? {
                Verdict::Allow => page.form.question(&page.origin, origins).map_or(Verdict::Allow, Verdict::Ask),
                other => other,
            },
            (Intent::Upload { files, working_folder }, _) => {
                self.weigh_upload(files, working_folder.as_deref(), page)?
            }
            (Intent::AskOwner(message), _) => Verdict::Ask(Question::Help(message.clone())),
            _ => Verdict::Allow,
        };
        Ok(match page.and_then(|page| Some((page, page.read_only_account.clone()?))) {
            Some((page, account)) if verdict == Verdict::Allow && goes_beyond_reading(intent, page.target) => {
                Verdict::Ask(Question::Act { account, origin: origin_of(&page.frame), deed: page.deed.clone() })
            }
            _ => verdict,
        })
    }

    /// Lists what is allowed, since browsers keep adding schemes of their own.
    pub fn check_address(&self, url: &Url) -> Result<(), Refusal> {
        match url.scheme() {
            "http" if self.is_console(url) => Err(Refusal::Console),
            "http" | "https" | "data" => Ok(()),
            "about" if matches!(url.path(), "blank" | "srcdoc") => Ok(()),
            "blob" if url.path().starts_with("http") || url.path().starts_with("null/") => Ok(()),
            "chrome-extension" if self.extensions.iter().any(|id| url.host_str() == Some(id)) => Ok(()),
            "chrome-extension" => Err(Refusal::UnknownExtension),
            "file" => match url.to_file_path() {
                Ok(path) if within(&path, &self.file_folders) && !self.is_desk_file(&path) => Ok(()),
                _ => Err(Refusal::LocalFile),
            },
            scheme => Err(Refusal::Scheme(scheme.chars().take(40).collect())),
        }
    }

    /// Anything on this desk's port, and the console's pages on any other, where another desk may be.
    fn is_console(&self, url: &Url) -> bool {
        let is_local = match url.host() {
            Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
            None => false,
        };
        is_local && (url.port_or_known_default() == Some(self.port) || matches!(url.path(), "/ctl" | "/view"))
    }

    fn weigh_upload(
        &self,
        files: &[PathBuf],
        working_folder: Option<&Path>,
        page: Option<&PageFacts>,
    ) -> Result<Verdict, Refusal> {
        files.iter().try_for_each(|file| self.check_source(file))?;
        if files.iter().all(|file| self.is_at_hand(file, working_folder)) {
            return Ok(Verdict::Allow);
        }
        Ok(Verdict::Ask(Question::Upload {
            files: files.to_vec(),
            digests: Vec::new(),
            origin: page.map(|page| origin_of(&page.frame)).unwrap_or_default(),
        }))
    }

    /// A folder that holds the desks is as much Marlin's as one inside them. As an extension, the downloads folder
    /// could read each download, also one that holds a secret.
    pub fn check_source(&self, path: &Path) -> Result<(), Refusal> {
        if self.is_desk_file(path) || self.outputs.iter().chain([&self.home]).any(|own| own.starts_with(path)) {
            Err(Refusal::DeskFile(path.to_owned()))
        } else {
            Ok(())
        }
    }

    /// Whether a caller may use a file without asking.
    pub(crate) fn is_at_hand(&self, file: &Path, working_folder: Option<&Path>) -> bool {
        // A caller that was started in the user's home folder or above it has not chosen a place to work.
        let is_in_work =
            working_folder.is_some_and(|folder| !self.user_home.starts_with(folder) && file.starts_with(folder));
        within(file, &self.outputs) || is_in_work && !file.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
    }

    fn is_desk_file(&self, path: &Path) -> bool {
        path.starts_with(&self.home) && !within(path, &self.outputs)
    }
}

fn goes_beyond_reading(intent: &Intent, target: Target) -> bool {
    match intent {
        Intent::Click => target == Target::Other,
        Intent::Type => target != Target::SignInField,
        Intent::Input | Intent::RunScript | Intent::Upload { .. } => true,
        Intent::Arrange | Intent::Visit(_) | Intent::Read | Intent::Inspect | Intent::Browse => false,
        Intent::Install(_) | Intent::Uninstall { .. } => false,
        Intent::SignIn | Intent::FillSecret { .. } | Intent::AskOwner(_) => false,
    }
}

fn within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

// The paths in these tests are absolute only on Unix.
#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::parse_address;
    use proptest::prelude::*;

    fn rules() -> Rules {
        Rules {
            home: "/u/marlin".into(),
            user_home: "/u".into(),
            outputs: vec!["/u/marlin/downloads".into()],
            file_folders: vec!["/u/site".into(), "/u/marlin".into()],
            port: 47615,
            ..Rules::default()
        }
    }

    fn facts(address: &str) -> PageFacts {
        let url: Url = address.parse().unwrap();
        let (target, read_only_account, deed, script) = Default::default();
        PageFacts {
            frame: url.clone(),
            origin: origin_of(&url),
            url,
            target,
            read_only_account,
            deed,
            script,
            form: Default::default(),
            near_raw_client: false,
            wallet: None,
            near_wallet_frame: false,
        }
    }

    fn allows(typed: &str) -> bool {
        parse_address(typed).is_ok_and(|url| rules().decide(&Intent::Visit(url), None) == Verdict::Allow)
    }

    fn upload(file: &str, working_folder: &str) -> Verdict {
        let intent = Intent::Upload { files: vec![file.into()], working_folder: Some(working_folder.into()) };
        rules().decide(&intent, None)
    }

    #[test]
    fn files_open_only_in_listed_folders_and_never_in_a_desk() {
        assert!(allows("file:///u/site/a.html"));
        for typed in
            ["file:///u/site2/a", "file:///u/site/%2e%2e/b", "file:///u/marlin/state.json", "file://x/u/site/a"]
        {
            assert!(!allows(typed), "{typed}");
        }
    }

    #[test]
    fn a_refused_page_cannot_be_read_but_can_be_left() {
        let page = facts("chrome://settings");
        assert_eq!(rules().decide(&Intent::Read, Some(&page)), Verdict::Refuse(Refusal::Scheme("chrome".into())));
        assert_eq!(rules().decide(&Intent::Visit("about:blank".parse().unwrap()), Some(&page)), Verdict::Allow);
        assert!(!allows("about:settings"));
    }

    #[test]
    fn no_name_for_this_machine_opens_a_console() {
        for host in
            ["127.0.0.1", "LOCALHOST.", "a.localhost", "2130706433", "0x7f.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"]
        {
            assert!(
                !allows(&format!("http://{host}:47615/health")) && !allows(&format!("http://{host}:9/./ctl?x")),
                "{host}"
            );
            assert!(allows(&format!("http://{host}:3000/")), "{host}");
        }
        assert!(allows("http://example.org:47615/ctl"));
    }

    #[test]
    fn uploads_come_from_the_working_folder_or_from_downloads() {
        assert_eq!(upload("/u/work/a.txt", "/u/work"), Verdict::Allow);
        assert_eq!(upload("/u/marlin/downloads/a.txt", "/u/work"), Verdict::Allow);
        assert!(matches!(upload("/u/marlin/state.json", "/u"), Verdict::Refuse(_)));
        for (file, folder) in
            [("/u/a", "/u"), ("/u/w/.env", "/u/w"), ("/u/.ssh/id", "/u/.ssh"), ("/u/w2/a", "/u/w"), ("/etc/a", "/")]
        {
            assert!(matches!(upload(file, folder), Verdict::Ask(_)), "{file} from {folder}");
        }
    }

    proptest! {
        #[test]
        fn a_secret_goes_to_its_exact_origin_only(address in "https?://(a\\.|x)?shop\\.example(\\.|\\.x|:443|:80|:8443|@x)?/") {
            let intent = Intent::FillSecret { origins: vec!["https://shop.example".into()] };
            let is_allowed = rules().decide(&intent, Some(&facts(&address))) == Verdict::Allow;
            prop_assert_eq!(is_allowed, matches!(&*address, "https://shop.example/" | "https://shop.example:443/"));
        }

        #[test]
        fn no_spelling_opens_a_refused_scheme(
            typed in "[ \t\n\x01]{0,2}(?i:file|java\t?script|view-source|devtools|chrome|edge|brave):/{0,3}[a-z/.:]{0,12}",
        ) {
            let opened = parse_address(&typed).ok().filter(|_| allows(&typed));
            prop_assert!(opened.is_none_or(|url| url.scheme().starts_with("http")));
        }
    }
}
