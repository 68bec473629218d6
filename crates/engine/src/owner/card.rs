//! What the owner is shown of a request, and the owner's answer.

use marlin_browser::TabId;
use marlin_policy::wallet::Meaning;
use marlin_policy::{Certificate, Question};
use marlin_snapshot::text::{clean, counted, cut, length};
use marlin_vault::Scrubber;
use serde::{Deserialize, Serialize};

const LONGEST_DETAILS: usize = 4000;

/// What the owner sees. Every text in it is one printable line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: String,
    pub agent: String,
    pub tab: Option<TabId>,
    /// Unix time in seconds.
    pub expires: i64,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Facts {
    Sign {
        wallet: String,
        #[serde(flatten)]
        meaning: Meaning,
    },
    Install {
        name: String,
        version: String,
        extension: String,
        /// A path, or nothing for the store.
        source: Option<String>,
        signed: bool,
        /// It would get the data of an installed extension.
        replaces: bool,
        permissions: Vec<String>,
    },
    RemoveWallet {
        name: String,
        extension: String,
    },
    Upload {
        origin: String,
        files: Vec<FileFacts>,
    },
    Act {
        account: String,
        origin: String,
        summary: String,
        details: String,
    },
    /// A masked form. The origin is that of the frame which would get the password.
    Credentials {
        origin: String,
        username: Option<String>,
        rejected: bool,
    },
    /// A one-time code, after the site rejected the one from the stored seed.
    Code {
        origin: String,
    },
    Script {
        site: String,
        script: String,
    },
    /// A password for a form that is sent to `target`, or has these other fields.
    Fill {
        origin: String,
        target: Option<String>,
        fields: Vec<String>,
        /// The addresses of pages that an agent may have made.
        planted: Vec<String>,
        #[serde(rename = "takesMore")]
        takes_more: bool,
    },
    ClearSite {
        site: String,
    },
    /// Input to a page that has a secret in a field or an editor.
    Edit {
        origin: String,
    },
    /// A page asks to do this. Unless the answer is `lasting`, the browser's own prompt follows.
    Permission {
        origin: String,
        purpose: String,
        lasting: bool,
    },
    Certificate(Certificate),
    /// In the agent's own words.
    Help {
        message: String,
        /// Script of an agent's may live in the page, and would see what the owner types.
        scripted: bool,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileFacts {
    pub path: String,
    pub bytes: Option<u64>,
}

/// The owner's answer to a card.
#[derive(Serialize, Deserialize)]
pub struct Response {
    pub approve: bool,
    pub credentials: Option<Credentials>,
    /// For script: on this site, without asking again.
    #[serde(default)]
    pub always: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Credentials {
    #[serde(default)]
    pub username: String,
    /// Or the one-time code.
    pub password: String,
}

impl Facts {
    /// Whether the owner may answer for later requests too.
    pub fn offers_always(&self) -> bool {
        match self {
            Self::Fill {
                planted, target, ..
            } => !planted.is_empty() && target.is_none(),
            other => matches!(other, Self::Script { .. }),
        }
    }

    /// `scripted` tells whether an agent's script may live in the page.
    pub(super) fn of(question: &Question, scrubber: &Scrubber, scripted: bool) -> Self {
        let shown = |details: &str| {
            let details = clean(&scrubber.scrub(details));
            match length(&details).saturating_sub(LONGEST_DETAILS) {
                0 => details,
                rest => format!(
                    "{} … and {}",
                    cut(&details, LONGEST_DETAILS),
                    counted(rest, "more character")
                ),
            }
        };
        match question {
            Question::Sign {
                wallet, meaning, ..
            } => {
                let rows = meaning
                    .rows
                    .iter()
                    .map(|(label, value)| (label.clone(), scrubber.scrub(value).into_owned()));
                let mut meaning = meaning.clone();
                meaning.rows = rows.collect();
                Facts::Sign {
                    wallet: wallet.clone(),
                    meaning,
                }
            }
            Question::Install(new) => Facts::Install {
                name: new.name.clone(),
                version: new.version.clone(),
                extension: new.id.clone(),
                source: new.path.as_deref().map(escaped),
                signed: new.is_signed,
                replaces: new.replaces.is_some(),
                permissions: new.reach.clone(),
            },
            Question::RemoveWallet { id, name } => Facts::RemoveWallet {
                name: name.clone(),
                extension: id.clone(),
            },
            Question::Help(message) => Facts::Help {
                message: clean(&scrubber.scrub(message)),
                scripted,
            },
            Question::Credentials {
                origin,
                username,
                was_rejected,
            } => Facts::Credentials {
                origin: origin.clone(),
                username: username.as_deref().map(clean),
                rejected: *was_rejected,
            },
            Question::Act {
                account,
                origin,
                action,
            } => {
                let details = shown(&action.details);
                Facts::Act {
                    account: account.clone(),
                    origin: origin.clone(),
                    summary: action.summary.clone(),
                    details,
                }
            }
            Question::Fill {
                origin,
                target,
                fields,
                planted,
                takes_more,
            } => Facts::Fill {
                takes_more: *takes_more,
                planted: (planted.iter())
                    .map(|page| cut(&shown(&page.address), 300).to_owned())
                    .collect(),
                origin: origin.clone(),
                target: target.clone(),
                fields: fields
                    .iter()
                    .map(|field| cut(&shown(field), 300).to_owned())
                    .collect(),
            },
            Question::Permission {
                origin,
                purpose,
                is_lasting,
            } => Facts::Permission {
                origin: origin.clone(),
                purpose: (*purpose).to_owned(),
                lasting: *is_lasting,
            },
            Question::Trust(certificate) => Facts::Certificate(Certificate {
                subject: cut(&shown(&certificate.subject), 200).to_owned(),
                issuer: cut(&shown(&certificate.issuer), 200).to_owned(),
                ..Certificate::clone(certificate)
            }),
            Question::Code { origin } => Facts::Code {
                origin: origin.clone(),
            },
            Question::Script { site, script } => Facts::Script {
                site: site.clone(),
                script: shown(script),
            },
            Question::Edit { origin } => Facts::Edit {
                origin: origin.clone(),
            },
            Question::ClearSite { site } => Facts::ClearSite { site: site.clone() },
            Question::Upload { files, origin, .. } => {
                let describe = |path: &std::path::PathBuf| FileFacts {
                    path: escaped(path),
                    bytes: path.metadata().ok().map(|file| file.len()),
                };
                Facts::Upload {
                    origin: origin.clone(),
                    files: files.iter().map(describe).collect(),
                }
            }
        }
    }
}

/// Escaped, not cleaned, so that two paths never look alike.
fn escaped(path: &std::path::Path) -> String {
    format!("{path:?}").trim_matches('"').replace("\\\\", "\\")
}
