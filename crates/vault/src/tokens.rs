//! Tells a session's tokens from other values, by their names and their form.

use std::ops::Range;

/// A value under such a name is a token, whatever it looks like.
const SECRET_STEMS: [&str; 17] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "jwt",
    "csrf",
    "xsrf",
    "credential",
    "assertion",
    "bearer",
    "cookie",
    "apikey",
    "accesskey",
    "authorization",
    "samlresponse",
    "verifier",
];
/// A name with one of these words is about a token, or is for turning pages.
const HARMLESS_WORDS: [&str; 18] = [
    "page",
    "next",
    "prev",
    "cursor",
    "continuation",
    "type",
    "count",
    "tokens",
    "endpoint",
    "url",
    "uri",
    "expires",
    "expiry",
    "address",
    "symbol",
    "secretary",
    "allow",
    "name",
];
const SESSION_WORDS: [&str; 9] = [
    "auth", "oauth", "sid", "ssid", "pwd", "pass", "otp", "refresh", "remember",
];
/// These also name a product's code or an issue's key, so the value must look random.
const VAGUE_WORDS: [&str; 7] = [
    "code",
    "key",
    "ticket",
    "sig",
    "signature",
    "nonce",
    "access",
];

/// How much a name says that its value is a token.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Hint {
    None,
    Vague,
    Session,
    Secret,
}

fn hint_of(name: &str) -> Hint {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut last = ' ';
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && last.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() {
            letter.to_ascii_lowercase()
        } else {
            ' '
        });
        last = letter;
    }
    let has_word = |words: &[&str]| spaced.split(' ').any(|word| words.contains(&word));
    let joined = spaced.replace(' ', "");
    if has_word(&HARMLESS_WORDS) && !joined.contains("session") && !joined.contains("accesstoken") {
        Hint::None
    } else if SECRET_STEMS.iter().any(|stem| joined.contains(stem)) {
        Hint::Secret
    } else if joined.contains("sess") || has_word(&SESSION_WORDS) {
        Hint::Session
    } else if has_word(&VAGUE_WORDS) {
        Hint::Vague
    } else {
        Hint::None
    }
}

fn is_token_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.~+/=%:|!$*".contains(character)
}

/// Long enough, and unlike a word, a number, a date or an address.
fn is_opaque(value: &str, shortest: usize) -> bool {
    let letters = value.chars().filter(char::is_ascii_alphabetic).count();
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    let capitals = value.chars().filter(char::is_ascii_uppercase).count();
    let is_mixed = has_digit && letters > 2 || capitals > 2 && letters > capitals;
    let is_address = ["/", "%2F", "http"]
        .iter()
        .any(|start| value.starts_with(start))
        || value.contains("%40");
    value.len() >= shortest && is_mixed && !is_address && value.chars().all(is_token_character)
}

fn is_jwt(value: &str) -> bool {
    value.starts_with("eyJ") && value.matches('.').count() >= 2
}

/// For a value that nothing names: as random as a token, and so unlike an id or a checksum in
/// hexadecimal.
fn looks_random(value: &str) -> bool {
    let kind = |byte: &u8| [byte.is_ascii_digit(), byte.is_ascii_uppercase()];
    let changes = value
        .as_bytes()
        .windows(2)
        .filter(|pair| kind(&pair[0]) != kind(&pair[1]))
        .count();
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    is_jwt(value)
        || is_opaque(value, 32)
            && has_both_cases
            && changes * 5 > value.len() * 2
            && !value.starts_with("0x")
}

fn is_token(hint: Hint, value: &str) -> bool {
    match hint {
        Hint::Secret => !matches!(
            value,
            "" | "[hidden" | "null" | "true" | "false" | "undefined"
        ),
        Hint::Session => is_opaque(value, 8),
        Hint::Vague => is_opaque(value, 16),
        Hint::None => false,
    }
}

/// Whether a value is to be hidden wherever it turns up, under any name. A short or plain one would
/// blot out words.
pub fn is_worth_keeping(name: &str, value: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    // These stand in every form of a page, and are of no use without the session.
    let is_for_forms = lower.contains("csrf") || lower.contains("xsrf");
    hint_of(name) >= Hint::Session && !is_for_forms && is_opaque(value, 8) && value.len() <= 4096
}

/// A site keeps from its own script only what matters.
pub fn is_session_cookie(name: &str, value: &str, http_only: bool) -> bool {
    is_worth_keeping(name, value)
        || http_only && hint_of(name) < Hint::Session && is_opaque(value, 16)
}

