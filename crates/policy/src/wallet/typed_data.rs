//! EIP-712 data: the permits of EIP-2612, DAI and Permit2. Anything else is shown raw.

use super::calls::PERMIT2;
use super::request::{address_of, chain_of, quantity};
use super::{Meaning, Request};
use alloy_dyn_abi::TypedData;
use alloy_primitives::U256;
use serde_json::Value;

const DETAILS: &str = "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)";
const PERMISSIONS: &str = "TokenPermissions(address token,uint256 amount)";

pub(super) fn decode(request: &Request, meaning: &mut Meaning) {
    meaning.act("Sign typed data");
    let parsed = request
        .content
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok());
    let data: &Value = parsed.as_ref().unwrap_or(&request.content);
    meaning.network(chain_of(&data["domain"]["chainId"]).or(chain_of(&request.chain_id)));
    let mut permit = meaning.clone();
    match decode_permit(data, &mut permit) {
        Some(()) => *meaning = permit,
        None => meaning.undecoded(data),
    }
}

/// A permit is known by its full type, which is what gets signed. Names and spare members prove
/// nothing.
fn decode_permit(data: &Value, meaning: &mut Meaning) -> Option<()> {
    let typed: TypedData = serde_json::from_value(data.clone()).ok()?;
    let contract = typed.domain.verifying_contract?;
    let message = &data["message"];
    let spender = address_of(&message["spender"])?;
    let kind = typed.resolver.encode_type(&typed.primary_type).ok()?;
    meaning.add("Spender", spender);
    let mut allow = |token, amount: U256, until: &Value| {
        meaning.tokens(token, amount, true);
        quantity(until).map(|until| meaning.expiry(until))
    };
    let mut allow_each = |list: &Value, until: Option<&Value>| {
        let list = list
            .as_array()
            .map_or(std::slice::from_ref(list), Vec::as_slice);
        if contract != PERMIT2 || !(1..=100).contains(&list.len()) {
            return None;
        }
        list.iter().try_for_each(|item| {
            allow(
                address_of(&item["token"])?,
                quantity(&item["amount"])?,
                until.unwrap_or(&item["expiration"]),
            )
        })
    };
    let action = match (
        kind.strip_suffix(DETAILS),
        kind.strip_suffix(PERMISSIONS),
        kind.as_str(),
    ) {
        (
            Some(
                "PermitSingle(PermitDetails details,address spender,uint256 sigDeadline)"
                | "PermitBatch(PermitDetails[] details,address spender,uint256 sigDeadline)",
            ),
            ..,
        ) => {
            allow_each(&message["details"], None)?;
            "Approve a token spender (Permit2)"
        }
        (
            _,
            Some(
                "PermitTransferFrom(TokenPermissions permitted,address spender,uint256 nonce,uint256 deadline)"
                | "PermitBatchTransferFrom(TokenPermissions[] permitted,address spender,uint256 nonce,uint256 deadline)",
            ),
            _,
        ) => {
            allow_each(&message["permitted"], Some(&message["deadline"]))?;
            "Let a spender transfer tokens once (Permit2)"
        }
        (
            ..,
            "Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)",
        ) => {
            meaning.tokens(contract, quantity(&message["value"])?, true);
            "Approve a token spender (permit)"
        }
        (
            ..,
            "Permit(address holder,address spender,uint256 nonce,uint256 expiry,bool allowed)",
        ) => {
            meaning.tokens(
                contract,
                if message["allowed"].as_bool()? {
                    U256::MAX
                } else {
                    U256::ZERO
                },
                true,
            );
            "Approve a token spender (permit)"
        }
        _ => return None,
    };
    meaning.act(action);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::super::request::tests::{ACCOUNT, request, row};
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    /// Builds typed data from types written as EIP-712 encodes them.
    fn signed(types: &[&str], contract: String, message: Value) -> Meaning {
        let member = |member: &str| {
            member
                .split_once(' ')
                .map(|(kind, name)| json!({ "name": name, "type": kind }))
        };
        let types = types
            .iter()
            .filter_map(|text| text.trim_end_matches(')').split_once('('));
        let types: Vec<(_, Value)> = types
            .map(|(name, members)| (name, members.split(',').filter_map(member).collect()))
            .collect();
        let domain = json!({ "chainId": 5, "verifyingContract": contract });
        let data = json!({ "primaryType": types[0].0, "types": Value::from_iter(types), "domain": domain, "message": message });
        request("eth_signTypedData_v4", data.to_string().into()).meaning()
    }

    #[test]
    fn permit2_is_decoded_at_its_own_address_only() {
        let types = [
            "PermitBatch(PermitDetails[] details,address spender,uint256 sigDeadline)",
            DETAILS,
        ];
        let details = json!({ "token": ACCOUNT, "amount": format!("0x{}", "f".repeat(40)), "expiration": 86400, "nonce": 0 });
        let message = json!({ "details": [details], "spender": ACCOUNT, "sigDeadline": 1 });
        let meaning = signed(&types, PERMIT2.to_string(), message.clone());
        assert_eq!(
            (row(&meaning, "Amount"), row(&meaning, "Expires")),
            ("unlimited", "1970-01-02T00:00:00Z")
        );
        assert_ne!(row(&signed(&types, ACCOUNT.into(), message), "Raw"), "");
    }

    proptest! {
        #[test]
        fn a_permit_shows_the_amount_that_is_signed_and_no_decoy(value: u64, decoy: u64, is_standard: bool) {
            let member = if is_standard { "value" } else { "amount" };
            let kind = format!("Permit(address owner,address spender,uint256 {member},uint256 nonce,uint256 deadline)");
            let message = json!({ "spender": ACCOUNT, "value": value.to_string(), "amount": decoy, "allowed": false });
            let meaning = signed(&[&kind], ACCOUNT.into(), message);
            prop_assert_eq!(row(&meaning, "Amount"), if is_standard { format!("{value} base units") } else { String::new() });
        }
    }
}
