//! Keys by name, and the events that a US keyboard sends for them.

use crate::error::{Error, Result};
use marlin_cdp::commands::KeyEvent;
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Modifier {
    Alt = 1,
    Control = 2,
    Meta = 4,
    Shift = 8,
}

/// The modifier of the system's shortcuts.
const SHORTCUT: Modifier = if marlin_os::USES_COMMAND_KEY {
    Modifier::Meta
} else {
    Modifier::Control
};

/// Name, other spellings in lower case, and Windows key code. The name is also the DOM `code`.
const NAMED: [(&str, &[&str], u8); 17] = [
    ("Enter", &["return"], 13),
    ("Tab", &[], 9),
    ("Escape", &["esc"], 27),
    ("Backspace", &[], 8),
    ("Delete", &["del"], 46),
    ("Insert", &[], 45),
    ("Home", &[], 36),
    ("End", &[], 35),
    ("PageUp", &["pgup"], 33),
    ("PageDown", &["pgdn"], 34),
    ("ArrowLeft", &["left"], 37),
    ("ArrowUp", &["up"], 38),
    ("ArrowRight", &["right"], 39),
    ("ArrowDown", &["down"], 40),
    ("CapsLock", &[], 20),
    ("ContextMenu", &[], 93),
    ("Pause", &[], 19),
];

/// Plain and shifted character, DOM `code`, and Windows key code.
const PUNCTUATION: [(char, char, &str, u8); 12] = [
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

impl FromStr for Modifier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.trim().to_ascii_lowercase().as_str() {
            "alt" | "option" => Self::Alt,
            "control" | "ctrl" => Self::Control,
            "meta" | "cmd" | "command" | "super" => Self::Meta,
            "shift" => Self::Shift,
            "mod" | "controlormeta" => SHORTCUT,
            _ => return Err(Error::UnknownKey(name.chars().take(40).collect())),
        })
    }
}

impl Modifier {
    pub(crate) fn mask(modifiers: &[Modifier]) -> u8 {
        modifiers
            .iter()
            .fold(0, |mask, &modifier| mask | modifier as u8)
    }

    fn key(self) -> KeyEvent {
        let windows_virtual_key_code = match self {
            Self::Shift => 16,
            Self::Control => 17,
            Self::Alt => 18,
            Self::Meta => 91,
        };
        KeyEvent {
            key: format!("{self:?}"),
            code: format!("{self:?}Left"),
            windows_virtual_key_code,
            location: 1,
            ..KeyEvent::default()
        }
    }
}

/// One key, with the modifiers that are held for it.
#[derive(Debug, Clone)]
pub struct Chord {
    held: Vec<Modifier>,
    key: KeyEvent,
}

impl FromStr for Chord {
    type Err = Error;

    /// Reads `Enter`, `a`, `Control+Shift+K` or `Control++`, in any letter case.
    fn from_str(text: &str) -> Result<Self> {
        // A plus sign at the very end is the key itself.
        let last_plus = text
            .char_indices()
            .rev()
            .skip(1)
            .find(|&(_, character)| character == '+');
        let mut held = Vec::new();
        let mut name = text;
        if let Some((at, _)) = last_plus {
            held = text[..at]
                .split('+')
                .map(str::parse)
                .collect::<Result<_>>()?;
            name = &text[at + 1..];
        }
        let mut key = key_for(name, &held)?;
        if held.iter().any(|&modifier| modifier != Modifier::Shift) {
            key.text.clear();
        }
        key.commands = editing_commands(&key.key, Modifier::mask(&held));
        let mut chord = Self { held, key };
        // The browser knows its paste keys by their code, and would hand the page the owner's
        // clipboard.
        if chord.pastes() {
            chord.key.windows_virtual_key_code = 0;
            chord.key.commands.clear();
        }
        Ok(chord)
    }
}

