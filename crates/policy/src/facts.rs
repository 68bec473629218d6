//! What is known of the page that a call is aimed at.

use crate::wallet::WalletFacts;
use crate::{Action, FormFacts, ScriptFacts};
use url::Url;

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
    /// The call may reach a frame of a wallet, or of an extension that tools do not know, inside
    /// some other page.
    pub near_wallet_frame: bool,
    /// The account on this site that may only read, if there is one.
    pub read_only_account: Option<String>,
    /// The call gives input to a page that has a secret in a field or an editor.
    pub secret_in_editor: bool,
    /// The call in words, for the owner.
    pub action: Action,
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
