//! A request in plain words, for the owner's card and the agent's events.

use alloy_primitives::{Address, U256, address, utils::format_units};
use serde::{Deserialize, Serialize};

const LONGEST_VALUE: usize = 4000;

const CHAINS: [(u64, &str, &str); 12] = [
    (1, "Ethereum", "ETH"),
    (10, "Optimism", "ETH"),
    (56, "BNB Smart Chain", "BNB"),
    (100, "Gnosis", "XDAI"),
    (137, "Polygon", "POL"),
    (324, "zkSync Era", "ETH"),
    (8453, "Base", "ETH"),
    (42161, "Arbitrum One", "ETH"),
    (43114, "Avalanche", "AVAX"),
    (59144, "Linea", "ETH"),
    (534352, "Scroll", "ETH"),
    (11155111, "Sepolia", "ETH"),
];

/// On Ethereum. Any other token's name and decimals would be its own word, so it is shown by
/// address and base units.
const TOKENS: [(Address, &str, u8); 4] = [
    (
        address!("A0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"),
        "USDC",
        6,
    ),
    (
        address!("dAC17F958D2ee523a2206206994597C13D831ec7"),
        "USDT",
        6,
    ),
    (
        address!("6B175474E89094C44Da98b954EedeAC495271d0F"),
        "DAI",
        18,
    ),
    (
        address!("C02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"),
        "WETH",
        18,
    ),
];

/// What policy goes by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Class {
    Connect,
    /// A sign-in, plain text, or a network, with nothing amiss.
    Routine,
    #[default]
    Valuable,
}

/// Every text in it is one printable line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Meaning {
    pub class: Class,
    /// In Marlin's own words, as are the labels and the warnings.
    pub action: String,
    pub rows: Vec<(String, String)>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) chain: Option<u64>,
}

pub(super) fn is_well_known(chain: u64) -> bool {
    CHAINS.iter().any(|(id, ..)| *id == chain)
}

pub(super) fn is_printable(letter: char) -> bool {
    // Rust escapes every control, format, private and unassigned character, and also the marks that
    // many scripts need.
    let is_shown =
        format!("a{letter}").escape_debug().count() == 2 || "\"'\\\u{a0}\u{3000}".contains(letter);
    is_shown
        && !matches!(
            letter,
            '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{e0100}'
                ..='\u{e01ef}'
        )
}

impl Meaning {
    pub(super) fn act(&mut self, action: &str) {
        self.action = action.into();
    }

    pub fn add(&mut self, label: &str, value: impl ToString) {
        let value = value.to_string();
        let shown = |letter: char| match letter {
            '\n' => " ↵ ".into(),
            _ if is_printable(letter) => letter.into(),
            _ => letter.escape_default().to_string(),
        };
        let mut line: String = value.chars().take(LONGEST_VALUE).map(shown).collect();
        if let rest @ 1.. = value.chars().count().saturating_sub(LONGEST_VALUE) {
            line.push_str(&format!(" … and {rest} more characters"));
            self.warn("It is too long to be shown whole");
        }
        self.rows.push((label.into(), line));
    }

    /// Whatever has a warning is for the owner.
    pub fn warn(&mut self, warning: &str) {
        self.class = Class::Valuable;
        if !self.warnings.iter().any(|other| other == warning) {
            self.warnings.push(warning.into());
        }
    }

    pub(super) fn undecoded(&mut self, raw: impl ToString) {
        self.add("Raw", raw);
        self.warn("Marlin could not decode this, and shows it raw");
    }

    pub(super) fn network(&mut self, chain: Option<u64>) {
        self.chain = chain;
        match (chain, CHAINS.iter().find(|(id, ..)| Some(*id) == chain)) {
            (_, Some((id, name, _))) => self.add("Network", format!("{name} (chain {id})")),
            (Some(id), None) => self.add("Network", format!("chain {id}")),
            (None, _) => {}
        }
    }

    pub(super) fn coin(&mut self, label: &str, wei: U256) {
        let coin = CHAINS
            .iter()
            .find(|(id, ..)| Some(*id) == self.chain)
            .map_or("of the network's coin", |chain| chain.2);
        self.add(label, format!("{} {coin}", decimal(wei, 18)));
    }

    /// `is_allowance` marks an amount that someone else may spend.
    pub(super) fn tokens(&mut self, token: Address, amount: U256, is_allowance: bool) {
        let known = TOKENS
            .iter()
            .find(|(other, ..)| *other == token && self.chain == Some(1));
        self.add(
            "Asset",
            known.map_or(format!("token {token}"), |(_, name, _)| {
                format!("{name} ({token})")
            }),
        );
        // The least "all ones" in use is that of the tokens which count in 96 bits.
        if is_allowance && amount.bit_len() >= 96 {
            self.warn("The allowance is unlimited, or as good as that");
        }
        match known {
            _ if is_allowance && amount.bit_len() >= 160 => self.add("Amount", "unlimited"),
            Some((_, name, decimals)) => {
                self.add("Amount", format!("{} {name}", decimal(amount, *decimals)))
            }
            None => self.add("Amount", format!("{amount} base units")),
        }
    }

    pub(super) fn expiry(&mut self, seconds: U256) {
        let time = i64::try_from(seconds)
            .ok()
            .and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
        self.add(
            "Expires",
            time.map_or("never".into(), |time| time.to_string()),
        );
    }
}

fn decimal(amount: U256, decimals: u8) -> String {
    let text = format_units(amount, decimals).expect("the decimals are in range");
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