/// On macOS the menu bar does the editing shortcuts, and injected keys do not reach it.
pub(crate) fn editing_commands(key: &str, modifiers: u8) -> Vec<&'static str> {
    let commands = [
        ("a", "selectAll"),
        ("c", "copy"),
        ("x", "cut"),
        ("v", "paste"),
        ("z", "undo"),
        ("Z", "redo"),
        ("End", "moveToEndOfDocument"),
    ];
    if !marlin_os::USES_COMMAND_KEY || modifiers & SHORTCUT as u8 == 0 {
        return Vec::new();
    }
    commands
        .into_iter()
        .filter(|(name, _)| *name == key)
        .map(|(_, command)| command)
        .collect()
}

fn key_for(name: &str, held: &[Modifier]) -> Result<KeyEvent> {
    let name = if name.trim().is_empty() {
        name
    } else {
        name.trim()
    };
    let key = match name.parse::<char>() {
        Ok('\n' | '\r') => named("enter"),
        Ok('\t') => named("tab"),
        Ok(letter) if held.contains(&Modifier::Shift) => {
            Some(character(letter.to_ascii_uppercase()))
        }
        Ok(letter) if !held.is_empty() => Some(character(letter.to_ascii_lowercase())),
        Ok(letter) => Some(character(letter)),
        Err(_) => match name.to_ascii_lowercase().as_str() {
            "space" => Some(character(' ')),
            "plus" => Some(character('+')),
            lower => named(lower),
        },
    };
    match key {
        Some(key) => Ok(key),
        None => name.parse().map(Modifier::key),
    }
}

fn named(lower: &str) -> Option<KeyEvent> {
    let key = |name: &str, windows_virtual_key_code| KeyEvent {
        key: name.to_owned(),
        code: name.to_owned(),
        text: if name == "Enter" {
            "\r".into()
        } else {
            String::new()
        },
        windows_virtual_key_code,
        ..KeyEvent::default()
    };
    for (name, spellings, code) in NAMED {
        if name.eq_ignore_ascii_case(lower) || spellings.contains(&lower) {
            return Some(key(name, code));
        }
    }
    let number: u8 = lower.strip_prefix('f')?.parse().ok()?;
    (1..=24)
        .contains(&number)
        .then(|| key(&format!("F{number}"), 111 + number))
}

/// A character that is not on the keyboard still comes as a key, with no code.
fn character(character: char) -> KeyEvent {
    let key = |code: String, windows_virtual_key_code, is_shifted| KeyEvent {
        key: character.into(),
        text: character.into(),
        code,
        windows_virtual_key_code,
        modifiers: if is_shifted { Modifier::Shift as u8 } else { 0 },
        ..KeyEvent::default()
    };
    if let Some(digit) = "0123456789"
        .find(character)
        .or(SHIFTED_DIGITS.find(character))
    {
        return key(
            format!("Digit{digit}"),
            b'0' + digit as u8,
            !character.is_ascii_digit(),
        );
    }
    for (plain, shifted, code, number) in PUNCTUATION {
        if character == plain || character == shifted {
            return key(code.to_owned(), number, character != plain);
        }
    }
    if character.is_ascii_alphabetic() {
        let upper = character.to_ascii_uppercase();
        return key(format!("Key{upper}"), upper as u8, character == upper);
    }
    key(String::new(), 0, false)
}

impl Chord {
    /// Whether the key moves the focus or the view, and enters nothing.
    pub fn only_moves(&self) -> bool {
        match self.key.key.as_str() {
            "Tab" | "Escape" => true,
            // With Shift they select.
            "PageUp" | "PageDown" => self.held.is_empty(),
            _ => false,
        }
    }

    pub fn pastes(&self) -> bool {
        let holds = |modifier| self.held.contains(&modifier);
        match self.key.code.as_str() {
            "KeyV" => holds(Modifier::Control) || holds(Modifier::Meta),
            "Insert" => holds(Modifier::Shift),
            _ => false,
        }
    }

    /// What the key enters in a field.
    pub fn text(&self) -> &str {
        &self.key.text
    }

