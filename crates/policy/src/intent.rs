//! What a call means to do, whichever tool it came through.

use crate::Candidate;
use std::path::PathBuf;
use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    /// List, choose or close tabs, without seeing into them.
    Arrange,
    /// Leave the page for an address. Links in a `file:` address are resolved.
    Visit(Url),
    Read,
    /// Read what a page logs and sends, which it does not show.
    Inspect,
    /// Scroll, point, resize or move the focus, none of which tells a site to do anything.
    Browse,
    /// One click on an element, with any button or modifier.
    Click,
    /// Put text into a field without submitting it.
    Type,
    /// Any other input that a person could give.
    Input,
    /// Work through a sign-in form. Each secret that this takes is an intent of its own.
    SignIn,
    /// Put a secret that is bound to these origins into a field.
    FillSecret {
        origins: Vec<String>,
    },
    RunScript,
    /// Let a page have something of the owner's or of the machine's, such as the camera.
    Permit {
        origin: String,
        purpose: &'static str,
        is_lasting: bool,
    },
    /// Go on past the browser's warning.
    Trust(Box<Certificate>),
    /// Hand the page to the owner, with a message.
    AskOwner(String),
    /// Give local files to the page. Links in the paths are resolved.
    Upload {
        files: Vec<PathBuf>,
    },
    Install(Box<Candidate>),
    Uninstall {
        id: String,
        name: String,
        is_wallet: bool,
    },
}

impl Intent {
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Read | Self::Inspect)
    }
}

/// One that the browser does not trust.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Certificate {
    pub origin: String,
    /// The browser's name for what is wrong with it.
    pub problem: String,
    /// These two are the certificate's own claims.
    pub subject: String,
    pub issuer: String,
    /// SHA-256.
    pub fingerprint: String,
}

/// A call in words, for the owner.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Action {
    /// The tool and its element.
    pub summary: String,
    /// Text, keys or script. It is shown to the owner, and never stored.
    pub details: String,
}
