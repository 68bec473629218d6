//! Keys by name, and the events that a US keyboard sends for them.

use crate::{Error, Result, Tab};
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
const SHORTCUT: Modifier = if marlin_os::USES_COMMAND_KEY { Modifier::Meta } else { Modifier::Control };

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
        modifiers.iter().fold(0, |mask, &modifier| mask | modifier as u8)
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
        let plus = text.char_indices().rev().skip(1).find(|&(_, character)| character == '+');
        let (held, name) = match plus {
            Some((at, _)) => (text[..at].split('+').map(str::parse).collect::<Result<Vec<_>>>()?, &text[at + 1..]),
            None => (Vec::new(), text),
        };
        let name = if name.trim().is_empty() { name } else { name.trim() };
        let mut key = match (name.parse::<char>(), name.to_ascii_lowercase().as_str()) {
            (Ok('\n' | '\r'), _) => named("enter"),
            (Ok('\t'), _) => named("tab"),
            (Ok(letter), _) if held.contains(&Modifier::Shift) => Some(character(letter.to_ascii_uppercase())),
            (Ok(letter), _) if !held.is_empty() => Some(character(letter.to_ascii_lowercase())),
            (Ok(letter), _) => Some(character(letter)),
            (_, "space") => Some(character(' ')),
            (_, "plus") => Some(character('+')),
            (_, lower) => named(lower),
        }
        .map_or_else(|| name.parse().map(Modifier::key), Ok)?;
        if held.iter().any(|&modifier| modifier != Modifier::Shift) {
            key.text.clear();
        }
        key.commands = editing_commands(&key.key, Modifier::mask(&held));
        let mut chord = Self { held, key };
        // The browser knows its paste keys by their code, and would hand the page the owner's clipboard.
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
    let is_shortcut = marlin_os::USES_COMMAND_KEY && modifiers & SHORTCUT as u8 != 0;
    commands.into_iter().filter(|(name, _)| is_shortcut && *name == key).map(|(_, command)| command).collect()
}

fn named(lower: &str) -> Option<KeyEvent> {
    let function =
        lower.strip_prefix('f').and_then(|number| number.parse::<u8>().ok()).filter(|number| (1..=24).contains(number));
    let listed = NAMED.iter().find(|(name, others, _)| name.eq_ignore_ascii_case(lower) || others.contains(&lower));
    let (name, code) = listed
        .map(|&(name, _, code)| (name.to_owned(), code))
        .or(function.map(|number| (format!("F{number}"), 111 + number)))?;
    let text = if name == "Enter" { "\r".into() } else { String::new() };
    Some(KeyEvent { key: name.clone(), code: name, text, windows_virtual_key_code: code, ..KeyEvent::default() })
}

/// A character that is not on the keyboard still comes as a key, with no code.
fn character(character: char) -> KeyEvent {
    let digit =
        character.to_digit(10).map(|digit| digit as u8).or(SHIFTED_DIGITS.find(character).map(|digit| digit as u8));
    let punctuation = PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&character));
    let upper = character.to_ascii_uppercase();
    let (code, windows_virtual_key_code, is_shifted) = match (digit, punctuation) {
        (Some(digit), _) => (format!("Digit{digit}"), b'0' + digit, !character.is_ascii_digit()),
        (_, Some(&(plain, _, code, number))) => (code.to_owned(), number, character != plain),
        _ if character.is_ascii_alphabetic() => (format!("Key{upper}"), upper as u8, character == upper),
        _ => (String::new(), 0, false),
    };
    let modifiers = if is_shifted { Modifier::Shift as u8 } else { 0 };
    KeyEvent {
        key: character.into(),
        text: character.into(),
        code,
        windows_virtual_key_code,
        modifiers,
        ..KeyEvent::default()
    }
}

impl Chord {
    /// Whether the key moves the focus or the view, and enters nothing.
    pub fn only_moves(&self) -> bool {
        matches!(self.key.key.as_str(), "Tab" | "Escape" | "PageUp" | "PageDown")
    }

    pub fn pastes(&self) -> bool {
        let holds = |modifier| self.held.contains(&modifier);
        match self.key.code.as_str() {
            "KeyV" => holds(Modifier::Control) || holds(Modifier::Meta),
            "Insert" => holds(Modifier::Shift),
            _ => false,
        }
    }

    /// It presses the focused control.
    pub fn activates(&self) -> bool {
        self.held.is_empty() && matches!(self.key.key.as_str(), "Enter" | " ")
    }

    pub(crate) fn typing(letter: char) -> Self {
        Self { held: Vec::new(), key: character(letter) }
    }

    pub(crate) fn events(&self) -> Vec<KeyEvent> {
        let modifier = |r#type, count: usize, index: usize| KeyEvent {
            r#type,
            modifiers: Modifier::mask(&self.held[..count]),
            ..self.held[index].key()
        };
        let modifiers = self.key.modifiers | Modifier::mask(&self.held);
        let down = KeyEvent {
            r#type: if self.key.text.is_empty() { "rawKeyDown" } else { "keyDown" },
            modifiers,
            ..self.key.clone()
        };
        let up = KeyEvent { r#type: "keyUp", text: String::new(), commands: Vec::new(), ..down.clone() };
        let held = 0..self.held.len();
        let downs = held.clone().map(|index| modifier("rawKeyDown", index + 1, index));
        downs.chain([down, up]).chain(held.rev().map(|index| modifier("keyUp", index, index))).collect()
    }
}

impl Tab {
    pub async fn press(&self, chord: &Chord) -> Result<()> {
        self.send_input(chord.events()).await?;
        Ok(())
    }

    pub async fn press_named(&self, name: &str) -> Result<()> {
        self.press(&name.parse()?).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn pressed(text: &str) -> Vec<(String, String, u8)> {
        let events = text.parse::<Chord>().unwrap().events().into_iter().filter(|event| event.r#type != "keyUp");
        events.map(|event| (event.code, event.text, event.modifiers)).collect()
    }

    #[test]
    fn names_are_read_in_any_case_and_spelling() {
        assert_eq!(pressed("ENTER"), [("Enter".into(), "\r".into(), 0)]);
        assert_eq!(pressed("ctrl + A"), [("ControlLeft".into(), "".into(), 2), ("KeyA".into(), "".into(), 2)]);
        assert_eq!(pressed("+"), [("Equal".into(), "+".into(), 8)]);
        assert_eq!(pressed("Control++")[1].0, "Equal");
        assert!(
            "Hyper+x".parse::<Chord>().is_err() && "".parse::<Chord>().is_err() && "hello".parse::<Chord>().is_err()
        );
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
