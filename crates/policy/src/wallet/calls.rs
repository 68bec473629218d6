//! Transactions: coin, and the calls with which tokens are moved or handed over.

use super::Meaning;
use super::request::{address_of, chain_of, quantity};
use alloy_primitives::{Address, U256, address, hex};
use alloy_sol_types::{SolInterface, sol};
use serde_json::Value;

const MOST_CALLS: usize = 100;
pub(super) const PERMIT2: Address = address!("000000000022D473030F116dDEE9F6B43aC78BA3");

sol! {
    interface Token {
        function transfer(address to, uint256 amount);
        function transferFrom(address from, address to, uint256 amount);
        function approve(address spender, uint256 amount);
        function increaseAllowance(address spender, uint256 amount);
        function setApprovalForAll(address spender, bool approved);
        function safeTransferFrom(address from, address to, uint256 id);
        function safeTransferFrom(address from, address to, uint256 id, bytes data);
        function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes data);
        function safeBatchTransferFrom(address from, address to, uint256[] ids, uint256[] amounts, bytes data);
        function approve(address token, address spender, uint160 amount, uint48 expiration);
    }
}

pub(super) fn decode(transaction: &Value, chain: Option<u64>, meaning: &mut Meaning) {
    meaning.network(chain_of(&transaction["chainId"]).or(chain));
    let action = decode_call(transaction, meaning);
    meaning.act(action);
    let price = quantity(&transaction["maxFeePerGas"]).or(quantity(&transaction["gasPrice"]));
    if let Some((price, gas)) =
        price.zip(quantity(&transaction["gas"]).or(quantity(&transaction["gasLimit"])))
    {
        meaning.coin("Highest fee", price.saturating_mul(gas));
    }
    let delegations = transaction["authorizationList"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    if !delegations.is_empty() || quantity(&transaction["type"]) == Some(U256::from(4)) {
        let code = |entry: &Value| {
            address_of(&entry["address"]).map_or_else(|| entry.to_string(), |code| code.to_string())
        };
        meaning.add(
            "Delegate",
            delegations.iter().map(code).collect::<Vec<_>>().join(", "),
        );
        meaning.warn("It hands control of the account to a contract (EIP-7702)");
    }
}

pub(super) fn decode_batch(batch: &Value, chain: Option<u64>, meaning: &mut Meaning) {
    meaning.act("Send several transactions");
    meaning.network(chain_of(&batch["chainId"]).or(chain));
    let Some(calls) = batch["calls"]
        .as_array()
        .filter(|calls| (1..=MOST_CALLS).contains(&calls.len()))
    else {
        return meaning.undecoded(batch);
    };
    for call in calls {
        let place = meaning.rows.len();
        let action = decode_call(call, meaning);
        meaning.rows.insert(place, ("Step".into(), action.into()));
    }
}

/// Adds the call's rows, and gives its action.
fn decode_call(call: &Value, meaning: &mut Meaning) -> &'static str {
    let value = if call["value"].is_null() {
        Some(U256::ZERO)
    } else {
        quantity(&call["value"])
    };
    // Wallets differ on which of the two counts, and on how they read an amount that is not
    // hexadecimal.
    let data = match (&call["data"], &call["input"]) {
        (data, Value::Null) | (Value::Null, data) => Some(data),
        (data, input) => (data == input).then_some(data),
    };
    let data = data.and_then(|data| {
        if data.is_null() {
            Some(Vec::new())
        } else {
            hex::decode(data.as_str()?).ok()
        }
    });
    let is_clear = call["value"]
        .as_str()
        .is_none_or(|value| value.starts_with("0x") || value == "0");
    let (Some(value), Some(data), Some(to), true) =
        (value, data, address_of(&call["to"]), is_clear)
    else {
        if is_clear && let Some(value) = value {
            meaning.coin("Amount", value);
        }
        meaning.undecoded(call);
        return if call["to"].is_null() {
            "Deploy a contract"
        } else {
            "Send a transaction"
        };
    };
    if data.is_empty() {
        meaning.add("Recipient", to);
        meaning.coin("Amount", value);
        return "Send";
    }
    let action = decode_token_call(to, &data, meaning).unwrap_or_else(|| {
        meaning.add("Contract", to);
        meaning.undecoded(hex::encode_prefixed(&data));
        "Call a contract"
    });
    if !value.is_zero() {
        meaning.coin("Sent with it", value);
    }
    action
}

