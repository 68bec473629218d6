//! Finds the sign-in form on a page.

use marlin_snapshot::{Line, Page, Purpose};
use marlin_vault::MASK;

pub(crate) const SIGN_IN_WORDS: [&str; 18] = [
    "sign in",
    "signin",
    "log in",
    "login",
    "log on",
    "登录",
    "登入",
    "ログイン",
    "anmelden",
    "connecter",
    "connexion",
    "iniciar sesión",
    "entrar",
    "войти",
    "accedi",
    "inloggen",
    "zaloguj",
    "로그인",
];
const STEP_WORDS: [&str; 8] = [
    "next",
    "continue",
    "verify",
    "下一步",
    "验证",
    "weiter",
    "suivant",
    "siguiente",
];
const SECOND_FACTOR_WORDS: [&str; 16] = [
    "verif",
    "vérif",
    "authenticat",
    "two-factor",
    "two factor",
    "2fa",
    "two-step",
    "2-step",
    "one-time",
    "-digit",
    "security code",
    "bestätigungscode",
    "验证",
    "認証",
    "подтвержден",
    "인증",
];
const STORE_WORDS: [&str; 13] = [
    "save",
    "add",
    "update",
    "apply",
    "speichern",
    "enregistrer",
    "guardar",
    "salvar",
    "opslaan",
    "сохранить",
    "保存",
    "添加",
    "저장",
];
const NEUTRAL_WORDS: [&str; 2] = ["submit", "confirm"];
const SIGN_UP_WORDS: [&str; 6] = ["sign up", "signup", "regist", "create", "join", "注册"];
/// "Continue with Google" leads away from the form.
const DETOUR_WORDS: [&str; 5] = [" with ", " using ", " via ", "sso", "passkey"];
/// How many lines apart the parts of a form may be, where no `form` element holds them.
const NEAR: usize = 8;

pub(crate) fn mentions(text: &str, words: &[&str]) -> bool {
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
    /// Enter would press some other button than `button`.
    pub enter_misses: bool,
}

impl<'p> Form<'p> {
    /// A password step goes before any other, a form in a dialog before one behind it, and one that
    /// says what it is before one that does not.
    pub fn on(page: &'p Page) -> Self {
        let fields = page
            .lines
            .iter()
            .enumerate()
            .filter(|(_, line)| is_field(line) && line.purpose != Purpose::Other);
        let forms = fields
            .take(200)
            .filter_map(|(index, field)| Self::around(page, field, &belonging_with(page, index)));
        let rank = |form: &Self| {
            let in_overlay = form.main_field().is_some_and(|field| field.in_overlay);
            (
                !in_overlay,
                form.password.is_none(),
                form.code.is_none(),
                !form.says_it_signs_in(),
            )
        };
        forms.min_by_key(rank).unwrap_or_default()
    }

    /// The step that has this field as its main one, if its neighbours make it a sign-in.
    fn around(page: &Page, field: &'p Line, parts: &[&'p Line]) -> Option<Self> {
        if stores(parts) {
            return None;
        }
        let place = parts.iter().position(|part| std::ptr::eq(*part, field))?;
        let before = &parts[..place];
        let after = &parts[place + 1..];
        let fields = |parts: &[&'p Line]| {
            parts
                .iter()
                .copied()
                .filter(|part| is_field(part))
                .collect::<Vec<_>>()
        };
        let earlier = fields(before);
        let later = fields(after);
        let buttons: Vec<_> = after
            .iter()
            .copied()
            .filter(|part| part.meaning.role == "button")
            .collect();
        let named = |words: &[&str]| {
            let fits = |name: &str| mentions(name, words) && !mentions(name, &DETOUR_WORDS);
            buttons
                .iter()
                .copied()
                .find(|button| fits(&button.meaning.name))
        };
        let default = parts.iter().find(|part| part.purpose == Purpose::Submit);
        let button = named(&SIGN_IN_WORDS)
            .or_else(|| named(&STEP_WORDS))
            .or_else(|| named(&NEUTRAL_WORDS));
        let enter_misses = button
            .zip(default)
            .is_some_and(|(button, default)| button.node != default.node);
        let form = Self {
            button,
            enter_misses,
            ..Self::default()
        };
        let is_password =
            |line: &&Line| matches!(line.purpose, Purpose::Password | Purpose::NewPassword);
        let has_password = earlier.iter().chain(&later).any(is_password);
        match field.purpose {
            Purpose::Password | Purpose::NewPassword => {
                // Two password fields together change a password or make an account.
                let has_twin = earlier
                    .last()
                    .into_iter()
                    .chain(later.first())
                    .any(is_password);
                let is_for_choosing =
                    field.purpose == Purpose::NewPassword || named(&SIGN_UP_WORDS).is_some();
                let username = earlier
                    .iter()
                    .rfind(|other| other.purpose == Purpose::Username)
                    .or(earlier.last());
                let code = later
                    .iter()
                    .find(|other| other.purpose.may_be_one_time_code());
                (!has_twin && (!is_for_choosing || named(&SIGN_IN_WORDS).is_some())).then_some(
                    Self {
                        username: username.copied().filter(|other| !is_password(other)),
                        password: Some(field),
                        code: code.copied(),
                        ..form
                    },
                )
            }
            Purpose::OneTimeCode | Purpose::SomeCode if !has_password => {
                // A record's form may have a field for a code too, which must not be overwritten.
                let is_of_step = |part: &&Line| {
                    !part.is_field()
                        || part.is_switch()
                        || part.is("readonly")
                        || part.purpose == Purpose::Username
                        || part.purpose.may_be_one_time_code()
                };
                let is_alone = parts.iter().all(is_of_step);
                let is_step = if field.purpose == Purpose::OneTimeCode {
                    is_alone || form.says_it_signs_in()
                } else {
                    is_alone
                        && (field.value == MASK || !field.value.contains(char::is_alphabetic))
                        && (form.button_says(&SIGN_IN_WORDS) || speaks_of_a_second_factor(page))
                };
                is_step.then_some(Self {
                    code: Some(field),
                    ..form
                })
            }
            // An address field alone may as well be for a newsletter.
            Purpose::Username
                if earlier.is_empty() && later.is_empty() && form.says_it_signs_in() =>
            {
                let first = buttons
                    .iter()
                    .find(|button| !mentions(&button.meaning.name, &DETOUR_WORDS));
                (first.map(|first| first.node) == button.map(|button| button.node)).then_some(
                    Self {
                        username: Some(field),
                        ..form
                    },
                )
            }
            _ => None,
        }
    }

    /// The field whose frame a secret must be bound to.
    pub fn main_field(&self) -> Option<&'p Line> {
        self.password.or(self.username).or(self.code)
    }

    /// A form that asks for the password before it deletes the account has some other button.
    pub fn says_it_signs_in(&self) -> bool {
        self.button_says(&SIGN_IN_WORDS) || self.button_says(&STEP_WORDS)
    }

    fn button_says(&self, words: &[&str]) -> bool {
        self.button
            .is_some_and(|button| mentions(&button.meaning.name, words))
    }

    pub fn has_field(&self, line: &Line) -> bool {
        [self.username, self.password, self.code]
            .iter()
            .flatten()
            .any(|field| field.node == line.node)
    }
}

