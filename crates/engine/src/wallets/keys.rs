//! Keeps recovery phrases and private keys out of every capture of a wallet's page.

use super::wallet::Wallet;
use crate::reply::Result;
use marlin_browser::Tab;
use marlin_snapshot::{Redaction, Scene};
use std::ops::Range;

const SHORTEST_PHRASE: usize = 12;
/// A key in Bitcoin's import format. Addresses are shorter, but for some of Bitcoin's own.
const SHORTEST_KEY: usize = 51;

impl Wallet {
    /// `address` is where the tab was when the capture began.
    pub async fn hide_keys(&self, tab: &Tab, address: &str, scene: &mut Scene) -> Result<()> {
        let is_known = [address, &tab.url()]
            .iter()
            .any(|address| self.profile.shows_keys(address));
        if is_known || has_phrase(scene.texts()) {
            let is_new = is_known && self.state(tab).await.is_some_and(|state| state.is_new);
            scene.veil(&if is_new {
                tab.wallet_page().select(&self.profile.past_keys).await?
            } else {
                Vec::new()
            });
        }
        scene.redact(&Redaction {
            find: &find_keys,
            mask: marlin_vault::MASK,
            across_pieces: false,
        });
        Ok(())
    }
}

/// The words may be numbered, and each in an element of its own.
fn has_phrase<'t>(texts: impl Iterator<Item = &'t str>) -> bool {
    let words = texts
        .flat_map(|text| text.split(|letter: char| !letter.is_alphabetic()))
        .filter(|word| !word.is_empty());
    let mut run = 0;
    words
        .map(|word| bip39::Language::English.find_word(&word.to_lowercase()))
        .any(|found| {
            run = if found.is_some() { run + 1 } else { 0 };
            run >= SHORTEST_PHRASE
        })
}

fn find_keys(text: &str) -> Vec<Range<usize>> {
    let runs = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|run| run.len() >= SHORTEST_KEY);
    // An amount can be as long.
    let runs = runs.filter(|run| run.contains(char::is_alphabetic));
    let start = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    runs.map(|run| start(run)..start(run) + run.len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_phrase_is_found_however_it_is_laid_out(words in prop::collection::vec(0..2048usize, 11..13), gap in r" |\n|[0-9]{1,2}\. ?") {
            let texts: Vec<_> = words.iter().map(|&word| format!("{gap}{}", bip39::Language::English.word_list()[word])).collect();
            prop_assert_eq!(has_phrase(texts.iter().map(String::as_str)), words.len() == 12);
            prop_assert_eq!(has_phrase([texts.concat().as_str()].into_iter()), words.len() == 12);
        }

        #[test]
        fn a_key_is_found_and_an_address_is_not(key in "(0x)?[0-9a-f]{64}", address in "0x[0-9a-f]{40}") {
            let text = format!("{address}：{key}.");
            prop_assert_eq!(find_keys(&text).into_iter().map(|span| &text[span]).collect::<Vec<_>>(), [&key]);
        }
    }
}
