//! The two rules that keep an agent's script from the owner's sessions and passwords.

use crate::{Question, Refusal, Verdict};

/// What a site is to the owner.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Standing {
    /// The desk is not signed in there as the owner.
    Free,
    /// It is, or may be.
    #[default]
    SignedIn,
    /// The owner allows script there.
    Trusted,
    Declined,
    /// The tab is private, and has had a secret or the owner's input.
    PrivateSession,
}

/// How an agent's script could get at a secret that was filled into a document.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Exposure {
    #[default]
    None,
    /// No server sent the document: it is a `blob:`, `srcdoc` or blank one.
    NotServed,
    /// Script may live in these tabs.
    Live(Vec<String>),
    /// Script may have left something in the site's storage, which its pages act on.
    Storage,
    /// The tab is private, and script has run in it or in a tab that shares its data.
    Private,
}

#[derive(Debug, Clone, Default)]
pub struct ScriptFacts {
    /// Of the document that the script or the secret would go to.
    pub site: String,
    pub standing: Standing,
    /// A document that the script could reach holds or shows a secret, or could not be asked.
    pub near_secret: bool,
    pub exposure: Exposure,
}

impl ScriptFacts {
    pub(crate) fn weigh_script(&self, script: &str) -> Result<Verdict, Refusal> {
        match self.standing {
            _ if self.near_secret => Err(Refusal::ScriptNearPassword),
            Standing::Free | Standing::Trusted => Ok(Verdict::Allow),
            Standing::Declined => Err(Refusal::ScriptDeclined(self.site.clone())),
            Standing::PrivateSession => Err(Refusal::ScriptInPrivateSession),
            Standing::SignedIn => Ok(Verdict::Ask(Question::Script {
                site: self.site.clone(),
                script: script.to_owned(),
            })),
        }
    }

    pub(crate) fn weigh_fill(&self) -> Result<Verdict, Refusal> {
        match &self.exposure {
            Exposure::None => Ok(Verdict::Allow),
            Exposure::NotServed => Err(Refusal::NotServed),
            Exposure::Private => Err(Refusal::SecretInScriptedPrivateTab),
            Exposure::Live(tabs) => Err(Refusal::SecretNearScript {
                site: self.site.clone(),
                tabs: tabs.clone(),
            }),
            Exposure::Storage => Ok(Verdict::Ask(Question::ClearSite {
                site: self.site.clone(),
            })),
        }
    }
}
