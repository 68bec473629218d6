//! A pending request as a wallet's profile reports it, and its decoding.

use super::meaning::is_well_known;
use super::{Class, Meaning, calls, text, typed_data};
use alloy_primitives::{Address, U256, keccak256};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub id: String,
    pub origin: String,
    pub account: Option<String>,
    pub chain_id: Value,
    /// `connect`, or a method of the provider's JSON-RPC interface.
    pub method: String,
    /// That method's main argument: the permissions, message, typed data, transaction or network.
    pub content: Value,
    /// The wallet has raised an alarm.
    pub is_flagged: bool,
    pub known_chains: Vec<KnownChain>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownChain {
    pub id: Value,
    pub rpcs: Vec<String>,
}

/// A quantity as dapps write it: a number, or a decimal or hexadecimal text.
pub(super) fn quantity(value: &Value) -> Option<U256> {
    let parsed = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => {
            U256::from_str_radix(digits, 16).ok().filter(|_| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
        }
        None => U256::from_str_radix(text, 10).ok().filter(|_| text.bytes().all(|digit| digit.is_ascii_digit())),
    };
    value.as_u64().map(U256::from).or_else(|| parsed(value.as_str()?))
}

pub(super) fn chain_of(value: &Value) -> Option<u64> {
    quantity(value)?.try_into().ok()
}

pub(super) fn address_of(value: &Value) -> Option<Address> {
    value.as_str()?.parse().ok()
}

impl Request {
    /// An approval is bound to this.
    pub fn fingerprint(&self) -> String {
        format!("{} {}", self.id, self.content_hash())
    }

    /// The same when a site sends the same request again.
    pub fn content_hash(&self) -> String {
        let Self { origin, account, chain_id, method, content, is_flagged, .. } = self;
        keccak256(serde_json::json!([origin, account, chain_id, method, content, is_flagged]).to_string()).to_string()
    }

    pub fn meaning(&self) -> Meaning {
        let mut meaning = Meaning::default();
        meaning.add("Site", &self.origin);
        self.account.iter().for_each(|account| meaning.add("Account", account));
        match self.method.as_str() {
            "connect" => self.connect(&mut meaning),
            "personal_sign" => text::decode(self, &mut meaning),
            "eth_sendTransaction" => calls::decode(&self.content, chain_of(&self.chain_id), &mut meaning),
            "wallet_sendCalls" => calls::decode_batch(&self.content, chain_of(&self.chain_id), &mut meaning),
            "wallet_addEthereumChain" | "wallet_switchEthereumChain" => self.network(&mut meaning),
            method if method.starts_with("eth_signTypedData") => typed_data::decode(self, &mut meaning),
            method => {
                meaning.act("Answer a request of another kind");
                meaning.add("Method", method);
                meaning.undecoded(&self.content);
            }
        }
        if !url::Url::parse(&self.origin).is_ok_and(|site| matches!(site.scheme(), "http" | "https")) {
            meaning.warn("It does not come from a web site");
        }
        if self.is_flagged {
            meaning.warn("The wallet itself warns of this request");
        }
        meaning
    }

    /// A Snap, or any other permission, can ride on the same method.
    fn connect(&self, meaning: &mut Meaning) {
        const ACCOUNTS: [&str; 3] = ["eth_accounts", "endowment:caip25", "endowment:permitted-chains"];
        let is_plain = |name: &Value| name.as_str().is_some_and(|name| ACCOUNTS.contains(&name));
        if self.content.as_array().is_some_and(|names| !names.is_empty() && names.iter().all(is_plain)) {
            meaning.class = Class::Connect;
            meaning.act("Connect");
        } else {
            meaning.act("Grant permissions, or install a Snap");
            meaning.add("Permissions", &self.content);
        }
    }

    fn network(&self, meaning: &mut Meaning) {
        let is_added = self.method == "wallet_addEthereumChain";
        meaning.class = Class::Routine;
        meaning.act(if is_added { "Add a network" } else { "Switch the network" });
        let Some(chain) = chain_of(&self.content["chainId"]) else { return meaning.undecoded(&self.content) };
        meaning.network(Some(chain));
        if is_added {
            let known = self.known_chains.iter().find(|known| chain_of(&known.id) == Some(chain));
            let rpcs: Vec<_> =
                self.content["rpcUrls"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            rpcs.iter().for_each(|rpc| meaning.add("RPC address", rpc));
            let is_in_use = |rpc: &&str| known.is_some_and(|known| known.rpcs.iter().any(|other| other == rpc));
            if (known.is_some() || is_well_known(chain)) && (rpcs.is_empty() || !rpcs.iter().all(is_in_use)) {
                meaning.warn("It gives a known network a new RPC address");
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    pub const ACCOUNT: &str = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";

    pub fn request(method: &str, content: Value) -> Request {
        let (origin, account) = ("https://app.example".into(), Some(ACCOUNT.to_lowercase()));
        Request { origin, account, chain_id: json!("0x1"), method: method.into(), content, ..Request::default() }
    }

    pub fn row<'m>(meaning: &'m Meaning, label: &str) -> &'m str {
        meaning.rows.iter().find(|(other, _)| other == label).map_or("", |(_, value)| value)
    }

    #[test]
    fn a_snap_is_not_a_connect_and_neither_is_a_flagged_one() {
        let connect = request("connect", json!(["eth_accounts"]));
        assert_eq!(connect.meaning().class, Class::Connect);
        assert_eq!(Request { is_flagged: true, ..connect }.meaning().class, Class::Valuable);
        assert_eq!(request("connect", json!(["eth_accounts", "wallet_snap"])).meaning().class, Class::Valuable);
    }

    #[test]
    fn a_known_network_keeps_its_rpc_addresses() {
        let class = |chain: &str, rpc: &str| {
            let known_chains = vec![KnownChain { id: json!(7), rpcs: vec!["https://old".into()] }];
            let added = request("wallet_addEthereumChain", json!({ "chainId": chain, "rpcUrls": [rpc] }));
            Request { known_chains, ..added }.meaning().class
        };
        assert_eq!([class("0x9", "https://new"), class("0x7", "https://old")], [Class::Routine; 2]);
        assert_eq!([class("0x7", "https://new"), class("0x01", "https://new"), class("x", "")], [Class::Valuable; 3]);
    }

    fn json_values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![any::<u64>().prop_map(Value::from), "0x[0-9a-f]{0,140}|.{0,9}".prop_map(Value::from)];
        let key = "to|data|value|chainId|types|domain|message|primaryType|authorizationList|calls|address";
        leaf.prop_recursive(3, 20, 5, move |inner| {
            let members = prop::collection::vec((key, inner.clone()), 0..5).prop_map(Value::from_iter);
            prop_oneof![members, prop::collection::vec(inner, 0..3).prop_map(Value::from)]
        })
    }

    proptest! {
        #[test]
        fn nothing_else_passes_as_routine_and_every_row_is_one_line(
            method in "eth_sendTransaction|wallet_sendCalls|eth_signTypedData(_v4)?|eth_sign|[a-z_]{0,9}x",
            content in json_values(),
        ) {
            let meaning = request(&method, content).meaning();
            prop_assert_eq!(meaning.class, Class::Valuable);
            prop_assert!(meaning.rows.iter().all(|(_, value)| !value.contains(char::is_control)));
        }
    }
}
