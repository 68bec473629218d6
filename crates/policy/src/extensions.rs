//! The verdict on installing an extension, which is code.

use crate::{ExtensionPolicy, Question, Refusal, Rules, Verdict};
use std::path::PathBuf;

/// A package that has been verified and unpacked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Candidate {
    pub id: String,
    pub name: String,
    pub version: String,
    /// All that it asks for beyond its own pages and storage.
    pub reach: Vec<String>,
    /// With links resolved. `None` for the store.
    pub path: Option<PathBuf>,
    pub working_folder: Option<PathBuf>,
    /// Its ID comes from a key that has signed it.
    pub is_signed: bool,
    pub is_store_signed: bool,
    pub has_known_wallets_id: bool,
    /// A stored secret is bound to its ID.
    pub has_secret: bool,
    pub replaces: Option<Replaced>,
}

/// The installed extension with the same ID, whose data the new one would get.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replaced {
    pub path: Option<PathBuf>,
    pub is_wallet: bool,
    pub is_newer: bool,
}

impl Rules {
    pub(crate) fn weigh_install(&self, new: &Candidate) -> Result<Verdict, Refusal> {
        let old = new.replaces.as_ref();
        let takes_wallet = new.has_known_wallets_id || old.is_some_and(|old| old.is_wallet);
        if takes_wallet && !new.is_store_signed || old.is_some_and(|old| old.is_wallet && old.is_newer) {
            return Err(Refusal::WalletId);
        }
        if new.has_secret && !new.is_signed {
            return Err(Refusal::SecretsId);
        }
        let takes_data = !new.is_signed && old.is_some_and(|old| old.path != new.path);
        let is_harmless = new.reach.is_empty() && !takes_data;
        let is_at_hand = new.path.as_ref().is_none_or(|path| self.is_at_hand(path, new.working_folder.as_deref()));
        let is_trusted = new.has_known_wallets_id || is_harmless || self.extension_policy == ExtensionPolicy::Allow;
        Ok(if is_trusted && is_at_hand { Verdict::Allow } else { Verdict::Ask(Question::Install(new.clone().into())) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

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
            let verdict = Rules { extension_policy, ..Rules::default() }.weigh_install(&new);
            prop_assert_eq!(verdict.is_err(), (is_known || replaces_wallet) && signers < 2);
            prop_assert!(verdict.is_err() || (verdict == Ok(Verdict::Allow)) == (is_known || allows || !has_reach));
        }
    }
}