/// Whether an application asks for this password in the course of its work. Then it may be for a
/// server that was named in an earlier step, which no field here shows.
pub(crate) fn is_prompt(page: &Page, field: &Line, offers_sign_out: bool) -> bool {
    const MANY_CONTROLS: usize = 15;
    let Some((index, line)) = page.lines_of(field.node).next() else {
        return false;
    };
    if line.purpose.may_be_one_time_code() || !line.is_password {
        return false;
    }
    let is_tool = |other: &&Line| other.is_control() && other.purpose != Purpose::Link;
    let is_crowded = page.lines.iter().filter(is_tool).count() > MANY_CONTROLS;
    let parts = belonging_with(page, index);
    let form = Form::around(page, line, &parts).unwrap_or_default();
    if form.button_says(&SIGN_IN_WORDS) {
        is_crowded && offers_sign_out
    } else {
        is_crowded
            || offers_sign_out
            || stores(&parts)
            || line.in_overlay && !form.button_says(&STEP_WORDS)
    }
}

/// Whether a password field says that it takes a new password, or has a second beside it.
pub(crate) fn is_for_choosing(page: &Page, field: &Line) -> bool {
    let Some((index, line)) = page.lines_of(field.node).next() else {
        return false;
    };
    let is_twin =
        |other: &&Line| other.is_password && other.node != line.node && other.form.is_some();
    line.purpose == Purpose::NewPassword || belonging_with(page, index).iter().any(is_twin)
}

/// Whether a form saves a record. Its "Save and continue editing" is no step of a sign-in.
fn stores(parts: &[&Line]) -> bool {
    let buttons = parts.iter().filter(|part| part.meaning.role == "button");
    let mut names = buttons.map(|button| button.meaning.name.to_lowercase());
    let opens_so = |name: String| {
        let first = name
            .split(|sign: char| !sign.is_alphabetic())
            .find(|word| !word.is_empty());
        let is_first =
            |word: &&str| first == Some(word) || !word.is_ascii() && name.starts_with(word);
        STORE_WORDS.iter().any(is_first)
    };
    !names.clone().any(|name| mentions(&name, &SIGN_IN_WORDS)) && names.any(opens_so)
}

fn speaks_of_a_second_factor(page: &Page) -> bool {
    let mut shown = page
        .lines
        .iter()
        .filter(|line| line.on_screen && line.purpose != Purpose::Link);
    shown.any(|line| mentions(&line.meaning.name, &SECOND_FACTOR_WORDS))
}

fn is_field(line: &Line) -> bool {
    let is_search =
        line.meaning.role == "searchbox" || mentions(&line.meaning.name, &["search", "搜索"]);
    line.takes_text
        && matches!(line.meaning.role, "textbox" | "combobox" | "spinbutton")
        && !is_search
        && !line.is("disabled")
}

/// The controls of the same `form` element, or without one, those nearby that have none either.
fn belonging_with(page: &Page, index: usize) -> Vec<&Line> {
    let field = &page.lines[index];
    let reach = if field.form.is_some() {
        10 * NEAR
    } else {
        NEAR
    };
    let near = &page.lines[index.saturating_sub(reach)..page.lines.len().min(index + 2 * reach)];
    near.iter()
        .filter(|line| {
            line.is_control()
                && line.node.document == field.node.document
                && line.form == field.form
        })
        .collect()
}
