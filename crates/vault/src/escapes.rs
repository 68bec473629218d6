//! Finds secrets whose signs have been escaped, however often and in whichever mix of HTML, JSON
//! and addresses. Their letters and digits come through all of that unchanged.

use aho_corasick::AhoCorasick;
use regex_lite::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// Fewer letters and digits than this could stand in that order by chance.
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
}

impl EscapedSecrets {
    pub fn new<'s>(secrets: impl Iterator<Item = &'s str>) -> Option<Self> {
        let skeletons: Vec<_> = secrets
            .map(|secret| Skeleton::of(secret).text)
            .filter(|text| text.contains(GAP) && text.replace(GAP, "").len() >= FEWEST_LETTERS)
            .collect();
        let anchors: Vec<_> = skeletons
            .iter()
            .filter_map(|text| text.split(GAP).max_by_key(|word| word.len()))
            .collect();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true);
        (!skeletons.is_empty()).then(|| Self {
            skeletons: builder.build(&skeletons).expect("secrets are small"),
            anchors: builder.build(&anchors).expect("secrets are small"),
        })
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let has_escape = |part: &Range<usize>| text[part.clone()].contains(['&', '%', '\\']);
        let mut spans = Vec::new();
        for part in near_anchors(&self.anchors, text, REACH)
            .into_iter()
            .filter(has_escape)
        {
            let Skeleton { text, places } = Skeleton::of(&text[part.clone()]);
            let original = |place: usize| part.start + places[place];
            let found = self.skeletons.find_overlapping_iter(&text);
            spans.extend(found.map(|found| original(found.start())..original(found.end())));
        }
        spans.retain(has_escape);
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
            _ => url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        }
    }

    #[test]
    fn the_same_words_with_plain_signs_stay() {
        let text = "50% off: harbour, 2027 & more";
        assert_eq!(Scrubber::new(["harbour&2027"], 6).scrub(text), text);
    }

    proptest! {
        #[test]
        fn no_layers_of_escapes_hide_a_secret(
            secret in "[&<\"'\\\\ é!]?([G-KV-W]{3}[0-9]?[&<\"'\\\\ é!#]{1,2}){2,3}[G-K]{2}[&<'!]?",
            kinds in prop::collection::vec(0..4u8, 0..5),
        ) {
            let escaped = kinds.iter().fold(secret.clone(), |text, &kind| escape(&text, kind));
            let text = format!("p{escaped}q");
            prop_assert_eq!(Scrubber::new([&secret], 6).scrub(&text), "p[hidden]q");
        }
    }
}
