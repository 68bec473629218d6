//! Replaces known secrets in text, as they are and in the encodings that pages commonly give them.

use crate::escapes::EscapedSecrets;
use crate::mask::mask;
use crate::tokens;
use crate::wraps::WrappedSecrets;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

/// An encoded form that is shorter than this would match by chance.
const SHORTEST_FORM: usize = 6;

/// What `encodeURIComponent` escapes.
const URI_COMPONENT: &AsciiSet = &STRICT_URI
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
const STRICT_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// A piece of a token that is this long stands nowhere by chance, and cannot be guessed.
const PIECE: usize = 12;
const MOST_PIECES: usize = 4;

/// Pieces from the end of a token, where its signature or its random part is. If a page wraps the
/// token or cuts it in two, one of them is still whole. Its start may be plain data, such as the
/// user's id.
fn random_pieces(token: &str) -> impl Iterator<Item = &str> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_+/".contains(letter);
    let last_run = token
        .rsplit(|letter| !is_plain(letter))
        .find(|run| run.len() >= 2 * PIECE)
        .unwrap_or_default();
    let pieces = last_run.as_bytes().rchunks_exact(PIECE).take(MOST_PIECES);
    let looks_random = |piece: &&str| {
        let kinds = [
            char::is_ascii_digit,
            char::is_ascii_lowercase,
            char::is_ascii_uppercase,
        ];
        let count = |kind: &fn(&char) -> bool| piece.chars().filter(kind).count();
        kinds.iter().filter(|kind| count(kind) >= 2).count() >= 2
    };
    pieces
        .filter_map(|piece| str::from_utf8(piece).ok())
        .filter(looks_random)
}

#[derive(Default, Clone)]
pub struct Scrubber {
    finders: Vec<AhoCorasick>,
    escaped: Vec<EscapedSecrets>,
    wrapped: Vec<WrappedSecrets>,
    /// It also hides what only looks like a token.
    by_form: bool,
    across_lines: bool,
}

impl Scrubber {
    /// Secrets of fewer than `shortest` bytes are passed over. They match ordinary words, which
    /// would both garble pages and give the secret away.
    pub fn new<S: AsRef<str>>(secrets: impl IntoIterator<Item = S>, shortest: usize) -> Self {
        let owned: Vec<_> = secrets.into_iter().collect();
        let secrets = || {
            owned
                .iter()
                .map(S::as_ref)
                .filter(|secret| secret.len() >= shortest)
        };
        let long_forms = |secret: &str| {
            let shortest = SHORTEST_FORM.min(secret.len());
            forms(secret)
                .into_iter()
                .filter(move |form| form.len() >= shortest)
        };
        Self {
            escaped: Vec::from_iter(EscapedSecrets::new(secrets())),
            wrapped: Vec::from_iter(WrappedSecrets::new(secrets())),
            ..Self::of_forms(secrets().flat_map(long_forms).collect(), None)
        }
    }

