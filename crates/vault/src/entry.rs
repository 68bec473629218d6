//! One secret: what it is bound to, its password, and the seed of its one-time codes.

use crate::Error;
use serde::{Deserialize, Serialize};
use totp_rs::{Builder, Secret, Totp};
use zeroize::Zeroizing;

const LONGEST: usize = 1024;

/// All that may be shown of a secret. It is sealed along with the values, so changing it needs them
/// again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    /// Exact origins.
    pub origins: Vec<String>,
    pub username: Option<String>,
}

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct Entry {
    pub binding: Binding,
    /// Empty in an entry that has only a seed.
    pub password: Zeroizing<String>,
    pub seed: Option<Zeroizing<String>>,
}

impl Entry {
    pub fn new(binding: Binding, password: String, seed: Option<String>) -> Result<Self, Error> {
        let seed = seed
            .map(|seed| Zeroizing::new(seed.trim().to_owned()))
            .filter(|seed| !seed.is_empty());
        let entry = Self {
            binding,
            password: password.into(),
            seed,
        };
        let texts = [
            Some(&*entry.password),
            entry.seed.as_deref(),
            entry.binding.username.as_ref(),
        ];
        if entry.password.is_empty() && entry.seed.is_none() {
            return Err(Error::Invalid("the secret is empty".into()));
        } else if texts
            .into_iter()
            .flatten()
            .any(|text| text.len() > LONGEST || text.contains(char::is_control))
        {
            return Err(Error::Invalid(
                "a password, username or seed is one line of at most 1,024 bytes".into(),
            ));
        }
        entry
            .seed
            .as_ref()
            .map(|seed| generator(seed))
            .transpose()?;
        Ok(entry)
    }

    /// The one-time code at a Unix time.
    pub fn code(&self, time: u64) -> Option<String> {
        Some(
            generator(self.seed.as_ref()?)
                .ok()?
                .generate(time)
                .to_string(),
        )
    }

    /// Every text that would give something away.
    pub fn values(&self) -> impl Iterator<Item = String> {
        let totp = self.seed.as_ref().and_then(|seed| generator(seed).ok());
        let bare_seed = totp.as_ref().map(|totp| totp.secret().to_base32());
        // Many servers store and show it in this form.
        let hex_seed = totp.map(|totp| hex::encode(totp.secret().as_bytes()));
        [
            Some(self.password.to_string()),
            self.seed.as_deref().cloned(),
            bare_seed,
            hex_seed,
        ]
        .into_iter()
        .flatten()
    }
}

/// Sites print base32 in groups and in either case, and many use seeds shorter than the standard
/// asks for.
fn generator(seed: &str) -> Result<Totp, Error> {
    let totp = if seed.contains("://") {
        Totp::from_url_unchecked(seed).map_err(|_| Error::Seed)?
    } else {
        let secret =
            Secret::try_from_base32(seed.replace([' ', '-', '='], "").to_ascii_uppercase())
                .map_err(|_| Error::Seed)?;
        Builder::new().with_secret(secret).build_noncompliant()
    };
    let is_usable =
        totp.secret().as_bytes().len() >= 5 && totp.step() > 0 && (6..=8).contains(&totp.digits());
    is_usable.then_some(totp).ok_or(Error::Seed)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use proptest::prelude::*;

    pub fn entry(name: &str, password: &str, seed: Option<&str>) -> Result<Entry, Error> {
        let binding = Binding {
            name: name.into(),
            origins: vec!["https://a.example".into()],
            username: None,
        };
        Entry::new(binding, password.into(), seed.map(Into::into))
    }

    /// The seed and the codes are those of RFC 6238, appendix B.
    #[test]
    fn seeds_are_read_as_sites_print_them() {
        let code = |seed: &str, time| entry("a", "", Some(seed)).unwrap().code(time).unwrap();
        assert_eq!(
            code("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", 59),
            "287082"
        );
        assert_eq!(
            code(
                "otpauth://totp/A:kit?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8&issuer=A",
                1_111_111_109
            ),
            "07081804"
        );
        let short = entry("a", "", Some("GEZDGNBV")).unwrap();
        assert!(short.values().any(|value| value == "3132333435"));
        assert!(entry("a", "p", Some("not a seed!")).is_err() && entry("a", "", None).is_err());
    }

    proptest! {
        #[test]
        fn a_seed_is_refused_or_gives_codes(seed in "(otpauth://[th]otp/a\\?(period=[01]&|digits=[0-9]{1,2}&)?secret=)?[A-Z2-7 1]{1,24}") {
            if let Ok(Some(code)) = entry("a", "p", Some(&seed)).map(|entry| entry.code(59)) {
                prop_assert!((6..=8).contains(&code.len()) && code.bytes().all(|digit| digit.is_ascii_digit()));
            }
        }
    }
}
