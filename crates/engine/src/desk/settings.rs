//! A desk's `config.toml`, and the environment variables that override it.

use super::folder::Desk;
use crate::any_case::in_any_case;
use crate::reply::{Failure, Result};
use marlin_policy::{ExtensionPolicy, SignPolicy};
use serde::{Deserialize, Serialize};
use std::num::NonZero;
use std::path::PathBuf;
use toml_edit::{DocumentMut, Item, Value};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Display {
    Hidden,
    Visible,
    Headless,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Settings {
    /// The version of the file's format.
    pub format: u32,
    /// Empty to search the system.
    pub browser: String,
    pub browser_args: Vec<String>,
    #[serde(deserialize_with = "in_any_case")]
    pub display: Display,
    #[serde(deserialize_with = "in_any_case")]
    pub sign_policy: SignPolicy,
    #[serde(deserialize_with = "in_any_case")]
    pub extension_policy: ExtensionPolicy,
    /// The update service that packages come from.
    pub extension_store: String,
    /// Seconds.
    pub approval_timeout: NonZero<u32>,
    pub port: u16,
    pub cdp: bool,
    pub cdp_port: u16,
    pub low_memory: bool,
    /// Whether an open console looks for a new release.
    pub update_check: bool,
    /// Seconds.
    pub sleep_after: NonZero<u32>,
    pub file_folders: Vec<PathBuf>,
    /// The built-in agent's OpenAI-compatible server, up to `/chat/completions`.
    pub chat_url: String,
    pub chat_model: String,
    /// How many tool calls it may make for one message.
    pub chat_steps: NonZero<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: FORMAT,
            browser: String::new(),
            browser_args: Vec::new(),
            display: Display::Hidden,
            sign_policy: SignPolicy::Smart,
            extension_policy: ExtensionPolicy::Ask,
            extension_store: marlin_package::WEB_STORE.into(),
            approval_timeout: NonZero::new(180).expect("not zero"),
            port: 47615,
            cdp: false,
            cdp_port: 47616,
            low_memory: true,
            update_check: true,
            sleep_after: NonZero::new(60).expect("not zero"),
            file_folders: Vec::new(),
            chat_url: "https://openrouter.ai/api/v1".into(),
            chat_model: "openrouter/auto".into(),
            chat_steps: NonZero::new(40).expect("not zero"),
        }
    }
}

const OVERRIDES: [(&str, &str); 3] = [
    ("MARLIN_APPROVAL_TIMEOUT", "approvalTimeout"),
    ("MARLIN_BROWSER", "browser"),
    ("MARLIN_DISPLAY", "display"),
];

impl Settings {
    pub fn load(desk: &Desk) -> Result<Self> {
        let path = desk.file("config.toml");
        let mut document = read_document(desk)?;
        let mut settings =
            Self::from_document(&document).map_err(|problem| problem.at(path.display()))?;
        for (variable, key) in OVERRIDES {
            if let Some(text) = std::env::var(variable)
                .ok()
                .filter(|text| !text.trim().is_empty())
            {
                document[key] = toml_edit::value(typed_value(key, &text));
                settings =
                    Self::from_document(&document).map_err(|problem| problem.at(variable))?;
            }
        }
        Ok(settings)
    }

    /// Checks one key alone, so that a bad file can be mended key by key.
    pub fn check(key: &str, text: &str) -> Result<()> {
        let key = Self::key(key)?;
        let alone = DocumentMut::from(toml_edit::Table::from_iter([(
            &key,
            typed_value(&key, text),
        )]));
        Self::from_document(&alone)
            .map(drop)
            .map_err(|problem| problem.at("the new value"))
    }

