//! Pages that go on to another address by themselves, as a queued job's does once it starts.

use super::inputs::Inputs;
use super::proposal::{Place, Proposal};

fn is_for_signing_in(address: &str) -> bool {
    let address = address.to_lowercase().replace(['-', '_'], "");
    ["login", "signin", "logout", "signout"]
        .iter()
        .any(|word| address.contains(word))
}

/// A replay may check before or after such a move, so either address will do.
pub(super) fn allow_moves(proposals: &mut [Proposal], inputs: &Inputs, now: Place) {
    let starts = proposals.iter().skip(1).map(|next| next.from.clone());
    // A session that ran out after the job is no part of it.
    let now = Some(now).filter(|(_, address)| !address.as_deref().is_some_and(is_for_signing_in));
    let later_places: Vec<_> = starts.chain(now).collect();
    for (proposal, later) in proposals.iter_mut().zip(later_places) {
        let [from, to, moved] = [&proposal.from, &proposal.to, &later].map(|(_, address)| {
            let check = inputs.address_check(address.as_deref()?);
            let pattern = check["value"].as_str().filter(|_| check["op"] == "~=");
            pattern.map(str::to_owned)
        });
        let (Some(to), Some(moved)) = (to, moved) else {
            continue;
        };
        if later.0 != proposal.to.0 || moved == to || Some(&moved) == from.as_ref() {
            continue;
        }
        for check in &mut proposal.checks {
            if check["type"] == "url" && check["value"] == to {
                check["value"] = format!("{to}|{moved}").into();
            }
        }
    }
}