    /// Tokens are long and change often, so they get few forms, and a finder that is quick to
    /// build.
    pub fn of_tokens<'t>(tokens: impl IntoIterator<Item = &'t String>) -> Self {
        let forms = |token: &String| {
            let decoded = percent_encoding::percent_decode_str(token)
                .decode_utf8_lossy()
                .into_owned();
            [
                token.clone(),
                utf8_percent_encode(&decoded, URI_COMPONENT).to_string(),
                decoded.replace('/', "\\/"),
                decoded,
            ]
        };
        let mut all = Vec::new();
        for token in tokens {
            all.extend(forms(token));
            all.extend(random_pieces(token).map(str::to_owned));
        }
        Self::of_forms(all, Some(AhoCorasickKind::ContiguousNFA))
    }

    fn of_forms(mut all: Vec<String>, kind: Option<AhoCorasickKind>) -> Self {
        all.sort_unstable();
        all.dedup();
        let build = || {
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .kind(kind)
                .build(&all)
                .expect("secrets are small")
        };
        Self {
            finders: (!all.is_empty()).then(build).into_iter().collect(),
            ..Self::default()
        }
    }

    /// One that knows the secrets of both. Neither is built again.
    pub fn and(mut self, other: &Scrubber) -> Self {
        self.finders.extend(other.finders.iter().cloned());
        self.escaped.extend(other.escaped.iter().cloned());
        self.wrapped.extend(other.wrapped.iter().cloned());
        self.by_form |= other.by_form;
        self
    }

    /// One that also hides a value whose name or form is a token's. It is for addresses and bodies,
    /// not for prose.
    pub fn and_by_form(self) -> Self {
        Self {
            by_form: true,
            ..self
        }
    }

    /// One that also finds a secret which runs over the end of a line. It is for text that has been
    /// laid out, as a PDF's is.
    pub fn and_across_lines(self) -> Self {
        Self {
            across_lines: true,
            ..self
        }
    }

    /// Whether there is anything to scrub.
    pub fn is_active(&self) -> bool {
        self.by_form || !self.finders.is_empty()
    }

    /// Where the secrets are, in order. Those that overlap count as one, or the tail of the second
    /// would show.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.find_known(text);
        if !text.is_ascii() && text.contains(is_invisible) {
            spans.extend(self.find_skipping(text, is_invisible));
        }
        if self.across_lines {
            spans.extend(self.find_skipping(text, |letter| letter == '\n' || is_invisible(letter)));
        }
        if self.by_form && (text.contains("</") || text.contains("<\\/")) {
            spans.extend(self.find_skipping(text, in_tags()));
        }
        if self.by_form {
            spans.extend(tokens::find(text));
        }
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps {
                earlier.end.max(later.end)
            } else {
                earlier.end
            };
            overlaps
        });
        spans
    }

    fn find_known(&self, text: &str) -> Vec<Range<usize>> {
        let finders = self.finders.iter().filter(|finder| finder.is_match(text));
        let mut spans: Vec<_> = finders
            .flat_map(|finder| finder.find_overlapping_iter(text))
            .map(|found| found.range())
            .collect();
        let exact: BTreeMap<_, _> = spans.iter().map(|span| (span.start, span.end)).collect();
        // A known form is found to the letter, where this may take signs beside it along.
        let is_new = |span: &Range<usize>| {
            let is_sign = |letter: char| !letter.is_alphanumeric();
            !exact.range(span.clone()).any(|(&start, &end)| {
                end <= span.end
                    && [span.start..start, end..span.end].into_iter().all(|rest| {
                        text[rest]
                            .chars()
                            .all(|letter| is_sign(letter) && !"&%\\".contains(letter))
                    })
            })
        };
        let escaped = self.escaped.iter().flat_map(|secrets| secrets.find(text));
        spans.extend(escaped.filter(is_new));
        spans.extend(self.wrapped.iter().flat_map(|secrets| secrets.find(text)));
        spans
    }

    /// Finds secrets that have been given places to wrap, have been wrapped, or are marked in part.
    fn find_skipping(
        &self,
        text: &str,
        is_skipped: impl FnMut(char) -> bool + Clone,
    ) -> Vec<Range<usize>> {
        let visible = || {
            let mut is_skipped = is_skipped.clone();
            text.char_indices()
                .filter(move |(_, letter)| !is_skipped(*letter))
        };
        let spans = self.find_known(&visible().map(|(_, letter)| letter).collect::<String>());
        if spans.is_empty() {
            return spans;
        }
        let places: Vec<_> = visible()
            .flat_map(|(at, letter)| at..at + letter.len_utf8())
            .collect();
        spans
            .into_iter()
            .map(|span| places[span.start]..places[span.end - 1] + 1)
            .collect()
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        mask(text, self.find(text))
    }

    /// An address as replies show it: without known secrets, and without what stands where a token
    /// would.
    pub fn scrub_address(&self, address: &str) -> String {
        tokens::hide_in_address(&self.scrub(address))
    }

    /// Takes an address, or markup with some in it.
    pub fn finds_in_addresses(&self, text: &str) -> bool {
        text.split('"')
            .any(|piece| !piece.starts_with("data:") && self.scrub_address(piece) != piece)
    }
}

/// Given each letter of markup in turn, it says whether that belongs to a tag.
fn in_tags() -> impl FnMut(char) -> bool + Clone {
    let mut is_open = false;
    move |letter| {
        let belongs = is_open || letter == '<';
        is_open = belongs && letter != '>';
        belongs
    }
}

/// Soft hyphens, and spaces, joiners and direction marks of no width.
fn is_invisible(letter: char) -> bool {
    matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// As `text-transform` draws it, in Turkish too. The finder ignores the case of ASCII letters only.
fn recased(secret: &str) -> impl Iterator<Item = String> {
    let words = secret.split_inclusive(|sign: char| !sign.is_alphanumeric());
    let capitalised = words.map(|word| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + rest
    });
    [
        secret.to_uppercase(),
        secret.to_lowercase(),
        secret.replace('i', "İ").to_uppercase(),
        secret.replace('I', "ı").to_lowercase(),
        capitalised.collect(),
    ]
    .into_iter()
}

