//! Works out what a request asks for, by its method.

use super::meaning::is_well_known;
use super::request::{Request, chain_of};
use super::{Class, Meaning, calls, text, typed_data};
use serde_json::Value;

impl Request {
    pub fn meaning(&self) -> Meaning {
        let mut meaning = Meaning::default();
        meaning.add("Site", &self.origin);
        if let Some(account) = &self.account {
            meaning.add("Account", account);
        }
        match self.method.as_str() {
            "connect" => self.connect(&mut meaning),
            "personal_sign" => text::decode(self, &mut meaning),
            "eth_sendTransaction" => {
                calls::decode(&self.content, chain_of(&self.chain_id), &mut meaning)
            }
            "wallet_sendCalls" => {
                calls::decode_batch(&self.content, chain_of(&self.chain_id), &mut meaning)
            }
            "wallet_addEthereumChain" | "wallet_switchEthereumChain" => self.network(&mut meaning),
            method if method.starts_with("eth_signTypedData") => {
                typed_data::decode(self, &mut meaning)
            }
            method => {
                meaning.act("Answer a request of another kind");
                meaning.add("Method", method);
                meaning.undecoded(&self.content);
            }
        }
        if !url::Url::parse(&self.origin)
            .is_ok_and(|site| matches!(site.scheme(), "http" | "https"))
        {
            meaning.warn("It does not come from a web site");
        }
        if self.is_flagged {
            meaning.warn("The wallet itself warns of this request");
        }
        meaning
    }

    /// A Snap, or any other permission, can ride on the same method.
    fn connect(&self, meaning: &mut Meaning) {
        const ACCOUNTS: [&str; 3] = [
            "eth_accounts",
            "endowment:caip25",
            "endowment:permitted-chains",
        ];
        let is_plain = |name: &Value| name.as_str().is_some_and(|name| ACCOUNTS.contains(&name));
        if self
            .content
            .as_array()
            .is_some_and(|names| !names.is_empty() && names.iter().all(is_plain))
        {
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
        meaning.act(if is_added {
            "Add a network"
        } else {
            "Switch the network"
        });
        let Some(chain) = chain_of(&self.content["chainId"]) else {
            return meaning.undecoded(&self.content);
        };
        meaning.network(Some(chain));
        if is_added {
            let known = self
                .known_chains
                .iter()
                .find(|known| chain_of(&known.id) == Some(chain));
            let rpcs: Vec<_> = self.content["rpcUrls"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .collect();
            for rpc in rpcs.iter() {
                meaning.add("RPC address", rpc);
            }
            let is_in_use =
                |rpc: &&str| known.is_some_and(|known| known.rpcs.iter().any(|other| other == rpc));
            if (known.is_some() || is_well_known(chain))
                && (rpcs.is_empty() || !rpcs.iter().all(is_in_use))
            {
                meaning.warn("It gives a known network a new RPC address");
            }
        }
    }
}
