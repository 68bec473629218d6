//! What policy can say of an intent.

use crate::wallet::Meaning;
use crate::{Action, Candidate, Certificate};
use std::path::PathBuf;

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
        /// The pages that an agent may have made, by giving the site markup.
        planted: Vec<crate::PasswordPage>,
        /// The form is no plain sign-in.
        takes_more: bool,
    },
    /// Input to a page that has a secret in a field or an editor. An edit could turn that into a
    /// text which no scrubber knows.
    Edit {
        origin: String,
    },
    /// A one-time code, after the site rejected the one from the stored seed.
    Code {
        origin: String,
    },
    /// A page's request of the browser.
    Permission {
        origin: String,
        /// The words after "asks to".
        purpose: &'static str,
        /// A yes stands while the tab stays at the origin. Otherwise it opens the browser's prompt.
        is_lasting: bool,
    },
    Trust(Box<Certificate>),
    Help(String),
    /// Something beyond reading, as an account that may only read.
    Act {
        account: String,
        origin: String,
        action: Action,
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
            Self::Upload { files, origin, .. } => files
                .iter()
                .map(|file| format!("upload {origin} {}", file.display()))
                .collect(),
            Self::Act { origin, action, .. } => vec![format!("act {origin} {}", action.summary)],
            Self::Credentials { origin, .. } => vec![format!("credentials {origin}")],
            Self::Fill {
                origin,
                target,
                fields,
                ..
            } => {
                vec![format!(
                    "fill {origin} {}",
                    target.clone().unwrap_or_else(|| fields.len().to_string())
                )]
            }
            Self::Permission {
                origin, purpose, ..
            } => vec![format!("permission {origin} {purpose}")],
            Self::Trust(certificate) => vec![format!(
                "certificate {} {}",
                certificate.origin, certificate.fingerprint
            )],
            Self::Edit { origin } => vec![format!("edit {origin}")],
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
    #[error(
        "tools open file: pages only in folders that the owner has listed in the fileFolders setting"
    )]
    LocalFile,
    #[error("tools cannot reach Marlin's console, which is the owner's")]
    Console,
    #[error(
        "script may not run while a page of this site holds or shows a password, also in its address or its storage; \
        navigate away from it, or close its tab"
    )]
    ScriptNearPassword,
    #[error(
        "the owner has said no to script on {0}; use the other tools, or ask them to run `marlin site forget {0}`"
    )]
    ScriptDeclined(String),
    #[error(
        "this private tab has had a secret or the owner's input, so no script runs in it or its popups; use the other tools, or a new private tab"
    )]
    ScriptInPrivateSession,
    #[error(
        "script from evaluate has run in this private tab or its popups, so no secret goes there; sign in from a new private tab"
    )]
    SecretInScriptedPrivateTab,
    #[error("the secret is bound to {}, and this field is in {found}; do not try it elsewhere", .bound.join(", "))]
    WrongOrigin { bound: Vec<String>, found: String },
    #[error(
        "script from evaluate may still live on {site}, in {}; close that site's other tabs, reload this one, and fill again",
        .tabs.join(", ")
    )]
    SecretNearScript { site: String, tabs: Vec<String> },
    #[error(
        "secrets are filled only into pages loaded from the site's server, and this one was created by a script; navigate to the sign-in page"
    )]
    NotServed,
    #[error("this page shows a secret, and a drag could carry a part of it; use the other tools")]
    DragNearSecret,
    #[error(
        "{0:?} holds a password or a token of this desk's, or is an archive that cannot be searched, so no page gets it; ask the owner to send it"
    )]
    SecretInFile(PathBuf),
    #[error(
        "a password goes only into a password field, and a code only into a one-time-code field; choose another ref"
    )]
    WrongField,
    #[error(
        "no secret is filled while a raw DevTools client is attached; ask the owner to disconnect it"
    )]
    RawClient,
    #[error("{0:?} belongs to Marlin; of its files only single downloads and captures can be used")]
    DeskFile(PathBuf),
    #[error("{0:?} is hidden or outside your working folder; copy it there first")]
    FileOutOfReach(PathBuf),
    #[error(
        "tools work only on extensions that were installed through Marlin; extensions lists them"
    )]
    UnknownExtension,
    #[error("script does not run on an extension's page; use the other tools")]
    ScriptInExtension,
    #[error("evaluate, console and network do not work on a wallet; use its page")]
    WalletInternals,
    #[error(
        "tools open only a wallet's own pages and their harmless screens; use open_extension with no page"
    )]
    WalletAddress,
    #[error(
        "a wallet's password goes only into its unlock and create-password fields; use unlock_extension"
    )]
    WalletPassword,
    #[error(
        "this screen shows a recovery phrase or a key, which is for the owner alone; leave it, or use ask_human"
    )]
    WalletKeys,
    #[error(
        "on a wallet's request, only its confirming and rejecting buttons work; click one of them"
    )]
    WalletRequest,
    #[error(
        "this page holds a wallet's frame, which takes no input from tools; use a ref outside it"
    )]
    WalletFrame,
    #[error(
        "only a current package from the Web Store, or the owner, can install under a wallet's ID"
    )]
    WalletId,
    #[error(
        "a secret is bound to that extension's ID, so only a signed package, or the owner, can install under it"
    )]
    SecretsId,
}
