//! The verdict on input to a wallet's page. All of it is denied unless it is known to be harmless
//! or policy passes it.

use super::{Class, Meaning, Request};
use crate::{Action, Intent, Question, Refusal, SignPolicy, Verdict};

#[derive(Debug, Clone, PartialEq)]
pub struct WalletFacts {
    pub name: String,
    pub screen: Screen,
    /// The element that the input goes to.
    pub control: Control,
    /// The input is one plain press, by pointer or by key.
    pub is_press: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Screen {
    /// The input goes to a control that only browses, or this is the onboarding of a wallet that
    /// has no keys yet.
    Harmless,
    /// It shows a recovery phrase or a private key.
    Keys,
    Request(Box<Request>),
    /// Nothing is known of it but its address, the input's element, and a hash of those and of all
    /// that it shows.
    Unknown {
        address: String,
        control: String,
        fingerprint: String,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Control {
    #[default]
    Other,
    /// A field or button for unlocking, or a field for a new wallet's password.
    Password,
    /// It rejects, or leads past the recovery phrase.
    Harmless,
    /// It agrees to the request, or is a step on the way.
    Confirm,
}

pub(crate) fn weigh(
    intent: &Intent,
    wallet: &WalletFacts,
    action: &Action,
    policy: SignPolicy,
) -> Result<Verdict, Refusal> {
    let ask = |meaning, subject, fingerprint| {
        Ok(Verdict::Ask(Question::Sign {
            wallet: wallet.name.clone(),
            meaning,
            subject,
            fingerprint,
        }))
    };
    let is_allowed = policy == SignPolicy::Allow;
    match (intent, &wallet.screen, wallet.control) {
        (Intent::Arrange | Intent::Visit(_) | Intent::Read | Intent::AskOwner(_), ..) => {
            Ok(Verdict::Allow)
        }
        (Intent::Inspect | Intent::RunScript, ..) if !is_allowed => Err(Refusal::WalletInternals),
        (Intent::FillSecret { .. } | Intent::SignIn, _, Control::Password) => Ok(Verdict::Allow),
        (Intent::FillSecret { .. } | Intent::SignIn, ..) => Err(Refusal::WalletPassword),
        (Intent::Inspect | Intent::RunScript, ..) => Ok(Verdict::Allow),
        (_, _, Control::Harmless) if wallet.is_press => Ok(Verdict::Allow),
        (_, Screen::Keys, _) => Err(Refusal::WalletKeys),
        (Intent::Browse, ..) | (_, _, Control::Password) | (_, Screen::Harmless, _) => {
            Ok(Verdict::Allow)
        }
        _ if is_allowed => Ok(Verdict::Allow),
        (_, Screen::Request(request), Control::Confirm) if wallet.is_press => {
            match (request.meaning(), policy) {
                (
                    Meaning {
                        class: Class::Connect,
                        ..
                    },
                    _,
                )
                | (
                    Meaning {
                        class: Class::Routine,
                        ..
                    },
                    SignPolicy::Smart,
                ) => Ok(Verdict::Allow),
                (meaning, _) => ask(meaning, request.content_hash(), request.fingerprint()),
            }
        }
        (_, Screen::Request(_), _) => Err(Refusal::WalletRequest),
        (
            _,
            Screen::Unknown {
                address,
                control,
                fingerprint,
            },
            _,
        ) => {
            let mut meaning = Meaning {
                action: "Use a screen that Marlin does not know".into(),
                ..Meaning::default()
            };
            meaning.add("Screen", address);
            meaning.add(
                "Input",
                format!("{} {}", action.summary, action.details).trim_end(),
            );
            meaning.add("Goes to", control);
            meaning.warn("Marlin cannot tell what this does, so look at the wallet's screen");
            ask(
                meaning,
                format!("{fingerprint} {}", action.summary),
                fingerprint.clone(),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::request::tests::request;
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::select;
    use serde_json::json;

    fn verdict(
        intent: &Intent,
        request: Request,
        control: Control,
        is_press: bool,
        policy: SignPolicy,
    ) -> bool {
        let wallet = WalletFacts {
            name: "W".into(),
            screen: Screen::Request(request.into()),
            control,
            is_press,
        };
        weigh(intent, &wallet, &Action::default(), policy) == Ok(Verdict::Allow)
    }

    #[test]
    fn each_policy_passes_what_it_says() {
        let requests = [
            request("connect", json!(["eth_accounts"])),
            request("personal_sign", json!("Hello there")),
            request("eth_sendTransaction", json!({})),
        ];
        let passed = |policy| {
            requests
                .clone()
                .map(|request| verdict(&Intent::Click, request, Control::Confirm, true, policy))
        };
        assert_eq!(passed(SignPolicy::Ask), [true, false, false]);
        assert_eq!(passed(SignPolicy::Smart), [true, true, false]);
        assert_eq!(passed(SignPolicy::Allow), [true, true, true]);
    }

    proptest! {
        #[test]
        fn no_input_passes_a_transaction(
            intent in select(vec![Intent::Click, Intent::Type, Intent::Input, Intent::RunScript, Intent::SignIn]),
            control in select(vec![Control::Other, Control::Confirm]),
            is_press: bool,
            policy in select(vec![SignPolicy::Smart, SignPolicy::Ask]),
        ) {
            prop_assert!(!verdict(&intent, request("eth_sendTransaction", json!(null)), control, is_press, policy));
        }
    }
}