fn decode_token_call(token: Address, data: &[u8], meaning: &mut Meaning) -> Option<&'static str> {
    use Token::TokenCalls::*;
    // A call with anything after its arguments, or with spare bits set, may mean something else to
    // its contract.
    let call = Token::TokenCalls::abi_decode(data)
        .ok()
        .filter(|call| call.abi_encode() == data)?;
    let mut items = |from: Address, to: Address, ids: &[U256], amounts: &[U256]| {
        let list = |numbers: &[U256]| {
            numbers
                .iter()
                .map(U256::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        };
        meaning.add("From", from);
        meaning.add("Recipient", to);
        meaning.add("Asset", format!("collection {token}"));
        meaning.add("Item", list(ids));
        meaning.add("Amount", list(amounts));
        "Send NFTs"
    };
    Some(match call {
        safeTransferFrom_0(call) => items(call.from, call.to, &[call.id], &[U256::ONE]),
        safeTransferFrom_1(call) => items(call.from, call.to, &[call.id], &[U256::ONE]),
        safeTransferFrom_2(call) => items(call.from, call.to, &[call.id], &[call.amount]),
        safeBatchTransferFrom(call) => items(call.from, call.to, &call.ids, &call.amounts),
        transfer(call) => {
            meaning.add("Recipient", call.to);
            meaning.tokens(token, call.amount, false);
            "Send tokens"
        }
        transferFrom(call) => {
            meaning.add("From", call.from);
            meaning.add("Recipient", call.to);
            meaning.tokens(token, call.amount, false);
            "Send this amount of tokens, or the NFT with this ID"
        }
        approve_0(Token::approve_0Call { spender, amount }) => {
            meaning.add("Spender", spender);
            meaning.tokens(token, amount, true);
            "Approve a spender for this amount of tokens, or for the NFT with this ID"
        }
        increaseAllowance(Token::increaseAllowanceCall { spender, amount }) => {
            meaning.add("Spender", spender);
            meaning.tokens(token, amount, true);
            "Increase a spender's token allowance"
        }
        approve_1(call) if token == PERMIT2 => {
            meaning.add("Spender", call.spender);
            meaning.tokens(call.token, U256::from(call.amount), true);
            meaning.expiry(U256::from(call.expiration));
            "Approve a token spender (Permit2)"
        }
        approve_1(_) => return None,
        setApprovalForAll(call) => {
            meaning.add("Spender", call.spender);
            meaning.add("Asset", format!("collection {token}"));
            if !call.approved {
                return Some("Revoke a spender's approval for an NFT collection");
            }
            meaning.add("Amount", "unlimited");
            meaning.warn("The allowance is unlimited, or as good as that");
            "Approve a spender for all your NFTs in a collection"
        }
    })
}

#[cfg(test)]
mod tests {
    use super::super::request::tests::{ACCOUNT, request, row};
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    const USDC: &str = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48";

    fn call(selector: &str, words: &[U256]) -> Meaning {
        let data = format!(
            "0x{selector}{}",
            words
                .iter()
                .map(|word| format!("{word:064x}"))
                .collect::<String>()
        );
        request("eth_sendTransaction", json!({ "to": USDC, "data": data })).meaning()
    }

    #[test]
    fn the_standards_calls_are_known_by_their_selectors() {
        let [other, one, three] = [ACCOUNT.parse().unwrap(), U256::ONE, U256::from(3)];
        assert_eq!(
            row(&call("a9059cbb", &[other, U256::from(1_500_000)]), "Amount"),
            "1.5 USDC"
        );
        assert_eq!(
            row(&call("095ea7b3", &[other, U256::MAX]), "Amount"),
            "unlimited"
        );
        assert_eq!(
            call("a22cb465", &[other, one]).warnings,
            ["The allowance is unlimited, or as good as that"]
        );
        assert_eq!(row(&call("42842e0e", &[one, other, three]), "Item"), "3");
        let erc1155 = call(
            "f242432a",
            &[one, other, one, three, U256::from(160), U256::ZERO],
        );
        assert_eq!(
            (row(&erc1155, "Recipient"), row(&erc1155, "Amount")),
            (ACCOUNT, "3")
        );
    }

    #[test]
    fn coin_and_delegations_are_shown() {
        let sent = json!({ "to": ACCOUNT, "value": "0x16345785d8a0000", "authorizationList": [{ "address": ACCOUNT }] });
        let meaning = request("eth_sendTransaction", sent).meaning();
        assert_eq!(
            (row(&meaning, "Amount"), row(&meaning, "Delegate")),
            ("0.1 ETH", ACCOUNT)
        );
        assert!(meaning.warnings[0].contains("EIP-7702"));
    }

    proptest! {
        #[test]
        fn a_transfer_is_shown_exactly_or_raw(to: [u8; 20], amount: u64, spare_bit: bool, has_tail: bool) {
            let word = U256::from_be_slice(&to) | U256::from(spare_bit) << 200;
            let meaning = call("a9059cbb", &[word, U256::from(amount), U256::ONE][..2 + usize::from(has_tail)]);
            let expected = if spare_bit || has_tail { String::new() } else { Address::from(to).to_string() };
            prop_assert_eq!(row(&meaning, "Recipient"), &expected);
            prop_assert_eq!(row(&meaning, "Raw").is_empty(), !expected.is_empty());
        }
    }
}
