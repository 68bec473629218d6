//! Reads a page for evidence of how a sign-in went.

use super::sign_in::{SIGN_IN_WORDS, mentions};
use marlin_snapshot::{Changes, Line, Page, Purpose};

const SIGN_OUT_WORDS: [&str; 14] = [
    "sign out",
    "signout",
    "log out",
    "logout",
    "log off",
    "退出",
    "注销",
    "登出",
    "ログアウト",
    "abmelden",
    "déconne",
    "cerrar sesión",
    "terminar sessão",
    "выйти",
];
const REJECTION_WORDS: [&str; 24] = [
    "incorrect",
    "invalid",
    "wrong",
    "failed",
    "not match",
    "n't match",
    "not correct",
    "enter the correct",
    "not recogni",
    "not found",
    "no account",
    "try again",
    "denied",
    "locked",
    "错误",
    "不正确",
    "失败",
    "正しくありません",
    "falsch",
    "ungültig",
    "erroné",
    "incorret",
    "inválid",
    "неверн",
];
const OUTAGE_WORDS: [&str; 5] = ["later", "went wrong", "unavailable", "network", "稍后"];
const PASSWORD_WORDS: [&str; 11] = [
    "password",
    "credentials",
    "密码",
    "パスワード",
    "passwort",
    "mot de passe",
    "contraseña",
    "senha",
    "wachtwoord",
    "hasło",
    "парол",
];
const CHALLENGE_WORDS: [&str; 15] = [
    "captcha",
    "challenge",
    "robot",
    "are human",
    "verif",
    "vérif",
    "approve",
    "two-factor",
    "2-step",
    "security key",
    "your phone",
    "check your",
    "bestätig",
    "验证",
    "認証",
];

/// The new line in which a page says no.
pub(crate) fn complaint<'p>(before: &'p Page, after: &'p Page) -> Option<&'p Line> {
    let changes = Changes::in_content(before, after);
    changes.added().find(|line| {
        says_no(line) || line.takes_text && line.purpose != Purpose::Other && line.is("invalid")
    })
}

pub(crate) fn says_no(line: &Line) -> bool {
    let text = &line.meaning.name;
    !line.is_control()
        && text.len() < 400
        && mentions(text, &REJECTION_WORDS)
        && !mentions(text, &OUTAGE_WORDS)
}

pub(crate) fn is_about_passwords(line: &Line) -> bool {
    mentions(&line.meaning.name, &PASSWORD_WORDS)
}

pub(crate) fn is_about_codes(line: &Line) -> bool {
    mentions(
        &line.meaning.name,
        &["code", "otp", "token", "验证码", "コード", "código", "код"],
    )
}

pub(crate) fn offers_sign_out(page: &Page) -> bool {
    page.lines
        .iter()
        .any(|line| line.is_control() && mentions(&line.meaning.name, &SIGN_OUT_WORDS))
}

/// A page with no form can still stand between the password and the account, such as a CAPTCHA or
/// "approve on your phone". It shows the username and sets cookies just as the account's own pages
/// do.
pub(crate) fn may_want_more(page: &Page) -> bool {
    let offers_sign_in =
        |line: &Line| line.is_control() && mentions(&line.meaning.name, &SIGN_IN_WORDS);
    let is_bare = page.lines.iter().filter(|line| line.is_control()).count() < 25;
    let challenges =
        |line: &Line| is_about_passwords(line) || mentions(&line.meaning.name, &CHALLENGE_WORDS);
    page.lines.iter().any(|line| {
        offers_sign_in(line) || line.on_screen && (is_bare || line.in_overlay) && challenges(line)
    })
}

/// What shows that someone is signed in, on a page with no sign-in form.
pub(crate) fn sign_of_a_session(page: &Page, username: Option<&str>) -> Option<&'static str> {
    if offers_sign_out(page) {
        return Some("the page offers to sign out");
    }
    let name = username
        .map(|name| name.trim_start_matches('@').to_lowercase())
        .filter(|name| name.len() >= 3)?;
    let names_it = |line: &Line| {
        let text = line.meaning.name.to_lowercase();
        text.split([' ', ',', '!', '(', ')'])
            .any(|word| word.trim_matches(['@', '.']) == name)
            && !says_no(line)
    };
    (page.lines.iter().any(names_it) && !may_want_more(page))
        .then_some("the page shows the username")
}
