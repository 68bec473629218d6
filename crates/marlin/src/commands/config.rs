//! `marlin config`.

use super::owner::require_terminal;
use crate::answer::{Answer, Outcome};
use crate::client::Link;
use marlin_engine::Desk;
use marlin_engine::settings::Settings;

pub async fn run(desk: &Desk, key: Option<String>, value: Option<String>) -> Outcome {
    let key = key.map(|key| Settings::key(&key)).transpose()?;
    if let (Some(key), Some(value)) = (&key, value) {
        Settings::check(key, &value)?;
        require_terminal("changing a setting")?;
        Settings::store(desk, key, &value)?;
        let when = if Link::open(desk).await.is_some() { "; it takes effect after `marlin stop`" } else { "" };
        return Ok(Answer::success(format!("{key} is set{when}")));
    }
    let entries = Settings::load(desk)?.entries();
    Ok(match key.map(|key| &entries[&key]) {
        Some(value) => {
            Answer::success(value.as_str().map_or_else(|| value.to_string(), str::to_owned)).with_data(value)
        }
        None => {
            let lines: Vec<_> = entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
            Answer::success(lines.join("\n")).with_data(&entries)
        }
    })
}