/// Whether nothing of a header's value may be shown.
pub fn is_secret_header(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_for_tracing = ["request-id", "trace", "etag", "correlation"]
        .iter()
        .any(|word| name.contains(word));
    let is_custom = name.starts_with("x-") && !is_for_tracing;
    let is_named =
        hint_of(&name) > Hint::Vague || ["auth", "key"].iter().any(|word| name.contains(word));
    !name.starts_with("access-control-") && is_named || is_custom && is_opaque(value, 16)
}

/// Whether an address may hand a sign-in to its site, in a parameter or in a random part of its
/// path.
pub fn may_carry_one(address: &url::Url) -> bool {
    let has_parameter = address
        .query_pairs()
        .any(|(name, _)| !name.starts_with("utm_"));
    let mut parts = address.path().split('/').chain(address.fragment());
    has_parameter
        || address.fragment().is_some_and(|part| part.contains('='))
        || parts.any(|part| is_opaque(part, 16))
}

/// Where tokens and passwords stand in an address. Ids in a path look as random as any token, so
/// there only a JWT or a part after one such as `token` counts.
fn find_in_address(address: &str) -> Vec<Range<usize>> {
    if address.starts_with("data:") {
        return Vec::new();
    }
    let (path, parameters) =
        address.split_at(address.find(['?', '#', ';']).unwrap_or(address.len()));
    let mut spans = Vec::new();
    let mut start = 0;
    let mut previous = "";
    for (index, part) in path.split('/').enumerate() {
        let is_authority = index == 2 && previous.is_empty();
        let names_a_secret = !previous.contains('.') && hint_of(previous) == Hint::Secret;
        if is_authority {
            let login = part.rsplit_once('@').map_or("", |(login, _)| login);
            match login.find(':') {
                Some(colon) => spans.push(start + colon + 1..start + login.len()),
                None if is_opaque(login, 16) => spans.push(start..start + login.len()),
                None => {}
            }
        } else if is_jwt(part) || names_a_secret && is_opaque(part, 16) && !part.starts_with("0x") {
            spans.push(start..start + part.len());
        }
        start += part.len() + 1;
        previous = part;
    }
    spans.extend(
        find(parameters)
            .into_iter()
            .map(|span| span.start + path.len()..span.end + path.len()),
    );
    spans
}

/// Where tokens stand in the addresses that a text has among its words.
pub fn find_in_addresses(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    for piece in text.split_inclusive([' ', '\n', '"', '(', ')']) {
        let word = piece.trim_end_matches([' ', '\n', '"', '(', ')']);
        spans.extend(
            find_in_address(word)
                .into_iter()
                .map(|span| start + span.start..start + span.end),
        );
        start += piece.len();
    }
    spans
}

pub(crate) fn hide_in_address(address: &str) -> String {
    crate::mask::mask(address, find_in_address(address)).into_owned()
}

/// Whether a whole text is a JWT, or an address with a token in it.
pub fn is_token_or_link_with_one(text: &str) -> bool {
    let text = text.trim();
    let is_link = text.starts_with("http") && !text.contains(char::is_whitespace);
    is_jwt(text) || is_link && hide_in_address(text) != text
}

/// Hides the tokens in the target of each link in Markdown.
pub fn hide_in_links(markdown: &str) -> String {
    let mut pieces = markdown.split("](");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |mut hidden, piece| {
        let (address, rest) = piece.split_at(piece.find([')', ' ', '\n']).unwrap_or(piece.len()));
        hidden.extend(["](", &hide_in_address(address), rest]);
        hidden
    })
}

/// An endpoint that issues tokens may give them any name or none, so in its bodies every opaque
/// value is hidden.
pub fn hide_if_issued(address: &str, body: &str) -> String {
    let path = url::Url::parse(address)
        .map(|url| url.path().to_ascii_lowercase())
        .unwrap_or_default();
    let issues = |part: &str| {
        hint_of(part) >= Hint::Session
            || ["login", "signin", "authenticate", "oauth2"].contains(&part)
    };
    if !path.split('/').any(issues) {
        return body.to_owned();
    }
    let is_break = |character: char| !is_token_character(character) || character == ':';
    let pieces = body.split_inclusive(is_break).map(|piece| {
        let value = piece.trim_end_matches(is_break);
        let value = value
            .split_once('=')
            .map(|(_, value)| value)
            .filter(|value| value.len() > 2)
            .unwrap_or(value);
        if is_opaque(value, 12) {
            piece.replace(value, crate::MASK)
        } else {
            piece.to_owned()
        }
    });
    pieces.collect()
}

