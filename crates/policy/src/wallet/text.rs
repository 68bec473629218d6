//! Messages for `personal_sign`: plain text, Sign-In with Ethereum (EIP-4361), and what only looks
//! like either.

use super::meaning::is_printable;
use super::{Class, Meaning, Request};
use alloy_primitives::{Address, hex};

const GREETING: &str = " wants you to sign in with your Ethereum account:";

pub(super) fn decode(request: &Request, meaning: &mut Meaning) {
    meaning.act("Sign a message");
    let Some(given) = request.content.as_str() else {
        return meaning.undecoded(&request.content);
    };
    // Wallets sign the bytes that hexadecimal stands for, with or without its prefix.
    let bytes = match given
        .trim_start_matches("0x")
        .bytes()
        .all(|digit| digit.is_ascii_hexdigit())
    {
        true => hex::decode(given).ok(),
        false if given.to_lowercase().starts_with("0x") => None,
        false => Some(given.as_bytes().to_vec()),
    };
    let Some(text) = bytes.and_then(|bytes| String::from_utf8(bytes).ok()) else {
        return meaning.undecoded(given);
    };
    meaning.class = Class::Routine;
    meaning.add("Message", &text);
    if !text
        .chars()
        .all(|letter| letter == '\n' || is_printable(letter))
    {
        meaning.warn("The message has hidden characters");
    }
    let words: String = text
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_lowercase();
    if let Some(sign_in) = SignIn::parse(&text) {
        meaning.act("Sign in");
        meaning.network(Some(sign_in.chain));
        if !sign_in.is_for(&request.origin) {
            meaning.warn("It signs in to another site than the one that asks");
        }
        if request
            .account
            .as_ref()
            .and_then(|account| account.parse().ok())
            != Some(sign_in.account)
        {
            meaning.warn("The message names a different account from the one signing");
        }
        // EIP-5573 grants rights through a sign-in's resources.
        if text.contains("urn:recap:") {
            meaning.warn("It grants rights beyond signing in");
        }
    } else if ["wantsyoutosignin", "withyourethereumaccount"]
        .iter()
        .any(|phrase| words.contains(phrase))
        || ["URI:", "Nonce:", "Issued At:"]
            .iter()
            .all(|field| text.contains(field))
    {
        meaning.warn("It imitates a sign-in, but is not a valid one");
    } else if looks_like_a_hash(&text) {
        meaning.warn("The message is or contains a hash, so signing it could authorize anything");
    }
}

/// Contracts take any 32 bytes for a digest, and others spell theirs out. An address is shorter
/// than one.
fn looks_like_a_hash(text: &str) -> bool {
    let is_all_hex = text
        .trim()
        .trim_start_matches("0x")
        .bytes()
        .all(|digit| digit.is_ascii_hexdigit());
    let is_encoded = |word: &str| word.len() > 42;
    is_all_hex
        || text.len() == 32
        || text
            .split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/=".contains(letter))
            .any(is_encoded)
}

struct SignIn<'t> {
    /// The domain, perhaps with a scheme.
    site: &'t str,
    uri: url::Url,
    account: Address,
    chain: u64,
}