    /// It presses the focused control.
    pub fn activates(&self) -> bool {
        self.held.is_empty() && matches!(self.key.key.as_str(), "Enter" | " ")
    }

    pub(crate) fn typing(letter: char) -> Self {
        Self {
            held: Vec::new(),
            key: match letter {
                '\n' => named("enter"),
                '\t' => named("tab"),
                _ => None,
            }
            .unwrap_or_else(|| character(letter)),
        }
    }

    pub(crate) fn events(&self) -> Vec<KeyEvent> {
        let modifier = |r#type, count: usize, index: usize| KeyEvent {
            r#type,
            modifiers: Modifier::mask(&self.held[..count]),
            ..self.held[index].key()
        };
        let modifiers = self.key.modifiers | Modifier::mask(&self.held);
        let down = KeyEvent {
            r#type: if self.key.text.is_empty() {
                "rawKeyDown"
            } else {
                "keyDown"
            },
            modifiers,
            ..self.key.clone()
        };
        let up = KeyEvent {
            r#type: "keyUp",
            text: String::new(),
            commands: Vec::new(),
            ..down.clone()
        };
        let held = 0..self.held.len();
        let downs = held
            .clone()
            .map(|index| modifier("rawKeyDown", index + 1, index));
        downs
            .chain([down, up])
            .chain(held.rev().map(|index| modifier("keyUp", index, index)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn pressed(text: &str) -> Vec<(String, String, u8)> {
        let events = text
            .parse::<Chord>()
            .unwrap()
            .events()
            .into_iter()
            .filter(|event| event.r#type != "keyUp");
        events
            .map(|event| (event.code, event.text, event.modifiers))
            .collect()
    }

    #[test]
    fn names_are_read_in_any_case_and_spelling() {
        assert_eq!(pressed("ENTER"), [("Enter".into(), "\r".into(), 0)]);
        assert_eq!(
            pressed("ctrl + A"),
            [
                ("ControlLeft".into(), "".into(), 2),
                ("KeyA".into(), "".into(), 2)
            ]
        );
        assert_eq!(pressed("+"), [("Equal".into(), "+".into(), 8)]);
        assert_eq!(pressed("Control++")[1].0, "Equal");
        assert!(
            "Hyper+x".parse::<Chord>().is_err()
                && "".parse::<Chord>().is_err()
                && "hello".parse::<Chord>().is_err()
        );
    }

    #[test]
    fn a_paste_key_does_not_reach_the_systems_clipboard() {
        for text in ["Control+v", "Meta+V", "Shift+Insert"] {
            let chord: Chord = text.parse().unwrap();
            assert!(chord.pastes());
            assert_eq!(chord.key.windows_virtual_key_code, 0);
            assert!(chord.key.commands.is_empty());
        }
        assert!(!"v".parse::<Chord>().unwrap().pastes());
    }

    #[test]
    fn characters_have_the_keys_of_a_us_keyboard() {
        assert_eq!(pressed("@"), [("Digit2".into(), "@".into(), 8)]);
        assert_eq!(pressed("Q"), [("KeyQ".into(), "Q".into(), 8)]);
        assert_eq!(pressed("é"), [("".into(), "é".into(), 0)]);
        assert_eq!(pressed("f12")[0].0, "F12");
        assert!("F25".parse::<Chord>().is_err());
    }

    proptest! {
        #[test]
        fn every_key_that_goes_down_comes_up(text in "((ctrl|shift|Alt|x)?\\+){0,3}(\\PC|F1|tab|shift)?") {
            let events = text.parse::<Chord>().map(|chord| chord.events()).unwrap_or_default();
            let (ups, downs): (Vec<_>, Vec<_>) = events.iter().partition(|event| event.r#type == "keyUp");
            prop_assert!(downs.iter().map(|event| &event.key).eq(ups.iter().rev().map(|event| &event.key)));
        }
    }
}
