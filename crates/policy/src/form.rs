//! Whether a form on a secret's own site may pass it on, as one that imports from another server
//! does.

use crate::{Question, may_receive_password, parse_origin};
use serde::Deserialize;

/// A field with such a word in its name says where something is to go.
const PLACE_WORDS: [&str; 14] = [
    "url",
    "uri",
    "host",
    "hostname",
    "server",
    "endpoint",
    "webhook",
    "proxy",
    "addr",
    "ip",
    "remote",
    "dsn",
    "服务器",
    "网址",
];
/// Beside a password, a username or a current name. A sign-in may also want a company and a code.
const MOST_FIELDS: usize = 1;
const MOST_FIELDS_TO_SIGN_IN: usize = 3;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FormFacts {
    /// Its page has a way to sign out, if only in a closed menu.
    has_sign_out: bool,
    /// The addresses that it and its buttons submit to.
    actions: Vec<String>,
    /// Its text fields, other than for passwords.
    fields: Vec<Field>,
    /// Its button says that it signs in.
    pub signs_in: bool,
    /// An application asks for it in the course of its work, as a terminal or a database client
    /// does.
    pub is_prompt: bool,
    /// The field is for choosing a password, as where an account is made.
    pub is_for_choosing: bool,
    /// The pages that can read the field, and may be an agent's own work.
    #[serde(skip)]
    pub planted: Vec<PasswordPage>,
}

/// A page that holds a password field, or can read one.
#[derive(Debug, Clone, PartialEq)]
pub struct PasswordPage {
    pub address: String,
    /// What it is known by at later visits. It is a hash, since an address may hold a token.
    pub key: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    label: String,
    /// Its type, name, id and the like.
    hints: String,
    value: String,
    is_shown: bool,
    /// A choice among the site's own values, such as a language. It matters only if it names a
    /// server.
    is_list: bool,
    /// It is elsewhere on a page with no `form` element, and may or may not belong.
    is_apart: bool,
}

impl Field {
    fn takes_a_place(&self) -> bool {
        let names = format!("{} {}", self.label, self.hints).to_lowercase();
        let is_place = |word: &str| {
            PLACE_WORDS
                .iter()
                .any(|place| word == *place || place.len() > 2 && word.ends_with(place))
        };
        let is_for_mail = names.contains("mail");
        !is_for_mail
            && names
                .split(|letter: char| !letter.is_alphabetic())
                .any(is_place)
            || self.value.contains("://")
    }
}

impl FormFacts {
    /// `None` if the password can go in unasked.
    pub(crate) fn question(&self, origin: &str, bound: &[String]) -> Option<Question> {
        let is_foreign = |action: &&String| {
            !may_receive_password(action, origin)
                && parse_origin(action).is_none_or(|to| !bound.contains(&to))
        };
        let target = self
            .actions
            .iter()
            .filter(is_foreign)
            .find_map(|action| parse_origin(action));
        let most = if self.signs_in {
            MOST_FIELDS_TO_SIGN_IN
        } else {
            MOST_FIELDS
        };
        // A sign-in form often has an unseen "url" field, as a trap for robots or to return to.
        let counts = |field: &&Field| {
            if field.is_apart {
                field.is_shown && field.takes_a_place()
            } else {
                field.is_shown || !self.signs_in
            }
        };
        // A new password may be for another account than the owner's.
        let takes_more = self.is_prompt
            || (self.is_for_choosing || self.has_sign_out) && !self.signs_in
            || self
                .fields
                .iter()
                .filter(|field| field.is_shown && !field.is_apart && !field.is_list)
                .count()
                > most
            || self.fields.iter().filter(counts).any(Field::takes_a_place);
        let describe = |field: &Field| {
            format!("{} {}", field.label.trim(), field.value)
                .trim()
                .to_owned()
        };
        let fields = self.fields.iter().filter(counts).map(describe).collect();
        (target.is_some() || takes_more || !self.planted.is_empty()).then(|| Question::Fill {
            planted: self.planted.clone(),
            takes_more,
            origin: origin.to_owned(),
            target,
            fields,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(action: &str, names: &[&str], signs_in: bool) -> bool {
        let field = |name: &&str| Field {
            hints: (*name).into(),
            is_shown: true,
            ..Field::default()
        };
        let form = FormFacts {
            actions: vec![action.into()],
            fields: names.iter().map(field).collect(),
            signs_in,
            ..FormFacts::default()
        };
        form.question(
            "https://shop.example",
            &["https://shop.example".into(), "https://mall.example".into()],
        )
        .is_some()
    }

    #[test]
    fn signing_in_and_confirming_ask_nobody() {
        assert!(!asks(
            "https://id.shop.example/in",
            &["company", "email_addr", "otp"],
            true
        ));
        assert!(!asks("javascript:;", &["username"], false));
    }

    #[test]
    fn a_new_password_asks_unless_the_form_signs_in() {
        let choosing = |signs_in| FormFacts {
            signs_in,
            is_for_choosing: true,
            ..FormFacts::default()
        };
        assert!(
            choosing(false)
                .question("https://shop.example", &[])
                .is_some()
        );
        assert!(
            choosing(true)
                .question("https://shop.example", &[])
                .is_none()
        );
    }

    #[test]
    fn a_form_that_can_name_another_server_asks() {
        for other in [
            "https://thief.example/",
            "https://shop.example:8443/",
            "http://shop.example/",
        ] {
            assert!(asks(other, &[], true), "{other}");
        }
        assert!(
            asks("https://stall.mall.example/", &[], true)
                && !asks("https://mall.example/", &[], true)
        );
        assert!(asks(
            "https://shop.example/",
            &["auth[server]", "username"],
            true
        ));
        assert!(asks("https://shop.example/", &["targetUrl"], false));
        assert!(asks(
            "https://shop.example/",
            &["quelle", "benutzer"],
            false
        ));
    }
}
