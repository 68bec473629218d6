//! Reads a page for a sign-in form, and for evidence of how a sign-in went. Words are English and Chinese.

use marlin_snapshot::{Changes, Line, Page, Purpose};

const SIGN_IN_WORDS: [&str; 8] = ["sign in", "signin", "log in", "login", "next", "continue", "登录", "下一步"];
const SIGN_OUT_WORDS: [&str; 8] = ["sign out", "signout", "log out", "logout", "log off", "退出", "注销", "登出"];
const REJECTION_WORDS: [&str; 17] = [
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
];
/// How many lines from a field its form's other parts may be.
const NEAR: usize = 8;

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// The fields of one step of a sign-in.
#[derive(Default, Clone, Copy)]
pub(crate) struct Form<'p> {
    pub username: Option<&'p Line>,
    pub password: Option<&'p Line>,
    pub code: Option<&'p Line>,
    pub button: Option<&'p Line>,
}

impl<'p> Form<'p> {
    /// A form in a dialog goes before one behind it.
    pub fn on(page: &'p Page) -> Self {
        let lines = &page.lines;
        let is = |index: usize, purpose| {
            lines[index].purpose == purpose && lines[index].takes_text && !lines[index].is("disabled")
        };
        let near = |index: usize| {
            (index.saturating_sub(NEAR)..lines.len().min(index + NEAR))
                .filter(move |&other| lines[other].node.document == lines[index].node.document)
        };
        let first = |wanted: &dyn Fn(usize) -> bool| {
            (0..lines.len()).filter(|&index| wanted(index)).min_by_key(|&index| !lines[index].in_overlay)
        };
        // Two password fields together change a password or make an account.
        let has_twin = |index: usize| {
            let next = near(index)
                .filter(|&other| other != index && lines[other].takes_text)
                .min_by_key(|other| other.abs_diff(index) * 2 + usize::from(*other < index));
            next.is_some_and(|next| is(next, Purpose::Password) || is(next, Purpose::NewPassword))
        };
        let password = first(&|index| is(index, Purpose::Password) && !has_twin(index));
        let username = match password {
            Some(password) => near(password).rfind(|&other| {
                other < password && lines[other].takes_text && lines[other].meaning.role != "searchbox"
            }),
            // An address field alone may as well be for a newsletter.
            None => first(&|index| {
                let invites = near(index).any(|other| {
                    lines[other].meaning.role == "button"
                        && other > index
                        && mentions(&lines[other].meaning.name, &SIGN_IN_WORDS)
                });
                is(index, Purpose::Username)
                    && invites
                    && near(index).all(|other| {
                        other == index || !lines[other].takes_text || lines[other].meaning.role == "searchbox"
                    })
            }),
        };
        let code = first(&|index| {
            is(index, Purpose::OneTimeCode)
                && password.is_none_or(|password| near(password).any(|other| other == index) && index > password)
        });
        let last = password.into_iter().chain(username).chain(code).max();
        let submits = |&index: &usize| {
            lines[index].meaning.role == "button"
                && mentions(
                    &lines[index].meaning.name,
                    &[&SIGN_IN_WORDS[..], &["verify", "submit", "confirm", "验证"]].concat(),
                )
        };
        let button = last.and_then(|last| (last..lines.len()).take(2 * NEAR).find(submits));
        let [username, password, code, button] =
            [username, password, code, button].map(|index| index.map(|index| &lines[index]));
        Self { username, password, code, button }
    }

    /// The field whose frame a secret must be bound to.
    pub fn main_field(&self) -> Option<&'p Line> {
        self.password.or(self.username).or(self.code)
    }
}

/// The new line in which a page says no.
pub(crate) fn complaint<'p>(before: &'p Page, after: &'p Page) -> Option<&'p Line> {
    let changes = Changes::between(before, after, &vec![true; before.lines.len()]);
    changes.added().find(|line| says_no(line) || line.purpose != Purpose::Other && line.is("invalid"))
}

pub(crate) fn says_no(line: &Line) -> bool {
    !line.is_control() && line.meaning.name.len() < 400 && mentions(&line.meaning.name, &REJECTION_WORDS)
}

/// What shows that someone is signed in, on a page with no sign-in form.
pub(crate) fn sign_of_a_session(page: &Page, username: Option<&str>) -> Option<&'static str> {
    if page.lines.iter().any(|line| line.is_control() && mentions(&line.meaning.name, &SIGN_OUT_WORDS)) {
        return Some("the page offers to sign out");
    }
    let offers_sign_in =
        page.lines.iter().any(|line| line.is_control() && mentions(&line.meaning.name, &SIGN_IN_WORDS[..4]));
    let name = username
        .map(|name| name.trim_start_matches('@').to_lowercase())
        .filter(|name| name.len() >= 3 && !offers_sign_in)?;
    let names_it = |line: &Line| {
        line.meaning
            .name
            .to_lowercase()
            .split([' ', ',', '!', '(', ')'])
            .any(|word| word.trim_matches(['@', '.']) == name)
    };
    page.lines.iter().any(|line| names_it(line) && !says_no(line)).then_some("the page shows the username")
}
