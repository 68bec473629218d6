//! A site may serve what an agent gave it as a page of its own, as a pastebin does. A password
//! field there belongs to the agent, so after input that could be code only familiar pages get a
//! password unasked.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use marlin_browser::{Chord, Document};
use marlin_policy::{Intent, PasswordPage};
use marlin_vault::unescaped;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

/// No word is this long, and no encoded page is shorter.
const ENCODED_RUN: usize = 32;
/// How often the case changes, or digits begin or end, in that much of base64.
const ENCODED_CHANGES: usize = 14;
/// A parameter with such a word in its name says where to go after signing in.
const RETURN_WORDS: [&str; 8] = [
    "next", "return", "redirect", "continue", "from", "goto", "callback", "back",
];
/// A longer value is taken for a nonce, which differs at each visit.
const LONGEST_PAGE_NAME: usize = 20;

/// What a call gives a site.
pub(crate) enum Given {
    Text(String),
    /// Markup, or a file, which may hold some.
    Markup,
}

impl Given {
    /// `copied` is what a paste would give.
    pub fn by(intent: &Intent, arguments: &Value, copied: &str) -> Option<Self> {
        let mut text = String::new();
        match intent {
            Intent::Upload { .. } => return Some(Self::Markup),
            Intent::Click | Intent::Type | Intent::Input => add_texts(arguments, &mut text),
            _ => {}
        }
        if let Some(Ok(chord)) = arguments["key"].as_str().map(str::parse::<Chord>) {
            text += if chord.pastes() { copied } else { chord.text() };
        }
        (!text.is_empty()).then_some(Self::Text(text))
    }
}

fn add_texts(json: &Value, all: &mut String) {
    let is_for_marlin = |name: &str| ["ref", "tab", "key"].contains(&name);
    match json {
        Value::String(text) => *all += text,
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, all)),
        Value::Object(members) => members
            .iter()
            .filter(|(name, _)| !is_for_marlin(name))
            .for_each(|(_, member)| add_texts(member, all)),
        _ => {}
    }
}

/// The end of what one origin has been given, since code can be typed in pieces.
#[derive(Default)]
pub(crate) struct RecentText(String);

impl RecentText {
    /// Gives whether the text could be code, by itself or with what came before it.
    pub fn add(&mut self, text: &str) -> bool {
        let plain = unescaped(text);
        self.0
            .extend(text.split_whitespace().filter(|piece| !is_word(piece)));
        let has_long_word = |text: &str| {
            let mut words = text.split(|sign: char| !sign.is_ascii_alphanumeric());
            words.any(|word| word.len() >= ENCODED_RUN)
        };
        let could_be_code = opens_tag(&plain)
            || has_call(&plain)
            || plain.ends_with(['{', '('])
            || has_long_word(text)
            // The site may fetch a page from there.
            || text.contains("://")
            || has_tag(&unescaped(&self.0))
            || self.0.as_bytes().windows(ENCODED_RUN).any(is_encoded);
        let start = self.0.len().saturating_sub(ENCODED_RUN);
        self.0.drain(..self.0.floor_char_boundary(start));
        could_be_code
    }
}

/// A `<` at the end counts, since the next call may go on with it.
fn opens_tag(text: &str) -> bool {
    let is_comparison = |next: char| next.is_ascii_digit() || " =".contains(next);
    let mut rests = text.split('<').skip(1);
    rests.any(|rest| !rest.starts_with(is_comparison))
}

fn has_tag(text: &str) -> bool {
    let mut rests = text.split('<').skip(1);
    rests.any(|rest| rest.starts_with(|next: char| next.is_ascii_alphabetic()))
}

/// Script and templates need no tag: `fetch(x)`, `input(type=password)`, `{{ x }}`.
fn has_call(text: &str) -> bool {
    ["javascript:", "{{", "{%", "${", "#{"]
        .iter()
        .any(|sign| text.contains(sign))
        || text.match_indices('(').any(|(place, _)| {
            text[..place].ends_with(|sign: char| sign.is_ascii_alphabetic())
                && !text[place..].starts_with("(s)")
        })
}

/// Names and numbers from many fields would add up to something like base64.
fn is_word(piece: &str) -> bool {
    piece.len() > 2
        && piece.chars().all(char::is_alphabetic)
        && piece.chars().skip(1).all(char::is_lowercase)
}

fn is_encoded(run: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = || run.windows(2).filter(|pair| kind(pair[0]) != kind(pair[1]));
    run.iter().all(u8::is_ascii_hexdigit) && run.iter().any(u8::is_ascii_alphabetic)
        || run.iter().all(is_base64) && changes().count() >= ENCODED_CHANGES
}

