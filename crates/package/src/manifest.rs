//! What an extension's `manifest.json` says about it.

use crate::{Error, Result};
use serde_json::{Map, Value};
use std::io::Read;
use std::path::Path;

const FILE: &str = "manifest.json";
const LARGEST: u64 = 4 << 20;

/// Lists what is harmless, since browsers keep adding ways to reach further.
const HARMLESS_KEYS: &str = "$schema action author background commands content_security_policy default_locale description \
    homepage_url icons key manifest_version minimum_chrome_version name offline_enabled options_page options_ui \
    short_name side_panel update_url version version_name";
const HARMLESS_PERMISSIONS: [&str; 5] = [
    "alarms",
    "offscreen",
    "sidePanel",
    "storage",
    "unlimitedStorage",
];

pub struct Manifest {
    /// With its placeholders filled in, as is the description.
    pub name: String,
    pub description: String,
    pub version: String,
    pub(crate) json: Map<String, Value>,
}

/// The browser allows comments and a byte order mark in these files.
fn read_json(path: &Path) -> Result<Map<String, Value>> {
    let text =
        std::fs::File::open(path).and_then(|file| std::io::read_to_string(file.take(LARGEST)));
    let text = text.map_err(|error| Error::Manifest(format!("cannot be read: {error}")))?;
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default())
        .map_err(|error| Error::Manifest(format!("is not a JSON object: {error}")))
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let json = read_json(&folder.join(FILE))?;
        if json.get("manifest_version").and_then(Value::as_u64) == Some(2) {
            return Err(Error::ManifestV2);
        }
        let text = |key: &str| json.get(key).and_then(Value::as_str).unwrap_or_default();
        let locale =
            text("default_locale").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let messages = read_json(&folder.join("_locales").join(locale).join("messages.json"))
            .unwrap_or_default();
        let translated = |key: &str| {
            let wanted = text(key)
                .strip_prefix("__MSG_")
                .and_then(|rest| rest.strip_suffix("__"));
            let found = messages
                .iter()
                .find(|(name, _)| wanted.is_some_and(|wanted| wanted.eq_ignore_ascii_case(name)));
            found
                .and_then(|(_, entry)| entry["message"].as_str())
                .unwrap_or(text(key))
                .to_owned()
        };
        let name = translated("name");
        let description = translated("description");
        let version = text("version").to_owned();
        if name.trim().is_empty() || !version.split('.').all(|part| part.parse::<u32>().is_ok()) {
            return Err(Error::Manifest(
                "needs a name, and a version such as 1.0".into(),
            ));
        }
        Ok(Self {
            name,
            description,
            version,
            json,
        })
    }

    /// What the browser reads is what was judged, however two parsers might differ on the original.
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        Ok(std::fs::write(
            folder.join(FILE),
            Value::from(self.json.clone()).to_string(),
        )?)
    }

    fn page(&self, key: &str, member: &str) -> Option<&str> {
        self.json
            .get(key)?
            .get(member)?
            .as_str()
            .filter(|page| !page.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.json.contains_key(key)
    }

    pub fn side_panel(&self) -> Option<&str> {
        self.page("side_panel", "default_path")
    }

    /// Its popup, side panel and options page, as far as it has them.
    pub fn pages(&self) -> Vec<&str> {
        let options = self
            .page("options_ui", "page")
            .or_else(|| self.json.get("options_page")?.as_str());
        let pages = [
            self.page("action", "default_popup"),
            self.side_panel(),
            options,
        ];
        pages
            .into_iter()
            .flatten()
            .map(|page| page.trim_start_matches("./").trim_start_matches('/'))
            .collect()
    }

    /// All that it asks for beyond its own pages and storage, in the manifest's words.
    pub fn reach(&self) -> Vec<String> {
        let texts = |list: &Value| -> Vec<String> {
            let items = list
                .as_array()
                .map_or(std::slice::from_ref(list), Vec::as_slice)
                .iter();
            items
                .map(|item| {
                    item.as_str()
                        .map_or_else(|| item.to_string(), str::to_owned)
                })
                .collect()
        };
        let mut reach = Vec::new();
        for (key, value) in &self.json {
            match key.as_str() {
                "permissions" | "optional_permissions" => {
                    reach.extend(
                        texts(value)
                            .into_iter()
                            .filter(|name| !HARMLESS_PERMISSIONS.contains(&name.as_str())),
                    );
                }
                "host_permissions" | "optional_host_permissions" => {
                    reach.extend(texts(value).iter().map(|site| format!("access to {site}")));
                }
                "content_scripts" if value.is_array() => {
                    let sites = value
                        .as_array()
                        .into_iter()
                        .flatten()
                        .flat_map(|script| texts(&script["matches"]));
                    reach.extend(sites.map(|site| format!("scripts in {site}")));
                }
                _ if HARMLESS_KEYS.split(' ').any(|harmless| harmless == key) => {}
                _ => reach.push(key.clone()),
            }
        }
        reach.sort();
        reach.dedup();
        reach
    }
}

/// Compares versions by their numbers, so that 1.10 is newer than 1.9.
pub fn is_newer(version: &str, than: &str) -> bool {
    let numbers = |version: &str| -> [u32; 4] {
        std::array::from_fn(|place| {
            version
                .split('.')
                .nth(place)
                .and_then(|part| part.parse().ok())
                .unwrap_or(0)
        })
    };
    numbers(version) > numbers(than)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(members: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let text = format!(
            "\u{feff}{{\r\n// a comment\r\n\"name\": \"A\", \"version\": \"1.0\", {members}}}"
        );
        std::fs::write(folder.path().join(FILE), text).unwrap();
        Manifest::read(folder.path()).unwrap().reach()
    }

    #[test]
    fn whatever_is_not_known_to_be_harmless_is_reach() {
        assert!(reach(r#""permissions": ["storage"], "action": {}"#).is_empty());
        assert_eq!(
            reach(r#""optional_permissions": ["cookies"], "new_power": 1"#),
            ["cookies", "new_power"]
        );
        assert_eq!(
            reach(r#""content_scripts": [{"matches": ["<all_urls>"]}]"#),
            ["scripts in <all_urls>"]
        );
    }

    #[test]
    fn versions_compare_as_numbers() {
        assert!(is_newer("1.10", "1.9") && is_newer("1.0.0.1", "1") && !is_newer("1.0", "1"));
    }
}
