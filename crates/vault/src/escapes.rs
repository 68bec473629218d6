//! Finds secrets whose signs have been escaped, however often and in whichever mix of HTML, JSON
//! and addresses. Their letters and digits come through all of that unchanged.

use aho_corasick::AhoCorasick;
use percent_encoding::percent_decode_str;
use regex_lite::{Captures, Regex};
use std::ops::Range;
use std::sync::LazyLock;
use zeroize::Zeroizing;

/// Fewer letters and digits than this could stand in that order by chance, so the signs between
/// them are compared too.
const FEWEST_LETTERS: usize = 7;
/// How far from its longest word a secret is looked for, in bytes.
const REACH: usize = 1024;
/// Stands for a run of signs, plain or escaped.
pub(crate) const GAP: char = '\0';

static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    let sign = |plain: &str, code: &str| format!("(?:%(?:25)*{code}|{plain})");
    let number = format!("{}x?[0-9a-f]+", sign("#", "23"));
    let entity = format!("(?:amp|lt|gt|quot|apos|nbsp|{number}){}", sign(";", "3b"));
    let unicode = format!("{}(?:u[0-9a-f]{{4}}|x[0-9a-f]{{2}})", sign(r"\\", "5c"));
    let other = sign("[^a-z0-9]", "[0-9a-f]{2}");
    Regex::new(&format!("(?i)(?:{entity}|{unicode}|{other})+")).expect("a fixed pattern")
});

/// Quotes are doubled in CSV and SQL.
const ESCAPE_MARKS: [&str; 5] = ["&", "%", "\\", "''", "\"\""];
const MOST_LAYERS: usize = 8;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"&#([0-9]+);|&#x([0-9a-f]+);|\\u([0-9a-f]{4})|\\x([0-9a-f]{2})";
    Regex::new(&format!("(?i){number}|&(amp|lt|gt|quot|apos|nbsp);")).expect("a fixed pattern")
});

fn without_a_layer(text: &str) -> String {
    let plain = |escape: &Captures| {
        let number = |group, radix| u32::from_str_radix(escape.get(group)?.as_str(), radix).ok();
        let code = number(1, 10).or_else(|| (2..5).find_map(|group| number(group, 16)));
        let name = escape.get(5).map(|name| name.as_str().to_ascii_lowercase());
        let sign = match name.as_deref() {
            Some("amp") => '&',
            Some("lt") => '<',
            Some("gt") => '>',
            Some("quot") => '"',
            Some("apos") => '\'',
            _ => code.and_then(char::from_u32).unwrap_or(' '),
        };
        sign.to_string()
    };
    let text = percent_decode_str(text).decode_utf8_lossy();
    ESCAPE.replace_all(&text, plain).into_owned()
}

/// A text, and then the same with one layer of escapes fewer each time.
fn layers(text: &str) -> impl Iterator<Item = String> {
    let layers = std::iter::successors(Some(text.to_owned()), |text| {
        let has_escape = text.contains(['&', '%', '\\']);
        let plainer = has_escape.then(|| without_a_layer(text));
        plainer.filter(|plainer| plainer != text)
    });
    layers.take(MOST_LAYERS)
}

/// A text without its escapes for HTML, JSON and addresses.
pub fn unescaped(text: &str) -> String {
    layers(text).last().unwrap_or_default()
}

/// Whether all of a secret stands in a text in order, once some layers of escapes are taken off.
/// Spaces, and the signs that escapes add, are passed over.
fn spells(text: &str, secret: &str) -> bool {
    layers(text).any(|layer| {
        let mut rest = layer.chars();
        let mut wanted = secret.chars().filter(|sign| !sign.is_whitespace());
        wanted.all(|sign| rest.any(|found| found.eq_ignore_ascii_case(&sign)))
    })
}

/// A text with each run of signs made one [`GAP`].
pub(crate) struct Skeleton {
    pub text: String,
    /// Where each byte starts in the original, and then where that ends.
    pub places: Vec<usize>,
}

impl Skeleton {
    pub fn of(original: &str) -> Self {
        let mut text = String::new();
        let mut places = Vec::new();
        let mut done = 0;
        for signs in SIGNS.find_iter(original) {
            text.push_str(&original[done..signs.start()]);
            text.push(GAP);
            places.extend(done..=signs.start());
            done = signs.end();
        }
        text.push_str(&original[done..]);
        places.extend(done..=original.len());
        Self { text, places }
    }
}

#[derive(Clone)]
pub(crate) struct EscapedSecrets {
    skeletons: AhoCorasick,
    /// The longest word of each, which is quick to look for.
    anchors: AhoCorasick,
    /// For each skeleton, the secret, if it has too few letters to be known by them.
    sparse: Vec<Option<Zeroizing<String>>>,
}