/// Each value in a message that has the name of a session's token, with that name. What is merely
/// random there is mostly an id that the page goes on to show.
pub fn named_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    find(text).into_iter().filter_map(|span| {
        let before = text[..span.start].trim_end_matches([' ', '"', '\\', ':', '=']);
        let name = before
            .rsplit(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
            .next()?;
        // On a chain, a token is a coin with a public address.
        let is_named = hint_of(name) == Hint::Secret && !text[span.clone()].starts_with("0x");
        is_named.then(|| (name, &text[span]))
    })
}

/// Where tokens stand in an address, a form, JSON, XML, markup or a log line.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let bytes = text.as_bytes();
    // An OAuth code can be short, and comes with one of these.
    let is_oauth = ["state=", "grant_type"]
        .iter()
        .any(|sign| text.contains(sign));
    let mut spans = Vec::new();
    let mut start = 0;
    while start < bytes.len() {
        let end = start
            + bytes[start..]
                .iter()
                .take_while(|&&byte| is_in_name(byte))
                .count();
        if end == start {
            // The digits of an escape are no part of the next word.
            start += if bytes[start] == b'%' { 3 } else { 1 };
            continue;
        }
        let word = &text[start..end];
        if looks_random(word) {
            spans.push(start..end);
        } else if word.len() <= 80
            && let Some(value) = value_after(text, start..end)
        {
            let hint = if word == "code" && is_oauth {
                Hint::Session
            } else {
                hint_of(word)
            };
            let is_count =
                text[value.clone()].len() < 6 && text[value.clone()].parse::<f64>().is_ok();
            if is_token(hint, &text[value.clone()]) && !is_count {
                start = value.end;
                spans.push(value);
                continue;
            }
        }
        start = end;
    }
    spans
}

/// Whether a text ends inside the quotes of `name="`, as before the last word of
/// `name="user[password]"`.
fn is_field_name(before: &str) -> bool {
    let outer = before.strip_suffix('[').map_or(before, |outer| {
        outer.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_')
    });
    outer.ends_with("name=\"") || outer.ends_with("name='")
}

