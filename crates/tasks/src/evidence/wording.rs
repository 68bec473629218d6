//! How sites say that something worked, or did not.

use marlin_snapshot::Texts;
use serde_json::Value;

const CONFIRMATIONS: [&str; 17] = [
    "added",
    "created",
    "saved",
    "updated",
    "changed",
    "deleted",
    "removed",
    "imported",
    "sent",
    "submitted",
    "published",
    "success",
    "successful",
    "successfully",
    "erfolgreich",
    "succès",
    "éxito",
];
const DENIALS: [&str; 8] = [
    "no", "not", "0", "nothing", "none", "never", "cannot", "nicht",
];

/// Whether a text says that something worked.
pub(crate) fn confirms(text: &str) -> bool {
    let text = text.to_lowercase();
    if text.split_whitespace().any(is_denial) {
        return false;
    }
    ["成功", "has been ", "have been ", "thank you"]
        .iter()
        .any(|words| text.contains(words))
        || text
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| CONFIRMATIONS.contains(&word))
}

fn is_denial(word: &str) -> bool {
    DENIALS.contains(&word) || word.ends_with("n't") || word.ends_with("n’t")
}

/// Whether the start of a line denies what follows it. A number or a quoted name in between may
/// hold any word, as in `No 7 saved` and `"Do not open" was saved`.
fn ends_in_denial(start: &str) -> bool {
    const REACH: usize = 3;
    let mut words = start.split_whitespace().rev().take(REACH);
    let is_plain = |word: &&str| word.chars().all(char::is_alphabetic) && !is_denial(word);
    words.find(|word| !is_plain(word)).is_some_and(is_denial)
}

/// Whether a confirmation stands on a page only where it is denied, as in "No changes saved".
pub(crate) fn is_denied(confirmation: &str, page: &Texts) -> bool {
    let starts = page.before(confirmation);
    confirms(confirmation) && !starts.is_empty() && starts.into_iter().all(ends_in_denial)
}

/// Whether the body of an answer is JSON that says that the request failed.
pub(crate) fn is_refusal(body: &str) -> bool {
    let Ok(answer) = serde_json::from_str::<Value>(body) else {
        return false;
    };
    let is_filled = |value: &Value| match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        other => other == true,
    };
    let said = [&answer["success"], &answer["ok"]];
    // GraphQL lists errors beside the data that it could give.
    let has_data = answer["data"]
        .as_object()
        .is_some_and(|data| data.values().any(|value| !value.is_null()));
    let has_error = is_filled(&answer["errors"]) || is_filled(&answer["error"]);
    said.contains(&&Value::Bool(false))
        || matches!(answer["status"].as_str(), Some("error" | "fail"))
        || has_error && !has_data && !said.contains(&&Value::Bool(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_reaches_to_the_end_of_its_clause() {
        for (start, is_denial) in [
            ("no changes ", true),
            ("0 records were ", true),
            ("the note couldn't be ", true),
            ("10 records ", false),
            ("0 skipped, 3 ", false),
            ("no errors. ", false),
            ("\"do not open\" was ", false),
            ("invoice no 7 ", false),
        ] {
            assert_eq!(ends_in_denial(start), is_denial, "{start}");
        }
    }

    #[test]
    fn a_body_refuses_by_its_top_members() {
        for (body, refuses) in [
            (r#"{"success": false}"#, true),
            (r#"{"errors": {"name": ["taken"]}}"#, true),
            (r#"{"errors": [{}], "data": {"add": null}}"#, true),
            (r#"{"errors": [{}], "data": {"add": 7}}"#, false),
            (r#"{"ok": true, "error": "none"}"#, false),
            (r#"{"error": 0, "errors": []}"#, false),
            (r#"[{"success": false}]"#, false),
            ("error", false),
        ] {
            assert_eq!(is_refusal(body), refuses, "{body}");
        }
    }
}
