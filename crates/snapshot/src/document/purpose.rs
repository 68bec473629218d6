//! What a control is for, as far as its markup tells. Signing in and account permissions go by
//! this.

use crate::document::dom::Dom;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Other,
    Username,
    Password,
    /// A password that is being chosen, not given.
    NewPassword,
    OneTimeCode,
    /// It is only called a code or a token, as an article's number may be.
    SomeCode,
    /// A link that only leads somewhere.
    Link,
    /// A button that submits its form.
    Submit,
}

impl Purpose {
    pub fn may_be_one_time_code(self) -> bool {
        matches!(self, Self::OneTimeCode | Self::SomeCode)
    }
}

const ONE_TIME_WORDS: [&str; 7] = ["otp", "totp", "2fa", "mfa", "passcode", "验证码", "动态码"];
const CODE_WORDS: [&str; 3] = ["code", "token", "digit"];
const OTHER_CODES: [&str; 10] = [
    "zip", "postal", "post", "promo", "coupon", "discount", "country", "area", "gift", "captcha",
];
const USER_WORDS: [&str; 14] = [
    "user",
    "username",
    "userid",
    "login",
    "email",
    "mail",
    "account",
    "identifier",
    "phone",
    "mobile",
    "用户名",
    "账号",
    "邮箱",
    "手机号",
];

pub(crate) fn form_of(dom: &Dom, node: usize) -> Option<i32> {
    let named = dom
        .attribute(node, "form")
        .and_then(|id| dom.by_id(id, node));
    named
        .or_else(|| {
            dom.ancestors(node)
                .find(|&above| dom.nodes[above].tag == "form")
        })
        .map(|form| dom.nodes[form].id)
}

pub(crate) fn purpose_of(dom: &Dom, node: usize, name: &str) -> Purpose {
    let attribute = |name| {
        dom.attribute(node, name)
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    };
    if dom.nodes[node].tag == "a" {
        let href = attribute("href");
        let acts = [
            "role",
            "onclick",
            "data-method",
            "data-turbo-method",
            "hx-post",
        ]
        .iter()
        .any(|name| dom.has(node, name));
        return if acts || matches!(&*href, "" | "#") || href.starts_with("javascript:") {
            Purpose::Other
        } else {
            Purpose::Link
        };
    }
    if matches!(
        (dom.nodes[node].tag, &*attribute("type")),
        ("button", "" | "submit") | ("input", "submit" | "image")
    ) {
        return if form_of(dom, node).is_some() {
            Purpose::Submit
        } else {
            Purpose::Other
        };
    }
    let Some(input_type) = dom
        .input_type(node)
        .filter(|kind| matches!(&**kind, "text" | "email" | "tel" | "number" | "password"))
    else {
        return Purpose::Other;
    };
    let autocomplete = attribute("autocomplete");
    let about = format!(
        "{} {} {}",
        name.to_lowercase(),
        attribute("name"),
        attribute("id")
    );
    // Chinese has no spaces between its words.
    let mentions = |words: &[&str]| {
        let is_there = |word: &&str| {
            about
                .split(|letter: char| !letter.is_ascii_alphanumeric())
                .any(|part| part == *word)
        };
        words
            .iter()
            .any(|word| is_there(word) || !word.is_ascii() && about.contains(word))
    };
    match input_type.as_str() {
        _ if autocomplete.contains("one-time-code") => Purpose::OneTimeCode,
        _ if is_code_box(dom, node) => Purpose::OneTimeCode,
        _ if dom.is_password(node) && autocomplete.contains("new-password") => Purpose::NewPassword,
        _ if dom.is_password(node) => Purpose::Password,
        _ if autocomplete.contains("username") || input_type == "email" => Purpose::Username,
        _ if mentions(&ONE_TIME_WORDS) && !mentions(&OTHER_CODES) => Purpose::OneTimeCode,
        _ if attribute("maxlength") == "1" || mentions(&CODE_WORDS) && !mentions(&OTHER_CODES) => {
            Purpose::SomeCode
        }
        _ if mentions(&USER_WORDS) => Purpose::Username,
        _ => Purpose::Other,
    }
}

/// Whether it is one of six to eight fields in a row that each have room for about one digit.
fn is_code_box(dom: &Dom, node: usize) -> bool {
    const MOST_WRAPPERS: usize = 4;
    const LARGEST_HOLDER: usize = 200;
    let own = dom.nodes[node].bounds;
    let is_box = |other: usize| {
        let other = &dom.nodes[other];
        other.tag == "input"
            && !other.bounds.is_empty()
            && other.bounds.width() <= 2.5 * other.bounds.height()
            && (other.bounds.top - own.top).abs() < own.height() / 2.0
    };
    is_box(node)
        && dom
            .ancestors(node)
            .take(MOST_WRAPPERS)
            .take_while(|&holder| dom.size(holder) <= LARGEST_HOLDER)
            .last()
            .is_some_and(|holder| {
                (6..=8).contains(
                    &dom.descendants(holder)
                        .filter(|&other| is_box(other))
                        .count(),
                )
            })
}
