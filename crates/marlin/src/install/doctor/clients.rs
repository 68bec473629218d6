//! The entries that `marlin setup` writes.

use super::finding::{Finding, fail, ok, warn};
use crate::install::setup::{Client, Profile, SKILL, entry_name};
use marlin_engine::Desk;
use marlin_os::resolve_links;

pub fn check(desk: &Desk) -> Vec<(&'static str, Finding)> {
    let found = Client::found();
    if found.is_empty() {
        let text = "none of Claude Code, Codex, Cursor and Hermes was found";
        return vec![(
            "agents",
            warn(
                text,
                "`marlin setup --print` gives the entry for any MCP client",
            ),
        )];
    }
    found
        .into_iter()
        .map(Client::profile)
        .map(|profile| (profile.title, entry(desk, &profile)))
        .collect()
}

fn entry(desk: &Desk, profile: &Profile) -> Finding {
    let fix = format!("run `marlin setup {}{}`", profile.program, desk.flag());
    let entry = match profile.existing_entry(&entry_name(desk)) {
        Ok(entry) => entry,
        Err(problem) => return fail(problem.to_string(), format!("mend the file, then {fix}")),
    };
    let Some(command) = entry["command"].as_str() else {
        return warn("not connected", fix);
    };
    match which::which(command).map(|program| resolve_links(&program)) {
        Err(_) => fail(
            format!("its entry runs {command:?}, which is not there"),
            fix,
        ),
        Ok(program) if marlin_os::own_program().is_ok_and(|own| resolve_links(&own) != program) => {
            warn(
                format!("its entry runs {program:?}, which is not this program"),
                fix,
            )
        }
        Ok(_) if !std::fs::read_to_string(profile.skill()).is_ok_and(|skill| skill == SKILL) => {
            warn(
                "connected, but its skill is missing or is not this version's",
                fix,
            )
        }
        Ok(_) => ok(format!("connected in {}", profile.settings.display())),
    }
}
