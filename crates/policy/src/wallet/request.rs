//! A pending request as a wallet's reader reports it.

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
        Some(digits) if digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            U256::from_str_radix(digits, 16).ok()
        }
        None if text.bytes().all(|digit| digit.is_ascii_digit()) => {
            U256::from_str_radix(text, 10).ok()
        }
        _ => None,
    };
    value
        .as_u64()
        .map(U256::from)
        .or_else(|| parsed(value.as_str()?))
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
        let Self {
            origin,
            account,
            chain_id,
            method,
            content,
            is_flagged,
            ..
        } = self;
        keccak256(
            serde_json::json!([origin, account, chain_id, method, content, is_flagged]).to_string(),
        )
        .to_string()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::super::{Class, Meaning};
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    pub const ACCOUNT: &str = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";

    pub fn request(method: &str, content: Value) -> Request {
        let origin = "https://app.example".into();
        let account = Some(ACCOUNT.to_lowercase());
        Request {
            origin,
            account,
            chain_id: json!("0x1"),
            method: method.into(),
            content,
            ..Request::default()
        }
    }

    pub fn row<'m>(meaning: &'m Meaning, label: &str) -> &'m str {
        meaning
            .rows
            .iter()
            .find(|(other, _)| other == label)
            .map_or("", |(_, value)| value)
    }

    #[test]
    fn a_snap_is_not_a_connect_and_neither_is_a_flagged_one() {
        let connect = request("connect", json!(["eth_accounts"]));
        assert_eq!(connect.meaning().class, Class::Connect);
        assert_eq!(
            Request {
                is_flagged: true,
                ..connect
            }
            .meaning()
            .class,
            Class::Valuable
        );
        assert_eq!(
            request("connect", json!(["eth_accounts", "wallet_snap"]))
                .meaning()
                .class,
            Class::Valuable
        );
    }

    #[test]
    fn a_known_network_keeps_its_rpc_addresses() {
        let class = |chain: &str, rpc: &str| {
            let known_chains = vec![KnownChain {
                id: json!(7),
                rpcs: vec!["https://old".into()],
            }];
            let added = request(
                "wallet_addEthereumChain",
                json!({ "chainId": chain, "rpcUrls": [rpc] }),
            );
            Request {
                known_chains,
                ..added
            }
            .meaning()
            .class
        };
        assert_eq!(
            [class("0x9", "https://new"), class("0x7", "https://old")],
            [Class::Routine; 2]
        );
        assert_eq!(
            [
                class("0x7", "https://new"),
                class("0x01", "https://new"),
                class("x", "")
            ],
            [Class::Valuable; 3]
        );
    }

    fn json_values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<u64>().prop_map(Value::from),
            "0x[0-9a-f]{0,140}|.{0,9}".prop_map(Value::from)
        ];
        let key = "to|data|value|chainId|types|domain|message|primaryType|authorizationList|calls|address";
        leaf.prop_recursive(3, 20, 5, move |inner| {
            let members =
                prop::collection::vec((key, inner.clone()), 0..5).prop_map(Value::from_iter);
            prop_oneof![
                members,
                prop::collection::vec(inner, 0..3).prop_map(Value::from)
            ]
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