impl EscapedSecrets {
    pub fn new<'s>(secrets: impl Iterator<Item = &'s str>) -> Option<Self> {
        let mut skeletons = Vec::new();
        let mut sparse = Vec::new();
        for secret in secrets {
            let skeleton = Skeleton::of(secret).text;
            if skeleton.contains(GAP) {
                let is_sparse = skeleton.replace(GAP, "").len() < FEWEST_LETTERS;
                sparse.push(is_sparse.then(|| secret.to_owned().into()));
                skeletons.push(skeleton);
            }
        }
        let mut anchors = Vec::new();
        for skeleton in &skeletons {
            match skeleton.split(GAP).max_by_key(|word| word.len()) {
                Some("") | None => anchors.extend(ESCAPE_MARKS),
                Some(word) => anchors.push(word),
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true);
        (!skeletons.is_empty()).then(|| Self {
            skeletons: builder.build(&skeletons).expect("secrets are small"),
            anchors: builder.build(&anchors).expect("secrets are small"),
            sparse,
        })
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let has_escape = |part: &Range<usize>| {
            let mut marks = ESCAPE_MARKS.iter();
            marks.any(|mark| text[part.clone()].contains(mark))
        };
        let mut spans = Vec::new();
        for part in near_anchors(&self.anchors, text, REACH)
            .into_iter()
            .filter(has_escape)
        {
            let skeleton = Skeleton::of(&text[part.clone()]);
            let original = |place: usize| part.start + skeleton.places[place];
            for found in self.skeletons.find_overlapping_iter(&skeleton.text) {
                let span = original(found.start())..original(found.end());
                let sparse = self.sparse[found.pattern()].as_ref();
                if has_escape(&span)
                    && sparse.is_none_or(|secret| spells(&text[span.clone()], secret))
                {
                    spans.push(span);
                }
            }
        }
        spans
    }
}

/// The parts of a text where a secret may be. None overlap.
pub(crate) fn near_anchors(anchors: &AhoCorasick, text: &str, reach: usize) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    for anchor in anchors.find_iter(text) {
        let start = text.floor_char_boundary(anchor.start().saturating_sub(reach));
        let end = text.ceil_char_boundary(anchor.end() + reach);
        match parts.last_mut() {
            Some(last) if last.end >= start => last.end = end,
            _ => parts.push(start..end),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use crate::Scrubber;
    use proptest::prelude::*;

    fn escape(text: &str, kind: u8) -> String {
        let html = text.replace('&', "&amp;").replace('<', "&lt;");
        let json = serde_json::Value::from(text).to_string();
        let json = &json[1..json.len() - 1];
        match kind {
            0 => html.replace('"', "&quot;").replace('\'', "&#039;"),
            1 => json.to_owned(),
            2 => json.replace('&', "\\u0026").replace('<', "\\u003C"),
            // As Python, PHP and SQL write a string.
            4 => text.replace('\\', "\\\\").replace('\'', "\\'"),
            5 => text.replace('\'', "''"),
            _ => url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        }
    }

    #[test]
    fn the_same_words_with_plain_signs_stay() {
        let text = "50% off: harbour, 2027 & more";
        assert_eq!(Scrubber::new(["harbour&2027"], 6).scrub(text), text);
    }

    #[test]
    fn a_few_letters_with_other_signs_stay() {
        let text = "a%20b &amp; c\\d";
        assert_eq!(Scrubber::new(["a!b#c$d"], 6).scrub(text), text);
    }

    proptest! {
        #[test]
        fn a_secret_of_few_letters_is_found_through_its_escapes(
            secret in "([G-KV-W]?[&<\"'\\\\é!#]{2}){3,4}",
            kinds in prop::collection::vec(0..6u8, 0..4),
        ) {
            let escaped = kinds.iter().fold(secret.clone(), |text, &kind| escape(&text, kind));
            let shown = Scrubber::new([&secret], 6).scrub(&format!("p{escaped}q")).into_owned();
            // Of a doubled quote at either end, one may be left beside the mask.
            prop_assert_eq!(shown.replace('\'', ""), "p[hidden]q");
        }

        #[test]
        fn no_layers_of_escapes_hide_a_secret(
            secret in "[&<\"'\\\\ é!]?([G-KV-W]{3}[0-9]?[&<\"'\\\\ é!#]{1,2}){2,3}[G-K]{2}[&<'!]?",
            kinds in prop::collection::vec(0..5u8, 0..5),
        ) {
            let escaped = kinds.iter().fold(secret.clone(), |text, &kind| escape(&text, kind));
            let text = format!("p{escaped}q");
            prop_assert_eq!(Scrubber::new([&secret], 6).scrub(&text), "p[hidden]q");
        }
    }
}