fn forms(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let html = secret
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let attribute = html.replace('"', "&quot;");
    let mut address = url::Url::parse("http://host/").expect("a fixed address");
    address.set_query(Some(secret));
    let mut forms = vec![
        secret.to_owned(),
        secret.split_whitespace().collect::<Vec<_>>().join(" "),
        // As code editors and terminals draw it.
        secret.replace(' ', "\u{a0}"),
        json[1..json.len() - 1].to_owned(),
        // As PHP and Go write JSON, and as a file name.
        json[1..json.len() - 1].replace('/', "\\/"),
        json[1..json.len() - 1]
            .replace('&', "\\u0026")
            .replace('<', "\\u003c")
            .replace('>', "\\u003e"),
        secret.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_"),
        attribute.replace('\'', "&#39;"),
        attribute.replace('\'', "&#x27;"),
        attribute,
        html,
        address.query().unwrap_or_default().to_owned(),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        utf8_percent_encode(secret, URI_COMPONENT).to_string(),
        utf8_percent_encode(secret, STRICT_URI).to_string(),
    ];
    forms.extend(recased(secret).filter(|form| !form.eq_ignore_ascii_case(secret)));
    for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        forms.push(engine.encode(secret));
        // Inside longer data, the secret can start at any of three places in a base64 group.
        for skipped in 0..3 {
            let rest = &secret.as_bytes()[skipped..];
            let mut encoded = engine.encode(rest);
            encoded.truncate(rest.len() * 4 / 3);
            forms.push(encoded);
        }
    }
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_style_that_changes_the_case_hides_no_secret() {
        let scrubber = Scrubber::new(["Straße-über-Iris"], 4);
        for drawn in [
            "STRASSE-ÜBER-IRIS",
            "STRASSE-ÜBER-IRİS",
            "straße-über-ıris",
            "Straße-Über-Iris",
        ] {
            assert_eq!(scrubber.scrub(drawn), crate::MASK);
        }
    }

    #[test]
    fn a_token_that_is_wrapped_anywhere_loses_a_piece() {
        let token = "eyJhIjp7ImlkIjoicm9vdCJ9fQ.fJQcxa2KGqmc41Hoed9ytD3IEvM".to_owned();
        let scrubber = Scrubber::of_tokens([&token]);
        for place in 1..token.len() {
            let (start, end) = token.split_at(place);
            assert!(
                scrubber
                    .scrub(&format!("{start}'\n b'{end}"))
                    .contains(MASK)
            );
        }
        let with_id = "4f2a9c1e-77b0-4d1a-9e3f-0c5d8a6b2e41:fJQcxa2KGqmc41Hoed9ytD3IEvM".to_owned();
        assert!(
            Scrubber::of_tokens([&with_id])
                .find(&with_id[..36])
                .is_empty()
        );
    }

    use crate::MASK;
    use proptest::prelude::*;

    #[test]
    fn hides_common_encodings() {
        let scrubber = Scrubber::new(["p@ss \"w<rd"], 6);
        for text in [
            "p@ss \"w<rd",
            "P@SS \"W<RD",
            "p%40ss+%22w%3Crd",
            "p%40ss%20%22w%3crd",
            "p@ss &quot;w&lt;rd",
        ] {
            assert_eq!(scrubber.scrub(&format!("a {text} b")), "a [hidden] b");
        }
    }

    #[test]
    fn an_address_keeps_its_ids_and_loses_its_tokens() {
        for (address, shown) in [
            ("https://kit:pw@a.test/x", "https://kit:[hidden]@a.test/x"),
            (
                "https://ghp9Xk2Lm4Qr7Tv1Wz@a.test/",
                "https://[hidden]@a.test/",
            ),
            (
                "/reset-password/9f8e7d6c5b4a39281706?page=2",
                "/reset-password/[hidden]?page=2",
            ),
            ("/in/eyJhb.eyJzdW.c2ln/next", "/in/[hidden]/next"),
            (
                "https://kit@token.test/9f8e7d6c5b4a39281706",
                "https://kit@token.test/9f8e7d6c5b4a39281706",
            ),
            (
                "/token/0x9f8e7d6c5b4a39281706",
                "/token/0x9f8e7d6c5b4a39281706",
            ),
        ] {
            assert_eq!(Scrubber::default().scrub_address(address), shown);
        }
    }

    #[test]
    fn characters_that_do_not_show_hide_nothing() {
        assert_eq!(
            Scrubber::new(["hünter22"], 6).scrub("é\u{ad}(hün\u{ad}ter\u{200b}22)"),
            "é\u{ad}([hidden])"
        );
    }

    #[test]
    fn a_body_does_not_show_a_secret_that_is_marked_in_part() {
        let scrubber = Scrubber::new(["hunter&22"], 6).and_by_form();
        assert_eq!(
            scrubber.scrub("<td><ins>hunter</ins>&amp;22</td>"),
            "<td><ins>[hidden]</td>"
        );
    }

    #[test]
    fn overlapping_secrets_leave_no_tail() {
        assert_eq!(
            Scrubber::new(["abcdefgh", "efghijkl"], 6).scrub("(abcdefghijkl)"),
            "([hidden])"
        );
    }

    proptest! {
        #[test]
        fn a_secret_never_survives(secret in "[!-~é中]{8,24}", before in "\\PC{0,9}", after in "\\PC{0,9}") {
            let scrubber = Scrubber::new([secret.as_str()], 6);
            let text = format!("{before}{secret}{after}");
            prop_assert!(!scrubber.scrub(&text).contains(&secret));
            for encoded in [STANDARD_NO_PAD.encode(&text), serde_json::Value::from(text).to_string()] {
                prop_assert!(scrubber.scrub(&encoded).contains(MASK));
            }
        }

        #[test]
        fn other_text_is_untouched(text in "[a-z ]{0,80}") {
            prop_assert_eq!(Scrubber::new(["Tr0ub4dor&3"], 6).scrub(&text), text.as_str());
        }
    }
}
