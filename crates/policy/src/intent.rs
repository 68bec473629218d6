//! What a call means to do, whichever tool it came through.

use crate::wallet::WalletFacts;
use crate::{Candidate, FormFacts, ScriptFacts};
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
    /// One plain click.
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
    /// Hand the page to the owner, with a message.
    AskOwner(String),
    /// Give local files to the page. Links in the paths are resolved.
    Upload {
        files: Vec<PathBuf>,
        working_folder: Option<PathBuf>,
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

/// What is known of the page that the call is aimed at.
#[derive(Debug, Clone)]
pub struct PageFacts {
    /// Links in a `file:` address are resolved.
    pub url: Url,
    /// The frame that the call's input goes to.
    pub frame: Url,
    /// That frame's security origin, which for a sandboxed one is not that of its address.
    pub origin: String,
    pub target: Target,
    /// If the page is a wallet's, and the call does more than look at it or leave it.
    pub wallet: Option<WalletFacts>,
    /// The call may reach a frame of a wallet, or of an extension that tools do not know, inside some other page.
    pub near_wallet_frame: bool,
    /// The account on this site that may only read, if there is one.
    pub read_only_account: Option<String>,
    /// The call in words, for the owner.
    pub deed: Deed,
    /// For script, and for a secret.
    pub script: ScriptFacts,
    /// For a password.
    pub form: FormFacts,
    /// A raw DevTools client is attached, and sees all that any page does.
    pub near_raw_client: bool,
}

/// The element that input goes to.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Target {
    #[default]
    Other,
    Link,
    /// A username, password or code field of a sign-in form.
    SignInField,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Deed {
    /// The tool and its element.
    pub summary: String,
    /// Text, keys or script. It is shown to the owner, and never stored.
    pub details: String,
}
