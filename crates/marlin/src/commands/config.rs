//! `marlin config`.

use super::owner::require_terminal;
use crate::answer::{Answer, Outcome};
use crate::link::Link;
use marlin_engine::settings::Settings;
use marlin_engine::{Desk, raw_cdp};

pub async fn run(desk: &Desk, key: Option<String>, value: Option<String>) -> Outcome {
    let key = key.map(|key| Settings::key(&key)).transpose()?;
    if let (Some(key), Some(value)) = (&key, value) {
        Settings::check(key, &value)?;
        require_terminal("changing a setting")?;
        Settings::store(desk, key, &value)?;
        if key == "cdp" {
            return Ok(Answer::success(match Settings::load(desk).is_ok_and(|settings| settings.cdp) {
                true => format!("cdp is set, and `marlin cdp` prints the endpoint.\n{}", raw_cdp::WARNING),
                false => "cdp is set; new clients are refused, and `marlin stop` ends those that are attached".into(),
            }));
        }
        let when = if Settings::needs_restart(key) && Link::open(desk).await.is_some() {
            "; it takes effect after `marlin stop`"
        } else {
            ""
        };
        return Ok(Answer::success(format!("{key} is set{when}")));
    }
    let entries = Settings::load(desk)?.entries();
    Ok(match key.map(|key| &entries[&key]) {
        Some(value) => Answer::success(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
        .with_data(value),
        None => {
            let lines: Vec<_> = entries
                .iter()
                .map(|(key, value)| format!("{key} = {value}"))
                .collect();
            Answer::success(lines.join("\n")).with_data(&entries)
        }
    })
}
