//! The verdict on an intent.

use crate::{
    Candidate, ExtensionPolicy, Intent, PageFacts, Principal, Question, Refusal, SignPolicy,
    Target, Verdict, origin_of, wallet,
};
use std::path::{Path, PathBuf};
use url::{Host, Url};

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
    pub fn decide(
        &self,
        principal: &Principal,
        intent: &Intent,
        page: Option<&PageFacts>,
    ) -> Verdict {
        self.weigh(principal, intent, page)
            .unwrap_or_else(Verdict::Refuse)
    }

    fn weigh(
        &self,
        principal: &Principal,
        intent: &Intent,
        page: Option<&PageFacts>,
    ) -> Result<Verdict, Refusal> {
        match (intent, page) {
            (Intent::Visit(url), _) => self.check_address(url)?,
            (Intent::Arrange, _) | (_, None) => {}
            (_, Some(page)) => self.check_address(&page.url)?,
        }
        // No card for a wallet's screen says what the page would get.
        if let Intent::Permit {
            origin,
            purpose,
            is_lasting,
        } = intent
        {
            return Ok(Verdict::Ask(Question::Permission {
                origin: origin.clone(),
                purpose,
                is_lasting: *is_lasting,
            }));
        }
        if let Some(PageFacts {
            wallet: Some(wallet),
            action,
            ..
        }) = page
            && let question @ Verdict::Ask(_) =
                wallet::weigh(intent, wallet, action, self.sign_policy)?
        {
            // No card for a screen says which files would go.
            return if matches!(intent, Intent::Upload { .. }) {
                Err(Refusal::WalletRequest)
            } else {
                Ok(question)
            };
        }
        let verdict = match (intent, page) {
            (_, Some(page))
                if page.near_wallet_frame && goes_beyond_reading(intent, Target::Other) =>
            {
                return Err(Refusal::WalletFrame);
            }
            (Intent::RunScript, Some(page))
                if page.wallet.is_none() && page.origin.starts_with("chrome-extension:") =>
            {
                return Err(Refusal::ScriptInExtension);
            }
            (_, Some(page)) if page.secret_in_editor => Verdict::Ask(Question::Edit {
                origin: origin_of(&page.url),
            }),
            (Intent::Install(new), _) => self.weigh_install(principal, new)?,
            (
                Intent::Uninstall {
                    id,
                    name,
                    is_wallet: true,
                },
                _,
            ) => Verdict::Ask(Question::RemoveWallet {
                id: id.clone(),
                name: name.clone(),
            }),
            (Intent::RunScript, None) => return Err(Refusal::ScriptNearPassword),
            (Intent::RunScript, Some(page)) => page.script.weigh_script(&page.action.details)?,
            (Intent::FillSecret { origins }, _)
                if page.is_none_or(|page| !origins.contains(&page.origin)) =>
            {
                let found = page
                    .map(|page| page.origin.clone())
                    .filter(|origin| origin != "://");
                return Err(Refusal::WrongOrigin {
                    bound: origins.clone(),
                    found: found.unwrap_or("a page with no origin".into()),
                });
            }
            (Intent::FillSecret { .. }, Some(page)) if page.near_raw_client => {
                return Err(Refusal::RawClient);
            }
            (Intent::FillSecret { origins }, Some(page)) => match page.script.weigh_fill()? {
                Verdict::Allow => page
                    .form
                    .question(&page.origin, origins)
                    .map_or(Verdict::Allow, Verdict::Ask),
                other => other,
            },
            (Intent::Upload { files }, _) => {
                self.weigh_upload(files, principal.working_folder(), page)?
            }
            (Intent::Trust(certificate), _) => Verdict::Ask(Question::Trust(certificate.clone())),
            (Intent::AskOwner(message), _) => Verdict::Ask(Question::Help(message.clone())),
            _ => Verdict::Allow,
        };
        Ok(
            match page.and_then(|page| Some((page, page.read_only_account.clone()?))) {
                Some((page, account))
                    if verdict == Verdict::Allow && goes_beyond_reading(intent, page.target) =>
                {
                    Verdict::Ask(Question::Act {
                        account,
                        origin: origin_of(&page.frame),
                        action: page.action.clone(),
                    })
                }
                _ => verdict,
            },
        )
    }

    /// Lists what is allowed, since browsers keep adding schemes of their own.
    pub fn check_address(&self, url: &Url) -> Result<(), Refusal> {
        match url.scheme() {
            "http" if self.is_console(url) => Err(Refusal::Console),
            "http" | "https" | "data" => Ok(()),
            "about" if matches!(url.path(), "blank" | "srcdoc") => Ok(()),
            "blob" if url.path().starts_with("http") || url.path().starts_with("null/") => Ok(()),
            "chrome-extension" if self.extensions.iter().any(|id| url.host_str() == Some(id)) => {
                Ok(())
            }
            "chrome-extension" => Err(Refusal::UnknownExtension),
            "file" => match url.to_file_path() {
                Ok(path) if within(&path, &self.file_folders) && !self.is_desk_file(&path) => {
                    Ok(())
                }
                _ => Err(Refusal::LocalFile),
            },
            scheme => Err(Refusal::Scheme(scheme.chars().take(40).collect())),
        }
    }

    /// Anything on this desk's port, and the console's pages on any other, where another desk may
    /// be.
    fn is_console(&self, url: &Url) -> bool {
        let is_local = match url.host() {
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
            }
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => {
                address.to_canonical().is_loopback() || address.is_unspecified()
            }
            None => false,
        };
        is_local
            && (url.port_or_known_default() == Some(self.port)
                || matches!(url.path(), "/ctl" | "/view"))
    }

    /// An extension is code.
    fn weigh_install(&self, principal: &Principal, new: &Candidate) -> Result<Verdict, Refusal> {
        let old = new.replaces.as_ref();
        let takes_wallet = new.has_known_wallets_id || old.is_some_and(|old| old.is_wallet);
        if takes_wallet && !new.is_store_signed
            || old.is_some_and(|old| old.is_wallet && old.is_newer)
        {
            return Err(Refusal::WalletId);
        }
        if new.has_secret && !new.is_signed {
            return Err(Refusal::SecretsId);
        }
        let takes_data = !new.is_signed && old.is_some_and(|old| old.path != new.path);
        let is_harmless = new.reach.is_empty() && !takes_data;
        let is_at_hand = new
            .path
            .as_ref()
            .is_none_or(|path| self.is_at_hand(path, principal.working_folder()));
        let is_trusted = new.has_known_wallets_id
            || is_harmless
            || self.extension_policy == ExtensionPolicy::Allow;
        Ok(if is_trusted && is_at_hand {
            Verdict::Allow
        } else {
            Verdict::Ask(Question::Install(new.clone().into()))
        })
    }

    fn weigh_upload(
        &self,
        files: &[PathBuf],
        working_folder: Option<&Path>,
        page: Option<&PageFacts>,
    ) -> Result<Verdict, Refusal> {
        files.iter().try_for_each(|file| self.check_source(file))?;
        if files
            .iter()
            .all(|file| self.is_at_hand(file, working_folder))
        {
            return Ok(Verdict::Allow);
        }
        Ok(Verdict::Ask(Question::Upload {
            files: files.to_vec(),
            digests: Vec::new(),
            origin: page.map(|page| origin_of(&page.frame)).unwrap_or_default(),
        }))
    }

    /// A folder that holds the desks is as much Marlin's as one inside them. As an extension, the
    /// downloads folder could read each download, also one that holds a secret.
    pub fn check_source(&self, path: &Path) -> Result<(), Refusal> {
        if self.is_desk_file(path)
            || self
                .outputs
                .iter()
                .chain([&self.home])
                .any(|own| own.starts_with(path))
        {
            Err(Refusal::DeskFile(path.to_owned()))
        } else {
            Ok(())
        }
    }

    /// Whether a caller may use a file without asking.
    fn is_at_hand(&self, file: &Path, working_folder: Option<&Path>) -> bool {
        // A caller that was started in the user's home folder or above it has not chosen a place to
        // work.
        let is_in_work = working_folder
            .is_some_and(|folder| !self.user_home.starts_with(folder) && file.starts_with(folder));
        within(file, &self.outputs)
            || is_in_work
                && !file
                    .iter()
                    .any(|part| part.as_encoded_bytes().starts_with(b"."))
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
        Intent::Arrange | Intent::Visit(_) | Intent::Read | Intent::Inspect | Intent::Browse => {
            false
        }
        Intent::Install(_)
        | Intent::Uninstall { .. }
        | Intent::Permit { .. }
        | Intent::Trust(_) => false,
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
    use crate::{Replaced, parse_address};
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
        let (target, read_only_account, action, script) = Default::default();
        PageFacts {
            frame: url.clone(),
            origin: origin_of(&url),
            url,
            target,
            read_only_account,
            action,
            script,
            form: Default::default(),
            near_raw_client: false,
            wallet: None,
            near_wallet_frame: false,
            secret_in_editor: false,
        }
    }

    fn allows(typed: &str) -> bool {
        parse_address(typed).is_ok_and(|url| {
            rules().decide(&Principal::remote("kit"), &Intent::Visit(url), None) == Verdict::Allow
        })
    }

    fn upload(file: &str, working_folder: &str) -> Verdict {
        let intent = Intent::Upload {
            files: vec![file.into()],
        };
        rules().decide(
            &Principal::local("kit", Some(working_folder.into())),
            &intent,
            None,
        )
    }

    #[test]
    fn files_open_only_in_listed_folders_and_never_in_a_desk() {
        assert!(allows("file:///u/site/a.html"));
        for typed in [
            "file:///u/site2/a",
            "file:///u/site/%2e%2e/b",
            "file:///u/marlin/state.json",
            "file://x/u/site/a",
        ] {
            assert!(!allows(typed), "{typed}");
        }
    }

    #[test]
    fn a_refused_page_cannot_be_read_but_can_be_left() {
        let page = facts("chrome://settings");
        assert_eq!(
            rules().decide(&Principal::remote("kit"), &Intent::Read, Some(&page)),
            Verdict::Refuse(Refusal::Scheme("chrome".into()))
        );
        assert_eq!(
            rules().decide(
                &Principal::remote("kit"),
                &Intent::Visit("about:blank".parse().unwrap()),
                Some(&page)
            ),
            Verdict::Allow
        );
        assert!(!allows("about:settings"));
    }

    #[test]
    fn no_name_for_this_machine_opens_a_console() {
        for host in [
            "127.0.0.1",
            "LOCALHOST.",
            "a.localhost",
            "2130706433",
            "0x7f.1",
            "0.0.0.0",
            "[::1]",
            "[::ffff:127.0.0.1]",
        ] {
            assert!(
                !allows(&format!("http://{host}:47615/health"))
                    && !allows(&format!("http://{host}:9/./ctl?x")),
                "{host}"
            );
            assert!(allows(&format!("http://{host}:3000/")), "{host}");
        }
        assert!(allows("http://example.org:47615/ctl"));
    }

    #[test]
    fn uploads_come_from_the_working_folder_or_from_downloads() {
        assert_eq!(upload("/u/work/a.txt", "/u/work"), Verdict::Allow);
        assert_eq!(
            upload("/u/marlin/downloads/a.txt", "/u/work"),
            Verdict::Allow
        );
        assert!(matches!(
            upload("/u/marlin/state.json", "/u"),
            Verdict::Refuse(_)
        ));
        for (file, folder) in [
            ("/u/a", "/u"),
            ("/u/w/.env", "/u/w"),
            ("/u/.ssh/id", "/u/.ssh"),
            ("/u/w2/a", "/u/w"),
            ("/etc/a", "/"),
        ] {
            assert!(
                matches!(upload(file, folder), Verdict::Ask(_)),
                "{file} from {folder}"
            );
        }
    }

    proptest! {
        #[test]
        fn a_secret_goes_to_its_exact_origin_only(address in "https?://(a\\.|x)?shop\\.example(\\.|\\.x|:443|:80|:8443|@x)?/") {
            let intent = Intent::FillSecret { origins: vec!["https://shop.example".into()] };
            let is_allowed = rules().decide(&Principal::remote("kit"), &intent, Some(&facts(&address))) == Verdict::Allow;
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

    proptest! {
        #[test]
        fn only_the_store_vouches_for_a_wallet(signers in 0..3u8, is_known: bool, replaces_wallet: bool, has_reach: bool, allows: bool) {
            let new = Candidate {
                reach: Vec::from_iter(has_reach.then(|| "cookies".into())),
                is_signed: signers > 0,
                is_store_signed: signers > 1,
                has_known_wallets_id: is_known,
                replaces: replaces_wallet.then(|| Replaced { is_wallet: true, ..Replaced::default() }),
                ..Candidate::default()
            };
            let extension_policy = if allows { ExtensionPolicy::Allow } else { ExtensionPolicy::Ask };
            let verdict = Rules { extension_policy, ..Rules::default() }.weigh_install(&Principal::remote("kit"), &new);
            prop_assert_eq!(verdict.is_err(), (is_known || replaces_wallet) && signers < 2);
            prop_assert!(verdict.is_err() || (verdict == Ok(Verdict::Allow)) == (is_known || allows || !has_reach));
        }
    }
}