/// The value that a word names, if it is followed as a name is.
fn value_after(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let before = &text[..word.start];
    // In `textbox "Your password:"` the quote ends a label, and begins no value.
    let label_start = before.trim_end_matches(|sign: char| sign.is_alphabetic() || sign == ' ');
    if text[word.end..].starts_with(":\"") && label_start.ends_with(" \"") {
        return None;
    }
    let rest = text[word.end..]
        .trim_start_matches(['\\', '"', '\'', ']'])
        .trim_start_matches("%22")
        .trim_start_matches("%5D");
    let until = |value: &str, ends: &dyn Fn(char) -> bool| {
        let start = text.len() - value.len();
        Some(start..start + value.find(ends).unwrap_or(value.len()))
    };
    let ends_bare =
        |character: char| character.is_whitespace() || "&,;#<>\"'\\)]}".contains(character);
    let mut is_prose = false;
    let value = if is_field_name(before) {
        // A part of a multipart form, or a hidden field or `meta` element.
        if let Some(part) = rest.strip_prefix("\r\n\r\n") {
            return until(part, &|character| character == '\r');
        }
        let tag = &rest[..rest.floor_char_boundary(300)];
        let tag = tag.split('>').next()?;
        [" value=", " content="]
            .iter()
            .find_map(|key| Some(&rest[tag.find(key)? + key.len()..]))?
    } else if before.ends_with('<') {
        return until(rest.strip_prefix('>')?, &|character| character == '<')
            .filter(|value| !text[value.clone()].trim().is_empty());
    } else if text[word.clone()].eq_ignore_ascii_case("bearer") && rest.starts_with(' ') {
        is_prose = true;
        &rest[1..]
    } else if let Some(value) = rest.trim_start_matches(' ').strip_prefix(':') {
        is_prose = true;
        value.trim_start().trim_start_matches('[')
    } else {
        ["=", "%3D", "%3d", "%3A"]
            .iter()
            .find_map(|sign| rest.strip_prefix(sign))?
    };
    let unescaped = value.trim_start_matches('\\');
    let Some(quote) = unescaped
        .chars()
        .next()
        .filter(|first| "\"'".contains(*first))
    else {
        return until(value, &ends_bare)
            .filter(|value| !is_prose || is_opaque(&text[value.clone()], 8));
    };
    // A quote after a backslash is part of the value, unless the first had one too.
    let is_nested = unescaped.len() < value.len();
    let content = &unescaped[1..];
    let is_end = |at: &usize| is_nested || !content[..*at].ends_with('\\');
    let length = content
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(is_end)
        .unwrap_or(content.len());
    let start = text.len() - content.len();
    Some(start..start + content[..length].trim_end_matches('\\').len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scrubber;
    use proptest::prelude::*;

    fn hidden(text: &str) -> String {
        Scrubber::default().and_by_form().scrub(text).into_owned()
    }

    #[test]
    fn ordinary_values_are_left_alone() {
        for text in [
            "https://shop.example/list?pageToken=CiAKGjBpNDd2Nmp2&code=US&key=PROJ-1234&session=morning&q=token",
            r#"{"token_type":"Bearer","expires_in":3600,"max_tokens":50,"id":"550e8400-e29b-41d4-a716-446655440000"}"#,
            r#"{"sha":"da39a3ee5e6b4b0d3255bfef95601890afd80709","hasPassword":true,"author":"kit2027abc"}"#,
            "Unexpected token: missing bracket in AbstractSingletonProxyFactoryBean2Configuration",
        ] {
            assert_eq!(hidden(text), text);
        }
    }

    #[test]
    fn a_token_with_no_name_is_known_by_its_form() {
        assert_eq!(
            hidden(r#"{"t":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"}"#),
            r#"{"t":"[hidden]"}"#
        );
        assert_eq!(
            hidden("got q7Zk2LmX9vB4nR8tY1wC6eH3jP5sD0aFuG"),
            "got [hidden]"
        );
        assert_eq!(
            hidden("/cb?code=ab12cd34&state=x"),
            "/cb?code=[hidden]&state=x"
        );
    }

    #[test]
    fn an_endpoint_that_issues_tokens_shows_no_opaque_value() {
        let body = r#"{"t":"9f8e7d6c5b4a3f2e","user":"kit","until":"2027-01-31T14:30:00Z"}"#;
        assert_eq!(
            hide_if_issued("https://a.example/oauth/token", body),
            body.replace("9f8e7d6c5b4a3f2e", "[hidden]")
        );
        assert_eq!(
            hide_if_issued("https://a.example/orders?session=1", body),
            body
        );
    }

    #[test]
    fn links_keep_all_but_their_tokens() {
        let markdown = "A token=1 [file](/d/q7Zk2LmX9vB4nR8tY1wC6eH3jP5sD0aFuG?page=2&access_token=abc) and [a](/b?token=[hidden])";
        assert_eq!(
            hide_in_links(markdown),
            markdown.replace("=abc", "=[hidden]")
        );
    }

    #[test]
    fn headers_and_cookies_are_judged_by_name_and_form() {
        assert!(
            [
                "x-jwt",
                "X-CSRF",
                "Authorization",
                "set-cookie",
                "x-api-key"
            ]
            .iter()
            .all(|name| is_secret_header(name, "a"))
        );
        assert!(
            is_secret_header("x-acme", "f3a9c1d27be04c55a1")
                && !is_secret_header("x-request-id", "f3a9c1d27be04c55a1")
        );
        assert!(
            is_session_cookie("PHPSESSID", "9f8e7d6c5b", false)
                && is_session_cookie("i_like_it", "9f8e7d6c5b4a3f2e", true)
        );
        assert!(
            !is_session_cookie("redirect_to", "%2Fkit%2Frepo2027%2Fissues", true)
                && !is_session_cookie("session", "english", true)
        );
    }

    proptest! {
        #[test]
        fn a_named_token_is_hidden_in_any_syntax(
            name in "access_token|refreshToken|client_secret|X-CSRF|user\\[password\\]|api_key|jwt",
            token in "Q[a-z]{3}[0-9][a-zA-Z0-9_-]{6,30}",
            syntax in 0..9usize,
        ) {
            let text = [
                format!("https://a.example/?x=1&{name}={token}&y=2"),
                format!("https://a.example/#{name}={token}"),
                format!("https://a.example/?next=%2Fcb%3F{name}%3D{token}"),
                format!("{{\"a\": 1, \"{name}\" : \"{token}\"}}"),
                format!("{{\"body\":\"{{\\\"{name}\\\":\\\"{token}\\\"}}\"}}"),
                format!("{{{name}: {token}}}"),
                format!("<input name=\"{name}\" type=hidden value=\"{token}\">"),
                format!("<{name}>{token}</{name}>"),
                format!("Content-Disposition: form-data; name=\"{name}\"\r\n\r\n{token}\r\n--"),
            ][syntax].clone();
            prop_assume!(!name.contains('[') || syntax != 7);
            prop_assert!(!hidden(&text).contains(&token), "{}", hidden(&text));
        }

        #[test]
        fn any_text_gives_spans_that_can_be_cut_out(text in "(token|name=\"|=|:|\"|\\\\|%|é|<|>| |a1|\\[){0,12}") {
            prop_assert!(find(&text).into_iter().all(|span| text.get(span).is_some()));
        }
    }
}