/// A site may write its address into a page. Addresses are full of random ids, so here only a tag
/// counts.
pub(crate) fn has_markup_in_address(address: &str) -> bool {
    let plain = unescaped(address);
    let decodes_to_tag = |part: &str| {
        let bytes = URL_SAFE_NO_PAD.decode(part.replace('+', "-").replace('/', "_"));
        bytes.is_ok_and(|bytes| str::from_utf8(&bytes).is_ok_and(has_tag))
    };
    // A slash parts a path, but is also a digit of base64.
    let mut parts =
        (plain.split(['?', '#', '&', '='])).flat_map(|part| part.split('/').chain([part]));
    has_tag(&plain) || plain.contains("javascript:") || parts.any(decodes_to_tag)
}

pub(super) fn page_of(document: &Document) -> PasswordPage {
    let place = format!("{} {}", document.ancestors.len(), page_name(&document.url));
    PasswordPage {
        key: hex::encode(&Sha256::digest(place)[..12]),
        address: document.url.clone(),
    }
}

/// An address without what differs between visits to one sign-in page.
fn page_name(address: &str) -> String {
    let mut name = address
        .split(['?', '#'])
        .next()
        .unwrap_or_default()
        .to_owned();
    for (parameter, value) in Url::parse(address).iter().flat_map(Url::query_pairs) {
        let parameter = parameter.to_lowercase();
        if !RETURN_WORDS.iter().any(|word| parameter.contains(word)) {
            let is_nonce = value.len() > LONGEST_PAGE_NAME;
            name += &format!(" {parameter}={}", if is_nonce { "" } else { &value });
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use base64::engine::general_purpose::STANDARD;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    const PAGE: &str = "<input type=password oninput='document.title=value.split``.reverse()'>";

    fn counts(arguments: Value) -> bool {
        match Given::by(&Intent::Input, &arguments, "<b>") {
            Some(Given::Text(text)) => RecentText::default().add(&text),
            other => other.is_some(),
        }
    }

    #[test]
    fn code_counts_however_it_is_given() {
        assert!(counts(json!({ "fields": [{ "value": "a<script>" }] })));
        for key in ["Control+v", "<"] {
            assert!(counts(json!({ "key": key })), "{key}");
        }
        for text in [
            "<",
            "%253Cb",
            "&#x3c;b",
            "script. send(p)",
            "{% with a=b %}",
            "http://a.example/",
        ] {
            assert!(counts(json!({ "text": text })), "{text}");
        }
    }

    #[test]
    fn what_people_type_into_forms_does_not() {
        let mut recent = RecentText::default();
        for text in [
            "1 < 2, <3, a <= b",
            "first.last@mail.example",
            "Two Lamps For The Harbour Office, Second Floor",
            "12 item(s) (large)",
            "+44 20 7946 0000",
            "Tern 12 Auk 1 Gull 2 Skua abc Puffin 4 Gull",
            "4000 0000 0000 0002 2031 12 24103 1500 2500",
            "请把两盏灯送到港口办公室的二楼，谢谢",
        ] {
            assert!(!recent.add(text), "{text}");
        }
        assert!(!counts(json!({ "key": "Enter", "ref": "e4" })));
    }

    #[test]
    fn an_address_counts_only_for_a_tag() {
        let has = |rest: &str| has_markup_in_address(&format!("https://shop.example/{rest}"));
        assert!(
            has("in?next=%22%3E%3Cscript%3E")
                && has(&format!("show/{}", URL_SAFE_NO_PAD.encode(PAGE)))
        );
        assert!(has(&format!("#page={}", STANDARD.encode(PAGE))));
        assert!(!has(
            "authorize?state=q8Zr3LmX0pVt7KdN2sYb5HcJ9wFa1GeU&price=%3C5"
        ));
    }

    #[test]
    fn a_page_is_known_by_its_query_but_not_by_where_it_returns_to() {
        let name = |query: &str| page_name(&format!("https://shop.example/index.php{query}"));
        assert_eq!(name("?do=in"), name("?do=in&return_to=/cart#top"));
        assert_eq!(
            name("?state=q8Zr3LmX0pVt7KdN2sYb5Hc"),
            name("?state=J9wFa1GeUq8Zr3LmX0pVt7K")
        );
        assert_ne!(name("?do=in"), name("?do=raw"));
        assert_ne!(
            name(""),
            name("?file=/uploads/a-page-with-a-long-name.html")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), ..ProptestConfig::default() })]

        #[test]
        fn an_encoded_page_counts_in_pieces_of_any_size(size in 1..80usize, encoding in 0..3usize) {
            let percent = PAGE.bytes().map(|byte| format!("%{byte:02x}")).collect();
            let encoded = [STANDARD.encode(PAGE), hex::encode(PAGE), percent];
            let mut recent = RecentText::default();
            let mut pieces = encoded[encoding].as_bytes().chunks(size);
            prop_assert!(pieces.any(|piece| recent.add(str::from_utf8(piece).unwrap())));
        }
    }
}