    /// Changes one key and keeps the file's comments.
    pub fn store(desk: &Desk, key: &str, text: &str) -> Result<()> {
        Self::check(key, text)?;
        let key = Self::key(key)?;
        let path = desk.file("config.toml");
        let mut value = typed_value(&key, text);
        desk.create()?;
        marlin_os::remove_abandoned_writes(&desk.folder);
        let mut document = read_document(desk)?;
        if let Some(old) = document.get(&key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        document
            .entry("format")
            .or_insert(toml_edit::value(i64::from(FORMAT)));
        document[&key] = toml_edit::value(value);
        marlin_os::write_atomically(&path, document.to_string().as_bytes())
            .map_err(Failure::file(&path))
    }

    /// A running desk reads the others each time it uses them.
    pub fn needs_restart(key: &str) -> bool {
        !matches!(
            key,
            "cdp" | "chatUrl" | "chatModel" | "chatSteps" | "updateCheck"
        )
    }

    /// Each key with its value.
    pub fn entries(&self) -> serde_json::Map<String, serde_json::Value> {
        let Ok(serde_json::Value::Object(mut entries)) = serde_json::to_value(self) else {
            unreachable!("settings are a table")
        };
        entries.shift_remove("format");
        entries
    }

    /// The key that a typed name means.
    pub fn key(typed: &str) -> Result<String> {
        let keys: Vec<_> = Self::default()
            .entries()
            .into_iter()
            .map(|(key, _)| key)
            .collect();
        let unknown = || {
            Problem(format!(
                "there is no setting {typed:?}; the settings are {}",
                keys.join(", ")
            ))
            .at("the command")
        };
        keys.iter()
            .find(|key| key.eq_ignore_ascii_case(typed))
            .cloned()
            .ok_or_else(unknown)
    }

    fn from_document(document: &DocumentMut) -> std::result::Result<Self, Problem> {
        let read =
            serde_path_to_error::deserialize(toml_edit::de::Deserializer::from(document.clone()));
        let settings: Self = read
            .map_err(|error| Problem(format!("{}: {}", error.path(), error.inner().message())))?;
        let is_reserved = |argument: &&String| {
            let flag = argument.trim_start_matches(['-', '/']).to_ascii_lowercase();
            ["remote-debugging-", "user-data-dir", "password-store"]
                .iter()
                .any(|reserved| flag.starts_with(reserved))
        };
        if settings.format != FORMAT {
            Err(Problem(format!(
                "format: this Marlin reads format {FORMAT}, not {}; update Marlin",
                settings.format
            )))
        } else if let Some(argument) = settings.browser_args.iter().find(is_reserved) {
            Err(Problem(format!(
                "browserArgs: {argument:?} would open the browser to others or lose its sign-ins"
            )))
        } else if let Some(folder) = settings
            .file_folders
            .iter()
            .find(|folder| !folder.is_absolute())
        {
            Err(Problem(format!(
                "fileFolders: {folder:?} is not a full path"
            )))
        } else if !url::Url::parse(&settings.chat_url)
            .is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        {
            Err(Problem(format!(
                "chatUrl: {:?} is not an http or https address",
                settings.chat_url
            )))
        } else {
            Ok(settings)
        }
    }
}

#[derive(Debug)]
struct Problem(String);

impl Problem {
    fn at(self, place: impl std::fmt::Display) -> Failure {
        Failure::BadSetting {
            place: place.to_string(),
            problem: self.0,
        }
    }
}

fn read_document(desk: &Desk) -> Result<DocumentMut> {
    let path = desk.file("config.toml");
    let text = if path.exists() {
        std::fs::read_to_string(&path).map_err(Failure::file(&path))?
    } else {
        String::new()
    };
    text.parse().map_err(|error: toml_edit::TomlError| {
        Problem(error.to_string().trim_end().into()).at(path.display())
    })
}

/// Reads a value as typed on a command line, where text has no quotes and a list of one has no
/// brackets.
fn typed_value(key: &str, text: &str) -> Value {
    let parsed = |text: &str| text.trim().parse::<Value>().ok();
    match &Settings::default().entries()[key] {
        serde_json::Value::String(_) => text.into(),
        serde_json::Value::Array(_) if text.trim_start().starts_with('[') => {
            parsed(text).unwrap_or_else(|| text.into())
        }
        serde_json::Value::Array(_) => Value::from_iter(Some(text).filter(|text| !text.is_empty())),
        _ => parsed(&text.to_ascii_lowercase()).unwrap_or_else(|| text.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn desk_with(config: &str) -> (tempfile::TempDir, Desk) {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        let desk = Desk::within(home.path().into(), None).unwrap();
        (home, desk)
    }

    fn read(desk: &Desk) -> Settings {
        Settings::from_document(&read_document(desk).unwrap()).unwrap()
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let (_home, desk) = desk_with("\u{feff}\r\n\r\ndisplay = \"Visible\"\r\nport = 9\r\n");
        assert_eq!(
            read(&desk),
            Settings {
                display: Display::Visible,
                port: 9,
                ..Settings::default()
            }
        );
    }

    #[test]
    fn storing_keeps_comments_and_refuses_bad_values() {
        let (_home, desk) = desk_with("# mine\nport = 9 # why\n");
        Settings::store(&desk, "PORT", "10").unwrap();
        assert!(
            Settings::store(&desk, "port", "70000")
                .unwrap_err()
                .to_string()
                .contains("port")
        );
        assert!(Settings::store(&desk, "browserArgs", "--remote-debugging-port=1").is_err());
        assert_eq!(
            std::fs::read_to_string(desk.file("config.toml")).unwrap(),
            "# mine\nport = 10 # why\nformat = 1\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn stored_text_stays_text(text in "[\\PC\n\"'\\\\]{0,20}") {
            let (_home, desk) = desk_with("");
            Settings::store(&desk, "browser", &text).unwrap();
            prop_assert_eq!(read(&desk), Settings { browser: text, ..Settings::default() });
        }
    }
}