impl<'t> SignIn<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let mut lines = text.split('\n').peekable();
        let site = lines.next()?.strip_suffix(GREETING)?;
        let account = lines
            .next()
            .filter(|line| line.starts_with("0x"))?
            .parse()
            .ok()?;
        lines.next_if_eq(&"")?;
        // The statement is one line. Libraries differ on the blank lines that stand for a missing
        // one.
        if lines
            .next_if(|line| !line.is_empty() && !line.starts_with("URI: "))
            .is_some()
        {
            lines.next_if_eq(&"")?;
        } else {
            lines.next_if_eq(&"");
        }
        let mut field = |name: &str| {
            lines
                .next_if(|line| line.starts_with(name))
                .map(|line| &line[name.len()..])
        };
        let uri = field("URI: ")?.parse().ok()?;
        field("Version: ").filter(|version| *version == "1")?;
        let chain = field("Chain ID: ")?.parse().ok()?;
        field("Nonce: ").filter(|nonce| {
            nonce.len() >= 8 && nonce.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })?;
        let times = [
            Some(field("Issued At: ")?),
            field("Expiration Time: "),
            field("Not Before: "),
        ];
        field("Request ID: ");
        let has_resources = field("Resources:") == Some("");
        let is_whole = times
            .into_iter()
            .flatten()
            .all(|time| time.parse::<jiff::Timestamp>().is_ok())
            && lines.all(|line| has_resources && line.starts_with("- "));
        is_whole.then_some(Self {
            site,
            uri,
            account,
            chain,
        })
    }

    /// A server may check the URI and not the domain, so neither may name another site.
    fn is_for(&self, origin: &str) -> bool {
        let site = self.site.to_ascii_lowercase();
        let is_named = site == origin
            || origin
                .split_once("://")
                .is_some_and(|(_, authority)| site == authority);
        let host = |uri: &url::Url| uri.host_str().map(str::to_owned);
        is_named && origin.parse().ok().and_then(|origin| host(&origin)) == host(&self.uri)
    }
}

#[cfg(test)]
mod tests {
    use super::super::request::tests::{ACCOUNT, request};
    use super::*;
    use proptest::prelude::*;

    fn passes(text: &str) -> bool {
        request("personal_sign", hex::encode_prefixed(text).into())
            .meaning()
            .class
            == Class::Routine
    }

    fn sign_in(site: &str) -> String {
        format!(
            "{site}{GREETING}\n{ACCOUNT}\n\nWelcome\n\nURI: https://app.example/login\nVersion: 1\nChain ID: 1\nNonce: abcd1234\nIssued At: 2027-01-01T00:00:00.000Z"
        )
    }

    #[test]
    fn plain_text_passes_and_its_look_alikes_do_not() {
        for text in [
            "Hello",
            "Log in to the shop\nNonce 12",
            "你好，世界",
            "नमस्ते ❤️",
            &format!("I own {ACCOUNT}"),
        ] {
            assert!(passes(text), "{text}");
        }
        let hash = "ab".repeat(32);
        for text in [
            "",
            "dead",
            &hash,
            &format!("Order 0x{hash}"),
            &"Z ".repeat(16),
            "a\u{202e}b",
            "a\u{200b}b",
            "a\rb",
        ] {
            assert!(!passes(text), "{text}");
        }
    }

    #[test]
    fn a_sign_in_must_parse_and_name_its_site_and_account() {
        let good = sign_in("app.example");
        let without_statement = good.replace("Welcome\n", "");
        assert!(
            [
                &good,
                &without_statement,
                &sign_in("https://app.example"),
                &format!("{good}\nResources:\n- a:b")
            ]
            .into_iter()
            .all(|text| passes(text))
        );
        for (from, to) in [
            ("0xf39F", "0x0000"),
            ("//app.", "//bank."),
            ("Version: 1", "Version: 2"),
            ("wants you", "wants  you"),
            ("\n", "\r\n"),
            ("000Z", "000Z\nand more"),
            ("000Z", "000Z\nResources:\n- urn:recap:e30"),
        ] {
            assert!(!passes(&good.replace(from, to)), "{to}");
        }
    }

    proptest! {
        #[test]
        fn only_the_asking_site_is_signed_in_to(site in r"(https?://)?(a\.|x|bank@)?app\.example(\.x|:8443|/a)?") {
            prop_assert_eq!(passes(&sign_in(&site)), matches!(&*site, "app.example" | "https://app.example"));
        }

        #[test]
        fn no_edit_makes_a_foreign_sign_in_pass(place: prop::sample::Index, insert in ".?", cut in 0..3usize) {
            let mut text = sign_in("bank.example");
            let place = place.index(text.len() - 3);
            text.replace_range(place..place + cut, &insert);
            prop_assert!(!passes(&text));
        }

        #[test]
        fn no_digest_passes(digest: [u8; 32]) {
            prop_assert_eq!(request("personal_sign", hex::encode(digest).into()).meaning().class, Class::Valuable);
            prop_assert!(!passes(&hex::encode_prefixed(digest)));
        }
    }
}
